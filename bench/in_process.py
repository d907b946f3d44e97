#!/usr/bin/env python3
"""Times the Python package beside SciPy in one process, on one core, in CPU seconds.

Both build an interpolator and evaluate it at as many queries as samples. SciPy's queries are
sorted beforehand, outside its time, which is its best case. Exits 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
import scipy.interpolate
from scipy.spatial import KDTree

import barynet

# Dimension, samples, and how many times faster barynet must be
CASES = [(2, 100, 2), (2, 1000, 2), (2, 10_000, 2), (2, 1_000_000, 30), (4, 100_000, 60)]
MOST_MICROSECONDS_A_QUERY = 5
MOST_IMPORT_MILLISECONDS = 30


def least_seconds(work: Callable[[], object]) -> float:
    """Repeats the work for about a second."""
    times: list[float] = []
    while sum(times) < 1:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def beats_scipy(dimension: int, count: int, target: float) -> bool:
    points, queries = np.random.default_rng(0).random((2, count, dimension))
    values = np.sin(6 * points).sum(axis=1)
    order = KDTree(queries).indices
    in_order = queries[order]
    results: dict[str, np.ndarray] = {}
    ours = least_seconds(lambda: results.update(
        ours=barynet.LinearNDInterpolator(points, values)(queries)))
    theirs = least_seconds(lambda: results.update(
        theirs=scipy.interpolate.LinearNDInterpolator(points, values)(in_order)))
    agrees = np.allclose(results["ours"][order], results["theirs"], 0, 1e-9, equal_nan=True)
    print(f"{dimension}-D, {count} points: {ours:.3g} s, SciPy {theirs:.3g} s, {theirs / ours:.1f} "
          f"times faster (target {target}){'' if agrees else '; THE VALUES DIFFER'}", flush=True)
    return agrees and theirs / ours >= target


def single_queries_are_quick() -> bool:
    points, queries = np.random.default_rng(0).random((2, 10_000, 2))
    rows, pairs = list(queries), queries.tolist()
    model = barynet.Model(points, points[:, 0])
    linear = barynet.LinearNDInterpolator(points, points[:, 0])
    passes = {"model(point)": lambda: [model(row) for row in rows],
              "linear(point)": lambda: [linear(row) for row in rows],
              "linear(x, y)": lambda: [linear(x, y) for x, y in pairs]}
    costs = {name: 1e6 * least_seconds(work) / len(rows) for name, work in passes.items()}
    for name, cost in costs.items():
        print(f"{name}: {cost:.2f} µs a call (target {MOST_MICROSECONDS_A_QUERY})")
    return max(costs.values()) < MOST_MICROSECONDS_A_QUERY


def import_is_quick() -> bool:
    code = ("import time, numpy; start = time.process_time(); import barynet; "
            "print(time.process_time() - start)")
    cost = 1e3 * min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(9))
    print(f"import after NumPy's: {cost:.1f} ms (target {MOST_IMPORT_MILLISECONDS})")
    return cost < MOST_IMPORT_MILLISECONDS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="skip the two largest cases")
    cases = CASES[:-2] if parser.parse_args().quick else CASES
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    passed = [import_is_quick(), single_queries_are_quick(), *(beats_scipy(*c) for c in cases)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
