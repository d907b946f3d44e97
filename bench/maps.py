#!/usr/bin/python3
"""Checks maps with GDAL, GMT, CDO and xarray, and times whole commands beside CDO and GDAL.

Times are the least CPU seconds of alternating runs on one core. Exits 1 if a check fails or a
target is missed. It needs Debian's gdal-bin, gmt, cdo and python3-xarray, and 3 GB of scratch.
"""

import argparse
import gzip
import json
import os
import re
import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray

PROGRAM = os.environ.get("BARYNET", Path(__file__).resolve().parents[1] / "build/bin/barynet")
DATA = Path(os.environ.get("BARYNET_DATA_DIR", "")).resolve()
PREDICT = f"{PROGRAM} predict --threads 1 --overwrite "
SHIP_LAYER = """<OGRVRTDataSource><OGRVRTLayer name="ship"><SrcDataSource>ship.csv</SrcDataSource>
<GeometryField encoding="PointFromColumns" x="lon" y="lat" z="depth"/></OGRVRTLayer>
</OGRVRTDataSource>"""


def run(command: str, text: str = "") -> str:
    done = subprocess.run(shlex.split(command), input=text, text=True, capture_output=True)
    if done.returncode != 0:
        sys.exit(f"{command}\n{done.stderr}")
    return done.stdout


def verdict(holds: object, line: str) -> bool:
    print(f"{'ok  ' if holds else 'MISS'} {line}", flush=True)
    return bool(holds)


def race(label: str, ours: str, theirs: str, target: float) -> bool:
    seconds: dict[str, list[float]] = {ours: [], theirs: []}
    for command in [ours, theirs] * 5:
        Path(command.split()[-1]).unlink(missing_ok=True)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run(command)
        seconds[command].append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    own, peer = min(seconds[ours]), min(seconds[theirs])
    return verdict(peer / own >= target, f"{label}: {own:.2f} s, {theirs.split()[0]} {peer:.2f} s, "
                   f"{peer / own:.1f} times faster (target {target})")


def rms(differences: np.ndarray) -> float:
    return float(np.sqrt(np.nanmean(np.square(differences))))


def corners() -> bool:
    """A plane on 10..14 by 20..23, in cells of 0.5, as each tool sees it."""
    x, y = np.vstack([[[0, 0], [0, 1], [1, 0], [1, 1]],
                      np.random.default_rng(0).random((99, 2))]).T * [[4], [3]] + [[10], [20]]
    np.savetxt("plane.csv", np.c_[x, y, 2 * x - 5 * y], delimiter=",", header="x,y,z", comments="")
    places = np.array([[a, b] for b in (20.25, 22.75) for a in (10.25, 13.75)])
    text = "".join(f"{a} {b}\n" for a, b in places)
    seen: dict[str, tuple[Any, Any]] = {}
    for name, crs in ("a.nc", ""), ("b.nc", "--crs EPSG:4326"), ("c.tif", "--crs EPSG:32612"):
        run(PREDICT + f"--samples plane.csv --cell 0.5 --output {name} {crs}")
        ends = json.loads(run(f"gdalinfo -json {name}"))["cornerCoordinates"]
        (west, north), (east, south) = ends["upperLeft"], ends["lowerRight"]
        seen[f"GDAL {name}"] = ([west, east, south, north],
                                run(f"gdallocationinfo -valonly -geoloc {name}", text).split())
        seen[f"GMT {name}"] = (run(f"gmt grdinfo -Cn {name}").split()[:4],
                               run(f"gmt grdtrack -nn -Z -G{name}", text).split())
        if name.endswith(".tif"):
            continue
        summary = run(f"cdo sinfo {name}")
        ranges = re.findall(r"\b[xy] : (\S+) to (\S+)", summary)
        cells = np.array(run(f"cdo -s outputf,%.9g {name}").split()).reshape(6, 8)
        margin = np.array([-0.25, 0.25, -0.25, 0.25])
        seen[f"CDO {name}"] = np.array(ranges, float).ravel() + margin, cells[::5, ::7]
        z = xarray.load_dataset(name).z
        seen[f"xarray {name}"] = (np.r_[z.x[[0, -1]], z.y[[0, -1]]] + margin,
                                  [z.sel(x=a, y=b) for a, b in places])
    return all([verdict(np.allclose(np.array(extent, float), [10, 14, 20, 23]) and
                        np.allclose(np.array(values, float).ravel(), places @ [2, -5]),
                        f"{label}: extent and corners")
                for label, (extent, values) in seen.items()])


def ocean() -> bool:
    source = DATA / "tos_ocean_bipolar_grid.nc"
    run(PREDICT + f"--samples {source} --targets tos --cell 1 --output tos.nc")
    run(f"cdo remapbil,tos.nc {source} cdo.nc")
    ours, theirs = (xarray.load_dataset(name).tos.values for name in ("tos.nc", "cdo.nc"))
    return verdict(rms(ours - theirs) < 0.1,
                   f"ocean: {rms(ours - theirs):.3f} K RMS from CDO (target 0.1); land is "
                   f"{np.isnan(ours).mean():.1%} of cells, for CDO {np.isnan(theirs).mean():.1%}")


def save_series(lon: np.ndarray, lat: np.ndarray, land: np.ndarray, file_format: str) -> None:
    """A gigabyte of floats, on axes or on a curvilinear grid."""
    with netCDF4.Dataset("series.nc", "w", format=file_format) as file:
        axes = ("lat", "lon") if lon.ndim == 1 else ("y", "x")
        for axis, length in zip(("time", *axes), (None, *land.shape)):
            file.createDimension(axis, length)
        for name, values, way in ("lon", lon, "east"), ("lat", lat, "north"):
            variable = file.createVariable(name, "f8", name if lon.ndim == 1 else axes)
            variable[:], variable.units = values, f"degrees_{way}"
        time = file.createVariable("time", "f8", "time")
        time.units = "days since 2000-01-01"
        series = file.createVariable("t", "f4", ("time", *axes), fill_value=1e20)
        if lon.ndim > 1:
            series.coordinates = "lon lat"
        x, y = np.radians(np.meshgrid(lon, lat) if lon.ndim == 1 else [lon, lat])
        field = np.where(land, 1e20, 280 + 20 * np.cos(y) ** 2 * np.sin(2 * x)).astype("f4")
        for step in range(-(-10**9 // field.nbytes)):
            time[step], series[step] = step, field + np.float32(step % 100 / 10)


def series() -> bool:
    lon, lat = np.arange(0.25, 360, 0.5), np.arange(-89.75, 90, 0.5)
    land = np.outer(np.cos(np.radians(4 * lat)), np.sin(np.radians(3 * lon))) > 0.2
    curved = xarray.load_dataset(DATA / "tos_ocean_bipolar_grid.nc")
    held = []
    for label, grid, file_format in [
            ("0.5°, classic", (lon, lat, land & False), "NETCDF3_64BIT_OFFSET"),
            ("0.5°, netCDF-4", (lon, lat, land & False), "NETCDF4"),
            ("0.5° with land, classic", (lon, lat, land), "NETCDF3_64BIT_OFFSET"),
            ("curvilinear with land, netCDF-4",
             (curved.lon.values, curved.lat.values, np.isnan(curved.tos.values[0])), "NETCDF4")]:
        save_series(*grid, file_format)
        held.append(race(f"series, {label}",
                         PREDICT + "--samples series.nc --cell 1 --output our.nc",
                         "cdo remapbil,our.nc series.nc cdo.nc", 1.5))
        with xarray.open_dataset("our.nc") as ours, xarray.open_dataset("cdo.nc") as theirs:
            difference = rms(ours.t[::97].values - theirs.t[::97].values)
        held.append(verdict(difference < 0.1, f"  values differ by {difference:.1g} K RMS"))
    return all(held)


def ship() -> bool:
    Path("ship.csv").write_bytes(gzip.decompress((DATA / "ship.csv.gz").read_bytes()))
    Path("ship.vrt").write_text(SHIP_LAYER)
    return race(
        "ship",
        PREDICT + "--samples ship.csv --inputs lon,lat --targets depth --cell 0.02 --output o.tif",
        "gdal_grid --config GDAL_NUM_THREADS 1 -a linear -txe 245 254.72 -tye 20 30 "
        "-outsize 486 500 ship.vrt gdal.tif", 4)


if __name__ == "__main__":
    checks = {check.__name__: check for check in (corners, ocean, series, ship)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(checks), help=", ".join(checks))
    names = parser.parse_args().names
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        sys.exit(0 if all([checks[name]() for name in names]) else 1)
