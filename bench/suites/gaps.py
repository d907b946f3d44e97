"""Targets with missing values beside complete ones, and intervals beside values alone."""

import numpy as np

from harness import shapes
from harness.case import Case, Within
from harness.data import Data

INTERVAL = ["--write", "interval"]


def hundred_waves(points: np.ndarray) -> np.ndarray:
    return np.sin(3 * points @ np.random.default_rng(2).random((points.shape[1], 100)))


def hundred_gappy_waves(points: np.ndarray) -> np.ndarray:
    return with_gaps(hundred_waves(points))


def many_waves(points: np.ndarray) -> np.ndarray:
    return np.sin(3 * points @ np.random.default_rng(2).random((points.shape[1], 2000)))


def many_gappy_waves(points: np.ndarray) -> np.ndarray:
    return with_gaps(many_waves(points))


def with_gaps(values: np.ndarray) -> np.ndarray:
    return np.where(np.random.default_rng(3).random(values.shape) < 0.01, np.nan, values)


def gappy(name: str, sizes: tuple[int, int, int], complete: shapes.Function,
          lacking: shapes.Function, options: list[str]) -> Case:
    plain = Case(f"complete-{name}", Data(*sizes, function=complete), options=options)
    return Case(f"gappy-{name}", Data(*sizes, function=lacking), options=options,
                within=Within(3, plain))


def interval(name: str, data: Data, degree: int = 1) -> Case:
    options = ["--degree", str(degree)]
    return Case(f"interval-{name}", data, options=options + INTERVAL,
                within=Within(3, Case(f"values-{name}", data, options=options)))


CASES = [
    gappy("10d", (10, 3000, 500), hundred_waves, hundred_gappy_waves, []),
    gappy("10d-interval", (10, 3000, 500), hundred_waves, hundred_gappy_waves, INTERVAL),
    gappy("2000-targets", (2, 5000, 1000), many_waves, many_gappy_waves, []),
    *(interval(f"{d}d-1e{power}", Data(d, 10**power, 10**power))
      for d in (2, 3) for power in (5, 6)),
    *(interval(f"grid-1e{power}", Data(2, 10**power, 10**power, shapes.lattice))
      for power in (5, 6)),
    interval("degree-3", Data(2, 100_000, 100_000), 3),
    interval("grid-degree-3", Data(2, 10**6, 10**6, shapes.lattice), 3),
]
