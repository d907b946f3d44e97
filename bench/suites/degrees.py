"""Higher degrees beside SciPy's smooth interpolators, and validation beside prediction."""

from harness.case import Against, Case, Within
from harness.data import Data
from harness.peers import CLOUGH_TOCHER, CLOUGH_TOCHER_SORTED, QUINTIC_RBF

GRIDDING = Data(2, 100_000, 1_000_000)


def validation(dimension: int, degree: int) -> Case:
    data = Data(dimension, 100_000, 100_000)
    name = f"{dimension}d-degree-{degree}"
    options = ["--degree", str(degree)]
    return Case(f"validate-{name}", data, options=options,
                within=Within(3, Case(f"predict-{name}", data, options=options)),
                command="validate --samples {samples} --output {output}")


CASES = [
    Case("degree-2", GRIDDING,
         [Against(peer, speed=5, tolerance=None) for peer in (CLOUGH_TOCHER, CLOUGH_TOCHER_SORTED)],
         options=["--degree", "2"]),
    Case("degree-5", GRIDDING, [Against(QUINTIC_RBF, speed=50, tolerance=None)],
         options=["--degree", "5"]),
    *(validation(*shape) for shape in [(2, 1), (2, 2), (2, 5), (3, 1), (3, 3), (3, 5)]),
]
