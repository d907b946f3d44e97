"""A netCDF file's steps on another grid, and weights in ESMF's layout."""

import numpy as np
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from map_support import EAST, NORTH, MapTest, plane
from support import DATA, needs_data

REGRID = "predict --samples s.nc "
LON, LAT = np.arange(5., 360, 15), np.arange(-80., 81, 16)


class Regridding(MapTest):
    def save_series(self, values, axes="time lev lat lon", **more):
        steps, levels = (values.shape[axes.split().index(axis)] for axis in ("time", "lev"))
        days = 30. * np.arange(steps)
        self.save_netcdf(
            "s.nc", "time", lon=("lon", LON, EAST), lat=("lat", LAT, NORTH),
            time=("time", days,
                  dict(units="days since 2000-1-1", calendar="360_day", bounds="ends")),
            ends=("time two", days[:, None] + [-15, 15]), height=("", 2.0, dict(units="m")),
            lev=("lev", np.arange(levels), dict(positive="down")),
            t=(axes, values, dict(units="K", cell_methods="time: mean", coordinates="height",
                                  valid_min=-1e9, cell_measures="area: cells")), **more)

    def gappy_series(self):
        """Each level has its own land. Two steps have more gaps, and one of those has no others."""
        values = 2 + self.random.random((4, 3, LAT.size, LON.size))
        values[:, self.random.random(values.shape[1:]) < [[[0]], [[0.1]], [[0.3]]]] = np.nan
        values[2, 1, 3:6, :4] = values[3, 0, 5, 5] = np.nan
        return values

    def assert_equals_a_table(self, arguments, names, ranks=1):
        """A map has longitude fastest, and a table latitude."""
        self.barynet(REGRID + arguments + " --cell 20 --output m.nc", ranks)
        self.barynet(REGRID + arguments + " --cell 20 --output r.h5")
        result = self.map().transpose("lon", "lat", ...)

        def columns(suffix):
            return np.hstack([result[name + suffix].values.reshape(18 * 9, -1) for name in names])
        assert_allclose(columns(""), self.dataset("r.h5", "values"), rtol=1e-10)
        if "--write" in arguments:
            assert_allclose(columns("_interval"), self.dataset("r.h5", "interval"), rtol=1e-7)
            assert_allclose(columns("_gradient_lat"), self.dataset("r.h5", "gradients")[..., 1])
        if "status" in arguments:
            assert_array_equal(result.status.values.ravel(), self.dataset("r.h5", "status"))
            assert_allclose(result.bound.values.ravel(), self.dataset("r.h5", "bound"))

    def test_streamed_steps_equal_those_held_at_once(self):
        values = self.gappy_series()
        self.save_series(values, wind=("time lat lon", 300 * values[:, 1],
                                       dict(units="degrees", long_name="wind direction")))
        for arguments, ranks in [("", 3), ("--log t --holes fill", 1), ("--degree 3", 1),
                                 ("--basis kriging --covariance matern12", 1),
                                 ("--write gradients,interval,status,bound", 2)]:
            with self.subTest(arguments):
                self.assert_equals_a_table(arguments, ["t", "wind"], ranks)

    def test_steps_may_be_stored_last_or_be_empty(self):
        values = self.gappy_series()
        values[0, 0] = values[:, 2] = np.nan
        self.save_series(values.transpose(2, 0, 3, 1), "lat time lon lev")
        self.barynet(REGRID + "--queries s.nc --output m.nc")
        self.assertEqual(self.map().t.dims, ("time", "lev", "lat", "lon"))
        assert_allclose(self.map().t, values)

    def test_a_long_series_keeps_each_step_in_its_place(self):
        values = np.arange(1500.).reshape(500, 3, 1, 1) + np.zeros((LAT.size, LON.size))
        values[:, 1, :4] = values[400::7, 2, 6:] = np.nan
        self.save_series(values.astype("f4"))
        self.barynet(REGRID + "--queries s.nc --output m.nc")
        self.assertEqual(self.map().t.dtype, np.float32)
        assert_array_equal(self.map().t, values)

    def test_axes_and_attributes_that_hold_carry_over(self):
        self.save_series(self.gappy_series())
        self.barynet(REGRID + "--cell 30 --output m.nc")
        result, source = self.map(), self.map("s.nc")
        for name in "time", "ends", "lev", "height":
            self.assertTrue(result[name].variable.identical(source[name].variable), name)
        self.assertEqual(result.t.attrs, dict(units="K", cell_methods="time: mean"))
        self.assertIn("height", result.coords)
        self.assertEqual(result.encoding["unlimited_dims"], {"time"})

    def test_a_curvilinear_grid_or_stations_as_queries(self):
        steps = np.arange(2.).reshape(2, 1, 1, 1)
        self.save_series(plane(LON, LAT[:, None]) + steps)
        j, i = np.mgrid[:4, :5]
        lon, lat = 40. + 9 * i + j, 7. * j - i
        self.save_netcdf(
            "q.nc", nav_lon=("j i", lon, EAST | dict(bounds="corners")),
            nav_lat=("j i", lat, NORTH),
            corners=("j i four", np.ones((4, 5, 4))), time=("time", np.arange(7.)),
            pole=("", 0, dict(grid_mapping_name="rotated_latitude_longitude")),
            t=("time j i", np.full((7, 4, 5), np.nan),
               dict(coordinates="nav_lon nav_lat", grid_mapping="pole")))
        self.barynet(REGRID + "--queries q.nc --output m.nc")
        result = self.map()
        self.assertEqual(result.t.dims, ("time", "lev", "j", "i"))
        self.assertEqual(result.t.grid_mapping, "pole")
        assert_allclose(result.t, plane(result.t.nav_lon, result.t.nav_lat).values + steps)
        self.assertEqual(result[result.nav_lon.bounds].shape, (4, 5, 4))

        self.save_netcdf("q.nc", lon=("time", lon[0], EAST), lat=("time", lat[0], NORTH),
                         name=("time", list("abcde")))
        self.barynet(REGRID + "--queries q.nc --output m.nc")
        result = self.map()
        self.assertEqual(result.t.dims, ("time", "lev", "time_query"))
        assert_allclose(result.t[1, 0], plane(lon[0], lat[0]) + 1)
        assert_array_equal(result.t["name"], list("abcde"))

    def test_coordinates_that_repeat_through_time_leave_it_an_axis(self):
        time, j, i = np.mgrid[:3, :4, :5].astype("f4")
        for drift, shape in (0, (3, 1)), (0.25, (1,)):
            lon, lat = 40 + i + drift * time, 10 + j
            self.save_netcdf("s.nc", "Time", XLONG=("Time j i", lon, EAST),
                             XLAT=("Time j i", lat, NORTH),
                             t=("Time j i", 100 * time, dict(coordinates="XLONG XLAT")))
            self.barynet(REGRID + "--queries s.nc --output m.nc")
            assert_allclose(self.map().t, 100 * time, atol=1e-4)
            assert_array_equal(self.map().XLONG, lon if drift else lon[0])
            self.save("q.csv", "lon,lat\n42,12\n")
            self.barynet(REGRID + "--queries q.csv --output m.nc")
            self.assertEqual(self.map().t.shape, shape)

    def test_weights_in_esmfs_layout_give_the_map(self):
        values = self.gappy_series()
        self.save_series(values[:2, 1:2], S=("lat lon", values[0, 1] ** 2))
        for target, name, ranks in ("t", "t", 1), ("S", "S_predicted", 3):
            self.barynet(REGRID + f"--targets {target} --cell 20 --write weights --output m.nc",
                         ranks)
            file = self.map()
            matrix = scipy.sparse.coo_matrix((file.S, (file.row - 1, file.col - 1)),
                                             shape=(file.sizes["n_b"], file.sizes["n_a"]))
            source = self.map("s.nc")[target].values.reshape(-1, file.sizes["n_a"])[-1]
            expected = file[name].values.reshape(-1, file.sizes["n_b"])[-1]
            assert_allclose(np.where(file.mask_b, matrix @ source, np.nan), expected)
            assert_array_equal(file.mask_a, ~np.isnan(source))
            assert_array_equal([file.src_grid_dims, file.dst_grid_dims], [[24, 11], [18, 9]])
            assert_array_equal(file.xc_a, np.tile(LON, 11))
            assert_array_equal(file.yc_b, np.repeat(file.lat, 18))
            assert_array_equal([file.xv_b[0], file.yv_b[0]], [[0, 20, 20, 0], [-90, -90, -70, -70]])
        self.save_series(values)
        self.refused(REGRID + "--cell 20 --write weights --output m.nc", "both t1 and t2")


@needs_data
class PublicData(MapTest):
    def test_the_ocean_keeps_its_continents(self):
        self.barynet(f"predict --samples {DATA}/tos_ocean_bipolar_grid.nc --targets tos --cell 1 "
                     "--output m.nc")
        tos = self.map().tos[0]
        self.assertEqual(tos.shape, (180, 360))
        for lon, lat in (20, 10), (100, 50), (300, -10), (135, -25), (0, -85), (320, 73):
            self.assertTrue(np.isnan(tos.sel(lon=lon, lat=lat, method="nearest")))
        assert_allclose(tos.sel(lon=[0.5, 179.5, 359.5], lat=-10.5), 300, atol=4)

    def test_weather_reports_map_as_they_are(self):
        self.barynet(f"predict --samples {DATA}/95031800_sao.cdf --targets T,DIR --cell 2 "
                     "--output m.nc")
        states = self.map().sel(lat=slice(30, 48))
        states = states.isel(lon=abs(states.lon % 360 - 262) < 20)
        self.assertEqual((states["T"].units, states.DIR.units), ("celsius", "degrees"))
        self.assertTrue(-10 < states["T"].min() < states["T"].max() < 40)
        self.assertTrue(0 <= states.DIR.min() < 20 and 340 < states.DIR.max() <= 360)
