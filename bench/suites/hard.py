"""Awkward inputs, timed against barynet itself on uniform ones. Survey lines are in structured."""

from harness import shapes
from harness.case import Case, Within
from harness.data import Data

from .uniform import MILLION, UNIFORM

KINDS: dict[str, tuple[shapes.Layout, shapes.Placement]] = {
    "specks": (shapes.specks, shapes.among_samples),
    "speck-gaps": (shapes.specks, shapes.in_hull),
    "graded": (shapes.graded, shapes.among_samples),
    "graded-cube": (shapes.graded, shapes.in_cube),
    "half-outside": (shapes.uniform, shapes.half_outside),
}

CASES = [Case(f"{name}-{d}d", Data(d, MILLION, MILLION, *kind), within=Within(3, UNIFORM[d]))
         for d in (2, 3) for name, kind in KINDS.items()]
