#include "features.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "barynet/core/digits.hpp"

namespace barynet::sigma_pi {
namespace {

using Kind = Feature::Kind;

// A numeric column with so few values may well hold codes, so each gets a flag of its own too.
constexpr Index few_values = 8;
// A column with many values is cut into this many equally full bins, and each bin once more.
constexpr Index first_bins = 32;

// What a column holds. A numeric one lists its values only until they are too many for codes.
struct Contents {
  std::vector<double> values;
  bool has_missing = false;
};

std::vector<Contents> survey(const Samples& samples, std::span<const Index> rows) {
  const Index columns = size_of(samples.inputs);
  std::vector<Contents> contents(columns);
  std::vector<std::vector<bool>> seen(columns);
  for (Index j = 0; j < columns; ++j) seen[j].resize(samples.inputs[j].categories.size());
  // Most cells repeat one of their column's first two values, and are passed without a search.
  Matrix first_two(columns, 2, missing);
  for (const Index row : rows) {
    for (Index j = 0; j < columns; ++j) {
      const double cell = samples.cells(row, j);
      if (static_cast<int>(cell == first_two(j, 0)) + static_cast<int>(cell == first_two(j, 1)) >
          0) {
        continue;
      }
      auto& [values, has_missing] = contents[j];
      if (std::isnan(cell)) {
        has_missing = true;
        continue;
      }
      if (!seen[j].empty()) {
        const auto category = static_cast<std::size_t>(cell);
        if (seen[j].at(category)) continue;
        seen[j][category] = true;
      } else if (size_of(values) > few_values || std::ranges::count(values, cell) > 0) {
        continue;
      }
      if (values.size() < 2) first_two(j, size_of(values)) = cell;
      values.push_back(cell + 0.0);
    }
  }
  for (auto& column : contents) std::ranges::sort(column.values);
  return contents;
}

// A threshold t with low ≤ t < high, near their middle and short to print.
double threshold_between(double low, double high) {
  const double middle = low / 2 + high / 2;
  const double slack = (high / 2 - low / 2) / 4;
  for (int digits = 1; digits < 17; ++digits) {
    const double rounded = rounded_to_digits(middle, digits);
    if (std::abs(rounded - middle) <= slack && low <= rounded && rounded < high) return rounded;
  }
  return low <= middle && middle < high ? middle : low;
}

using Observation = std::pair<double, double>;  // A cell and its row's target

// Where to cut sorted observations so as to leave the least variance, or Gini impurity, on the two
// sides: the first position above the cut, or 0 if none helps.
Index best_cut(std::span<const Observation> bin, Index classes) {
  std::vector<double> below(std::max<Index>(classes, 1));
  std::vector<double> above(below.size());
  const auto add = [&](std::vector<double>& sums, double& squares, double target, double sign) {
    double& sum = sums[classes > 0 ? static_cast<Index>(target) : 0];
    const double change = sign * (classes > 0 ? 1 : target - bin[0].second);
    squares += change * (2 * sum + change);
    sum += change;
  };
  double below_squares = 0;
  double above_squares = 0;
  for (const auto& observation : bin) add(above, above_squares, observation.second, 1);
  double best_score = above_squares / static_cast<double>(bin.size());
  Index best = 0;
  for (Index k = 1; k < size_of(bin); ++k) {
    add(below, below_squares, bin[k - 1].second, 1);
    add(above, above_squares, bin[k - 1].second, -1);
    const double score = below_squares / static_cast<double>(k) +
                         above_squares / static_cast<double>(size_of(bin) - k);
    if (bin[k - 1].first < bin[k].first && score > best_score) {
      best_score = score;
      best = k;
    }
  }
  return best;
}

}  // namespace

FeatureChooser::FeatureChooser(const Samples& samples, std::span<const Index> rows,
                               const Options& options)
    : samples_(&samples),
      most_thresholds_(options.raw_numbers ? 0 : options.thresholds),
      fixed_(samples.inputs.size()),
      thresholds_(samples.inputs.size()) {
  const auto contents = survey(samples, rows);
  for (Index j = 0; j < size_of(contents); ++j) {
    const auto& [values, has_missing] = contents[j];
    const Index count = size_of(values);
    if (samples.inputs[j].is_text()) {
      // Of two categories, one is the other's complement.
      const Index needed = count > 2 ? count : count - (has_missing ? 0 : 1);
      for (Index k = 0; k < needed; ++k) fixed_[j].push_back({j, Kind::equals, values[k]});
    } else if (options.raw_numbers) {
      fixed_[j].push_back({j, Kind::number, 0});
    } else if (count > std::min(few_values, most_thresholds_ + 1)) {
      place_thresholds(j, rows);
    } else {
      for (Index k = 1; k < count; ++k) {
        thresholds_[j].insert(threshold_between(values[k - 1], values[k]));
        if (k + 1 < count) fixed_[j].push_back({j, Kind::equals, values[k]});
      }
    }
    if (has_missing) fixed_[j].push_back({j, Kind::is_missing, 0});
  }
}

void FeatureChooser::place_thresholds(Index column, std::span<const Index> rows) {
  std::vector<Observation> sorted;
  for (const Index row : rows) {
    const double cell = samples_->cells(row, column);
    if (!std::isnan(cell)) sorted.emplace_back(cell + 0.0, samples_->targets[row]);
  }
  std::ranges::sort(sorted);
  const auto cut_before = [&](Index k) {
    if (size_of(thresholds_[column]) == most_thresholds_) return;
    thresholds_[column].insert(threshold_between(sorted[k - 1].first, sorted[k].first));
  };
  const Index count = size_of(sorted);
  Index bins = std::min(first_bins, (most_thresholds_ + 1) / 2);
  for (Index first = 0; first < count; bins = std::max<Index>(bins - 1, 1)) {
    Index last = first + std::max<Index>((count - first) / bins, 1);
    while (last < count && sorted[last].first == sorted[last - 1].first) ++last;
    const Index cut = best_cut(std::span(sorted).subspan(first, last - first),
                               size_of(samples_->target.categories));
    if (cut > 0) cut_before(first + cut);
    if (last < count) cut_before(last);
    first = last;
  }
}

FeatureChooser::Separation FeatureChooser::separate(std::span<const Index> rows) {
  Index best = -1;
  std::vector<double> best_values;
  std::vector<double> values;
  for (Index j = 0; j < size_of(thresholds_); ++j) {
    if (thresholds_[j].empty() || std::isnan(samples_->cells(rows[0], j))) continue;
    values.clear();
    for (const Index row : rows) values.push_back(samples_->cells(row, j) + 0.0);
    const auto [low, high] = std::ranges::minmax(values);
    if (low == high) continue;
    const auto next = thresholds_[j].lower_bound(low);
    if (next != thresholds_[j].end() && *next < high) return Separation::separated;
    if (best < 0 || thresholds_[j].size() < thresholds_[best].size()) {
      best = j;
      best_values = values;
    }
  }
  if (best < 0) return Separation::identical;
  if (size_of(thresholds_[best]) >= most_thresholds_) return Separation::out_of_thresholds;
  std::ranges::sort(best_values);
  best_values.erase(std::unique(best_values.begin(), best_values.end()), best_values.end());
  const Index middle = size_of(best_values) / 2;
  thresholds_[best].insert(threshold_between(best_values[middle - 1], best_values[middle]));
  return Separation::separated;
}

std::vector<Feature> FeatureChooser::features() const {
  std::vector<Feature> features;
  for (Index j = 0; j < size_of(fixed_); ++j) {
    for (const double value : thresholds_[j]) features.push_back({j, Kind::above, value});
    features.insert(features.end(), fixed_[j].begin(), fixed_[j].end());
  }
  if (size_of(features) > max_flags) {
    const auto widest = std::ranges::max_element(fixed_, {}, std::ranges::size);
    throw bad_input(fmt::format(
        "the inputs make {} flags and the limit is {}: use fewer inputs or thresholds (column "
        "\"{}\" has the most categories, {})",
        features.size(), max_flags, samples_->inputs[widest - fixed_.begin()].name,
        widest->size()));
  }
  return features;
}

}  // namespace barynet::sigma_pi
