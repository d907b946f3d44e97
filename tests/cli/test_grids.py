"""Samples that form a rectilinear grid, against SciPy and closed forms."""

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.sparse import csr_matrix

from test_surfaces import SurfaceTest, lattice, rms, swell


class Grids(SurfaceTest):
    def uneven(self, count, unit=1.0):
        """Levels from 0 to `unit`, whose steps vary fourfold."""
        levels = np.r_[0, np.cumsum(self.random.uniform(1, 4, count - 1))]
        return levels / levels[-1] * unit

    def test_degree_1_is_multilinear_in_any_row_order(self):
        for d in range(1, 7):
            units = 10.0 ** self.random.integers(-4, 5, d)
            axes = [self.uneven(3 + 12 // d, unit) for unit in units]
            table = self.random.random([len(axis) for axis in axes])
            order = self.random.permutation(table.size)
            queries = self.random.random((300, d)) * units
            found = self.predict_alike(lattice(*axes)[order], table.ravel()[order], queries)
            expected = RegularGridInterpolator(axes, table)(queries)
            np.testing.assert_allclose(found, expected, 0, 1e-12)

    def test_raw_logarithmic_axes(self):
        axes = np.geomspace(1e-12, 1e15, 28), np.geomspace(10, 1e9, 17)
        table = self.random.random((28, 17))
        queries = 10 ** self.random.uniform([-12, 1], [15, 9], (500, 2))
        np.testing.assert_allclose(self.predict_alike(lattice(*axes), table.ravel(), queries),
                                   RegularGridInterpolator(axes, table)(queries), 0, 1e-12)

    def test_degree_r_has_order_r_plus_1_whatever_the_units(self):
        units = np.array([1e-3, 1e4])
        queries = self.random.random((2000, 2))
        for degree in range(1, 6):
            errors = []
            for count in 30, 120:
                points = lattice(self.uneven(count), self.uneven(count))
                found = self.predict(points * units, swell(points), queries * units,
                                     f"--degree {degree}")
                errors.append(rms(found - swell(queries)))
            self.assertGreater(np.log(errors[0] / errors[1]) / np.log(4), degree + 0.6)

    def test_a_symmetric_field_stays_symmetric(self):
        points = lattice(*[np.linspace(-1, 1, 9)] * 2)
        queries = self.random.uniform(-1, 1, (200, 2))
        for degree in 1, 2, 3:
            first, second = (self.predict(points, np.exp(-4 * (points ** 2).sum(1)), places,
                                          f"--degree {degree}")
                             for places in (queries, queries[:, ::-1] * [1, -1]))
            np.testing.assert_allclose(first, second, 0, 1e-13)

    def test_whole_cells_join_the_simplices_in_a_hole(self):
        axes = self.uneven(30), self.uneven(25)
        points, table = lattice(*axes), self.random.random((30, 25))
        table[self.random.random(table.shape) < 0.1] = np.nan
        queries = self.random.uniform(0.1, 0.9, (2000, 2))
        found = self.predict_alike(points, table.ravel(), queries)
        self.assertIn("30 × 25 grid that lacks", self.log.stderr)
        whole = RegularGridInterpolator(axes, table)(queries)
        simplices = self.predict(points, table.ravel(), queries, "--basis delaunay")
        np.testing.assert_allclose(found, np.where(np.isnan(whole), simplices, whole), 0, 1e-12)
        for axis in 0, 1:
            queries[:, axis] = self.random.choice(axes[axis][4:-4], len(queries))
            step = 1e-10 * np.eye(2)[axis]
            before, after = (self.predict(points, table.ravel(), queries + side * step)
                             for side in (-1, 1))
            np.testing.assert_allclose(before, after, 0, 1e-6)
            queries[:, axis] = self.random.uniform(0.1, 0.9, len(queries))

    def test_the_bound_is_met_by_a_paraboloid(self):
        points = lattice(self.uneven(7, 3), self.uneven(9), self.uneven(5, 20))
        queries = self.random.random((300, 3)) * [3, 1, 20]
        found = self.run_on("predict", points, (points ** 2).sum(1) / 2, queries)
        errors = found["values"] - (queries ** 2).sum(1) / 2
        np.testing.assert_allclose(errors, found["bound"], 1e-9)

    def test_gradients_and_weights_belong_to_the_values(self):
        points = lattice(self.uneven(70), self.uneven(60))
        queries = self.random.uniform(-0.2, 1.2, (300, 2))
        for options in "", "--degree 2 --outside extrapolate", "--degree 3":
            found = self.run_on("predict", points, swell(points), queries,
                                f"{options} --write gradients,weights,interval", 3)
            with self.hdf5("o.h5") as file:
                weights = csr_matrix(tuple(file["weights"][name][...]
                                           for name in ("data", "indices", "indptr")),
                                     (len(queries), len(points)))
            np.testing.assert_allclose(weights @ swell(points), found["values"], 0, 1e-10)
            self.assertEqual(list(found["status"] == 1), list((abs(queries - 0.5) > 0.5).any(1)))
            for axis, step in enumerate(1e-7 * np.eye(2)):
                rise = (self.predict(points, swell(points), queries + step, options)
                        - self.predict(points, swell(points), queries - step, options))
                np.testing.assert_allclose(found["gradients"][:, axis], rise / 2e-7, 0, 1e-5)

    def test_the_grid_basis_refuses_scattered_samples_but_not_its_own_trials(self):
        points = self.random.random((50, 2))
        self.save_hdf5("s.h5", points=points, values=swell(points))
        self.refused("predict --samples s.h5 --grid 4 --basis grid", "quarter of a grid", ranks=2)
        points = lattice(self.uneven(15), self.uneven(12))
        cells, simplices = (self.run_on("validate", points, swell(points), None,
                                        f"--basis {basis} --degree 3")["values"]
                            for basis in ("grid", "delaunay"))
        np.testing.assert_allclose(cells, simplices, 0, 1e-12)
        self.barynet("tune --samples s.h5 --basis grid --output tuned.ini")

    def test_a_repeated_end_column_is_merged_wherever_the_period_starts(self):
        typed = [(np.round(start + np.arange(0, 361, 30), 1), 360)
                 for start in (0.1, -179.9, 100.3, 719.7)]
        for levels, period in [*typed, (0.3 + np.linspace(0, 2 * np.pi, 13), 2 * np.pi)]:
            points = lattice(levels, [0, 1, 2])
            values = 1.0 * (points[:, 0] == levels[-1])
            queries = lattice(levels[0] + np.array([-1e-9, 1e-9]), [0.5])
            found = self.predict(points, values, queries, f"--periodic x1={period}")
            np.testing.assert_allclose(found, 0.5, 0, 1e-6)
