"""Samples on curved surfaces and curves in space, timed against as many uniform ones."""

import numpy as np

from harness import shapes
from harness.case import Against, Case, Within
from harness.data import Data
from harness.peers import CGAL

COUNT = 200_000
LIKE_UNIFORM = Within(5, Case("small-uniform-3d", Data(3, COUNT, COUNT)))
INTERVAL = ["--write", "interval"]
# It splits ties in another way, and leaves the queries outside the hull unanswered.
AS_CGAL = Against(CGAL, speed=1, aim=2, tolerance=None)


def on(layout: shapes.Layout, count: int = COUNT) -> Data:
    """The queries lie on the samples' surface."""
    def placement(random: np.random.Generator, count: int, samples: np.ndarray) -> np.ndarray:
        return layout(random, count, samples.shape[1])

    return Data(3, count, count, layout, placement)


CYLINDER = Case("cylinder", on(shapes.cylinder), within=LIKE_UNIFORM)

CASES = [
    CYLINDER,
    Case("cylinder-growth", on(shapes.cylinder, 10 * COUNT), within=Within(15, CYLINDER)),
    Case("cylinder-project", on(shapes.cylinder), within=LIKE_UNIFORM,
         options=["--outside", "project"]),
    *(Case(layout.__name__, on(layout), within=LIKE_UNIFORM)
      for layout in (shapes.sphere, shapes.torus, shapes.helix)),
    *(Case(f"{layout.__name__}-hollow", Data(3, COUNT, COUNT, layout, shapes.in_box),
           [AS_CGAL], within=LIKE_UNIFORM)
      for layout in (shapes.cylinder, shapes.sphere, shapes.torus, shapes.scanned_pipe)),
    Case("helix-hollow", Data(3, COUNT, COUNT // 10, shapes.helix, shapes.in_box)),
    Case("cylinder-interval", on(shapes.cylinder), options=INTERVAL,
         within=Within(5, Case("small-uniform-interval", Data(3, COUNT, COUNT), options=INTERVAL))),
]
