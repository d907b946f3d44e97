#!/usr/bin/python3
"""Draws barynet's outputs: a sweep's convergence or its h-N surface, or a map of a 2-D result."""

import argparse
import csv
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from matplotlib import colors, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Array = Any
Table = dict[str, Array]

ERRORS = {"l1": "$L^1$ error", "l2": "$L^2$ error", "h1": "$H^1$ error", "max": "largest error",
          "centre": "error at the centre", "barycentre": "error at the barycentre",
          "delaunay": "Delaunay's error at the centre"}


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


def select(table: Table, rows: Array) -> Table:
    return {name: column[rows] for name, column in table.items()}


def series(table: Table, keys: list[str]) -> list[tuple[str, Table]]:
    """The rows of each combination of keys, labelled by those that vary."""
    varying = [key for key in keys if len(set(table[key])) > 1]
    forms = {"degree": "degree {:.0f}", "layers": "N = {:,.0f}", "samples": "{:,.0f} samples",
             "h": "h = {:.3g}", "coefficients": "{}"}
    found = []
    for values in sorted(set(zip(*(table[key] for key in varying)))) or [()]:
        rows = np.ones(len(table["h"]), dtype=bool)
        for key, value in zip(varying, values):
            rows &= table[key] == value
        label = ", ".join(forms[key].format(value) for key, value in zip(varying, values))
        found.append((label, select(table, rows)))
    return found


def chosen_error(table: Table, wanted: str | None) -> str:
    if "h" not in table or "layers" not in table:
        raise Unplottable("it is not a sweep, or has no cases")
    error = wanted or ("barycentre" if "barycentre" in table else "l1")
    if error not in table or not np.any(table[error] > 0):
        raise Unplottable(f"no case has a {error} error above 0")
    return error


def draw_slope(axes: Axes, x: Array, y: Array, order: int, label: str) -> None:
    """A dashed line of that order, just below a series."""
    ends = np.array([x.min(), x.max()])
    line = 0.4 * np.min(y / x ** order) * ends ** order
    axes.plot(ends, line, "--", color="0.55", linewidth=0.9)
    axes.annotate(label, (ends[0], line[0]), xytext=(5, -9), textcoords="offset points",
                  color="0.35")


def draw_convergence(figure: Figure, table: Table, options: argparse.Namespace) -> None:
    """Against h; against N if there is only one h."""
    error = chosen_error(table, options.column)
    table = select(table, table[error] > 0)
    by_h = len(set(table["h"])) > 1
    keys = ["degree", "coefficients"] + (["samples"] if "barycentre" in table else [])
    axes = figure.add_subplot(xscale="log", yscale="log", ylabel=ERRORS.get(error, error),
                              xlabel="h" if by_h else "layers N")
    sloped = set()
    for label, group in series(table, keys)[::-1]:
        trained = group["coefficients"][0] == "trained"
        depths = series(group, ["layers"]) if by_h else [("", group)]
        # Trained coefficients give one curve at every N.
        for depth, rows in [("", depths[0][1])] if trained else depths:
            x, y = rows["h" if by_h else "layers"], rows[error]
            axes.plot(x, y, "o-", markersize=4, label=", ".join(filter(None, [label, depth])),
                      zorder=3 if trained else 2)
        order = int(rows["degree"][0]) + (error != "h1") if by_h else -1
        if order not in sloped and len(x) > 1 and (by_h or not trained):
            sloped.add(order)
            draw_slope(axes, x, y, order, f"$h^{order}$" if by_h else "$1/N$")
    axes.grid(alpha=0.25)
    if np.divide(*axes.get_xlim()) > 0.05:
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    if axes.get_legend_handles_labels()[1]:
        axes.legend(fontsize="small", frameon=False)


def draw_surface(figure: Figure, table: Table, options: argparse.Namespace) -> None:
    """For the lowest degree, and asymptotic coefficients if the sweep has them."""
    error = chosen_error(table, options.column)
    keys = ["coefficients", "degree"] + (["samples"] if "barycentre" in table else [])
    label, rows = series(table, keys)[0]
    steps, across = np.unique(rows["h"], return_inverse=True)
    depths, up = np.unique(rows["layers"], return_inverse=True)
    if min(len(steps), len(depths)) < 2:
        raise Unplottable("a surface needs several h and several layers")
    heights = np.full((len(depths), len(steps)), np.nan)
    heights[up, across] = np.log10(np.where(rows[error] > 0, rows[error], np.nan))
    axes = figure.add_subplot(xlabel="h", ylabel="layers N", title=label)
    # Contours are drawn between logarithms, where they are nearly straight.
    bands = axes.contourf(np.log10(steps), np.log10(depths), heights, levels=14)
    axes.plot(np.log10(rows["h"]), np.log10(rows["layers"]), ".", color="white", markersize=3)
    bar = figure.colorbar(bands, label=ERRORS.get(error, error))
    for axis in axes.xaxis, axes.yaxis, bar.ax.yaxis:
        axis.set_major_locator(ticker.MaxNLocator(7, integer=True))
        axis.set_major_formatter("$10^{{{x:g}}}$")


def draw_map(figure: Figure, table: Table, options: argparse.Namespace) -> None:
    """The first two columns are the inputs. Places outside the hull are paler."""
    names = [name for name, column in table.items() if column.dtype.kind in "fu"]
    if len(names) < 3 or "layers" in names:
        raise Unplottable("a map needs a result with two inputs")
    target = options.column or names[names.index("status") - 1 if "status" in names else 2]
    if target not in names:
        raise Unplottable(f"it has no column {target}, only {', '.join(names)}")
    table = select(table, np.isfinite(table[names[0]] + table[names[1]]))
    x, y, values = table[names[0]], table[names[1]], table[target]
    opacity = np.where(table.get("status", np.zeros(len(x))) == 0, 1.0, 0.55)
    axes = figure.add_subplot()
    axes.set_xlabel(names[0], parse_math=False)
    axes.set_ylabel(names[1], parse_math=False)
    if 0.2 * np.ptp(x) <= np.ptp(y) <= 5 * np.ptp(x):
        axes.set_aspect("equal")
    if max(abs(x)) >= 1e4:
        axes.tick_params(axis="x", labelrotation=45)  # Map coordinates would overlap.
    (xs, across), (ys, up) = (np.unique(axis, return_inverse=True) for axis in (x, y))
    scale = colors.Normalize(np.nanmin(values), np.nanmax(values))
    if len(xs) * len(ys) <= 4 * len(x):
        layers = np.full((2, len(ys), len(xs)), np.nan)
        layers[:, up, across] = values, opacity
        drawn = axes.pcolormesh(xs, ys, layers[0], norm=scale, shading="nearest", rasterized=True,
                                alpha=np.nan_to_num(layers[1]))
        if min(len(xs), len(ys)) > 1:
            axes.contour(xs, ys, layers[0], levels=12, colors="white", linewidths=0.4)
    else:
        drawn = axes.scatter(x, y, s=min(30, 6e4 / len(x)), c=values, norm=scale, alpha=opacity,
                             linewidths=0, rasterized=True)
    figure.colorbar(drawn).set_label(target, parse_math=False)


def main() -> int:
    pictures = {"convergence": draw_convergence, "surface": draw_surface, "map": draw_map}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", choices=pictures)
    parser.add_argument("file", type=Path, help="a sweep or a result, in HDF5 or CSV")
    parser.add_argument("--output", type=Path, help=".png, .pdf or .svg (FILE-PICTURE.png)")
    parser.add_argument("--column", help="the error or target to draw (l1; the last target)")
    parser.add_argument("--title", default="")
    options = parser.parse_args()
    output = options.output or options.file.with_name(f"{options.file.stem}-{options.picture}.png")
    figure = Figure(figsize=(6, 4.4), layout="constrained")
    try:
        table = (read_hdf5 if h5py.is_hdf5(options.file) else read_csv)(options.file)
        pictures[options.picture](figure, table, options)
        if options.title:
            figure.axes[0].set_title(options.title)
        figure.savefig(output, dpi=110)
    except (Unplottable, OSError, ValueError) as error:
        print(f"error: cannot plot {options.file}: {error}", file=sys.stderr)
        return 2
    print(output)
    return 0


if __name__ == "__main__":
    sys.exit(main())
