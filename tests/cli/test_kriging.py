"""--basis kriging through the program, against NumPy and on public data."""

import re

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from support import DATA, ProgramTest, needs_data

PREDICT = "predict --queries q.h5 --output r.h5"
KRIGE = f"{PREDICT} --samples s.h5 --basis kriging"


def rms(errors):
    return np.sqrt(np.mean(errors ** 2))


def waves(points):
    return np.sin(5 * points[:, 0]) * np.cos(4 * points[:, 1])


def covariance_in(text):
    return re.search(r"covariance(?::| =|) ((?:matern|gaussian)[^\s;]+)", text).group(1)


class Kriging(ProgramTest):
    def save_survey(self, count, queries=500):
        """Returns new noisy values at the queries."""
        points = self.random.random((count + queries, 2))
        values = waves(points) + 0.1 * self.random.standard_normal(len(points))
        self.save_hdf5("s.h5", points=points[:count] * [1e3, 1], values=values[:count])
        self.save_hdf5("q.h5", points=points[count:] * [1e3, 1])
        return values[count:]

    def result(self, path="values"):
        return self.dataset("r.h5", path)[:, 0]

    def test_a_given_covariance_is_ordinary_kriging_in_map_coordinates(self):
        points, queries = 1000 * self.random.random((2, 80, 2))
        values = waves(points / 1000)
        self.save_hdf5("s.h5", points=points + [5e5, 54e5], values=values)
        self.save_hdf5("q.h5", points=queries + [5e5, 54e5])
        self.barynet(f"{KRIGE} --covariance matern12,sill=2,nugget=0.1,lengths=400:100,angles=30")
        axes = np.array([[np.sqrt(3), -1], [1, np.sqrt(3)]]) / 2 / [400, 100]
        system, side = np.ones((81, 81)), np.ones((81, 80))
        system[:80, :80] = 2 * np.exp(-cdist(points @ axes, points @ axes)) + 0.1 * np.eye(80)
        system[80, 80] = 0
        side[:80] = 2 * np.exp(-cdist(points @ axes, queries @ axes))
        np.testing.assert_allclose(self.result(), values @ np.linalg.solve(system, side)[:80],
                                   atol=1e-9)

    def test_the_log_and_a_saved_model_hold_all_that_was_fitted(self):
        truth = self.save_survey(1500)
        printed = covariance_in(self.barynet(f"{KRIGE} --write interval").stderr)
        values, widths = self.result(), self.result("interval")
        self.assertLess(rms(values - truth), 0.11)
        self.assertAlmostEqual(np.mean(np.abs(values - truth) < widths), 0.9, delta=0.04)
        self.barynet(f"{KRIGE} --covariance {printed}", ranks=2)
        np.testing.assert_allclose(self.result(), values, atol=1e-12)

        self.barynet("train --samples s.h5 --basis kriging --output m.h5", ranks=3)
        self.assertEqual(covariance_in(self.barynet("info m.h5").stdout), printed)
        self.assertEqual(len(self.dataset("m.h5", "network/1/calibration")), 1)
        self.barynet(f"{PREDICT} --model m.h5 --write interval")
        np.testing.assert_allclose(self.result(), values, atol=1e-12)
        np.testing.assert_allclose(self.result("interval"), widths, rtol=1e-6)
        self.refused(f"{PREDICT} --model m.h5 --covariance gaussian,lengths=1", "train again")

    def test_sample_weights_are_inverse_variances(self):
        points = self.random.random((300, 2))
        noise = np.where(np.arange(300) % 2, 1, 1e-3)
        self.save_csv("s.csv", "x,y,z,w", points,
                      waves(points) + noise * self.random.standard_normal(300), noise ** -2)
        self.save_csv("q.csv", "x,y", points)
        self.barynet("predict --samples s.csv --sample-weights w --basis kriging --queries q.csv "
                     "--output r.h5")
        self.assertLess(rms(self.result() - waves(points)), 0.005)

    def test_predict_points_to_tune_which_takes_kriging_for_a_small_design(self):
        def simulate(points):
            return np.exp(points[:, 0] * points[:, 1]) + points[:, 2] / (1 + points[:, 3])

        points, queries = qmc.LatinHypercube(7, seed=1).random(80), self.random.random((300, 7))
        self.save_hdf5("s.h5", points=points, values=simulate(points))
        self.save_hdf5("q.h5", points=queries)
        self.assertIn("tune", self.barynet(f"{PREDICT} --samples s.h5").stderr)
        plain = rms(self.result() - simulate(queries))
        self.barynet("tune --samples s.h5 --output t.ini")
        self.assertIn("basis = kriging", self.text("t.ini"))
        done = self.barynet(f"{PREDICT} --config t.ini")
        self.assertNotIn("tune", done.stderr)
        self.assertLess(rms(self.result() - simulate(queries)), plain / 30)
        self.assertEqual(covariance_in(self.barynet(KRIGE).stderr), covariance_in(done.stderr))

    def test_validate_foresees_the_error_and_suggest_fills_the_gap(self):
        truth = self.save_survey(400)
        self.barynet(KRIGE)
        self.barynet("validate --samples s.h5 --basis kriging --queries q.h5 --output v.h5")
        expected = self.dataset("v.h5", "expected_rmse")[0]
        self.assertAlmostEqual(expected / rms(self.result() - truth), 1, delta=0.15)
        points = self.random.random((300, 2))
        points = points[cdist(points, [[0.5, 0.5]])[:, 0] > 0.3]
        self.save_hdf5("s.h5", points=points, values=waves(3 * points))
        self.barynet("suggest --samples s.h5 --basis kriging --count 1 --output new.h5")
        self.assertLess(cdist(self.dataset("new.h5", "points"), [[0.5, 0.5]]), 0.15)

    def test_refusals(self):
        self.save_survey(1100)
        self.refused(f"{KRIGE} --covariance spherical", "--covariance", "matern12")
        self.refused(f"{KRIGE} --covariance gaussian,lengths=1:2:3", "3 lengths", ranks=2)
        self.refused(f"{KRIGE} --covariance gaussian/gaussian", "2 for 1 target")
        self.refused(f"{KRIGE} --covariance gaussian,lengths=1 --neighbours 1050", "1024", ranks=2)
        self.refused(f"{KRIGE} --degree 2", "delaunay")
        self.refused(f"{KRIGE} --channels 10", "--channels")
        self.refused(f"{PREDICT} --samples s.h5 --neighbours 9", "--basis kriging")
        self.barynet("train --samples s.h5 --output m.h5")
        self.refused(f"{PREDICT} --model m.h5 --basis kriging", "train it again")

    def predict_split(self, name, suffix):
        test = DATA / f"{name}.test{suffix}"
        self.barynet(f"predict --samples {DATA}/{name}.train{suffix} --queries {test} "
                     "--basis kriging --write interval --output r.h5")
        return self.result() - np.loadtxt(test, delimiter=",", skiprows=1)[:, 2]

    @needs_data
    def test_a_temperature_image_is_filled_under_its_clouds(self):
        errors = self.predict_split("heaton", ".csv.gz")
        self.assertLess(rms(errors), 1.68)
        self.assertAlmostEqual(np.mean(np.abs(errors) < self.result("interval")), 0.9, delta=0.04)

    @needs_data
    def test_rainfall_and_zinc_are_as_good_as_with_a_fitted_variogram(self):
        # gstat's errors with a spherical model, as bench/kriging.py measures them.
        self.assertLess(rms(self.predict_split("sic97", ".csv")), 1.04 * 55.08)
        *points, zinc = np.loadtxt(DATA / "meuse.csv", delimiter=",", skiprows=1,
                                   usecols=(1, 2, 6)).T
        self.save_hdf5("s.h5", points=np.transpose(points), values=np.log(zinc))
        self.barynet("validate --samples s.h5 --basis kriging --output r.h5")
        self.assertLess(rms(self.result() - np.log(zinc)), 1.04 * 0.3918)
