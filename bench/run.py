#!/usr/bin/python3
"""Times barynet beside its peers: whole commands, on one core, with their values compared.

Exits 1 if a command fails, values differ or a target is missed. Needs Debian's time,
python3-h5py, python3-pandas and python3-scipy, and libcgal-dev for CGAL.
"""

import argparse
import fnmatch
import importlib
import os
import pkgutil
import shlex
import sys
import tempfile
from pathlib import Path

import suites
from harness.case import Case
from harness.peers import Tools
from harness.runner import Runner, barynet_command

BUILD = Path(__file__).resolve().parent.parent / "build"


def add_common_options(parser: argparse.ArgumentParser, repeats: int) -> None:
    add = parser.add_argument
    add("--repeats", type=int, default=repeats,
        help="runs of each command; the fastest counts (default: %(default)s)")
    add("--timeout", type=float, default=600, help="seconds for one run (default: %(default)s)")
    add("--build", type=Path, default=BUILD, help="barynet's build folder")
    add("--scratch", type=Path, default=Path.home() / ".cache" / "barynet-bench",
        help="where inputs and any peers' results are kept (default: %(default)s)")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="suites or cases, with wildcards (default: all)")
    add("--list", action="store_true", help="list the suites and their cases")
    add("--only", choices=["barynet", "peers", "inputs"],
        help="barynet: compare with the peers' last results; inputs: generate them and print "
             "barynet's commands")
    add("--all-peers", action="store_true", help="also run peers without a target, which are slow")
    add("--python", default=sys.executable, help="the interpreter that runs the Python peers")
    add("--delaunay-sparse", type=Path, metavar="LIBRARY",
        help="a shared library of DelaunaySparse with its C binding")
    add_common_options(parser, repeats=3)
    return parser


def load_suites() -> dict[str, list[Case]]:
    return {module.name: importlib.import_module(f"suites.{module.name}").CASES
            for module in pkgutil.iter_modules(suites.__path__)}


def select(parser: argparse.ArgumentParser, patterns: list[str]) -> list[Case]:
    chosen = {}
    for pattern in patterns:
        matches = {case.name: case for suite, cases in load_suites().items() for case in cases
                   if fnmatch.filter([suite, case.name], pattern)}
        if not matches:
            parser.error(f"no suite or case is named {pattern}; see --list")
        chosen.update(matches)
    return list(chosen.values())


def main() -> int:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    if options.list:
        for suite, cases in load_suites().items():
            print(f"{suite}:", *(case.name for case in cases))
        return 0
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    cases = select(parser, options.names or ["*"])
    tools = Tools(options.build, options.python, options.delaunay_sparse)
    options.scratch.mkdir(parents=True, exist_ok=True)
    if options.only == "inputs":
        for case in cases:
            output = Path(case.name + case.data.suffix)
            print(shlex.join(barynet_command(case, tools, options.scratch, output)), flush=True)
        return 0

    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory(dir=options.scratch) as outputs:
        runner = Runner(tools, options.scratch, Path(outputs), options.repeats, options.timeout,
                        run_barynet=options.only != "peers", run_peers=options.only != "barynet",
                        all_peers=options.all_peers)
        for case in cases:
            runner.run(case)
    if runner.faults:
        print("\nMissed:", *runner.faults, sep="\n  ")
    return 1 if runner.faults else 0


if __name__ == "__main__":
    sys.exit(main())
