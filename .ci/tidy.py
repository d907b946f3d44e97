#!/usr/bin/env python3
"""Runs clang-tidy on the C++ files given, from the project's root.

Nearly all of clang-tidy's time goes on library headers, so sources with the same compiler flags
are checked as one translation unit. A header is checked through the sources that include it.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

# The folder of jobs/test.sh lists every source.
BUILD = Path("build-test" if Path("build-test").exists() else "build")
# Debian's default, version 14, cannot parse the ranges of GCC's standard library.
TIDY = ["clang-tidy-16", "--quiet", "--config-file=.clang-tidy"]
# One instruction set is enough: Highway would otherwise repeat each kernel for all of them.
EXTRA_FLAGS = ["-DHWY_COMPILE_ONLY_STATIC", "-Wno-unknown-warning-option"]
NAME_CLASH = re.compile(r"error: .*(redefinition|ambiguous|conflict|cannot be overloaded)")

Flags = tuple[str, ...]


class Unit(NamedTuple):
    """Sources with equal units are checked together."""

    flags: Flags
    #: The file that the build compiles, if the sources must not join others.
    main_file: Path | None


def units_by_source() -> dict[Path, Unit]:
    units = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags, file = tuple(words[1:words.index("-o")]), Path(entry["file"]).resolve()
        text = file.read_text() if file.exists() else ""
        if file.parent.name == "Unity":
            for name in re.findall(r'#include "(.*)"', text):
                units[Path(name).resolve()] = Unit(flags, file)
        else:
            includes_itself = "foreach_target.h" in text
            units[file] = Unit(flags, file if includes_itself else None)
    return units


def sources_to_check(files: list[Path], known: list[Path]) -> list[Path]:
    headers = [f'{file.name}"' for file in files if file.suffix == ".hpp"]
    headers += [header.replace('"', ">") for header in headers]
    users = [source for source in known
             if source.exists() and any(header in source.read_text() for header in headers)]
    return sorted({*users, *(file for file in files if file.suffix == ".cpp")})


def tidy(sources: list[Path], flags: Flags) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        unit.writelines(f'#include "{source}"\n' for source in sources)
        unit.flush()
        main_file = unit.name if len(sources) > 1 else str(sources[0])
        return subprocess.run([*TIDY, main_file, "--", *flags, *EXTRA_FLAGS], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def passes(sources: list[Path], flags: Flags) -> bool:
    start = time.monotonic()
    result = tidy(sources, flags)
    if len(sources) > 1 and NAME_CLASH.search(result.stdout):
        # File-local names may clash in the joined unit, which is no fault of either file.
        half = len(sources) // 2
        return all([passes(sources[:half], flags), passes(sources[half:], flags)])
    place = os.path.relpath(os.path.commonpath(sources))
    print(f"{place}: {len(sources)} sources, {time.monotonic() - start:.0f} s", flush=True)
    if result.returncode != 0:
        print(result.stdout, flush=True)
    return result.returncode == 0


def main() -> int:
    known = units_by_source()
    sources = sources_to_check([Path(name).resolve() for name in sys.argv[1:]], list(known))
    unbuilt = [source for source in sources if source not in known]
    for source in unbuilt:
        print(f"{source}: no target in {BUILD}/ compiles it; add one, or run cmake again")

    units: dict[Unit, list[Path]] = defaultdict(list)
    for source in sources:
        if source in known:
            units[known[source]].append(source)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, units.values(), [unit.flags for unit in units]))
    return 0 if all(results) and not unbuilt else 1


if __name__ == "__main__":
    sys.exit(main())
