"""Eight to 800 dimensions, beside DelaunaySparse."""

from harness import shapes
from harness.case import Against, Case
from harness.data import Data
from harness.peers import DELAUNAY_SPARSE


def cases(d: int, samples: int, queries: int, speed_inside: float) -> list[Case]:
    return [
        Case(f"inside-{d}d", Data(d, samples, queries, placement=shapes.in_hull),
             [Against(DELAUNAY_SPARSE, speed=speed_inside)]),
        # DelaunaySparse projects only to the square root of the machine's precision.
        Case(f"outside-{d}d", Data(d, samples, queries, placement=shapes.outside_cube),
             [Against(DELAUNAY_SPARSE, speed=50, tolerance=1e-6)],
             options=["--outside", "project"]),
    ]


CASES = [
    *cases(8, 10_000, 10_000, speed_inside=50),
    *cases(32, 8_000, 2_000, speed_inside=300),
    *cases(64, 8_000, 500, speed_inside=200),
    Case("centre-800d", Data(800, 4_000, 1, placement=shapes.at_centre), seconds=10),
]
