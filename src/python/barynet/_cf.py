"""What the CF conventions say of xarray's variables, by the program's rules for netCDF."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ._arrays import Array, numbers

_NAMES = {"lon": "east", "long": "east", "longitude": "east", "lat": "north", "latitude": "north"}
_MODELS_NAMES = {"xlong": "east", "tlong": "east", "xlat": "north", "tlat": "north"}
_UNITS = {"degreeeast": "east", "degreee": "east", "degreenorth": "north", "degreen": "north"}
_STANDARD_NAMES = {"longitude": "east", "latitude": "north", "grid_longitude": "x",
                   "grid_latitude": "y", "projection_x_coordinate": "x",
                   "projection_y_coordinate": "y"}
_DEGREES = ("deg", "degree", "degrees", "degree_true", "degrees_true", "degree true",
            "degrees true")
#: netCDF's fill for a variable that names none, by the stored type. Bytes have none.
_DEFAULT_FILLS = {"i2": -32767, "u2": 65535, "i4": -2147483647, "u4": 4294967295,
                  "f4": 9.969209968386869e36, "f8": 9.969209968386869e36}
#: Attributes that name other variables.
LINKS = ("coordinates", "bounds", "climatology", "grid_mapping", "cell_measures",
         "ancillary_variables", "formula_terms")


def text(variable: Any, attribute: str) -> str:
    """xarray moves some attributes to the encoding."""
    return str(variable.attrs.get(attribute, variable.encoding.get(attribute, "")))


def linked(variables: Iterable[Any], attributes: Iterable[str]) -> list[str]:
    """The names that those attributes hold."""
    return [word for variable in variables for attribute in attributes
            for word in text(variable, attribute).split()]


def heading_of_units(variable: Any) -> str:
    units = text(variable, "units").lower().replace("_", "").replace("degrees", "degree")
    return _UNITS.get(units, "")


def heading_of_name(name: Hashable) -> str:
    """Also by the first or last word, as in nav_lon or lat_rho."""
    words, known = str(name).lower().split("_"), _NAMES | _MODELS_NAMES
    return known.get(words[0], known.get(words[-1], ""))


def heading(name: Hashable, variable: Any) -> str:
    """"east", "north", "x", "y", "t", or nothing."""
    word = str(name).lower()
    if variable.dtype.kind == "M" or " since " in text(variable, "units") or word == "time":
        return "t"
    axis = text(variable, "axis").lower() or (word if word in ("x", "y") else "")
    return (heading_of_units(variable) or _NAMES.get(word, "")
            or _STANDARD_NAMES.get(text(variable, "standard_name"), "")
            or (axis if axis in ("x", "y", "t") else ""))


def coordinates(dataset: Any, variable: Any, scalars: bool = False) -> dict[Hashable, str]:
    """The heading of each coordinate that a variable can have, or with None that any can.

    Those that it names come first, since a staggered grid has several longitudes.
    """
    known = dataset.variables
    bounds = linked(known.values(), ["bounds"])
    first = [] if variable is None else [*linked([variable], ["coordinates"]), *variable.dims]
    found = {}
    for name in (name for name in (*first, *known) if name in known and name not in bounds):
        other = known[name]
        fits = variable is None or (other is not variable and set(other.dims) <= set(variable.dims))
        direction = heading(name, other)
        is_coordinate = direction or name in dataset.coords or name in first
        if fits and is_coordinate and (scalars or other.dims) and other.dtype.kind in "fiuMm":
            found[name] = direction
    return found


def without_repeats(coordinate: Any) -> Any:
    """Drops the leading axes along which a grid stands still, as WRF's does through time."""
    for dim in coordinate.dims[:-2]:
        length = coordinate.sizes[dim]
        slices = [coordinate.isel({dim: k}) for k in sorted({0, 1, length - 1}) if 0 <= k < length]
        if slices and all(slices[0].equals(other) for other in slices[1:]):
            coordinate = slices[0]
    return coordinate


def is_direction(variable: Any) -> bool:
    names = f"{text(variable, 'standard_name')} {text(variable, 'long_name')}".lower()
    # A "directional spread" is a width.
    return ("direction" in names and "directional" not in names
            and text(variable, "units").lower() in _DEGREES)


def values(variable: Any, what: str) -> Array:
    """Reads a variable, with NaN also for what xarray leaves: default fills and invalid numbers."""
    found: Array = variable.values
    if found.dtype != np.float32:
        found = numbers(found, what, allow_complex=True)
    if variable.dtype.kind not in "fiu":
        return found
    attrs, encoding = variable.attrs, variable.encoding
    low, high = attrs.get("valid_range", (attrs.get("valid_min"), attrs.get("valid_max")))
    stored_type = np.dtype(encoding.get("dtype", variable.dtype))
    is_unfilled = "source" in encoding and "_FillValue" not in encoding
    fill = _DEFAULT_FILLS.get(stored_type.str[1:]) if is_unfilled else None
    limits: dict[Any, Any] = {np.less: low, np.greater: high, np.equal: fill}
    tests = [(test, limit) for test, limit in limits.items() if limit is not None]
    stored = found
    if tests and ("scale_factor" in encoding or "add_offset" in encoding):
        stored = (found - encoding.get("add_offset", 0.0)) / encoding.get("scale_factor", 1.0)
        stored = stored.round() if stored_type.kind in "iu" else stored
    for test, limit in tests:
        if (is_missing := test(stored, limit)).any():
            found = np.where(is_missing, np.nan, found)
    return found
