"""`regrid`, against closed forms, SciPy and the program."""

import os
import tracemalloc

import numpy as np
import pytest
import xarray as xr
from scipy.interpolate import RegularGridInterpolator

import barynet
from barynet import _series


def places(kind, random, low, high, count):
    """Coordinates x and y of that kind, on dimensions named after it."""
    u, v = np.linspace(low, high, count), np.linspace(high, low, count + 2)
    if kind == "rectilinear":
        return xr.Dataset(coords={"x": u, "y": v})
    if kind == "scattered":
        corners = [[low, high, low, high], [low, low, high, high]]
        x, y = np.hstack([random.uniform(low, high, (2, count ** 2)), corners])
        return xr.Dataset(coords={"x": ("site", x), "y": ("site", y)})
    u, v = np.meshgrid(u, v)
    return xr.Dataset(coords={"x": (("j", "i"), u + 0.05 * v ** 2), "y": (("j", "i"), v + u / 20)})


KINDS = ["rectilinear", "curvilinear", "scattered"]


@pytest.mark.parametrize("onto", KINDS)
@pytest.mark.parametrize("kind", KINDS)
def test_planes_cross_between_any_kinds_of_grid(kind, onto, random):
    source, target = places(kind, random, 0, 1, 12), places(onto, random, 0.2, 0.8, 5)
    time = xr.DataArray([1.0, 2, 3], {"time": np.arange(3).astype("M8[D]")}, "time")
    level = xr.DataArray([5.0, 7], dims="level")
    field = (source.x * time - 2 * source.y * level).rename("f").assign_attrs(units="m")
    found = barynet.regrid(field, target)
    assert found.dims[:2] == ("time", "level") and found.attrs == {"units": "m"}
    assert found.name == "f"
    xr.testing.assert_allclose(found, (target.x * time - 2 * target.y * level)
                               .transpose(*found.dims), atol=1e-12)


def climate(random, steps=6):
    """A region whose mask changes with time, and lacks everything at the third step."""
    lon, lat = np.linspace(10, 30, 21), np.linspace(50, 40, 11)
    warmth = 280 + random.random((steps, 11, 21))
    for step in range(steps):
        warmth[step, 2:5, 3:6 + step % 4] = np.nan
    warmth[2] = np.nan
    wind = {"units": "degrees", "long_name": "Wind direction"}
    return xr.Dataset(
        {"warmth": (("time", "lat", "lon"), warmth, {"units": "K", "cell_methods": "time: mean"}),
         "wind": (("lat", "lon"), np.tile(np.resize([350, 10], 21), (11, 1)).astype("f4"), wind),
         "co2": ("time", np.arange(steps) + 400.0), "zonal": ("lat", lat),
         "lat_bnds": (("lat", "two"), lat[:, None] + [0.5, -0.5])},
        {"lon": ("lon", lon, {"units": "degrees_east"}), "height": 2.0,
         "lat": ("lat", lat, {"units": "degrees_north", "bounds": "lat_bnds"}),
         "time": ("time", np.arange(steps), {"units": "days since 2000-01-01"})}, {"title": "t"})


def test_a_dataset_keeps_its_masks_directions_and_other_variables(random, monkeypatch):
    source = climate(random)
    lon, lat = np.arange(10.4, 29, 0.7), np.arange(40.3, 50, 0.9)
    target = xr.Dataset({"old": (("t", "latitude", "longitude"), np.ones((2, 11, len(lon)))),
                         "edges": (("latitude", "two"), lat[:, None] + [-0.45, 0.45])},
                        {"longitude": lon, "latitude": ("latitude", lat, {"bounds": "edges"}),
                         "t": [0, 1]})
    found = barynet.regrid(source, target)
    assert list(found) == ["warmth", "wind", "co2", "edges"] and found.attrs == source.attrs
    assert set(found.coords) == {"time", "height", "latitude", "longitude"}
    assert found.warmth.attrs == source.warmth.attrs and found.wind.dtype == np.float32
    xr.testing.assert_identical(found.co2, source.co2)
    assert (abs((found.wind + 180) % 360 - 180) <= 10.001).all()
    assert barynet.regrid(source, target, angles="none").wind.sel(longitude=lon[0]).max() < 300

    at = np.stack(np.meshgrid(lat, lon, indexing="ij"), axis=-1)
    for step, field in enumerate(source.warmth.values[:, ::-1]):
        table = RegularGridInterpolator((source.lat.values[::-1], source.lon.values), field)
        ours, theirs = found.warmth.values[step], table(at)
        clear = (abs(at % 1 - 0.5) > 0.05).all(axis=-1)  # Of ties between two nearest nodes
        assert (np.isnan(ours) == np.isnan(table(at, method="nearest")))[clear].all()
        assert ours[np.isfinite(theirs)] == pytest.approx(theirs[np.isfinite(theirs)], abs=1e-10)
    assert barynet.regrid(source.warmth[0], target, holes="fill").notnull().all()

    monkeypatch.setattr(_series, "_SLAB_NUMBERS", 1)
    xr.testing.assert_allclose(barynet.regrid(source, target), found, rtol=1e-13)


def test_staggered_variables_each_use_their_own_coordinates():
    east, north = {"units": "degrees_east"}, {"units": "degrees_north"}
    a, b, y = np.arange(5.0), np.arange(4) + 0.5, np.arange(3.0)
    source = xr.Dataset({"t": (("y", "a"), a + y[:, None]), "u": (("y", "b"), b + y[:, None])},
                        {"a": ("a", a, east), "b": ("b", b, east), "y": ("y", y, north)})
    found = barynet.regrid(source, {"lon": 1.25, "lat": 0.5})
    assert [found.t.item(), found.u.item()] == pytest.approx([1.75, 1.75])


def test_coordinates_that_repeat_through_time_leave_time_an_axis():
    lon, lat, hour = np.broadcast_arrays(np.arange(5.0), np.c_[0:4], np.arange(3)[:, None, None])
    dims = "Time", "j", "i"
    source = xr.Dataset({"f": (dims, lon + 10 * hour)},
                        {"XLONG": (dims, lon, {"units": "degree_east"}),
                         "XLAT": (dims, lat, {"units": "degree_north"})})
    found = barynet.regrid(source, {"lon": 1.5, "lat": 1.5})
    assert found.f.values == pytest.approx([1.5, 11.5, 21.5])
    xr.testing.assert_allclose(barynet.regrid(source, source).f.variable, source.f.variable)


def test_other_inputs_logarithms_and_durations():
    depth = np.array([1.0, 10, 100])
    source = xr.Dataset({"p": (("time", "depth"), [depth ** 2, depth ** 3]),
                         "lag": ("depth", np.array([2, 4, 6], "m8[s]"))},
                        {"depth": depth, "time": np.array(["2020-01-01", "2020-01-03"], "M8[ns]")})
    target = {"depth": [10 ** 0.5], "time": np.array(["2020-01-02"], "M8[ns]")}
    found = barynet.regrid(source, target, log=["depth", "p"])
    assert found.p.values.ravel() == pytest.approx([10, 10 ** 1.5])
    assert found.lag.values[0] == np.timedelta64(3, "s")
    found = barynet.regrid(source.p, target, inputs=["depth", "time"], log="depth,p")
    assert found.item() == pytest.approx(10 ** 1.25)


@pytest.mark.parametrize("call, error, words", [
    (lambda s: barynet.regrid(s.warmth.values, s), TypeError, "source: expected"),
    (lambda s: barynet.regrid(s, {"a": [1], "b": [2]}), ValueError, "do not match"),
    (lambda s: barynet.regrid(s, {"time": [1]}), ValueError, "give `inputs`"),
    (lambda s: barynet.regrid(s, s, inputs=["lon", "z"]), ValueError, "no numeric variable"),
    (lambda s: barynet.regrid(s, s, log="rain"), ValueError, "no variable 'rain'"),
    (lambda s: barynet.regrid(s, s, degre=2), TypeError, "unknown option"),
    (lambda s: barynet.regrid(s, {"lon": ("time", [11]), "lat": ("time", [41])}), ValueError,
     "both have the dimension 'time'"),
])
def test_mistakes_are_named(call, error, words, random):
    with pytest.raises(error, match=words):
        call(climate(random))


def assert_as_program(program, folder, tolerances, words="", **options):
    """Takes those variables of s.nc to t.nc."""
    program(f"predict --samples s.nc --queries t.nc --targets {','.join(tolerances)} {words} "
            "--output r.nc")
    with xr.open_dataset(folder / "s.nc") as data, xr.open_dataset(folder / "t.nc") as grid:
        found = barynet.regrid(data.drop_vars(set(data) - {*tolerances, "lon", "lat"}), grid,
                               **options)
    for name, tolerance in tolerances.items():
        expected = xr.load_dataset(folder / "r.nc")[name]
        assert expected.notnull().any() and expected.dims == found[name].dims
        np.testing.assert_allclose(found[name], expected, rtol=tolerance)


@pytest.mark.parametrize("option, value", [("degree", 1), ("degree", 3), ("basis", "kriging")])
def test_the_program_agrees(option, value, program, random, tmp_path):
    source = climate(random)
    source["packed"] = source.warmth.assign_attrs(valid_max=900)
    source.to_netcdf(tmp_path / "s.nc", encoding={"packed": dict(
        dtype="i2", scale_factor=1e-3, add_offset=280.0, _FillValue=-1)})
    lon, lat = random.uniform([8, 39], [31, 51], (300, 2)).T
    xr.Dataset(coords={"lon": ("n", lon), "lat": ("n", lat)}).to_netcdf(tmp_path / "t.nc")
    # xarray unpacks to single precision, which would move a covariance's fit.
    singles = {} if value == "kriging" else {"packed": 1e-6, "wind": 1e-6}
    assert_as_program(program, tmp_path, {"warmth": 1e-12} | singles, f"--{option} {value}",
                      **{option: value})
    with xr.open_dataset(tmp_path / "s.nc", mask_and_scale=False) as raw:
        found = barynet.regrid(raw, source).packed
        assert "scale_factor" in raw.packed.attrs and not found.attrs.keys() & {"scale_factor"}
    np.testing.assert_allclose(found, source.warmth.where(source.warmth < 280.9005), atol=1e-3)


@pytest.mark.skipif("BARYNET_DATA_DIR" not in os.environ, reason="no public data")
@pytest.mark.parametrize("file, name", [("tos_ocean_bipolar_grid.nc", "tos"),
                                        ("95031800_sao.cdf", "DIR")])
def test_the_program_agrees_on_public_files(file, name, program, tmp_path):
    (tmp_path / "s.nc").symlink_to(os.path.join(os.environ["BARYNET_DATA_DIR"], file))
    xr.Dataset(coords={"lon": np.arange(-179, 180, 4.1),
                       "lat": np.arange(-88, 90, 4.3)}).to_netcdf(tmp_path / "t.nc")
    assert_as_program(program, tmp_path, {name: 1e-6})


def test_a_file_is_read_a_block_at_a_time(tmp_path, monkeypatch):
    axis = np.arange(100.0)
    steps = np.arange(200.0)[:, None, None] + axis + 0 * axis[:, None]
    xr.Dataset({"f": (("time", "y", "x"), steps)}, {"x": axis, "y": axis}).to_netcdf(
        tmp_path / "s.nc")
    monkeypatch.setattr(_series, "_SLAB_NUMBERS", 70_000)
    with xr.open_dataset(tmp_path / "s.nc") as source:
        tracemalloc.start()
        found = barynet.regrid(source, {"x": [0.5], "y": [3.0]})
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert found.f.values.ravel() == pytest.approx(np.arange(200) + 0.5)
    assert peak < steps.nbytes / 4


def test_longitude_wraps_and_the_poles_are_covered(random):
    def wave(grid):
        lon, lat = np.radians(grid.b), np.radians(grid.a)
        return np.cos(lat) * np.exp(1j * lon) + np.sin(lat)

    def globe(dims, lon, lat):
        return xr.Dataset(coords={"a": (dims[1], lat, {"units": "degrees_north"}),
                                  "b": (dims[0], lon, {"units": "degrees_east"})})

    target = globe("ba", np.arange(-180, 181, 7.5), np.arange(-90, 91, 7.5))
    lon, sines = random.uniform([0, -1], [360, 1], (4000, 2)).T
    for source in (globe("nn", lon, np.degrees(np.arcsin(sines))),
                   globe("ba", np.arange(2, 360, 4), np.arange(-90, 91, 4))):
        assert abs(barynet.regrid(wave(source), target) - wave(target)).max() < 0.02
        assert abs(barynet.regrid(wave(source), target, sphere=None) - wave(target)).max() > 0.5


def test_an_error_in_reading_reaches_the_caller(random, monkeypatch):
    def fail(*_):
        raise KeyError("the disk")

    monkeypatch.setattr(_series._Field, "_load", fail)
    with pytest.raises(KeyError, match="the disk"):
        barynet.regrid(climate(random), {"lon": [11], "lat": [41]})


def test_xarray_is_optional(run_python):
    run_python("import sys, barynet; assert 'xarray' not in sys.modules")
