"""Usage: lidar.py [TILE.las]. Makes a model of the bare ground from a lidar tile.

Without a tile, this first writes a synthetic one of hills and trees.
"""

import sys

import laspy
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import LightSource

import barynet

GROUND, TREES = 2, 5  # The LAS format's classes


def write_synthetic_tile(path: str) -> str:
    x, y, chance = np.random.default_rng(4).random((3, 500_000))
    is_tree = chance < 0.9 * (np.sin(23 * x) * np.sin(17 * y + 9 * x) > 0.4)
    hills = 12 * np.sin(7 * x + 3 * y * y) + 4 * np.cos(19 * y) - 6 * np.exp(-(25 * (x - y)) ** 2)
    tile = laspy.create(point_format=0)
    tile.header.offsets, tile.header.scales = [500_000, 4_200_000, 0], [0.01] * 3
    tile.x, tile.y, tile.z = 500_000 + 400 * x, 4_200_000 + 400 * y, hills + 20 * chance * is_tree
    tile.classification = np.where(is_tree, TREES, GROUND)
    tile.write(path)
    return path


tile = laspy.read(sys.argv[1] if len(sys.argv) > 1 else write_synthetic_tile("tile.las"))
returns = tile.xyz
ground = returns[tile.classification == GROUND]
low, high = tile.header.mins, tile.header.maxs
x, y = np.meshgrid(np.linspace(low[0], high[0], 400), np.linspace(high[1], low[1], 400))
surfaces = {title: barynet.Model(rows[:, :2], rows[:, 2], scale="none")(x, y)
            for title, rows in [("All returns", returns), ("Ground returns", ground)]}

error = barynet.validate(ground[:, :2], ground[:, 2], scale="none").rmse
print(f"{len(ground)} ground returns; each is {error:.3f} m RMS from the surface of the others.")

figure, axes = plt.subplots(1, 2, figsize=(8, 4.1), layout="constrained")
for axis, (title, heights) in zip(axes, surfaces.items()):
    axis.imshow(LightSource().hillshade(heights), cmap="gray")
    axis.set(title=title, xticks=[], yticks=[])
figure.savefig("lidar.png", dpi=70)
