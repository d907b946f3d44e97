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


def table(random: Generator, count: int, dimension: int) -> np.ndarray:
    """The nodes of a lookup table with uneven axes, about that many."""
    side = round(count ** (1 / dimension))
    axes = np.cumsum(random.uniform(0.5, 1.5, (dimension, side)), axis=1)
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, dimension)


def stations(random: Generator, count: int, dimension: int) -> np.ndarray:
    """Longitudes and latitudes over the globe, denser in the north."""
    sines = 2 * random.beta(1.6, 1, count) - 1
    return np.column_stack([random.uniform(-180, 180, count), np.degrees(np.arcsin(sines))])


def globe(random: Generator, count: int, _: object) -> np.ndarray:
    """The centres of about that many cells of a longitude-latitude grid, in rows."""
    rows = round((count / 2) ** 0.5)
    lon, lat = np.meshgrid(np.arange(2 * rows) + 0.5, np.arange(rows) + 0.5)
    return np.column_stack([lon.ravel(), lat.ravel()]) * 180 / rows - [0, 90]


def weather(points: np.ndarray) -> np.ndarray:
    lon, lat = np.radians(points.T)
    return 280 + 20 * np.cos(lat) + 5 * np.cos(lat) ** 3 * np.sin(3 * lon + 4 * lat)


def seasons(points: np.ndarray) -> np.ndarray:
    """Ninety-six steps of the weather at sea, with fixed land and an edge of ice that moves."""
    lon, lat = np.radians(points.T)
    phases = np.arange(96) * np.pi / 6
    is_land = np.sin(2 * lon) * np.cos(3 * lat) > 0.45
    is_ice = np.abs(lat)[:, None] > 1.2 + 0.15 * np.sin(phases)
    return np.where(is_land[:, None] | is_ice, np.nan, weather(points)[:, None] + np.cos(phases))


def ridges(points: np.ndarray) -> np.ndarray:
    units = (points - points.mean(axis=0)) / points.std(axis=0)
    return np.tanh(units[:, 0] * units[:, -1]) + np.cos(units @ np.linspace(1, 0.2, units.shape[1]))


def bearings(points: np.ndarray) -> np.ndarray:
    return 200 * ridges(points) % 360


def growth(points: np.ndarray) -> np.ndarray:
    return np.exp(6 * ridges(points))


def cloudy_ridges(points: np.ndarray) -> np.ndarray:
    values = ridges(points)
    return np.where(np.sin(9 * values) > 0.8, np.nan, values)


def gappy_ridges(points: np.ndarray) -> np.ndarray:
    """Forty targets, each of which lacks one value in a hundred."""
    values = ridges(points)[:, None] * np.linspace(1, 2, 40)
    return np.where(np.random.default_rng(13).random(values.shape) < 0.01, np.nan, values)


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
