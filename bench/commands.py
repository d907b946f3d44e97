#!/usr/bin/python3
"""Times every command and feature through the program, C++ and Python, on two sizes of input.

Prints the table of docs/benchmarks.md. The inputs are in harness/field_shapes.py. Needs the
build target library_calls, the Python package, Debian's time, and the packages of jobs/test.sh.
"""

import argparse
import fnmatch
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from harness import field_shapes as field
from harness.data import Data
from harness.measure import ONE_THREAD, Failed, measure
from run import add_common_options

INTERFACES = (".h5", ".csv", "library", "python")


class FieldData(Data):
    seed = 7919


@dataclass(frozen=True)
class Row:
    """In `words`, {samples}, {queries} and {model} are files, and {count} is the samples' count."""

    name: str
    words: str
    large: Data
    small_words: str | None = None
    model: str | None = None  # The options of the `train` that makes {model}, which is not timed.
    output: str | None = None  # A suffix, where it is not the interface's.
    interfaces: tuple[str, ...] = INTERFACES

    def small(self) -> "Row":
        data = replace(self.large, samples=640, queries=900)
        return replace(self, words=self.small_words or self.words, large=data)


def ring(samples: int, queries: int = 1) -> Data:
    return FieldData(2, samples, queries, field.ring, field.nearby, field.ridges)


def cloud(dimension: int, samples: int, queries: int = 1) -> Data:
    return FieldData(dimension, samples, queries, field.cloud, field.nearby, field.ridges)


def tracks(samples: int, queries: int) -> Data:
    return FieldData(2, samples, queries, field.tracks, field.over_area, field.ridges)


def table(dimension: int, samples: int, queries: int) -> Data:
    return FieldData(dimension, samples, queries, field.table, field.nearby, field.ridges)


def stations(samples: int, queries: int) -> Data:
    return FieldData(2, samples, queries, field.stations, field.globe, field.weather)


def records(samples: int, queries: int = 1) -> Data:
    return FieldData(9, samples, queries, field.records, field.more_records, field.noisy_classes)


PREDICT = "predict --samples {samples} --queries {queries}"
APPLY = "predict --model {model} --queries {queries}"
TRAIN = "train --samples {samples}"
VALIDATE = "validate --samples {samples}"
TUNE = "tune --samples {samples}"
NUMBERS = "--method sigma-pi"
CLASSES = f"{NUMBERS} --categories 1,2,3,4,5,6,7,8,9"
SWEEP = "sweep --function ishigami --layout random --quadrature 30000 --count"
SPHERE = f"{PREDICT} --sphere x1,x2"
MAP = "predict --samples {samples} --cell"
FILES = (".h5", ".csv")
ARRAYS = (".h5", "library", "python")
SEASONS = FieldData(2, 115_200, 64_800, field.globe, field.globe, field.seasons)
NOISY_RING = replace(ring(830_000), function=field.noisy_ridges)

ROWS = [
    Row("predict", PREDICT, ring(730_000, 1_200_000)),
    Row("predict-3d", PREDICT, cloud(3, 340_000, 460_000)),
    Row("predict-7d", PREDICT, cloud(7, 23_000, 6_000)),
    Row("predict-model", APPLY, ring(730_000, 1_200_000), model=""),
    Row("degree-3", f"{PREDICT} --degree 3", ring(170_000, 620_000)),
    Row("degree-2-4d", f"{PREDICT} --degree 2", cloud(4, 27_000, 31_000)),
    Row("extrapolate", f"{PREDICT} --outside extrapolate", tracks(170_000, 620_000)),
    Row("gradients", f"{PREDICT} --write gradients", ring(170_000, 620_000)),
    Row("interval", f"{PREDICT} --write interval", ring(170_000, 620_000)),
    Row("weights", f"{PREDICT} --write weights", ring(170_000, 620_000), interfaces=ARRAYS),
    *(Row(basis, f"{PREDICT} --basis {basis}", tracks(43_000, 57_000))
      for basis in ("nearest", "patch", "cover")),
    Row("natural", f"{PREDICT} --basis natural", ring(170_000, 620_000)),
    Row("kriging", f"{PREDICT} --basis kriging", tracks(43_000, 57_000)),
    Row("kriging-7d", f"{PREDICT} --basis kriging", cloud(7, 23_000, 6_000)),
    Row("table-3d", PREDICT, table(3, 216_000, 460_000)),
    Row("table-degree-3", f"{PREDICT} --degree 3", table(3, 216_000, 460_000)),
    Row("sphere", SPHERE, stations(170_000, 259_200)),
    Row("sphere-degree-3", f"{SPHERE} --degree 3", stations(170_000, 259_200)),
    Row("log", f"{PREDICT} --log x1,x2,value",
        replace(ring(170_000, 260_000), function=field.growth)),
    Row("periodic", f"{PREDICT} --periodic x1=360", stations(170_000, 259_200)),
    Row("angles", f"{PREDICT} --angles value",
        replace(ring(170_000, 260_000), function=field.bearings)),
    Row("reach", f"{PREDICT} --reach 40", tracks(170_000, 620_000)),
    Row("holes", f"{PREDICT} --holes nan",
        replace(table(2, 160_000, 260_000), function=field.cloudy_ridges)),
    Row("gappy-targets", PREDICT, replace(ring(43_000, 57_000), function=field.gappy_ridges),
        interfaces=ARRAYS),
    Row("masked-steps", f"{SPHERE} --holes nan", SEASONS, interfaces=ARRAYS),
    Row("regrid", PREDICT, replace(SEASONS, suffix=".nc"), output=".nc",
        interfaces=(".h5", "python")),
    *(Row(f"map-{suffix}", f"{MAP} 2.5", tracks(170_000, 620_000), f"{MAP} 180",
          output=f".{suffix}", interfaces=FILES) for suffix in ("nc", "tif")),
    Row("train", TRAIN, ring(730_000), output=".h5"),
    Row("channels", f"{TRAIN} --channels 3700", NOISY_RING, f"{TRAIN} --channels 40", output=".h5"),
    Row("channels-degree-2", f"{TRAIN} --channels 3700 --degree 2", NOISY_RING,
        f"{TRAIN} --channels 40 --degree 2", output=".h5"),
    Row("validate", VALIDATE, ring(730_000)),
    Row("validate-degree-3", f"{VALIDATE} --degree 3", ring(170_000)),
    Row("tune", TUNE, replace(NOISY_RING, samples=58_000), output=".ini"),
    Row("tune-5d", TUNE, cloud(5, 14_000), output=".ini"),
    Row("suggest", "suggest --samples {samples} --count 60", ring(170_000)),
    Row("generate", "generate --function exp(-x1*x2)*cos(7*x3) --count {count}",
        cloud(3, 2_300_000), interfaces=INTERFACES[:3]),
    Row("sweep", f"{SWEEP} 3000,24000,192000", cloud(3, 219_000), f"{SWEEP} 70,570",
        interfaces=INTERFACES[:3]),
    Row("info", "info {samples}", ring(730_000), output="", interfaces=FILES),
    Row("sigma-pi-train", f"{TRAIN} {CLASSES}", records(26_000), output=".h5"),
    Row("sigma-pi-codes", f"{TRAIN} {CLASSES}",
        replace(records(13_000), layout=field.coded_records), output=".h5"),
    Row("sigma-pi-predict", APPLY, records(26_000, 140_000), model=CLASSES),
    Row("sigma-pi-validate", f"{VALIDATE} {CLASSES}", records(7_000), interfaces=FILES),
    Row("sigma-pi-numbers", f"{TRAIN} {NUMBERS}", cloud(5, 47_000), output=".h5",
        interfaces=INTERFACES[:3]),
]


def command_line(row: Row, interface: str, options: argparse.Namespace, folder: Path) -> list[str]:
    """Makes the inputs that the command needs. Its output is the last word."""
    suffix = ".csv" if interface == ".csv" else row.large.suffix
    names = {"model": str(folder / "model.h5"), "count": str(row.large.samples)}
    if "--function" not in row.words:
        data = replace(row.large, suffix=suffix)
        names["samples"], names["queries"] = data.files(options.scratch)

    def words(text: str) -> list[str]:
        return [word.format(**names) for word in text.split()]

    training = [] if row.model is None else words(f"{TRAIN} {row.model}")
    if interface in ("library", "python"):
        return [str(options.build / "bin" / "library_calls"), *words(row.words), *training[1:]]
    program = str(options.build / "bin" / "barynet")
    if training:
        subprocess.run([program, *training, "--output", names["model"]], check=True,
                       capture_output=True)
    output = [] if row.output == "" else ["--output", str(folder / f"out{row.output or suffix}")]
    return [program, *words(row.words), *output]


def cell(row: Row, interface: str, options: argparse.Namespace, folder: Path) -> str:
    if interface not in row.interfaces:
        return ""
    command = command_line(row, interface, options, folder)
    if options.show:
        if interface != "python":
            print(shlex.join(command))
        return ""
    if interface == "python":
        from harness.python_calls import seconds
        return f"{min(seconds(command[1:]) for _ in range(options.repeats)):.2g}"
    if interface == "library":
        runs = (subprocess.check_output(command, env=os.environ | ONE_THREAD,
                                        timeout=options.timeout) for _ in range(options.repeats))
        return f"{min(map(float, runs)):.2g}"
    output = Path(command[-1]) if row.output != "" else folder / "none"
    return f"{measure(command, output, options.repeats, options.timeout).seconds:.2f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"rows, with wildcards: {', '.join(row.name for row in ROWS)}")
    parser.add_argument("--show", action="store_true",
                        help="generate the inputs and print the commands, ready for a profiler")
    add_common_options(parser, repeats=1)
    options = parser.parse_intermixed_args()
    for pattern in options.names:
        if not fnmatch.filter([row.name for row in ROWS], pattern):
            parser.error(f"no row is named {pattern}; see --help")
    options.scratch.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    sys.path.insert(0, str(options.build / "python"))
    print("| Row | d | Samples | Queries | HDF5 | CSV | C++ | Python | Small: HDF5 | CSV | C++ | "
          "Python |\n|---|" + "--:|" * 11)
    for row in ROWS:
        if not any(fnmatch.fnmatch(row.name, pattern) for pattern in options.names or ["*"]):
            continue
        with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
            cells = [cell(size, interface, options, Path(folder))
                     for size in (row, row.small()) for interface in INTERFACES]
        data = row.large
        queries = f"{data.queries:,}" if "{queries}" in row.words else ""
        print(f"| {row.name} | {data.dimension} | {data.samples:,} | {queries} | "
              + " | ".join(cells) + " |", flush=True)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failed as error:
        sys.exit(str(error))
