"""Samples on curved surfaces and curves in space, timed against as many uniform ones."""

import numpy as np

from harness import shapes
from harness.case import Case, Within
from harness.data import Data

COUNT = 200_000
LIKE_UNIFORM = Within(5, Case("small-uniform-3d", Data(3, COUNT, COUNT)))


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
           within=LIKE_UNIFORM) for layout in (shapes.cylinder, shapes.sphere)),
]
