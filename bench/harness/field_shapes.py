"""Inputs like those from the field, for bench/commands.py. No suite of bench/run.py uses them."""

import numpy as np
from numpy.random import Generator

CATEGORIES = [2, 3, 3, 5, 7, 12, 31, 50, 140]


def ring(random: Generator, count: int, dimension: int) -> np.ndarray:
    """Around a lake, in map metres, and densest at its shore."""
    angle = random.uniform(0, 2 * np.pi, count)
    radius = (900 + 150 * np.sin(5 * angle)) * (1 + random.beta(1.2, 3, count))
    return np.column_stack([412_000 + radius * np.cos(angle), 5_230_000 + radius * np.sin(angle)])


def cloud(random: Generator, count: int, dimension: int) -> np.ndarray:
    """Correlated and skewed, with each input in a unit of its own."""
    normal = random.normal(size=(count, dimension)) + 0.6 * random.normal(size=(count, 1))
    return np.exp(0.3 * normal) * np.geomspace(0.2, 300, dimension)


def tracks(random: Generator, count: int, dimension: int) -> np.ndarray:
    """Thirty-seven wavering survey lines, each sampled at a steady rate."""
    line, along = np.divmod(np.arange(count) * 37 / count, 1)
    across = line / 36 + 0.004 * np.sin(23 * along + random.uniform(0, 7, 37)[line.astype(int)])
    return 5000 * np.column_stack([along + 0.2 * across, across])


def nearby(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    """Samples, each moved by about a twentieth of their spread."""
    steps = random.normal(size=(count, samples.shape[1]))
    return random.choice(samples, count) + 0.05 * samples.std(axis=0) * steps


def over_area(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    """A map's pixels in rows, over the box of two-dimensional samples."""
    side = int(np.ceil(count ** 0.5))
    places = np.column_stack(np.divmod(np.arange(count), side)) / (side - 1)
    return samples.min(axis=0) + places * np.ptp(samples, axis=0)


def ridges(points: np.ndarray) -> np.ndarray:
    units = (points - points.mean(axis=0)) / points.std(axis=0)
    return np.tanh(units[:, 0] * units[:, -1]) + np.cos(units @ np.linspace(1, 0.2, units.shape[1]))


def noisy_ridges(points: np.ndarray) -> np.ndarray:
    return ridges(points) + np.random.default_rng(11).normal(0, 0.15, len(points))


def records(random: Generator, count: int, dimension: int) -> np.ndarray:
    """Columns of 2 to 140 categories, of which the first are the commonest."""
    return (np.array(CATEGORIES) * random.random((count, dimension)) ** 1.7).astype(int)


def coded_records(random: Generator, count: int, dimension: int) -> np.ndarray:
    """The last column is a code with 2,100 values."""
    return np.column_stack([records(random, count, dimension)[:, :-1],
                            random.integers(2100, size=count)])


def more_records(random: Generator, count: int, samples: np.ndarray) -> np.ndarray:
    return records(random, count, samples.shape[1])


def noisy_classes(points: np.ndarray) -> np.ndarray:
    """Three classes, with 4% of the labels drawn at random."""
    random = np.random.default_rng(12)
    labels = (points[:, 0] == 1) * 1 + ((points[:, 3] < 2) & (points[:, 6] % 3 != 0))
    return np.where(random.random(len(points)) < 0.04, random.integers(3, size=len(points)), labels)
