"""Natural neighbours, against Voronoi cells that are clipped one half-plane at a time."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix
from scipy.spatial import Delaunay

from support import ProgramTest, affine

NATURAL = "--basis natural --scale none"


def clipped(polygon, near, far):
    """The part of a polygon that is nearer to one point than to another."""
    heights = (polygon - (near + far) / 2) @ (far - near)
    if len(polygon) == 0 or heights.max() <= 0:
        return polygon
    kept = []
    for k in range(len(polygon)):
        if (heights[k - 1] > 0) != (heights[k] > 0):
            share = heights[k] / (heights[k] - heights[k - 1])
            kept.append(polygon[k] + share * (polygon[k - 1] - polygon[k]))
        if heights[k] <= 0:
            kept.append(polygon[k])
    return np.reshape(kept, (-1, 2))


def sibson(offsets):
    """The weights of the origin."""
    cell = 1e3 * np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
    for other in offsets:
        cell = clipped(cell, np.zeros(2), other)
    areas = []
    for own in offsets:
        taken = cell
        for other in offsets:
            taken = clipped(taken, own, other) if len(taken) else taken
        x, y = taken.T
        areas.append(x @ np.roll(y, -1) - y @ np.roll(x, -1))
    return np.array(areas) / sum(areas)


def unit(degrees):
    lon, lat = np.radians(degrees).T
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)


def stereographic(points, query):
    up = unit(query)
    axes = np.linalg.svd(up[None])[2][1:]
    return unit(points) @ axes.T / (1 + unit(points) @ up)[:, None]


def wave(points):
    return np.sin(5 * points[:, 0]) * np.cos(3 * points[:, 1])


class NaturalTest(ProgramTest):
    def predict(self, queries, options, ranks=1, source="--samples s.h5"):
        self.save_hdf5("q.h5", points=queries)
        self.barynet(f"predict {source} --queries q.h5 --output r.h5 --overwrite {options}", ranks)
        with self.hdf5("r.h5") as file:
            result = {name: file[name][...] for name in file if name not in ("weights", "run")}
            if "weights" in file:
                group = file["weights"]
                parts = [group[name][...] for name in ("data", "indices", "indptr")]
                result["weights"] = csr_matrix(tuple(parts), shape=group.attrs["shape"]).toarray()
        return result

    def expect_gradients(self, queries, options, step):
        shifts = step * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
        result = self.predict((queries + shifts[:, None]).reshape(-1, 2),
                              f"{options} --write gradients")
        values = result["values"].reshape(5, -1)
        slopes = (values[1::2] - values[2::2]).T / (2 * step)
        assert_allclose(result["gradients"][:len(queries), 0], slopes,
                        atol=1e-5 * abs(slopes).max())

    def test_weights_are_sibsons(self):
        ticks = np.arange(5) / 4
        lattice = np.stack(np.meshgrid(ticks, ticks), -1).reshape(-1, 2)
        scattered = np.vstack([lattice[[0, 4, 20, 24]], self.random.random((20, 2))])
        angles = self.random.uniform(0, 2 * np.pi, 20)
        for points in (scattered, lattice, np.vstack([scattered, scattered[4:9] + 1e-4]),
                       0.5 + np.c_[np.cos(angles), np.sin(angles)]):
            self.save_hdf5("s.h5", points=points, values=wave(points))
            queries = np.vstack([self.random.uniform(0.2, 0.8, (6, 2)),
                                 [[0.375, 0.375], [0.5, 0.4]]])
            result = self.predict(queries, f"{NATURAL} --write weights")
            weights = np.array([sibson(points - query) for query in queries])
            assert_allclose(result["weights"], weights, atol=1e-10, rtol=0)
            assert_allclose(result["values"][:, 0], weights @ wave(points), atol=1e-10, rtol=0)

    def test_planes_are_reproduced_among_twins_and_along_a_slanting_side(self):
        ticks = np.arange(9) / 8
        points = np.stack(np.meshgrid(ticks, ticks), -1).reshape(-1, 2) @ [[0.8, 0.6], [-0.6, 0.8]]
        queries = np.vstack([points, (points[:8] + points[1:9]) / 2,
                             (points[:8] + points[9:17]) / 2, points[20:25] + 1e-13,
                             points[30:35] + 0.01])
        points = np.vstack([points, points[30:35] + 1e-14])
        self.save_hdf5("s.h5", points=points, values=affine(points))
        result = self.predict(queries, NATURAL)
        assert_allclose(result["values"][:, 0], affine(queries), atol=1e-12, rtol=0)
        assert_array_equal(result["status"], 0)

    def test_outside_it_is_the_delaunay_basis(self):
        points = self.random.random((200, 2))
        self.save_hdf5("s.h5", points=points, values=wave(points))
        queries = self.random.uniform(-0.5, 1.5, (200, 2))
        outside = Delaunay(points).find_simplex(queries) < 0
        for rule in ("near", "project", "extrapolate", "nan"):
            ours, theirs = (self.predict(queries, f"--basis {basis} --scale none --outside {rule}")
                            for basis in ("natural", "delaunay"))
            assert_array_equal(ours["status"], outside)
            assert_allclose(ours["values"][outside], theirs["values"][outside], atol=1e-12)
        self.expect_gradients(queries, NATURAL, 1e-7)

    def test_a_sample_is_left_out(self):
        points = self.save_plane(24)
        self.save_hdf5("s.h5", points=points, values=wave(points))
        self.barynet(f"validate --samples s.h5 {NATURAL} --output v.h5")
        values = self.dataset("v.h5", "values")
        for row in range(4, 10):
            rest = np.delete(points, row, 0)
            self.assertAlmostEqual(values[row, 0], sibson(rest - points[row]) @ wave(rest), 10)

    def test_ranks_threads_and_a_saved_model_agree_and_intervals_cover(self):
        points = self.random.random((3000, 2))
        self.save_hdf5("s.h5", points=points, values=wave(points))
        queries = self.random.random((9000, 2))
        alone = self.predict(queries, f"{NATURAL} --threads 1 --write interval")
        covered = abs(alone["values"][:, 0] - wave(queries)) <= alone["interval"][:, 0]
        self.assertTrue(0.8 < covered.mean() < 0.98, covered.mean())
        self.barynet(f"train --samples s.h5 {NATURAL} --output m.h5")
        for other in (self.predict(queries, f"{NATURAL} --copy-limit 0", ranks=3),
                      self.predict(queries, "--threads 3", source="--model m.h5")):
            assert_allclose(other["values"], alone["values"], atol=1e-12, rtol=0)

    def test_on_a_sphere_it_is_sibsons_in_a_stereographic_chart(self):
        points = np.c_[self.random.uniform(-180, 180, 30),
                       np.degrees(np.arcsin(self.random.uniform(-1, 1, 30)))]
        values = unit(points)[:, 0] ** 3 + unit(points)[:, 2]
        self.save_hdf5("s.h5", points=points, values=values)
        queries = np.array([[0, 90.0], [180, 0], [-70, -40], [20, 30], [100, -85]])
        options = "--basis natural --sphere x1,x2"
        weights = np.array([sibson(stereographic(points, query)) for query in queries])
        assert_allclose(self.predict(queries, f"{options} --write weights")["weights"], weights,
                        atol=1e-10, rtol=0)
        self.expect_gradients(queries[1:], options, 1e-5)
        self.barynet(f"validate --samples s.h5 {options} --output v.h5")
        self.assertAlmostEqual(self.dataset("v.h5", "values")[0, 0],
                               sibson(stereographic(points[1:], points[0])) @ values[1:], 10)

    def test_other_dimensions_are_refused(self):
        for dimension, ranks in ((1, 1), (3, 2)):
            points = self.random.random((30, dimension))
            self.save_hdf5("s.h5", points=points, values=affine(points))
            self.refused("predict --samples s.h5 --grid 3 --basis natural", "two inputs",
                         ranks=ranks)
