"""train, predict, validate and info under --method sigma-pi."""

import itertools
import shutil
from pathlib import Path

import numpy as np

from support import DATA, ProgramTest, needs_data, table

TRAIN = "train --method sigma-pi --samples s.csv --output m.h5"
PREDICT = "predict --model m.h5 --queries q.csv"
VALIDATE = "validate --method sigma-pi --samples s.csv"
NETWORKS = ["committee", "neuron", "chain", "layered", "window"]
STORED_MODEL = Path(__file__).with_name("sigma_pi_format_1.h5")
HEADER = "odor,size,doors,mass,class,price"


def rule_rows():
    """Every combination of four inputs, with a class and a number that follow from them."""
    for odor, size, doors, mass in itertools.product(
            ["almond", "foul", "none", "?"], ["narrow", "wide"], [2, 3, "5more"], range(10)):
        edible = odor == "none" and size != "narrow"
        label = "edible" if edible else "risky" if mass > 6 and doors != 2 else "poisonous"
        yield odor, size, doors, mass / 4, label, 2.5 * edible - mass // 4


class SigmaPiTest(ProgramTest):
    def save_rows(self, name, header, rows):
        self.save(name, "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")

    def stored(self):
        arrays = {}

        def add(path, item):
            if hasattr(item, "shape"):
                arrays[path] = item[...].tolist()
        with self.hdf5("m.h5") as file:
            file["sigma_pi"].visititems(add)
        return arrays

    def assert_follows_rules(self, result):
        self.assertEqual(result["class_predicted"], result["class"])
        np.testing.assert_allclose(result["price_predicted"], result["price"], atol=1e-12)


class Networks(SigmaPiTest):
    def test_each_fits_exactly_whatever_the_ranks_and_row_order(self):
        rows = list(rule_rows())
        self.save_rows("q.csv", HEADER, rows)
        for network in NETWORKS:
            with self.subTest(network):
                models = []
                for ranks in (1, 3):
                    self.random.shuffle(rows)
                    self.save_rows("s.csv", HEADER, rows)
                    self.barynet(f"{TRAIN} --targets class,price --network {network} --products 2",
                                 ranks)
                    models.append(self.stored())
                self.assertEqual(*models)
                done = self.barynet(PREDICT, 3 if network == "window" else 1)
                self.assert_follows_rules(table(done.stdout))
                self.assertIn("accuracy 100.00%, 240 right of 240", done.stderr)

    def test_parity_on_eight_bits(self):
        bits = np.array(list(itertools.product([0, 1], repeat=8)))
        self.save_hdf5("s.h5", points=bits, values=bits.sum(axis=1) % 2)
        for options in ("", "--numbers raw --network chain", "--numbers raw --ring 2"):
            self.barynet(f"train --method sigma-pi --samples s.h5 --output m.h5 {options}")
            self.barynet("predict --model m.h5 --queries s.h5 --output r.h5")
            np.testing.assert_array_equal(self.dataset("r.h5", "values").T[0], bits.sum(axis=1) % 2)
        self.assertEqual(len(self.stored()["1/weights"]), 8)

    def test_raw_numbers_give_the_polynomial(self):
        self.save("s.csv", "a,b,y\n2,3,-9\n0,7,5\n4,0,13\n0,0,5\n")
        self.barynet(f"{TRAIN} --numbers raw --ring integers")
        result = table(self.barynet("predict --model m.h5 --grid 3x3 --bounds 0:10").stdout)
        a, b = result["a"], result["b"]
        np.testing.assert_array_equal(result["y"], 5 + 2 * a - 3 * a * b)
        self.save("q.csv", "a,b\n1,1\n1,1\n1e9,1e9\n")
        self.refused(f"{PREDICT} --output r.csv", "q.csv, data row 3", "overflows", ranks=3)
        self.assertNotIn("r.csv", self.files())

    def test_rows_that_cannot_be_fitted_are_named(self):
        for ranks, network in ((1, "neuron"), (3, "chain"), (1, "layered"), (1, "window")):
            raw = f"{TRAIN} --numbers raw --ring integers --network {network}"
            self.save("s.csv", "a,b,y\n0,0,1\n1,0,2\n0,1,3\n2,0,4\n")
            self.refused(raw, "s.csv, data rows 2 and 4", "zeros", ranks=ranks)
            self.save("s.csv", "a,b,y\n0,0,0\n2,0,3\n")
            self.refused(raw, "s.csv, data row 2", "no weight", ranks=ranks)
        self.assertEqual(self.files(), ["s.csv"])


class Columns(SigmaPiTest):
    def test_missing_unseen_and_respelt_categories(self):
        self.save("s.csv", "odor,doors,class\n" + "?,2,a\n,5more,a\nnone,2,b\nnone,5more,=c\n"
                  "foul,2,d\nfoul,5more,d\n")
        self.barynet(f"{TRAIN} --network neuron")
        self.save("q.csv", "Doors;Odor\n2;\n2.0;NONE\n5more;none\n7;foul\n")
        done = self.barynet(PREDICT, 3)
        self.assertEqual(table(done.stdout)["class"], ["a", "b", "'=c", "d"])
        self.assertEqual(list(table(done.stdout)["status"]), [0, 0, 0, 1])
        self.assertIn("not seen before (status 1): 1", done.stderr)

    def test_letter_case_splits_only_short_codes(self):
        self.save("s.csv", "level,gene,class\nlow,Aa,yes\nLow,aa,no\nhigh,Aa,No\nHIGH,aa,YES\n"
                  "low,Aa,yes\nhigh,Aa,no\n")
        self.save("q.csv", "level,gene\nLow,Aa\nlow,aa\nHIGH,Aa\nhigh,aa\n")
        for ranks in 1, 3:
            self.barynet(f"{TRAIN} --network neuron", ranks)
            result = table(self.barynet(PREDICT).stdout)
            self.assertEqual(result["class"], ["yes", "no", "no", "yes"])
            self.assertEqual(list(result["status"]), [0, 0, 0, 0])

    def test_equal_rows_take_the_majority_and_are_reported(self):
        self.save("s.csv", "x,class\nu,b\nu,a\nu,b\nv,a\nv,?\n")
        done = self.barynet(TRAIN, 3)
        self.assertIn("majority, which overrules 1 (data row 2)", done.stderr)
        self.assertIn("for want of a value: 1", done.stderr)
        self.save("q.csv", "x\nu\nv\n")
        self.barynet(f"{PREDICT} --output r.h5", 3)
        self.assertEqual(self.dataset("r.h5", "labels").tolist(), [[b"b"], [b"a"]])
        self.assertEqual(self.dataset("r.h5", "values").tolist(), [[1], [0]])

    def test_a_word_among_many_numbers_is_an_error(self):
        rows = [(f"{k} m" if k == 40 else k, "ab"[k % 2]) for k in range(50)]
        self.save_rows("s.csv", "depth,class", rows)
        self.refused(TRAIN, "s.csv, line 42", "depth", "40 m", ranks=3)

    def test_a_column_of_names_is_left_out(self):
        self.save_rows("s.csv", "name,x,class", [(f"n{k}", k, "ab"[k > 24]) for k in range(50)])
        self.assertIn('left out "name"', self.barynet(TRAIN).stderr)
        self.save("q.csv", "x\n3\n30\n")
        self.assertEqual(table(self.barynet(PREDICT).stdout)["class"], ["a", "b"])
        self.barynet(f"{TRAIN} --categories name")
        self.refused(PREDICT, "lacks the input")

    def test_whole_targets_are_classes_unless_told(self):
        self.save_rows("s.csv", "x,y", [(0, 10)] * 3 + [(0, 30)] + [(1, 30)] * 4)
        self.save("q.csv", "x\n0\n")
        for options, expected in (("", 10), ("--target-type numbers", 15)):
            self.barynet(f"{TRAIN} {options}")
            self.assertEqual(list(table(self.barynet(PREDICT).stdout)["y"]), [expected])

    def test_the_default_method_points_here(self):
        self.save("s.csv", "x,class\n1,a\n2,b\n")
        self.save("q.csv", "x\n1\n")
        self.refused("predict --samples s.csv --queries q.csv", "--method sigma-pi")
        self.refused("train --samples s.csv --targets class --output m.h5", "--method sigma-pi")
        self.refused("validate --samples s.csv --network neuron", "--method sigma-pi")


class Validate(SigmaPiTest):
    def test_reports_its_left_out_predictions_on_any_ranks(self):
        rows = [(*row[:4], self.random.choice([row[4], "risky"], p=[0.8, 0.2]))
                for row in rule_rows()]
        self.save_rows("s.csv", HEADER.removesuffix(",price"), rows)
        for network in ("committee", "neuron"):
            runs = [(self.barynet(f"{VALIDATE} --network {network} --output r.csv", ranks).stdout,
                     self.text("r.csv")) for ranks in (1, 3)]
            self.assertEqual(*runs)
            report, result = runs[0][0], table(runs[0][1])
            pairs = list(zip(result["class"], result["class_predicted"]))
            right = sum(truth == predicted for truth, predicted in pairs)
            self.assertTrue(120 < right < 216, right)  # Noise cannot be predicted once left out.
            self.assertIn(f"{right} right of 240", report)
            labels = sorted(set(result["class"]))
            self.assertEqual([line.split() for line in report.splitlines()[-3:]],
                             [[a, *(str(pairs.count((a, b))) for b in labels)] for a in labels])

    @needs_data
    def test_public_sets_unedited(self):
        for name, least in (("tic-tac-toe", 98), ("vote", 94), ("car", 97), ("kr-vs-kp", 99),
                            ("mushroom", 100), ("splice", 95)):
            report = self.barynet(f"validate --method sigma-pi --samples {DATA}/{name}.csv").stdout
            self.assertGreaterEqual(float(report.split("accuracy ")[1].split("%")[0]), least, name)


class ModelFiles(SigmaPiTest):
    def test_info_prints_the_products_and_a_deck_that_remakes_them(self):
        self.save_rows("s.csv", HEADER, rule_rows())
        self.barynet(f"{TRAIN} --inputs odor,size,doors,mass --targets class --network neuron")
        first = self.stored()
        self.save("deck.ini", self.barynet("info m.h5", 3).stdout)
        self.assertIn("30  odor = none AND size ≠ narrow → edible", self.text("deck.ini"))
        self.barynet("train --config deck.ini")
        self.assertEqual(self.stored(), first)

    def test_a_model_of_format_1_still_opens(self):
        """Trained on rule_rows with --targets class,price --network layered --products 2."""
        shutil.copy(STORED_MODEL, self.folder / "m.h5")
        self.save_rows("q.csv", HEADER, rule_rows())
        self.assert_follows_rules(table(self.barynet(PREDICT).stdout))

    def test_bad_models_are_refused_by_name(self):
        self.save_rows("q.csv", HEADER, rule_rows())
        model, whole = self.folder / "m.h5", STORED_MODEL.read_bytes()
        self.refused("predict --model q.csv --queries q.csv", "q.csv is not a barynet model")
        model.write_bytes(whole[:len(whole) // 2])
        self.refused(PREDICT, "m.h5", "truncated", ranks=3)
        model.write_bytes(whole)
        with self.hdf5("m.h5", "r+") as file:
            file["sigma_pi/1/factors"][0] = 10**6
        self.refused(PREDICT, "m.h5 is damaged")
        with self.hdf5("m.h5", "r+") as file:
            file["run"].attrs["format_version"] = 99
        self.refused(PREDICT, "m.h5 has model format 99")
        self.refused("info m.h5", "m.h5 has model format 99")

    def test_a_model_is_neither_text_nor_replaced_by_a_result(self):
        self.save("s.csv", "x,class\nu,a\nv,b\n")
        self.refused("train --method sigma-pi --samples s.csv --output m.csv", "NAME.h5")
        self.barynet(TRAIN)
        self.refused("predict --model m.h5 --queries s.csv --output m.h5 --overwrite", "m.h5")
