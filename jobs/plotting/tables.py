"""Sweeps and results, in CSV or HDF5, as named columns."""

import csv
from pathlib import Path
from typing import Any

import h5py
import numpy as np

Array = Any
Table = dict[str, Array]


class Unplottable(Exception):
    """The file does not hold what the picture needs."""


def read_csv(path: Path) -> Table:
    with path.open(newline="", encoding="utf-8-sig") as file:
        names, *rows = [row for row in csv.reader(file) if row] or [[]]
    table = {}
    for name, cells in zip(names, zip(*rows)):
        try:
            table[name] = np.array([cell or "nan" for cell in cells], dtype=float)
        except ValueError:
            table[name] = np.array(cells)
    return table


def read_hdf5(path: Path) -> Table:
    """The columns that the same output would have as CSV."""
    with h5py.File(path) as file:
        if "table" in file:
            return {name: data[...].astype(str if data.dtype.kind == "S" else float)
                    for name, data in file["table"].items()}
        if "points" not in file or "values" not in file:
            raise Unplottable("it has no sweep, and no points: predict with --write xdmf")
        table: Table = {}
        for data in file["points"], file["values"]:
            names = data.attrs.get("columns", [f"{data.name[1:]} {j + 1}"
                                               for j in range(data[:1].size)])
            table.update(zip(names, data[...].reshape(len(data), -1).T))
        if file["points"].shape[1:] != (2,):
            raise Unplottable("a map needs two inputs")
        if "status" in file:
            table["status"] = file["status"][...]
        return table


def read_table(path: Path) -> Table:
    return read_hdf5(path) if h5py.is_hdf5(path) else read_csv(path)


def select(table: Table, rows: Array) -> Table:
    return {name: column[rows] for name, column in table.items()}
