#include "repeats.hpp"

#include <array>
#include <cmath>
#include <map>

#include "barynet/core/hash.hpp"

namespace barynet {
namespace {

/// The weighted mean deviation of some values, which come with their weights.
double mean_deviation(std::vector<std::pair<double, double>> values) {
  std::ranges::sort(values);  // The sums must not depend on the order of the rows.
  double total = 0;
  for (const auto& [value, weight] : values) total += weight;
  double mean = 0;
  for (const auto& [value, weight] : values) mean += weight / total * value;
  double deviation = 0;
  for (const auto& [value, weight] : values) deviation += weight / total * std::abs(value - mean);
  return deviation;
}

}  // namespace

std::vector<double> noise_at_repeats(const Communicator& communicator, const Samples& rows) {
  const Index targets = rows.values.columns();
  // Points are drawn, not rows, so that repeats stay together.
  const double share = std::max(100.0, 4000.0 / static_cast<double>(targets)) /
                       static_cast<double>(communicator.sum(rows.points.rows()));
  enum Column : Index { draw, weight, first_value };
  Matrix own(0, first_value + targets);
  for (Index i = 0; i < rows.points.rows(); ++i) {
    const std::array head{draw_of(rows.points.row(i)),
                          rows.weights.columns() > 0 ? rows.weights(i, 0) : 1};
    if (head[draw] >= share) continue;
    own.append(head);
    own.append(rows.values.row(i));
  }
  const Matrix drawn(communicator.all_gather<double>(own.flat()).items, own.columns());
  std::map<double, std::vector<Index>> rows_at;
  for (Index i = 0; i < drawn.rows(); ++i) rows_at[drawn(i, draw)].push_back(i);

  std::vector<double> noise(targets, 0);
  for (const auto& [point, repeats] : rows_at) {
    for (Index j = 0; j < targets && repeats.size() > 1; ++j) {
      std::vector<std::pair<double, double>> values;
      for (const Index i : repeats) {
        if (!std::isnan(drawn(i, first_value + j)))
          values.emplace_back(drawn(i, first_value + j), drawn(i, weight));
      }
      const auto count = static_cast<double>(values.size());
      if (count < 2) continue;
      noise[j] += mean_deviation(std::move(values)) *
                  (count / (count - 1) * count / static_cast<double>(drawn.rows()));
    }
  }
  return noise;
}

}  // namespace barynet
