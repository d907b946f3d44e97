"""Standard test problems of computer experiments, each on the unit cube."""
from typing import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.stats import qmc

Array = NDArray[np.float64]


def stretched(unit: Array, *ranges: tuple[float, float]) -> Array:
    low, high = np.array(ranges).T
    return np.asarray((low + unit * (high - low)).T)


def borehole(unit: Array) -> Array:
    well, reach, upper_flow, upper_head, lower_flow, lower_head, length, conductivity = stretched(
        unit, (0.05, 0.15), (100, 50000), (63070, 115600), (990, 1110), (63.1, 116), (700, 820),
        (1120, 1680), (9855, 12045))
    log = np.log(reach / well)
    drag = 1 + 2 * length * upper_flow / (log * well**2 * conductivity) + upper_flow / lower_flow
    return np.asarray(2 * np.pi * upper_flow * (upper_head - lower_head) / (log * drag))


def piston(unit: Array) -> Array:
    mass, area, start, spring, pressure, ambient, gas = stretched(
        unit, (30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000), (90000, 110000), (290, 296),
        (340, 360))
    force = pressure * area + 19.62 * mass - spring * start / area
    work = pressure * start * ambient / gas
    volume = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * work) - force)
    return np.asarray(2 * np.pi * np.sqrt(mass / (spring + area**2 * work / volume**2)))


def wing_weight(unit: Array) -> Array:
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = stretched(
        unit, (150, 200), (220, 300), (6, 10), (-10, 10), (16, 45), (0.5, 1), (0.08, 0.18),
        (2.5, 6), (1700, 2500), (0.025, 0.08))
    cosine = np.cos(np.radians(sweep))
    return np.asarray(
        0.036 * area**0.758 * fuel**0.0035 * (aspect / cosine**2)**0.6 * pressure**0.006
        * taper**0.04 * (100 * thickness / cosine)**-0.3 * (load * gross)**0.49 + area * paint)


def ishigami(unit: Array) -> Array:
    x, y, z = (2 * np.pi * unit - np.pi).T
    return np.asarray(np.sin(x) + 7 * np.sin(y)**2 + 0.1 * z**4 * np.sin(x))


SIMULATORS: dict[str, tuple[Callable[[Array], Array], int]] = {
    "borehole": (borehole, 8), "piston": (piston, 7), "wing weight": (wing_weight, 10),
    "Ishigami": (ishigami, 3)}


def design(name: str, runs: int, seed: int) -> tuple[Array, Array, Array, Array]:
    """A Latin hypercube and its values, then 2,000 random queries and theirs."""
    function, dimension = SIMULATORS[name]
    points = qmc.LatinHypercube(dimension, seed=seed).random(runs)
    queries = np.random.default_rng(1000 + seed).random((2000, dimension))
    return points, function(points), queries, function(queries)
