#!/usr/bin/python3
"""Makes the pictures for input/pictures.ini, and plots what barynet learned from them.

Each picture is a soft ellipse of random place, size and tilt. The operator to learn takes it to the
length of its gradient, which is not linear. Needs Debian's python3-h5py and python3-matplotlib.
"""

import argparse
from pathlib import Path

import h5py
import numpy as np

SIDE = 28


def ellipses(random: np.random.Generator, count: int) -> np.ndarray:
    def draw(low: float, high: float) -> np.ndarray:
        return random.uniform(low, high, (count, 1, 1))

    ticks = np.linspace(-1, 1, SIDE)
    x, y = ticks - draw(-0.25, 0.25), ticks[:, None] - draw(-0.25, 0.25)
    tilt = draw(0, np.pi)
    along = (x * np.cos(tilt) + y * np.sin(tilt)) / draw(0.45, 0.7)
    across = (y * np.cos(tilt) - x * np.sin(tilt)) / draw(0.25, 0.45)
    return 1 / (1 + np.exp(7 * (np.hypot(along, across) - 1)))


def edges(pictures: np.ndarray) -> np.ndarray:
    return np.hypot(*np.gradient(pictures, axis=(1, 2)))


def make(folder: Path) -> None:
    random = np.random.default_rng(1)
    for name, count in ("samples", 2000), ("queries", 200):
        pictures = ellipses(random, count)
        with h5py.File(folder / f"pictures-{name}.h5", "w") as file:
            file["points"] = pictures.reshape(count, -1)
            file["values"] = edges(pictures).reshape(count, -1)


def plot(folder: Path, shown: int = 8) -> None:
    from matplotlib.figure import Figure

    def read(name: str, dataset: str) -> np.ndarray:
        with h5py.File(folder / f"pictures-{name}.h5") as file:
            return file[dataset][:shown].reshape(-1, SIDE, SIDE)

    truth = read("queries", "values")
    rows = [("input", read("queries", "points"), 1), ("truth", truth, truth.max()),
            ("prediction", read("result", "values"), truth.max())]
    figure = Figure(figsize=(1.1 * shown + 0.3, 3.4), layout="constrained")
    for axes, (label, pictures, brightest) in zip(figure.subplots(3, shown), rows):
        axes[0].set_ylabel(label)
        for panel, picture in zip(axes, pictures):
            panel.imshow(picture, cmap="gray", vmin=0, vmax=brightest)
            panel.set(xticks=[], yticks=[])
    figure.savefig(folder / "pictures.png")
    print(f"wrote {folder / 'pictures.png'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["make", "plot"])
    parser.add_argument("folder", type=Path, help="where the deck is")
    options = parser.parse_args()
    if options.step == "make":
        make(options.folder)
    else:
        plot(options.folder)
