"""The search, against solvers that share nothing with it."""

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.optimize import linprog, nnls

from support import ProgramTest


def waves(points):
    return np.sin(points * np.linspace(6, 2, points.shape[1])).sum(axis=1)


class IndependentAnswers(ProgramTest):
    def predict(self, points, values, queries, ranks=1):
        self.save_hdf5("s.h5", points=points, values=values)
        self.save_hdf5("q.h5", points=queries)
        self.barynet("predict --samples s.h5 --queries q.h5 --scale none --outside project "
                     "--output r.h5", ranks)
        return [self.dataset("r.h5", name) for name in ("values", "status", "bound")]

    def test_values_equal_scipy_and_the_bound_holds(self):
        for d, count in ((1, 3000), (2, 3000), (3, 3000), (4, 1000), (5, 400)):
            points = self.random.random((count, d))
            queries = self.random.random((3000, d))
            hessian = self.random.normal(size=(d, d))
            hessian += hessian.T

            def quadratic(x, hessian=hessian):
                return np.einsum("ij,jk,ik->i", x, hessian, x) / 2

            if d == 1:
                order = np.argsort(points[:, 0])
                expected = np.interp(queries[:, 0], points[order, 0], waves(points)[order],
                                     left=np.nan, right=np.nan)
            else:
                expected = LinearNDInterpolator(points, waves(points))(queries)
            inside = np.isfinite(expected)
            targets = np.column_stack([waves(points), quadratic(points)])
            for ranks in (1, 2, 3, 4):
                with self.subTest(d=d, ranks=ranks):
                    values, status, bound = self.predict(points, targets, queries, ranks)
                    np.testing.assert_array_equal(status == 0, inside)
                    np.testing.assert_allclose(values[inside, 0], expected[inside], 0, 1e-10)
                    error = np.abs(values[:, 1] - quadratic(queries))
                    allowed = np.linalg.norm(hessian, 2) * bound + 1e-14
                    self.assertTrue(np.all(error[inside] <= allowed[inside]))

    def test_hollows_equal_scipy(self):
        angle = self.random.uniform(0, 2 * np.pi, 4000)
        ring = np.column_stack([np.cos(angle), np.sin(angle)])
        ring *= self.random.uniform(0.9, 1, (4000, 1))
        corner = self.random.random((4000, 2)) * np.tile([[1, 0.1], [0.1, 1]], (2000, 1))
        for points, low, high in ((ring, -0.6, 0.6), (corner, 0.15, 0.45)):
            queries = self.random.uniform(low, high, (2000, 2))
            expected = LinearNDInterpolator(points, waves(points))(queries)
            for ranks in (1, 2, 3, 4):
                values = self.predict(points, waves(points), queries, ranks)[0]
                np.testing.assert_allclose(values[:, 0], expected, 0, 1e-10)

    def test_high_dimensions_equal_a_linear_programme(self):
        for d in (8, 32, 64):
            points = self.random.random((1000, d))
            shares = self.random.dirichlet(np.ones(d + 1), 5)
            queries = np.array([row @ self.random.choice(points, d + 1) for row in shares])
            values, status, _ = self.predict(points, waves(points), queries, ranks=2)
            for query, value in zip(queries, values[:, 0]):
                offsets = points - query
                best = linprog((offsets ** 2).sum(axis=1), method="highs-ds",
                               A_eq=np.vstack([offsets.T, np.ones(len(points))]),
                               b_eq=np.eye(d + 1)[d])
                self.assertAlmostEqual(value, best.x @ waves(points), delta=1e-8)
            self.assertFalse(status.any())

    def test_projections_equal_a_quadratic_programme(self):
        for d in (2, 3, 8, 32, 64):
            points = self.random.random((1000, d))
            queries = self.random.random((10, d))
            queries[:, 0] = self.random.uniform(1, 2, 10)
            values, status, _ = self.predict(points, waves(points), queries, ranks=2)
            for query, value in zip(queries, values[:, 0]):
                # Scaled to sum to one, the nearest point of this cone is the hull's.
                weights = nnls(np.vstack([(points - query).T, np.ones(len(points))]),
                               np.eye(d + 1)[d])[0]
                self.assertAlmostEqual(value, weights @ waves(points) / weights.sum(), delta=1e-8)
            self.assertTrue(np.all(status == 1))
