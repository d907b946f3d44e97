"""Input and output for the Python peers. Each takes SAMPLES, QUERIES and OUTPUT as arguments."""

import h5py
import numpy as np


def read_samples(path: str) -> tuple[np.ndarray, np.ndarray]:
    with h5py.File(path) as file:
        return file["points"][:], file["values"][:, 0]


def read_queries(path_or_grid: str, samples: np.ndarray) -> np.ndarray:
    """The points of a file, or of a grid such as 400x300 over the samples' box."""
    if path_or_grid.endswith(".h5"):
        with h5py.File(path_or_grid) as file:
            return file["points"][:]
    ticks = [np.linspace(axis.min(), axis.max(), int(count))
             for axis, count in zip(samples.T, path_or_grid.split("x"))]
    return np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1).reshape(-1, len(ticks))


def write_values(path: str, values: np.ndarray, skipped_seconds: float = 0) -> None:
    """A peer that answers only some queries gives the time that the rest would have taken."""
    with h5py.File(path, "w") as file:
        file["values"] = values[:, None]
        file.attrs["skipped_seconds"] = skipped_seconds
