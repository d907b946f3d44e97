"""Streams the steps of xarray's variables through the library, from some places to others."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _cf, _core
from ._arrays import Array, Shape
from ._keywords import Problem

#: A variable is read about this many numbers at a time, since each read costs xarray a millisecond.
_SLAB_NUMBERS = 1 << 22
#: Attributes that hold only for the source's own numbers or cells.
_STALE = ("valid_range", "valid_min", "valid_max", "actual_range", "coordinates", "grid_mapping",
          "cell_measures", "ancillary_variables")


class Places(NamedTuple):
    """The points that some coordinates of a dataset span."""

    names: tuple[Hashable, ...]
    dims: tuple[Hashable, ...]
    shape: Shape
    rows: Array

    @classmethod
    def of(cls, dataset: Any, names: tuple[Hashable, ...], order: Sequence[Hashable]) -> Places:
        """The axes are in that order if it has them all, and else the first input is fastest."""
        coordinates = [dataset.variables[name] for name in names]
        dims = list(dict.fromkeys(dim for each in coordinates[::-1] for dim in each.dims))
        if set(dims) <= set(order):
            dims.sort(key=order.index)
        sizes = {dim: dataset.sizes[dim] for dim in dims}
        rows = np.empty((*sizes.values(), len(names)))
        for k, (name, each) in enumerate(zip(names, coordinates)):
            rows[..., k] = type(each)(each.dims, _cf.values(each, str(name))).set_dims(sizes).values
        return cls(names, tuple(dims), rows.shape[:-1], rows.reshape(-1, len(names)))


def names_in(option: Any) -> list[str]:
    names = option.split(",") if isinstance(option, str) else list(option or [])
    return [] if names == ["none"] else [str(name) for name in names]


class _Field:
    """A variable as rows of real numbers, one for each step along its other axes, and its results.

    A complex variable's imaginary parts follow all its real parts.
    """

    def __init__(self, name: str, variable: Any, samples: Places, queries: Places) -> None:
        self.name, self._variable, self._samples, self._queries = name, variable, samples, queries
        self._others = [dim for dim in variable.dims if dim not in samples.dims]
        if clash := set(self._others) & set(queries.dims):
            raise ValueError(f"{name} and the target's coordinates both have the dimension "
                             f"{clash.pop()!r}: rename one, or name it in `inputs`")
        self._shape = tuple(variable.sizes[dim] for dim in self._others)
        dtype = variable.dtype if variable.dtype.kind in "fc" else np.float64
        self._result = np.empty((math.prod(self._shape), len(queries.rows)), dtype)
        self._parts = [np.real, np.imag] if variable.dtype.kind == "c" else [np.real]
        self.steps = len(self._result) * len(self._parts)
        self.forget()

    def forget(self) -> None:
        self._first, self._slab = 0, np.empty(0)

    def _load(self, step: int) -> None:
        """Reads a box of steps that follow each other, among them that one."""
        count = len(self._samples.rows)
        most, stride, self._first, box = _SLAB_NUMBERS // max(count, 1), 1, 0, {}
        for dim, length in zip(self._others[::-1], self._shape[::-1]):
            extent = max(1, min(length, most // stride))
            start = step // stride % length // extent * extent
            box[dim] = slice(start, start + extent)
            self._first += start * stride
            stride *= length
        part = self._variable.isel(box).compute().transpose(*self._others, *self._samples.dims)
        steps = math.prod(part.shape[:len(box)])
        self._slab = _cf.values(part, self.name).reshape(steps, count)

    def read(self, row: int) -> Array:
        part, step = divmod(row, len(self._result))
        if not 0 <= step - self._first < len(self._slab):
            self._load(step)
        return self._parts[part](self._slab[step - self._first])

    def write(self, row: int, values: Array) -> None:
        part, step = divmod(row, len(self._result))
        self._parts[part](self._result)[step] = values

    def result(self) -> Any:
        cells = self._result.reshape(self._shape + self._queries.shape)
        if self._variable.dtype.kind == "m":
            cells = (cells * 1e9).round().astype("timedelta64[ns]")
        attrs = {key: value for key, value in self._variable.attrs.items() if key not in _STALE}
        return type(self._variable)((*self._others, *self._queries.dims), cells, attrs)


def _problem(source: Any, fields: dict[Hashable, _Field], samples: Places,
             options: dict[str, Any]) -> Problem:
    """The library knows the steps of `tos` as `tos#1`, `tos#2` and so on, and all as `tos#`."""
    inputs = [str(name) for name in samples.names]
    stems = {field.name: f"{field.name}#" for field in fields.values() if field.steps}
    known = stems | {name: name for name in inputs}
    directions = [name for name in fields if _cf.is_direction(source.variables[name])]
    angles = directions if options.get("angles") is None else options["angles"]
    lists = {key: [known[name] for name in names_in(names) if name in known] or None
             for key, names in (("log", options.get("log")), ("angles", angles))}
    ways = {_cf.heading_of_units(source.variables[name]): str(name) for name in samples.names}
    targets = [f"{field.name}#{k + 1}" for field in fields.values() for k in range(field.steps)]
    return Problem(samples.rows, samples.rows[:, :0], options | lists, inputs=inputs,
                   targets=targets, is_grid=len(samples.dims) == len(inputs) > 1,
                   east=ways.get("east", ""), north=ways.get("north", ""))


def carry(source: Any, names: list[Hashable], samples: Places, queries: Places,
          options: dict[str, Any]) -> dict[Hashable, Any]:
    """Those variables at the queries. As one series, they share their weights and their scale."""
    fields = {name: _Field(str(name), source.variables[name], samples, queries) for name in names}
    ordered = list(fields.values())
    starts = [0, *itertools.accumulate(field.steps for field in ordered)]
    last_read = ordered[0]

    def find(step: int) -> tuple[_Field, int]:
        k = bisect.bisect_right(starts, step) - 1
        return ordered[k], step - starts[k]

    def read(steps: list[int], room: Array) -> None:
        nonlocal last_read
        for k, (field, row) in enumerate(map(find, steps)):
            if field is not last_read:
                last_read.forget()
            room[k], last_read = field.read(row), field

    def write(first: int, rows: Array) -> None:
        for step, values in enumerate(rows, first):
            field, row = find(step)
            field.write(row, values)

    problem = _problem(source, fields, samples, options)
    if starts[-1] > 0:
        _core.regrid(problem.run, problem.samples, problem.options, starts[-1], read, queries.rows,
                     write)
    return {name: field.result() for name, field in fields.items()}
