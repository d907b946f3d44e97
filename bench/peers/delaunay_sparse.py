"""DelaunaySparse through its C binding, from the shared library given as the first argument.

It solves each query by itself, so a few seconds' worth are timed and the rest is scaled.
"""

import ctypes
import sys
import time

import numpy as np

from files import read_queries, read_samples, write_values

SECONDS_TO_SAMPLE = 3.0


def interpolate(library: ctypes.CDLL, points: np.ndarray, values: np.ndarray,
                queries: np.ndarray) -> np.ndarray:
    count, dimension = queries.shape
    result = np.empty(count)
    codes = np.empty(count, np.intc)
    # Fortran takes everything by reference, in this order.
    arguments = {
        "d": np.array(dimension, np.intc),
        "n": np.array(len(points), np.intc),
        "pts": points.copy(),  # Rescaled in place, like q.
        "m": np.array(count, np.intc),
        "q": queries.copy(),
        "simps": np.empty((count, dimension + 1), np.intc),
        "weights": np.empty((count, dimension + 1)),
        "ierr": codes,
        "ir": np.array(1, np.intc),
        "interp_in": np.ascontiguousarray(values),
        "interp_out": result,
        "eps": np.array(np.sqrt(np.finfo(float).eps)),
        "extrap": np.array(1e6),
        "rnorm": np.empty(count),
        "ibudget": np.array(50_000, np.intc),
        "chain": np.array(False),
        "exact": np.array(False),  # Its fast setting: no search for duplicates.
        "pmode": np.array(1, np.intc),
    }
    library.c_delaunaysparses_interp_opts(
        *(ctypes.c_void_p(array.ctypes.data) for array in arguments.values()))
    failed = codes > 1
    if failed.any():
        print(f"DelaunaySparse failed with codes {codes[failed]}", file=sys.stderr)
    return np.where(failed, np.nan, result)


def main(library_path: str, samples_path: str, queries_path: str, output: str) -> None:
    library = ctypes.CDLL(library_path)
    points, values = read_samples(samples_path)
    queries = read_queries(queries_path, points)
    result = np.full(len(queries), np.nan)
    done, seconds, start = 0, 0.0, time.perf_counter()
    while done < len(queries) and seconds < SECONDS_TO_SAMPLE:
        end = min(len(queries), done + 1 + done // 2)
        result[done:end] = interpolate(library, points, values, queries[done:end])
        done, seconds = end, time.perf_counter() - start
    write_values(output, result, skipped_seconds=seconds / done * (len(queries) - done))


if __name__ == "__main__":
    main(*sys.argv[1:])
