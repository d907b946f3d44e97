"""Grids that a finished triangulation answers, against SciPy."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import LinearNDInterpolator

from support import ProgramTest


class GriddingTest(ProgramTest):
    def test_values_and_bounds_on_any_ranks(self):
        angles = self.random.uniform(0, 2 * np.pi, 3000)
        ring = self.random.uniform(0.9, 1, (3000, 1)) * np.c_[np.cos(angles), np.sin(angles)]
        ticks = np.linspace(-3, 3, 200)
        nodes = np.stack(np.meshgrid(ticks, ticks, indexing="ij"), -1).reshape(-1, 2)
        for points in (self.random.uniform(-3, 3, (3000, 2)), 3 * ring):
            values = np.sin(points[:, 0] * points[:, 1])
            self.save_hdf5("s.h5", points=points, values=values)
            scipy = LinearNDInterpolator(points, np.c_[values, (points**2).sum(1)])
            expected, squares = scipy(nodes).T
            inside = np.isfinite(expected)
            results = []
            for ranks, options in ((1, "--threads 1"), (1, "--threads 3"), (2, "--copy-limit 0")):
                self.barynet("predict --samples s.h5 --grid 200 --bounds=-3:3 --scale none "
                             f"--output r.h5 --overwrite {options}", ranks)
                results.append(self.dataset("r.h5", "values")[:, 0])
                assert_array_equal(self.dataset("r.h5", "status"), ~inside)
                assert_allclose(results[-1][inside], expected[inside], atol=1e-11, rtol=0)
                assert_allclose(self.dataset("r.h5", "bound"), (squares - (nodes**2).sum(1)) / 2,
                                atol=1e-11, rtol=0)
                assert_allclose(results[-1], results[0], atol=1e-12, rtol=0)
