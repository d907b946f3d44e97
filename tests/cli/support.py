"""What the program's tests share. ctest sets BARYNET, MPIEXEC and Open MPI's variables."""

import csv
import io
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("BARYNET", str(ROOT / "build" / "bin" / "barynet"))
DATA = Path(os.environ.get("BARYNET_DATA_DIR", "")).resolve()

needs_data = unittest.skipUnless(os.environ.get("BARYNET_DATA_DIR"), "BARYNET_DATA_DIR is not set")


def launcher(ranks):
    # mpirun waits a second before each signal to a failed job, unless told otherwise.
    return [os.environ.get("MPIEXEC", "mpirun"), "--mca", "odls_base_sigkill_timeout", "0",
            "-n", str(ranks)]


def command(arguments, ranks=1):
    """The words that run barynet: directly on one rank, or else under mpirun."""
    return [*(launcher(ranks) if ranks > 1 else []), PROGRAM, *shlex.split(arguments)]


def preloading(library, **variables):
    """An environment in which the program loads one of the libraries in preloaded/ first."""
    path = Path(PROGRAM).with_name(f"lib{library}.so")
    return os.environ | {"LD_PRELOAD": str(path), **variables}


def table(text):
    """A CSV result's columns by name: arrays of numbers, or else lists of text."""
    names, *rows = csv.reader(io.StringIO(text))
    columns = {}
    for j, name in enumerate(names):
        cells = [row[j] for row in rows]
        try:
            columns[name] = np.array(cells, dtype=float)
        except ValueError:
            columns[name] = cells
    return columns


def affine(points):
    """A target that every right answer reproduces inside the hull."""
    return 3 + points @ np.arange(1.0, points.shape[1] + 1)


class ProgramTest(unittest.TestCase):
    """Runs each test in a folder of its own."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="barynet-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name).resolve()
        self.random = np.random.default_rng(1)

    def barynet(self, arguments, ranks=1, status=0, **popen):
        done = subprocess.run(command(arguments, ranks), cwd=self.folder, text=True, timeout=120,
                              capture_output=True, stdin=subprocess.DEVNULL, **popen)
        self.assertEqual(done.returncode, status, f"barynet {arguments}\n{done.stderr}")
        return done

    def refused(self, arguments, *phrases, ranks=1, status=2, **popen):
        """Expects one error message, with all the phrases in it."""
        done = self.barynet(arguments, ranks, status, **popen)
        errors = [line for line in done.stderr.splitlines() if line.startswith("error: ")]
        self.assertEqual(len(errors), 1, done.stderr)
        self.assertNotIn("HDF5-DIAG", done.stderr)
        for phrase in phrases:
            self.assertIn(phrase, errors[0])

    def save(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def save_csv(self, name, header, *columns):
        np.savetxt(self.folder / name, np.column_stack(columns), fmt="%.17g", delimiter=",",
                   header=header, comments="")

    def save_hdf5(self, name, **datasets):
        with h5py.File(self.folder / name, "w") as file:
            for path, data in datasets.items():
                file[path] = data

    def save_plane(self, count=50):
        """Writes s.h5: an affine target on the unit square, corners included."""
        points = np.vstack([[[0, 0], [0, 1], [1, 0], [1, 1]], self.random.random((count - 4, 2))])
        self.save_hdf5("s.h5", points=points, values=affine(points))
        return points

    def hdf5(self, name, mode="r"):
        return h5py.File(self.folder / name, mode)

    def dataset(self, name, path):
        with self.hdf5(name) as file:
            return file[path][...]

    def text(self, name):
        return (self.folder / name).read_text()

    def files(self):
        return sorted(os.listdir(self.folder))
