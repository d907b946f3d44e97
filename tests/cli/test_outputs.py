"""What an output may replace, and what faults leave behind."""

import glob
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np

from support import ProgramTest, command, launcher, preloading

PREDICT = "predict --samples s.h5 --grid 3x3 --output "
GENERATE = "generate --function franke --count 9 --output "
LONG_RUN = "predict --samples s.h5 --grid 8000x8000 --output "


class Replacing(ProgramTest):
    def setUp(self):
        super().setUp()
        self.save_plane()

    def test_only_the_same_kind_is_replaced(self):
        for name in "out.h5", "out.csv":
            self.barynet(GENERATE + name)
            self.barynet("generate --function x1,x3 --count 5 --output " + name)
            self.refused(PREDICT + name, "not a barynet result", "--overwrite")
            self.barynet(PREDICT + name + " --overwrite")
            self.barynet(PREDICT + name)
            self.refused(GENERATE + name, "not a barynet samples")

    def test_a_users_file_is_kept(self):
        self.save("mine.csv", "x1,x2,value\n1,2,3\n")
        self.save_hdf5("mine.h5", values=[1])
        for name in "mine.csv", "mine.h5":
            before = (self.folder / name).read_bytes()
            self.refused(PREDICT + name, "--overwrite")
            self.refused(GENERATE + name, "--overwrite")
            self.assertEqual((self.folder / name).read_bytes(), before)
        self.save("r.xdmf", "<mine/>")
        self.refused(PREDICT + "r.h5 --write xdmf", "r.xdmf")
        self.assertEqual(self.files(), ["mine.csv", "mine.h5", "r.xdmf", "s.h5"])

    def test_a_result_with_additions_is_kept(self):
        for add in (lambda file: file.create_dataset("run/mine", data=[1]),
                    lambda file: file["values"].attrs.create("units", "m")):
            self.barynet(PREDICT + "r.h5 --overwrite")
            with self.hdf5("r.h5", "a") as file:
                add(file)
            self.refused(PREDICT + "r.h5", "contents that barynet did not write")

    def test_a_result_with_a_longer_dataset_is_kept(self):
        self.barynet(PREDICT + "r.h5")
        with self.hdf5("r.h5", "a") as file:
            del file["bound"]
            file["bound"] = np.zeros(10)
        self.refused(PREDICT + "r.h5", "contents that barynet did not write")

    def test_a_csv_with_additions_is_kept(self):
        for run in (PREDICT, GENERATE, "validate --samples s.h5 --output ",
                    "predict --samples s.h5 --grid 2 --write gradients,interval --output ",
                    "suggest --samples s.h5 --count 2 --output ",
                    "sweep --function paper-1d --count 5,9 --output "):
            self.barynet(run + "t.csv --overwrite")
            self.barynet(run + "t.csv", ranks=2)
            ours = self.text("t.csv")
            for edited in (ours.replace("\n", ",7\n"), "# checked by me\n" + ours,
                           ours + 'the 5" pipe\n', ours + "checked\n", ours + "checked by me",
                           ours.replace("\n", "\r\n")):
                with self.subTest(run, edited=edited):
                    self.save("t.csv", edited)
                    self.refused(run + "t.csv", "--overwrite")
                    self.assertEqual((self.folder / "t.csv").read_bytes(), edited.encode())
        self.assertEqual(self.files(), ["s.h5", "t.csv"])

    def test_a_csv_of_samples_is_kept_after_any_edit(self):
        self.barynet(GENERATE + "g.csv", ranks=2)
        self.barynet(GENERATE + "g.csv --layout random")
        shutil.copyfile(self.folder / "g.csv", self.folder / "copy.csv")
        self.barynet(GENERATE + "copy.csv --layout random")
        measured = self.text("g.csv").replace("3", "4", 1)
        self.save("g.csv", measured)
        self.refused(GENERATE + "g.csv --layout random", "may be yours", "--overwrite")
        self.assertEqual(self.text("g.csv"), measured)

    def test_a_result_with_no_rows_or_an_infinite_bound_is_replaced(self):
        self.save_hdf5("far.h5", points=[[0.0], [1e200]], values=[0.0, 1.0])
        for queries, end in ("x1\n", "bound\n"), ("x1\n5e199\n", ",inf\n"):
            self.save("q.csv", queries)
            for _ in range(2):
                self.barynet("predict --samples far.h5 --queries q.csv --output r.csv")
                self.assertTrue(self.text("r.csv").endswith(end), self.text("r.csv"))

    def test_a_copy_is_as_good_as_the_original(self):
        self.save("q.csv", 'x1,x2,note\n0.5,0.5,"two\nlines, and ""quotes"""\n')
        for extension in ".csv", ".h5":
            self.barynet("predict --samples s.h5 --queries q.csv --output r" + extension)
            shutil.copyfile(self.folder / f"r{extension}", self.folder / f"copy{extension}")
            self.barynet("predict --samples s.h5 --queries q.csv --output copy" + extension)
            self.assertEqual(os.listxattr(self.folder / f"copy{extension}"),
                             os.listxattr(self.folder / "s.h5"))
        self.assertEqual(self.files(), ["copy.csv", "copy.h5", "q.csv", "r.csv", "r.h5", "s.h5"])

    def test_a_column_added_anywhere_is_kept(self):
        self.barynet(PREDICT + "r.csv")
        mine = "".join("note," + line for line in self.text("r.csv").splitlines(keepends=True))
        self.save("r.csv", mine)
        self.refused(PREDICT + "r.csv", "columns of yours", "--overwrite", ranks=2)
        self.assertEqual(self.text("r.csv"), mine)

    def test_edited_rows_are_never_lost(self):
        self.barynet(PREDICT + "r.csv")
        ours = self.text("r.csv")
        lines = ours.splitlines(keepends=True)
        edits = [ours.replace("0.5", "0.7", 1), "".join(lines[:2] + lines[3:]), ours + lines[1]]
        for number, edited in enumerate(edits, 1):
            self.save("r.csv", edited)
            self.assertIn(f"r.csv.~{number}~", self.barynet(PREDICT + "r.csv").stderr)
            self.assertEqual(self.text("r.csv"), ours)
        self.barynet(PREDICT + "r.csv --degree 2", ranks=2)
        self.assertEqual([self.text(name) for name in self.files() if "~" in name], edits)

    def test_a_csv_stays_ours_when_renamed_or_reached_through_a_link(self):
        self.barynet(PREDICT + "r.csv")
        (self.folder / "r.csv").rename(self.folder / "moved.csv")
        (self.folder / "r.csv").symlink_to("moved.csv")
        self.barynet("predict --samples s.h5 --grid 2 --write interval --output r.csv")
        self.barynet(PREDICT + "moved.csv")

    def test_an_xdmf_goes_with_the_result_that_it_describes(self):
        for rerun in PREDICT + "r.h5", GENERATE + "r.h5 --overwrite":
            self.barynet(PREDICT + "r.h5 --write xdmf")
            self.barynet(PREDICT + "r.h5 --write xdmf,interval")
            self.barynet(PREDICT + "r.hdf5")
            self.barynet(PREDICT + "r.csv")
            self.refused(PREDICT + "r.h5 --scale 1,2,3")
            self.assertIn("value_interval", self.text("r.xdmf"))
            self.barynet(rerun, ranks=2)
            self.assertEqual(self.files(), ["r.csv", "r.h5", "r.hdf5", "s.h5"])

    def test_an_edited_xdmf_is_kept(self):
        self.barynet(PREDICT + "r.h5 --write xdmf")
        edited = self.text("r.xdmf").replace('Name="value"', 'Name="depth"')
        self.save("r.xdmf", edited)
        self.refused(PREDICT + "r.h5 --write xdmf", "r.xdmf", "--overwrite")
        self.barynet(PREDICT + "r.h5")
        self.assertEqual(self.text("r.xdmf"), edited)

    def test_an_input_is_never_replaced(self):
        (self.folder / "link.h5").symlink_to("s.h5")
        self.refused(PREDICT + "link.h5 --overwrite", "is an input")
        self.refused("predict --samples s.h5:/ --grid 3 --output ./s.h5 --overwrite", "is an input")
        self.barynet("sweep --function paper-1d --count 5 --output a.h5")
        self.refused("sweep --merge s.h5,a.h5 --output a.h5", "is an input")

    def test_bad_places_are_refused_before_the_work(self):
        self.refused(LONG_RUN + "absent/r.h5", "does not exist", ranks=2)
        self.refused(LONG_RUN + "s.h5/r.h5", "cannot write")
        self.refused(LONG_RUN + "r.xlsx", ".csv")
        (self.folder / "folder").mkdir(mode=0o555)
        self.refused(LONG_RUN + "folder", "is a folder")
        if os.geteuid() != 0:
            self.refused(LONG_RUN + "folder/r.h5", "Permission denied")


def children(pid):
    return [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


class Faults(ProgramTest):
    def setUp(self):
        super().setUp()
        self.save_plane()
        self.earlier = {}
        for name in "r.csv", "r.h5":
            self.barynet(PREDICT + name)
            self.earlier[name] = (self.folder / name).read_bytes()

    def assert_intact(self):
        for name, contents in self.earlier.items():
            self.assertEqual((self.folder / name).read_bytes(), contents)

    def partial_outputs(self):
        # Unlike Path.glob, this passes over a stale folder that a job removes meanwhile.
        return set(glob.glob(".*/barynet-*", root_dir=self.folder))

    def start(self, arguments, ranks):
        """Returns the job once it has begun its output."""
        before = self.partial_outputs()
        job = subprocess.Popen(command(arguments, ranks), cwd=self.folder, stdin=subprocess.DEVNULL,
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(job.wait)
        self.addCleanup(job.terminate)
        while not self.partial_outputs() - before:
            self.assertIsNone(job.poll())
            time.sleep(0.005)
        return job

    def assert_ends(self, job, ranks):
        self.assertNotEqual(job.wait(timeout=10), 0)
        deadline = time.monotonic() + 10
        while any(map(is_running, ranks)):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        self.assert_intact()

    def test_a_cancelled_job_removes_its_partial_output(self):
        job = self.start(LONG_RUN + "r.csv", 1)
        job.terminate()
        self.assert_ends(job, [])
        self.assertEqual(self.files(), ["r.csv", "r.h5", "s.h5"])

    def test_killed_jobs_end_and_a_rerun_leaves_no_litter(self):
        for name, victims in ("r.h5", [0]), ("r.csv", [1]), ("r.h5", [1]), ("r.csv", [0, 1]):
            job = self.start(LONG_RUN + name, 2)
            ranks = children(job.pid)
            time.sleep(self.random.uniform(0, 0.1))
            for victim in victims:
                os.kill(ranks[victim], signal.SIGKILL)
            self.assert_ends(job, ranks)
        job = self.start(LONG_RUN + "r.csv", 2)
        ranks = children(job.pid)
        job.kill()
        self.assert_ends(job, ranks)
        for name in self.earlier:
            self.barynet(PREDICT + name)
        self.assertEqual(self.files(), ["r.csv", "r.h5", "s.h5"])

    def test_two_jobs_do_not_disturb_each_other(self):
        paused = self.start("predict --samples s.h5 --grid 2000x2000 --output r.h5", 1)
        paused.send_signal(signal.SIGSTOP)
        try:
            self.barynet(PREDICT + "r.h5", 2)
            self.barynet(PREDICT + "r.h5", env=preloading("failing_disk"))  # It sees no locks.
            self.barynet(PREDICT + "other.h5")
        finally:
            paused.send_signal(signal.SIGCONT)
        self.assertEqual(paused.wait(timeout=60), 0)
        self.assertEqual(len(self.dataset("r.h5", "status")), 4_000_000)
        self.assertEqual(self.files(), ["other.h5", "r.csv", "r.h5", "s.h5"])

    def test_a_file_size_limit(self):
        def limited(size):
            return dict(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))

        for name in self.earlier:
            for ranks in 1, 2:
                # Open MPI's own shared files need some megabytes.
                self.refused(f"predict --samples s.h5 --grid 1200x1200 --output {name}",
                             f"cannot write {name}", ranks=ranks, status=1, **limited(16 << 20))
        self.refused(PREDICT + "r.h5", "cannot write r.h5", status=1, **limited(3000))
        self.assert_intact()
        self.assertEqual(self.files(), ["r.csv", "r.h5", "s.h5"])

    def test_a_bad_row_on_one_rank_ends_all_ranks_alike(self):
        rows = [f"{x},{x}\n" for x in np.linspace(0, 1, 20_000)]
        rows[15_002] = "0.5,12 m\n"
        self.save("q.csv", "x1,x2\n" + "".join(rows))
        for name in self.earlier:
            words = command(f"predict --samples s.h5 --queries q.csv --output {name}")
            done = subprocess.run([*launcher(3), "sh", "-c", '"$@"; echo $?', "sh", *words],
                                  cwd=self.folder, text=True, capture_output=True, timeout=30)
            self.assertEqual(done.stdout.split(), ["2", "2", "2"])
            self.assertEqual(done.stderr.count('error: q.csv, line 15004, column "x2"'), 1)
        self.assert_intact()
        self.assertEqual(self.files(), ["q.csv", "r.csv", "r.h5", "s.h5"])

    def test_an_error_on_some_ranks_ends_the_others(self):
        words = [*launcher(1), *command(PREDICT + "r.h5"), ":", "-n", "1",
                 *command(PREDICT + "r.h5 --unknown")]
        done = subprocess.run(words, cwd=self.folder, text=True, capture_output=True, timeout=30)
        self.assertEqual(done.returncode, 2)
        self.assertEqual(done.stderr.count("error: unknown option"), 1)
        self.assert_intact()
