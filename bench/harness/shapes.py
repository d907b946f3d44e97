"""Layouts of samples, placements of queries, and the functions that are sampled."""

from typing import Callable

import numpy as np
from numpy.random import Generator

Layout = Callable[[Generator, int, int], np.ndarray]
Placement = Callable[[Generator, int, np.ndarray], np.ndarray]
Function = Callable[[np.ndarray], np.ndarray]


def uniform(random: Generator, count: int, dimension: int) -> np.ndarray:
    return random.random((count, dimension))


def lattice(random: Generator, count: int, dimension: int) -> np.ndarray:
    ticks = np.linspace(0, 1, round(count ** (1 / dimension)))
    return np.stack(np.meshgrid(*[ticks] * dimension, indexing="ij"), -1).reshape(-1, dimension)


def integers(random: Generator, count: int, dimension: int) -> np.ndarray:
    """A lattice without rounding, whose ties cost exact predicates the least."""
    return np.rint(lattice(random, count, dimension) * (round(count ** (1 / dimension)) - 1))


def clusters(random: Generator, count: int, dimension: int) -> np.ndarray:
    """Twenty Gaussians, from 1e-4 to 1e-1 wide."""
    widths = np.geomspace(1e-4, 1e-1, 20)
    member = random.integers(len(widths), size=count)
    centres = uniform(random, len(widths), dimension)
    return centres[member] + widths[member, None] * random.normal(size=(count, dimension))


def specks(random: Generator, count: int, dimension: int) -> np.ndarray:
    """A hundred clusters, each 1e-9 wide."""
    centres = uniform(random, 100, dimension)
    return random.choice(centres, count) + 1e-9 * uniform(random, count, dimension)


def graded(random: Generator, count: int, dimension: int) -> np.ndarray:
    """The density falls a millionfold from one corner of the unit cube to the opposite one."""
    rate = np.log(1e6) / dimension
    return -np.log1p(np.expm1(-rate) * uniform(random, count, dimension)) / rate


def survey_lines(random: Generator, count: int, dimension: int) -> np.ndarray:
    """Parallel lines, 100 in 2-D and 400 in 3-D, with samples at random along each."""
    lines = lattice(random, 100 * (dimension - 1) ** 2, dimension - 1)
    return np.column_stack([random.random(count), random.choice(lines, count)])


def scan_lines(random: Generator, count: int, dimension: int) -> np.ndarray:
    """A lidar's zigzag in the plane, with pulses three times as close as its lines, and jitter."""
    pulses = (3 * count) ** 0.5
    time = np.arange(count)
    track = np.column_stack([np.abs(time / pulses % 2 - 1), time / count])
    return track + random.normal(0, 0.1 / pulses, (count, dimension))


def polar(angles: np.ndarray, radii: np.ndarray) -> np.ndarray:
    return 0.5 + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def circle(random: Generator, count: int, dimension: int) -> np.ndarray:
    return polar(random.uniform(0, 2 * np.pi, count), np.full(count, 0.5))


def ring(random: Generator, count: int, dimension: int) -> np.ndarray:
    """A polar mesh of twenty circles around a hole."""
    spoke, level = np.divmod(np.arange(count), 20)
    return polar(spoke * (40 * np.pi / count), 0.25 + level / 76)


def contours(random: Generator, count: int, dimension: int) -> np.ndarray:
    """Twenty wavy closed curves, each inside the next."""
    angles = random.uniform(0, 2 * np.pi, count)
    return polar(angles, random.integers(1, 21, count) / 42 * (1 + 0.05 * np.sin(5 * angles)))


def cylinder(random: Generator, count: int, dimension: int) -> np.ndarray:
    return np.column_stack([circle(random, count, 2), 1.5 * random.random(count)])


def sphere(random: Generator, count: int, dimension: int) -> np.ndarray:
    points = random.normal(size=(count, dimension))
    return 0.5 + 0.5 * points / np.linalg.norm(points, axis=1, keepdims=True)


def torus(random: Generator, count: int, dimension: int) -> np.ndarray:
    around, across = random.uniform(0, 2 * np.pi, (2, count))
    return np.column_stack([polar(around, 0.37 + 0.13 * np.cos(across)), 0.13 * np.sin(across)])


def scanned_pipe(random: Generator, count: int, dimension: int) -> np.ndarray:
    """A cylinder with noise of a fifth of the spacing."""
    return cylinder(random, count, dimension) + random.normal(0, 0.45 / count**0.5, (count, 3))


def helix(random: Generator, count: int, dimension: int) -> np.ndarray:
    heights = 1.5 * random.random(count)
    return np.column_stack([polar(20 * heights, np.full(count, 0.5)), heights])


def in_cube(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    return uniform(random, count, samples.shape[1])


def in_box(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    return random.uniform(samples.min(axis=0), samples.max(axis=0), (count, samples.shape[1]))


def at_centre(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    return np.full((count, samples.shape[1]), 0.5)


def in_hull(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    """Random convex combinations of d + 1 random samples; among clusters, mostly in the gaps."""
    weights = random.dirichlet(np.ones(samples.shape[1] + 1), count)
    return np.einsum("qv,qvd->qd", weights, samples[random.integers(len(samples),
                                                                    size=weights.shape)])


def among_samples(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    """As dense as the samples: each lies between a random sample and its neighbours."""
    from scipy.spatial import KDTree

    start = random.choice(samples, count)
    dimension = samples.shape[1]
    near = KDTree(samples).query(start, dimension + 1)[1]
    return np.einsum("qv,qvd->qd", random.dirichlet(np.ones(dimension + 1), count), samples[near])


def outside_cube(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    """Uniform, but for one coordinate that is up to 0.1 beyond a face of the unit cube."""
    queries = in_cube(random, count, samples)
    beyond = random.uniform(-0.1, 0.1, count)
    queries[np.arange(count), random.integers(samples.shape[1], size=count)] = beyond + (beyond > 0)
    return queries


def half_outside(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    """Half in the unit cube, 45% up to a side away from it, and 5% a million sides away."""
    queries = in_cube(random, count, samples)
    kind = random.random(count)
    offsets = queries - 0.5
    reach = np.where(kind < 0.05, 1e6, random.uniform(0.5, 1.5, count))
    moved = 0.5 + offsets * (reach / np.abs(offsets).max(axis=1))[:, None]
    return np.where(kind[:, None] < 0.5, moved, queries)


def waves(points: np.ndarray) -> np.ndarray:
    """Curved differently along each axis, so that a wrong simplex shows in the value."""
    return np.sin(points * np.linspace(6, 2, points.shape[1])).sum(axis=1)


def paraboloid(points: np.ndarray) -> np.ndarray:
    """Where ties allow several Delaunay triangulations, all interpolate this one alike."""
    return ((points - 0.3) ** 2).sum(axis=1)
