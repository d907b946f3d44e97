"""One search carries 500 time steps from 20,000 scattered nodes to a grid."""

import matplotlib.pyplot as plt
import numpy as np

import barynet


def wave(x: np.ndarray, y: np.ndarray, time: float) -> np.ndarray:
    radius = np.hypot(x - 0.4, y - 0.5)
    return np.exp(-(8 * (radius - 0.6 * time)) ** 2 - 2 * time) * np.tanh(20 * radius) ** 2


nodes = np.random.default_rng(3).random((20_000, 2))
x, y = np.meshgrid(np.linspace(0.02, 0.98, 150), np.linspace(0.02, 0.98, 150))
to_grid = barynet.weights(nodes, (x, y), degree=3)

times = np.linspace(0, 1, 500)
frames = [(to_grid @ wave(nodes[:, 0], nodes[:, 1], time)).reshape(x.shape) for time in times]

error = max(np.abs(frame - wave(x, y, time)).max() for frame, time in zip(frames, times))
print(f"The largest error in {len(frames)} steps is {error:.1g}.")

figure, axes = plt.subplots(1, 4, figsize=(9, 2.5), layout="constrained")
for axis, step in zip(axes, [50, 150, 250, 350]):
    axis.pcolormesh(x, y, frames[step], vmin=0, vmax=0.8)
    axis.set(title=f"Step {step}", aspect="equal", xticks=[], yticks=[])
figure.savefig("time_steps.png", dpi=80)
