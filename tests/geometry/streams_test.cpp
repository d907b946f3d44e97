#include "barynet/geometry/streams.hpp"

#include <gtest/gtest.h>

#include "barynet/core/hash.hpp"
#include "packets/packet_order.hpp"
#include "support/families.hpp"

namespace barynet::testing {
namespace {

TEST(Streams, GiveTheScalarResultsAtAnyLengthAndWidth) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Index d = 1 + pick(random, 6), count = 1 + pick(random, 600);
    Matrix points = uniform_points(random, count, d);
    const Matrix values = uniform_points(random, count, 1 + pick(random, 5));
    std::vector<double> draws(count);
    stream_draws(points, trial, values, draws.data());
    for (Index i = 0; i < count; ++i)
      ASSERT_EQ(draws[i], draw_of(points.row(i), trial, values.row(i)));

    ASSERT_TRUE(all_finite(points.flat()));
    points(pick(random, count), pick(random, d)) = trial % 2 == 0 ? missing : -infinity;
    ASSERT_FALSE(all_finite(points.flat()));

    const Box box = Box::around(points);
    for (Index j = 0; j < d; ++j) {
      double lower = infinity, upper = -infinity;
      for (Index i = 0; i < count; ++i)
        lower = std::fmin(lower, points(i, j)), upper = std::fmax(upper, points(i, j));
      ASSERT_EQ(box.lower[j], lower);
      ASSERT_EQ(box.upper[j], upper);
    }
  }
}

TEST(PacketOrder, KeepsEveryRowAndPartsALineIntoStretches) {
  Random random(2);
  for (int trial = 0; trial < 300; ++trial) {
    const Index d = 2 + pick(random, 5), count = 1 + pick(random, largest_group);
    const Index lanes = Index{4} << pick(random, 3), levels = 1 + pick(random, 100);
    Matrix places(count, d, 0);
    for (Index i = 0; i < count; ++i) places(i, d - 1) = static_cast<double>(pick(random, levels));
    std::vector<std::uint32_t> rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    const std::vector<std::uint32_t> given = rows;
    arrange_in_packets(places, rows, lanes);
    ASSERT_TRUE(std::ranges::is_permutation(rows, given));
    for (Index i = lanes; i < count; ++i) {
      for (Index k = 0; k < i / lanes * lanes; ++k)
        ASSERT_LE(places(rows[k], d - 1), places(rows[i], d - 1));
    }
  }
}

}  // namespace
}  // namespace barynet::testing
