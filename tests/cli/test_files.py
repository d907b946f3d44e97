"""HDF5 inputs in all their forms, missing cells, and public data. tests/io covers forms of text."""

import re

import numpy as np
from numpy.testing import assert_allclose

from support import DATA, ProgramTest, affine, needs_data, table


class Hdf5Inputs(ProgramTest):
    def setUp(self):
        super().setUp()
        self.points = np.array([[x, y] for x in range(5) for y in range(5)], dtype=float)
        self.values = affine(self.points)
        self.save("q.csv", "x,y\n0.5,1.5\n3,2.25\n")

    def assert_predicts(self, arguments, ranks=1):
        self.barynet(f"predict {arguments} --output r.h5", ranks)
        assert_allclose(self.dataset("r.h5", "values"), [[6.5], [10.5]])

    def test_any_type_and_layout(self):
        for form in (dict(dtype="f4"), dict(dtype=">f8"), dict(dtype=">i2"), dict(dtype="f2"),
                     dict(dtype="u1", chunks=True, compression="gzip", shuffle=True)):
            with self.hdf5("s.HDF5", "w") as file:
                file.create_dataset("points", data=self.points, **form)
                file.create_dataset("values", data=self.values, **form)
            self.assert_predicts("--samples s.HDF5 --queries q.csv")

    def test_groups_and_datasets_by_path(self):
        x, y = self.points.T
        self.save_hdf5("s.h5", **{"a/points": self.points, "a/values": self.values,
                                  "b/x": x, "b/y": y, "b/depth": self.values,
                                  "q/points": [[0.5, 1.5], [3, 2.25]],
                                  "p/y": [1.5, 2.25], "p/x": [0.5, 3]})
        self.assert_predicts("--samples s.h5:/a --queries s.h5:/q")
        self.assert_predicts("--samples s.h5:/b --queries q.csv", 3)
        self.assert_predicts("--samples s.h5:/b --queries s.h5:/p --inputs x,y --targets depth")
        self.assert_predicts("--samples s.h5 --queries q.csv --inputs /b/x,/b/y --targets /b/depth")
        self.assert_predicts("--samples s.h5 --queries s.h5:/q --inputs a/points --targets b/depth")
        self.refused("predict --samples s.h5:/b --grid 3", "no /points", "/b/depth (25)")
        self.refused("predict --samples s.h5:/c --grid 3", "no group /c", "/a/points (25 x 2)")

    def test_faults_give_the_shapes(self):
        points, values = self.points, self.values
        for datasets, phrases in [
            (dict(points=points, other=values), ["no /values", "/other (25)"]),
            (dict(coordinates=points, values=values), ["no /points", "/coordinates (25 x 2)"]),
            (dict(points=points, values=values[:20]), ["25 x 2", "20"]),
            (dict(points=points.T, values=values), ["2 x 25", "one row per point"]),
            (dict(points=points, values=[b"a"] * 25), ["/values", "numbers"]),
            (dict(points=points, values=np.where(values == 5, np.inf, values)), ["row 2", "inf"]),
        ]:
            self.save_hdf5("s.h5", **datasets)
            self.refused("predict --samples s.h5 --grid 3", *phrases)
        self.save_plane()
        self.save_hdf5("q.h5", points=points.T)
        self.refused("predict --samples s.h5 --queries q.h5", "2 inputs", "2 x 25", ranks=2)

    def test_damaged_files(self):
        self.save_plane(1000)
        whole = (self.folder / "s.h5").read_bytes()
        (self.folder / "s.h5").write_bytes(whole[:len(whole) // 2])
        self.refused("predict --samples s.h5 --grid 3", "s.h5", "truncated")
        self.save("text.h5", "x,y\n1,2\n")
        self.refused("predict --samples text.h5 --grid 3", "text.h5 as HDF5")
        self.refused("predict --samples absent.csv --grid 3", "absent.csv", "No such file")

    def test_limits_are_refused_before_memory_is_taken(self):
        for rows, columns, phrase in [(10**11, 100, "use more nodes"), (2, 10**9, "100000 columns"),
                                      (10**13, 2, "rows"), (5, 5000, "limit of 4096")]:
            with self.hdf5("s.h5", "w") as file:
                file.create_dataset("points", (rows, columns), "f8", chunks=(1, 2))
                file.create_dataset("values", (rows,), "f8", chunks=(1,))
            self.refused("predict --samples s.h5 --grid 1", phrase)
        self.save_plane()
        self.refused("predict --samples s.h5 --grid 10000000x10000000", "limit")


class MissingCells(ProgramTest):
    def test_a_sample_with_a_missing_coordinate_is_dropped_and_counted(self):
        self.save("s.csv", "x,y,z\n0,0,0\n,0.2,9\n1,0,1\nNA,0.2,9\n0,1,2\n0.2,NaN,9\n#N/A,0.3,9\n")
        self.save("q.csv", "x,y\n0.25,0.25\n")
        for ranks in 1, 3:
            done = self.barynet("predict --samples s.csv --queries q.csv", ranks)
            assert_allclose(table(done.stdout)["z"], [0.75])
            self.assertIn("dropped 4 of 7 samples", done.stderr)


@needs_data
class PublicData(ProgramTest):
    def test_every_set_loads_unedited(self):
        shapes = {"Concrete_Data.csv": (1030, 9), "Folds5x2_pp.csv": (9568, 5),
                  "airfoil_self_noise.dat": (1503, 6), "yacht_hydrodynamics.data": (308, 7),
                  "meuse.csv": (155, 15), "meuse_grid.csv": (3103, 7), "vote.csv": (435, 17),
                  "mushroom.csv": (8124, 23), "tic-tac-toe.csv": (958, 10),
                  "kr-vs-kp.csv": (3196, 37), "splice.csv": (3190, 61), "car.csv": (1728, 7)}
        for number, rows in (1, 124), (2, 169), (3, 122):
            shapes[f"monks-{number}.train.csv"] = (rows, 7)
            shapes[f"monks-{number}.test.csv"] = (432, 7)
        for name, (rows, columns) in shapes.items():
            self.assertIn(f"# {rows} rows, {columns} columns",
                          self.barynet(f"info '{DATA / name}'").stdout)

    def test_meuse(self):
        self.barynet(f"predict --samples '{DATA}/meuse.csv' --queries '{DATA}/meuse_grid.csv' "
                     "--inputs x,y --targets zinc --output zinc.csv", 2)
        zinc = table(self.text("zinc.csv"))["zinc"]
        self.assertEqual(np.isfinite(zinc).sum(), 3103)

    def test_power_plant_reports_its_error(self):
        header, *rows = (DATA / "Folds5x2_pp.csv").read_bytes().decode().splitlines(keepends=True)
        self.save("q.csv", header + "".join(rows[4::5]))
        del rows[4::5]
        self.save("s.csv", header + "".join(rows))
        done = self.barynet("predict --samples s.csv --queries q.csv", 2)
        result = table(done.stdout)
        rmse = np.sqrt(np.mean((result["energy"] - result["energy_predicted"]) ** 2))
        self.assertLess(rmse, 4.0)
        self.assertAlmostEqual(float(re.search(r"RMSE ([\d.]+)", done.stderr)[1]), rmse, places=4)
