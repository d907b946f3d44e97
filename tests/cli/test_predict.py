"""predict's results, through each kind of file."""

from xml.etree import ElementTree

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import LinearNDInterpolator

from support import ProgramTest, affine, table


class Predict(ProgramTest):
    def test_every_format_and_rank_count_equals_scipy(self):
        points = self.save_plane(300)
        values = np.column_stack([np.sin(5 * points[:, 0]), points.prod(axis=1)])
        queries = self.random.random((2000, 2))
        expected = LinearNDInterpolator(points, values)(queries)
        self.save_hdf5("s.h5", points=points, values=values)
        self.save_hdf5("q.h5", points=queries)
        self.save_csv("s.csv", "x,y,a,b", points, values)
        self.save_csv("q.csv", "Y,X", queries[:, ::-1])
        for ranks in 1, 3:
            self.barynet("predict --samples s.csv --queries q.h5 --output r.h5", ranks)
            assert_allclose(self.dataset("r.h5", "values"), expected, atol=1e-10)
            assert_array_equal(self.dataset("r.h5", "status"), 0)
            arguments = "predict --samples s.csv --queries q.csv"
            self.barynet(arguments + " --output r.csv", ranks)
            self.assertEqual(self.barynet(arguments, ranks).stdout, self.text("r.csv"))
            result = table(self.text("r.csv"))
            self.assertEqual(list(result), ["Y", "X", "a", "b", "status", "bound"])
            assert_array_equal(result["X"], queries[:, 0])
            assert_array_equal(result["b"], self.dataset("r.h5", "values")[:, 1])

    def test_a_high_degree_falls_back_to_quadratic_between_survey_lines(self):
        points = np.mgrid[0:1:30j, 0:1:600j].reshape(2, -1).T
        queries = self.random.uniform(0.1, 0.9, (200, 2))
        self.save_hdf5("s.h5", points=points, values=(points ** 2).sum(axis=1))
        self.save_hdf5("q.h5", points=queries)
        self.barynet("predict --samples s.h5 --queries q.h5 --degree 5 --output r.h5 "
                     "--scale none")
        np.testing.assert_allclose(self.dataset("r.h5", "values")[:, 0], (queries ** 2).sum(axis=1),
                                   0, 1e-8)

    def test_the_degree_holds_on_stretched_lattices_and_lines(self):
        def quintic(x):
            return (x.sum(axis=1) / x.shape[1]) ** 5

        along = self.random.random(15_000)
        for points in (np.mgrid[0:1:30j, 0:1:600j].reshape(2, -1).T,
                       np.mgrid[0:1:5000j, 0:1:12j].reshape(2, -1).T,
                       np.mgrid[0:1:14j, 0:1:300j, 0:1:14j].reshape(3, -1).T,
                       np.column_stack([along, np.arange(15_000) % 15 / 14])):
            queries = self.random.uniform(0.25, 0.75, (200, points.shape[1]))
            self.save_hdf5("s.h5", points=points, values=quintic(points))
            self.save_hdf5("q.h5", points=queries)
            done = self.barynet("predict --samples s.h5 --queries q.h5 --degree 5 --output r.h5 "
                                "--basis delaunay", 2)
            self.assertIn("scale: none", done.stderr)
            np.testing.assert_allclose(self.dataset("r.h5", "values")[:, 0], quintic(queries),
                                       0, 1e-9)

    def test_the_default_scale_leaves_rounded_coordinates_alone(self):
        for count, digits in (300, 1), (3000, 2), (3000, 3), (50_000, 3):
            points = self.random.random((count, 2)).round(digits)
            self.save_hdf5("s.h5", points=points, values=points[:, 0])
            done = self.barynet("predict --samples s.h5 --grid 2 --degree 2")
            self.assertIn("scale: none", done.stderr)

    def test_a_grid_streams_in_order_on_several_ranks(self):
        self.save_plane()
        self.barynet("predict --samples s.h5 --grid 1500x1400 --write xdmf --output r.h5", 3)
        axes = np.meshgrid(np.linspace(0, 1, 1500), np.linspace(0, 1, 1400), indexing="ij")
        points = np.column_stack([axis.ravel() for axis in axes])
        assert_array_equal(self.dataset("r.h5", "points"), points)
        assert_allclose(self.dataset("r.h5", "values")[:, 0], affine(points), rtol=1e-12)

    def test_bounds_may_be_negative_and_one_range_serves_all_axes(self):
        self.save_plane()
        result = table(self.barynet("predict --samples s.h5 --grid 2x3 --bounds -1:1").stdout)
        assert_array_equal(result["x2"], [-1, 0, 1, -1, 0, 1])
        assert_array_equal(result["status"], [1, 1, 1, 1, 0, 0])

    def test_known_targets_give_an_error_report_and_other_columns_are_kept(self):
        self.save("s.csv", "x;z\n0;0\n10;10\n;5\n")
        self.save("q.csv", 'site;x;z;depth\n"a;1";1;4;0,5\n=A1;2;-2;007\nc;NA;1;\n')
        done = self.barynet("predict --samples s.csv --queries q.csv")
        self.assertIn("inputs x; targets z", done.stderr)
        self.assertIn("z: RMSE 3.53553, MAE 3.5, largest error 4, over 2 known", done.stderr)
        result = table(done.stdout)
        self.assertEqual(list(result), "site x z depth z_predicted status bound".split())
        self.assertEqual(result["site"], ["a;1", "'=A1", "c"])
        self.assertEqual(result["depth"], ["0.5", "007", ""])
        assert_allclose(result["z_predicted"], [1, 2, np.nan])
        assert_array_equal(result["status"], [0, 0, 2])

    def test_no_queries_and_more_ranks_than_rows(self):
        self.save("s.csv", "x,z\n0,0\n1,2\n")
        self.save("none.csv", "x\n")
        self.save("one.csv", "x\n0.5\n")
        self.barynet("predict --samples s.csv --queries none.csv --output r.h5", 3)
        self.assertEqual(self.dataset("r.h5", "values").shape, (0, 1))
        done = self.barynet("predict --samples s.csv --queries one.csv", 4)
        assert_allclose(table(done.stdout)["z"], [1])

    def test_xdmf_describes_the_datasets_and_keeps_names_as_text(self):
        self.save("s.csv", "x,y,<a>&,=1+1\n0,0,1,2\n1,0,3,5\n0,1,4,7\n1,1,9,8\n")
        for queries, kind, nodes in [("--grid 4x3", "2DSMesh", "4 3"),
                                     ("--grid 4x1", "Polyvertex", "4"),
                                     ("--queries s.csv", "Polyvertex", "4")]:
            self.barynet(f"predict --samples s.csv --targets 3,4 {queries} --write xdmf,interval "
                         "--output a&b.h5", 2)
            tree = ElementTree.parse(self.folder / "a&b.xdmf")
            topology = tree.find(".//Topology")
            self.assertEqual(topology.get("TopologyType"), kind)
            if kind == "Polyvertex":
                assert_array_equal(self.dataset(*topology[0].text.split(":")), range(4))
            else:
                self.assertEqual(topology.get("Dimensions"), nodes)
            values, interval, status, bound = (self.dataset("a&b.h5", name) for name in
                                               ("values", "interval", "status", "bound"))
            expected = {"<a>&": values[:, 0], "<a>&_interval": interval[:, 0], "=1+1": values[:, 1],
                        "=1+1_interval": interval[:, 1], "status": status, "bound": bound}
            items = {each.get("Name"): each[0] for each in tree.iter("Attribute")}
            self.assertEqual(list(items), list(expected))
            for name, item in items.items():
                self.assertEqual(item.get("Dimensions"), nodes)
                assert_array_equal(self.dataset(*item.text.split(":")), expected[name])
        self.refused("predict --samples s.csv --grid 3 --write xdmf", "needs an HDF5 result")

    def test_the_run_group_records_the_run(self):
        self.save_plane(2000)
        self.barynet("predict --samples s.h5 --grid 30x20 --layers 1e3 --output r.h5", 2)
        with self.hdf5("r.h5") as file:
            run = file["run"]
            for name, value in dict(format_version=1, command="predict", ranks=2, grid="30x20",
                                    basis="auto", bounds="0:1", inputs="x1,x2").items():
                self.assertEqual(run.attrs[name], value)
            for name in "version", "petsc_version", "hdf5_version", "mpi_version":
                self.assertRegex(run.attrs[name], r"\d\.\d")
            for name in ("peak_memory", "compute_seconds", "bytes_sent", "rounds", "samples_held",
                         "phase_seconds/write"):
                self.assertEqual(run[name].shape, (2,))
                self.assertTrue((run[name][:] > 0).all(), name)
            self.assertEqual(run["queries_owned"][:].sum(), 600)

    def test_info_prints_a_deck_that_makes_the_file_again(self):
        self.save_plane()
        self.barynet("predict --samples s.h5 --grid 5x4 --outside nan --output r.h5")
        described = self.barynet("info r.h5").stdout
        self.assertIn("20 rows", described)
        self.save("decks/again.ini", described)
        self.barynet("predict --config decks/again.ini --output again.h5")
        assert_array_equal(self.dataset("again.h5", "values"), self.dataset("r.h5", "values"))
        self.assertRegex(self.barynet("info s.h5").stdout, r"50 rows(.|\n)*value +3 to 6\n")
