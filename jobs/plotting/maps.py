"""A map of a field on a rectilinear grid, on a curvilinear one, or at scattered points."""

import argparse
from typing import Any

import numpy as np
from matplotlib import colormaps, colors, ticker
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from .fields import Field, read_field
from .tables import Array, Unplottable

PALE = 0.55
#: A map is stretched to fill the picture if its true shape would be slimmer than this.
SLIMMEST = 0.2


def without_seam(longitudes: Array) -> Array:
    """Cuts the circle in its widest gap, unless the given range is about as short."""
    turn = np.unique(longitudes[np.isfinite(longitudes)] % 360)
    gaps = np.diff(turn, append=turn[0] + 360)
    slack = max(10, np.median(gaps))
    if np.nanmax(longitudes) - np.nanmin(longitudes) <= min(360, 360 - gaps.max() + slack):
        return longitudes
    west = turn[(gaps.argmax() + 1) % len(turn)] - 1e-9 if gaps.max() > slack else -180
    return (longitudes - west) % 360 + west


def compass_label(degrees: float, letters: str) -> str:
    """`letters` name the negative side and the positive."""
    angle = round((degrees + 180) % 360 - 180, 9)
    return f"{abs(angle):.8g}°" + (letters[int(angle > 0)] if angle % 180 else "")


def cell_corners(centres: Array) -> Array:
    """The four corners of each cell, from the centres' coordinates along the last axis."""
    padded = np.pad(centres, [(1, 1), (1, 1), (0, 0)], "reflect", reflect_type="odd")
    nodes = (padded[:-1, :-1] + padded[:-1, 1:] + padded[1:, :-1] + padded[1:, 1:]) / 4
    return np.stack([nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]], axis=2)


def cells_on_sphere(lon: Array, lat: Array) -> Array:
    """Corners are found among unit vectors, which have no seam, and put beside their centres."""
    east, north = np.radians(lon), np.radians(lat)
    vectors = np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    x, y, z = np.moveaxis(cell_corners(np.moveaxis(vectors, 0, -1)), -1, 0)
    offsets = (np.degrees(np.arctan2(y, x)) - lon[..., None] + 180) % 360 - 180
    return np.stack([lon[..., None] + offsets, np.degrees(np.arctan2(z, np.hypot(x, y)))], axis=-1)


def draw_curvilinear(axes: Axes, field: Field, style: dict[str, Any]) -> Any:
    cells = (cells_on_sphere(field.x, field.y) if field.is_geographic
             else cell_corners(np.stack([field.x, field.y], axis=-1)))
    placed = np.isfinite(cells).all(axis=(2, 3))
    if not placed.any():
        raise Unplottable("no cell has all its coordinates")
    low, high = cells[placed].min(axis=(0, 1)), cells[placed].max(axis=(0, 1))
    kept = placed & np.isfinite(field.values)
    cells, values, opacity = cells[kept], field.values[kept], style["alpha"][kept]
    if field.is_geographic and high[0] - low[0] > 360:
        # A cell on the seam shows at both ends.
        low[0], high[0] = np.nanmin(field.x), np.nanmin(field.x) + 360
        turns = (cells[..., 0].min(axis=1) < low[0]) * 1 - (cells[..., 0].max(axis=1) > high[0])
        cut = turns != 0
        cells = np.concatenate([cells, cells[cut] + turns[cut, None, None] * np.array([360, 0])])
        values, opacity = (np.concatenate([each, each[cut]]) for each in (values, opacity))
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    return axes.add_collection(PolyCollection(cells, array=values, linewidths=0, antialiaseds=False,
                                              **style | {"alpha": opacity}), autolim=False)


def draw_rectilinear(axes: Axes, field: Field, style: dict[str, Any]) -> Any:
    columns, rows = np.argsort(field.x), np.argsort(field.y)
    x, y, order = field.x[columns], field.y[rows], np.ix_(rows, columns)
    values = field.values[order]
    drawn = axes.pcolormesh(x, y, values, shading="nearest",
                            **style | {"alpha": style["alpha"][order]})
    # Contours would smother real terrain, and crowd where a direction wraps.
    if min(values.shape) > 1 and not field.is_geographic and not field.is_direction:
        axes.contour(x, y, values, levels=12, colors="white", linewidths=0.4)
    return drawn


def shape_axes(figure: Figure, axes: Axes, is_geographic: bool) -> None:
    """True to scale, on the Earth at the middle latitude, in a figure of the map's own shape."""
    aspect = 1.0
    if is_geographic:
        axes.set_ylim(np.clip(axes.get_ylim(), -90, 90))
        aspect /= max(np.cos(np.radians(np.mean(axes.get_ylim()))), SLIMMEST)
        for axis, letters in (axes.xaxis, "WE"), (axes.yaxis, "SN"):
            is_wide = np.ptp(axis.get_view_interval()) > 60
            axis.set_major_locator(ticker.MaxNLocator(
                7 if is_wide else 5, steps=[1.5, 3, 6, 9] if is_wide else [1, 2, 5]))
            axis.set_major_formatter(lambda place, _, sides=letters: compass_label(place, sides))
    shape = aspect * np.ptp(axes.get_ylim()) / np.ptp(axes.get_xlim())
    if SLIMMEST <= shape <= 1 / SLIMMEST:
        axes.set_aspect(aspect)
        height = min(4.0, 6 * shape)
        figure.set_size_inches(height / shape + 1.9, height + 0.8)
    if max(np.abs(axes.get_xlim())) >= 1e4:
        axes.tick_params(axis="x", labelrotation=45)  # Map coordinates would overlap.


def draw_map(figure: Figure, options: argparse.Namespace) -> None:
    """Places outside the hull are paler, and those without a value blank."""
    field = read_field(options.file, options.column, options.step)
    if not all(np.isfinite(each).any() for each in (field.x, field.y, field.values)):
        raise Unplottable(f"{field.labels[2]} has no values to draw")
    if field.is_geographic:
        field.x = without_seam(field.x)
    is_direction = field.is_direction or options.angles
    if is_direction:
        field.values, field.is_direction = field.values % 360, True
    limits = (0, 360) if is_direction else (np.nanmin(field.values), np.nanmax(field.values))
    # Of the cyclic colours, twilight has a white that would look like a gap.
    style = dict(cmap=colormaps["hsv" if is_direction else "viridis"], rasterized=True,
                 norm=colors.Normalize(*limits), alpha=np.where(field.outside, PALE, 1.0))
    axes = figure.add_subplot()
    if field.values.ndim == 2 and field.x.ndim == field.y.ndim == 1:
        drawn = draw_rectilinear(axes, field, style)
    elif field.x.shape == field.y.shape and field.x.ndim == 2 and min(field.x.shape) > 1:
        drawn = draw_curvilinear(axes, field, style)
    elif field.x.shape == field.y.shape:
        shown = np.isfinite(field.x + field.y + field.values)
        drawn = axes.scatter(field.x[shown], field.y[shown], c=field.values[shown], linewidths=0,
                             s=np.clip(2e4 / shown.sum(), 0.5, 30),
                             **style | {"alpha": style["alpha"][shown]})
    else:
        raise Unplottable("its coordinates form neither a grid nor a list")
    if not field.is_geographic:
        axes.set_xlabel(field.labels[0], parse_math=False)
        axes.set_ylabel(field.labels[1], parse_math=False)
    axes.set_title(field.title, fontsize="medium", parse_math=False)
    shape_axes(figure, axes, field.is_geographic)
    bar = figure.colorbar(drawn, cax=axes.inset_axes([1.03, 0, 0.035, 1]),
                          ticks=range(0, 361, 90) if is_direction else None)
    bar.set_label(field.labels[2], parse_math=False)
