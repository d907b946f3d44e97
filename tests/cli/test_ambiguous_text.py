"""Text that could be read in two ways, where the run's other file or the log must settle it."""

import numpy as np
from numpy.testing import assert_allclose

from support import ProgramTest, table


class AmbiguousText(ProgramTest):
    def predict(self, queries, source="--samples s.csv", ranks=1):
        self.save("q.csv", queries)
        done = self.barynet(f"predict {source} --queries q.csv", ranks)
        return table(done.stdout), done.stderr

    def test_queries_share_the_numbered_header_of_their_samples(self):
        points = self.random.random((50, 2))
        self.save_csv("s.csv", "0,1,2", points, points.sum(axis=1))
        self.barynet("train --samples s.csv --output m.h5")
        for source in "--samples s.csv", "--model m.h5":
            result, log = self.predict("0,1\n0.5,0.4\n", source)
            assert_allclose(result["2"], [0.9])
            self.assertIn("q.csv: took the first row as pandas' column numbers", log)

    def test_samples_share_the_numbered_header_of_their_queries(self):
        self.save("s.csv", "0,1\n-0.5,99.5\n0.75,100.75\n")
        assert_allclose(self.predict("0\n0.0\n0.5\n")[0]["1"], [100, 100.5])

    def test_a_function_tabulated_from_zero_keeps_its_first_row(self):
        self.save("s.csv", "0,1\n0.25,1.284\n0.5,1.649\n")
        result, log = self.predict("0\n0.25\n")
        assert_allclose(result["value"], [1, 1.284])
        self.assertIn("s.csv: took the first row as data", log)
        self.save("q.csv", "0\n0.5\n1.0\n")
        self.refused("predict --samples s.csv --queries q.csv", "q.csv", "pandas", "0.0")

    def test_rows_of_empty_cells_are_counted(self):
        self.save("s.csv", "x,y,z\n0,0,0\n1,0,1\n0,1,1\n1,1,2\n")
        for ranks in 1, 3:
            result, log = self.predict("x,y\n,\n.5,.4\n\n# a,b\n,\n.3,.3\n" + ",\n" * 9,
                                       ranks=ranks)
            assert_allclose(result["z"], [0.9, 0.6])
            self.assertRegex(log, "q.csv: skipped 2 rows of empty cells.*NA")
        result, log = self.predict("x,y\n.5,.4\nNA,NA\n.3,.3\n,\n")
        self.assertEqual(len(result["z"]), 3)
        self.assertNotIn("empty cells", log)

    def test_one_column_of_decimal_commas(self):
        self.save("s.csv", "x;y\n0;1\n0,5;2\n1;3\n")
        self.barynet("train --samples s.csv --output m.h5")
        for source in "--samples s.csv", "--model m.h5":
            result, _ = self.predict("0,5\n0,25\n", source)
            assert_allclose(np.c_[result["x"], result["y"]], [[0.5, 2], [0.25, 1.5]])
        self.save("s.csv", "x;y;z\n0;0;0,5\n4;0;4,5\n0;4;4,5\n")
        assert_allclose(self.predict("1,2\n")[0]["z"], [3.5])

    def test_train_asks_for_an_output_that_it_accepts(self):
        self.save_plane()
        for method in "simplex", "sigma-pi":
            log = self.barynet(f"train --samples s.h5 --method {method}", status=2).stderr
            self.assertIn("give --output FILE: the model, .h5\n", log)
