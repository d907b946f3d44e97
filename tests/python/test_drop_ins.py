"""The three names against SciPy's own, and SciPy's own tests against ours."""

import importlib
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.interpolate
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import Delaunay

import barynet


def assert_same(call):
    ours, theirs = call(barynet), call(scipy.interpolate)
    assert ours.shape == theirs.shape
    assert np.iscomplexobj(ours) == np.iscomplexobj(theirs)
    for part in np.real, np.imag:
        assert_allclose(part(ours), part(theirs), rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("dimension", [1, 2, 3, 5])
@pytest.mark.parametrize("method", ["linear", "nearest"])
@pytest.mark.parametrize("rescale", [False, True])
@pytest.mark.parametrize("trailing", [(), (1,), (2, 3)])
def test_griddata(random, dimension, method, rescale, trailing):
    units = 3.0 ** np.arange(dimension)
    points = random.random((150, dimension)) * units
    queries = random.uniform(-0.1, 1.1, (9, 20, dimension)) * units
    values = random.normal(size=(150, *trailing))
    for field in values, values + 1j * values[::-1]:
        assert_same(lambda module: module.griddata(points, field, queries, method, -7, rescale))


@pytest.mark.parametrize("name", ["LinearNDInterpolator", "NearestNDInterpolator"])
@pytest.mark.parametrize("arguments", [
    (0.5, 0.4), (1, 0), ([0.5, 0.4],), ((0.5, 0.4),), ([0.5, 0.4, 0.3, 0.2],), ([0.5, 0.6], 0.4),
    (np.ogrid[0:1:4j, 0:1:5j][0], np.ogrid[0:1:4j, 0:1:5j][1]), (np.empty((0, 2)),),
    (np.float32(0.5), np.array(0.25))], ids=str)
def test_ways_of_giving_queries(random, name, arguments):
    points, values = random.random((60, 2)), random.random((60, 3))
    assert_same(lambda module: getattr(module, name)(tuple(points.T), values)(*arguments))


@pytest.mark.parametrize("fill", [np.nan, -1.0])
def test_values_that_are_not_finite_spread(random, fill):
    points, queries = random.random((200, 2)), random.uniform(-0.1, 1.1, (3000, 2))
    values = random.random((200, 3))
    values[:15, 0], values[15:40, 0], values[40:60, 0] = np.nan, np.inf, -np.inf
    values[:, 2] = np.nan
    queries[0, 0] = np.nan
    assert_same(lambda module: module.griddata(points, values, queries, fill_value=fill))
    smooth = barynet.griddata(points, values, queries, "cubic", fill)
    assert_array_equal(np.isfinite(smooth), np.isfinite(barynet.griddata(points, values, queries,
                                                                         fill_value=fill)))


def test_a_triangulation_new_values_and_pickles(random):
    points, queries = random.random((80, 3)), random.random((50, 3))
    first, second = random.random((2, 80))

    def reused(module):
        interpolator = module.LinearNDInterpolator(Delaunay(points), first)
        interpolator.values = second.reshape(-1, 1)
        return pickle.loads(pickle.dumps(interpolator))(queries)

    assert_same(reused)
    assert_same(lambda module: pickle.loads(pickle.dumps(
        module.NearestNDInterpolator(points, first)))(queries))


def test_nearest_takes_labels_bounds_and_other_norms(random):
    points, queries = random.random((50, 2)), random.uniform(-3, 3, (200, 2))
    offsets = np.abs(queries[:, np.newaxis] - points)
    distances, blocks = np.linalg.norm(offsets, axis=2), offsets.sum(axis=2)
    twice = barynet.NearestNDInterpolator(np.vstack([points, points]), np.arange(100))
    assert_array_equal(twice(queries) % 50, distances.argmin(axis=1))
    once = barynet.NearestNDInterpolator(points, np.arange(50))
    assert_array_equal(once(queries, p=1), blocks.argmin(axis=1))
    assert_array_equal(np.isnan(once(queries, distance_upper_bound=1)), distances.min(axis=1) > 1)


def test_cubic_is_exact_for_a_cubic_in_three_dimensions(random):
    def cubic(x):
        return x[:, 0] ** 3 - x[:, 1] * x[:, 2]
    points, queries = random.random((2000, 3)), random.uniform(0.2, 0.8, (100, 3))
    assert_allclose(barynet.griddata(points, cubic(points), queries, "cubic"), cubic(queries),
                    atol=1e-9)


def test_points_on_a_line_work_where_scipy_fails():
    found = barynet.griddata([[0, 0], [1, 1], [2, 2]], [0, 1, 4], [[1.5, 1.5], [0, 1]])
    assert_allclose(found, [2.5, np.nan])


def test_an_ignored_mask_gets_a_warning(random):
    points, values = random.random((20, 2)), np.ma.masked_greater(random.random(20), 0.5)
    with pytest.warns(UserWarning, match="mask"):
        assert_same(lambda module: module.griddata(points, values, points / 2 + 0.25))


def test_scipys_own_tests_pass_with_our_names(tmp_path):
    modules = [f"scipy.interpolate.tests.test_{name}" for name in ("ndgriddata", "interpnd")]
    try:
        files = [importlib.import_module(module).__file__ for module in modules]
    except ModuleNotFoundError:
        pytest.skip("this SciPy was installed without its tests")
    done = subprocess.run(
        [sys.executable, "-B", str(Path(__file__).with_name("scipy_suite.py")), *files],
        cwd=tmp_path, text=True, stdout=subprocess.PIPE)
    print(done.stdout)
    assert " passed" in done.stdout
    failed = {line.split()[1].partition("::")[2] for line in done.stdout.splitlines()
              if line.startswith(("FAILED", "ERROR"))}
    # The four corners of a square lie on one circle, so either diagonal is right.
    assert {name.partition("[")[0] for name in failed} <= {"TestLinearNDInterpolation::test_square"}
