#!/usr/bin/python3
"""Measures the accuracy after barynet's tune and suggest, beside scikit-learn and SciPy.

Exits 1 if a target is missed. Needs scikit-learn, pandas and h5py. The real data sets are read
from the folder that BARYNET_DATA_DIR names.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

import h5py
import numpy as np
import pandas
import scipy
import sklearn
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator
from scipy.linalg import cholesky
from scipy.spatial.distance import cdist
from scipy.stats import qmc
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold

Array = NDArray[np.float64]
Verdicts = dict[str, bool]

# The file, its separator, and the most that the error may be of the forest's.
REAL_SETS = {
    "meuse": ("meuse.csv", ",", 1.0),
    "airfoil": ("airfoil_self_noise.dat", r"\s+", 1.0),
    "power": ("Folds5x2_pp.csv", ",", 1.0),
    "concrete": ("Concrete_Data.csv", ";", 1.1),
    "yacht": ("yacht_hydrodynamics.data", r"\s+", None),
}


class Barynet:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program = str(program.resolve())
        self.folder = folder

    def run(self, arguments: str) -> float:
        """Returns the command's processor time, in seconds."""
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run([self.program, *arguments.split(), "--threads", "1"], text=True,
                              cwd=self.folder, capture_output=True)
        if done.returncode != 0:
            sys.exit(f"barynet {arguments}\n{done.stderr}")
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    def save(self, name: str, **datasets: Array) -> None:
        with h5py.File(self.folder / name, "w") as file:
            file.update(datasets)

    def load(self, name: str, dataset: str) -> Array:
        with h5py.File(self.folder / name) as file:
            return np.array(file[dataset])

    def predict(self, queries: Array, options: str = "") -> Array:
        self.save("q.h5", points=queries)
        self.run(f"predict --samples s.h5 --queries q.h5 --output r.h5 {options}")
        return self.load("r.h5", "values")[:, 0]

    def tune(self, points: Array, values: Array) -> float:
        self.save("s.h5", points=points, values=values)
        return self.run("tune --samples s.h5 --output tuned.ini")

    def choices(self) -> str:
        lines = (self.folder / "tuned.ini").read_text().splitlines()
        keys = ("scale", "degree", "outside", "channels")
        return "; ".join(line for line in lines if line.startswith(keys))


def rms(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors ** 2)))


def read_real(folder: Path, name: str) -> tuple[Array, Array]:
    file, separator, _ = REAL_SETS[name]
    table = pandas.read_csv(folder / file, sep=separator, comment="#",
                            header=None if name == "airfoil" else 0)
    if name == "meuse":
        return table[["x", "y"]].to_numpy(float), np.log(table.zinc.to_numpy(float))
    return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy(float)


def real(barynet: Barynet, folder: Path, name: str, seed: int) -> Verdicts:
    points, values = read_real(folder, name)
    default, tuned, forest = (np.empty_like(values) for _ in range(3))
    slowest = 0.0
    for train, test in KFold(5, shuffle=True, random_state=seed).split(points):
        slowest = max(slowest, barynet.tune(points[train], values[train]))
        print("   ", barynet.choices(), flush=True)
        default[test] = barynet.predict(points[test])
        tuned[test] = barynet.predict(points[test], "--config tuned.ini")
        peer = RandomForestRegressor(random_state=seed).fit(points[train], values[train])
        forest[test] = peer.predict(points[test])
    ours, theirs = rms(tuned - values), rms(forest - values)
    print(f"{name}: default {rms(default - values):.4g}, tuned {ours:.4g}, forest {theirs:.4g}; "
          f"slowest tune {slowest:.2f} s", flush=True)
    verdicts = {f"{name}: one tune takes under 10 s": slowest < 10}
    if ratio := REAL_SETS[name][2]:
        verdicts[f"{name}: at most {ratio:g} times the forest's error"] = ours <= ratio * theirs
    return verdicts


def rough(barynet: Barynet, seed: int) -> Verdicts:
    """Fractional Brownian surfaces, drawn exactly at 2,000 samples and 2,000 queries."""
    random = np.random.default_rng(seed)
    points, queries = random.random((2000, 2)), 0.1 + 0.8 * random.random((2000, 2))
    places = np.vstack([points, queries]) + 0.01
    verdicts = {}
    for hurst in (0.5, 0.7, 0.9):
        power = np.linalg.norm(places, axis=1) ** (2 * hurst)
        covariance = power[:, None] + power - cdist(places, places) ** (2 * hurst)
        heights = cholesky(covariance, lower=True) @ random.standard_normal(len(places))
        values, truth = heights[:len(points)], heights[len(points):]
        barynet.tune(points, values)
        ours = rms(barynet.predict(queries, "--config tuned.ini") - truth)
        theirs = rms(RBFInterpolator(points, values, neighbors=30)(queries) - truth)
        print(f"Hurst {hurst}: default {rms(barynet.predict(queries) - truth) / theirs:.3f} and "
              f"tuned {ours / theirs:.3f} times the thin-plate RBF's error; {barynet.choices()}")
        verdicts[f"Hurst {hurst}: within 5% of the RBF"] = ours <= 1.05 * theirs
    return verdicts


def franke(points: Array) -> Array:
    x, y = 9 * points.T
    return np.array(0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
                    + 0.75 * np.exp(-(x + 1) ** 2 / 49 - (y + 1) / 10)
                    + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
                    - 0.2 * np.exp(-(x - 4) ** 2 - (y - 7) ** 2))


def noisy(barynet: Barynet, seed: int) -> Verdicts:
    random = np.random.default_rng(seed)
    points, queries = random.random((2, 100_000, 2))
    seconds = barynet.tune(points, franke(points) + 0.1 * random.standard_normal(len(points)))
    default, tuned = (rms(barynet.predict(queries, options) - franke(queries))
                      for options in ("", "--config tuned.ini"))
    print(f"noisy Franke: default {default:.4g}, tuned {tuned:.4g} in {seconds:.2f} s; "
          f"{barynet.choices()}")
    return {"noisy Franke: under 0.009": tuned < 0.009}


def peak(points: Array) -> Array:
    return np.array(np.exp(-400 * np.sum((points - [0.3, 0.6]) ** 2, axis=1)) + 0.2 * points[:, 0])


def adaptive(barynet: Barynet, seed: int) -> Verdicts:
    sobol = qmc.Sobol(2, seed=seed).random(1024)
    queries = np.random.default_rng(seed).random((200_000, 2))

    def error_from(points: Array) -> float:
        barynet.save("s.h5", points=points, values=peak(points))
        return rms(barynet.predict(queries) - peak(queries))

    even = error_from(sobol[:1000])
    verdicts = {}
    for box, bounds in (("the unit square", "--bounds 0:1"), ("the samples' box", "")):
        points = sobol[:200]
        for _ in range(8):
            barynet.save("s.h5", points=points, values=peak(points))
            barynet.run(f"suggest --samples s.h5 --count 100 --output new.h5 {bounds}")
            points = np.vstack([points, barynet.load("new.h5", "points")])
        ours = error_from(points)
        print(f"peak, within {box}: Sobol {even:.3g}, suggested {ours:.3g}, "
              f"{even / ours:.1f} times less")
        verdicts[f"peak, within {box}: a tenth of Sobol's error"] = ours <= even / 10
    return verdicts


def main() -> int:
    synthetic: dict[str, Callable[[Barynet, int], Verdicts]] = {
        "rough": rough, "noisy": noisy, "adaptive": adaptive}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*REAL_SETS, *synthetic])
    parser.add_argument("--seed", type=int, default=0, help="of the folds and the generated data")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    options = parser.parse_args()
    data = os.environ.get("BARYNET_DATA_DIR")

    print("scikit-learn", sklearn.__version__, "and SciPy", scipy.__version__)
    verdicts: Verdicts = {}
    with tempfile.TemporaryDirectory() as folder:
        barynet = Barynet(options.build / "bin" / "barynet", Path(folder))
        for name in options.only or [*REAL_SETS, *synthetic]:
            if name in synthetic:
                verdicts |= synthetic[name](barynet, options.seed)
            elif data:
                verdicts |= real(barynet, Path(data), name, options.seed)
            else:
                print(f"{name}: skipped without BARYNET_DATA_DIR")
    for claim, met in verdicts.items():
        print("met   " if met else "MISSED", claim)
    return 0 if all(verdicts.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
