#!/usr/bin/python3
"""Writes scaling.csv and scaling.png from the results that jobs/scaling.sh left in a folder."""

import argparse
import csv
import sys
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

PHASES = {"read": ("open", "read_samples", "read_queries"), "index": ("scale", "index"),
          "train": ("train",), "search": ("search",), "write": ("write",)}


@dataclass(frozen=True)
class Run:
    ranks: int
    points: int
    seconds: float  # The slowest rank's, without the launcher's start
    phases: dict[str, float]  # Means over the ranks
    busiest: float  # CPU seconds outside MPI
    megabytes: float


def read_run(path: Path) -> Run:
    with h5py.File(path) as file:
        run = file["run"]
        times = {name: seconds[:] for name, seconds in run["phase_seconds"].items()}
        return Run(len(run["peak_memory"]), len(file["status"]), sum(times.values()).max(),
                   {phase: sum(times[part].mean() for part in parts if part in times)
                    for phase, parts in PHASES.items()},
                   run["compute_seconds"][:].max(), run["peak_memory"][:].max() / 1e6)


def efficiencies(runs: list[Run], seconds: list[float]) -> list[float]:
    """Points answered per rank and second, against the first run's."""
    rates = [run.points / run.ranks / time for run, time in zip(runs, seconds)]
    return [rate / rates[0] for rate in rates]


def table_rows(study: str, runs: list[Run]) -> list[dict[str, str]]:
    wall = efficiencies(runs, [run.seconds for run in runs])
    cpu = efficiencies(runs, [run.busiest for run in runs])
    return [{"study": study, "ranks": str(run.ranks), "points": str(run.points),
             **{name: f"{time:.3f}" for name, time in run.phases.items()},
             "seconds": f"{run.seconds:.3f}", "efficiency": f"{wall[i]:.2f}",
             "cpu_efficiency": f"{cpu[i]:.2f}", "megabytes": f"{run.megabytes:.0f}"}
            for i, run in enumerate(runs)]


def draw(study: str, rows: list[dict[str, str]], times: Axes, efficiency: Axes) -> None:
    def column(name: str) -> list[float]:
        return [float(row[name]) for row in rows]

    labels = [row["ranks"] for row in rows]
    bottom = np.zeros(len(rows))
    for phase in PHASES:
        times.bar(labels, column(phase), bottom=bottom, label=phase)
        bottom = bottom + column(phase)
    size = f"{int(rows[0]['points']):,} points"
    times.set(title=f"{study.capitalize()} scaling, {'from ' * (study == 'weak')}{size}",
              xlabel="ranks", ylabel="wall seconds", ylim=(0, 1.25 * bottom.max()))
    times.legend(ncols=len(PHASES), fontsize="small", columnspacing=0.7, handlelength=0.8,
                 loc="upper center")
    efficiency.axhline(1, color="grey", linewidth=0.8)
    efficiency.plot(labels, column("efficiency"), "o-", label="by wall time")
    efficiency.plot(labels, column("cpu_efficiency"), "s--", label="by the busiest rank's CPU time")
    efficiency.set(xlabel="ranks", ylabel="efficiency", ylim=(0, 1.1 * efficiency.get_ylim()[1]))
    efficiency.legend(fontsize="small", loc="lower left")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    studies = {}
    for study in "strong", "weak":
        for log in folder.glob(f"{study}-*.log"):
            if not log.with_suffix(".h5").exists():
                print(f"a run left no result: see {log}", file=sys.stderr)
        if runs := sorted(map(read_run, folder.glob(f"{study}-*.h5")), key=lambda run: run.ranks):
            studies[study] = table_rows(study, runs)
    if not studies:
        print(f"error: {folder} has no results of jobs/scaling.sh", file=sys.stderr)
        return 2

    rows = [row for part in studies.values() for row in part]
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    with (folder / "scaling.csv").open("w", newline="") as file:
        csv.writer(file).writerows(lines)
    widths = [max(map(len, cells)) for cells in zip(*lines)]
    for line in lines:
        print("  ".join(cell.rjust(width) for cell, width in zip(line, widths)))

    figure = Figure(figsize=(9, 3.3 * len(studies)), layout="constrained")
    for place, (study, part) in enumerate(studies.items()):
        draw(study, part, *(figure.add_subplot(len(studies), 2, 2 * place + k) for k in (1, 2)))
    figure.savefig(folder / "scaling.png", dpi=100)
    print(folder / "scaling.png")
    return 0


if __name__ == "__main__":
    sys.exit(main())
