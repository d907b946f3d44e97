"""generate's layouts and formulas."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import kstest, qmc

from support import ProgramTest, table


class Generate(ProgramTest):
    def test_rank_count_and_format_do_not_change_the_samples(self):
        arguments = "generate --function '-x1^2*sin(x2)' --bounds -1:2,0:3 --count 3e5 --seed 4"
        self.barynet(arguments + " --output one.h5")
        self.barynet(arguments + " --output three.csv", 3)
        points, values = self.dataset("one.h5", "points"), self.dataset("one.h5", "values")
        assert_allclose(values[:, 0], -points[:, 0] ** 2 * np.sin(points[:, 1]), rtol=1e-14)
        assert_array_equal(np.loadtxt(self.folder / "three.csv", delimiter=",", skiprows=1),
                           np.hstack([points, values]))
        self.assertGreater(kstest(points[:, 0], "uniform", (-1, 3)).pvalue, 1e-3)
        self.assertLess(abs(np.corrcoef(points.T)[0, 1]), 0.01)

    def test_sobol_points_equal_scipys(self):
        self.barynet("generate --function x5 --layout sobol --count 63 --output s.h5", 2)
        assert_array_equal(self.dataset("s.h5", "points"),
                           qmc.Sobol(5, scramble=False).random(64)[1:])

    def test_a_built_in_brings_its_dimension_and_bounds(self):
        done = self.barynet("generate --function paper-1d --layout grid --spacing 0.5")
        assert_array_equal(table(done.stdout)["formula"], 3 * np.linspace(1, 3, 5) ** 2)

    def test_mistakes(self):
        for arguments, phrase in [("--function frank --count 5", "franke"),
                                  ("--function x3 --dimension 2 --count 5", "x3"),
                                  ("--function x1", "--count or --spacing"),
                                  ("--function 1/x1 --layout grid --count 5", "infinite at (0)"),
                                  ("--function x1 --count 1e13", "1000000000000"),
                                  ("--function x1 --dimension 5000 --count 5", "4096")]:
            self.refused("generate " + arguments, phrase)
