"""Sweeps against closed forms and NumPy, their reruns and pieces, and the paper's tables."""

import os
import subprocess
import sys

import numpy as np
from scipy.integrate import quad
from scipy.interpolate import LinearNDInterpolator

from support import PROGRAM, ROOT, ProgramTest, launcher, table

PARABOLA = "sweep --function '3*x1^2' --bounds 1:3"


class SweepTest(ProgramTest):
    def sweep(self, arguments, ranks=1):
        return table(self.barynet(arguments, ranks).stdout)

    def saved(self, name):
        with self.hdf5(name) as file:
            return {name: data[...] for name, data in file["table"].items()}


class Errors(SweepTest):
    def test_table_1_has_the_errors_of_theory(self):
        done = self.barynet(f"sweep --config {ROOT}/input/paper-table-1.ini --output t.h5")
        self.assertIn("4.0000e-02", done.stdout)
        rows = self.saved("t.h5")
        trained = rows["coefficients"] == b"trained"
        h = rows["h"][trained]
        np.testing.assert_allclose(h, 2 / (rows["samples"][trained] - 1))
        np.testing.assert_allclose(rows["l1"][trained], h ** 2, rtol=1e-5)
        np.testing.assert_allclose(rows["l2"][trained], 0.6 ** 0.5 * h ** 2, rtol=1e-4)
        np.testing.assert_allclose(rows["h1"][trained] ** 2, 6 * h ** 2 + 0.6 * h ** 4, rtol=1e-4)
        np.testing.assert_allclose(rows["max"][trained], 0.75 * h ** 2, rtol=1e-6)
        np.testing.assert_allclose(rows["l1_order_h"][trained][1:], 2, rtol=1e-5)
        lag = quad(lambda x: 3 * x * x * np.log(3 * x * x) ** 2, 1, 3)[0] / 2e4
        np.testing.assert_allclose(rows["l1"][~trained][-1], lag, rtol=2e-3)

    def test_several_layers_run_both_modes_and_show_order_one(self):
        rows = self.sweep(f"{PARABOLA} --spacing 0.0005 --layers 1e3,1e4", ranks=2)
        self.assertEqual(rows["coefficients"], ["trained"] * 2 + ["asymptotic"] * 2)
        self.assertEqual(rows["l1"][0], rows["l1"][1])
        self.assertAlmostEqual(rows["l1_order_n"][3], 1, places=2)
        rows = self.sweep(f"{PARABOLA} --count 9 --layers 10,20 --coefficients asymptotic")
        self.assertEqual(rows["coefficients"], ["asymptotic"] * 2)

    def test_every_basis_has_order_two_on_irregular_samples(self):
        for basis in "delaunay", "nearest", "patch", "cover":
            with self.subTest(basis):
                rows = self.sweep("sweep --function '2+sin(5*x1)' --layout random "
                                  f"--count 1000,4000,16000 --basis {basis}")
                np.testing.assert_allclose(rows["l1_order_h"][1:], 2, atol=0.2)
                np.testing.assert_allclose(rows["h1_order_h"][1:], 1, atol=0.2)

    def test_slopes_by_differences_equal_the_simplices_own(self):
        own, by_differences = (self.sweep(f"{PARABOLA} --count 50 --basis {basis}")["h1"]
                               for basis in ("delaunay", "nearest"))
        np.testing.assert_allclose(by_differences, own, rtol=1e-6)

    def test_degree_r_has_order_r_plus_one(self):
        rows = self.sweep("sweep --function 'exp(x1)*sin(2*x2)' --spacing 0.02,0.01 --degree 1,2,3 "
                          "--quadrature 4096")
        np.testing.assert_array_equal(rows["degree"], [1, 1, 2, 2, 3, 3])
        self.assertTrue(np.all(rows["l1_order_h"][1::2] > [1.9, 2.9, 3.9]), rows["l1_order_h"])
        self.assertTrue(np.all(rows["h1_order_h"][1::2] > [0.9, 1.9, 2.9]), rows["h1_order_h"])

    def test_norms_in_the_plane_match_scipy_on_any_ranks(self):
        options = "--function 'sin(2*x1)*x2^2' --bounds 0:2,0:1 --count 300 --layout random"
        samples = self.sweep(f"generate {options}")
        linear = LinearNDInterpolator(np.c_[samples["x1"], samples["x2"]], samples["formula"])
        x, y = np.meshgrid((np.arange(800) + 0.5) / 400, (np.arange(400) + 0.5) / 400)
        error = np.abs(linear(x, y) - np.sin(2 * x) * y ** 2)
        one, three = (self.sweep(f"sweep {options} --outside nan", ranks) for ranks in (1, 3))
        np.testing.assert_allclose(one["l1"], np.nansum(error) / 400 ** 2, rtol=0.02)
        np.testing.assert_allclose(one["l2"], np.nansum(error ** 2) ** 0.5 / 400, rtol=0.05)
        for norm in "l1", "l2", "h1", "max":
            np.testing.assert_allclose(three[norm], one[norm], rtol=1e-10)

    def test_simpson_s_rule_is_the_same_on_any_ranks(self):
        arguments = f"{PARABOLA} --count 3,500 --layout clustered --basis cover"
        np.testing.assert_allclose(self.sweep(arguments, 3)["l1"], self.sweep(arguments)["l1"],
                                   rtol=1e-10)

    def test_time_is_measured_against_the_power(self):
        rows = self.sweep(f"{PARABOLA} --count 5 --time 0.5")
        self.assertLess(rows["max"][0], 1e-14)  # The root of 3x² is a line.

    def test_table_3_has_the_errors_of_theory_and_of_numpy(self):
        self.barynet(f"sweep --config {ROOT}/input/paper-table-3.ini --output t.h5")
        rows = self.saved("t.h5")
        rows = {name: data[rows["coefficients"] == b"trained"] for name, data in rows.items()}
        np.testing.assert_allclose(rows["barycentre"] / rows["h"] ** 2, 105, atol=5)
        np.testing.assert_allclose(rows["barycentre_order_h"][1:], 2, atol=0.1)
        np.testing.assert_allclose(rows["delaunay"] / rows["h"] ** 2, 105, atol=5)

        self.barynet("generate --function paper-800d --bounds 1:1.2 --count 3000 --output s.h5")
        points, values = self.dataset("s.h5", "points"), self.dataset("s.h5", "values")[:, 0]
        simplex = np.argsort(((points - 1.1) ** 2).sum(axis=1))[:801]
        weights = np.linalg.solve(np.c_[points[simplex] - 1.1, np.ones(801)].T, np.eye(801)[-1])
        middle = points[simplex].mean(axis=0)
        expected = {"centre": abs(weights @ values[simplex] - 400 * (1.1 + 1.1 ** 3)),
                    "barycentre": values[simplex].mean() - sum(middle[::2] + middle[1::2] ** 3),
                    "largest_coordinate": np.abs(weights).max()}
        for name, value in expected.items():
            np.testing.assert_allclose(rows[name][rows["h"] == 0.2], [value], rtol=1e-7)

    def test_mistakes_are_named(self):
        for arguments, phrase in [
                (f"{PARABOLA} --count 9 --layers 2,100", "--layers 4"),
                (f"{PARABOLA} --count 9,1", '"1"'),
                (f"{PARABOLA} --count 9 --piece 3/2", '"3"'),
                (f"{PARABOLA} --spacing 0.1 --side 1", "--count"),
                (f"{PARABOLA} --count 9 --side 1 --layout grid", "nearest simplex"),
                (f"{PARABOLA} --count 9 --output absent/t.h5", "absent"),
                ("sweep --function 'sqrt(x1)' --bounds -1:1 --count 9", "undefined"),
                ("sweep --function x1,x2 --count 9", "one formula"),
                ("sweep --merge absent.h5", "absent.h5")]:
            self.refused(arguments, phrase)


class Files(SweepTest):
    def test_a_rerun_skips_finished_cases_of_the_same_sweep_only(self):
        for name in "t.h5", "t.csv":
            with self.subTest(name):
                def rerun(options, ranks=1):
                    return self.barynet(f"{PARABOLA} {options} --output {name}", ranks)

                rerun("--count 5,9 --layers 10,100")
                again = rerun("--count 17,5,9 --layers 10,100", ranks=2)
                self.assertIn("skipping 8 finished", again.stderr)
                fresh = self.barynet(f"{PARABOLA} --count 5,9,17 --layers 10,100")
                self.assertEqual(again.stdout, fresh.stderr)
                other = rerun("--count 5 --layers 10 --basis cover --overwrite")
                self.assertNotIn("skipping", other.stderr)

    def test_another_study_is_not_replaced(self):
        self.barynet("sweep --function x1^3 --count 5 --output other.h5")
        for name in "t.h5", "t.csv":
            self.barynet(f"{PARABOLA} --count 5,9 --output {name}")
            before = (self.folder / name).read_bytes()
            for other in "sweep --function x1^3 --count 5", "sweep --merge other.h5":
                self.refused(f"{other} --output {name}", "another function", "--overwrite")
            self.assertEqual((self.folder / name).read_bytes(), before)

    def test_a_merge_names_the_pieces_that_are_missing_or_unfinished(self):
        sweep = "sweep --function 'x1 == 0.1 ? 1/0 : x1^2' --quadrature 1 --count 3,4,5,6,11"
        (self.folder / "pieces").mkdir()
        self.refused(f"{sweep} --piece 1/4 --output pieces/1.h5", "infinite")
        self.barynet(f"{sweep} --piece 3/4 --output pieces/3.h5")
        self.assertIn("incomplete: piece 1/4 lacks 1 case, piece 2/4 is missing, piece 4/4 is "
                      "missing;", self.barynet("sweep --merge pieces", 2).stderr)

    def array_task(self, task, tasks, options, status=0, **variables):
        slurm = {"SLURM_ARRAY_TASK_ID": task, "SLURM_ARRAY_TASK_MIN": min(tasks),
                 "SLURM_ARRAY_TASK_MAX": max(tasks), "SLURM_ARRAY_TASK_COUNT": len(tasks),
                 "BARYNET": PROGRAM, "BARYNET_LAUNCHER": "env", **variables}
        done = subprocess.run(["bash", ROOT / "jobs" / "sweep.slurm", "pieces", *options],
                              cwd=self.folder, capture_output=True, text=True,
                              env=os.environ | {name: str(value) for name, value in slurm.items()})
        self.assertEqual(done.returncode, status, done.stderr)

    def test_a_resubmitted_task_does_the_piece_that_it_had(self):
        options = ["--function", "paper-1d", "--count", "5,9,17"]
        for tasks in [0, 1, 2], [1, 2, 3]:
            for task in tasks:
                self.array_task(task, tasks, options)
            for piece, (task, samples) in enumerate(zip(tasks, [5, 9, 17]), 1):
                (self.folder / f"pieces/piece-{piece}.h5").unlink()
                self.array_task(task, [task], options, BARYNET_PIECES=3)
                self.assertEqual(list(self.saved(f"pieces/piece-{piece}.h5")["samples"]), [samples])
            self.array_task(2, [2], options, status=2)

    def test_cases_that_finished_before_a_failure_are_kept(self):
        arguments = "sweep --function 'x1 == 0.1 ? 1/0 : x1^2' --quadrature 1 --output t.h5"
        self.refused(f"{arguments} --count 4,11", "infinite")
        self.assertEqual(list(self.saved("t.h5")["samples"]), [4])

    def test_another_file_is_not_replaced(self):
        self.save("t.csv", "samples,h\n1,2\n")
        self.refused(f"{PARABOLA} --count 5 --output t.csv", "--overwrite")
        self.assertEqual(self.text("t.csv"), "samples,h\n1,2\n")

    def test_info_prints_the_table_and_a_deck_that_repeats_it(self):
        first = self.barynet(f"{PARABOLA} --count 5,9 --layers 10,100 --output t.h5")
        self.save("again.ini", self.barynet("info t.h5").stdout)
        self.assertIn("# " + first.stdout.splitlines()[2], self.text("again.ini"))
        again = self.barynet("sweep --config again.ini --output again.h5")
        self.assertEqual(again.stdout, first.stdout)
        self.assertIn("skipping 8", self.barynet("sweep --config again.ini").stderr)

    def test_the_array_script_s_pieces_merge_into_the_whole(self):
        options = ["--function", "franke", "--count", "25,81,289", "--quadrature", "500"]
        for task in range(4):
            self.array_task(task, range(4), options, BARYNET_LAUNCHER=" ".join(launcher(1)))
        whole = self.barynet(f"sweep {' '.join(options)}").stdout
        merged = self.barynet("sweep --merge pieces", ranks=2)
        self.assertEqual(merged.stdout, whole)
        self.assertNotIn("incomplete", merged.stderr)
        completed = self.barynet(f"sweep {' '.join(options)} --merge pieces/piece-2.h5")
        self.assertIn("skipping 1 ", completed.stderr)
        self.assertEqual(completed.stdout, whole)
        self.save("decks/join.ini", "merge = ../pieces/piece-1.h5, ../pieces\n")
        self.assertEqual(self.barynet("sweep --config decks/join.ini").stdout, whole)
        self.barynet(f"{PARABOLA} --count 5 --output pieces/other.csv")
        self.refused("sweep --merge pieces", "different sweeps")

    def test_each_picture_is_drawn(self):
        def plot(*arguments):
            return subprocess.run([sys.executable, ROOT / "jobs" / "plot.py", *arguments],
                                  cwd=self.folder, capture_output=True, text=True)

        self.save_plane()
        self.barynet(f"{PARABOLA} --count 5,9 --layers 10,100 --output t.h5")
        self.barynet("sweep --merge t.h5 --output t.csv")
        self.barynet("predict --samples s.h5 --grid 9x7 --output r.csv")
        self.barynet("predict --samples s.h5 --queries s.h5 --write xdmf --output r.h5")
        for picture, name, label in [("convergence", "t.h5", "$h^2$"), ("map", "r.csv", "x2"),
                                     ("surface", "t.csv", "layers N"), ("map", "r.h5", "x2")]:
            done = plot(picture, name, "--output", "p.svg")
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertIn(label, self.text("p.svg"))
        self.assertIn("not a sweep", plot("convergence", "r.csv").stderr)
