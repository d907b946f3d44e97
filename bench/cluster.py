#!/usr/bin/python3
"""Measures speed-up, balance, growth and memory over ranks, from each output's /run group."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np

from harness import shapes
from harness.data import Data

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
               "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OPENBLAS_NUM_THREADS": "1"}
# With more ranks than cores, a waiting rank must give way.
CROWDED = {"OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_mpi_yield_when_idle": "1",
           "OMPI_MCA_hwloc_base_binding_policy": "none"}
LARGE = Data(3, 4_000_000, 4_000_000)


def environment(ranks: int) -> dict[str, str]:
    crowded = ranks > len(os.sched_getaffinity(0))
    return ENVIRONMENT | (CROWDED if crowded else {}) | dict(os.environ)


def in_corner(random: np.random.Generator, count: int, samples: np.ndarray) -> np.ndarray:
    return 0.1 * random.random((count, samples.shape[1]))


@dataclass(frozen=True)
class Run:
    """One entry for each rank, but for the wall time since the launcher's start ended."""
    seconds: float
    compute: np.ndarray
    megabytes: np.ndarray
    sent: np.ndarray
    rounds: np.ndarray
    held: np.ndarray


@dataclass
class Bench:
    program: Path
    scratch: Path
    repeats: int
    missed: bool = False

    def run_once(self, data: Data, ranks: int, *options: str) -> Run:
        samples, queries = data.files(self.scratch)
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            output = f"{folder}/result.h5"
            subprocess.run(["mpirun", "-n", str(ranks), str(self.program), "predict",
                            "--samples", samples, "--output", output, *options,
                            "--grid" if isinstance(data.queries, str) else "--queries", queries],
                           env=environment(ranks), check=True, capture_output=True)
            with h5py.File(output) as file:
                run = file["run"]
                return Run(sum(phase[:] for phase in run["phase_seconds"].values()).max(),
                           run["compute_seconds"][:], run["peak_memory"][:] / 1e6,
                           run["bytes_sent"][:] / 1e6, run["rounds"][:], run["samples_held"][:])

    def run(self, *cases: tuple[Data, int], by_wall: bool = False,
            options: tuple[str, ...] = ()) -> list[Run]:
        """Each case's fastest run. They take turns, so that other load falls on all alike."""
        turns = [[self.run_once(*case, *options) for case in cases] for _ in range(self.repeats)]
        return [min(runs, key=lambda run: run.seconds if by_wall else run.compute.sum())
                for runs in zip(*turns)]

    def report(self, name: str, value: float, limit: float, at_least: bool = False) -> None:
        met = value >= limit if at_least else value <= limit
        self.missed |= not met
        print(f"{name:<58}{value:8.2f}  {'≥' if at_least else '≤'} {limit:<6g}"
              f"{'' if met else 'MISSED'}", flush=True)


def speed_up(bench: Bench) -> None:
    one, two = bench.run((LARGE, 1), (LARGE, 2), by_wall=True)
    bench.report(f"speed-up on two ranks ({one.seconds:.2f} s, {two.seconds:.2f} s)",
                 one.seconds / two.seconds, 1.7, at_least=True)


def balance(bench: Bench) -> None:
    cases = {"uniform": LARGE,
             "clustered": replace(LARGE, layout=shapes.clusters, placement=shapes.among_samples),
             "clustered, queries everywhere": replace(LARGE, layout=shapes.clusters),
             "clustered, a tenth as many": replace(LARGE, layout=shapes.clusters, queries=400_000),
             "corner": replace(LARGE, placement=in_corner)}
    for name, data in cases.items():
        one, many = bench.run((data, 1), (data, 16))
        bench.report(f"{name}: busiest of 16 / mean", many.compute.max() / many.compute.mean(), 1.5)
        bench.report(f"{name}: sum / one rank's {one.compute[0]:.2f} s",
                     many.compute.sum() / one.compute[0], 1.6)
        if data.layout == shapes.uniform:
            bench.report(f"{name}: most samples held / (p/16)",
                         many.held.max() * 16 / data.samples, 1.5)


def voids(bench: Bench) -> None:
    data = replace(LARGE, layout=shapes.clusters)
    for rule in "near", "project":
        one, many = bench.run((data, 1), (data, 16), options=("--outside", rule))
        bench.report(f"queries in voids, {rule}: sum of 16 / one rank's {one.compute[0]:.2f} s",
                     many.compute.sum() / one.compute[0], 2)
        print(f"  busiest of 16 / mean {many.compute.max() / many.compute.mean():.2f}, "
              f"{many.rounds.max()} rounds", flush=True)


def growth(bench: Bench) -> None:
    for d in 2, 3:
        small, large = bench.run((Data(d, 10**6, 10**6), 1), (Data(d, 10**7, 10**7), 1))
        bench.report(f"{d}-D, 10^6 to 10^7 points: CPU time",
                     large.compute[0] / small.compute[0], 13)
        bench.report(f"{d}-D, 10^6 to 10^7 points: memory",
                     large.megabytes[0] / small.megabytes[0], 11)


def memory(bench: Bench) -> None:
    for ranks in 1, 2:
        run = bench.run_once(Data(2, 10**5, "10000x10000"), ranks)
        bench.report(f"10^8 grid queries on {ranks}: MB a rank", run.megabytes.max(), 500)


def ranks_table(bench: Bench) -> None:
    print("ranks  CPU s: sum  busiest  MB held  MB sent  rounds  held/(p/ranks)")
    counts = 1, 2, 4, 8, 16, 32
    for ranks, run in zip(counts, bench.run(*((LARGE, ranks) for ranks in counts))):
        print(f"{ranks:5}{run.compute.sum():12.2f}{run.compute.max():9.3f}"
              f"{run.megabytes.max():9.0f}{run.sent.max():9.1f}{run.rounds.max():8}"
              f"{run.held.max() * ranks / LARGE.samples:16.2f}")


STUDIES: dict[str, Callable[[Bench], None]] = {
    "speed-up": speed_up, "balance": balance, "voids": voids, "growth": growth,
    "memory": memory, "ranks": ranks_table}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=f"of {', '.join(STUDIES)}; the default is all")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/barynet")
    parser.add_argument("--scratch", type=Path, default=Path.home() / ".cache/barynet-bench")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.studies) - set(STUDIES):
        parser.error(f"no study is named {', '.join(unknown)}")
    options.scratch.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.program, options.scratch, options.repeats)
    try:
        for name in options.studies or STUDIES:
            STUDIES[name](bench)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{' '.join(error.cmd)}\n{error.stderr.decode()}")
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
