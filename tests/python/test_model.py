import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import LinearNDInterpolator

import barynet
from barynet import Model


def plane(points):
    return 3 + points @ np.arange(1.0, points.shape[-1] + 1)


def unaligned(array):
    moved = np.frombuffer(bytearray(array.nbytes + 1), offset=1).reshape(array.shape)
    moved[:] = array
    return moved


@pytest.mark.parametrize("held", [
    np.asfortranarray, lambda a: np.repeat(a, 2, axis=0)[::2], lambda a: a[::-1].copy()[::-1],
    lambda a: a.astype(np.float32), lambda a: a.astype(np.int16), lambda a: a.astype(">f8"),
    lambda a: a.astype(np.longdouble), lambda a: a.astype(object), np.ndarray.tolist, unaligned,
    np.ma.array, pd.DataFrame, lambda a: pd.DataFrame(a).astype("Int64")])
def test_any_holder_of_numbers(random, held):
    points, queries = np.floor(1000 * random.random((2, 200, 2)))
    values = np.floor(100 * random.random((200, 2)))
    assert_array_equal(Model(held(points), held(values))(held(queries)),
                       Model(points, values)(queries))


def test_shapes_follow_the_queries_and_the_values(random):
    points, slopes = random.random((300, 3)), random.normal(size=(3, 4, 2)) * (1 + 2j)
    model = Model(points, np.tensordot(points, slopes, 1))
    queries = random.uniform(0.3, 0.7, (5, 6, 3))
    result = model.predict(queries, gradients=True, interval=True)
    assert_allclose(result.values, np.tensordot(queries, slopes, 1), atol=1e-12)
    assert_allclose(result.gradients, np.broadcast_to(np.moveaxis(slopes, 0, -1), (5, 6, 4, 2, 3)))
    assert result.interval.shape == (5, 6, 4, 2) and result.bound.shape == (5, 6)
    assert_array_equal(result.status, np.zeros((5, 6)))
    assert model.predict(np.empty((0, 3)), gradients=True).gradients.shape == (0, 4, 2, 3)
    assert model.predict(queries).gradients is None
    assert isinstance(Model(points, plane(points))(0.5, 0.5, 0.5), float)


def test_one_input_and_a_mesh_of_points(random):
    x, y, queries = np.sort(random.random(30)), random.random(30), random.random((4, 5))
    assert_allclose(Model(x, y, outside="project")(queries), np.interp(queries, x, y))
    assert Model(x, y)(queries.reshape(-1, 1)).shape == (20,)
    east, north = np.mgrid[0:1:6j, 0:2:7j]
    assert Model((east, north), east - north)(0.3, 0.5) == pytest.approx(-0.2)


def test_masked_and_missing_samples_are_left_out(random):
    points, values, queries = random.random((100, 2)), random.random(100), random.random((50, 2))
    kept = values < 0.8
    expected = LinearNDInterpolator(points[kept], values[kept])(queries)
    for held in np.ma.array(values, mask=~kept), pd.Series(values, dtype="Float64").where(kept):
        assert_allclose(Model(points, held, scale="none", outside="nan")(queries), expected)
    masked = np.ma.array([[0.5, 0.5], [0.5, 0.5]], mask=[[0, 0], [0, 1]])
    assert_array_equal(Model(points, values).predict(masked).status, [0, 2])


def test_frames_are_matched_by_name_and_dates_are_seconds(random):
    frame = pd.DataFrame({"depth": random.random(50), "when": pd.to_datetime(
        random.integers(0, 10 ** 6, 50), unit="s", utc=True)})
    model = Model(frame, frame.depth)
    assert_allclose(model(frame[["when", "depth"]].assign(note="a")), frame.depth)
    assert model(frame.depth[0], frame.when[0].timestamp()) == pytest.approx(frame.depth[0])
    with pytest.raises(ValueError, match="no column 'depth'"):
        model(frame.rename(columns={"depth": "height"}))


def test_options_name_the_columns_of_frames(random):
    frame = pd.DataFrame({"hour": random.uniform(0, 24, 400), "size": 10 ** random.random(400)})
    power = (frame["size"] ** 3).rename("power")
    model = Model(frame, power, log=["size", "power"], periodic={"hour": 24})
    for same in model, pickle.loads(pickle.dumps(model)), Model(frame, power, **model.options):
        assert same(1000.0, 2.0) == pytest.approx(8)
    heading = (frame.hour - 12).rename("heading") % 360
    assert barynet.validate(frame, heading, angles="heading").largest_error < 5
    plain = Model(frame, power)
    plain.set_values(frame.to_numpy())
    assert_allclose(plain(frame), frame)


def test_new_values_and_copies(random):
    points, queries = random.random((200, 2)), random.uniform(0.3, 0.7, (20, 2))
    model = Model(points, random.random(200), degree=2, scale=[1, np.float32(0.1)])
    model.set_values(plane(points)[:, np.newaxis, np.newaxis] * 1j)
    assert model.options == {"degree": 2, "outside": "near", "scale": [1, float(np.float32(0.1))],
                             "sphere": "none"}
    for same in model, pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert_allclose(same(queries), plane(queries).reshape(20, 1, 1) * 1j)


def test_weights_reproduce_the_model(random):
    points, values = random.random((300, 2)), random.random((300, 4))
    queries = random.uniform(-0.2, 1.2, (200, 2))
    matrix = barynet.weights(points, queries, scale="none", outside="nan")
    assert_allclose(matrix @ values, LinearNDInterpolator(points, values)(queries))
    assert_allclose(barynet.weights(points, queries, degree=3).sum(axis=1), 1)


def test_validation_is_refitting_without_each_sample_or_group(random):
    points, values = random.random((40, 2)), random.random(40)
    labels = random.choice(["north", "south", "east"], 40)
    for groups, same in (None, np.eye(40, dtype=bool)), (labels, labels[:, np.newaxis] == labels):
        errors = np.array([Model(points[~out], values[~out], scale="none")(point)
                           for point, out in zip(points, same)]) - values
        found = barynet.validate(points, values, scale="none", groups=groups)
        assert_allclose(found.values - values, errors, atol=1e-12)
        assert_allclose([found.rmse, found.mae, found.largest_error],
                        [np.mean(errors ** 2) ** 0.5, np.abs(errors).mean(), np.abs(errors).max()])
        assert 0.1 < found.expected_rmse < 1


def test_tuning_lowers_the_error_and_keeps_what_is_given(random):
    def ridge(x):
        return np.sin(9 * x[:, 0]) + x[:, 1]
    points, queries = random.random((2, 1000, 2))
    best = barynet.tune(points, ridge(points), queries, outside="project")
    assert best["outside"] == "project"
    before, after = (np.median(np.abs(Model(points, ridge(points), **options)(queries)
                                      - ridge(queries))) for options in ({}, best))
    assert after < before / 10


def test_kriging_is_rebuilt_from_its_options_and_from_a_pickle(random):
    points, queries = random.random((300, 2)), random.uniform(0.1, 0.9, (50, 2))
    values = np.sin(4 * points[:, 0]) * points[:, 1]
    model = Model(points, values, basis="kriging", neighbours=25)
    assert_allclose(model(queries), np.sin(4 * queries[:, 0]) * queries[:, 1], atol=1e-3)
    assert model.options["neighbours"] == 25 and model.options["covariance"]
    for same in Model(points, values, **model.options), pickle.loads(pickle.dumps(model)):
        assert_allclose(same(queries), model(queries), rtol=0, atol=1e-12)


def test_suggestions_go_to_the_step_within_the_bounds(random):
    points = random.random((500, 2))
    places = barynet.suggest(points, np.tanh(40 * (points[:, 0] - 0.5)), 5, [(0, 1), (0.2, 0.6)])
    assert np.abs(places[:, 0] - 0.5).max() < 0.15
    assert 0.2 <= places[:, 1].min() and places[:, 1].max() <= 0.6


def test_fewer_channels_smooth_noise_or_name_what_they_need(random):
    points, queries = random.random((4000, 2)), random.uniform(0.2, 0.8, (200, 2))
    values = plane(points) + random.normal(0, 0.1, 4000)
    if not barynet.with_mpi:
        with pytest.raises(ValueError, match="PETSc"):
            Model(points, values, channels=20)
        return
    for channels in 60, [[0, 0], [0, 1], [1, 0], [1, 1]]:
        model = pickle.loads(pickle.dumps(Model(points, values, channels=channels)))
        assert np.std(model(queries) - plane(queries)) < 0.03


TRIANGLE = [[0, 0], [1, 0], [0, 1]]


@pytest.mark.parametrize("kind, cause, call", [
    (ValueError, "3 points", lambda: Model(TRIANGLE, [1, 2])),
    (ValueError, "infinite", lambda: Model(TRIANGLE, [1, 2, np.inf])),
    (ValueError, "no sample", lambda: Model(np.empty((0, 2)), [])),
    (TypeError, "complex", lambda: Model(np.array(TRIANGLE) * 1j, [1, 2, 3])),
    (TypeError, "text", lambda: Model(TRIANGLE, ["a", "b", "c"])),
    (TypeError, "NoneType", lambda: Model(TRIANGLE, None)),
    (TypeError, "column 'a'", lambda: Model(pd.DataFrame({"a": ["x", "y"]}), [1, 2])),
    (TypeError, "unknown option 'degre'", lambda: Model(TRIANGLE, [1, 2, 3], degre=2)),
    (ValueError, "degree", lambda: Model(TRIANGLE, [1, 2, 3], degree=9)),
    (ValueError, "degree", lambda: Model(TRIANGLE, [1, 2, 3], degree=1.5)),
    (ValueError, "outside", lambda: Model(TRIANGLE, [1, 2, 3], outside="far")),
    (ValueError, "threads", lambda: Model(TRIANGLE, [1, 2, 3], threads=0)),
    (TypeError, "comm", lambda: Model(TRIANGLE, [1, 2, 3], comm=0)),
    (ValueError, "weight", lambda: Model(TRIANGLE, [1, 2, 3], sample_weights=[1, 2])),
    (ValueError, "2 coordinates", lambda: Model(TRIANGLE, [1, 2, 3])([1, 2, 3])),
    (ValueError, "broadcast", lambda: Model(TRIANGLE, [1, 2, 3])([1, 2], [1, 2, 3])),
    (ValueError, "3 points", lambda: Model(TRIANGLE, [1, 2, 3]).set_values([1])),
    (ValueError, "absent.h5", lambda: Model.load("absent.h5")),
    (ValueError, "bounds", lambda: barynet.suggest(TRIANGLE, [1, 2, 3], bounds=(1, 0))),
    (ValueError, "finite", lambda: barynet.griddata([[0, np.nan]], [1], [0, 0])),
    (ValueError, "method", lambda: barynet.griddata(TRIANGLE, [1, 2, 3], [0, 0], "spline")),
])
def test_bad_input_names_its_cause(kind, cause, call):
    with pytest.raises(kind, match=cause):
        call()


def test_files_pass_to_and_from_the_program(random, program, tmp_path):
    samples = pd.DataFrame(random.random((300, 4)), columns=["x", "y", "u", "v"])
    queries = pd.DataFrame(random.uniform(-0.1, 1.1, (100, 2)), columns=["y", "x"])
    samples.to_csv(tmp_path / "s.csv", index=False)
    queries.to_csv(tmp_path / "q.csv", index=False)
    model = Model(samples[["x", "y"]], samples[["u", "v"]], degree=2)
    model.save(tmp_path / "ours.h5")
    program("train --samples s.csv --targets u,v --degree 2 --output theirs.h5")
    for name in "ours.h5", "theirs.h5":
        program(f"predict --model {name} --queries q.csv --output r.csv")
        written = pd.read_csv(tmp_path / "r.csv", float_precision="round_trip")[["u", "v"]]
        assert_allclose(written, model(queries), rtol=0, atol=1e-12)
        assert_allclose(written, Model.load(tmp_path / name)(queries), rtol=0, atol=1e-12)


def test_the_sphere_is_named_numbered_or_none(random):
    points = random.uniform(-60, 60, (50, 2))
    frame = pd.DataFrame(points, columns=["b", "a"])
    for given, sphere, resolved in [(points, (1, 0), "x2,x1"), (frame, (-1, 0), "a,b"),
                                    (frame, ("b", "a"), "b,a"), (frame, None, "none")]:
        assert barynet.Model(given, points[:, 0], sphere=sphere).options["sphere"] == resolved
    with pytest.raises(ValueError, match="from 0 to 1"):
        barynet.Model(points, points[:, 0], sphere=(0, 2))
    with pytest.raises(TypeError, match="two columns"):
        barynet.Model(points, points[:, 0], sphere=True)


def test_a_frames_names_put_it_on_the_sphere_but_not_for_scipys_calls(random):
    frame = pd.DataFrame(random.uniform([150, -60], [210, 60], (300, 2)), columns=["lon", "lat"])
    values, here, wrapped = np.sin(frame.lon / 20) + frame.lat / 50, [200.0, 10.0], [-160.0, 10.0]
    model = barynet.Model(frame, values)
    assert model(wrapped) == pytest.approx(model(here), abs=1e-12)
    chosen = barynet.tune(frame, values, basis="delaunay", channels="all")
    assert chosen["sphere"] == model.options["sphere"] == "lon,lat"
    assert barynet.Model(frame, values, **chosen)(wrapped) == pytest.approx(model(here), abs=0.05)
    assert barynet.Model(frame.to_numpy(), values).options["sphere"] == "none"
    assert (barynet.weights(frame, [wrapped]) @ values)[0] == pytest.approx(model(here))
    assert np.isnan(barynet.griddata(frame, values, [wrapped])).all()
    assert barynet.griddata(frame, frame.lat, [here]) == pytest.approx(10, abs=1e-12)
