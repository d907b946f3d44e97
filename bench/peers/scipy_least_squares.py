"""Least squares on channels at the queries, by SciPy's Delaunay and lsqr. Writes their values."""

import sys

import numpy as np
from files import read_queries, read_samples, write_values
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import lsqr
from scipy.spatial import Delaunay, KDTree


def design(channels: np.ndarray, examples: np.ndarray) -> csr_matrix:
    count, dimension = examples.shape
    mesh = Delaunay(channels)
    simplices = mesh.find_simplex(examples)
    transforms = mesh.transform[simplices]
    weights = np.einsum("ijk,ik->ij", transforms[:, :dimension], examples - transforms[:, -1])
    weights = np.column_stack([weights, 1 - weights.sum(axis=1)])
    starts = np.arange(count + 1) * (dimension + 1)
    return csr_matrix((weights.ravel(), mesh.simplices[simplices].ravel(), starts),
                      (count, len(channels)))


def main(ordering: str, samples_path: str, channels_path: str, output: str) -> None:
    points, values = read_samples(samples_path)
    if ordering == "sorted":
        # Both the walk from simplex to simplex and lsqr's products are then faster.
        order = KDTree(points, leafsize=64, balanced_tree=False, compact_nodes=False).indices
        points, values = points[order], values[order]
    phi = design(read_queries(channels_path, points), points)
    write_values(output, lsqr(phi, values)[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
