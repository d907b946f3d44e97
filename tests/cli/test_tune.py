"""barynet tune and barynet suggest, judged by what predict then gives."""

import re

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial.distance import cdist, pdist
from scipy.stats import qmc

from support import ProgramTest, affine, table


def rms(errors):
    return np.sqrt(np.mean(errors ** 2))


def waves(points):
    return np.sin(5 * points[:, 0]) * np.cos(4 * points[:, 1])


def peak(points):
    return np.exp(-400 * np.sum((points - [0.3, 0.6]) ** 2, axis=1)) + 0.2 * points[:, 0]


def choices(deck):
    return dict(re.findall(r"^(scale|degree|outside|channels) = (.*)$", deck, re.MULTILINE))


def errors(deck):
    return [float(x) for x in re.search(r"before (\S+), after (\S+)", deck).groups()]


class Tune(ProgramTest):
    def tuned(self, points, values, options="", ranks=1):
        self.save_hdf5("s.h5", points=points, values=values)
        self.barynet(f"tune --samples s.h5 --output t.ini {options}", ranks)
        return self.text("t.ini")

    def error(self, function, dimension, options="--config t.ini"):
        queries = self.random.random((5000, dimension))
        self.save_hdf5("q.h5", points=queries)
        self.barynet(f"predict {options} --queries q.h5 --output r.h5")
        return rms(self.dataset("r.h5", "values")[:, 0] - function(queries))

    def test_smooth_samples_get_a_high_degree_and_no_smoothing(self):
        points = self.random.random((2000, 2))
        deck = self.tuned(points, waves(points), "--basis delaunay")
        self.assertGreaterEqual(int(choices(deck)["degree"]), 4)
        self.assertEqual(choices(deck)["channels"], "all")
        self.assertLess(self.error(waves, 2), self.error(waves, 2, "--samples s.h5") / 20)

    def test_the_input_that_matters_is_stretched(self):
        def ridges(points):
            return np.sin(25 * points[:, 1]) + points[:, 0] * points[:, 2]

        points = self.random.random((1500, 3))
        deck = self.tuned(points, ridges(points), "--degree 1")
        scale = np.array(choices(deck)["scale"].split(","), dtype=float)
        self.assertGreater(scale[1], 4 * max(scale[0], scale[2]))
        self.assertLess(self.error(ridges, 3), self.error(ridges, 3, "--samples s.h5") / 2)

    def test_noise_is_smoothed_and_the_printed_errors_are_those_of_new_samples(self):
        points = self.random.random((20000, 2))
        deck = self.tuned(points, waves(points) + 0.1 * self.random.standard_normal(len(points)))
        self.assertLess(self.error(waves, 2), 0.015)
        # Linear interpolation adds half the noise's variance; a good fit adds almost none.
        np.testing.assert_allclose(errors(deck), [0.1 * np.sqrt(1.5), 0.1], rtol=0.05)

    def test_pure_noise_teaches_no_scale_and_repeats_do_not_flatter_the_error(self):
        points, values = self.random.random((300, 4)), self.random.standard_normal(300)
        deck = self.tuned(np.tile(points, (3, 1)), np.tile(values, 3), "--basis delaunay")
        self.assertEqual(choices(deck)["scale"], "none")
        self.assertGreater(min(errors(deck)), 0.7)

    def test_exact_targets_keep_the_plainest_options(self):
        points = self.random.random((200, 3))
        plain = {"scale": "none", "degree": "1", "outside": "near", "channels": "all"}
        self.assertEqual(choices(self.tuned(points, np.full(200, 7.0))), plain)
        exact = choices(self.tuned(points, affine(points)))
        self.assertEqual([exact[key] for key in ("degree", "outside", "channels")],
                         ["1", "extrapolate", "all"])

    def test_ranks_row_order_and_the_targets_unit_change_no_choice(self):
        points = self.random.random((3000, 2)) * [1, 30]
        for noise in (0, 0.2):
            values = np.column_stack([waves(points / [1, 300]), points[:, 0] ** 2])
            values += noise * self.random.standard_normal(values.shape)
            values[::7, 1] = np.nan
            deck = self.tuned(points, values)
            order = self.random.permutation(len(points))
            self.assertEqual(self.tuned(points[order], values[order], ranks=3), deck)
            self.assertEqual(*(choices(self.tuned(points, values * units, "--basis delaunay"))
                               for units in (1, [1e200, 1e-200])))

    def test_given_options_stay(self):
        points = self.random.random((400, 2))
        given = {"scale": "1,2", "degree": "2", "outside": "nan", "channels": "50"}
        options = " ".join(f"--{key} {value}" for key, value in given.items())
        self.assertEqual(choices(self.tuned(points, waves(points), options)), given)
        deck = self.tuned(points, waves(points), "--basis cover")
        self.assertIn("basis = cover", deck)
        self.assertEqual(choices(deck)["degree"], "1")

    def test_the_deck_serves_from_any_folder_with_the_columns_that_were_tuned(self):
        points = self.random.random((300, 2))
        weights = np.arange(300) % 10
        self.save_csv("s.csv", "depth,y,x,w", np.where(weights > 0, affine(points), 1e6),
                      points[:, 1], points[:, 0], weights)
        self.save("decks/q.csv", "x,y\n0.5,0.25\n")
        done = self.barynet("tune --samples s.csv --inputs x,y --targets depth --sample-weights w "
                            "--output decks/t.ini")
        self.assertLess(errors(done.stderr)[1], 1e-9)
        result = table(self.barynet("predict --config decks/t.ini --queries decks/q.csv").stdout)
        np.testing.assert_allclose(result["depth"], [4])
        self.assertIn(self.text("decks/t.ini"), self.barynet("info decks/t.ini").stdout)
        self.barynet("validate --config decks/t.ini")
        self.barynet("suggest --config decks/t.ini --count 1")

    def test_only_an_unedited_deck_is_replaced(self):
        points = self.save_plane()
        deck = self.tuned(points, waves(points))
        self.assertEqual(self.barynet("tune --samples s.h5").stdout, deck)
        self.barynet("tune --samples s.h5 --output t.ini")
        self.save("t.ini", deck + "grid = 40\n")
        self.refused("tune --samples s.h5 --output t.ini", "t.ini exists", "--overwrite")
        self.assertEqual(self.text("t.ini"), deck + "grid = 40\n")
        self.barynet("tune --samples s.h5 --output t.ini --overwrite")
        self.assertEqual(self.text("t.ini"), deck)

    def test_refusals(self):
        self.save_plane(10)
        self.refused("tune --samples s.h5 --output t.ini", "at least 20", ranks=2)
        self.refused("tune --samples s.h5 --output t.h5", "a deck is text")
        self.refused("tune --samples s.h5 --channels s.h5", "not a file")
        self.save_hdf5("s.h5", points=np.ones((50, 2)), values=np.arange(50.0))
        self.refused("tune --samples s.h5", "too few distinct points")
        self.assertEqual(self.files(), ["s.h5"])


class Suggest(ProgramTest):
    def suggested(self, points, values, options, ranks=1):
        self.save_hdf5("s.h5", points=points, values=values)
        self.barynet(f"suggest --samples s.h5 --output new.h5 {options}", ranks)
        return self.dataset("new.h5", "points")

    def test_eight_rounds_reach_a_tenth_of_sobols_error(self):
        sobol = qmc.Sobol(2, seed=1).random(1024)
        points = sobol[:200]
        for _ in range(8):
            points = np.vstack([points, self.suggested(points, peak(points), "--count 100")])
        queries = 0.05 + 0.9 * self.random.random((20000, 2))
        ours, even = (rms(LinearNDInterpolator(x, peak(x))(queries) - peak(queries))
                      for x in (points, sobol[:1000]))
        self.assertLess(ours, even / 10)

    def test_a_narrow_feature_among_dense_samples_is_found(self):
        points = self.random.random((100000, 2))
        values = np.exp(-np.sum((points - [0.7, 0.2]) ** 2, axis=1) / 0.003 ** 2)
        places = self.suggested(points, values, "--count 5")
        self.assertLess(cdist(places, [[0.7, 0.2]]).max(), 0.015)

    def test_places_are_apart_and_within_the_bounds(self):
        points = self.random.random((100, 2))
        places = self.suggested(points, np.ones(100), "--count 40 --bounds 0.5:2,0:1")
        self.assertEqual(places.shape, (40, 2))
        self.assertTrue(np.all((places >= [0.5, 0]) & (places <= [2, 1])))
        self.assertGreater(min(pdist(places).min(), cdist(places, points).min()), 0.1)

    def test_samples_on_a_line_get_places_off_it(self):
        points = np.repeat(np.linspace(0, 1, 30)[:, None], 2, axis=1)
        places = self.suggested(points, points[:, 0] ** 2, "--count 4")
        off = np.abs(places[:, 0] - places[:, 1])
        self.assertGreater(off.min(), 0.05)
        self.assertGreater(off.max(), 0.5)

    def test_ranks_and_row_order_change_nothing(self):
        lattice = np.indices((20, 20)).reshape(2, -1).T / 19
        for points in (lattice, self.random.random((60, 1)), self.random.random((300, 7))):
            values = np.sum((points - 0.5) ** 2, axis=1)
            order = self.random.permutation(len(points))
            np.testing.assert_allclose(
                self.suggested(points[order], values[order], "--count 20", ranks=3),
                self.suggested(points, values, "--count 20"), atol=1e-12)

    def test_csv_has_the_inputs_names_and_replaces_only_its_own_kind(self):
        points = self.random.random((50, 2))
        self.save_csv("s.csv", "east,north,depth", points, waves(points))
        for _ in range(2):
            self.barynet("suggest --samples s.csv --count 3 --output new.csv")
        self.assertEqual(list(table(self.text("new.csv"))), ["east", "north", "suggestion"])
        result = table(self.barynet("predict --samples s.csv --queries new.csv").stdout)
        self.assertEqual(len(result["depth"]), 3)
        self.save("q.csv", "east,north\n1,2\n")
        self.refused("suggest --samples s.csv --count 3 --output q.csv", "--overwrite")

    def test_refusals(self):
        self.save_plane()
        self.refused("suggest --samples s.h5", "--count")
        self.refused("suggest --samples s.h5 --count 1e6", "100000")
        self.refused("suggest --samples s.h5 --count 2 --bounds 0.5:0.5", "only 1", ranks=2)
        self.save_hdf5("s.h5", points=np.ones((5, 2)), values=np.arange(5.0))
        self.refused("suggest --samples s.h5 --count 2", "two or more")
