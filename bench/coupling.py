#!/usr/bin/python3
"""Times a stored map between two meshes of a curved wall, beside preCICE's partition-of-unity RBF.

Exits 1 unless, for each of preCICE's settings, some degree is as accurate, sets up 3 times as fast
and maps 10 times as fast.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
HERE = Path(__file__).resolve().parent
SAMPLES, QUERIES, STEPS = 30_000, 100_000, 10
DEGREES = (2, 3, 4)
# The basis function, and the vertices in a cluster, of which 50 is the default.
SETTINGS = [
    ('compact-polynomial-c6 support-radius="0.3"', 50),
    ('compact-polynomial-c6 support-radius="1"', 50),
    ('compact-polynomial-c6 support-radius="3"', 50),
    ('compact-polynomial-c6 support-radius="1"', 100),
]
CONFIGURATION = """<?xml version="1.0" encoding="UTF-8" ?>
<precice-configuration>
  <log enabled="false" />
  <profiling mode="all" />
  <data:scalar name="Field" />
  <mesh name="Source" dimensions="3"><use-data name="Field" /></mesh>
  <mesh name="Target" dimensions="3"><use-data name="Field" /></mesh>
  <participant name="Source">
    <provide-mesh name="Source" />
    <write-data name="Field" mesh="Source" />
  </participant>
  <participant name="Target">
    <provide-mesh name="Target" />
    <receive-mesh name="Source" from="Source" />
    <read-data name="Field" mesh="Target" />
    <mapping:rbf-pum-direct direction="read" from="Source" to="Target" constraint="consistent"
                            vertices-per-cluster="{cluster}">
      <basis-function:{function} />
    </mapping:rbf-pum-direct>
  </participant>
  <m2n:sockets acceptor="Source" connector="Target" network="lo" />
  <coupling-scheme:serial-explicit>
    <participants first="Source" second="Target" />
    <max-time-windows value="{steps}" />
    <time-window-size value="1" />
    <exchange data="Field" mesh="Source" from="Source" to="Target" />
  </coupling-scheme:serial-explicit>
</precice-configuration>
"""


class Timing(NamedTuple):
    set_up: float
    step: float


def spiral(count: int) -> tuple[Array, Array]:
    """Evenly spread pairs of an angle and a number in (0, 1)."""
    index = np.arange(count) + 0.5
    return np.pi * (1 + 5**0.5) * index, index / count


def sphere(count: int) -> Array:
    angle, share = spiral(count)
    ring = 2 * np.sqrt(share * (1 - share))
    return np.column_stack([ring * np.cos(angle), ring * np.sin(angle), 2 * share - 1])


def torus(count: int) -> Array:
    angle, share = spiral(count)
    ring = 1 + 0.4 * np.cos(angle)
    return np.column_stack([ring * np.cos(2 * np.pi * share), ring * np.sin(2 * np.pi * share),
                            0.4 * np.sin(angle)])


def field(points: Array) -> Array:
    x, y, z = points.T
    return np.asarray(np.sin(2 * x + y) * np.cos(1.5 * z) + y * y)


def time_barynet(program: Path, folder: Path, degree: int) -> Timing:
    printed = subprocess.check_output([program, str(degree), str(STEPS)], cwd=folder)
    return Timing(*map(float, printed.split()))


def time_precice(prefix: Path, folder: Path, function: str, cluster: int) -> Timing:
    """The lesser of its own profile of the mapping and the processor time of the call around it."""
    (folder / "precice.xml").write_text(
        CONFIGURATION.format(function=function, cluster=cluster, steps=STEPS))
    command = [str(prefix / "bin" / "python"), str(HERE / "peers" / "precice_map.py"),
               str(prefix / "lib" / "libprecice.so")]
    with subprocess.Popen([*command, "Source"], cwd=folder) as source:
        try:
            printed = subprocess.check_output([*command, "Target"], cwd=folder, timeout=600)
            source.wait(timeout=60)
        finally:
            source.kill()
    calls = Timing(*map(float, printed.split()))
    spans = read_profile(folder / "precice-profiling")
    return Timing(min(calls.set_up, sum(spans["map.pou.computeMapping.FromSourceToTarget"])),
                  min(calls.step, *spans["map.pou.mapData.FromSourceToTarget"]))


def read_profile(folder: Path) -> dict[str, list[float]]:
    """The seconds that the target's events took. It removes the profile."""
    names: dict[str, str] = {}
    begun: dict[str, int] = {}
    spans: dict[str, list[float]] = {}
    profile = next(folder.glob("Target-*"))
    for line in profile.read_text().splitlines()[1:]:
        event, _, rest = line[1:].partition(":")
        if line[0] == "N":
            names[event] = rest.split("/")[-1]
        elif line[0] == "B":
            begun[event] = int(rest)
        elif line[0] == "E":
            spans.setdefault(names[event], []).append(1e-6 * (int(rest) - begun[event]))
    shutil.rmtree(folder)
    return spans


def compare(folder: Path, wall: Callable[[int], Array], options: argparse.Namespace) -> bool:
    points, queries = wall(SAMPLES), wall(QUERIES)
    for name, array in ("points", points), ("values", field(points)), ("queries", queries):
        array.tofile(folder / f"{name}.bin")

    def measure(label: str, run: Callable[[], Timing]) -> tuple[float, Timing]:
        best = Timing(*np.min([run() for _ in range(options.repeats)], axis=0))
        error = np.sqrt(np.mean((np.fromfile(folder / "mapped.bin") - field(queries))**2))
        print(f"  {label:<58}error {error:.1e}, set-up {best.set_up:.2f} s, "
              f"map {1e3 * best.step:.1f} ms", flush=True)
        return error, best

    print(wall.__name__)
    program = options.build.resolve() / "bin" / "stored_map"
    ours = {degree: measure(f"barynet, degree {degree}",
                            lambda: time_barynet(program, folder, degree)) for degree in DEGREES}
    met = True
    for function, cluster in SETTINGS:
        error, peer = measure(f"preCICE, {function}, {cluster}",
                              lambda: time_precice(options.precice, folder, function, cluster))
        degree = next((degree for degree in DEGREES if ours[degree][0] <= error), None)
        if degree is None:
            print("    no degree is as accurate")
            met = False
            continue
        set_up, step = np.divide(peer, ours[degree][1])
        print(f"    degree {degree} sets up {set_up:.1f} times as fast (target 3), "
              f"and maps {step:.1f} times as fast (target 10)")
        met = met and set_up >= 3 and step >= 10
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("precice", type=lambda path: Path(path).resolve(),
                        help="a conda environment with preCICE 3.3")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as scratch:
        met = [compare(Path(scratch), wall, options) for wall in (sphere, torus)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
