"""Samples with edges, gaps, tracks, twins and stretched cells, each against its closed form."""

import os

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import cKDTree

from support import DATA, ProgramTest, affine, needs_data


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def lattice(*axes):
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes))


def swell(points):
    return np.cos(5 * points[:, 0]) * np.sin(2 + 3 * points[:, -1])


class SurfaceTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(int(os.environ.get("BARYNET_TEST_SEED", 1)))

    def run_on(self, command, points, values, queries, options="", ranks=1, **columns):
        self.save_hdf5("s.h5", points=points, values=values, **columns)
        if queries is not None:
            self.save_hdf5("q.h5", points=queries)
            options += " --queries q.h5"
        self.log = self.barynet(f"{command} --samples s.h5 --output o.h5 {options}", ranks)
        with self.hdf5("o.h5") as file:
            return {name: file[name][...].squeeze() for name in file
                    if name not in ("run", "weights")}

    def predict(self, *arguments, **options):
        return self.run_on("predict", *arguments, **options)["values"]

    def predict_alike(self, points, values, queries, options="", part="values", **columns):
        """Expects the same from three ranks, with the rows reversed."""
        first = self.run_on("predict", points, values, queries, options, **columns)
        second = self.run_on("predict", points[::-1], values[::-1], queries, options, 3,
                             **{name: column[::-1] for name, column in columns.items()})
        spread = np.nanmax(values) - np.nanmin(values)
        np.testing.assert_allclose(second[part], first[part], 1e-6, 1e-10 * spread)
        return first if part != "values" else first[part]

    def assert_covers(self, result, truths, least=0.85):
        covered = np.mean(np.abs(result["values"] - truths) <= result["interval"])
        self.assertTrue(least <= covered <= 0.97, covered)


class Edges(SurfaceTest):
    def test_near_faces_minimise_their_cost(self):
        for d, reach in (2, 3), (3, 3), (4, 12):
            points = self.random.random((25, d))
            queries = self.random.random((6, d))
            queries[:, 0] = self.random.uniform(1, 1.3, 6)
            for query, weights in zip(queries, self.predict(points, np.eye(25), queries, ranks=2)):
                offsets = points - query
                squares = np.sum(offsets**2, axis=1)
                price = 2 * reach * np.sqrt(np.sort(squares)[d])

                def cost(x):
                    return price * np.linalg.norm(x @ offsets) + x @ squares

                best = minimize(cost, np.full(25, 0.04), bounds=[(0, 1)] * 25, tol=1e-14,
                                constraints={"type": "eq", "fun": lambda x: x.sum() - 1})
                np.testing.assert_allclose(weights, best.x, atol=1e-5)

    def test_a_margin_is_no_worse_than_the_nearest_sample(self):
        def ripple(x):
            return np.cos(14 * x[:, 0])

        points = self.random.random((4000, 2))
        queries = self.random.random((600, 2)) * [1, 0.02] + [0, 1]
        nearest = rms(ripple(points[cKDTree(points).query(queries)[1]]) - ripple(queries))
        for options in "", "--outside extrapolate":
            values = self.predict_alike(points, ripple(points), queries, options)
            self.assertLess(rms(values - ripple(queries)), nearest)

    def test_a_curved_wall_is_better_than_the_nearest_sample(self):
        angles, heights = self.random.random((2, 6500))
        wall = np.column_stack([np.cos(2 * np.pi * angles), 4 * heights,
                                np.sin(2 * np.pi * angles)])
        points, queries = wall[500:], wall[:500]
        nearest = rms(swell(points[cKDTree(points).query(queries)[1]]) - swell(queries))
        values = self.predict_alike(points, swell(points), queries)
        self.assertLess(rms(values - swell(queries)), nearest / 2)

    def test_noise_is_not_carried_far(self):
        sites = np.repeat(self.random.random((50, 2)), 25, axis=0)
        along = self.random.random(1500)
        lines = np.column_stack([np.arange(1500) % 5 / 5 + along / 8, along])
        for points, values in [(sites, sites[:, 1] + 0.03 * self.random.normal(size=1250)),
                               (lines, self.random.random(1500))]:
            points = points + 1e-4 * self.random.normal(size=points.shape)
            for options in "--outside extrapolate", "--degree 2":
                found = self.predict_alike(points, values, None, f"--grid 60 {options}")
                self.assertTrue(-0.5 < found.min() and found.max() < 1.5, options)

    @needs_data
    def test_near_costs_nothing_on_real_records(self):
        for name, options in [("airfoil_self_noise.dat", {}),
                              ("Concrete_Data.csv", {"delimiter": ";", "skiprows": 1}),
                              ("Folds5x2_pp.csv", {"delimiter": ",", "skiprows": 1})]:
            rows = np.loadtxt(DATA / name, **options)
            errors = {}
            for rule in "near", "project":
                found = self.run_on("validate", rows[:, :-1], rows[:, -1], None,
                                    f"--outside {rule}")
                errors[rule] = rms((found["values"] - rows[:, -1])[found["status"] == 1])
            self.assertLess(errors["near"], 1.05 * errors["project"], name)


class Meshes(SurfaceTest):
    def assert_degrees_help(self, points, queries, truth, options=""):
        linear = rms(self.predict(points, truth(points), queries, options) - truth(queries))
        self.assertIn("scale: none", self.log.stderr)
        for degree in range(2, 6):
            predict = self.predict_alike if degree == 3 else self.predict
            values = predict(points, truth(points), queries, f"{options} --degree {degree}")
            self.assertLess(rms(values - truth(queries)), linear / 2, degree)

    def test_a_tilted_boundary_layer(self):
        turn = np.array([[0.96, -0.28], [0.28, 0.96]])
        mesh = lattice(np.linspace(0, 2, 60), 2e-5 * (1.2 ** np.arange(48) - 1))
        queries = np.column_stack([self.random.uniform(0.1, 1.9, 800),
                                   10 ** self.random.uniform(-5, -2, 800)])
        self.assert_degrees_help(mesh @ turn, queries @ turn,
                                 lambda x: 1 - np.exp(-(x @ turn.T)[:, 1] / 3e-3))

    def test_a_curved_boundary_layer(self):
        def bent(x):
            return (1 + x[:, 1:]) * np.column_stack([np.cos(x[:, 0]), np.sin(x[:, 0])])

        mesh = lattice(np.arange(180) * np.pi / 90, 4e-5 * (1.25 ** np.arange(38) - 1))
        queries = np.column_stack([self.random.uniform(0, 6, 800),
                                   10 ** self.random.uniform(-4, -2, 800)])
        self.assert_degrees_help(bent(mesh), bent(queries),
                                 lambda x: np.tanh((np.hypot(*x.T) - 1) / 6e-3))

    def test_three_lines(self):
        for basis in "auto", "delaunay":
            self.assert_degrees_help(
                lattice(np.linspace(0, 1, 121), [0, 0.4, 1]), self.random.random((500, 2)),
                lambda x: np.cos(5 * x[:, 0]) * (2 - x[:, 1]), f"--basis {basis}")

    def test_gradients_are_derivatives_on_noisy_lines(self):
        points = lattice(np.linspace(0, 1, 200), np.linspace(0, 1, 9)) @ [[1, 0.3], [0, 1]]
        values = swell(points) + 0.003 * self.random.normal(size=len(points))
        queries = self.random.uniform(-0.1, 1.2, (200, 2))
        shifted = np.vstack([queries + step for step in [0, *np.eye(2) * 1e-8, *np.eye(2) * -1e-8]])
        for rule in "near", "extrapolate":
            found = self.run_on("predict", points, values, shifted,
                                f"--degree 2 --outside {rule} --write gradients")
            parts = found["values"].reshape(5, -1)
            np.testing.assert_allclose(found["gradients"][:200], (parts[1:3] - parts[3:]).T / 2e-8,
                                       atol=1e-4)

    def test_one_outlier_or_a_long_tail_does_not_move_the_scale(self):
        plain, queries = self.random.random((1500, 2)), self.random.uniform(0.2, 0.8, (400, 2))
        mistyped = 80 * plain + [4e5, 6e6]
        mistyped[7, 0] *= 10

        def tail(x):
            return np.column_stack([x[:, 0], x[:, 1] ** 3 / (1 - x[:, 1]) ** 3])

        for points, places in (mistyped, 80 * queries + [4e5, 6e6]), (tail(plain), tail(queries)):
            errors = [rms(self.predict(points, swell(plain), places, f"--degree 3 --scale {rule}")
                          - swell(queries)) for rule in ("auto", "none")]
            self.assertLess(errors[0], 2 * errors[1])

    def test_mixed_units_are_evened_out_despite_an_outlier(self):
        plain, queries = self.random.random((1500, 2)), self.random.uniform(0.2, 0.8, (400, 2))
        points = plain * [1, 3000]
        points[3, 0] = 1e5
        values = self.predict_alike(points, swell(plain), queries * [1, 3000])
        self.assertLess(rms(values - swell(queries)), 0.005)

    def test_a_flag_or_a_small_set_in_mixed_units_is_evened_out(self):
        flagged = self.random.random((1500, 3))
        flagged[:, 2] = flagged[:, 2] > 0.5
        for places, count, units in [(flagged, 1000, [1e3, 1e3, 1]),
                                     (self.random.random((540, 3)), 40, [1e5, 1, 1])]:
            values = np.sin(3 * places[:, 0]) * np.cos(2 * places[:, 1]) + places[:, 2] ** 2
            known = places[:count] * units, values[:count], places[count:] * units
            automatic, standard = (rms(self.predict(*known, options) - values[count:])
                                   for options in ("", "--scale standard"))
            self.assertLess(automatic, 1.2 * standard)

    def test_a_globes_poles_give_one_answer(self):
        east, down = lattice(np.linspace(0, 2 * np.pi, 13)[:-1], np.linspace(0, np.pi, 8)).T
        globe = np.column_stack([np.sin(down) * np.cos(east), np.sin(down) * np.sin(east),
                                 np.cos(down)])
        self.predict_alike(globe, self.random.random(96), None, "--grid 21 --bounds=-1:1")

    def test_a_table_over_many_decades_is_exact_at_its_nodes(self):
        table = lattice(np.logspace(-19, 8, 37), np.linspace(1, 2, 7))
        values = self.random.random(len(table))
        others = np.tile(table, (12, 1)) * np.exp(self.random.normal(size=(12 * len(table), 2)))
        for ranks in 1, 3:
            found = self.predict(table, values, np.vstack([table, others]),
                                 "--scale standard --basis delaunay", ranks)
            np.testing.assert_array_equal(found[:len(table)], values)


class Gaps(SurfaceTest):
    def test_no_degree_is_much_worse_in_the_holes_of_noisy_samples(self):
        places = self.random.random((9000, 2))
        hidden = cKDTree(self.random.random((10, 2))).query(places)[0] < 0.09
        points, queries = places[~hidden], places[hidden]
        values = swell(points) + 0.02 * self.random.normal(size=len(points))
        errors = [rms(self.predict(points, values, queries, f"--degree {degree}") - swell(queries))
                  for degree in (1, 2, 5)]
        self.assertLess(max(errors), 1.2 * errors[0])

    def test_twins_are_covered_and_their_error_foreseen(self):
        points = np.tile(self.random.random((700, 2)), (2, 1))
        points += 1e-4 * self.random.normal(size=points.shape)
        queries = self.random.uniform(0.1, 0.9, (2000, 2))
        self.assert_covers(self.predict_alike(points, swell(points), queries,
                                              "--degree 2 --write interval", "interval"),
                           swell(queries))
        error = rms(self.predict(points, swell(points), queries) - swell(queries))
        for ranks in 1, 3:
            found = self.run_on("validate", points, swell(points), queries, ranks=ranks)
            self.assertLess(abs(np.log(found["expected_rmse"] / error)), np.log(1.5))
        self.assertIn(f"at the queries: {found['expected_rmse']:.4g}", self.log.stdout)

    def test_the_error_over_the_hull_is_that_on_a_grid(self):
        points = np.vstack([lattice([0, 1], [0, 1]), self.random.random((2000, 2)) ** 2])
        values = self.random.normal(size=len(points)) * (0.2 + points[:, 0])
        found = [self.run_on("validate", points, values, None, options)["expected_rmse"]
                 for options in ("", "--grid 50")]
        np.testing.assert_allclose(found[0], found[1], 0.1)

    def offset_tracks(self, count):
        """Points, values and labels on random lines that each have an offset of their own."""
        labels = np.repeat(np.arange(count), 80)
        starts, ends = self.random.random((2, count, 2))[:, labels]
        points = starts + self.random.random((len(labels), 1)) * (ends - starts)
        return points, swell(points) + 0.2 * self.random.normal(size=count)[labels], labels

    def test_groups_show_the_offsets_of_tracks(self):
        points, values, labels = self.offset_tracks(400)
        new = labels >= 100
        known = points[~new], values[~new], points[new]
        found = self.predict_alike(*known, "--write interval --groups /track", "interval",
                                   track=labels[~new])
        self.assert_covers(found, values[new])
        self.barynet("train --samples s.h5 --groups /track --output m.h5")
        self.barynet("predict --model m.h5 --queries q.h5 --write interval --output r.h5", 2)
        np.testing.assert_allclose(self.dataset("r.h5", "interval")[:, 0], found["interval"], 1e-6)

    def test_validate_leaves_each_group_out_whole(self):
        points, values, labels = self.offset_tracks(5)
        found = self.run_on("validate", points, values, None, "--groups /track --scale none", 3,
                            track=labels)["values"]
        for label in range(5):
            own = labels == label
            np.testing.assert_allclose(
                found[own], self.predict(points[~own], values[~own], points[own], "--scale none"),
                atol=1e-10)
        self.save_hdf5("s.h5", points=points, values=values, track=0 * labels)
        self.refused("validate --samples s.h5 --groups /track", "one group", ranks=2)

    def test_a_target_of_one_group_still_gets_intervals(self):
        points, values, labels = self.offset_tracks(5)
        both = np.c_[values, np.where(labels == 0, values, np.nan)]
        found = self.run_on("predict", points, both, points[:9] + 1e-3,
                            "--write interval --groups /track", track=labels)
        self.assertTrue(np.all(found["interval"] > 0))

    def test_long_labels_do_not_merge_groups(self):
        points, values, labels = self.offset_tracks(5)
        short = self.run_on("validate", points, values, None, "--groups /track", track=labels)
        long_labels = labels.astype(int) + 202401010000000000
        rows = zip(*points.T, values, long_labels)
        self.save("s.csv", "x,y,v,id\n" + "".join("%.17g,%.17g,%.17g,%d\n" % row for row in rows))
        self.barynet("validate --samples s.csv --groups id --output r.h5")
        np.testing.assert_allclose(self.dataset("r.h5", "values")[:, 0], short["values"], 0, 1e-10)
        self.save_hdf5("s.h5", points=points, values=values, track=long_labels)
        self.refused("validate --samples s.h5 --groups /track", "16 digits", ranks=2)

    def test_a_new_value_at_a_repeated_site_is_covered(self):
        points = np.repeat(self.random.random((100, 2)), 10, 0)
        values, again = swell(points) + self.random.normal(0, 0.1, (2, 1000))
        self.assert_covers(
            self.predict_alike(points, values, points, "--write interval", "interval"), again)

    def test_lucky_trials_along_lines_do_not_hide_the_curvature_across_them(self):
        points = lattice(np.linspace(0, 1, 300), np.linspace(0, 1, 12))
        queries = self.random.random((500, 2))
        found = self.run_on("predict", points, np.sin(12 * points[:, 1]), queries,
                            "--basis delaunay --write interval")
        errors = np.abs(found["values"] - np.sin(12 * queries[:, 1]))
        self.assertGreater(np.mean(errors < 3 * found["interval"]), 0.9)

    def test_a_plane_gets_tiny_widths_in_any_order(self):
        points, queries = self.random.random((600, 2)), self.random.uniform(0.2, 0.8, (200, 2))
        widths = self.predict_alike(points, affine(points), queries, "--write interval", "interval")
        self.assertLess(widths["interval"].max(), 1e-10)

    def test_widths_follow_the_weighted_mean_of_repeats(self):
        sites, queries = self.random.random((600, 2)), self.random.uniform(0.1, 0.9, (1000, 2))
        # Rows of no account that lie 1 above the plane err by 1. About the plain mean, none would.
        values = np.concatenate([affine(sites), affine(sites) + 1])
        found = self.predict_alike(np.tile(sites, (2, 1)), values, queries,
                                   "--write interval --sample-weights /w", "interval",
                                   w=np.repeat([1, 1e-9], 600))
        np.testing.assert_allclose(np.median(found["interval"]), 1, 0.1)

    def test_weights_are_refused_where_they_would_not_give_the_result(self):
        self.save_plane()
        for options in "--time 0.5", "--coefficients asymptotic":
            self.refused(f"predict --samples s.h5 --grid 3 --write weights --output o.h5 {options}",
                         "weights give the result only", ranks=2)


@needs_data
class RealData(SurfaceTest):
    def load(self, name):
        rows = np.loadtxt(DATA / f"{name}.csv.gz", delimiter=",", skiprows=1)
        return rows[:, :2], *rows[:, 2:].T

    def test_clouds_in_a_satellite_image(self):
        (points, values), (queries, truths) = self.load("heaton.train"), self.load("heaton.test")
        errors = [rms(self.predict(points, values, queries, f"--degree {degree}") - truths)
                  for degree in (1, 2, 5)]
        self.barynet("tune --samples s.h5 --output tuned.ini")
        errors.append(rms(self.predict(points, values, queries, "--config tuned.ini") - truths))
        self.assertLess(max(errors), 1.2 * errors[0])
        expected = self.run_on("validate", points, values, queries)["expected_rmse"]
        self.assertLess(abs(np.log(expected / errors[0])), np.log(1.5))
        for decimals in 5, 7, 9, 12:
            self.assert_covers(self.run_on("predict", points.round(decimals), values,
                                           queries.round(decimals), "--write interval"), truths)

    def test_ship_tracks_held_out_whole(self):
        points, depths, tracks = self.load("ship")
        errors = {degree: np.empty_like(depths) for degree in (1, 3)}
        widths = np.empty_like(depths)
        for fold in range(5):
            out = tracks % 5 == fold
            known = points[~out], depths[~out], points[out]
            found = self.run_on("predict", *known, "--write interval --groups /track",
                                track=tracks[~out])
            errors[1][out], widths[out] = found["values"] - depths[out], found["interval"]
            errors[3][out] = self.predict(*known, "--degree 3") - depths[out]
        self.assertLess(rms(errors[3]), 1.2 * rms(errors[1]))
        self.assert_covers({"values": errors[1], "interval": widths}, 0)

    def test_an_airfoils_flow_stays_in_range(self):
        (points, values), (queries, _) = self.load("rae2822.nodes"), self.load("rae2822.cells")
        for degree in range(2, 6):
            found = self.predict(points, values, queries, f"--degree {degree}")
            self.assertLess(max(found.max() - values.max(), values.min() - found.min()),
                            0.1 * np.ptp(values))
