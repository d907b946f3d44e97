#!/usr/bin/python3
"""Draws barynet's outputs: a sweep's convergence or its h-N surface, or a map of a 2-D result."""

import argparse
import sys
from pathlib import Path

from matplotlib.figure import Figure

from plotting.maps import draw_map
from plotting.sweeps import draw_convergence, draw_surface
from plotting.tables import Unplottable


def steps(text: str) -> list[int]:
    return [int(part) for part in text.split(",")]


def main() -> int:
    pictures = {"convergence": draw_convergence, "surface": draw_surface, "map": draw_map}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", choices=pictures)
    parser.add_argument("file", type=Path, help="a sweep or a result, in any of their formats")
    parser.add_argument("--output", type=Path, help=".png, .pdf or .svg (FILE-PICTURE.png)")
    parser.add_argument("--column", "--variable", help="the error or target to draw")
    parser.add_argument("--step", type=steps, default=[], metavar="I,J",
                        help="where to cut a netCDF variable's other axes, such as time (1)")
    parser.add_argument("--angles", action="store_true", help="the values are directions")
    parser.add_argument("--title", default="")
    options = parser.parse_args()
    output = options.output or options.file.with_name(f"{options.file.stem}-{options.picture}.png")
    figure = Figure(figsize=(6, 4.4), layout="constrained")
    try:
        pictures[options.picture](figure, options)
        if options.title:
            figure.suptitle(options.title)
        figure.savefig(output, dpi=110, bbox_inches="tight")
    except (Unplottable, OSError, ValueError) as error:
        print(f"error: cannot plot {options.file}: {error}", file=sys.stderr)
        return 2
    print(output)
    return 0


if __name__ == "__main__":
    sys.exit(main())
