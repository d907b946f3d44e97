#include "barynet/sigma_pi/order.hpp"

#include <gmock/gmock.h>

#include "random_rows.hpp"

namespace barynet::sigma_pi {
namespace {

MultiIndex support_of(const std::vector<double>& row) {
  MultiIndex factors;
  for (Index j = 0; j < size_of(row); ++j) {
    if (row[j] != 0) factors.push_back(factor_of(j));
  }
  return factors;
}

// Checks triangularity, and hands each block to `check` with the rows before it.
template <class Check>
void walk(const Order& order, const Rows& rows, Check check) {
  Rows earlier;
  for (const Block& block : order) {
    check(block, earlier);
    for (const Index row : block.rows) {
      EXPECT_TRUE(!block.factors || covers(*block.factors, rows[row]));
    }
    EXPECT_TRUE(!block.factors || !covers_any(*block.factors, earlier));
    for (const Index row : block.rows) earlier.push_back(rows[row]);
  }
  EXPECT_EQ(earlier.size(), rows.size());
  EXPECT_EQ(std::set(earlier.begin(), earlier.end()).size(), rows.size());
}

TEST(ZeroOrder, ExistsForDistinctSupportsAndHasMinimalTriangularProducts) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Rows rows = random.distinct_supports(random.between(1, 60), random.between(1, 9),
                                               [&] { return random.whole(1, 5); });
    const auto inputs = inputs_of(rows, false);
    std::vector<Word> mask(inputs.support.words());
    walk(zero_order(inputs), rows, [&](const Block& block, const Rows& earlier) {
      const auto& row = rows[block.rows[0]];
      ASSERT_FALSE(covers_any(support_of(row), earlier));
      const MultiIndex factors =
          minimal_index(inputs.support, support_of(row), RowSet(mask)).value_or(MultiIndex());
      EXPECT_TRUE(covers(factors, row));
      EXPECT_TRUE(is_minimal(factors, earlier));
      flip_bit(mask, block.rows[0]);
    });
  }
}

TEST(ZeroOrder, NamesTwoRowsWithTheSameSupport) {
  for (int seed = 0; seed < 50; ++seed) {
    Random random(seed);
    Rows rows = random.distinct_supports(30, 7, [] { return 2.0; });
    const Index twin = random.between(0, size_of(rows) - 1);
    rows.push_back(rows[twin]);
    for (double& cell : rows.back()) cell *= 3;
    try {
      (void)zero_order(inputs_of(rows, false));
      ADD_FAILURE() << "nothing was thrown";
    } catch (const RowsError& error) {
      EXPECT_THAT(error.rows(), testing::UnorderedElementsAre(twin, size_of(rows) - 1));
      EXPECT_EQ(error.fault(), Fault::bad_input);
    }
  }
}

TEST(MinimalIndex, DoesNotExistAfterARowWithLargerSupport) {
  const auto inputs = inputs_of({{1, 1}, {1, 0}}, false);
  std::vector<Word> mask(inputs.support.words());
  flip_bit(mask, 0);
  EXPECT_FALSE(minimal_index(inputs.support, {factor_of(0)}, RowSet(mask)));
}

TEST(ChosenOrder, HasMinimalTriangularProductsThatEachCoverOneClass) {
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    // The first two are large enough to be repacked, and judged on a sample.
    const bool large = seed < 2;
    const Rows rows =
        random.distinct_supports(large ? 12000 : random.between(1, 200),
                                 large ? 20 : random.between(1, 12), [] { return 1.0; });
    const Index classes = random.between(1, 12);
    std::vector<double> labels;
    for (const auto& row : rows) {
      const bool by_rule = large && random.between(0, 200) > 0;
      labels.push_back(by_rule ? row[0] * row[1] : random.whole(0, classes - 1));
    }
    const auto member = seed % 2 == 0 ? std::optional<std::uint64_t>(seed) : std::nullopt;
    walk(chosen_order(inputs_of(rows, true).support, labels, member), rows,
         [&](const Block& block, const Rows& earlier) {
           EXPECT_TRUE(block.factors && is_minimal(*block.factors, earlier));
           for (const Index row : block.rows) EXPECT_EQ(labels[row], labels[block.rows[0]]);
         });
  }
}

TEST(ChosenOrder, FindsTheRuleOfEachRareCategory) {
  constexpr Index categories = 400;
  constexpr Index coins = 6;
  for (const auto member : {std::optional<std::uint64_t>(), std::optional<std::uint64_t>(1)}) {
    Rows rows;
    std::vector<double> labels;
    for (Index i = 0; i < categories * 12; ++i) {
      auto& row = rows.emplace_back(categories + coins);
      row[i % categories] = 1;
      for (Index k = 0; k < coins; ++k)
        row[categories + k] = static_cast<double>((i / categories * 5 + i % categories) >> k & 1);
      labels.push_back(i % categories % 7 == 0 ? 1 : 0);
    }
    const Order order = chosen_order(inputs_of(rows, true).support, labels, member);
    walk(order, rows, [&](const Block& block, const Rows& earlier) {
      EXPECT_TRUE(block.factors && is_minimal(*block.factors, earlier));
      for (const Index row : block.rows) EXPECT_EQ(labels[row], labels[block.rows[0]]);
    });
    EXPECT_LE(size_of(order), categories);
  }
}

TEST(ChosenOrder, RefusesEqualRowsWithDifferentLabels) {
  const std::vector<double> labels{0, 1};
  EXPECT_THROW((void)chosen_order(inputs_of({{1, 0}, {1, 0}}, true).support, labels), RowsError);
}

TEST(SplittingOrder, HasTriangularProducts) {
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const Rows rows =
        random.distinct_supports(random.between(1, 200), random.between(1, 12), [] { return 1.0; });
    std::vector<double> targets(rows.size());
    for (double& target : targets) target = random.whole(-3, 3) * (seed < 10 ? 1e300 : 1);
    const auto member = seed % 2 == 0 ? std::optional<std::uint64_t>(seed) : std::nullopt;
    walk(splitting_order(inputs_of(rows, true).support, targets, member), rows,
         [](const Block& block, const Rows& /*earlier*/) { EXPECT_EQ(block.rows.size(), 1); });
  }
}

}  // namespace
}  // namespace barynet::sigma_pi
