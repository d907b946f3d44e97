#!/usr/bin/python3
"""Prints how often `--write interval` covers new values, on many layouts and kinds of target.

Each cell holds the least and the mean share of the queries that a kind's targets have covered, and
then the intervals' quantile loss in mean errors: about 0.26 is the best for normal errors.
Exits 1 if a kind's mean is under 80%.
"""

import argparse
import fnmatch
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

from harness.data import write_table

QUERIES = 3000
TARGETS = 8
Random = np.random.Generator
Sets = tuple[np.ndarray, np.ndarray]


def lattice(*counts: int) -> np.ndarray:
    axes = (np.linspace(0, 1, count) for count in counts)
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(counts))


def masked(points: np.ndarray, radius: float = 0.12) -> np.ndarray:
    return points[np.linalg.norm(points - 0.6, axis=1) > radius]


def in_box(random: Random, points: np.ndarray, margin: float = 0) -> Sets:
    return points, random.uniform(-margin, 1 + margin, (QUERIES, points.shape[1]))


def twins(random: Random) -> Sets:
    points = np.repeat(random.random((500, 2)), 2, axis=0)
    return in_box(random, points + 1e-4 * random.normal(size=points.shape))


def tracks(random: Random) -> Sets:
    x, y = lattice(400, 25).T
    return in_box(random, np.column_stack([x, y + 0.01 * np.sin(9 * x + 70 * y)]))


def hexagons(random: Random) -> Sets:
    x, y = lattice(44, 51).T
    return in_box(random, np.column_stack([x + np.round(50 * y) % 2 / 86, y]))


def tilted(random: Random, points: np.ndarray) -> Sets:
    points, queries = in_box(random, points)
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    return points @ turn, queries @ turn


LAYOUTS: dict[str, Callable[[Random], Sets]] = {
    "random-200": lambda random: in_box(random, random.random((200, 2))),
    "random": lambda random: in_box(random, random.random((5000, 2))),
    "random-1e5": lambda random: in_box(random, random.random((100_000, 2))),
    "random-3d": lambda random: in_box(random, random.random((8000, 3))),
    "random-5d": lambda random: in_box(random, random.random((3000, 5))),
    "edges": lambda random: in_box(random, random.random((3000, 2)), 0.05),
    "hole": lambda random: in_box(random, masked(random.random((5000, 2)), 0.2)),
    "twins": twins,
    "tracks": tracks,
    "lattice": lambda random: in_box(random, lattice(50, 50)),
    "lattice-200": lambda random: in_box(random, lattice(200, 200)),
    "lattice-15": lambda random: in_box(random, lattice(15, 15)),
    "lattice-7x8": lambda random: in_box(random, lattice(7, 8)),
    "lattice-masked": lambda random: in_box(random, masked(lattice(50, 50))),
    "lattice-tilted": lambda random: tilted(random, lattice(50, 50)),
    "lattice-tilted-15": lambda random: tilted(random, lattice(15, 15)),
    "lattice-hexagons": hexagons,
    "lattice-stretched": lambda random: in_box(random, lattice(25, 200)),
    "lattice-stretched-tilted": lambda random: tilted(random, lattice(25, 200)),
    "lattice-3d": lambda random: in_box(random, lattice(16, 16, 16)),
    "lattice-3d-masked": lambda random: in_box(random, masked(lattice(16, 16, 16))),
    "lattice-3d-stretched": lambda random: in_box(random, lattice(30, 40, 8)),
    "lattice-3d-stretched-masked": lambda random: in_box(random, masked(lattice(30, 40, 8))),
}


def directions(random: Random, d: int) -> np.ndarray:
    """As columns: the axes, the diagonal, and then any."""
    found = np.column_stack([np.eye(d), np.ones(d), random.normal(size=(d, TARGETS))])[:, :TARGETS]
    return found / np.linalg.norm(found, axis=0)


def waves(random: Random, points: np.ndarray, noise: float = 0) -> np.ndarray:
    d = points.shape[1]
    phases = points @ directions(random, d) * (18 / d) + random.uniform(0, 7, TARGETS)
    return np.sin(phases) + noise * random.normal(size=phases.shape)


def rough(random: Random, points: np.ndarray, hurst: float, grain: float = 1) -> np.ndarray:
    """Fractional Brownian, as sums of waves that are `grain` times shorter in one direction."""
    d = points.shape[1]
    columns = []
    for across in directions(random, d).T:
        numbers = np.geomspace(3, 3000, 120)
        vectors = random.normal(size=(len(numbers), d))
        vectors *= (numbers / np.linalg.norm(vectors, axis=1))[:, None]
        vectors = (vectors + (grain - 1) * np.outer(vectors @ across, across)) / grain
        phases = points @ vectors.T + random.uniform(0, 7, len(numbers))
        columns.append(np.sin(phases.astype(np.float32)) @ numbers ** -hurst)
    return np.column_stack(columns)


KINDS: dict[str, Callable[[Random, np.ndarray], np.ndarray]] = {
    "waves": waves,
    "faint noise": lambda random, points: waves(random, points, 0.01),
    "noise": lambda random, points: waves(random, points, 0.1),
    "rough": lambda random, points: rough(random, points, 0.7),
    "grainy": lambda random, points: rough(random, points, 0.7, 8),
}


def measure(program: Path, name: str, degree: int, seed: int) -> Sets:
    """By kind and target: the share covered, and the loss."""
    random = np.random.default_rng(seed)
    points, queries = LAYOUTS[name](random)
    both = np.vstack([points, queries])
    values, truths = np.split(np.hstack([kind(random, both) for kind in KINDS.values()]),
                              [len(points)])
    with tempfile.TemporaryDirectory() as folder:
        write_table(Path(folder, "s.h5"), points, values)
        write_table(Path(folder, "q.h5"), queries, None)
        words = f"predict --samples s.h5 --queries q.h5 --output o.h5 --degree {degree}"
        subprocess.run([program, *words.split(), "--write", "interval"], cwd=folder, check=True,
                       capture_output=True)
        with h5py.File(Path(folder, "o.h5")) as file:
            errors, widths = np.abs(file["values"][:] - truths), file["interval"][:]
    losses = np.maximum(0.9 * (errors - widths), 0.1 * (widths - errors))
    return (np.mean(errors <= widths, axis=0).reshape(-1, TARGETS),
            (losses.mean(axis=0) / errors.mean(axis=0)).reshape(-1, TARGETS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], metavar="NAME",
                        help=f"layouts, with wildcards: {', '.join(LAYOUTS)}")
    parser.add_argument("--program", type=Path,
                        default=Path(__file__).parent.parent / "build" / "bin" / "barynet")
    parser.add_argument("--degrees", type=int, nargs="+", default=[1, 3])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"{'Layout, degree':<30}" + "".join(f"{kind:>15}" for kind in KINDS))
    least = 1.0
    for name in LAYOUTS:
        if not any(fnmatch.fnmatch(name, pattern) for pattern in options.names):
            continue
        for degree in options.degrees:
            covered, losses = measure(options.program.resolve(), name, degree, options.seed)
            least = min(least, covered.mean(axis=1).min())
            print(f"{name:<28}{degree:>2}" + "".join(
                f"{100 * shares.min():6.0f}{100 * shares.mean():4.0f}{np.median(loss):5.2f}"
                for shares, loss in zip(covered, losses)), flush=True)
    return 0 if least >= 0.8 else 1


if __name__ == "__main__":
    sys.exit(main())
