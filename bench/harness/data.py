"""The inputs of a case, generated once and kept in a scratch folder."""

import hashlib
import inspect
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import ClassVar

import h5py
import numpy as np
import pandas

from . import shapes


@dataclass(frozen=True)
class Data:
    dimension: int
    samples: int
    queries: int | str  # A count, or a grid such as "400x300".
    layout: shapes.Layout = shapes.uniform
    placement: shapes.Placement = shapes.in_cube
    function: shapes.Function = shapes.waves
    suffix: str = ".h5"
    seed: ClassVar[int] = 1

    def folder(self, scratch: Path) -> Path:
        """Named after the generators' source too, so that editing one makes new inputs."""
        recipe = [inspect.getsource(part) if callable(part) else part for part in astuple(self)]
        digest = hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]
        return scratch / f"{self.layout.__name__}-{self.dimension}d-{digest}"

    def files(self, scratch: Path) -> tuple[str, str]:
        """The samples file, and the queries file or the grid."""
        folder = self.folder(scratch)
        if not folder.exists():
            draft = Path(tempfile.mkdtemp(dir=scratch))
            self.generate(draft)
            draft.rename(folder)
        samples, queries = (str(folder / (name + self.suffix)) for name in ("samples", "queries"))
        return samples, self.queries if isinstance(self.queries, str) else queries

    def generate(self, folder: Path) -> None:
        random = np.random.default_rng(self.seed)
        points = self.layout(random, self.samples, self.dimension)
        write_table(folder / f"samples{self.suffix}", points, self.function(points))
        if isinstance(self.queries, int):
            queries = self.placement(random, self.queries, points)
            write_table(folder / f"queries{self.suffix}", queries, None)


def write_table(path: Path, points: np.ndarray, values: np.ndarray | None) -> None:
    if path.suffix == ".nc":
        write_netcdf(path, points, values)
        return
    if path.suffix == ".csv":
        table = pandas.DataFrame(points, columns=[f"x{i + 1}" for i in range(points.shape[1])])
        if values is not None:
            table["value"] = values
        table.to_csv(path, index=False)
        return
    with h5py.File(path, "w") as file:
        file["points"] = points
        if values is not None:
            file["values"] = values.reshape(len(points), -1)


def write_netcdf(path: Path, points: np.ndarray, values: np.ndarray | None) -> None:
    """The points are the rows of a longitude-latitude grid, and the values' columns its steps."""
    import netCDF4

    with netCDF4.Dataset(path, "w") as file:
        for name, column, units in ("lon", 0, "degrees_east"), ("lat", 1, "degrees_north"):
            axis = np.unique(points[:, column])
            file.createDimension(name, len(axis))
            file.createVariable(name, "f8", (name,))[:] = axis
            file[name].units = units
        if values is not None:
            file.createDimension("time", values.shape[1])
            field = file.createVariable("value", "f4", ("time", "lat", "lon"), fill_value=1e20)
            field[:] = np.ma.masked_invalid(values.T).reshape(field.shape)


def read_values(path: Path) -> np.ndarray:
    if path.suffix == ".csv":
        return pandas.read_csv(path, comment="#", usecols=["value"])["value"].to_numpy()
    with h5py.File(path) as file:
        return file["values"][:].ravel()


def skipped_seconds(path: Path) -> float:
    """The time that a peer would have needed for the queries that it left out."""
    if path.suffix != ".h5":
        return 0
    with h5py.File(path) as file:
        return float(file.attrs.get("skipped_seconds", 0))
