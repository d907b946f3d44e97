"""Wall time and peak memory of a whole command."""

import os
import shlex
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from .data import skipped_seconds

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
Job = tuple[list[str], Path]  # A command and its output


class Failed(Exception):
    """The command failed or ran out of time."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    scaled: bool  # Timed on some of the queries only.


def run_once(command: list[str], output: Path, timeout: float) -> Measurement:
    output.unlink(missing_ok=True)
    with tempfile.NamedTemporaryFile("r") as usage:
        # A direct child would inherit this process's peak memory; a child of GNU time does not.
        timed = ["time", "--format=%M", f"--output={usage.name}", *command]
        start = time.perf_counter()
        with subprocess.Popen(timed, env=os.environ | ONE_THREAD, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, start_new_session=True) as process:
            try:
                messages = process.communicate(timeout=timeout)[0]
            except subprocess.TimeoutExpired:
                raise Failed(f"not done after {timeout:g} s: {shlex.join(command)}") from None
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        seconds = time.perf_counter() - start
        if process.returncode != 0:
            raise Failed(f"exit {process.returncode}: {shlex.join(command)}\n{messages}")
        skipped = skipped_seconds(output)
        return Measurement(seconds + skipped, int(usage.read()) * 1024 / 1e6, skipped > 0)


def measure_in_turn(jobs: Sequence[Job], repeats: int, timeout: float) -> list[Measurement]:
    """Each job's fastest run, since other load on the machine can only add time. They take turns,
    so that all meet the same load."""
    rounds = [[run_once(*job, timeout) for job in jobs] for _ in range(repeats)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds)]


def measure(command: list[str], output: Path, repeats: int, timeout: float) -> Measurement:
    return measure_in_turn([(command, output)], repeats, timeout)[0]
