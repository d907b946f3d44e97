#include "basis_definitions.hpp"
#include "support/families.hpp"

namespace barynet::testing {
namespace {

using Weights = BasisDefinitions::Weights;

ModelOptions with_basis(Basis basis, Outside outside = Outside::project) {
  ModelOptions options = unscaled();
  options.basis = basis;
  options.outside = outside;
  options.copy_limit = 0;
  return options;
}

Weights delaunay_row(const SampleWeights& all, Index query, Index samples) {
  Weights row = Weights::Zero(samples);
  for (Index k = all.indptr[query]; k < all.indptr[query + 1]; ++k)
    row[all.indices[k]] = all.data[k];
  return row;
}

void expect_definition(Basis basis, MatrixView points, MatrixView queries) {
  const Matrix values = evaluate(curved, points);
  const Prediction got = predict_on(MPI_COMM_WORLD, points, values, queries, with_basis(basis));
  const SampleWeights delaunay =
      predict_on(MPI_COMM_SELF, points, values, queries, unscaled(), {.weights = true}).weights[0];
  const BasisDefinitions direct(points);
  for (Index i = 0; i < queries.rows(); ++i) {
    const auto query = queries.row(i);
    const Weights weights = basis == Basis::nearest ? direct.nearest(query)
                            : basis == Basis::cover
                                ? direct.cover(query)
                                : direct.patch(query, delaunay_row(delaunay, i, points.rows()));
    double value = 0, bound = 0;
    for (Index k = 0; k < points.rows(); ++k) {
      value += weights[k] * values(k, 0);
      bound += std::abs(weights[k]) / 2 *
               squared_distance(points.row(k).data(), query.data(), points.columns());
    }
    const double tolerance = 1e-9 * weights.lpNorm<1>();
    ASSERT_EQ(got.status[i], Status::inside);
    ASSERT_NEAR(got.values(i, 0), value, tolerance) << "query " << i;
    ASSERT_NEAR(got.bound[i], bound, tolerance * (1 + bound)) << "query " << i;
  }
}

using LocalBasis = ::testing::TestWithParam<Basis>;

TEST_P(LocalBasis, EqualsItsDefinition) {
  for (const Index d : {1, 2, 5, 50}) {
    SCOPED_TRACE(d);
    Random random(d);
    const Matrix points = uniform_points(random, d == 50 ? 160 : 300, d);
    expect_definition(GetParam(), points, mixtures(random, points, d == 50 ? 2 : 60, d + 1));
  }
}

TEST_P(LocalBasis, EqualsItsDefinitionWhereDistancesTie) {
  for (const Index d : {1, 2, 3}) {
    SCOPED_TRACE(d);
    Random random(d);
    expect_definition(GetParam(), lattice_points(5, d), tabulate(80, d, [&](Index, Index) {
                        return static_cast<double>(pick(random, 17)) / 16;
                      }));
  }
}

TEST(NearestSimplex, ReachesAcrossSurveyLines) {
  Random random(3);
  const Matrix points = tabulate(450, 2, [&](Index i, Index j) {
    return j == 0 ? uniform(random) : static_cast<double>(i % 3) / 2;
  });
  for (const Basis basis : {Basis::nearest, Basis::cover}) {
    expect_definition(basis, points, mixtures(random, points, 30, 3));
  }
}

TEST_P(LocalBasis, HasOrderTwoAsAPatternShrinks) {
  for (const Index d : {1, 2, 5, 50}) {
    Random random(d);
    const Matrix points = uniform_points(random, 160, d, -1, 1);
    const Matrix queries = mixtures(random, points, d == 50 ? 3 : 40, d + 1);
    const auto error = [&](Basis basis, double size) {
      const Target target = [&](std::span<const double> x) {
        std::vector<double> moved;
        for (const double offset : x) moved.push_back(0.3 + size * offset);
        return curved(moved);
      };
      return largest_error(
          predict_on(MPI_COMM_WORLD, points, evaluate(target, points), queries, with_basis(basis)),
          target, queries);
    };
    for (const Basis basis : {GetParam(), Basis::delaunay}) {
      EXPECT_NEAR(std::log2(error(basis, 0x1p-11) / error(basis, 0x1p-12)), 2, 0.1) << d;
    }
  }
}

TEST_P(LocalBasis, SurvivesLattices) {
  for (const Index d : {2, 3, 4, 6}) {
    for (const bool turned : {false, true}) {
      SCOPED_TRACE(::testing::Message() << d << (turned ? " turned" : ""));
      Random random(d);
      const Index side = d == 6 ? 3 : 4;
      Matrix all = lattice_points(side, d);
      const Index count = all.rows();
      all.append(tabulate(40, d, [&](Index, Index) {
                   return static_cast<double>(pick(random, 2 * side - 1)) / (2.0 * side - 2);
                 }).flat());
      if (turned) all = rotated(random, all);
      const MatrixView points = all.view().slice(0, count);
      const MatrixView queries = all.view().slice(count - 10, 50);
      const ModelOptions options = with_basis(GetParam());
      const Prediction flat =
          predict_on(MPI_COMM_WORLD, points, evaluate(affine, points), queries, options);
      EXPECT_LT(largest_error(flat, affine, queries), 1e-11);
      EXPECT_EQ(count_status(flat, Status::inside), queries.rows());
      const Prediction bent = predict_checked(points, evaluate(curved, points), queries, options);
      EXPECT_LT(largest_error(bent, curved, queries.slice(0, 10)), 1e-14);
    }
  }
}

TEST_P(LocalBasis, DoesNotDependOnRanksOrRowOrder) {
  for (Index seed = 0; const std::string_view family : family_names) {
    for (const Index d : {1, 2, 3, 7}) {
      SCOPED_TRACE(::testing::Message() << family << ' ' << d);
      Random random(++seed);
      const Matrix points = draw_samples(random, family, 150, d);
      const Matrix queries = draw_queries(random, points, 32);
      const Matrix values = evaluate(curved, points);
      // Signed weights magnify the last bits of a projection.
      const Prediction got = predict_checked(points, values, queries, with_basis(GetParam()), 1e-7);
      EXPECT_TRUE(
          std::ranges::all_of(got.values.flat(), [](double x) { return std::isfinite(x); }));
      EXPECT_EQ(got.status, predict_on(MPI_COMM_WORLD, points, values, queries, unscaled()).status);
    }
  }
}

TEST_P(LocalBasis, UsesTheDelaunaySimplexWhereNeighboursLieOnALine) {
  const Matrix points = tabulate(10000, 2, [](Index i, Index j) {
    return j == 0 ? static_cast<double>(i - i % 2) * 5e-6 : static_cast<double>(i % 2);
  });
  const Matrix queries(Buffer<double>{0.0200031, 1e-3}, 2);
  const Prediction got =
      predict_on(MPI_COMM_WORLD, points, evaluate(affine, points), queries, with_basis(GetParam()));
  EXPECT_LT(largest_error(got, affine, queries), 1e-12);
}

TEST_P(LocalBasis, FollowsTheOutsideRule) {
  Random random(5);
  const Matrix points = stacked(uniform_points(random, 200, 2), lattice_points(2, 2));
  const Matrix queries = uniform_points(random, 100, 2, -1, 2);
  const Matrix projected =
      tabulate(100, 2, [&](Index i, Index j) { return std::clamp(queries(i, j), 0.0, 1.0); });
  const Target bowl = [](std::span<const double> x) { return (x[0] * x[0] + x[1] * x[1]) / 2; };
  const auto run = [&](const Target& target, MatrixView where, Outside outside) {
    return predict_on(MPI_COMM_WORLD, points, evaluate(target, points), where,
                      with_basis(GetParam(), outside));
  };
  const Prediction at_hull = run(bowl, projected, Outside::project);
  const Prediction project = run(bowl, queries, Outside::project);
  const Prediction refuse = run(bowl, queries, Outside::nan);
  const Prediction extend = run(bowl, queries, Outside::extrapolate);
  for (Index i = 0; i < queries.rows(); ++i) {
    const bool outside = !std::ranges::equal(queries.row(i), projected.row(i));
    EXPECT_EQ(project.status[i], outside ? Status::outside : Status::inside);
    EXPECT_NEAR(project.values(i, 0), at_hull.values(i, 0), 1e-11);
    EXPECT_EQ(std::isnan(project.bound[i]), outside);
    EXPECT_EQ(std::isnan(refuse.values(i, 0)), outside);
    EXPECT_LE(std::abs(extend.values(i, 0) - bowl(queries.row(i))), extend.bound[i] + 1e-11);
  }
  EXPECT_EQ(extend.status, project.status);
  EXPECT_LT(largest_error(run(affine, queries, Outside::extrapolate), affine, queries), 1e-10);
}

TEST_P(LocalBasis, LeavingOutEqualsRemovingTheSample) {
  const Communicator world(MPI_COMM_WORLD);
  for (const Index d : {1, 2, 4}) {
    Random random(d);
    const Matrix points = uniform_points(random, 30, d);
    const Matrix values = evaluate(curved, points);
    const ModelOptions options = with_basis(GetParam());
    const MatrixView own = own_rows(world, points);
    const Model model(MPI_COMM_WORLD, own, own_rows(world, values), options);
    const Matrix got = model.leave_one_out(own).values;
    const Index first = world.sum_before(own.rows());
    for (Index i = 0; i < own.rows(); ++i) {
      std::vector<Index> others(points.rows());
      std::iota(others.begin(), others.end(), 0);
      others.erase(others.begin() + first + i);
      const Prediction without = predict_on(MPI_COMM_SELF, select_rows(points, others),
                                            select_rows(values, others), own.slice(i, 1), options);
      EXPECT_NEAR(got(i, 0), without.values(0, 0), 1e-9) << d << ' ' << i;
    }
  }
}

std::string basis_name(const ::testing::TestParamInfo<Basis>& run) {
  return std::array{"nearest", "patch", "cover"}[run.index];
}

INSTANTIATE_TEST_SUITE_P(Bases, LocalBasis,
                         ::testing::Values(Basis::nearest, Basis::patch, Basis::cover), basis_name);

}  // namespace
}  // namespace barynet::testing
