"""Sharing the work among ranks, and memory that does not grow with the queries."""

import os
import subprocess

import numpy as np
from scipy.interpolate import LinearNDInterpolator

from support import PROGRAM, ROOT, ProgramTest


class Ranks(ProgramTest):
    def save_samples(self, points):
        values = np.sin(5 * points).sum(axis=1)
        self.save_hdf5("s.h5", points=points, values=values)
        return values

    def predict(self, ranks, options=""):
        self.barynet(f"predict --samples s.h5 --queries q.h5 --output r.h5 {options}", ranks)
        return self.dataset("r.h5", "values").ravel(), self.dataset("r.h5", "status")

    def test_queries_in_the_voids_between_clusters(self):
        for d in 2, 3:
            centres = self.random.random((8, d))
            points = self.random.choice(centres, 4000) + 0.01 * self.random.normal(size=(4000, d))
            peer = LinearNDInterpolator(points, self.save_samples(points))
            queries = self.random.random((30_000, d))
            self.save_hdf5("q.h5", points=queries)
            alone, expected_status = self.predict(1)
            for ranks in 2, 5:
                values, status = self.predict(ranks)
                np.testing.assert_array_equal(status, expected_status)
                np.testing.assert_allclose(values, alone, rtol=0, atol=1e-9)
            some = np.flatnonzero(status == 0)[:2000]
            np.testing.assert_allclose(values[some], peer(queries[some]), rtol=0, atol=1e-9)

    def assert_ranks_agree(self, points, queries, ranks, options=""):
        """The values are noise, so that any other face gives another."""
        self.save_hdf5("s.h5", points=points, values=self.random.random(len(points)))
        self.save_hdf5("q.h5", points=queries)
        options += " --basis delaunay --scale none --copy-limit 0"
        alone, expected_status = self.predict(1, options)
        values, status = self.predict(ranks, options)
        np.testing.assert_array_equal(status, expected_status)
        np.testing.assert_allclose(values, alone, rtol=0, atol=1e-7)

    def test_near_faces_are_the_same_on_borrowed_samples(self):
        for d in 2, 3:
            normal = self.random.normal(size=(20_000, d))
            member = self.random.integers(6, size=len(normal))
            lattice = np.indices([12] * d).reshape(d, -1).T / 11
            shapes = {"clusters": (self.random.random((6, d))[member]
                                   + np.geomspace(1e-4, 0.1, 6)[member, None] * normal),
                      "twins": np.vstack([lattice, lattice[::3] + 1e-13]),
                      "shell": 0.5 + 0.5 * normal[:3000] / np.linalg.norm(normal[:3000], axis=1,
                                                                          keepdims=True)}
            for name, points in shapes.items():
                with self.subTest(name, d=d):
                    self.assert_ranks_agree(points, 3 * self.random.random((15_000, d)) - 1, 3)

    def test_a_void_with_more_queries_than_ranks_take_at_once(self):
        corners = np.indices([2] * 3).reshape(3, -1).T
        points = np.repeat(corners, 500, axis=0) + 0.02 * self.random.normal(size=(4000, 3))
        self.assert_ranks_agree(points, 1.2 * self.random.random((400_000, 3)) - 0.1, 2)

    def test_all_ranks_share_queries_in_one_corner(self):
        self.save_samples(self.random.random((20_000, 3)))
        self.save_hdf5("q.h5", points=0.05 * self.random.random((200_000, 3)))
        alone, _ = self.predict(1)
        np.testing.assert_allclose(self.predict(4)[0], alone, rtol=0, atol=1e-9)
        self.assertLess(self.dataset("r.h5", "run/queries_owned").max(), 1.3 * 200_000 / 4)
        self.assertLess(self.dataset("r.h5", "run/samples_held").max(), 1.5 * 20_000 / 4)

    def test_a_grid_is_the_same_whether_samples_are_copied_or_split(self):
        points = self.random.random((1500, 2))
        peer = LinearNDInterpolator(points, self.save_samples(points))
        grid = "predict --samples s.h5 --grid 500x700 --bounds=-0.5:1.5 --write xdmf --output r.h5"
        self.barynet(grid)
        alone, expected = self.dataset("r.h5", "values"), peer(self.dataset("r.h5", "points"))
        np.testing.assert_array_equal(self.dataset("r.h5", "status"), np.isnan(expected))
        np.testing.assert_allclose(np.where(np.isnan(expected), np.nan, alone[:, 0]), expected,
                                   rtol=0, atol=1e-9)
        for options, copied in ("", True), ("--copy-limit 0", False):
            self.barynet(f"{grid} {options}", 3)
            self.assertEqual(self.dataset("r.h5", "run/samples_held").min() == 1500, copied)
            np.testing.assert_allclose(self.dataset("r.h5", "values"), alone, rtol=0, atol=1e-9)

    def test_grids_of_any_fineness_equal_scipy(self):
        for d, count, grid in (2, 3000, "150x170"), (2, 3000, "601x499"), (3, 1500, "61x50x70"):
            points = self.random.random((count, d))
            peer = LinearNDInterpolator(points, self.save_samples(points))
            for ranks in 1, 2:
                self.barynet(f"predict --samples s.h5 --grid {grid} --outside nan --write xdmf "
                             "--output r.h5", ranks)
                expected = peer(self.dataset("r.h5", "points"))
                inside = np.isfinite(expected)
                np.testing.assert_allclose(self.dataset("r.h5", "values")[inside, 0],
                                           expected[inside], rtol=0, atol=1e-9)

    def test_samples_past_the_copy_limit_stay_split(self):
        self.save_samples(self.random.random((3000, 16)))
        self.save_hdf5("q.h5", points=self.random.random((40, 16)))
        copied, _ = self.predict(3)
        self.assertEqual(self.dataset("r.h5", "run/samples_held").min(), 3000)
        np.testing.assert_allclose(self.predict(3, "--copy-limit 0")[0], copied, rtol=0, atol=1e-9)
        self.assertLess(self.dataset("r.h5", "run/samples_held").max(), 1100)

    def test_memory_does_not_grow_with_the_queries(self):
        self.save_plane()
        for suffix in "h5", "csv":
            peaks = []
            for count in 200_000, 2_000_000:
                self.barynet(f"generate --function franke --count {count} --output q.{suffix}")
                self.barynet(f"predict --samples s.h5 --queries q.{suffix} --output r.h5", 2)
                peaks.append(self.dataset("r.h5", "run/peak_memory").max())
            self.assertLess(peaks[1] - peaks[0], 8e6)

    def test_a_scaling_study(self):
        words = [ROOT / "jobs/scaling.sh", "--ranks", "2,1", "--points", "1e3", "--study", "weak"]
        options = dict(cwd=self.folder, env=os.environ | {"BARYNET": PROGRAM}, timeout=120,
                       capture_output=True, text=True)
        done = subprocess.run(words, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        rows = [line.split(",")[:3] for line in self.text("scaling/scaling.csv").splitlines()]
        self.assertEqual(rows[1:], [["weak", "1", "1000"], ["weak", "2", "2000"]])
        self.assertIn("is not empty", subprocess.run(words, **options).stderr)
