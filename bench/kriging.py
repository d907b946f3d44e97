#!/usr/bin/python3
"""Measures kriging's accuracy and speed, beside gstat and scikit-learn.

Exits 1 if a target is missed. Needs r-cran-gstat and scikit-learn. The real data sets are read from
the folder that BARYNET_DATA_DIR names. Times are processor seconds on one thread.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Callable

import numpy as np
import pandas
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from harness.data import write_table
from harness.peers import DRIVERS
from harness.simulators import SIMULATORS, design
from tuning import Array, Barynet, Verdicts, franke, read_real, rms

KRIGING = "--basis kriging"
PREDICT = f"predict --samples s.h5 --queries q.h5 --output r.h5 {KRIGING}"
ON_REAL_DATA = ("heaton", "surveys", "kin40k", "tuned")


class Bench(Barynet):
    def __init__(self, program: Path, folder: Path, peers: Path | None) -> None:
        super().__init__(program, folder)
        self.peers = peers
        self.kept = json.loads(peers.read_text()) if peers and peers.exists() else {}

    def once(self, key: str, measure: Callable[[], list[float]]) -> list[float]:
        """A peer's figures, from an earlier run if there was one."""
        if key not in self.kept:
            self.kept[key] = measure()
            if self.peers:
                self.peers.write_text(json.dumps(self.kept))
        return list(self.kept[key])

    def krige(self, points: Array, values: Array, queries: Array,
              options: str = "") -> tuple[Array, float]:
        self.save("s.h5", points=points, values=values)
        self.save("q.h5", points=queries)
        seconds = self.run(f"{PREDICT} {options}")
        return self.load("r.h5", "values")[:, 0], seconds

    def half_widths(self) -> Array:
        return self.load("r.h5", "interval")[:, 0]

    def gstat(self, points: Array, values: Array, queries: Array | None, model: str,
              neighbours: str = "Inf") -> tuple[Array, Array, float]:
        write_table(self.folder / "s.csv", points, values)
        (self.folder / "q.csv").unlink(missing_ok=True)
        if queries is not None:
            write_table(self.folder / "q.csv", queries, None)
        done = subprocess.run(["Rscript", DRIVERS / "gstat_krige.R", model, neighbours],
                              cwd=self.folder, check=True, capture_output=True)
        found, variances = pandas.read_csv(self.folder / "peer.csv").to_numpy(float).T
        return found, variances, float(done.stdout)


def read_split(name: str) -> tuple[Array, Array, Array, Array]:
    data = Path(os.environ["BARYNET_DATA_DIR"])
    train, test = (pandas.read_csv(next(data.glob(f"{name}.{part}.csv*"))).to_numpy(float)
                   for part in ("train", "test"))
    return train[:, :-1], train[:, -1], test[:, :-1], test[:, -1]


def agreement(bench: Bench) -> Verdicts:
    random = np.random.default_rng(0)
    points, queries = random.random((2, 300, 2))
    values = franke(points) + 0.1 * random.standard_normal(300)
    ours, _ = bench.krige(points, values, queries, "--write weights --neighbours 300 "
                          "--covariance matern32,sill=2,nugget=0.01,lengths=0.4")
    theirs, variances, _ = bench.gstat(points, values, queries,
                                       "vgm(2, 'Mat', 0.4 / sqrt(3), 0.01, kappa = 1.5)")

    def covariance(a: Array, b: Array) -> Array:
        scaled = np.sqrt(3) * cdist(a, b) / 0.4
        return np.array(2 * (1 + scaled) * np.exp(-scaled) + 0.01 * (scaled == 0))

    weights = csr_matrix(tuple(bench.load("r.h5", f"weights/{part}")
                               for part in ("data", "indices", "indptr"))).toarray()
    explained = weights * (2 * covariance(queries, points) - weights @ covariance(points, points))
    gaps = np.abs(ours - theirs).max(), np.abs(2.01 - explained.sum(axis=1) - variances).max()
    print("gstat: values differ by {:.2g}, and variances by {:.2g}".format(*gaps))
    return {"gstat's values and variances, to 1e-8": max(gaps) <= 1e-8}


def heaton(bench: Bench) -> Verdicts:
    points, values, queries, truth = read_split("heaton")
    found, seconds = bench.krige(points, values, queries, "--write interval")
    deviation = bench.half_widths() / norm.ppf(0.95)
    z = (found - truth) / deviation
    crps = np.mean(deviation * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5))
    error, covered = rms(found - truth), np.mean(np.abs(z) <= norm.ppf(0.95))
    print(f"Heaton: RMSE {error:.3f}, CRPS {crps:.3f}, covered {covered:.1%}, {seconds:.2f} s; "
          f"simplices {rms(bench.predict(queries) - truth):.3f}")
    return {"Heaton: RMSE at most 1.68, CRPS at most 0.86": error <= 1.68 and crps <= 0.86,
            "Heaton: covers 86 to 94%, in under 5 s": 0.86 <= covered <= 0.94 and seconds < 5}


def surveys(bench: Bench) -> Verdicts:
    points, values, queries, truth = read_split("sic97")
    rain = rms(bench.krige(points, values, queries)[0] - truth)
    errors = {"SIC97": (rain, rms(bench.gstat(points, values, queries, "vgm('Sph')")[0] - truth),
                        rms(bench.predict(queries) - truth))}
    points, values = read_real(Path(os.environ["BARYNET_DATA_DIR"]), "meuse")
    bench.save("s.h5", points=points, values=values)

    def left_out(options: str) -> float:
        bench.run(f"validate --samples s.h5 --output v.h5 {options}")
        return rms(bench.load("v.h5", "values")[:, 0] - values)

    peer = rms(bench.gstat(points, values, None, "vgm('Sph')")[0] - values)
    errors["Meuse"] = left_out(KRIGING), peer, left_out("")
    for name, figures in errors.items():
        print("{}: kriging {:.4g}, gstat {:.4g}, simplices {:.4g}".format(name, *figures))
    return {f"{name}: within 4% of gstat": ours <= 1.04 * theirs
            for name, (ours, theirs, _) in errors.items()}


def process_figures(points: Array, values: Array, queries: Array, truth: Array) -> list[float]:
    kernel = (ConstantKernel() * RBF(np.ones(points.shape[1]), (1e-2, 1e3))
              + WhiteKernel(1e-4, (1e-10, 1)))
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        process = GaussianProcessRegressor(kernel, normalize_y=True).fit(points, values)
    seconds = time.process_time() - start
    return [rms(process.predict(queries) - truth), seconds]


def designs(bench: Bench) -> Verdicts:
    cases, coverages, speeds = [], [], []
    for name in SIMULATORS:
        for runs in (50, 200, 1000):
            figures = []
            for seed in range(5):
                points, values, queries, truth = case = design(name, runs, seed)
                theirs, taken = bench.once(f"{name}/{runs}/{seed}", lambda: process_figures(*case))
                errors = bench.krige(points, values, queries, "--write interval")[0] - truth
                covered = np.mean(np.abs(errors) <= bench.half_widths())
                seconds = bench.run(f"train --samples s.h5 --output m.h5 {KRIGING}")
                figures.append([rms(errors) / theirs, covered, seconds, taken])
            ratios, covered, fast, slow = np.array(figures).T
            print(f"{name}, {runs} runs: median {np.median(ratios):.2f} of scikit-learn's error, "
                  f"covered {covered.mean():.1%}, {fast.mean():.2f} s against {slow.mean():.2f} s",
                  flush=True)
            cases.append(ratios)
            coverages.append(covered)
        speeds.append(slow.sum() / fast.sum())
    ratio, coverage = np.exp(np.log(cases).mean()), np.mean(coverages)
    print(f"designs: geometric mean {ratio:.3f}, covered {coverage:.1%}, "
          f"{min(speeds):.1f} to {max(speeds):.1f} times faster at 1,000 runs")
    return {"designs: no worse than scikit-learn on the whole": ratio <= 1,
            "designs: no median over 1.4": np.median(cases, axis=1).max() <= 1.4,
            "designs: cover 85 to 95%": 0.85 <= coverage <= 0.95,
            "designs: 5 times faster at 1,000 runs": min(speeds) >= 5}


def kin40k(bench: Bench) -> Verdicts:
    rows = np.loadtxt(Path(os.environ["BARYNET_DATA_DIR"]) / "kin40k.csv.gz", delimiter=",")
    train, test = np.split(np.random.default_rng(0).permutation(rows), [25_600])
    found, seconds = bench.krige(train[:, :8], train[:, 8], test[:, :8], "--write interval")
    errors = found - test[:, 8]
    error = rms(errors) / train[:, 8].std()
    print(f"kin40k: standardised RMSE {error:.4f}, covered "
          f"{np.mean(np.abs(errors) <= bench.half_widths()):.1%}, {seconds:.1f} s; simplices "
          f"{rms(bench.predict(test[:, :8]) - test[:, 8]) / train[:, 8].std():.3f}")
    return {"kin40k: at most 0.10, in under 60 s": error <= 0.1 and seconds < 60}


def tuned(bench: Bench) -> Verdicts:
    verdicts = {}
    for name, limit in (("yacht", 1.0), ("concrete", 1.08)):
        points, values = read_real(Path(os.environ["BARYNET_DATA_DIR"]), name)
        for seed in range(3):
            ours, forest = np.empty((2, len(values)))
            for train, test in KFold(5, shuffle=True, random_state=seed).split(points):
                bench.tune(points[train], values[train])
                ours[test] = bench.predict(points[test], "--config tuned.ini")
                forest[test] = bench.once(f"{name}/{seed}/{test[0]}", lambda: list(
                    RandomForestRegressor(random_state=seed).fit(points[train], values[train])
                    .predict(points[test])))
            error, theirs = rms(ours - values), rms(forest - values)
            print(f"{name}, seed {seed}: tuned {error:.3f}, forest {theirs:.3f}", flush=True)
            claim = f"{name}, seed {seed}: at most {limit:g} times the forest's error"
            verdicts[claim] = error <= limit * theirs
    return verdicts


def speed(bench: Bench) -> Verdicts:
    random = np.random.default_rng(0)
    points, queries = random.random((500_000, 3)), random.random((100_000, 3))
    values = np.sin(6 * points).sum(axis=1) + 0.1 * random.standard_normal(len(points))
    _, ours = bench.krige(points, values, queries,
                          "--neighbours 32 --covariance matern12,nugget=0.01,lengths=0.5")
    theirs, = bench.once("gstat", lambda: [
        bench.gstat(points, values, queries, "vgm(1, 'Exp', 0.5, 0.01)", "32")[2]])
    print(f"3-D: {ours:.2f} s for the command, {theirs:.1f} s for gstat's krige alone")
    return {"3-D: 15 times faster than gstat": theirs >= 15 * ours}


def large(bench: Bench) -> Verdicts:
    random = np.random.default_rng(0)
    points, queries = random.random((2, 10_000_000, 2))
    values = franke(points) + 0.1 * random.standard_normal(len(points))
    bench.save("s.h5", points=points, values=values)
    bench.save("q.h5", points=queries)
    seconds = bench.run(PREDICT)
    gigabytes = bench.load("r.h5", "run/peak_memory")[0] / 1e9
    print(f"10^7: {seconds:.1f} s, {gigabytes:.2f} GB, error "
          f"{rms(bench.load('r.h5', 'values')[:, 0] - franke(queries)):.4f} from noise of 0.1")
    return {"10^7: under a minute and 2 GB": seconds < 60 and gigabytes < 2}


def main() -> int:
    parts = {part.__name__: part
             for part in (agreement, heaton, surveys, designs, kin40k, tuned, speed, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(parts))
    parser.add_argument("--peers", type=Path, help="a file that keeps the slow peers' figures")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    options = parser.parse_args()
    verdicts: Verdicts = {}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.build / "bin" / "barynet", Path(folder), options.peers)
        for name in options.only or parts:
            if name in ON_REAL_DATA and not os.getenv("BARYNET_DATA_DIR"):
                print(f"{name}: skipped without BARYNET_DATA_DIR")
            else:
                verdicts |= parts[name](bench)
    for claim, met in verdicts.items():
        print("met   " if met else "MISSED", claim)
    return 0 if all(verdicts.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
