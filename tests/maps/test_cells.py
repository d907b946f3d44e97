"""Grids by their cell size, and maps of them in netCDF and GeoTIFF."""

import resource
import shutil

import netCDF4
import numpy as np
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from map_support import EAST, NORTH, MapTest, plane
from support import preloading, table

PREDICT = "predict --samples s.csv "


class Cells(MapTest):
    def test_cells_cover_the_samples_with_edges_at_multiples_of_their_size(self):
        self.save_survey(box=((10.2, 13.9), (-0.3, 0.6)))
        result = table(self.barynet(PREDICT + "--cell 1,0.3").stdout)
        assert_allclose(result["x"], np.repeat([10.5, 11.5, 12.5, 13.5], 3))
        assert_allclose(result["y"], np.tile([-0.15, 0.15, 0.45], 4))
        assert_allclose(result["z"], plane(result["x"], result["y"]))

    def test_bounds_are_the_first_centres_and_limit_the_last(self):
        self.save_survey()
        self.barynet(PREDICT + "--cell 0.4 --bounds 10:11,20:21.2 --output m.nc")
        assert_allclose(self.map().x, [10, 10.4, 10.8])
        assert_allclose(self.map().y, [20, 20.4, 20.8, 21.2])

    def test_a_sphere_gives_the_globe_or_a_short_range(self):
        lon, lat = self.random.uniform(-180, 180, 500), self.random.uniform(-70, 80, 500)
        self.save_csv("s.csv", "Latitude,Longitude,z", lat, lon, lat)
        self.barynet(PREDICT + "--cell 10 --output m.nc")
        self.assertEqual(self.map().z.dims, ("lat", "lon"))
        assert_allclose(self.map().lat, np.arange(-85, 90, 10))
        assert_allclose(self.map().lon, np.arange(-175, 180, 10))
        for middle, turned in (0, (lon / 10) % 360), (180, (lon / 10) % 360 - 180):
            self.save_csv("s.csv", "lon,lat,z", turned, lat / 10, lat)
            self.barynet(PREDICT + "--cell 6 --output m.nc")
            assert_allclose((self.map().lon - middle + 180) % 360 - 180, np.arange(-15, 16, 6))
        self.assertIn("grid of 6x4", self.barynet("validate --samples s.csv --cell 6").stderr)

    def test_mistakes_are_named(self):
        self.save_survey()
        self.save("q.csv", "x,y\n11,21\n")
        for arguments, phrase in [
                ("--cell 0", "--cell"), ("--cell 1,2,3", "3 axes"), ("--cell 1e-9", "limit"),
                ("--cell 1 --grid 3", "not both"), ("--cell 1 --log x", "--grid"),
                ("--cell 1 --output m.nc --crs 4326", "EPSG:4326"),
                ("--cell 1 --output m.nc --crs EPSG:5703", "not a projected"),
                ("--cell 1 --output m.tif --sphere x,y --crs EPSG:32612", "moves no point"),
                ("--cell 1 --output m.tif --write weights", "NAME.nc"),
                ("--queries q.csv --output m.tif", "is a list")]:
            with self.subTest(arguments):
                self.refused(PREDICT + arguments, phrase)
        self.assertEqual(self.files(), ["q.csv", "s.csv"])


class Netcdf(MapTest):
    def test_a_plane_and_its_extras_on_any_ranks(self):
        self.save_survey()
        self.barynet(PREDICT + "--inputs y,x --grid 7x5 --bounds 20:23,10:15 --crs EPSG:32612 "
                     "--outside nan --write status,bound,gradients,interval --output m.nc", ranks=3)
        result = self.map()
        self.assertEqual((result.z.dims, result.z.shape), (("y", "x"), (7, 5)))
        outside = np.broadcast_to(result.x > 14, (7, 5))
        assert_array_equal(result.status, outside)
        assert_allclose(result.z, np.where(outside, np.nan, plane(result.x, result.y).T))
        assert_allclose(result.z_gradient_x[:, :4], 2)
        assert_allclose(result.z_gradient_y[:, :4], -5)
        assert_allclose(result.z_interval[:, :4], 0, atol=1e-8)
        assert_allclose(result.z.actual_range, [result.z.min(), result.z.max()])
        self.assertIn("UTM zone 12N", result[result.z.grid_mapping].crs_wkt)
        self.assertEqual((result.x.units, result.x.axis), ("m", "X"))

    def test_rows_of_a_table_become_points_and_odd_names_are_made_legal(self):
        self.save_survey('x,y,"(a/b)"')
        self.save("q.csv", "y,x\n21,11\n22,NA\n20.5,13\n")
        self.barynet(PREDICT + "--queries q.csv --output m.nc")
        values = self.map()["v(a_b)"]
        self.assertEqual((values.dims, values.long_name), (("point",), "(a/b)"))
        assert_allclose(values.x, [11, np.nan, 13])
        assert_allclose(values, plane(values.x, values.y))

    def test_a_saved_model_gives_the_same_map(self):
        self.save_survey("lon,lat,z")
        self.barynet("train --samples s.csv --output model.h5")
        self.barynet("predict --model model.h5 --cell 1 --output saved.nc")
        self.barynet(PREDICT + "--cell 1 --output m.nc")
        self.assertTrue(self.map().equals(self.map("saved.nc")))


class Geotiff(MapTest):
    def raster(self):
        """The bands, the centres of their columns and lines, and the file's keys."""
        with tifffile.TiffFile(self.folder / "m.tif") as file:
            page = file.pages[0]
            bands = page.asarray().reshape(-1, page.imagelength, page.imagewidth)
            width, height, _ = page.tags["ModelPixelScaleTag"].value
            *_, west, north, _ = page.tags["ModelTiepointTag"].value
            self.assertEqual(page.tags["GDAL_NODATA"].value, "nan")
            x = west + width * (np.arange(page.imagewidth) + 0.5)
            y = north - height * (np.arange(page.imagelength) + 0.5)
            return bands, x, y[:, None], file.geotiff_metadata

    def test_north_is_up_and_each_band_is_right_at_the_centres(self):
        self.save_survey()
        self.barynet(PREDICT + "--cell 0.5,0.6 --bounds 10:14,20:23 --write gradients "
                     "--crs epsg:32612 --output m.tif", ranks=2)
        bands, x, y, keys = self.raster()
        assert_allclose([x[0], x[-1], y[0, 0], y[-1, 0]], [10, 14, 23, 20])
        assert_allclose(bands, np.broadcast_arrays(plane(x, y), 2, -5))
        self.assertEqual(keys["ProjectedCSTypeGeoKey"], 32612)

    def test_a_files_grid_in_any_order_of_its_axes(self):
        self.save_survey("lon,lat,z")
        lon, lat = np.linspace(11, 13, 5), np.linspace(21, 22, 3)
        for axes, way in ("lat lon", 1), ("lon lat", -1), ("lon lat", 1):
            shape = (3, 5) if axes == "lat lon" else (5, 3)
            self.save_netcdf("q.nc", lon=("lon", lon[::way], EAST), lat=("lat", lat[::way], NORTH),
                             other=(axes, np.zeros(shape)))
            self.barynet(PREDICT + "--queries q.nc --sphere none --output m.tif")
            bands, x, y, keys = self.raster()
            assert_allclose(x, lon)
            assert_allclose(bands[0], plane(x, y))
            self.assertEqual(keys["GeographicTypeGeoKey"], 4326)
        self.save_netcdf("q.nc", lon=("lon", [11, 12, 14.], EAST), lat=("lat", lat, NORTH))
        self.refused(PREDICT + "--queries q.nc --output m.tif", "lon is uneven")


class Safety(MapTest):
    def test_only_an_unedited_map_is_replaced(self):
        self.save_survey()
        run = PREDICT + "--cell 1 --output "
        for name in "m.nc", "m.tif":
            self.barynet(run + name)
            shutil.copy(self.folder / name, self.folder / f"copy-{name}")
            self.barynet(run + f"copy-{name}")
        with netCDF4.Dataset(self.folder / "m.nc", "a") as file:
            file["z"][0, 0] = 1
        tifffile.imwrite(self.folder / "m.tif", np.zeros((2, 2)), append=True)
        for name in "m.nc", "m.tif":
            self.refused(run + name, "overwrite")
        self.barynet(run + "m.nc --overwrite")

    def test_a_failed_write_leaves_the_old_map(self):
        self.save_survey()
        for name in "m.nc", "m.tif":
            run = PREDICT + f"--grid 50 --output {name}"
            self.barynet(run)
            before, names = (self.folder / name).read_bytes(), self.files()
            for fault in "quota", "close":
                self.refused(run, "cannot write", status=1,
                             env=preloading("failing_disk", DISK_FAULT=fault))
            room = (len(before) - 200,) * 2
            self.refused(run, "cannot write", status=1,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room))
            self.assertEqual(((self.folder / name).read_bytes(), self.files()), (before, names))
