"""A sweep's errors, as curves of convergence or as a surface over h and N."""

import argparse
import itertools
import math

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from .tables import Array, Table, Unplottable, read_table, select

ERRORS = {"l1": "$L^1$ error", "l2": "$L^2$ error", "h1": "$H^1$ error", "max": "largest error",
          "centre": "error at the centre", "barycentre": "error at the barycentre",
          "delaunay": "Delaunay's error at the centre"}

DASHES = [(5, 2), (1, 1.5), (6, 2, 1, 2), (12, 3), (6, 2, 1, 2, 1, 2)]
MOST_TICKS = 7
PANELS_ACROSS = 3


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


def round_numbers(low: float, high: float) -> tuple[list[float], list[str]]:
    """Ticks for a logarithmic axis, and their labels: the roundest numbers that give three."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for digits in (1,), (1, 3), (1, 2, 5), (1, 2, 3, 5, 7), None:
        ticks = ([digit * 10.0 ** power for power in powers for digit in digits] if digits
                 else ticker.MaxNLocator(4).tick_values(low, high))
        ticks = [tick for tick in ticks if low * (1 - 1e-9) <= tick <= high * (1 + 1e-9)]
        if len(ticks) >= 3:
            break
    ticks = ticks[::math.ceil(len(ticks) / MOST_TICKS) or 1]
    if all(1e-3 <= tick <= 1e3 for tick in ticks):
        return ticks, [f"{tick:g}" for tick in ticks]
    parts = [f"{tick:e}".split("e") for tick in ticks]
    labels = [rf"${float(digits):g}{{\times}}10^{{{int(power)}}}$" for digits, power in parts]
    return ticks, [label.replace(r"$1{\times}", "$") for label in labels]


def tick_logarithms(axis: Axis, low: float, high: float) -> None:
    """For an axis along which the logarithms themselves are drawn."""
    ticks, labels = round_numbers(10 ** low, 10 ** high)
    axis.set_ticks(np.clip(np.log10(ticks), low, high), labels)


def add_panels(figure: Figure, titles: list[str], xlabel: str, ylabel: str) -> list[Axes]:
    """Panels that share their axes, in a figure that grows to hold them."""
    across = min(len(titles), PANELS_ACROSS)
    down = math.ceil(len(titles) / across)
    if len(titles) > 1:
        figure.set_size_inches(3.3 * across + 1.5, 3.2 * down + 0.4)
    panels: list[Axes] = []
    for k, title in enumerate(titles):
        first = panels[0] if panels else None
        panel = figure.add_subplot(down, across, k + 1, sharex=first, sharey=first, title=title,
                                   xlabel=xlabel, ylabel="" if k % across else ylabel)
        panel.tick_params(labelleft=k % across == 0)
        panels.append(panel)
    return panels


def draw_slope(axes: Axes, x: Array, y: Array, order: int) -> None:
    """A dashed line of that order, just below a series."""
    ends = np.array([x.min(), x.max()])
    axes.plot(ends, 0.4 * np.min(y / x ** order) * ends ** order, color="0.45", linewidth=0.9,
              dashes=DASHES[(order - 2) % len(DASHES)],
              label="$1/N$" if order < 0 else f"$h^{order}$")


def curves_of(table: Table, by_h: bool) -> list[tuple[str, Table]]:
    keys = ["degree", "coefficients"] + (["samples"] if "barycentre" in table else [])
    curves = []
    for label, group in series(table, keys):
        depths = series(group, ["layers"]) if by_h else [("", group)]
        # Trained coefficients give one curve at every N.
        if group["coefficients"][0] == "trained":
            depths = [("", depths[0][1])]
        curves += [(", ".join(filter(None, [label, depth])), rows) for depth, rows in depths]
    return curves


def draw_convergence(figure: Figure, options: argparse.Namespace) -> None:
    """Against h; against N if there is only one h. Degrees with several curves get a panel each."""
    table = read_table(options.file)
    error = chosen_error(table, options.column)
    table = select(table, table[error] > 0)
    by_h = len(set(table["h"])) > 1
    along = "h" if by_h else "layers"
    parts = series(table, ["degree"])
    if len(curves_of(table, by_h)) == len(parts):
        parts = [("", table)]
    panels = add_panels(figure, [title for title, _ in parts], "h" if by_h else "layers N",
                        ERRORS.get(error, error))
    colours: dict[str, str] = {}
    for axes, (_, part) in zip(panels, parts):
        axes.set(xscale="log", yscale="log")
        axes.grid(alpha=0.25)
        slopes = {}
        for label, rows in curves_of(part, by_h):
            trained = rows["coefficients"][0] == "trained"
            axes.plot(rows[along], rows[error], "o-", markersize=4, label=label,
                      color=colours.setdefault(label, f"C{len(colours)}"), zorder=2 + trained)
            if len(rows[along]) > 1 and (by_h or not trained):
                slopes[int(rows["degree"][0]) + (error != "h1") if by_h else -1] = rows
        for order, rows in slopes.items():
            draw_slope(axes, rows[along], rows[error], order)
    for axis in panels[0].xaxis, panels[0].yaxis:
        axis.set_ticks(*round_numbers(*axis.get_view_interval()))
        axis.set_minor_formatter(ticker.NullFormatter())
    lines = itertools.chain.from_iterable(axes.lines for axes in panels)
    entries = {line.get_label(): line for line in sorted(lines, key=lambda each: each.is_dashed())
               if not line.get_label().startswith("_")}
    if entries:
        # Beside the panels, it can hide no curve.
        figure.set_figwidth(figure.get_figwidth() + 0.07 * max(map(len, entries)))
        panels[:PANELS_ACROSS][-1].legend(entries.values(), entries, loc="upper left",
                                          bbox_to_anchor=(1, 1), fontsize="small", frameon=False)


def draw_surface(figure: Figure, options: argparse.Namespace) -> None:
    """A panel for each degree, under asymptotic coefficients if the sweep has them."""
    table = read_table(options.file)
    error = chosen_error(table, options.column)
    table = series(select(table, table[error] > 0), ["coefficients"])[0][1]
    parts = series(table, ["degree"] + (["samples"] if "barycentre" in table else []))
    parts = [(title, rows) for title, rows in parts
             if min(len(set(rows["h"])), len(set(rows["layers"]))) > 1]
    if not parts:
        raise Unplottable("a surface needs several h and several layers")
    mode = f"{table['coefficients'][0]} coefficients"
    panels = add_panels(figure, [title for title, _ in parts], "h", "layers N")
    # Contours are drawn between logarithms, where they are nearly straight.
    low, high = np.log10([table[error].min(), table[error].max()]) + [-1e-3, 1e-3]
    for axes, (_, rows) in zip(panels, parts):
        x, y = np.log10(rows["h"]), np.log10(rows["layers"])
        (steps, across), (depths, up) = (np.unique(axis, return_inverse=True) for axis in (x, y))
        heights = np.full((len(depths), len(steps)), np.nan)
        heights[up, across] = np.log10(rows[error])
        bands = axes.contourf(steps, depths, heights, levels=np.linspace(low, high, 17))
        axes.plot(x, y, ".", color="white", markersize=3)
    bar = figure.colorbar(bands, ax=panels, label=f"{ERRORS.get(error, error)}, {mode}")
    for axis in panels[0].xaxis, panels[0].yaxis, bar.ax.yaxis:
        tick_logarithms(axis, *axis.get_view_interval())
