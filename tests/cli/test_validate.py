"""validate, and the intervals that its residuals calibrate."""

import re

import h5py
import numpy as np

from support import DATA, ProgramTest, needs_data, table


def smooth(points):
    return np.sin(5 * points[:, 0]) * np.cos(4 * points[:, -1]) + points[:, 0]


def lattice(*counts):
    axes = (np.linspace(0, 1, count) for count in counts)
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(counts))


class Validate(ProgramTest):
    def test_report_and_output_agree_with_interpolating_the_others(self):
        x = np.sort(self.random.random(40))
        y = np.sin(9 * x)
        self.save_csv("s.csv", "x,y", x, y)
        expected = np.array([np.interp(x[i], np.delete(x, i), np.delete(y, i)) for i in range(40)])
        errors = expected - y
        for ranks in (1, 3):
            report = self.barynet("validate --samples s.csv --output o.csv", ranks).stdout
            result = table(self.text("o.csv"))
            np.testing.assert_allclose(result["y_predicted"], expected, atol=1e-14)
            self.assertEqual(list(np.flatnonzero(result["status"])), [0, 39])
            figures = re.search(r"RMSE (\S+), MAE (\S+), R² (\S+),", report).groups()
            np.testing.assert_allclose(
                np.array(figures, dtype=float),
                [np.sqrt(np.mean(errors**2)), np.abs(errors).mean(),
                 1 - np.mean(errors**2) / y.var()], rtol=1e-5)
            worst = [int(line.split()[0]) - 1 for line in report.splitlines()[-5:]]
            self.assertEqual(worst, list(np.argsort(-np.abs(errors))[:5]))

    def test_missing_entries_are_not_scored(self):
        self.save("s.csv", "x,a,b\n0,0,0\n1,1,NA\n2,2,4\nNA,9,9\n3,3,6\n")
        done = self.barynet("validate --samples s.csv --targets a,b --output - "
                            "--outside extrapolate")
        result = table(done.stdout)
        np.testing.assert_allclose(result["b_predicted"], [0, 2, 4, np.nan, 6], atol=1e-12)
        self.assertEqual(result["status"][3], 2)
        self.assertRegex(done.stderr, r"a: .* over 4 samples")
        self.assertRegex(done.stderr, r"b: .* over 3 samples")

    def test_refusals(self):
        self.save_plane()
        self.save("one.csv", "x,y\n1,2\n1,3\n")
        self.refused("validate --samples one.csv", "two distinct", ranks=2)
        self.refused("validate --samples s.h5 --channels 9", "a channel at each")
        self.refused("validate --samples s.h5 --degree 2 --basis cover", "--basis delaunay")
        self.refused("validate --samples s.h5 --write weights", "--output")
        self.save("bad.csv", "x,y\n" + "1,2\n" * 5000 + "1,inf\n")
        self.refused("validate --samples bad.csv --output one.csv", "one.csv exists")


class Intervals(ProgramTest):
    def measure(self, points, values, queries, truths, options="", ranks=1):
        """The errors, and the half-widths."""
        self.save_hdf5("s.h5", points=points, values=values)
        self.save_hdf5("q.h5", points=queries)
        self.barynet(f"predict --samples s.h5 --queries q.h5 --output o.h5 --write interval "
                     f"{options}", ranks)
        return (np.abs(self.dataset("o.h5", "values")[:, 0] - truths),
                self.dataset("o.h5", "interval")[:, 0])

    def assert_covers(self, errors, widths):
        self.assertTrue(0.85 <= np.mean(errors <= widths) <= 0.97, np.mean(errors <= widths))

    def test_smooth_data_are_covered_tightly(self):
        for dimension, degree in [(1, 1), (2, 1), (2, 2), (2, 5), (3, 3), (8, 1)]:
            with self.subTest(dimension=dimension, degree=degree):
                points, queries = self.random.random((2, 2000, dimension))
                errors, widths = self.measure(points, smooth(points), queries, smooth(queries),
                                              f"--degree {degree}")
                self.assert_covers(errors, widths)
                self.assertLess(widths.mean(), 2 * np.sqrt(np.mean(errors**2)))

    def test_widths_follow_the_noise_on_any_ranks(self):
        points, queries = self.random.random((2, 3000, 2))
        values, truths = (smooth(x) + x[:, 0] * self.random.normal(size=3000)
                          for x in (points, queries))
        errors, widths = self.measure(points, values, queries, truths)
        for half in (queries[:, 0] < 0.5, queries[:, 0] >= 0.5):
            self.assert_covers(errors[half], widths[half])
        _, others = self.measure(points[::-1], values[::-1], queries, truths, ranks=3)
        np.testing.assert_allclose(others, widths, rtol=1e-9)

    def test_repeated_measurements_are_covered(self):
        points = np.repeat(self.random.random((400, 2)), 10, axis=0)
        queries = self.random.random((2000, 2))
        values, truths = (smooth(x) + self.random.normal(size=len(x)) for x in (points, queries))
        self.assert_covers(*self.measure(points, values, queries, truths))

    def test_waves_on_lattices_are_covered_in_every_direction(self):
        square = lattice(50, 50)
        turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
        masked = square[np.linalg.norm(square - 0.6, axis=1) > 0.1]
        # Each with the most that a half-width may be, in RMS errors, at degrees 1 and 3.
        for name, points, options, widest in [
                ("square", square, "", (2.6, 3.2)),
                ("cells", lattice(70, 45), "--basis grid", (2.6, 4)),
                ("simplices", square, "--basis delaunay", (4, 3)),
                ("stretched", lattice(25, 200), "", (np.inf, np.inf)),
                ("masked", masked, "", (4, 3)),
                ("tilted", square, "", (4, 3)),
                ("cube", lattice(16, 16, 16), "", (4, 7))]:
            d = points.shape[1]
            waves = np.array([[9, 1.5, 6, 6, 4], [1.5, 9, 6, -6, 8]] if d == 2 else
                             [[6, 1, 1, 4, 2], [1, 6, 1, -4, 5], [1, 1, 6, 4, 3]])
            queries = self.random.random((2000, d))
            place = turn if name == "tilted" else np.eye(d)
            self.save_hdf5("s.h5", points=points @ place, values=np.sin(points @ waves))
            self.save_hdf5("q.h5", points=queries @ place)
            for degree, most in zip((1, 3), widest):
                with self.subTest(name, degree=degree):
                    self.barynet("predict --samples s.h5 --queries q.h5 --output o.h5 "
                                 f"--write interval --degree {degree} {options}")
                    errors = np.abs(self.dataset("o.h5", "values") - np.sin(queries @ waves))
                    widths = self.dataset("o.h5", "interval")
                    self.assertGreater(np.mean(errors <= widths, axis=0).min(), 0.85)
                    ratios = widths.mean(axis=0) / np.sqrt(np.mean(errors**2, axis=0))
                    self.assertLess(ratios.max(), most)

    def least_coverage(self, points, function, degree):
        """Over the function's columns, at queries in the unit box."""
        queries = self.random.random((1500, points.shape[1]))
        values, truths = np.split(function(np.vstack([points, queries])), [len(points)])
        self.save_hdf5("s.h5", points=points, values=values)
        self.save_hdf5("q.h5", points=queries)
        self.barynet("predict --samples s.h5 --queries q.h5 --output o.h5 --write interval "
                     f"--degree {degree}")
        errors = np.abs(self.dataset("o.h5", "values") - truths)
        return np.mean(errors <= self.dataset("o.h5", "interval"), axis=0).min()

    def test_noise_on_lattices_is_covered(self):
        def noisy_waves(x):
            waves = np.sin(x @ [[9, 6, 9, 6], [0, 6, 0, 6]])
            return waves + [0.01, 0.01, 0.1, 0.1] * self.random.normal(size=waves.shape)

        for side, degree in [(15, 1), (15, 3), (50, 1), (50, 3)]:
            with self.subTest(side=side, degree=degree):
                self.assertGreater(self.least_coverage(lattice(side, side), noisy_waves, degree),
                                   0.82)

    def test_targets_that_vary_along_the_coarse_axis_are_covered(self):
        def wave_and_grain(x):
            numbers = np.geomspace(3, 1000, 80)
            along = np.column_stack([self.random.normal(size=(80, x.shape[1] - 1)) / 8, [1] * 80])
            grain = np.sin(x @ along.T * numbers + 7 * self.random.random(80)) @ numbers**-0.7
            return np.column_stack([np.sin(6 * x[:, -1]), grain])

        box = lattice(14, 18, 8)
        x, y = lattice(200, 20).T
        for name, points, degree in [
                ("grid", lattice(150, 20), 1),
                ("masked", box[np.linalg.norm(box - 0.6, axis=1) > 0.12], 3),
                ("wavering lines", np.column_stack([x, y + 0.01 * np.sin(9 * x + 70 * y)]), 1)]:
            with self.subTest(name):
                self.assertGreater(self.least_coverage(points, wave_and_grain, degree), 0.82)

    def test_widths_do_not_depend_on_the_other_queries(self):
        """Dense queries share a table of planes, which sparse ones do without."""
        for dimension in (2, 3):
            points, queries = self.random.random((2, 20000, dimension))
            _, widths = self.measure(points, smooth(points), queries, 0, "--threads 2")
            _, few = self.measure(points, smooth(points), queries[:200], 0)
            np.testing.assert_allclose(few, widths[:200], rtol=1e-9)

    def test_widths_on_a_lattice_are_alike_on_any_ranks(self):
        points, queries = lattice(30, 40, 8), self.random.random((500, 3))
        values = np.sin(points @ [1, 6, 2])
        for options in ("", "--degree 2 --basis delaunay"):
            _, widths = self.measure(points, values, queries, 0, options)
            _, others = self.measure(points[::-1], values[::-1], queries, 0, options, ranks=3)
            np.testing.assert_allclose(others, widths, rtol=1e-6)

    @needs_data
    def test_a_terrain_grid_is_covered(self):
        with h5py.File(DATA / "tut_relief.nc") as file:
            heights = file["z"][:].astype(float)
        heights = heights[:(len(heights) - 1) // 5 * 5 + 1, :(heights.shape[1] - 1) // 5 * 5 + 1]
        nodes = np.indices(heights.shape).reshape(2, -1).T
        kept = np.all(nodes % 5 == 0, axis=1)
        held = self.random.choice(np.flatnonzero(~kept), 8000, replace=False)
        for degree in (1, 3):
            errors, widths = self.measure(nodes[kept] * 1.0, heights.ravel()[kept],
                                          nodes[held] * 1.0, heights.ravel()[held],
                                          f"--degree {degree}")
            self.assertTrue(0.88 < np.mean(errors <= widths) < 0.95, np.mean(errors <= widths))

    def test_widths_grow_outside(self):
        points = self.random.random((500, 2))
        queries = np.column_stack([[0.5, 1.05, 1.2, 2, 10], np.full(5, 0.5)])
        for rule in ("project", "extrapolate"):
            _, widths = self.measure(points, smooth(points), queries, 0, f"--outside {rule}")
            self.assertTrue(np.all(np.diff(widths) > 0), widths)
        _, widths = self.measure(points, smooth(points), queries, 0, "--outside nan")
        self.assertEqual(list(np.isnan(widths)), [False] + 4 * [True])

    def test_two_samples_give_a_width_like_their_difference(self):
        _, widths = self.measure([0.0, 1.0], [1.0, 2.0], [0.5], 0)
        self.assertTrue(0.1 < widths[0] < 10, widths)

    @needs_data
    def test_real_data_are_covered(self):
        for name, options in [("airfoil_self_noise.dat", {}),
                              ("Concrete_Data.csv", {"delimiter": ";", "skiprows": 1}),
                              ("Folds5x2_pp.csv", {"delimiter": ",", "skiprows": 1})]:
            with self.subTest(name):
                rows = self.random.permutation(np.loadtxt(DATA / name, **options))
                held, kept = np.split(rows, [len(rows) // 3])
                self.assert_covers(*self.measure(kept[:, :-1], kept[:, -1], held[:, :-1],
                                                 held[:, -1]))
