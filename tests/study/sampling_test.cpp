#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <set>

#include "barynet/study/error_tally.hpp"
#include "barynet/study/function.hpp"
#include "barynet/study/layout.hpp"

namespace barynet {
namespace {

using testing::ElementsAre;

std::vector<double> entries(const Matrix& matrix) {
  return {matrix.flat().begin(), matrix.flat().end()};
}

double value_at(const std::string& text, const std::vector<double>& point) {
  return Function(text, size_of(point))(MatrixView(point, size_of(point)))(0, 0);
}

TEST(Grid, IncludesItsEndsWithTheLastAxisFastest) {
  const Grid grid({2, 3}, {{0, 1}, {0.3, 2}});
  EXPECT_THAT(entries(grid.points(0, 6)),
              ElementsAre(0, 1, 0, 1.5, 0, 2, 0.3, 1, 0.3, 1.5, 0.3, 2));
  EXPECT_THAT(entries(grid.points(1, 3, 2)), ElementsAre(0, 1.5, 0.3, 1, 0.3, 2));
  EXPECT_EQ(Grid({50}, {{0}, {1}}).points(0, 50)(49, 0), 1);
}

TEST(Grid, CountsPastTwoToThe32) {
  const Grid grid({100'001, 100'001}, {{0, 0}, {100'000, 100'000}});
  EXPECT_THAT(entries(grid.points(grid.size() - 100'002, 2)), ElementsAre(99'999, 1e5, 1e5, 0));
  EXPECT_THROW(Grid({1 << 30, 1 << 30, 1 << 30}, {{0, 0, 0}, {1, 1, 1}}), Error);
}

TEST(PointLayout, AnyShareEqualsThatPartOfTheWhole) {
  for (const Layout kind : {Layout::grid, Layout::random, Layout::sobol, Layout::clustered}) {
    const auto layout = PointLayout::with_count(kind, {{-1, 5, 5}, {1, 6, 6}}, 1000, 7);
    ASSERT_EQ(layout.size(), 1000);
    const Matrix whole = layout.points(0, 1000);
    EXPECT_EQ(entries(layout.points(333, 500)), entries(Matrix(whole.view().slice(333, 500))));
    std::set<std::vector<double>> distinct;
    for (Index i = 0; i < 1000; ++i) {
      EXPECT_TRUE(std::abs(whole(i, 0)) <= 1 && whole(i, 2) >= 5 && whole(i, 2) <= 6);
      distinct.emplace(whole.row(i).begin(), whole.row(i).end());
    }
    EXPECT_EQ(distinct.size(), 1000);
  }
}

TEST(PointLayout, SpacingGivesTheGridsCount) {
  EXPECT_EQ(PointLayout::with_spacing(Layout::random, {{1, 0}, {3, 1}}, 0.1, 0).size(), 21 * 11);
  EXPECT_THROW(static_cast<void>(PointLayout::with_spacing(Layout::grid, {{0}, {1}}, 1e-300, 0)),
               Error);
}

TEST(Function, ReadsFormulasAsPeopleWriteThem) {
  EXPECT_DOUBLE_EQ(value_at("-x1^2 + x2**3", {3, 2}), -1);
  EXPECT_DOUBLE_EQ(value_at("log(e) * pi", {0}), std::numbers::pi);
  EXPECT_EQ(value_at("(x1 <= 1) + (x1 == 1) + (x1 != 1)", {1}), 2);
  const Function two("x3, min(x1, 2)", std::nullopt);
  EXPECT_EQ(two.dimension(), 3);
  EXPECT_THAT(entries(two(MatrixView(std::vector{5.0, 6.0, 7.0}, 3))), ElementsAre(7, 2));
}

TEST(Function, RefusesMistakes) {
  for (const char* text : {"x1 +", "y", "x0", "x2", "x1 = 2", "franke", "1/x1", "sinus(x1)", " "}) {
    EXPECT_THROW(value_at(text, {0}), Error) << text;
  }
}

TEST(Function, BuiltInsMatchTheirFormulas) {
  EXPECT_EQ(value_at("paper-1d", {2}), 12);
  EXPECT_EQ(value_at("paper-800d", {2, 3, 4, 5}), 2 + 27 + 4 + 125);
  EXPECT_NEAR(value_at("Franke", {0.5, 0.5}), 0.3257621, 1e-7);
  const std::vector<double> well = {0.1, 25050, 89335, 1050, 89.55, 760, 1400, 10950};
  EXPECT_NEAR(
      value_at("borehole", well),
      value_at("2*pi*x3*(x4-x6) / (ln(x2/x1) * (1 + 2*x7*x3/(ln(x2/x1)*x1^2*x8) + x3/x5))", well),
      1e-12);
}

TEST(ErrorTally, HoldsAtAnyMagnitude) {
  const Communicator world(MPI_COMM_WORLD);
  for (const double unit : {1.0, 1e200, 1e-200}) {
    ErrorTally tally;
    if (world.rank() == 0) tally.add(3 * unit, 0);
    if (world.rank() == world.size() - 1) tally.add(0, 4 * unit);
    tally.add(missing, 1);
    const ErrorSummary summary = tally.summary(world);
    EXPECT_EQ(summary.count, 2);
    EXPECT_DOUBLE_EQ(summary.rmse, std::sqrt(12.5) * unit);
    EXPECT_DOUBLE_EQ(summary.mae, 3.5 * unit);
    EXPECT_EQ(summary.largest, 4 * unit);
  }
}

}  // namespace
}  // namespace barynet
