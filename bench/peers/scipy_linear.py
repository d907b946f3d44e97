"""SciPy's LinearNDInterpolator, on HDF5 files or, through pandas, on CSV."""

import sys

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import KDTree


def interpolate(points: np.ndarray, values: np.ndarray, queries: np.ndarray,
                ordered: bool = False) -> np.ndarray:
    interpolator = LinearNDInterpolator(points, values)
    if ordered:
        return interpolator(queries)
    # SciPy walks from one query to the next, which is far faster when they are neighbours.
    order = KDTree(queries, balanced_tree=False, compact_nodes=False).indices
    result = np.empty(len(queries))
    result[order] = interpolator(queries[order])
    return result


def run_on_csv(samples_path: str, queries_path: str, output: str) -> None:
    import pandas

    samples, queries = pandas.read_csv(samples_path), pandas.read_csv(queries_path)
    queries["value"] = interpolate(
        samples[queries.columns].to_numpy(), samples["value"].to_numpy(), queries.to_numpy())
    queries.to_csv(output, index=False)


def run_on_hdf5(samples_path: str, queries_path: str, output: str) -> None:
    from files import read_queries, read_samples, write_values

    points, values = read_samples(samples_path)
    queries = read_queries(queries_path, points)
    is_grid = not queries_path.endswith(".h5")
    write_values(output, interpolate(points, values, queries, ordered=is_grid))


if __name__ == "__main__":
    # Each route imports only its own reader, since start-up is timed too.
    (run_on_csv if sys.argv[1].endswith(".csv") else run_on_hdf5)(*sys.argv[1:])
