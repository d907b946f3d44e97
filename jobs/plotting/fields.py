"""One variable over two coordinates, from a table, a netCDF file or a GeoTIFF."""

import importlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .tables import Array, Table, Unplottable, read_table, select

LONGITUDES, LATITUDES = ("lon", "long", "longitude"), ("lat", "latitude")
#: Values of GeoTIFF's keys
GEOGRAPHIC_MODEL = PIXEL_IS_POINT = 2


@dataclass
class Field:
    """`x` and `y` are a grid's two axes, or else have the shape of `values`."""

    x: Array
    y: Array
    values: Array
    #: Where the values lie beyond the samples' hull.
    outside: Array
    #: Of x, y and the values.
    labels: list[str]
    is_geographic: bool
    is_direction: bool = False
    title: str = ""


def table_field(table: Table, column: str | None) -> Field:
    """The first two columns are the inputs."""
    names = [name for name, cells in table.items() if cells.dtype.kind in "fu"]
    if len(names) < 3 or "layers" in names:
        raise Unplottable("a map needs a result with two inputs")
    target = column or names[names.index("status") - 1 if "status" in names else 2]
    if target not in names:
        raise Unplottable(f"it has no column {target}, only {', '.join(names)}")
    across, up = names[1::-1] if names[0].lower() in LATITUDES else names[:2]
    table = select(table, np.isfinite(table[across] + table[up]))
    x, y, values = table[across], table[up], table[target]
    field = Field(x, y, values, table.get("status", np.zeros(len(x))) != 0, [across, up, target],
                  across.lower() in LONGITUDES and up.lower() in LATITUDES and all(abs(y) <= 90))
    (xs, columns), (ys, rows) = (np.unique(axis, return_inverse=True) for axis in (x, y))
    if len(xs) * len(ys) <= 4 * len(x):
        layers = np.full((2, len(ys), len(xs)), np.nan)
        layers[:, rows, columns] = values, field.outside
        field.x, field.y, field.values, field.outside = xs, ys, layers[0], layers[1] == 1
    return field


def text(variable: Any, attribute: str) -> str:
    return str(getattr(variable, attribute, ""))


def heading(variable: Any) -> str:
    """Which way a coordinate runs, by the CF conventions or by its name."""
    units = text(variable, "units").lower().replace("_", "").replace("degrees", "degree")
    names = text(variable, "standard_name"), variable.name.lower()
    if units in ("degreeeast", "degreee") or set(names) & set(LONGITUDES):
        return "east"
    if units in ("degreenorth", "degreen") or set(names) & set(LATITUDES):
        return "north"
    return text(variable, "axis").lower() or variable.name.lower()


def horizontal_pair(variables: dict[str, Any], variable: Any) -> tuple[Any, Any] | None:
    """Longitude and latitude, x and y, or else the coordinates of its last two axes."""
    names = [*text(variable, "coordinates").split(), *variable.dimensions, *variables]
    headed: dict[str, Any] = {}
    for other in (variables[name] for name in names if name in variables):
        if other.dimensions and set(other.dimensions) <= set(variable.dimensions):
            headed.setdefault(heading(other), other)
    for first, second in ("east", "north"), ("x", "y"):
        if first in headed and second in headed:
            return headed[first], headed[second]
    last = [variables[name] for name in variable.dimensions[-2:] if name in variables]
    return (last[1], last[0]) if len(last) == 2 else None


def mappable(variables: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Each variable's coordinates. Variables that place or describe another come last."""
    serving = {word for variable in variables.values() for word in " ".join(
        text(variable, name) for name in ("coordinates", "bounds", "ancillary_variables")).split()}
    found = {}
    for name in sorted(variables, key=lambda name: name in serving or name in ("status", "bound")):
        pair = horizontal_pair(variables, variables[name])
        if pair and variables[name] not in pair and np.dtype(variables[name].dtype).kind in "fiu":
            found[name] = pair
    return found


def step_label(variables: dict[str, Any], axis: str, index: int) -> str:
    import netCDF4

    if axis not in variables or variables[axis].dimensions != (axis,):
        return f"{axis} {index + 1}"
    place, units = variables[axis][index], text(variables[axis], "units")
    if " since " in units and not units.startswith(("months", "years")):
        date = netCDF4.num2date(place, units, text(variables[axis], "calendar") or "standard")
        return str(date.strftime("%Y-%m-%d %H:%M")).removesuffix(" 00:00")
    return f"{axis} = {place} {units}".strip()


def netcdf_field(variables: dict[str, Any], name: str | None, steps: list[int]) -> Field:
    """`steps` are places along the variable's other axes, from 1."""
    pairs = mappable(variables)
    if not pairs:
        raise Unplottable("no variable has two horizontal coordinates")
    name = name or next(iter(pairs))
    if name not in pairs:
        raise Unplottable(f"it has no map of {name}, only of {', '.join(pairs)}")
    variable, (x, y) = variables[name], pairs[name]
    plane = list(dict.fromkeys(y.dimensions + x.dimensions))
    others = {axis: size for axis, size in zip(variable.dimensions, variable.shape)
              if axis not in plane}
    steps = steps + [1] * (len(others) - len(steps))
    if len(steps) > len(others) or not all(1 <= k <= n for k, n in zip(steps, others.values())):
        ranges = ", ".join(f"{axis} from 1 to {size}" for axis, size in others.items())
        raise Unplottable(f"--step: {name} has {ranges or 'no axis beside those of the map'}")
    chosen = {axis: step - 1 for axis, step in zip(others, steps)}

    def read(source: Any) -> Array:
        cells = source[tuple(chosen.get(axis, slice(None)) for axis in source.dimensions)]
        kept = [axis for axis in source.dimensions if axis in plane]
        order = [kept.index(axis) for axis in plane if axis in kept]
        return np.ma.filled(cells.astype(float), np.nan).transpose(order)

    def label(source: Any) -> str:
        units = text(source, "units")
        return str(source.name) + (f" ({units})" if units else "")

    values, status = read(variable), variables.get("status")
    has_status = (status is not None and status is not variable
                  and set(plane) <= set(status.dimensions) <= set(variable.dimensions))
    words = f"{text(variable, 'standard_name')} {text(variable, 'long_name')}".lower()
    is_direction = ("direction" in words and "directional" not in words
                    and text(variable, "units").lower().startswith("deg"))
    return Field(read(x), read(y), values,
                 read(status) == 1 if has_status else np.zeros(values.shape, dtype=bool),
                 [label(each) for each in (x, y, variable)], heading(x) == "east", is_direction,
                 ", ".join(step_label(variables, *step) for step in chosen.items()))


def geotiff_field(page: Any, name: str | None) -> Field:
    """One band of an image with north up."""
    place = page.geotiff_tags or {}
    tags = {tag.name: tag.value for tag in page.tags}
    if "ModelPixelScaleTag" not in tags or "ModelTiepointTag" not in tags:
        raise Unplottable("it has no corner and cell size")
    names = [f"band{k + 1}" for k in range(page.samplesperpixel)]
    for band, title in re.findall(r'sample="(\d+)" role="description">([^<]*)',
                                  tags.get("GDAL_METADATA", "")):
        names[int(band)] = title
    if name and name not in names:
        raise Unplottable(f"it has no band {name}, only {', '.join(names)}")
    name = name or names[0]
    cells = page.asarray().reshape(page.shaped)[:, 0]
    values = np.moveaxis(cells, -1, 0).reshape(len(names), *cells.shape[1:3])[names.index(name)]
    values = np.where(values == float(tags.get("GDAL_NODATA", "nan")), np.nan, values)
    column, row, _, west, north = tags["ModelTiepointTag"][:5]
    width, height = tags["ModelPixelScaleTag"][:2]
    centre = 0 if place.get("GTRasterTypeGeoKey") == PIXEL_IS_POINT else 0.5
    return Field(west + (np.arange(values.shape[1]) - column + centre) * width,
                 north - (np.arange(values.shape[0]) - row + centre) * height, values,
                 np.zeros(values.shape, dtype=bool), ["x", "y", name],
                 place.get("GTModelTypeGeoKey") == GEOGRAPHIC_MODEL)


def is_netcdf4(path: Path) -> bool:
    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path) as file:
        return "_NCProperties" in file.attrs or any(
            "DIMENSION_LIST" in item.attrs for item in file.values())


def package(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise Unplottable(f"its format needs the Python package {name}") from None


def read_field(path: Path, name: str | None, steps: list[int]) -> Field:
    with path.open("rb") as file:
        start = file.read(4)
    if start in (b"CDF\x01", b"CDF\x02", b"CDF\x05") or is_netcdf4(path):
        with package("netCDF4").Dataset(path) as dataset:
            return netcdf_field(dataset.variables, name, steps)
    if steps:
        raise Unplottable("--step is for netCDF files; here --column picks a step by its name")
    if start in (b"II*\0", b"II+\0", b"MM\0*", b"MM\0+"):
        with package("tifffile").TiffFile(path) as image:
            return geotiff_field(image.pages[0], name)
    return table_field(read_table(path), name)
