"""Logarithms, periods, angles and holes, through the program's commands and files."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from support import table
from test_netcdf import NetcdfTest


def opacity(rho, heat):
    return 4e-3 * rho ** 0.75 * heat ** -3.5


class Logarithms(NetcdfTest):
    def setUp(self):
        super().setUp()
        rho, heat = (x.ravel() for x in np.meshgrid(np.logspace(-20, 7, 28), np.logspace(2, 8, 13)))
        self.save_csv("s.csv", "rho,T,kappa", rho, heat, opacity(rho, heat))

    def assert_exact(self, arguments, ranks=1):
        found = table(self.barynet(f"predict --grid 55x9 {arguments}", ranks).stdout)
        assert_allclose(np.unique(found["rho"]), np.logspace(-20, 7, 55), rtol=1e-13)
        assert_allclose(np.unique(found["T"]), np.logspace(2, 8, 9), rtol=1e-13)
        assert_allclose(found["kappa"], opacity(found["rho"], found["T"]), rtol=1e-10)

    def test_a_power_law_is_exact_from_samples_and_models(self):
        self.assert_exact("--samples s.csv --log rho,T,kappa")
        self.barynet("train --samples s.csv --log rho,T,kappa --output m.h5", 3)
        self.assert_exact("--model m.h5", 3)
        self.assertIn("log rho,T,kappa", self.barynet("info m.h5").stdout)
        self.refused("predict --model m.h5 --grid 3 --log rho", "train again")

    def test_fewer_channels_fit_the_logarithms(self):
        self.barynet("train --samples s.csv --log rho,T,kappa --channels 30 --output m.h5")
        found = table(self.barynet("predict --model m.h5 --grid 9").stdout)
        assert_allclose(found["kappa"], opacity(found["rho"], found["T"]), rtol=1e-4)

    def test_tune_finds_them(self):
        self.barynet("tune --samples s.csv --output t.ini")
        self.assertIn("log = rho,T,kappa", self.text("t.ini"))
        self.barynet("predict --config t.ini --grid 3")

    def test_suggestions_are_those_for_the_logarithms(self):
        x, y = self.random.random((2, 60)) * 20
        self.save_csv("logs.csv", "x,y,v", x, y, np.sin(x / 5) + y / 9)
        self.save_csv("raw.csv", "x,y,v", np.exp(x), y, np.exp(np.sin(x / 5) + y / 9))
        plain, logged = (table(self.barynet(f"suggest --count 5 --samples {samples}").stdout)
                         for samples in ("logs.csv", "raw.csv --log x,v"))
        assert_allclose(np.log(logged["x"]), plain["x"], atol=1e-9)

    def test_refusals(self):
        self.save("q.csv", "rho,T\n1,1\n2,2\n3,3\n4,0\n")
        self.save("bad.csv", "x,v\n1,1\n2,2\n3,-3\n4,4\n")
        predict = "predict --samples s.csv --output r.h5 "
        for ranks in 1, 3:
            self.refused(predict + "--queries q.csv --log T", "'T' is 0 in query 4", ranks=ranks)
            self.refused("validate --samples bad.csv --log v", "'v' is -3 in sample 3", ranks=ranks)
        self.refused(predict + "--grid 3 --log t0", "--log", "'t0'", "rho, T, kappa")
        self.refused(predict + "--grid 3 --log T --bounds 0:1", "start above 0")
        self.refused(predict + "--grid 3 --log kappa --write weights", "no weights")
        self.refused(predict + "--grid 3 --log T --periodic T=1", "only one of")
        self.refused(predict + "--grid 3 --periodic T", "such as lon=360")
        self.refused(predict + "--grid 3 --angles T", "none of the targets")
        self.refused(predict + "--grid 3 --reach 1 --channels 9", "--reach needs a channel")
        self.refused("sweep --function x1 --dimension 1 --count 9 --log x1 --output w.h5", "--log")


class PeriodsAndAngles(NetcdfTest):
    def test_a_saved_model_wraps(self):
        self.save("s.csv", "hour,wind\n2,10\n12,90\n22,350\n")
        self.save("q.csv", "hour,wind\n0,359\n-24,0\n48,1\n")
        self.barynet("train --samples s.csv --periodic hour=24 --angles wind --output m.h5")
        for ranks in 1, 3:
            done = self.barynet("predict --model m.h5 --queries q.csv --output r.h5", ranks)
            assert_array_equal(self.dataset("r.h5", "values"), 0)
            self.assertIn("largest error 1,", done.stderr)

    def test_validate_and_tune_measure_the_shorter_way_round(self):
        x = np.linspace(0, 24, 100)
        self.save_csv("s.csv", "hour,wind", x, 20 * np.sin(x * np.pi / 12) % 360)
        options = "--samples s.csv --periodic hour=24 --angles wind"
        self.assertRegex(self.barynet("validate " + options, 3).stdout, r"wind: RMSE 0\.0")
        deck = self.barynet("tune " + options).stdout
        self.assertRegex(deck, r"before 0\.0")
        self.assertIn("periodic = hour=24\nangles = wind", deck)

    def test_netcdf_directions_are_angles(self):
        about = dict(units="degree", standard_name="wind_from_direction")
        self.save_netcdf("s.nc", x=("x", [0., 1]), d=("x", [350., 10], about))
        for option, middle in ("", 0), ("--angles none", 180):
            found = table(self.barynet(f"predict --samples s.nc --grid 3 {option}").stdout)
            assert_allclose(found["d"], [350, middle, 10])


class Holes(NetcdfTest):
    def test_a_curvilinear_netcdf_grid_keeps_its_mask_at_each_step(self):
        i, j = np.mgrid[:6, :7].astype(float)
        x, y = i + 0.3 * np.sin(j), j + 0.1 * i
        depth = np.array([x + y, x - y])
        depth[0, 2, 3] = depth[1, 4, 1] = np.nan
        self.save_netcdf("s.nc", x=("i j", x), y=("i j", y),
                         depth=("time i j", depth, dict(coordinates="x y")))
        self.save_hdf5("q.h5", points=np.c_[x.ravel(), y.ravel()] + 0.01)
        source = "--samples s.nc --inputs x,y --targets depth"
        self.barynet(f"train {source} --output m.h5", 3)
        mask = np.isnan(depth.reshape(2, -1).T)
        for arguments, ranks in (source, 1), ("--model m.h5", 1), ("--model m.h5", 3):
            predict = f"predict {arguments} --queries q.h5 --output r.h5"
            self.assertIn("(status 3)", self.barynet(predict, ranks).stderr)
            assert_array_equal(np.isnan(self.dataset("r.h5", "values")), mask)
            assert_array_equal(self.dataset("r.h5", "status") == 3, mask.any(axis=1))
            self.barynet(predict + " --holes fill", ranks)
            self.assertFalse(np.isnan(self.dataset("r.h5", "values")).any())

    def test_a_saved_model_takes_a_reach(self):
        self.save("s.csv", "x,v\n0,0\n1,1\n9,9\n")
        self.barynet("train --samples s.csv --output m.h5")
        found = table(self.barynet("predict --model m.h5 --grid 10 --reach 2").stdout)
        assert_array_equal(found["status"], [0, 0, 0, 0, 3, 3, 3, 0, 0, 0])
