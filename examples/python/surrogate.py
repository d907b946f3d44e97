"""An optimiser runs on a model of 300 simulations, and uses its gradients."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from scipy.optimize import minimize, rosen

import barynet

designs = np.random.default_rng(2).uniform([-2, -1], [2, 3], (300, 2))
costs = rosen(designs.T)  # This stands for a costly simulation. Its minimum is at (1, 1).
model = barynet.Model(designs, costs, degree=4)


def cost_and_gradient(design: np.ndarray) -> tuple[Any, Any]:
    result = model.predict(design, gradients=True)
    return result.values, result.gradients


path = [np.array([-1.2, 2.2])]
best = minimize(cost_and_gradient, path[0], jac=True, bounds=[(-2, 2), (-1, 3)],
                callback=lambda design: path.append(design.copy()))
print(f"The best design is {best.x.round(4)}, after {best.nfev} calls of the model.")

x, y = np.meshgrid(np.linspace(-2, 2, 300), np.linspace(-1, 3, 300))
figure, axis = plt.subplots(figsize=(5.4, 4.2), layout="constrained")
figure.colorbar(axis.contourf(x, y, np.log10(1 + np.abs(model(x, y))), 14), label="log₁₀(1 + cost)")
axis.plot(*designs.T, "k.", markersize=2)
axis.plot(*np.transpose(path), "w.-")
axis.set(title="The optimiser's path on the model", aspect="equal")
figure.savefig("surrogate.png", dpi=80)
