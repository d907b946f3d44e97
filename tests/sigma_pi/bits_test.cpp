#include "barynet/sigma_pi/bits.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "random_rows.hpp"

namespace barynet::sigma_pi {
namespace {

void expect_kernels_match_loops(Random& random, Index count, Index columns, Index density) {
  Rows rows(count, std::vector<double>(columns));
  for (auto& row : rows) {
    for (double& cell : row) cell = random.between(1, 100) <= density ? 1 : 0;
  }
  const BitTable table = inputs_of(rows, true).support;
  const MultiIndex factors{factor_of(0), factor_of(columns - 1, density < 100)};
  std::vector<Index> expected;
  std::vector<Index> expected_ones(columns);
  for (Index i = 0; i < count; ++i) {
    if (!covers(factors, rows[i])) continue;
    expected.push_back(i);
    for (Index j = 0; j < columns; ++j) expected_ones[j] += static_cast<Index>(rows[i][j]);
  }

  std::vector<Index> found;
  table.rows_where({}, found);
  EXPECT_EQ(size_of(found), count);
  table.rows_where(factors, found);
  EXPECT_EQ(found, expected);

  RowSet set(table.column(0));
  EXPECT_EQ(set.meets(table, factors), !expected.empty());
  set.narrow(table, factors[1]);
  EXPECT_EQ(set.list(), expected);

  std::vector<Index> all(columns);
  std::iota(all.begin(), all.end(), 0);
  std::vector<Index> ones(columns);
  EXPECT_EQ(set.count(table, all, ones), size_of(expected));
  EXPECT_EQ(ones, expected_ones);

  random.shuffle(expected);
  const BitTable packed = BitRows(table).select(expected);
  for (Index i = 0; i < packed.rows(); ++i) {
    for (Index j = 0; j < columns; ++j) {
      ASSERT_EQ(packed.holds(i, factor_of(j)), rows[expected[i]][j] != 0);
    }
  }
}

TEST(Bits, KernelsMatchPlainLoopsOnEveryInstructionSet) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    Random random(1);
    for (const Index count : {1, 63, 64, 65, 512, 513, 3000}) {
      for (const Index columns : {1, 64, 131}) {
        expect_kernels_match_loops(random, count, columns, random.between(1, 99));
      }
    }
    expect_kernels_match_loops(random, 40000, 2, 100);  // Would overflow counts held in bytes
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace barynet::sigma_pi
