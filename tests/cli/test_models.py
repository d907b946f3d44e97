"""Saved simplex models, and checkpoints."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np

from support import ROOT, PROGRAM, ProgramTest, command, launcher, table

STORED = Path(__file__).with_name("simplex_format_1.h5")


class SavedModels(ProgramTest):
    def setUp(self):
        super().setUp()
        points = self.random.random((400, 2)) * [1, 50]
        points[390:] = points[:10]
        values = np.column_stack([np.sin(3 * points[:, 0]) + points[:, 1] / 50 - 1,
                                  np.exp(points[:, 0]), points[:, 1] ** 2])
        values += self.random.normal(0, 0.01, values.shape)
        values[::7, 1] = np.nan
        points[33, 0] = np.nan
        self.save_csv("s.csv", "x,y,a,b,c,w", points, values, self.random.integers(0, 5, 400))
        self.save_csv("q.csv", "y,x", self.random.uniform(-0.1, 1.1, (80, 2)) * [50, 1])

    def results(self, name):
        found = {}
        with self.hdf5(name) as file:
            file.visititems(lambda path, item: found.update({path: item[...]})
                            if isinstance(item, h5py.Dataset) and path[:4] != "run/" else None)
        return found

    def test_a_model_keeps_its_calibration(self):
        # The second has too many targets to be calibrated unasked.
        for targets, flag in [(3, ""), (120, "--write interval")]:
            points = self.random.random((300, 2))
            values = np.sin(3 * points @ self.random.random((2, targets)))
            values[self.random.random(values.shape) < 0.02] = np.nan
            self.save_hdf5("s.h5", points=points, values=values)
            self.barynet(f"train --samples s.h5 --output m.h5 --overwrite {flag}", ranks=2)
            with self.hdf5("m.h5") as file:
                self.assertNotIn("network/2", file)
                self.assertEqual(len(file["network/1/calibration"]), targets)
            common = "--grid 9 --write interval --overwrite"
            log = self.barynet(f"predict --samples s.h5 {common} --output direct.h5").stderr
            self.assertEqual(log.count("missing"), 1)
            self.barynet(f"predict --model m.h5 {common} --output saved.h5")
            np.testing.assert_allclose(self.dataset("saved.h5", "interval"),
                                       self.dataset("direct.h5", "interval"), rtol=1e-6)
        self.refused("train --samples s.h5 --output m.h5 --write gradients", "`interval`")

    def assert_same_results(self):
        direct, saved = self.results("direct.h5"), self.results("saved.h5")
        self.assertEqual(direct.keys(), saved.keys())
        for path, expected in direct.items():
            # A thin simplex magnifies the rounding of a fit, which depends on the ranks.
            share = 1e-11 if path == "gradients" else 1e-12
            np.testing.assert_allclose(saved[path], expected, rtol=0, err_msg=path,
                                       atol=share * np.nanmax(np.abs(expected), initial=1))

    def test_a_saved_model_predicts_what_the_direct_command_does(self):
        samples = "--samples s.csv --targets a,b,c --sample-weights w "
        for options, query, ranks in [
                ("", "--queries q.csv --write weights,gradients,interval", (3, 2)),
                ("--degree 3 --outside extrapolate", "--queries q.csv --write weights,interval",
                 (1, 2)),
                ("--basis cover --scale 1,0.1", "--grid 7x5", (1, 1)),
                ("--coefficients asymptotic --layers 30 --time 0.5", "--queries q.csv", (1, 1)),
                ("--channels 40 --outside nan", "--queries q.csv --write gradients", (2, 3)),
                ("--channels 30 --degree 2 --time 0.5", "--grid 7x5", (1, 1))]:
            with self.subTest(options):
                self.barynet(f"predict {samples} {options} {query} --output direct.h5")
                self.barynet(f"train {samples} {options} --output m.h5", ranks[0])
                self.barynet(f"predict --model m.h5 {query} --output saved.h5", ranks[1])
                self.assert_same_results()

    def test_options_change_a_model_unless_its_training_depended_on_them(self):
        samples = "--samples s.csv --inputs x,y --targets a "
        self.barynet(f"train {samples} --output each.h5")
        self.barynet(f"train {samples} --channels 20 --output few.h5")
        for model, trained, later in [("each.h5", "", "--basis patch --outside nan"),
                                      ("few.h5", "--channels 20", "--time 0.3 --outside nan")]:
            self.barynet(f"predict {samples} {trained} {later} --grid 9 --output direct.h5")
            self.barynet(f"predict --model {model} {later} --grid 9 --output saved.h5")
            self.assert_same_results()
        self.refused("predict --model few.h5 --grid 9 --basis patch", "trained with delaunay")
        self.refused("predict --model each.h5 --grid 9 --scale none", "trained with auto")
        self.refused("predict --model few.h5 --grid 9 --write weights --output r.h5",
                     "every sample")

    def test_a_shared_column_that_the_model_ignores_is_named(self):
        self.barynet("train --samples s.csv --inputs x,y --targets a --output m.h5")
        self.assertIn("neither an input nor a target: b, c, w",
                      self.barynet("predict --model m.h5 --queries s.csv").stderr)

    def test_channels_are_read_as_the_samples_are(self):
        corners = "x:y:z\n0:0:1\n1:0:3\n0:1:4\n"
        (self.folder / "c.txt").write_text(corners, encoding="utf-16")
        (self.folder / "s.txt").write_text(corners + "0.5:0.5:3.5\n", encoding="utf-16")
        done = self.barynet("predict --samples s.txt --channels c.txt --encoding utf-16 "
                            "--delimiter colon --grid 2 --bounds 0:0.5")
        np.testing.assert_allclose(sorted(table(done.stdout)["z"]), [1, 2, 2.5, 3.5])

    def test_the_file_holds_what_the_manual_says(self):
        self.barynet("train --samples s.csv --inputs x,y --targets a --channels 25 --layers 7 "
                     "--output m.h5", 2)
        with self.hdf5("m.h5") as file:
            group = file["network/1"]
            self.assertEqual(group["channels"].shape, (25, 2))
            np.testing.assert_allclose((1 + group["coefficients"][:] / 7) ** 7,
                                       np.abs(group["values"][:]))
            last_loss = group["loss_history"][-1]
        result = table(self.barynet("predict --model m.h5 --queries s.csv").stdout)
        errors = (result["a_predicted"] - result["a"]) / (np.ptp(result["a"]) / 2)
        self.assertAlmostEqual(last_loss, np.nanmean(errors ** 2) / 2, 12)
        self.assertIn("a: 25 channels, trained in", self.barynet("info m.h5").stdout)

    def test_a_model_of_format_1_opens(self):
        # Trained with --channels 4 on a = 1 + 2x − 3y and b = 5y at the nodes of a 3×3 lattice,
        # with b missing at all but the four corners.
        self.save("q.csv", "x,y\n0.25,0.5\n0.9,0.1\n")
        result = table(self.barynet(f"predict --model {STORED} --queries q.csv", 2).stdout)
        np.testing.assert_allclose([result["a"], result["b"]], [[0, 2.5], [2.5, 0.5]], atol=1e-12)

    def test_a_bad_model_is_refused_by_name(self):
        predict = "predict --model bad.h5 --grid 2"
        (self.folder / "bad.h5").write_bytes(STORED.read_bytes()[:9000])
        self.refused(predict, "bad.h5", "truncated", ranks=2)
        for path, value, phrase in [("network/1/values", np.nan, "not finite"),
                                    ("network/2/targets", 0, "each target once"),
                                    ("network/2/sample_rows", 99, "out of range"),
                                    ("network/scales", 0, "damaged")]:
            shutil.copy(STORED, self.folder / "bad.h5")
            with self.hdf5("bad.h5", "a") as file:
                file[path][0] = value
            self.refused(predict, "bad.h5", phrase, ranks=2)
        with self.hdf5("bad.h5", "a") as file:
            file["run"].attrs["format_version"] = 99
        self.refused(predict, "bad.h5", "format 99", "newer")


class Checkpoints(ProgramTest):
    TRAIN = "train --samples s.h5 --channels 150 --output m.h5 --checkpoint c.h5 "

    def save_samples(self, count, dimension):
        points = self.random.random((count, dimension))
        values = np.column_stack([np.sin(4 * points).sum(axis=1), self.random.random(count)])
        values[::9, 1] = np.nan
        self.save_hdf5("s.h5", points=points, values=values)

    def signalled(self, words, **popen):
        """Runs a command with SIGUSR1 pending from the moment that barynet first speaks."""
        with subprocess.Popen(words, cwd=self.folder, text=True, stderr=subprocess.PIPE,
                              stdin=subprocess.DEVNULL, **popen) as process:
            log = process.stderr.readline()
            process.send_signal(signal.SIGUSR1)
            log += process.stderr.read()
        return process.returncode, log

    def final_losses(self):
        return [self.dataset("m.h5", f"network/{k}/loss_history")[-1] for k in (1, 2)]

    def test_a_run_stopped_again_and_again_reaches_the_same_fit_on_any_ranks(self):
        self.save_samples(6000, 6)
        self.barynet(self.TRAIN)
        losses, values = self.final_losses(), self.dataset("m.h5", "network/2/values")
        (self.folder / "m.h5").unlink()
        for ranks in 1, 3, 2:
            # A slow solver, so that the run cannot end before the signal arrives.
            slow = "-tao_nls_ksp_type richardson -tao_nls_ksp_richardson_scale 1e-6"
            status, log = self.signalled(command(self.TRAIN + slow, ranks))
            self.assertEqual(status, 75, log)
            self.assertEqual("resuming from c.h5" in log, ranks != 1)
            self.assertEqual(self.files(), ["c.h5", "s.h5"])
        self.barynet(self.TRAIN, 3)
        np.testing.assert_allclose(self.final_losses(), losses, rtol=1e-12)
        np.testing.assert_allclose(self.dataset("m.h5", "network/2/values"), values, atol=1e-11)
        self.assertEqual(self.files(), ["m.h5", "s.h5"])

    def test_a_run_resumes_from_its_last_iteration_unless_the_inputs_changed(self):
        self.save_samples(6000, 2)
        self.barynet(self.TRAIN + "--checkpoint-seconds 0", 2)
        losses = self.final_losses()
        self.refused(self.TRAIN + "-tao_max_it 1", "did not converge", status=3)
        first_step = self.dataset("c.h5", "progress/1/loss_history")
        shutil.copy(self.folder / "c.h5", self.folder / "kept.h5")
        self.refused(self.TRAIN.replace("150", "151"), "changed since the checkpoint c.h5")
        done = self.barynet(self.TRAIN + "-tao_monitor", 2)
        self.assertIn(f"0 TAO,  Function value: {first_step[-1]:g},", done.stdout)
        # A small loss is a difference of sums of about 1, and has their rounding.
        np.testing.assert_allclose(self.final_losses(), losses, rtol=1e-12, atol=1e-15)

        shutil.copy(self.folder / "kept.h5", self.folder / "c.h5")
        with self.hdf5("s.h5", "a") as file:
            file["values"][5999, 0] += 1e-9
        self.refused(self.TRAIN, "changed since the checkpoint c.h5", ranks=2)
        self.assertIn("starting afresh", self.barynet(self.TRAIN + "--overwrite").stderr)

    def test_a_checkpoint_replaces_no_other_file(self):
        self.save_samples(300, 2)
        self.save("notes.txt", "precious")
        self.refused(self.TRAIN.replace("c.h5", "notes.txt"), "not a barynet checkpoint")
        self.refused(self.TRAIN.replace("c.h5", "s.h5") + "--overwrite", "is an input")
        self.refused(self.TRAIN.replace("c.h5", "m.h5"), "a file of its own")
        self.assertEqual(self.text("notes.txt"), "precious")

    def test_the_slurm_script_requeues_a_stopped_job(self):
        self.save_samples(6000, 6)
        self.save("bin/scontrol", '#!/bin/sh\necho "$@" > requeued\n')
        (self.folder / "bin/scontrol").chmod(0o755)
        environment = os.environ | {
            "PATH": f"{self.folder}/bin:{os.environ['PATH']}", "SLURM_JOB_ID": "42",
            "BARYNET": PROGRAM,
            "BARYNET_LAUNCHER": " ".join(["env", "-u", "SLURM_JOB_ID", *launcher(2)])}
        script = [str(ROOT / "jobs/train.slurm"), *"--samples s.h5 --channels 150".split(),
                  "--output", "m.h5"]
        slow = "-tao_nls_ksp_type richardson -tao_nls_ksp_richardson_scale 1e-6".split()
        status, log = self.signalled(script + slow, env=environment)
        self.assertEqual((status, self.text("requeued")), (75, "requeue 42\n"), log)
        done = subprocess.run(script, cwd=self.folder, env=environment, text=True, check=True,
                              capture_output=True, stdin=subprocess.DEVNULL)
        self.assertIn("resuming from", done.stderr)
        self.assertEqual(self.files(), ["bin", "m.h5", "requeued", "s.h5"])
