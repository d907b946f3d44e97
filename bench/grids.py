#!/usr/bin/env python3
"""Times tables in Python beside SciPy's RegularGridInterpolator, on one core, in CPU seconds.

Both build an interpolator on uneven axes and evaluate it at a million random queries. Only SciPy
is told that the samples form a grid. Exits 1 if the values differ or the target is missed.
"""

import os
import sys

import numpy as np
from scipy.interpolate import RegularGridInterpolator

import barynet
from in_process import least_seconds

# Dimension, and levels along each axis
CASES = [(2, 100), (2, 1000), (3, 50), (4, 10), (4, 20), (6, 6)]
TARGET = 3


def beats_scipy(dimension: int, levels: int) -> bool:
    random = np.random.default_rng(0)
    axes = [np.linspace(0, 1, levels) ** (1 + j / 4) for j in range(dimension)]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), -1)
    table = np.sin(6 * points).prod(axis=-1)
    rows = points.reshape(-1, dimension)
    queries = random.random((1_000_000, dimension))
    results: dict[str, np.ndarray] = {}
    ours = least_seconds(lambda: results.update(ours=barynet.Model(rows, table.ravel())(queries)))
    theirs = least_seconds(lambda: results.update(
        theirs=RegularGridInterpolator(axes, table)(queries)))
    difference = np.abs(results["ours"] - results["theirs"]).max()
    print(f"{dimension}-D, {levels} levels: {ours:.3g} s, SciPy {theirs:.3g} s, "
          f"{theirs / ours:.1f} times faster; values differ by {difference:.1g}", flush=True)
    return bool(difference < 1e-12 and theirs / ours >= TARGET)


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    sys.exit(0 if all([beats_scipy(*case) for case in CASES]) else 1)
