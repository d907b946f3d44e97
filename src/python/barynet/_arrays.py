"""Turns whatever holds the user's numbers into the rows of doubles that the library reads."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
Shape = tuple[int, ...]

_DOUBLE = np.dtype(np.float64)


def numbers(data: Any, what: str, allow_complex: bool = False) -> Array:
    """Doubles, with NaN for what is masked or missing. An array of doubles is not copied."""
    if type(data) is np.ndarray and data.dtype is _DOUBLE:
        return data
    if type(data) is not list:
        if hasattr(data, "isna"):
            return _numbers_of_pandas(data, what, allow_complex)
        if hasattr(data, "toarray"):
            raise TypeError(f"{what}: a sparse matrix is not supported; pass its toarray()")
    try:
        array = np.asanyarray(data)
    except ValueError as error:
        raise ValueError(f"{what}: the rows differ in length") from error
    if type(array) is np.ndarray:
        return array if array.dtype is _DOUBLE else _converted(array, what, allow_complex)
    converted = _converted(np.asarray(array), what, allow_complex)
    if np.ma.is_masked(array):
        return np.where(np.ma.getmask(array), np.nan, converted)
    return converted


def _converted(array: Array, what: str, allow_complex: bool) -> Array:
    kind = array.dtype.kind
    if kind in "fiub":
        return array.astype(np.float64, copy=False)
    if kind == "c" and allow_complex:
        return array.astype(np.complex128, copy=False)
    if kind in "Mm":  # Seconds, and for dates since 1970, as in the program's files.
        seconds = array - np.datetime64(0, "s") if kind == "M" else array
        return np.asarray(seconds / np.timedelta64(1, "s"))
    if kind == "O" and array.ndim > 0:
        try:
            return array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{what}: each entry must be a real number ({error})") from None
    found = {"c": "complex numbers", "U": "text", "S": "text"}.get(kind, array.dtype.name)
    if kind == "O":
        found = f"a {type(array.item()).__name__}"
    raise TypeError(f"{what}: expected an array of real numbers, not {found}")


def _numbers_of_pandas(data: Any, what: str, allow_complex: bool) -> Array:
    if data.ndim == 2 and data.shape[1] > 0:
        return np.column_stack([numbers(column, f"{what}, column {name!r}", allow_complex)
                                for name, column in data.items()])
    if data.ndim == 1 and data.dtype.kind == "M":  # With a time zone, this is UTC.
        return numbers(data.to_numpy(dtype="datetime64[ns]"), what)
    array = data.to_numpy()
    if array.dtype.kind == "O":
        array = array.copy()
        array[np.asarray(data.isna())] = None
    return numbers(array, what, allow_complex)


def column_names(data: Any) -> list[str]:
    """A data frame's columns or a series' name, if they are distinct texts; or else nothing."""
    if not hasattr(data, "isna"):
        return []
    names = list(data.columns) if data.ndim == 2 else [getattr(data, "name", None)]
    usable = all(isinstance(name, str) and name for name in names)
    return names if usable and len(set(names)) == len(names) else []


def stacked(coordinates: tuple[Any, ...], what: str) -> Array:
    """One array for each input, broadcast together, with the inputs along a new last axis."""
    for coordinate in coordinates:
        if not isinstance(coordinate, float):
            break
    else:
        return np.array(coordinates)
    arrays = [numbers(coordinate, what) for coordinate in coordinates]
    try:
        return np.stack(np.broadcast_arrays(*arrays), axis=-1)
    except ValueError:
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise ValueError(f"{what}: a tuple holds one array for each input, and the shapes {shapes} "
                         "do not broadcast") from None


def point_rows(points: Any) -> tuple[Array, Shape]:
    """A row for each point, and the shape in which the points were laid out."""
    array = stacked(points, "points") if isinstance(points, tuple) else numbers(points, "points")
    if array.ndim == 1:
        array = array[:, np.newaxis]
    if array.ndim == 0 or array.shape[-1] == 0:
        raise ValueError(f"points: expected the shape (count, inputs), not {array.shape}")
    return array.reshape(-1, array.shape[-1]), array.shape[:-1]


def query_array(arguments: tuple[Any, ...], dimension: int) -> Array:
    """Queries along the last axis, from one array or from one for each input."""
    given = arguments[0] if len(arguments) == 1 else arguments
    array = stacked(given, "queries") if isinstance(given, tuple) else numbers(given, "queries")
    shape = array.shape
    if dimension == 1 and not isinstance(given, tuple) and (len(shape) < 2 or shape[-1] != 1):
        return array[..., np.newaxis]
    if not shape or shape[-1] != dimension:
        raise ValueError(f"each query needs {dimension} coordinates, as the samples have, but the "
                         f"queries have the shape {shape}")
    return array


class ValueLayout(NamedTuple):
    """How one sample's value lies in the library's columns. A complex number takes two."""

    shape: Shape
    is_complex: bool

    def restore(self, columns: Array, leading: Shape) -> Array:
        if self.is_complex:
            columns = np.ascontiguousarray(columns).view(np.complex128)
        return columns.reshape(leading + self.shape)


#: One real number for each sample, which the library returns in its final shape.
PLAIN = ValueLayout((), False)


def value_rows(values: Any, leading: Shape | None) -> tuple[Array, ValueLayout]:
    """`leading` is the shape of the points, if it is known."""
    array = numbers(values, "values", allow_complex=True)
    if leading is None:
        leading = array.shape[:1]
    count = math.prod(leading)
    if array.ndim == 0 or array.shape[:len(leading)] != leading:
        if array.shape[:1] != (count,):
            raise ValueError(f"there are {count} points, but the values have the shape "
                             f"{array.shape}: their first axis must run over the points")
        leading = (count,)
    layout = ValueLayout(array.shape[len(leading):], array.dtype.kind == "c")
    rows = array.reshape(count, math.prod(layout.shape))
    return (np.ascontiguousarray(rows).view(np.float64) if layout.is_complex else rows), layout
