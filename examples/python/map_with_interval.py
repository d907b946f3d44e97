"""A map from 400 scattered readings, beside the 90% interval of each of its values."""

import matplotlib.pyplot as plt
import numpy as np

import barynet


def rainfall(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return 60 + 25 * np.sin(x / 14) * np.cos(y / 19) + 50 * np.exp(-np.hypot(x - 65, y - 40) / 12)


stations = np.random.default_rng(1).uniform(0, 100, (400, 2))
model = barynet.Model(stations, rainfall(*stations.T), degree=2)
x, y = np.meshgrid(np.linspace(0, 100, 300), np.linspace(0, 100, 300))
result = model.predict((x, y), interval=True)

covered = np.mean(np.abs(result.values - rainfall(x, y)) <= result.interval)
print(f"The interval holds the true value at {covered:.1%} of the map.")

figure, axes = plt.subplots(1, 2, figsize=(9, 3.7), layout="constrained")
panels = [("Rainfall, mm", result.values, "linear"), ("90% interval, ± mm", result.interval, "log")]
for axis, (title, field, norm) in zip(axes, panels):
    figure.colorbar(axis.pcolormesh(x, y, field, norm=norm))
    axis.plot(*stations.T, "k.", markersize=2)
    axis.set(title=title, aspect="equal", xlabel="km")
figure.savefig("map_with_interval.png", dpi=80)
