#include <gmock/gmock.h>

#include "barynet/core/error.hpp"
#include "support/fuzz.hpp"
#include "textbook.hpp"

namespace barynet::testing {
namespace {

TEST(Covariance, TextReadsBackAsItWasTyped) {
  for (const char* text : {"gaussian", "matern12,sill=2.5,nugget=0,lengths=3",
                           "matern52,sill=1e-20,nugget=0.1,lengths=300:100,angles=-30.5"})
    EXPECT_EQ(to_text(parse_covariance(text)), text);
  EXPECT_EQ(parse_covariance(" matern32  lengths=2, sill=3"),
            (Covariance{Family::matern32, 3, 0, {2}, {}}));
}

TEST(Covariance, BadTextIsRefusedWithItsCause) {
  for (const auto& [text, cause] : {std::pair{"spherical", "must start with"},
                                    {"", "must start with"},
                                    {"gaussian,lengths=1,2", "'2' has no name"},
                                    {"gaussian,lengths=0", "positive"},
                                    {"gaussian,lengths=nan", "finite"},
                                    {"gaussian,lengths=1,lengths=2", "twice"},
                                    {"gaussian,lengths=1,nugget=-1", "negative"},
                                    {"gaussian,range=1", "'range'"},
                                    {"gaussian,sill=2", "give the lengths"},
                                    {"gaussian,lengths=1:2:3", "3 lengths for 2"},
                                    {"gaussian,lengths=1,angles=1:2:3", "3 angles for 2"}}) {
    EXPECT_THAT([typed = text] { check_covariance(parse_covariance(typed), 2); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr(cause)));
  }
}

TEST(Covariance, MangledTextIsRefusedOrReadsBack) {
  Random random(1);
  for (int trial = 0; trial < fuzz_cases(2000); ++trial) {
    Covariance read;
    try {
      read = parse_covariance(mutated("matern32,sill=2.5,nugget=0.1,lengths=300:100,angles=30",
                                      {",", ":", "=", "-", "e9", "inf", " ", "0"}, random));
    } catch (const Error& error) {
      EXPECT_EQ(error.fault(), Fault::bad_input);
    }
    EXPECT_EQ(parse_covariance(to_text(read)), read);
  }
}

TEST(Covariance, TheFirstAxisTurnsTowardsTheSecondInput) {
  const Matrix along(Buffer<double>{std::sqrt(3.0), 1}, 2);
  const Matrix image =
      metric_of(parse_covariance("gaussian,lengths=4:1,angles=30"), 2).apply(along);
  EXPECT_NEAR(image(0, 0), 0.5, 1e-15);
  EXPECT_NEAR(image(0, 1), 0, 1e-15);
}

TEST(Covariance, AxesMeasureAsAnyShearDoesInAnyUnits) {
  Random random(2);
  for (int trial = 0; trial < fuzz_cases(200); ++trial) {
    const Index d = 2 + trial % 2;
    std::vector<double> units(d);
    for (double& unit : units) unit = std::pow(1e9, pick(random, 3) - 1);
    Metric metric{tabulate(d, d,
                           [&](Index j, Index l) {
                             return (l < j ? 0 : l == j ? 1 : normal(random)) * units[j] / units[l];
                           }),
                  {}};
    for (const double unit : units) metric.factors.push_back(uniform(random, 0.1, 3) / unit);
    Covariance covariance;
    set_axes(covariance, metric);
    const Matrix offset = tabulate(1, d, [&](Index, Index j) { return normal(random) * units[j]; });
    const auto squared = [&](const Metric& by) {
      return squared_distance(by.apply(offset).data(), Matrix(1, d, 0).data(), d);
    };
    EXPECT_NEAR(squared(metric_of(covariance, d)) / squared(metric), 1, 1e-6) << trial;
  }
}

}  // namespace
}  // namespace barynet::testing
