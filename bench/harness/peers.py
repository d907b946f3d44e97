"""The programs that barynet is compared with. Their drivers are in bench/peers/."""

import functools
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

DRIVERS = Path(__file__).resolve().parent.parent / "peers"


@dataclass(frozen=True)
class Tools:
    build: Path
    python: str
    delaunay_sparse: Path | None


class Unavailable(Exception):
    """The peer cannot run here; the message says what to provide."""


@dataclass(frozen=True)
class Peer:
    name: str
    command: Callable[[Tools], list[str]]  # SAMPLES, QUERIES and OUTPUT are appended.


def python_peer(name: str, driver: str, *arguments: str) -> Peer:
    return Peer(name, lambda tools: [tools.python, str(DRIVERS / driver), *arguments])


@functools.cache
def cgal_command(tools: Tools) -> list[str]:
    build = ["cmake", "--build", str(tools.build), "--target", "cgal_linear"]
    if subprocess.run(build, stdout=subprocess.DEVNULL).returncode != 0:
        raise Unavailable("its driver did not build: install libcgal-dev and run cmake again")
    return [str(tools.build / "bin" / "cgal_linear")]


def delaunay_sparse_command(tools: Tools) -> list[str]:
    if tools.delaunay_sparse is None:
        raise Unavailable("give --delaunay-sparse LIBRARY")
    # Not tools.python, which may load its own BLAS in place of the one the library was built with.
    driver = str(DRIVERS / "delaunay_sparse.py")
    return [sys.executable, driver, str(tools.delaunay_sparse.resolve())]


# CGAL's spatial sorts can split at the middle or the median; each case takes the faster.
CGAL = Peer("CGAL", lambda tools: [*cgal_command(tools), "middle"])
CGAL_MEDIAN = Peer("CGAL (median)", lambda tools: [*cgal_command(tools), "median"])
CGAL_NATURAL = Peer("CGAL (natural)", lambda tools: [*cgal_command(tools), "natural"])
DELAUNAY_SPARSE = Peer("DelaunaySparse", delaunay_sparse_command)
NUMPY = python_peer("numpy.interp", "numpy_interp.py")
SCIPY = python_peer("SciPy", "scipy_linear.py")
SCIPY_LSQR = python_peer("SciPy lsqr", "scipy_least_squares.py", "sorted")
PLAIN_SCIPY_LSQR = python_peer("unsorted lsqr", "scipy_least_squares.py", "unsorted")
PANDAS_SCIPY = python_peer("pandas+SciPy", "scipy_linear.py")
CLOUGH_TOCHER = python_peer("Clough-Tocher", "scipy_smooth.py", "clough-tocher", "given")
CLOUGH_TOCHER_SORTED = python_peer("C-T (sorted)", "scipy_smooth.py", "clough-tocher", "sorted")
QUINTIC_RBF = python_peer("quintic RBF", "scipy_smooth.py", "quintic", "sorted")
