"""Fewer channels than examples, beside SciPy's Delaunay and lsqr; and many targets beside one."""

import numpy as np
from numpy.random import Generator

from harness import shapes
from harness.case import Against, Case, Within
from harness.data import Data
from harness.peers import PLAIN_SCIPY_LSQR, SCIPY_LSQR


def jittered_lattice(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    """Even channels that cover the unit cube and have one Delaunay triangulation."""
    points = shapes.lattice(random, count, samples.shape[1])
    step = 0.3 * count ** (-1 / samples.shape[1])
    return points + random.uniform(-step, step, points.shape) * ((points > 0) & (points < 1))


def noisy_waves(points: np.ndarray) -> np.ndarray:
    return shapes.waves(points) + np.random.default_rng(2).normal(0, 0.1, len(points))


def blobs(random: Generator, count: int, dimension: int) -> np.ndarray:
    """Square pictures of a Gaussian of random place and width."""
    ticks = np.linspace(0, 1, round(dimension ** 0.5))
    x, y, width = random.uniform([0.3, 0.3, 0.1], [0.7, 0.7, 0.2], (count, 3)).T[:, :, None, None]
    return np.exp(-((ticks - x) ** 2 + (ticks[:, None] - y) ** 2) / width ** 2).reshape(count, -1)


def new_blobs(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    return blobs(random, count, samples.shape[1])


def contrast(points: np.ndarray) -> np.ndarray:
    return points * (1 - points)


def mean_contrast(points: np.ndarray) -> np.ndarray:
    return (points * (1 - points)).mean(axis=1)


def picture_cases(name: str, layout: shapes.Layout, placement: shapes.Placement) -> list[Case]:
    one = Case(f"{name}-1-target", Data(784, 2000, 200, layout, placement, mean_contrast))
    return [one, Case(f"{name}-784-targets", Data(784, 2000, 200, layout, placement, contrast),
                      within=Within(1.5, one))]


NOISY = Data(2, 1_000_000, 10_000, placement=jittered_lattice, function=noisy_waves)

CASES = [
    # lsqr stops at its default tolerance, a little short of the minimum that barynet reaches.
    Case("given-channels", NOISY,
         [Against(peer, speed=8, tolerance=1e-3) for peer in (SCIPY_LSQR, PLAIN_SCIPY_LSQR)],
         command="predict --samples {samples} --channels {points} {queries} --output {output}"),
    # SciPy is still given its channels.
    Case("chosen-channels", NOISY,
         [Against(peer, speed=8, tolerance=None) for peer in (SCIPY_LSQR, PLAIN_SCIPY_LSQR)],
         command="train --samples {samples} --channels 10000 --output {output}"),
    *picture_cases("blobs", blobs, new_blobs),
    *picture_cases("noise", shapes.uniform, shapes.in_cube),
]
