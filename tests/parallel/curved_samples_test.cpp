#include <gtest/gtest.h>
#include <mpi.h>

#include "barynet/geometry/nearest_within.hpp"
#include "barynet/geometry/shortlist.hpp"
#include "barynet/geometry/tangent_planes.hpp"
#include "barynet/parallel/delaunay_weights.hpp"
#include "support/point_sets.hpp"

namespace barynet::testing {
namespace {

enum class Shape { cylinder, sphere, torus, helix, contours, rounded_cylinder, capped, sphere_5d };
constexpr std::array shapes = {Shape::cylinder, Shape::sphere,   Shape::torus,
                               Shape::helix,    Shape::contours, Shape::rounded_cylinder,
                               Shape::capped,   Shape::sphere_5d};

std::array<double, 3> point_on(Shape shape, Random& random) {
  const double angle = uniform(random, 0, 2 * M_PI);
  double radius = 1, z = uniform(random, 0, 3);
  if (shape == Shape::helix) return {std::cos(10 * z), std::sin(10 * z), z};
  if (shape == Shape::torus)
    radius += std::cos(z * M_PI / 1.5) / 3, z = std::sin(z * M_PI / 1.5) / 3;
  if (shape == Shape::contours)
    z = std::floor(4 * z) / 12, radius = (1.1 - z) * (1 + std::sin(3 * angle) / 5);
  if (shape == Shape::capped && z > 2) radius = 1.001 * std::sqrt(z - 2), z = 2;
  return {radius * std::cos(angle), radius * std::sin(angle), z};
}

/// Every call turns a shape in the same way.
Matrix points_on(Shape shape, Random& random, Index count) {
  if (shape == Shape::sphere) return sphere_points(random, count, 3);
  if (shape == Shape::sphere_5d) return sphere_points(random, count, 5);
  Matrix points(0, 3);
  for (Index i = 0; i < count; ++i) points.append(point_on(shape, random));
  if (shape == Shape::rounded_cylinder) {
    for (double& x : points.flat()) x = std::round(x * 1e6) / 1e6;
    return points;
  }
  Random same(7);
  return rotated(same, points);
}

/// On the shape, at samples, off it by 10⁻¹¹ to 10⁻¹, and in its hollow. Nearer to a flat cap, the
/// weights' tolerance leaves the status to the route.
Matrix queries_for(Shape shape, Random& random, MatrixView samples, Index count) {
  Matrix near = points_on(shape, random, count / 4);
  for (Index i = 0; i < near.rows(); ++i) {
    const double offset = std::pow(10, uniform(random, -11, -1));
    for (double& x : near.row(i)) x += offset * normal(random);
  }
  return stacked(stacked(stacked(points_on(shape, random, count), near), samples.slice(0, 20)),
                 mixtures(random, samples, count / 16, 4));
}

/// For each query, its status and then the interpolant of a curved function.
std::vector<double> answers(DistributedSamples& samples, MatrixView queries, SearchRules rules) {
  std::vector<double> result(2 * queries.rows());
  const auto take = [&](SparseWeights& piece) {
    for (Index row = 0; row < piece.rows(); ++row) {
      double* answer = &result[2 * Index{piece.queries[row]}];
      answer[0] += piece.status[row] == Status::inside ? 1 : 2;
      for (Index k = 0; k < piece.width; ++k) {
        const double* x = samples.index().point(piece.slots_of(row)[k]);
        answer[1] += piece.weights_of(row)[k] * std::sin(5 * x[0] + 3 * x[1] * x[2]);
      }
    }
  };
  delaunay_weights(samples, samples.map().apply(queries).points, take, rules);
  return result;
}

MatrixView part_of(MatrixView all, const Communicator& ranks) {
  const Share share = even_share(all.rows(), ranks.rank(), ranks.size());
  return all.slice(share.first, share.count);
}

TEST(CurvedSamples, ShellsLoseNoSampleOfAProbe) {
  Random random(Communicator(MPI_COMM_WORLD).size());
  for (const Shape shape : shapes) {
    const Matrix points = points_on(shape, random, 4000);
    const DistributedSamples samples({}, points, std::vector(points.columns(), 1.0));
    const SampleIndex& index = samples.index();
    const Index d = index.dimension();
    std::vector<Slot> found;
    // Checking a plane builds the shells.
    TangentPlanes(index, samples.surroundings(), false)
        .refute(Matrix(1, TangentPlanes::width(d), 0.0), {&found, 1});

    const Matrix queries = samples.map().apply(queries_for(shape, random, points, 64)).points;
    LocalSolver solver(index, samples.surroundings().resolution);
    for (Index i = 0; i < queries.rows(); ++i) {
      Search search;
      search.restart(i, queries.row(i), false);
      solver.settle(std::array{&search});
      Probe& probe = search.probe;
      for (const double push : {0.0, 1e-12, 1e-4, 0.1}) {
        probe.origin()[i % d] += push * normal(random);
        index.price(std::array<const Probe*, 1>{&probe}, {&found, 1});
        Shortlist best;
        best.restart(index.points(), probe.limit());
        // The probe's own rounding may decide about a sample on its rim, so it is drawn in a
        // little.
        Probe inner = probe;
        inner.set_ball(probe.square(), probe.band() - 0x1p-48 * (1 + std::abs(probe.centre()[0]) +
                                                                 std::abs(probe.centre()[1]) +
                                                                 std::abs(probe.centre()[2])));
        for (Slot slot = 0; slot < index.held(); ++slot)
          best.offer(inner.priority(index.point(slot), index.tilt().data()), slot);
        const auto& wanted = best.finish();
        ASSERT_GE(found.size(), wanted.size()) << static_cast<int>(shape) << ' ' << i;
        for (Index k = 0; k < size_of(wanted) && size_of(found) < probe.limit(); ++k)
          ASSERT_EQ(std::ranges::count(found, wanted[k].slot), 1)
              << static_cast<int>(shape) << ' ' << i;
      }
    }
  }
}

TEST(CurvedSamples, PlanesPartMostQueriesOnAConvexWallFromEverySample) {
  Random random(Communicator(MPI_COMM_WORLD).size());
  for (const Shape shape : {Shape::cylinder, Shape::sphere, Shape::helix, Shape::sphere_5d}) {
    const Matrix points = points_on(shape, random, 4000);
    const DistributedSamples samples({}, points, std::vector(points.columns(), 1.0));
    const Index d = points.columns();
    const Matrix queries = samples.map().apply(points_on(shape, random, 300)).points;
    std::vector<Index> rows;
    Matrix planes(0, TangentPlanes::width(d));
    TangentPlanes(samples.index(), samples.surroundings(), false).separate(queries, rows, planes);
    EXPECT_GT(size_of(rows), 250) << static_cast<int>(shape);
    for (Index i = 0; i < size_of(rows); ++i) {
      for (Slot slot = 0; slot < samples.index().held(); ++slot) {
        long double height = 0;
        for (Index j = 0; j < d; ++j)
          height +=
              (static_cast<long double>(samples.index().point(slot)[j]) - queries(rows[i], j)) *
              planes(i, d + j);
        ASSERT_LT(height, 0);
      }
    }
  }
}

TEST(NearestWithin, ListsAreThoseOfSingleSearchesAsFarAsTheReach) {
  Random random(Communicator(MPI_COMM_WORLD).size());
  for (const Index d : {2, 3, 5}) {
    // A lattice's own points and its cells' middles have many ties.
    const SampleIndex index(stacked(lattice_points(5, d), sphere_points(random, 500, d)));
    const Matrix places = stacked(sort_spatially(uniform_points(random, 301, d, -3, 3), 8).points,
                                  lattice_points(d == 5 ? 3 : 9, d));
    std::vector<double> reach;
    for (Index i = 0; i < places.rows(); ++i)
      reach.push_back(i % 3 == 0 ? uniform(random) : infinity);
    const Neighbours wanted = index.nearest(places, 2 * (d + 1));
    const Neighbours found = nearest_within(index, places, wanted.width, reach);
    for (Index at = 0; at < size_of(wanted.slots); ++at) {
      if (wanted.squared_distances[at] > reach[at / wanted.width]) continue;
      ASSERT_EQ(found.slots[at], wanted.slots[at]) << d << ' ' << at;
      ASSERT_EQ(found.squared_distances[at], wanted.squared_distances[at]);
    }
  }
}

TEST(CurvedSamples, EveryRankHoldsASurfaceWhoseHollowsAreAsked) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(1);
  const auto is_copied = [&](MatrixView points, MatrixView queries) {
    return DistributedSamples(world, Matrix(part_of(points, world)), std::vector(3, 1.0),
                              {part_of(queries, world), queries.rows()}, 1 << 20)
        .is_whole();
  };
  const Matrix wall = points_on(Shape::cylinder, random, 6000);
  const Matrix hollow = mixtures(random, wall, 6000, 4);
  EXPECT_TRUE(is_copied(wall, hollow));
  EXPECT_EQ(is_copied(wall, points_on(Shape::cylinder, random, 6000)), world.size() == 1);
  EXPECT_EQ(is_copied(hollow, wall), world.size() == 1);
}

/// A few queries at a time get no planes, and each has the hull's nearest point found.
TEST(CurvedSamples, AnswersAreThoseOfFullSearchesOnOneRank) {
  const Communicator world(MPI_COMM_WORLD);
  Random random(world.size());
  for (const Shape shape : shapes) {
    const Matrix points = points_on(shape, random, 6000);
    const std::vector ones(points.columns(), 1.0);
    DistributedSamples whole({}, points, ones);
    DistributedSamples split(world, Matrix(part_of(points, world)), ones);
    for (const bool leave_out : {false, true}) {
      const Matrix all =
          leave_out ? Matrix(points.view().slice(0, 400)) : queries_for(shape, random, points, 800);
      // Each rank takes the queries of its own cell, as it would in a prediction.
      const MatrixView read = part_of(all, world);
      const Matrix queries = split.route(split.map().apply(read)).forward(Matrix(read));
      const SearchRules rules{.leave_out = leave_out, .near = true};
      const std::vector<double> found = answers(split, queries, rules);
      for (Index first = 0; first < queries.rows(); first += 32) {
        const Index count = std::min<Index>(32, queries.rows() - first);
        const std::vector<double> wanted =
            answers(whole, queries.view().slice(first, count), rules);
        for (Index k = 0; k < 2 * count; ++k)
          EXPECT_NEAR(found[2 * first + k], wanted[k], 1e-9)
              << static_cast<int>(shape) << ' ' << leave_out;
      }
    }
  }
}

}  // namespace
}  // namespace barynet::testing
