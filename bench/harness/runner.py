"""Runs cases and prints each figure beside its target."""

import json
import shlex
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from .case import START_UP, Against, Case
from .data import read_values
from .measure import Failed, Job, Measurement, measure, measure_in_turn
from .peers import Tools, Unavailable


def print_row(program: str, measured: Measurement, notes: list[str]) -> None:
    notes = ["scaled from some queries"] * measured.scaled + notes
    print(f"  {program:<15}{measured.seconds:9.3f} s{measured.megabytes:7.0f} MB  "
          + "; ".join(notes), flush=True)


@dataclass
class Runner:
    tools: Tools
    scratch: Path  # Inputs and the peers' results, kept between runs.
    outputs: Path  # barynet's results, for this run only.
    repeats: int
    timeout: float
    run_barynet: bool
    run_peers: bool
    all_peers: bool
    faults: list[str] = field(default_factory=list)

    def run(self, case: Case) -> None:
        print(f"{case.name}: d = {case.data.dimension}, {case.data.samples} samples, "
              f"{case.data.queries} queries", flush=True)
        output = self.outputs / f"result{case.data.suffix}"
        ours = None
        try:
            if self.run_barynet:
                notes = []
                jobs = [self.job(case, output)]
                if case.within:
                    jobs.append(self.baseline_job(case.within.case))
                ours, *baseline = measure_in_turn(jobs, self.repeats, self.timeout)
                if case.seconds:
                    notes.append(self.judge(case, ours.seconds < case.seconds,
                                            f"limit {case.seconds:g} s"))
                if case.within:
                    ratio = ours.seconds / baseline[0].seconds
                    notes.append(self.judge(
                        case, ratio <= case.within.factor,
                        f"{ratio:.2f}x {case.within.case.name} (limit {case.within.factor:g}x)"))
                print_row("barynet", ours, notes)
        except Failed as error:
            self.report_failure(case, "barynet", error)
        for against in case.against:
            try:
                if against.speed or self.all_peers:
                    self.compare(case, against, ours, output)
            except Unavailable as error:
                print(f"  {against.peer.name} skipped: {error}")
            except Failed as error:
                self.report_failure(case, against.peer.name, error)

    def job(self, case: Case, output: Path) -> Job:
        return barynet_command(case, self.tools, self.scratch, output), output

    def baseline_job(self, case: Case) -> Job:
        return self.job(case, self.outputs / f"baseline{case.data.suffix}")

    def compare(self, case: Case, against: Against, ours: Measurement | None, output: Path) -> None:
        files = case.data.files(self.scratch)
        their_output = case.data.folder(self.scratch) / (against.peer.name + case.data.suffix)
        record = their_output.with_suffix(".json")
        notes = []
        if self.run_peers:
            command = [*against.peer.command(self.tools), *files, str(their_output)]
            record.unlink(missing_ok=True)
            jobs = [(command, their_output)] + ([self.job(case, output)] if ours else [])
            theirs, *beside = measure_in_turn(jobs, self.repeats, self.timeout)
            if beside:
                ours = beside[0]
                notes.append(f"in turn with barynet's {ours.seconds:.3f} s")
            record.write_text(json.dumps(asdict(theirs)))
        elif record.exists():
            theirs = Measurement(**json.loads(record.read_text()))
            notes.append("from an earlier run")
        else:
            return
        if ours:
            start_up = (measure(*self.baseline_job(START_UP), self.repeats, self.timeout).seconds
                        if against.with_start_up else 0)
            notes.append(self.ratio(case, "speed", (theirs.seconds + start_up) / ours.seconds,
                                    against.speed, against.aim))
            notes.append(self.ratio(case, "memory", theirs.megabytes / ours.megabytes,
                                    against.memory))
            if against.tolerance is not None:
                notes.append(self.agreement(case, read_values(output), read_values(their_output),
                                            against.tolerance))
        print_row(against.peer.name, theirs, notes)

    def ratio(self, case: Case, name: str, ratio: float, target: float | None,
              aim: float | None = None) -> str:
        text = f"{name} {ratio:.2f}x"
        if target is None:
            return text
        goals = f"target {target:g}x" + (f", aim {aim:g}x" if aim else "")
        return self.judge(case, ratio >= target, f"{text} ({goals})")

    def agreement(self, case: Case, ours: np.ndarray, theirs: np.ndarray, tolerance: float) -> str:
        """Compares where the peer answers: most give NaN outside the hull."""
        answered = np.isfinite(theirs)
        if ours.shape != theirs.shape or not answered.any():
            return self.judge(case, False, "no values to compare")
        gaps = np.abs(ours[answered] - theirs[answered]) / (np.ptp(theirs[answered]) or 1)
        wrong = np.count_nonzero(~(gaps <= tolerance))
        if wrong:
            return self.judge(case, False, f"{wrong} of {len(gaps)} values differ, "
                                           f"by up to {gaps.max():.0e}")
        return f"{len(gaps)} values agree to {gaps.max():.0e}"

    def judge(self, case: Case, met: bool, text: str) -> str:
        if met:
            return text
        self.faults.append(f"{case.name}: {text}")
        return f"MISSED {text}"

    def report_failure(self, case: Case, program: str, error: Failed) -> None:
        self.faults.append(f"{case.name}: {program} failed")
        print(f"  {program} FAILED, {error}", flush=True)


def barynet_command(case: Case, tools: Tools, scratch: Path, output: Path) -> list[str]:
    samples, queries = case.data.files(scratch)
    option = "--grid" if isinstance(case.data.queries, str) else "--queries"
    words = case.command.format(samples=shlex.quote(samples), output=shlex.quote(str(output)),
                                queries=shlex.join([option, queries]), points=shlex.quote(queries))
    return [str(tools.build / "bin" / "barynet"), *shlex.split(words), *case.options]
