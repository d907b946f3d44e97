#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <set>

#include "barynet/geometry/input_map.hpp"
#include "barynet/geometry/simplex_finder.hpp"
#include "index/run_sort.hpp"
#include "packets/packet_kernel.hpp"
#include "support/families.hpp"

namespace barynet::testing {
namespace {

using Wide = long double;

/// The samples and queries in search coordinates, with each query's answer by sample row.
struct Solved {
  Matrix samples;
  Matrix queries;
  std::vector<std::map<Index, double>> weights;
  std::vector<Status> status;
  double rounding = 0;
};

Solved solve(MatrixView samples, MatrixView queries, Index batch, bool leave_out = false) {
  const InputMap map(Box::around(samples), std::vector<double>(samples.columns(), 1));
  Solved solved{map.apply(samples).points, map.apply(queries).points, {}, {}};
  solved.weights.resize(queries.rows());
  solved.status.resize(queries.rows());
  solved.rounding = std::reduce(map.rounding().begin(), map.rounding().end());
  const SampleIndex index(solved.samples);
  const Box extent = Box::around(solved.samples);
  const Surroundings surroundings{
      extent, {{Box::everything(map.dimension())}}, map.resolution(extent), {}};
  const auto finder = SimplexFinder::make(index, surroundings);
  SparseWeights found;
  std::vector<Deferred> deferred;
  for (Index first = 0; first < queries.rows(); first += batch) {
    const Index count = std::min(batch, queries.rows() - first);
    const OrderedQueries ordered(index, solved.queries.view().slice(first, count));
    finder->find(ordered, 0, count, leave_out, found, deferred);
    for (Index row = 0; row < found.rows(); ++row) {
      const Index query = first + found.queries[row];
      solved.status[query] = found.status[row];
      for (Index k = 0; k < found.width; ++k) {
        const double weight = found.weights_of(row)[k];
        if (weight != 0) solved.weights[query][index.tree().rows[found.slots_of(row)[k]]] += weight;
      }
    }
  }
  EXPECT_TRUE(deferred.empty());
  return solved;
}

/// From the weights' point to the query.
std::vector<Wide> residual_of(const Solved& solved, Index query) {
  std::vector<Wide> residual(solved.samples.columns(), 0);
  for (const auto& [row, weight] : solved.weights[query]) {
    for (Index j = 0; j < size_of(residual); ++j) {
      residual[j] += weight * (Wide{solved.queries(query, j)} - solved.samples(row, j));
    }
  }
  return residual;
}

Wide norm(const std::vector<Wide>& x) {
  return std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), Wide{0}));
}

/// The nearest point of the hull has every sample on its far side from the query.
void expect_nearest_point(const Solved& solved, Index query) {
  const std::vector<Wide> residual = residual_of(solved, query);
  const Wide distance = norm(residual);
  const Index vertex = solved.weights[query].begin()->first;
  for (Index i = 0; i < solved.samples.rows(); ++i) {
    Wide beyond = 0;
    for (Index j = 0; j < size_of(residual); ++j) {
      beyond += residual[j] * (Wide{solved.samples(i, j)} - solved.samples(vertex, j));
    }
    ASSERT_LE(beyond, (1e-7 + 1e4 * solved.rounding) * distance + 1e-11) << "sample " << i;
  }
}

/// Solves for a full simplex's circumcentre by elimination, and tries every sample against it.
void expect_empty_ball(const Solved& solved, Index query) {
  const Index d = solved.samples.columns();
  if (size_of(solved.weights[query]) != d + 1) return;
  const auto origin = solved.samples.row(solved.weights[query].begin()->first);
  const auto equation = [&](Index row) {
    std::vector<Wide> terms(d + 1, 0);
    for (Index j = 0; j < d; ++j) {
      terms[j] = Wide{solved.samples(row, j)} - origin[j];
      terms[d] += terms[j] * terms[j];
    }
    return terms;
  };
  std::vector<std::vector<Wide>> system;
  for (const auto& entry : solved.weights[query]) system.push_back(equation(entry.first));
  system.erase(system.begin());
  Wide size = 0, least_pivot = infinity;
  for (const auto& row : system) size = std::max(size, std::sqrt(row[d]));
  for (Index j = 0; j < d; ++j) {
    std::swap(system[j], *std::max_element(system.begin() + j, system.end(), [&](auto& a, auto& b) {
                return std::abs(a[j]) < std::abs(b[j]);
              }));
    least_pivot = std::min(least_pivot, std::abs(system[j][j]));
    for (Index i = 0; i < d; ++i) {
      const Wide factor = i == j ? 0 : system[i][j] / system[j][j];
      for (Index k = j; k <= d; ++k) system[i][k] -= factor * system[j][k];
    }
  }
  for (Index i = 0; i < solved.samples.rows(); ++i) {
    const std::vector<Wide> terms = equation(i);
    Wide power = terms[d];
    for (Index j = 0; j < d; ++j) power -= terms[j] * system[j][d] / system[j][j];
    // The tie-breaking tilt, magnified as the simplex thins, is the only slack.
    const Wide slack =
        4 * tilt_squared_norm * (terms[d] + d * size * size * std::sqrt(terms[d]) / least_pivot);
    ASSERT_GE(power, -slack) << "sample " << i;
  }
}

void expect_valid(const Solved& solved, Index query) {
  double total = 0;
  for (const auto& [row, weight] : solved.weights[query]) {
    ASSERT_GT(weight, 0);
    total += weight;
  }
  ASSERT_NEAR(total, 1, 1e-13);
  if (solved.status[query] == Status::inside) {
    ASSERT_LE(norm(residual_of(solved, query)), 1e-11 + 2 * solved.rounding);
    expect_empty_ball(solved, query);
  } else {
    expect_nearest_point(solved, query);
  }
}

/// A curved surface's value, which differs between triangulations.
double curved_value(const Solved& solved, Index query) {
  double value = 0;
  for (const auto& [row, weight] : solved.weights[query]) {
    double phase = 0;
    for (Index j = 0; j < solved.samples.columns(); ++j)
      phase += solved.samples(row, j) * static_cast<double>(2 + j % 5);
    value += weight * std::sin(phase);
  }
  return value;
}

/// Queries tried for each family; set BARYNET_CASES, the total, for a longer run.
Index cases_per_family() {
  const char* asked = std::getenv("BARYNET_CASES");
  return (asked != nullptr ? std::atol(asked) : 60000) / size_of(family_names) + 1;
}

class SearchProperties : public ::testing::TestWithParam<std::string_view> {};

/// The first three quarters of the queries are inside.
void expect_valid_by_any_route(Random& random, MatrixView samples, MatrixView queries,
                               double tolerance) {
  const Solved together = solve(samples, queries, queries.rows());
  const Solved singly =
      solve(select_rows(samples, shuffled_rows(random, samples.rows())), queries, 1);
  for (Index i = 0; i < queries.rows(); ++i) {
    SCOPED_TRACE(i);
    ASSERT_NO_FATAL_FAILURE(expect_valid(together, i));
    if (i < queries.rows() * 3 / 4) {
      ASSERT_EQ(together.status[i], Status::inside);
    }
    ASSERT_NEAR(curved_value(together, i), curved_value(singly, i), tolerance);
  }
}

TEST_P(SearchProperties, AnswersAreDelaunayAndDoNotDependOnTheRoute) {
  constexpr std::array<Index, 16> dimensions = {1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, 7, 9, 14};
  for (Index seed = 0, cases = 0; cases < cases_per_family(); ++seed) {
    Random random(seed);
    const Index d = dimensions[seed % dimensions.size()];
    const auto count = static_cast<Index>(std::pow(d <= 3 ? 1500 : 400, uniform(random, 0.1, 1)));
    const Matrix samples = draw_samples(random, GetParam(), count, d);
    const Matrix queries = draw_queries(random, samples, d <= 4 ? 320 : 64);
    SCOPED_TRACE(::testing::Message()
                 << "seed " << seed << ", " << samples.rows() << " samples in " << d << "-D");
    ASSERT_NO_FATAL_FAILURE(expect_valid_by_any_route(random, samples, queries, 1e-12));
    cases += queries.rows();
  }
}

TEST_P(SearchProperties, SoDoThoseOfCrowdsThatShareTheirFaces) {
  constexpr Index crowd = 4000;
  // In so many, some lie within a rounding of a sliver's face, and may take either side.
  constexpr double tolerance = 1e-11;
  for (Index seed = 0; seed * crowd < 2 * cases_per_family(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Matrix samples = draw_samples(random, GetParam(), 20 + pick(random, 150), 2 + seed % 2);
    ASSERT_NO_FATAL_FAILURE(expect_valid_by_any_route(
        random, samples, draw_queries(random, samples, crowd), tolerance));
  }
}

INSTANTIATE_TEST_SUITE_P(Families, SearchProperties, ::testing::ValuesIn(family_names),
                         [](const auto& info) {
                           std::string name(info.param);
                           std::ranges::replace(name, ' ', '_');
                           return name;
                         });

TEST(PacketKernel, CertifiesOnlyEmptyBallsWhateverTheNeighbourhood) {
  Random random(8);
  for (const Index d : {2, 3}) {
    const SampleIndex index(uniform_points(random, 600, d));
    const Box extent = Box::around(index.points());
    const Region known{{Box::everything(d)}};
    Solved solved{Matrix(index.points()), {}, {{}}, {}};
    for (const bool single_precision : {true, false}) {
      const auto kernel = make_packet_kernel(index, extent, known, single_precision);
      if (kernel == nullptr) GTEST_SKIP() << "no SIMD";
      Index certified = 0;
      for (int trial = 0; trial < 400; ++trial) {
        // Along a diagonal, so that a slab around the queries leaves out most of their box.
        const Matrix along = uniform_points(random, kernel->lanes(), 1);
        const Matrix queries =
            tabulate(kernel->lanes(), d, [&](Index i, Index) { return 0.1 + 0.8 * along(i, 0); });
        Neighbourhood neighbourhood{uniform(random, 0.02, 0.4), trial % 2 == 1};
        if (neighbourhood.is_stretched) {
          const double thinness = uniform(random, 1, 20);
          neighbourhood.stretch[1] = {-thinness, thinness};
        }
        std::vector<const double*> lanes;
        for (Index i = 0; i < queries.rows(); ++i) lanes.push_back(queries.row(i).data());
        const Box box = Box::around(queries);
        PacketAnswers answers{};
        if (!kernel->gather(box.lower.data(), box.upper.data(), neighbourhood) ||
            !kernel->solve(lanes, false, answers))
          continue;
        for (Index lane = 0; lane < queries.rows(); ++lane) {
          if (answers.verdicts[lane] != Verdict::certified) continue;
          ++certified;
          solved.weights[0].clear();
          for (Index k = 0; k <= d; ++k)
            solved.weights[0][answers.vertices[k][lane]] = answers.weights[k][lane];
          ASSERT_NO_FATAL_FAILURE(expect_empty_ball(solved, 0)) << d << "-D, trial " << trial;
        }
      }
      EXPECT_GT(certified, 400);
    }
  }
}

TEST(PacketKernel, AllowsNoSampleButTheOneLeftOutInItsBall) {
  Random random(9);
  const Matrix points = draw_samples(random, "near repeats", 1500, 2);
  const SampleIndex index(points);
  const Box extent = Box::around(points);
  const Region known{{Box::everything(2)}};
  for (const bool single_precision : {true, false}) {
    const auto kernel = make_packet_kernel(index, extent, known, single_precision);
    if (kernel == nullptr) GTEST_SKIP() << "no SIMD";
    Index certified = 0;
    for (Slot own = 0; own < index.held(); ++own) {
      for (int trial = 0; trial < 8; ++trial) {
        const double radius = uniform(random, 0.02, 0.12);
        const double* query = index.point(own);
        PacketAnswers answers{};
        if (!kernel->gather(query, query, {radius}) || !kernel->solve({&query, 1}, true, answers) ||
            answers.verdicts[0] != Verdict::certified)
          continue;
        ++certified;
        Solved others{Matrix(index.points()), {}, {{}}, {}};
        std::ranges::fill(others.samples.row(own), 1e6);
        for (Index k = 0; k <= 2; ++k) others.weights[0][answers.vertices[k][0]] = 1;
        ASSERT_FALSE(others.weights[0].contains(own));
        ASSERT_NO_FATAL_FAILURE(expect_empty_ball(others, 0)) << own;
      }
    }
    EXPECT_GT(certified, 10);  // Few samples here have no twin.
  }
}

TEST(QueryOrder, StrayPointsDoNotSpoilTheGroupsOfAGrid) {
  Random random(10);
  for (const Index d : {2, 3}) {
    Matrix queries = lattice_points(d == 2 ? 400 : 60, d);
    for (Index i = 0; i < queries.rows(); i += 1 + pick(random, 60))
      std::ranges::copy(uniform_points(random, 1, d).flat(), queries.row(i).begin());
    queries.append(uniform_points(random, queries.rows() / 8, d).flat());
    const KdTree sorted = sort_in_runs(queries, std::pow(d == 2 ? 399 : 59, -2), 128);
    EXPECT_TRUE(std::ranges::equal(sorted.points.flat(), select_rows(queries, sorted.rows).flat()));
    EXPECT_EQ(size_of(std::set(sorted.rows.begin(), sorted.rows.end())), queries.rows());
    for (const KdTree::Node& node : sorted.nodes) {
      if (!node.is_leaf()) continue;
      ASSERT_LE(node.last - node.first, 128);
      const Box box = Box::around(sorted.points.view().slice(node.first, node.last - node.first));
      ASSERT_LT(squared_distance(box.lower.data(), box.upper.data(), d), 0.25) << d;
    }
  }
}

TEST(QueryOrder, ShortBurstsOfNeighboursAreSorted) {
  Random random(11);
  const SampleIndex index(uniform_points(random, 2000, 2));
  const Matrix places = uniform_points(random, 1000, 2);
  const Matrix queries = tabulate(9000, 2, [&](Index i, Index j) { return places(i / 9, j); });
  EXPECT_TRUE(OrderedQueries(index, queries).is_sorted());
}

TEST(LeaveOut, NeverKeepsTheSampleAmongCloseNeighbours) {
  Random random(6);
  for (const Index d : {2, 3, 4}) {
    const Matrix centres = uniform_points(random, 12, d);
    const Matrix samples = tabulate(d == 4 ? 5000 : 40000, d, [&](Index i, Index j) {
      return centres(i % 12, j) + std::pow(0.5, 2 + i % 12) * normal(random);
    });
    const Solved left_out = solve(samples, samples, samples.rows(), true);
    for (Index i = 0; i < samples.rows(); ++i) ASSERT_FALSE(left_out.weights[i].contains(i)) << d;
  }
}

TEST(Outside, AGridAroundFewSamplesFindsEachNearestPoint) {
  Random random(7);
  const Matrix nodes = lattice_points(50, 3);
  const Matrix grid =
      tabulate(nodes.rows(), 3, [&](Index i, Index j) { return 3 * nodes(i, j) - 1; });
  for (const Index count : {8, 300}) {
    const Solved solved = solve(uniform_points(random, count, 3), grid, grid.rows());
    for (Index i = 0; i < grid.rows(); i += 3) ASSERT_NO_FATAL_FAILURE(expect_valid(solved, i));
  }
}

TEST(LeaveOut, EqualsASearchAmongTheOtherSamples) {
  Random random(5);
  for (const Index d : {1, 2, 3, 8}) {
    for (const std::string_view family : {"uniform", "lattice"}) {
      const Matrix samples = draw_samples(random, family, 250, d);
      const Solved left_out = solve(samples, samples, samples.rows(), true);
      for (Index i = 1; i + 1 < samples.rows(); i += 7) {
        std::vector<Index> others(samples.rows());
        std::iota(others.begin(), others.end(), 0);
        others.erase(others.begin() + i);
        const Matrix rest = select_rows(samples, others);
        if (Box::around(rest).lower != Box::around(samples).lower ||
            Box::around(rest).upper != Box::around(samples).upper)
          continue;
        const Solved rebuilt = solve(rest, samples.view().slice(i, 1), 1);
        ASSERT_NEAR(curved_value(left_out, i), curved_value(rebuilt, 0), 1e-12) << family << d;
        ASSERT_EQ(left_out.status[i], rebuilt.status[0]);
      }
    }
  }
}

}  // namespace
}  // namespace barynet::testing
