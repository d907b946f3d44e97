"""Curves, scan lines and natural neighbours in the plane."""

from harness import shapes
from harness.case import Against, Case, Within
from harness.data import Data
from harness.peers import CGAL, CGAL_NATURAL

from .uniform import MILLION, UNIFORM

LIKE_UNIFORM = Within(5, UNIFORM[2])
SMALL_CIRCLE = Case("small-circle", Data(2, MILLION // 10, MILLION // 10, shapes.circle))

CASES = [
    # Its cells and its hole are all ties, which the two programs split differently.
    Case("ring", Data(2, 200_000, "450x450", shapes.ring),
         [Against(CGAL, speed=1, aim=2, tolerance=None, with_start_up=True)]),
    Case("circle", Data(2, MILLION, MILLION, shapes.circle), within=LIKE_UNIFORM),
    Case("circle-growth", Data(2, MILLION, MILLION, shapes.circle),
         within=Within(15, SMALL_CIRCLE)),
    Case("contours", Data(2, MILLION, MILLION, shapes.contours), within=LIKE_UNIFORM),
    Case("lidar", Data(2, 30 * MILLION, "5000x5000", shapes.scan_lines),
         [Against(CGAL, speed=4, memory=2)]),
    Case("natural", Data(2, MILLION, MILLION),
         [Against(CGAL_NATURAL, speed=1.5, aim=3, tolerance=1e-10)],
         options=["--basis", "natural"]),
]
