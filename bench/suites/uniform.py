"""Uniform random samples in one to four dimensions."""

from harness.case import Against, Case
from harness.data import Data
from harness.peers import CGAL, NUMPY, SCIPY

MILLION = 10**6

UNIFORM = {
    2: Case("uniform-2d", Data(2, MILLION, MILLION),
            [Against(CGAL, speed=5, aim=7, memory=1), Against(SCIPY)]),
    3: Case("uniform-3d", Data(3, MILLION, MILLION),
            [Against(CGAL, speed=13, aim=18, memory=3), Against(SCIPY)]),
}

CASES = [
    Case("uniform-1d", Data(1, MILLION, 10 * MILLION), [Against(NUMPY, speed=3)]),
    *UNIFORM.values(),
    Case("many-queries-3d", Data(3, 100_000, MILLION),
         [Against(CGAL, speed=1.5, aim=2), Against(SCIPY)]),
    Case("uniform-4d", Data(4, 100_000, 100_000), [Against(SCIPY, speed=50, aim=100, memory=5)]),
    Case("grid-2d", Data(2, 10_000, "3000x3000"), [Against(CGAL, speed=2, aim=3), Against(SCIPY)]),
    Case("map-2d", Data(2, 100_000, "3000x3000"), [Against(CGAL, speed=2, aim=3)]),
    Case("coarse-map-2d", Data(2, MILLION, "3000x3000"), [Against(CGAL, speed=1, aim=2)]),
    Case("grid-3d", Data(3, 10_000, "200x200x200"), [Against(CGAL, speed=1, aim=2)]),
    Case("coarse-grid-3d", Data(3, 100_000, "200x200x200"), [Against(CGAL, speed=1, aim=2)]),
    Case("crowd-2d", Data(2, 10_000, 4 * MILLION), [Against(CGAL, speed=1, aim=2)]),
    Case("crowd-3d", Data(3, 10_000, 4 * MILLION), [Against(CGAL, speed=1, aim=2)]),
]
