"""netCDF inputs, against what python3-netcdf4 reads from the same files."""

import warnings

import netCDF4
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from support import DATA, ProgramTest, needs_data, table

EAST, NORTH = dict(units="degrees_east"), dict(units="degrees_north")


class NetcdfTest(ProgramTest):
    def save_netcdf(self, name, form="NETCDF4", **variables):
        """Each variable is (axes, stored numbers, attributes, options of its storage)."""
        with netCDF4.Dataset(self.folder / name, "w", format=form) as file:
            for key, (axes, numbers, *rest) in variables.items():
                attributes, storage = (*map(dict, rest), {}, {})[:2]
                numbers = np.asarray(numbers)
                for axis, length in zip(axes.split(), numbers.shape):
                    if axis not in file.dimensions:
                        file.createDimension(axis, None if axis == "time" else length)
                variable = file.createVariable(key, numbers.dtype, axes.split(), **storage,
                                               fill_value=attributes.pop("_FillValue", None))
                variable.set_auto_maskandscale(False)
                variable[...] = numbers
                variable.setncatts(attributes)

    def expected(self, name, variable):
        with netCDF4.Dataset(self.folder / name) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return np.ma.filled(file[variable][...].astype(float), np.nan)

    def as_queries(self, name, variables, ranks):
        """The variables' numbers as barynet reads them, since a result repeats its queries."""
        self.save("corner.csv", f"{variables},unused\n" + "0," * len(variables.split(",")) + "0\n")
        self.barynet(f"predict --samples corner.csv --queries '{name}' --inputs {variables} "
                     "--output points.csv", ranks)
        return np.loadtxt(self.folder / "points.csv", delimiter=",", skiprows=1)[:, :-3]

    def assert_samples(self, arguments, points, values, ranks=1):
        """Interpolation at the samples gives them back."""
        self.save_hdf5("q.h5", points=points)
        self.barynet(f"predict --queries q.h5 --output r.h5 {arguments}", ranks)
        values = values.reshape(len(points), -1)
        known = ~np.isnan(values)
        assert_allclose(self.dataset("r.h5", "values")[known], values[known], rtol=1e-10)


class TextVariables(NetcdfTest):
    def test_names_of_stations_serve_as_groups(self):
        x, y, z = self.random.random((3, 40))
        names = np.array([f"well {k}" for k in self.random.integers(5, 13, 40)])
        self.save("s.csv", "x,y,z,site\n" + "".join(
            f"{a:.17g},{b:.17g},{c:.17g},{name}\n" for a, b, c, name in zip(x, y, z, names)))
        run = "validate --inputs x,y --targets z --groups site --output r.h5 --samples "
        self.barynet(run + "s.csv")
        expected = self.dataset("r.h5", "values")
        letters = netCDF4.stringtochar(names.astype("S9"))
        for form, site, ranks in (("NETCDF3_CLASSIC", ("n letter", letters), 3),
                                  ("NETCDF4", ("n", names), 1)):
            self.save_netcdf("s.nc", form, x=("n", x), y=("n", y), z=("n", z), site=site)
            self.barynet(run + "s.nc", ranks)
            assert_allclose(self.dataset("r.h5", "values"), expected, rtol=1e-10)
        self.refused("train --samples s.nc --inputs x,y --sample-weights site --output m.h5",
                     "site")


class Decoding(NetcdfTest):
    def test_cf_attributes(self):
        small = np.array([-128, -127, -2, -1, 0, 1, 100, 127], "i1")
        short = np.array([-32768, -32767, -9, -1, 0, 7, 1000, 32767], "i2")
        real = np.array([-9999, 1e20, netCDF4.default_fillvals["f4"], np.nan, 0, .1, 5, 9], "f4")
        cases = [
            (short, dict(scale_factor=.01, add_offset=280., _FillValue=-32768)),
            (short, dict(scale_factor=np.float32(.01), add_offset=np.float32(280))),
            (short, dict(missing_value=np.array([-9, 7], "i2"))),
            (short, dict(valid_range=np.array([-1, 1000], "i2"), scale_factor=.5)),
            (short, dict(valid_range=np.array([1.5, 2.5], "f4"), scale_factor=.5)),
            (short, dict(_Unsigned="true", _FillValue=-1, scale_factor=2.)),
            (small, dict(_Unsigned="true", valid_range=np.array([1, -2], "i1"))),
            (small, dict()),
            (short.astype("i4"), dict(add_offset=np.float32(.1), valid_min=np.int32(-1))),
            (real, dict()),
            (real, dict(_FillValue=-9999, missing_value=np.float32(1e20))),
            (real, dict(_FillValue=np.nan, valid_max=np.float32(5))),
            (real.astype("f8"), dict(valid_min=0., valid_max=6.)),
        ]
        wide = [(small.view("u1"), dict()), (short.view("u2"), dict(scale_factor=.1)),
                (short.astype("i8") << 30, dict(_FillValue=0))]
        for form, ranks in [("NETCDF3_CLASSIC", 1), ("NETCDF3_64BIT_OFFSET", 3),
                            ("NETCDF3_64BIT_DATA", 1), ("NETCDF4", 1), ("NETCDF4", 3)]:
            chosen = cases + wide if form in ("NETCDF4", "NETCDF3_64BIT_DATA") else cases
            variables = {f"v{k}": ("n", *case) for k, case in enumerate(chosen)}
            self.save_netcdf("s.nc", form, **variables)
            found = self.as_queries("s.nc", ",".join(variables), ranks)
            for k, name in enumerate(variables):
                assert_array_equal(found[:, k], self.expected("s.nc", name), f"{form} {chosen[k]}")

    def test_masked_samples_are_left_out(self):
        self.save("q.csv", "x,y\n0.5,0.5\n")
        place = dict(x=("n", [0, 1, 0, 1, .5]), y=("n", [0, 0, 1, 1, .5]))
        for hole, attributes, option in [(-32767, {}, ""), (-5, dict(_FillValue=-5), ""),
                                         (-5, {}, "--missing -5")]:
            packed = np.array([0, 20, 40, 60, hole], "i2")
            self.save_netcdf("s.nc", **place,
                             z=("n", packed, dict(scale_factor=.5, add_offset=9., **attributes)))
            done = self.barynet(f"predict --samples s.nc --queries q.csv {option}")
            assert_allclose(table(done.stdout)["z"], [24])


class Layouts(NetcdfTest):
    def setUp(self):
        super().setUp()
        self.lon, self.lat = np.linspace(10, 16, 7), np.linspace(44, 40, 5)
        self.nodes = np.stack(np.meshgrid(self.lon, self.lat), -1).reshape(-1, 2)
        self.axes = dict(lon=("lon", self.lon, EAST), lat=("lat", self.lat, NORTH))
        self.days = dict(time=("time", [0., 1, 2], dict(units="days since 2020-02-28")))

    def test_other_axes_make_targets_in_any_order_and_storage(self):
        field = self.random.random((3, 2, 5, 7))
        names = np.array(["time", "level", "lat", "lon"])
        for order, form, storage, ranks in [
            ([0, 1, 2, 3], "NETCDF3_CLASSIC", {}, 3),
            ([0, 1, 2, 3], "NETCDF4", dict(zlib=True, chunksizes=(1, 1, 2, 3)), 3),
            ([3, 0, 2, 1], "NETCDF4", {}, 1),
        ]:
            self.save_netcdf("s.nc", form, **self.days, **self.axes, level=("level", [850., 500]),
                             t=(" ".join(names[order]), field.transpose(order), {}, storage))
            self.assert_samples("--samples s.nc", self.nodes, field.reshape(6, -1).T, ranks)

    def test_curvilinear_grid_with_bounds(self):
        row, column = np.mgrid[:5, :7]
        lon, lat, field = column + .2 * row, row + .1 * column**2, self.random.random((5, 7))
        self.save_netcdf("s.nc", x=("x", np.arange(7.)), y=("y", np.arange(5.)),
                         nav_lon=("y x", lon, dict(bounds="edges", **EAST)),
                         edges=("y x corner", np.zeros((5, 7, 4)), EAST),
                         nav_lat=("y x", lat, NORTH),
                         sst=("y x", field, dict(coordinates="nav_lat nav_lon")))
        for ranks in 1, 3:
            self.assert_samples("--samples s.nc", np.c_[lon.ravel(), lat.ravel()], field, ranks)
        self.save("q.csv", "y,x\n2,3\n")
        done = self.barynet("predict --samples s.nc --queries q.csv")
        assert_allclose(table(done.stdout)["sst"], [field[2, 3]])

    def test_stations_with_a_series_each(self):
        points, series = self.random.random((20, 2)), self.random.random((20, 3))
        self.save_netcdf("s.nc", **self.days, b=("site", points[:, 1], NORTH),
                         a=("site", points[:, 0], dict(standard_name="longitude")),
                         alt=("site", np.ones(20)), pair=("site", np.arange(20) // 2),
                         rain=("site time", series, dict(coordinates="b a alt")))
        for ranks in 1, 3:
            self.assert_samples("--samples s.nc --targets rain", points, series, ranks)
        self.save_csv("q.csv", "Latitude,Longitude", points[:, ::-1])
        done = self.barynet("predict --samples s.nc --queries q.csv --targets rain")
        assert_allclose(table(done.stdout)["rain3"], series[:, 2])

    def test_a_table_over_any_axes_in_a_group(self):
        with netCDF4.Dataset(self.folder / "s.nc", "w") as file:
            for name, axis in ("mach", self.lon), ("angle", self.lat):
                file.createDimension(name, len(axis))
                file.createVariable(name, "f8", name)[:] = axis
            lift = self.random.random((5, 7))
            file.createGroup("wing").createVariable("lift", "f8", ("angle", "mach"))[:] = lift
        self.assert_samples("--samples s.nc:/wing", self.nodes[:, ::-1], lift)
        self.assert_samples("--samples s.nc --inputs mach,angle --targets wing/lift",
                            self.nodes, lift)

    def test_time_is_an_input_if_the_queries_have_it(self):
        field = np.arange(3.)[:, None, None] * 100 + self.lat[:, None] + self.lon
        self.save("q.csv", "lat,lon,time\n41,12,2020-02-29T12:00\n")
        # NCEP's epoch is a date of the Julian calendar.
        for units in "days since 2020-02-28", "hours since 1-1-1 00:00:0.0":
            dates = netCDF4.num2date([0, 1, 2], "days since 2020-02-28")
            self.save_netcdf("s.nc", **self.axes, t=("time lat lon", field),
                             time=("time", netCDF4.date2num(dates, units), dict(units=units)))
            done = self.barynet("predict --samples s.nc --queries q.csv")
            assert_allclose(table(done.stdout)["t"], [203])
        self.save("q.csv", "lat,lon,time\n41,12,1.5\n")
        self.refused("predict --samples s.nc --queries q.csv", '"time" is a date', "plain number")

    def test_a_grid_as_queries_for_samples_and_for_a_model(self):
        self.save_netcdf("q.nc", **self.days, **self.axes, t=("time lat lon", np.ones((3, 5, 7))))
        self.save("s.csv", "latitude,longitude,z\n0,0,0\n90,0,900\n0,90,90\n")
        self.save_netcdf("s.nc", latitude=("latitude", [0., 90]), longitude=("longitude", [0., 90]),
                         z=("latitude longitude", [[0., 90], [900, 990]]))
        self.barynet("train --samples s.nc --output m.h5")
        for source, ranks in [("--samples s.csv --sphere none", 3), ("--samples s.nc", 1),
                              ("--model m.h5", 1)]:
            result = table(self.barynet(f"predict {source} --queries q.nc", ranks).stdout)
            assert_allclose(result["z"], self.nodes @ [1, 10])
            assert_array_equal(np.c_[result["longitude"], result["latitude"]], self.nodes)

    def test_one_file_as_both_and_its_deck_again(self):
        field = self.random.random((3, 5, 7))
        self.save_netcdf("s.nc", **self.days, **self.axes, t=("time lat lon", field))
        self.barynet("predict --samples s.nc --queries s.nc --output r.h5")
        self.save("again.ini", self.barynet("info r.h5").stdout)
        self.barynet("predict --config again.ini --output again.h5")
        assert_allclose(self.dataset("again.h5", "values"), field.reshape(3, -1).T)


class Faults(NetcdfTest):
    def setUp(self):
        super().setUp()
        self.grid = dict(x=("x", [0., 1]), y=("y", [0., 1, 2]))

    def test_info_lists_the_variables(self):
        self.save_netcdf("s.cdf", "NETCDF3_CLASSIC", **self.grid,
                         t=("y x", np.ones((3, 2)), dict(units="K")))
        self.assertRegex(self.barynet("info s.cdf").stdout, r"netCDF\n(.*\n)*#   t \(y=3, x=2\), K")

    def test_a_truncated_file(self):
        for form in "NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4":
            for axes in "time y x", "level y x":
                self.save_netcdf("s.nc", form, **self.grid, t=(axes, np.ones((4, 3, 2))))
                path = self.folder / "s.nc"
                path.write_bytes(path.read_bytes()[:-1])
                self.refused("predict --samples s.nc --grid 2", "s.nc", "truncated")

    def test_what_was_never_written_nor_filled(self):
        self.save_netcdf("s.nc", **self.grid)
        with netCDF4.Dataset(self.folder / "s.nc", "a") as file:
            file.createVariable("t", "f4", ("y", "x"), fill_value=False, chunksizes=(1, 2))[0] = 1
        self.refused("predict --samples s.nc --grid 2", "2 of its 3 chunks were never written")
        self.refused("predict --samples s.nc --queries s.nc", "never written", ranks=3)
        with netCDF4.Dataset(self.folder / "s.nc", "a") as file:
            file["t"][1:] = 1
        assert_allclose(table(self.barynet("predict --samples s.nc --grid 2").stdout)["t"], 1)

    def test_variables_that_do_not_fit(self):
        self.save_netcdf("s.nc", **self.grid, t=("y x", [[1, 2], [3, np.inf], [5, 6]]),
                         row=("y", [1., 2, 3]), code=("y x", np.full((3, 2), b"a")))
        for options, phrases in [("--targets u", ['no "u"', "t (y=3, x=2)"]),
                                 ("--targets t", ["t, row 4", "inf"]),
                                 ("--targets code", ["code", "does not hold numbers"]),
                                 ("--inputs x,y --targets row", ["row (y=3) lacks an axis"])]:
            self.refused(f"predict --samples s.nc --grid 2 {options}", *phrases)
        self.save_netcdf("s.nc", t=("y x", np.ones((3, 2))))
        self.refused("predict --samples s.nc --grid 2", "no coordinates", "--inputs")

    def test_a_path_is_never_a_url(self):
        (self.folder / "file:").mkdir()
        self.save_netcdf("s.nc", "NETCDF3_CLASSIC", **self.grid, t=("y x", np.ones((3, 2))))
        (self.folder / "s.nc").rename(self.folder / "file:" / "s.nc")
        self.assertIn("t (y=3, x=2)", self.barynet("info file://s.nc").stdout)


@needs_data
class PublicData(NetcdfTest):
    def test_every_value_and_coordinate(self):
        for name, variables in [("tut_relief.nc", "lon,lat,z"),
                                ("tos_ocean_bipolar_grid.nc", "lon,lat,tos"),
                                ("95031800_sao.cdf", "lon,lat,elev,T,TD,PSL,SPD,DIR,SST")]:
            columns = [self.expected(DATA / name, each) for each in variables.split(",")]
            if name == "tut_relief.nc":
                columns[1] = columns[1][:, None]
            expected = np.column_stack([each.ravel() for each in np.broadcast_arrays(*columns)])
            for ranks in 1, 3:
                assert_array_equal(self.as_queries(DATA / name, variables, ranks), expected)

    def test_coordinates_are_found(self):
        for name, target, samples in [("tut_relief.nc", "", "360000 rows"),
                                      ("tos_ocean_bipolar_grid.nc", "", "56320 rows"),
                                      ("95031800_sao.cdf", "--targets T", "2084 rows")]:
            log = self.barynet(f"predict --samples '{DATA / name}' {target} --grid 2").stderr
            self.assertRegex(log, f"samples: {samples} .*; inputs lon, lat;")
