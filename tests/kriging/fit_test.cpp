#include <gtest/gtest.h>

#include "barynet/core/threads.hpp"
#include "kriging/fit/covariance_fit.hpp"
#include "kriging/fit/likelihood.hpp"
#include "textbook.hpp"

namespace barynet::testing {
namespace {

/// A field with this covariance, as a sum of waves whose frequencies follow its spectrum.
Matrix draw_field(Random& random, const Covariance& covariance, MatrixView points) {
  constexpr int waves = 1000;
  const Matrix places = metric_of(covariance, points.columns()).apply(points);
  Matrix values = tabulate(points.rows(), 1, [&](Index, Index) {
    return 7 + std::sqrt(covariance.nugget) * normal(random);
  });
  const double freedom = 1 + 2 * static_cast<int>(covariance.family);
  for (int wave = 0; wave < waves; ++wave) {
    const double spread = std::sqrt(freedom / std::chi_squared_distribution(freedom)(random));
    const Matrix frequency =
        tabulate(1, points.columns(), [&](Index, Index) { return spread * normal(random); });
    const double phase = uniform(random, 0, 2 * std::numbers::pi);
    for (Index i = 0; i < points.rows(); ++i) {
      values(i, 0) += std::sqrt(2 * covariance.sill / waves) *
                      std::cos(std::inner_product(places.row(i).begin(), places.row(i).end(),
                                                  frequency.data(), phase));
    }
  }
  return values;
}

TEST(Likelihood, ExactEqualsTheTextbookFormula) {
  Random random(1);
  const Matrix points = uniform_points(random, 45, 2, 0, 3);
  const Matrix values = uniform_points(random, 45, 1);
  const KrigingSamples samples{
      Family::matern32, points, Metric::uniform(points.columns()), 0.02, {}};
  const Likelihood found = exact_likelihood({samples, values, {}});
  const TextbookSystem system(samples);
  std::vector<double> side(values.flat().begin(), values.flat().end());
  side.push_back(0);
  EXPECT_NEAR(found.log_determinant, system.log_determinant(), 1e-9);
  EXPECT_NEAR(found.targets[0].squares,
              std::inner_product(side.begin(), side.end(), system.solve(side).begin(), 0.0), 1e-8);
}

TEST(Likelihood, SlopesAreThoseOfTheValues) {
  Random random(2);
  const Matrix points = uniform_points(random, 150, 2, 0, 3);
  const Matrix values = uniform_points(random, 150, 2);
  const Matrix known = uniform_points(random, 150, 1, 0, 0.1);
  const Conditioning conditioning = condition(points, 99, 10);
  for (const Family family : families) {
    for (const bool exact : {true, false}) {
      // Along the directions: two stretches, a shear, the nugget, the known noise.
      const auto moved = [&](Index direction, double step) {
        const auto by = [&](Index which) { return direction == which ? step : 0; };
        const Matrix places = tabulate(150, 2, [&](Index i, Index j) {
          return points(i, j) * std::exp(by(j)) + (j == 0 ? by(2) * points(i, 1) : 0);
        });
        const double nugget = 0.05 * std::exp(by(3));
        const Matrix noise = tabulate(
            150, 1, [&](Index i, Index) { return nugget + known(i, 0) * std::exp(by(4)); });
        const Hypothesis hypothesis{
            {family, places, Metric::uniform(points.columns()), nugget, noise.flat()},
            values,
            {{0, 0}, {1, 1}, {0, 1}}};
        return exact ? exact_likelihood(hypothesis) : vecchia_likelihood(hypothesis, conditioning);
      };
      const Likelihood here = moved(0, 0);
      for (Index p = 0; p < 5; ++p) {
        const Likelihood above = moved(p, 1e-5);
        const Likelihood below = moved(p, -1e-5);
        EXPECT_NEAR(here.determinant_slopes[p],
                    (above.log_determinant - below.log_determinant) / 2e-5, 1e-5);
        EXPECT_NEAR(here.targets[1].square_slopes[p],
                    (above.targets[1].squares - below.targets[1].squares) / 2e-5, 1e-5);
      }
    }
  }
}

TEST(CovarianceFit, RecoversAFieldsCovarianceFromFewRowsOrMany) {
  Random random(3);
  const Covariance truth = parse_covariance("matern32,sill=4,nugget=0.01,lengths=20:5,angles=30");
  for (const Index rows : {700, 4000}) {
    const Matrix points = uniform_points(random, rows, 2, 0, 100);
    const Covariance found = fit_covariance(points, draw_field(random, truth, points));
    SCOPED_TRACE(to_text(found));
    ASSERT_EQ(found.angles.size(), 1);
    EXPECT_EQ(found.family, truth.family);
    EXPECT_NEAR(found.angles[0], 30, 4);
    EXPECT_NEAR(std::log(found.sill / 4), 0, 0.5);
    EXPECT_NEAR(std::log(found.nugget / 0.01), 0, 0.7);
    for (const int j : {0, 1}) EXPECT_NEAR(std::log(found.lengths[j] / truth.lengths[j]), 0, 0.3);
  }
}

TEST(CovarianceFit, DependsOnNeitherRowOrderNorCopiesNorThreads) {
  Random random(4);
  for (const Index rows : {300, 1500}) {
    const Matrix points = uniform_points(random, rows, 2);
    const Matrix values =
        draw_field(random, parse_covariance("matern12,nugget=0.1,lengths=0.3"), points);
    const Covariance alone = fit_covariance(points, values);
    EXPECT_TRUE(alone.angles.empty());
    std::vector<Index> order = shuffled_rows(random, rows);
    order.push_back(5);
    const ThreadScope threads(3);
    EXPECT_EQ(fit_covariance(select_rows(points, order), select_rows(values, order)), alone);
  }
}

TEST(CovarianceFit, RepeatsShowTheNuggetAndKnownNoiseIsNotPartOfIt) {
  Random random(5);
  const Matrix sites = uniform_points(random, 12, 4);
  const Matrix points = tabulate(240, 4, [&](Index i, Index j) { return sites(i % 12, j); });
  const Matrix levels = uniform_points(random, 12, 1, 0, 50);
  const Matrix values =
      tabulate(240, 1, [&](Index i, Index) { return levels(i % 12, 0) + 2 * normal(random); });
  EXPECT_NEAR(fit_covariance(points, values).nugget, 4, 0.8);
  EXPECT_NEAR(fit_covariance(points, values, Matrix(240, 1, 3).flat()).nugget, 1, 0.8);
}

}  // namespace
}  // namespace barynet::testing
