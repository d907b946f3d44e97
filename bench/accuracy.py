#!/usr/bin/python3
"""Prints barynet's RMS error at each degree beside SciPy's, on smooth and rough surfaces.

Exits 1 if a target is missed.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.ndimage import map_coordinates

from harness.data import read_values, write_table
from harness.peers import DRIVERS
from harness.shapes import Function

SAMPLES = 10_000
QUERIES = 10_000
DEGREES = [f"degree {degree}" for degree in range(1, 6)]


def franke(points: np.ndarray) -> np.ndarray:
    x, y = 9 * points.T
    return (0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
            + 0.75 * np.exp(-(x + 1) ** 2 / 49 - (y + 1) / 10)
            + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
            - 0.2 * np.exp(-(x - 4) ** 2 - (y - 7) ** 2))


def smooth_3d(points: np.ndarray) -> np.ndarray:
    x, y, z = points.T
    return np.sin(3 * x + 1) * np.cos(4 * y) * np.exp(z)


def brownian(random: np.random.Generator, hurst: float, side: int = 1024) -> Function:
    """A fractional Brownian surface of unit variance, by spectral synthesis on a grid."""
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side, 1.0)] * 2))
    frequency[0, 0] = np.inf
    spectrum = np.fft.fft2(random.normal(size=(side, side))) / frequency ** (hurst + 1)
    heights = np.fft.ifft2(spectrum).real
    return lambda points: map_coordinates(heights / heights.std(), points.T * (side - 1), order=1)


def predictions(program: Path, points: np.ndarray, values: np.ndarray,
                queries: np.ndarray) -> dict[str, np.ndarray]:
    """By method. barynet's are NaN outside the hull."""
    found = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_table(folder / "s.h5", points, values)
        write_table(folder / "q.h5", queries, None)
        for degree in DEGREES:
            words = f"predict --samples s.h5 --queries q.h5 --output o.h5 --outside nan --{degree}"
            subprocess.run([program, *words.split()], cwd=folder, check=True, capture_output=True)
            found[degree] = read_values(folder / "o.h5")
        for method in ["clough-tocher"] * (points.shape[1] == 2) + ["thin-plate", "quintic"]:
            subprocess.run([sys.executable, DRIVERS / "scipy_smooth.py", method, "sorted", "s.h5",
                            "q.h5", "peer.h5"], cwd=folder, check=True)
            found[method] = read_values(folder / "peer.h5")
    return found


def compare(program: Path, random: np.random.Generator, name: str, function: Function,
            dimension: int) -> dict[str, float]:
    """Prints the errors away from the edge and up to the hull, and returns the former."""
    points, queries = random.random((SAMPLES, dimension)), random.random((QUERIES, dimension))
    found = predictions(program, points, function(points), queries)
    in_hull = np.isfinite(found[DEGREES[0]])
    interior = (np.abs(queries - 0.5) <= 0.4).all(axis=1)
    print(f"{name:<18}{'[0.1, 0.9]':>12}{'hull':>12}")
    errors = {}
    for method, values in found.items():
        squares = (values - function(queries)) ** 2
        errors[method] = float(np.sqrt(squares[interior].mean()))
        print(f"  {method:<16}{errors[method]:12.3g}{np.sqrt(squares[in_hull].mean()):12.3g}")
    return errors


def within(errors: dict[str, float], ours: str, theirs: str, limit: float) -> bool:
    ratio = errors[ours] / errors[theirs]
    print(f"  {'' if ratio <= limit else 'MISSED '}{ours} has {ratio:.3f} of the error of {theirs}"
          f" (limit {limit})", flush=True)
    return ratio <= limit


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    program = options.build.resolve() / "bin" / "barynet"
    random = np.random.default_rng(options.seed)

    errors = compare(program, random, "Franke", franke, 2)
    met = [within(errors, "degree 2", "clough-tocher", 0.5),
           within(errors, "degree 5", "quintic", 0.5)]
    errors = compare(program, random, "smooth 3-D", smooth_3d, 3)
    met.append(within(errors, "degree 5", "quintic", 0.1))
    for hurst in (0.5, 0.7, 0.9):
        errors = compare(program, random, f"Hurst {hurst}", brownian(random, hurst), 2)
        ranked = sorted(DEGREES, key=errors.__getitem__)
        met += [within(errors, ranked[0], "thin-plate", 1.05),
                within(errors, max(DEGREES[1:], key=errors.__getitem__), "degree 1", 1.2)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
