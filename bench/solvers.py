#!/usr/bin/python3
"""Times TAO's solvers and preconditioners on fits of fewer channels, and prints a table."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np

from harness import shapes
from harness.data import write_table
from suites.training import noisy_waves

SOLVERS = [
    "",
    *(f"-tao_nls_pc_type {name}" for name in ("jacobi", "sor", "icc", "gamg")),
    *(f"-tao_type {name}" for name in ("ntr", "bnls", "bntr", "lmvm", "bncg")),
]
# Dimension, examples, channels, and whether barynet chooses them or they lie at random.
PROBLEMS = [(2, 1_000_000, 100_000, True), (6, 20_000, 10_000, True), (2, 20_000, 5_000, False)]


def prepare(folder: Path, dimension: int, examples: int, channels: int, chosen: bool) -> list[str]:
    random = np.random.default_rng(1)
    points = shapes.uniform(random, examples, dimension)
    write_table(folder / "samples.h5", points, noisy_waves(points))
    write_table(folder / "channels.h5", shapes.uniform(random, channels, dimension), None)
    return ["--samples", "samples.h5", "--channels", str(channels) if chosen else "channels.h5"]


def train(program: Path, folder: Path, arguments: list[str]) -> str:
    """The seconds of the solver alone."""
    done = subprocess.run([program, "train", "--threads", "1", "--output", "model.h5", *arguments],
                          cwd=folder, capture_output=True)
    if done.returncode != 0:
        return f"exit {done.returncode}"
    with h5py.File(folder / "model.h5") as file:
        return f"{file['run/phase_seconds/train'][0]:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    program = parser.parse_args().build.resolve() / "bin" / "barynet"
    with tempfile.TemporaryDirectory() as scratch:
        for problem in PROBLEMS:
            print("d = {}, {} examples, {} channels, chosen: {}".format(*problem))
            arguments = prepare(Path(scratch), *problem)
            for solver in SOLVERS:
                seconds = train(program, Path(scratch), arguments + solver.split())
                print(f"  {solver or 'default':<26}{seconds:>8}", flush=True)


if __name__ == "__main__":
    main()
