"""Fewer channels than samples, against SciPy's sparse least squares."""

import re

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import lsqr
from scipy.spatial import Delaunay

from support import ProgramTest, affine, table

FIT = "predict --samples s.h5 --queries q.h5 --output r.h5 --scale none "
CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def design(channels, points):
    mesh = Delaunay(channels)
    simplices = mesh.find_simplex(points)
    assert simplices.min() >= 0
    transforms = mesh.transform[simplices]
    weights = np.einsum("ijk,ik->ij", transforms[:, :-1], points - transforms[:, -1])
    weights = np.column_stack([weights, 1 - weights.sum(axis=1)])
    starts = np.arange(len(points) + 1) * weights.shape[1]
    return csr_matrix((weights.ravel(), mesh.simplices[simplices].ravel(), starts),
                      (len(points), len(channels)))


def least_squares(phi, values):
    size = np.abs(values).max()
    return size * lsqr(phi, values / size, atol=1e-15, btol=1e-15, iter_lim=100_000)[0]


def franke(points):
    x, y = 9 * points.T
    return (0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
            + 0.75 * np.exp(-(x + 1) ** 2 / 49 - (y + 1) / 10)
            + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
            - 0.2 * np.exp(-(x - 4) ** 2 - (y - 7) ** 2))


class FewerChannels(ProgramTest):
    def save_problem(self, examples=3000, channels=60):
        self.points = self.random.random((examples, 2))
        self.values = franke(self.points) + self.random.normal(0, 0.1, examples)
        self.channels = np.vstack([CORNERS, self.random.random((channels - 4, 2))])
        self.queries = self.random.random((200, 2))
        self.save_hdf5("s.h5", points=self.points, values=self.values)
        self.save_hdf5("c.h5", points=self.channels)
        self.save_hdf5("q.h5", points=self.queries)

    def weights(self, name):
        with self.hdf5(name) as file:
            parts = tuple(file["weights"][part][:] for part in ("data", "indices", "indptr"))
            return csr_matrix(parts, tuple(file["weights"].attrs["shape"]))

    def assert_fit(self, values, weights=None, tolerance=1e-9, column=0):
        roots = np.ones(len(values)) if weights is None else np.sqrt(weights)
        phi = design(self.channels, self.points).multiply(roots[:, None]).tocsr()
        expected = design(self.channels, self.queries) @ least_squares(phi, roots * values)
        np.testing.assert_allclose(self.dataset("r.h5", "values")[:, column], expected, rtol=0,
                                   atol=tolerance * np.ptp(values))

    def test_given_channels_equal_least_squares_for_values_of_any_size(self):
        # Many examples to a simplex, and then few.
        for examples in 6000, 400:
            self.save_problem(examples)
            steep = np.exp(-30 * self.points[:, 0])  # Positive, but its best fit is not.
            targets = [steep, self.values - 0.4, 1e-9 * self.values, 1e9 * self.values]
            self.save_hdf5("s.h5", points=self.points, values=np.column_stack(targets))
            for ranks in 1, 3:
                self.barynet(FIT + "--channels c.h5", ranks)
                for column, values in enumerate(targets):
                    self.assert_fit(values, column=column)
                self.assertLess(self.dataset("r.h5", "values")[:, 0].min(), 0)
                self.assertTrue(np.isnan(self.dataset("r.h5", "bound")).all())

    def test_chosen_channels_include_every_corner_of_a_lattice(self):
        self.barynet("generate --function x1+2*x2+3*x3 --layout grid --count 125 --output cube.h5")
        self.barynet("predict --samples cube.h5 --grid 2 --channels 41 --output r.h5")
        self.assertFalse(self.dataset("r.h5", "status").any())
        np.testing.assert_allclose(self.dataset("r.h5", "values")[:, 0], [0, 3, 2, 5, 1, 4, 3, 6],
                                   0, 1e-8)

    def test_weights_and_repeated_points_count_in_the_loss(self):
        self.save_problem()
        self.points[1000:2000] = self.points[:1000]
        weights = self.random.random(3000) ** 4 * (self.random.random(3000) > 0.1)
        self.save_csv("s.csv", "x,y,z,trust", self.points, self.values, 1e300 * weights)
        self.save_csv("c.csv", "Y,X", self.channels[:, ::-1])
        self.barynet("predict --samples s.csv --queries q.h5 --output r.h5 --channels c.csv "
                     "--sample-weights trust", 2)
        self.assert_fit(self.values, weights)

    def test_weights_share_a_repeated_point_with_a_channel_for_each_sample(self):
        self.save("s.csv", "x,v,w\n0,1,3\n0,5,1\n0.5,99,0\n0.7,99,\n1,4,2\n")
        self.barynet("predict --samples s.csv --sample-weights w --grid 3 --write weights "
                     "--output r.h5", 2)
        np.testing.assert_allclose(self.dataset("r.h5", "values")[:, 0], [2, 3, 4])
        np.testing.assert_allclose(self.weights("r.h5").toarray()[1],
                                   [3 / 8, 1 / 8, 0, 0, 1 / 2])

    def test_every_basis_and_degree_minimises_its_own_loss(self):
        self.save_problem(800, 40)
        self.save_hdf5("blank.h5", points=self.channels, values=np.zeros(40))
        for options in ("--basis nearest", "--basis patch", "--basis cover", "--degree 2",
                        "--degree 3", "--outside extrapolate"):
            with self.subTest(options):
                self.barynet("predict --samples s.h5 --queries s.h5 --output r.h5 --scale none "
                             "--channels c.h5 " + options)
                fitted = self.dataset("r.h5", "values")[:, 0]
                self.barynet("predict --samples blank.h5 --queries s.h5 --output w.h5 --scale none "
                             "--write weights " + options)
                phi = self.weights("w.h5")
                np.testing.assert_allclose(fitted, phi @ least_squares(phi, self.values), atol=1e-8)

    def test_untouched_channels_stay_in_range_beside_wild_ones(self):
        self.save_problem(500, 400)
        done = self.barynet("train --samples s.h5 --channels c.h5 --output m.h5 --scale none")
        self.assertIn("far outside the values' range", done.stderr)
        untouched = design(self.channels, self.points).getnnz(axis=0) == 0
        self.assertIn(f"no example touches {untouched.sum()} of the 400", done.stderr)
        values = self.dataset("m.h5", "network/1/values")[untouched]
        np.testing.assert_allclose(values, values.clip(self.values.min(), self.values.max()))

    def test_chosen_channels_smooth_noise(self):
        self.save_problem(100_000)
        self.save_hdf5("q.h5", points=self.random.random((20_000, 2)))
        self.barynet(FIT + "--channels 300")
        errors = self.dataset("r.h5", "values")[:, 0] - franke(self.dataset("q.h5", "points"))
        self.assertLess(np.sqrt(np.mean(errors ** 2)), 0.009)

    def test_as_many_channels_as_samples_interpolate(self):
        self.save_plane(20)
        done = self.barynet("predict --samples s.h5 --grid 3 --channels 1e3")
        result = table(done.stdout)
        np.testing.assert_allclose(result["value"],
                                   affine(np.column_stack([result["x1"], result["x2"]])))
        self.assertIn("each of the 20 samples gets a channel", done.stderr)

    def test_a_solver_that_stands_still_at_rounding_has_converged(self):
        self.save_problem()
        self.barynet(FIT + "--channels c.h5 -tao_type gpcg -tao_gatol 1e-20")
        self.assert_fit(self.values, tolerance=1e-6)

    def test_other_solvers_reach_the_same_fit(self):
        self.save_problem()
        solvers = "ntr ntl bnls bntr bntl tron gpcg lmvm blmvm bqnls bqnkls bqnktr bqnktl cg bncg"
        for options in [*(f"-tao_type {name}" for name in solvers.split()),
                        "-tao_nls_pc_type jacobi", "-tao_nls_pc_type icc"]:
            with self.subTest(options):
                self.barynet(FIT + "--channels c.h5 " + options)
                self.assert_fit(self.values, tolerance=1e-6)
        done = self.barynet(FIT + "--channels c.h5 -tao_monitor")
        losses = [float(x) for x in re.findall(r"Function value: ([^,]+)", done.stdout)]
        self.assertGreater(losses[0], 2 * losses[-1])

    def test_not_converging_is_exit_3_and_writes_nothing(self):
        self.save_problem()
        self.refused("train --samples s.h5 --channels 50 --output m.h5 -tao_max_it 1",
                     "did not converge", "DIVERGED_MAXITS", status=3, ranks=2)
        self.assertEqual(self.files(), ["c.h5", "q.h5", "s.h5"])

    def test_what_cannot_work_is_refused_with_the_reason(self):
        self.save_problem(100)
        self.save("gap.csv", "x1,x2\n0,0\n1,\n")
        self.save("negative.csv", "x,v,w\n0,1,1\n1,2,-1\n")
        self.refused(FIT + "--channels 0", "--channels", "whole number")
        self.refused(FIT + "--channels 9 -tao_type owlqn", "cannot minimise this loss", "lmvm")
        self.refused(FIT + "--channels absent.csv", "absent.csv")
        self.refused(FIT + "--channels gap.csv", "input 2 of channel 2 is missing", ranks=2)
        self.refused(FIT + "--channels 9 --write weights", "depends on every sample")
        self.refused(FIT + "--channels 9 --coefficients asymptotic", "a channel at each sample")
        self.refused("predict --samples negative.csv --grid 2 --sample-weights w",
                     "sample 2 has the weight -1", ranks=2)
        self.refused("train --method sigma-pi --samples s.h5 --output m.h5 --channels 9",
                     "--method simplex")
        self.refused("train --samples s.h5 --channels c.h5 --output c.h5 --overwrite",
                     "is an input")
