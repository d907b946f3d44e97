"""Longitudes and latitudes, against SciPy's convex hull and closed forms."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls
from scipy.sparse import csr_matrix
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from support import ProgramTest, table

RADIUS = 6371.0088


def unit(degrees):
    lon, lat = np.radians(degrees[:, :2]).T
    return np.c_[np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]


def degrees_of(vectors):
    x, y, z = vectors.T
    return np.degrees(np.c_[np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])


def field(degrees):
    x, y, z = unit(degrees).T
    return np.sin(2 * x + y) + np.cos(3 * z) * y + z


def mesh(lon, lat):
    return np.stack(np.meshgrid(lon, lat), -1).reshape(-1, 2).astype(float)


def hull_weights(points, queries):
    """Each query's weights on the facet that its ray leaves the unit vectors' hull by."""
    vectors = unit(points)
    hull = ConvexHull(vectors)
    facets = hull.simplices[hull.equations[:, 3] < -1e-13]
    multiples = np.einsum("fji,qj->qfi", np.linalg.inv(vectors[facets]), unit(queries))
    best = multiples.min(axis=2).argmax(axis=1)
    weights = np.zeros((len(queries), len(points)))
    for row, facet in enumerate(best):
        own = multiples[row, facet]
        weights[row, facets[facet]] = own / own.sum() if own.min() > -1e-12 else np.nan
    return weights


class SphereTest(ProgramTest):
    def scattered(self, count):
        return degrees_of(self.random.normal(size=(count, 3)))

    def region(self, count, lon=(160, 200), lat=(30, 60)):
        return np.c_[self.random.uniform(*lon, count), self.random.uniform(*lat, count)]

    def run_on(self, points, values, queries, options="", ranks=1, command="predict"):
        names = ",".join(["lon", "lat", "h"][:points.shape[1]])
        self.save_csv("s.csv", names + ",v", points, values)
        if queries is not None:
            self.save_csv("q.csv", names, queries)
            options += " --queries q.csv"
        self.log = self.barynet(f"{command} --samples s.csv --output r.h5 {options}", ranks).stderr
        return self.result("values")

    def result(self, name):
        return self.dataset("r.h5", name).squeeze()

    def weights(self, points, queries, options="", **run):
        self.run_on(points, field(points), queries, "--write weights " + options, **run)
        parts = [self.result(f"weights/{name}") for name in ("data", "indices", "indptr")]
        return csr_matrix(tuple(parts), shape=(len(parts[2]) - 1, len(points))).toarray()


class Triangles(SphereTest):
    def test_they_are_the_facets_of_the_convex_hull(self):
        poles = [[0, 90], [77, 90], [0, -90], [180, 0], [-180, 0]]
        for points, queries in ((self.scattered(500), np.r_[self.scattered(300), poles]),
                                (self.scattered(6), self.scattered(200)),
                                (self.region(300), self.region(300, (150, 210), (25, 65))),
                                (self.region(200, (0, 360), (70, 90)), self.scattered(300))):
            expected = hull_weights(points, queries)
            inside = ~np.isnan(expected).any(axis=1)
            found = self.weights(points, queries)
            assert_array_equal(self.result("status"), ~inside)
            assert_allclose(found[inside], expected[inside], atol=1e-10)
            chords = np.sum((unit(queries)[:, None] - unit(points)) ** 2, axis=2) * RADIUS ** 2
            assert_allclose(self.result("bound")[inside],
                            (expected * chords).sum(axis=1)[inside] / 2, rtol=1e-9)

    def test_a_survey_of_a_few_metres_keeps_its_digits(self):
        points = self.region(400, (10, 10.0001), (50, 50.0001))
        queries = self.region(300, (10.00002, 10.00008), (50.00002, 50.00008))
        self.run_on(points, 1e4 * (points @ [2, 3] - 170), queries)
        assert_allclose(self.result("values"), 1e4 * (queries @ [2, 3] - 170), atol=1e-6)

    def test_project_takes_the_nearest_point_of_the_spherical_hull(self):
        for points in (self.region(100), mesh(np.arange(0, 41, 10), np.arange(-20, 21, 5))):
            queries = self.scattered(300)
            found = self.weights(points, queries, "--outside project --basis delaunay")
            for query, weights in zip(unit(queries), found):
                foot = nnls(unit(points).T, query)[0] @ unit(points)
                if not foot.any():
                    foot = unit(points)[np.argmax(unit(points) @ query)]
                own = weights @ unit(points)
                assert_allclose(own / np.linalg.norm(own), foot / np.linalg.norm(foot), atol=1e-9)
        # Along a meridian, only neighbours share a query.
        found = self.weights(points, np.array([[-3, 7.0], [0, -12]]),
                             "--outside project --basis delaunay")
        self.assertEqual([sorted(points[row > 1e-12, 1]) for row in found], [[5, 10], [-15, -10]])
        assert_array_equal(self.result("status"), [1, 0])

    def test_leaving_out_is_predicting_without_the_sample(self):
        for points in (self.scattered(40), self.region(40)):
            values = field(points)
            found = self.run_on(points, values, None, "--outside nan", command="validate")
            expected = [hull_weights(np.delete(points, i, 0), points[[i]])[0] @ np.delete(values, i)
                        for i in range(len(points))]
            assert_allclose(found, expected, atol=1e-10)

    def test_rows_at_a_pole_or_a_turn_apart_are_repeats(self):
        points = np.r_[self.scattered(50),
                       [[0, 90], [123.4, 90], [0.1, 7], [360.1, 7], [-359.9, 7]]]
        values = np.r_[np.zeros(50), 1, 3, 4, 5, 9]
        assert_allclose(self.run_on(points, values, np.array([[-50, 90], [720.1, 7]])), [2, 6])
        self.assertIn("merged 3 repeated", self.log)

    def test_twins_keep_their_values(self):
        points = self.scattered(200)
        middles = degrees_of(unit(points[:-1]) + unit(points[1:]))
        bases = ("--basis delaunay", "--basis natural")
        alone = np.array([self.run_on(points, field(points), np.r_[points, middles], options)
                          for options in bases])
        for gap in (1e-13, 1e-10):
            twins = np.r_[points, points + gap * self.random.normal(size=points.shape)]
            asked = np.r_[twins, middles]
            linear, natural = (self.run_on(twins, field(twins), asked, options)[200:]
                               for options in bases)
            assert_allclose(linear, alone[0], atol=1e-8)
            # Beside the closest twins, natural neighbours give way to triangles.
            assert_allclose(abs(natural - alone).min(axis=0), 0, atol=1e-8)

    def test_ties_fall_alike_in_any_row_order_and_on_any_ranks(self):
        points = mesh(np.arange(0, 361, 15), np.arange(-90, 91, 15))
        values, queries = field(points), self.scattered(500)
        order = self.random.permutation(len(points))
        for options in ("--basis delaunay", "--basis delaunay --degree 3"):
            first = self.run_on(points, values, queries, options)
            assert_array_equal(self.result("status"), 0)
            assert_allclose(self.run_on(points[order], values[order], queries, options, 3), first,
                            atol=1e-12)

    def test_split_samples_give_the_answers_of_one_rank(self):
        centres = self.random.normal(size=(6, 3))
        clusters = degrees_of(self.random.normal(np.repeat(centres, 300, 0), 0.02))
        for points in (clusters, self.region(2000), mesh(np.arange(0, 90, 2), np.arange(-9, 70, 2)),
                       mesh(np.arange(0, 360, 1.5), [60, 61, 62]), self.scattered(5)):
            values = self.random.random(len(points))
            queries = np.r_[self.scattered(500), points[::3] + [0.3, 0.1]]
            for options, asked, command in (("--outside project", queries, "predict"),
                                            ("--degree 2", queries, "predict"),
                                            ("--outside project", None, "validate")):
                options += " --basis delaunay --copy-limit 0"
                alone = self.run_on(points, values, asked, options, 1, command)
                status = self.result("status")
                assert_allclose(self.run_on(points, values, asked, options, 4, command), alone,
                                atol=1e-11, err_msg=f"{len(points)} {command} {options}")
                assert_array_equal(self.result("status"), status)
            self.assertLess(self.result("run/samples_held").max(), 0.6 * len(points) + 5)

    def test_a_transect_is_interpolated_along_itself(self):
        along = np.sort(self.random.random(200))
        asked = np.linspace(0.1, 0.9, 50)
        turn = Rotation.from_euler("xz", [50, 170], degrees=True)
        for place in (lambda t: np.c_[179.99 + 0.03 * t, 40 + 0.02 * t],
                      lambda t: degrees_of(turn.apply(np.c_[np.cos(t), np.sin(t), 0 * t]))):
            found = self.run_on(place(along).round(7), np.sin(9 * along), place(asked))
            assert_allclose(found, np.sin(9 * asked), atol=0.03)


class Surfaces(SphereTest):
    methods = ("--degree 0", "--degree 1", "--degree 3", "--degree 2 --outside extrapolate",
               "--outside project",
               "--basis kriging --covariance matern52,nugget=0.001,lengths=2000")

    def test_no_rotation_changes_a_value(self):
        turn = Rotation.random(random_state=2)
        for points, queries in ((self.scattered(800), self.scattered(300)),
                                (self.region(600), self.region(300, (150, 210), (25, 65)))):
            values = field(points) + 0.01 * self.random.normal(size=len(points))
            turned = [degrees_of(turn.apply(unit(each))) + [720, 0] for each in (points, queries)]
            for options in self.methods:
                options += " --neighbours 30" * ("kriging" in options)
                assert_allclose(self.run_on(turned[0], values, turned[1], options),
                                self.run_on(points, values, queries, options), atol=1e-10,
                                rtol=0, err_msg=options)

    def test_degree_r_has_order_r_plus_one_at_the_poles_too(self):
        caps = np.r_[self.region(300, (0, 360), (80, 90)), self.region(300, (0, 360), (-90, -80))]
        queries = np.r_[caps, self.scattered(600)]
        coarse, fine = self.scattered(2000), self.scattered(32000)
        for degree in range(1, 6):
            errors = [abs(self.run_on(points, field(points), queries, f"--degree {degree}")
                          - field(queries)).reshape(2, -1).mean(axis=1)
                      for points in (coarse, fine)]
            self.assertGreater(min(np.log(errors[0] / errors[1]) / np.log(4)), degree + 0.6)

    def test_gradients_are_per_degree(self):
        points, queries = self.region(500), self.region(200, (150, 210), (25, 65))
        steps = 1e-5 * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
        for options in (*self.methods[1:5], "--basis kriging"):
            found = self.run_on(points, field(points) + np.cos(points[:, 0]) / 50,
                                (queries + steps[:, None]).reshape(-1, 2),
                                options + " --write gradients").reshape(5, -1)
            differences = (found[1::2] - found[2::2]).T / 2e-5
            assert_allclose(self.result("gradients")[:200], differences, rtol=1e-4, atol=1e-6,
                            err_msg=options)

    def test_intervals_cover_and_kriging_measures_in_km(self):
        points, queries = self.scattered(1500), self.scattered(2000)
        noisy = [field(each) + 0.05 * self.random.normal(size=len(each))
                 for each in (points, queries)]
        for options in ("", "--basis kriging --neighbours 40"):
            errors = self.run_on(points, noisy[0], queries, options + " --write interval")
            errors -= noisy[1]
            self.assertTrue(0.85 < np.mean(abs(errors) <= self.result("interval")) < 0.95)
        self.assertLess(errors.std(), 0.06)
        self.assertRegex(self.log, r"lengths=\d{4,5}\n")

    def test_reach_is_in_km(self):
        points = np.array([[179.5, 0], [10, 80], [-60, -30], [100, -45], [50, 3.3]])
        queries = np.array([[-179.61, 0], [-179.59, 0], [15.1, 80], [15.3, 80]])
        self.run_on(points, field(points), queries, "--reach 100")
        assert_array_equal(self.result("status") == 3, [False, True, False, True])


class Degrees(SphereTest):
    def test_a_grid_is_multilinear_and_wraps_over_the_seam_and_the_poles(self):
        points = mesh(np.arange(5, 360, 10), np.arange(-85, 90, 10))
        values = self.random.random(len(points))
        nodes = values.reshape(18, 36)
        found = self.run_on(points, values, np.array([[0, 0], [-720, 0], [5, 90], [-170, -90]]))
        assert_allclose(found, [nodes[8:10, [0, -1]].mean()] * 2
                        + [nodes[-1, [0, 18]].mean(), nodes[0, [0, 1, 18, 19]].mean()])
        assert_array_equal(self.result("status"), 0)
        queries = self.scattered(500)
        assert_allclose(self.run_on(points, field(points), queries, "--degree 3"), field(queries),
                        atol=0.01)

    def test_a_column_of_floats_a_turn_away_is_the_same_column(self):
        points = mesh(np.float32(0.6 + 1.2 * np.arange(301)), np.arange(-85, 90, 10))
        queries = np.array([[100, 89], [0.6, 0], [-20, -88]])
        assert_allclose(self.run_on(points, field(points), queries, "--degree 3"), field(queries),
                        atol=0.01)
        assert_array_equal(self.result("status"), 0)

    def test_a_grid_that_thins_towards_the_poles_gets_triangles(self):
        points = np.r_[mesh(np.arange(0, 360, 5), np.arange(-85, 90, 5)), [[0, 90], [0, -90]]]
        queries = np.array([[100, 87], [-60, -88], [33, 21]])
        assert_allclose(self.run_on(points, field(points), queries), field(queries), atol=0.02)

    def test_a_regional_grid_ends_where_it_ends(self):
        points = mesh(np.r_[340:360:5, 0:21:5], np.arange(40, 61, 5))
        signed = (points[:, 0] + 180) % 360 - 180
        found = self.run_on(points, signed, np.array([[-2, 44], [358, 44], [12, 50], [30, 50]]))
        assert_allclose(found, [-2, -2, 12, 20])
        assert_array_equal(self.result("status"), [0, 0, 0, 1])

    def test_longitude_wraps_beside_a_third_input(self):
        points, queries = (np.c_[self.scattered(count), self.random.random(count)]
                           for count in (3000, 100))
        queries[:, 0] = self.random.uniform(175, 185, 100)
        found = self.run_on(points, field(points), queries)
        assert_allclose(self.run_on(points, field(points), queries - [360, 0, 0]), found, atol=1e-9)
        shifted = self.run_on(points + [180, 0, 0], field(points), queries + [180, 0, 0])
        assert_allclose(shifted, found, atol=1e-9)

    def test_kriging_wraps_beside_a_third_input(self):
        points, queries = (np.c_[self.scattered(count), self.random.random(count)]
                           for count in (1100, 50))
        found = self.run_on(points, field(points), queries + [360, 0, 0],
                            "--basis kriging --covariance matern52,lengths=90:90:5")
        assert_allclose(found, field(queries), atol=0.05)

    def test_what_stays_planar_says_so(self):
        points, queries = self.region(60), self.region(20)
        planar = self.run_on(points, field(points), queries, "--sphere none --scale none")
        assert_array_equal(self.run_on(points, field(points), queries, "--scale none"), planar)
        self.assertIn("stay planar, as --scale is given", self.log)
        self.run_on(points, field(points), queries, "--basis patch")
        self.assertIn("stay planar", self.log)
        self.run_on(points * 100, field(points), queries)
        self.assertIn("cannot be degrees", self.log)
        self.refused("predict --samples s.csv --grid 3 --sphere lon,lat", "latitudes", "sample 1")
        self.refused("predict --samples s.csv --grid 3 --sphere lon,y", "'y'", ranks=2)

    def test_models_and_decks_keep_what_was_settled(self):
        points, queries = self.region(300), self.region(50) - [360, 0]
        expected = self.run_on(points, field(points), queries, "--degree 2")
        self.barynet("train --samples s.csv --degree 2 --output m.h5", 2)
        self.assertIn("sphere lon,lat", self.barynet("info m.h5").stdout)
        found = table(self.barynet("predict --model m.h5 --queries q.csv").stdout)
        assert_allclose(found["v"], expected, atol=1e-12)
        self.barynet("tune --samples s.csv --queries q.csv --output t.ini")
        self.assertIn("sphere = lon,lat", self.text("t.ini"))
        found = table(self.barynet("predict --config t.ini --queries q.csv").stdout)
        assert_allclose(found["v"], field(queries), atol=0.01)

    def test_suggestions_fill_a_gap_across_the_seam(self):
        points = self.scattered(600)
        points = points[unit(points)[:, 0] > -0.8]
        self.save_csv("s.csv", "lon,lat,v", points, field(points))
        found = table(self.barynet("suggest --samples s.csv --count 3").stdout)
        self.assertLess(unit(np.c_[found["lon"], found["lat"]])[0, 0], -0.8)
