"""Lattices, Gaussian clusters and survey lines, beside CGAL."""

from harness import shapes
from harness.case import Against, Case, Within
from harness.data import Data
from harness.peers import CGAL, CGAL_MEDIAN

from .uniform import MILLION, UNIFORM

TWICE_CGAL = [Against(CGAL, speed=2)]
TWICE_CGAL_MEDIAN = [Against(CGAL_MEDIAN, speed=2)]
# By default a lattice needs no search: see bench/grids.py.
SIMPLICES = ["--basis", "delaunay"]


def cases(d: int) -> list[Case]:
    size = (d, MILLION, MILLION)
    like_uniform = Within(3, UNIFORM[d])
    return [
        Case(f"lattice-{d}d", Data(*size, shapes.lattice, function=shapes.paraboloid),
             TWICE_CGAL, like_uniform, options=SIMPLICES),
        Case(f"integers-{d}d", Data(*size, shapes.integers, shapes.in_box, shapes.paraboloid),
             TWICE_CGAL, like_uniform, options=SIMPLICES),
        Case(f"clusters-{d}d", Data(*size, shapes.clusters, shapes.among_samples),
             TWICE_CGAL_MEDIAN),
        Case(f"cluster-gaps-{d}d", Data(*size, shapes.clusters, shapes.in_hull),
             TWICE_CGAL_MEDIAN),
        Case(f"lines-{d}d", Data(*size, shapes.survey_lines, function=shapes.paraboloid),
             TWICE_CGAL, like_uniform),
    ]


CASES = cases(2) + cases(3)
