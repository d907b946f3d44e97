"""Takes an xarray object to the coordinates of another."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from . import _cf
from ._series import Places, carry, names_in


def _as_dataset(given: Any, what: str) -> Any:
    """Decodes any packing and fill values that the caller's `open_dataset` left."""
    import xarray

    if isinstance(given, xarray.DataArray):
        given = given.to_dataset(name=_name_in_dataset(given))
    elif not isinstance(given, xarray.Dataset):
        if what == "source" or not isinstance(given, Mapping):
            raise TypeError(f"{what}: expected a DataArray or Dataset, not {type(given).__name__}")
        given = xarray.Dataset(coords=given)
    given = given.assign({name: _cf.without_repeats(variable)
                          for name, variable in given.variables.items() if variable.ndim > 2
                          and _cf.heading(name, variable) in ("east", "north")})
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

    for keyword in "comm", "sample_weights", "groups", "channels":
        if options.get(keyword) is not None:
            raise TypeError(f"regrid takes no {keyword}: use Model")
    data, grid = _as_dataset(source, "source"), _as_dataset(target, "target")
    for keyword in "log", "angles":
        if unknown := set(names_in(options.get(keyword))) - set(map(str, data.variables)):
            raise ValueError(f"{keyword}: the source has no variable {min(unknown)!r}")
    described = _cf.linked(grid.variables.values(), _cf.LINKS)
    main = max((variable.variable for name, variable in grid.data_vars.items()
                if name not in described and not _cf.heading(name, variable)),
               key=lambda variable: variable.size, default=None)
    theirs = _cf.coordinates(grid, main)
    theirs |= _cf.coordinates(grid, None) | _cf.coordinates(grid, None, scalars=True)
    inputs = _shared_axes(data, theirs) if inputs is None else names_in(inputs)

    serving = _cf.linked(data.variables.values(), _cf.LINKS)
    alike: dict[tuple[tuple[Hashable, Hashable], ...], list[Hashable]] = {}
    for name in data.data_vars:
        variable = data.variables[name]
        serves = name in serving or name in (inputs or ()) or _cf.heading(name, variable)
        if variable.dtype.kind not in "fiubcm" or serves and isinstance(source, xarray.Dataset):
            continue
        if pairs := _match(data, variable, grid, theirs, inputs):
            alike.setdefault(tuple(pairs.items()), []).append(name)
    if not alike:
        raise ValueError("no numeric variable of the source lies on "
                         + (f"the inputs {inputs}" if inputs else "its horizontal coordinates"))

    moved: dict[Hashable, Any] = {}
    routes = []
    for matches, names in alike.items():
        own, other = zip(*matches)
        routes.append((Places.of(data, own, data.variables[names[0]].dims),
                       Places.of(grid, other, getattr(main, "dims", ()))))
        moved |= carry(data, names, *routes[-1], options)
    result = _assemble(data, grid, moved, routes)
    if isinstance(source, xarray.DataArray):
        return result[_name_in_dataset(source)].rename(source.name)
    return result


def _assemble(data: Any, grid: Any, moved: dict[Hashable, Any],
              routes: list[tuple[Places, Places]]) -> Any:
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
