"""Takes an xarray object to the coordinates of another."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _cf, _core
from ._arrays import Array, Shape, value_rows
from ._keywords import Problem

#: A block of steps has about this many numbers, at the samples or the queries if they are more.
_BLOCK_NUMBERS = 1 << 22
#: Attributes that hold only for the source's own numbers or cells.
_STALE = ("valid_range", "valid_min", "valid_max", "actual_range", "coordinates", "grid_mapping",
          "cell_measures", "ancillary_variables")


class _Places(NamedTuple):
    """The points that some coordinates of a dataset span."""

    names: tuple[Hashable, ...]
    dims: tuple[Hashable, ...]
    shape: Shape
    rows: Array

    @classmethod
    def of(cls, dataset: Any, names: tuple[Hashable, ...], order: Sequence[Hashable]) -> _Places:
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


def _as_dataset(given: Any, what: str) -> Any:
    """Decodes any packing and fill values that the caller's `open_dataset` left."""
    import xarray

    if isinstance(given, xarray.DataArray):
        given = given.to_dataset(name=_name_in_dataset(given))
    elif not isinstance(given, xarray.Dataset):
        if what == "source" or not isinstance(given, Mapping):
            raise TypeError(f"{what}: expected a DataArray or Dataset, not {type(given).__name__}")
        given = xarray.Dataset(coords=given)
    raw = {name: variable for name, variable in given.variables.items() if variable.attrs.keys()
           & {"_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned"}}
    if not raw:
        return given
    decoded = xarray.decode_cf(xarray.Dataset(raw).copy(), decode_times=False, decode_coords=False,
                               decode_timedelta=False)
    return given.assign({name: decoded.variables[name] for name in raw})


def _name_in_dataset(array: Any) -> Hashable:
    return "value" if array.name is None or array.name in array.coords else array.name


def _find(dataset: Any, headings: dict[Hashable, str], name: Hashable, way: str) -> Hashable | None:
    """The variable of that name, or else the first coordinate that runs the same way."""
    if name in dataset.variables:
        return name
    return next((other for other, own in headings.items() if way and own == way), None)


def _match(source: Any, variable: Any, target: Any, theirs: dict[Hashable, str],
           inputs: Sequence[Hashable] | None) -> dict[Hashable, Hashable]:
    """The target's coordinate for each input of a variable. It is empty if there are none."""
    ours = _cf.coordinates(source, variable)
    if inputs is None:
        for ways in ("east", "north"), ("x", "y"):
            if set(ways) <= set(ours.values()) & set(theirs.values()):
                return {_find(source, ours, None, way): _find(target, theirs, None, way)
                        for way in ways}
        return {}
    pairs = {}
    for name in inputs:
        own = _find(source, ours, name, _cf.heading_of_name(name))
        if own is None or not set(source.variables[own].dims) <= set(variable.dims):
            return {}
        pairs[own] = _find(target, theirs, name, ours.get(own) or _cf.heading_of_name(name))
        if pairs[own] is None:
            raise ValueError(f"inputs: the target has no coordinate {name!r}")
    return pairs


def _blocks(shape: Shape, most: int) -> Iterator[tuple[slice, ...]]:
    """Boxes of up to `most` steps that cover the shape in its own order."""
    extents = []
    for length in reversed(shape):
        extents.append(max(1, min(length, most)))
        most //= max(1, length)
    return itertools.product(*([slice(first, first + extent) for first in range(0, length, extent)]
                               for length, extent in zip(shape, reversed(extents))))


def _names_in(option: Any) -> list[str]:
    names = option.split(",") if isinstance(option, str) else list(option or [])
    return [] if names == ["none"] else [str(name) for name in names]


class _Series:
    """Takes one variable to the queries, a block of steps at a time."""

    def __init__(self, source: Any, name: Hashable, samples: _Places, queries: _Places,
                 options: dict[str, Any]) -> None:
        self._name, self._variable = str(name), source.variables[name]
        self._samples, self._queries = samples, queries
        self._model: _core.Model | None = None
        inputs = [str(each) for each in samples.names]
        ways = {_cf.heading_of_units(source.variables[each]): str(each) for each in samples.names}
        self._facts = dict(inputs=inputs, is_grid=len(samples.dims) == len(inputs) > 1,
                           east=ways.get("east", ""), north=ways.get("north", ""))
        is_angle = (_cf.is_direction(self._variable) if options.get("angles") is None
                    else self._name in _names_in(options["angles"]))
        # The library knows this variable's steps as value1, value2 and so on.
        logs = ["value" if each == self._name else each for each in _names_in(options.get("log"))
                if each in (self._name, *inputs)]
        self._options = options | dict(log=logs or None, angles="value" if is_angle else None)

    def _predict(self, steps: Array) -> Array:
        columns, layout = value_rows(steps.T, None)
        if self._model is None:
            problem = Problem(self._samples.rows, columns, self._options, **self._facts)
            self._model = _core.Model(problem.run, problem.samples, problem.options)
        else:
            self._model.set_values(columns)
        rows = self._queries.rows
        return layout.restore(self._model.values(rows), (len(rows),)).T

    def variable(self) -> Any:
        variable, samples, queries = self._variable, self._samples, self._queries
        others = [dim for dim in variable.dims if dim not in samples.dims]
        if clash := set(others) & set(queries.dims):
            raise ValueError(f"{self._name} and the target's coordinates both have the dimension "
                             f"{clash.pop()!r}: rename one, or name it in `inputs`")
        shape = tuple(variable.sizes[dim] for dim in others)
        count, places = len(samples.rows), len(queries.rows)
        kind = variable.dtype.kind
        result = np.empty((*shape, places), variable.dtype if kind in "fc" else np.float64)
        for box in _blocks(shape, _BLOCK_NUMBERS // max(count, places, 1)):
            part = variable.isel(dict(zip(others, box))).compute().transpose(*others, *samples.dims)
            room = result[box]
            steps = _cf.values(part, self._name).reshape(math.prod(room.shape[:-1]), count)
            known = ~np.isnan(steps).all(axis=1)
            out = room.reshape(len(steps), places)
            out[~known] = np.nan
            if known.any():
                chosen = slice(None) if known.all() else known
                out[chosen] = self._predict(steps[chosen])
        if kind == "m":
            result = (result * 1e9).round().astype("timedelta64[ns]")
        attrs = {key: value for key, value in variable.attrs.items() if key not in _STALE}
        dims = (*others, *queries.dims)
        return type(variable)(dims, result.reshape(shape + queries.shape), attrs)


def _shared_axes(source: Any, theirs: dict[Hashable, str]) -> list[Hashable] | None:
    """With no horizontal pair, the inputs are the coordinates of both but time, or else time."""
    ours = _cf.coordinates(source, None)
    if any(pair <= set(ours.values()) & set(theirs.values())
           for pair in ({"east", "north"}, {"x", "y"})):
        return None
    shared = [name for name in ours if name in theirs]
    if not shared or {"east", "north"} <= set(ours.values()) - {theirs[name] for name in shared}:
        raise ValueError(f"the source's coordinates ({', '.join(map(str, ours))}) do not match the "
                         f"target's ({', '.join(map(str, theirs))}): rename them, or give `inputs`")
    return [name for name in shared if ours[name] != "t"] or shared


def regrid(source: Any, target: Any, *, inputs: Sequence[Hashable] | None = None,
           **options: Any) -> Any:
    """An xarray object on the coordinates of another, as ``barynet predict`` gives for their files.

    Parameters
    ----------
    source : DataArray or Dataset
        On a rectilinear or curvilinear grid, or at scattered points. Its other dimensions, such as
        time, carry over, and are read a block at a time. A grid's missing values stay missing.
    target : DataArray, Dataset, or dictionary of coordinates
        Likewise. Only its coordinates are read.
    inputs : list of names, optional
        The coordinates to interpolate over. By default they are longitude and latitude, or else x
        and y, or else all that both objects have but time.
    **options
        `Model`'s. `log` and `angles` name variables; by default `angles` are those whose
        attributes say that they are directions in degrees.

    Examples
    --------
    >>> import xarray
    >>> depth = xarray.DataArray([[0.0, 1.0], [2.0, 3.0]], {"y": [0, 10], "x": [0, 10]}, ("y", "x"))
    >>> regrid(depth, {"x": [2.5, 5.0], "y": [5.0]}).values
    array([[1.25, 1.5 ]])
    """
    import xarray

    for keyword in "comm", "sample_weights", "groups":
        if options.get(keyword) is not None:
            raise TypeError(f"regrid takes no {keyword}: use Model")
    data, grid = _as_dataset(source, "source"), _as_dataset(target, "target")
    for keyword in "log", "angles":
        if unknown := set(_names_in(options.get(keyword))) - set(map(str, data.variables)):
            raise ValueError(f"{keyword}: the source has no variable {min(unknown)!r}")
    described = _cf.linked(grid.variables.values(), _cf.LINKS)
    main = max((variable.variable for name, variable in grid.data_vars.items()
                if name not in described and not _cf.heading(name, variable)),
               key=lambda variable: variable.size, default=None)
    theirs = _cf.coordinates(grid, main)
    theirs |= _cf.coordinates(grid, None) | _cf.coordinates(grid, None, scalars=True)
    inputs = _shared_axes(data, theirs) if inputs is None else _names_in(inputs)

    serving = _cf.linked(data.variables.values(), _cf.LINKS)
    moved: dict[Hashable, Any] = {}
    routes: dict[tuple[Any, ...], tuple[_Places, _Places]] = {}
    for name in data.data_vars:
        variable = data.variables[name]
        serves = name in serving or name in (inputs or ()) or _cf.heading(name, variable)
        if variable.dtype.kind not in "fiubcm" or serves and isinstance(source, xarray.Dataset):
            continue
        if pairs := _match(data, variable, grid, theirs, inputs):
            key = tuple(pairs.items())
            if key not in routes:
                routes[key] = (_Places.of(data, tuple(pairs), variable.dims),
                               _Places.of(grid, tuple(pairs.values()), getattr(main, "dims", ())))
            moved[name] = _Series(data, name, *routes[key], options).variable()
    if not moved:
        raise ValueError("no numeric variable of the source lies on "
                         + (f"the inputs {inputs}" if inputs else "its horizontal coordinates"))

    result = _assemble(data, grid, moved, list(routes.values()))
    if isinstance(source, xarray.DataArray):
        return result[_name_in_dataset(source)].rename(source.name)
    return result


def _assemble(data: Any, grid: Any, moved: dict[Hashable, Any],
              routes: list[tuple[_Places, _Places]]) -> Any:
    """Adds what the source has off its own grid, and the target's description of the new one."""
    old = {dim for samples, _ in routes for dim in samples.dims}
    new = {dim for _, queries in routes for dim in queries.dims}
    placing = {name for _, queries in routes for name in queries.names}
    coords = {name: variable for name, variable in grid.variables.items() if name in placing
              or name in grid.coords and variable.dims and set(variable.dims) <= new}
    mappings = [name for name in _cf.linked(grid.variables.values(), ["grid_mapping"])
                if name in grid.variables][:1]
    for variable in moved.values():
        variable.attrs.update({"grid_mapping": name for name in mappings})
    coords |= {name: grid.variables[name] for name in mappings}
    bounds = {name: grid.variables[name] for name in _cf.linked(coords.values(), ["bounds"])
              if name in grid.variables}
    gone = {*_cf.linked(data.variables.values(), ["grid_mapping"]), *coords, *bounds}
    kept = {name: variable for name, variable in data.variables.items()
            if name not in gone and not set(variable.dims) & (old | new)}
    # Both may have a dimension for their bounds, of one name and two lengths.
    sizes = {dim: size for variable in kept.values() for dim, size in variable.sizes.items()}
    bounds = {name: variable for name, variable in bounds.items()
              if all(sizes.get(dim, size) == size for dim, size in variable.sizes.items())}
    variables = {name: moved.get(name, kept.get(name)) for name in data.data_vars
                 if name in moved or name in kept}
    coords = {name: kept[name] for name in data.coords if name in kept} | coords
    return type(data)(variables | bounds, coords, data.attrs)
