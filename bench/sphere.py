#!/usr/bin/python3
"""Times scattered points onto a 0.25° globe, beside barynet's planar run and ESMF's methods.

Exits 1 unless the sphere takes at most twice the planar time and a tenth of ESMF's bilinear time,
and degree 3 has under half the error of ESMF's patches.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from harness.measure import ONE_THREAD, measure

Array = NDArray[np.float64]
HERE = Path(__file__).resolve().parent
LON, LAT = np.arange(1440) / 4 - 179.875, np.arange(720) / 4 - 89.875


def harmonic(lon: Array, lat: Array) -> Array:
    """Of degree 32 and order 16, as Jones (1999) tests remapping with."""
    return 2 + np.sin(np.radians(2 * lat)) ** 16 * np.cos(np.radians(16 * lon))


def prepare(count: int) -> None:
    vectors = np.random.default_rng(0).normal(size=(count, 3))
    vectors /= np.linalg.norm(vectors, axis=1)[:, None]
    points = np.degrees(np.c_[np.arctan2(vectors[:, 1], vectors[:, 0]), np.arcsin(vectors[:, 2])])
    values = harmonic(points[:, 0], points[:, 1])
    with h5py.File("samples.h5", "w") as file:
        file["points"], file["values"] = points, values
        file["points"].attrs["columns"] = ["lon", "lat"]
    triangles = ConvexHull(vectors).simplices
    clockwise = np.linalg.det(vectors[triangles]) < 0
    triangles[clockwise] = triangles[clockwise, ::-1]
    np.savez("mesh.npz", points=points, values=values, triangles=triangles, lon=LON, lat=LAT)


def report(name: str, seconds: float, values: Array) -> tuple[float, float]:
    errors = values.reshape(len(LON), len(LAT)) - harmonic(LON[:, None], LAT)
    error = float(np.sqrt(np.nanmean(errors ** 2)))
    print(f"{name:22} {seconds:7.3f} s   RMS error {error:.2e}   unmapped {np.isnan(errors).sum()}")
    return seconds, error


def ours(program: Path, options: str) -> tuple[float, float]:
    command = (f"predict --samples samples.h5 --grid {len(LON)}x{len(LAT)} --output result.h5 "
               f"--bounds={LON[0]}:{LON[-1]},{LAT[0]}:{LAT[-1]} {options}")
    seconds = measure([str(program), *command.split()], Path("result.h5"), 7, 600).seconds
    with h5py.File("result.h5") as file:
        return report(options, seconds, file["values"][...])


def esmf(python: Path, method: str) -> tuple[float, float]:
    script = HERE / "peers" / "esmf_regrid.py"
    printed = subprocess.check_output([python, script, method], env=os.environ | ONE_THREAD)
    return report(f"ESMF {method.lower()}", float(printed), np.load("mapped.npy"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="an interpreter that has ESMPy")
    parser.add_argument("--barynet", type=Path, default=HERE.parent / "build" / "bin" / "barynet")
    parser.add_argument("--samples", type=int, default=500_000)
    given = parser.parse_args()
    program, python = given.barynet.resolve(), given.python.absolute()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare(given.samples)
        planar, linear, cubic = (ours(program, options)
                                 for options in ("--sphere none", "--degree 1", "--degree 3"))
        bilinear, patch = esmf(python, "BILINEAR"), esmf(python, "PATCH")
    checks = [("time over planar", linear[0] / planar[0], 2),
              ("time over bilinear", linear[0] / bilinear[0], 0.1),
              ("error over patch", cubic[1] / patch[1], 0.5)]
    for name, ratio, limit in checks:
        print(f"{name:22} {ratio:.3g} (at most {limit})")
    return int(any(ratio > limit for _, ratio, limit in checks))


if __name__ == "__main__":
    sys.exit(main())
