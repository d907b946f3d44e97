#include "validation_report.hpp"

#include <fmt/format.h>

#include <cmath>

namespace barynet {
namespace {

constexpr std::size_t worst_rows = 5;
/// Beyond this many targets, each gets only its line of totals.
constexpr std::size_t most_detailed_targets = 10;

}  // namespace

bool ValidationReport::Miss::operator<(const Miss& other) const {
  return std::pair(std::abs(other.predicted - other.truth), row) <
         std::pair(std::abs(predicted - truth), other.row);
}

ValidationReport::ValidationReport(const Communicator& world, std::vector<std::string> targets,
                                   const Samples& samples, AxisMap map)
    : targets_(std::move(targets)), scores_(targets_.size()), map_(std::move(map)) {
  std::vector<double> lowest(targets_.size(), infinity);
  std::vector<double> highest(targets_.size(), -infinity);
  for (Index i = 0; i < samples.values.rows(); ++i) {
    for (Index j = 0; j < size_of(targets_); ++j) {
      lowest[j] = std::min(lowest[j], samples.values(i, j));
      highest[j] = std::max(highest[j], samples.values(i, j));
    }
  }
  world.min_each(lowest);
  world.max_each(highest);
  for (Index j = 0; j < size_of(targets_); ++j)
    scores_[j].reference = std::midpoint(lowest[j], highest[j]);
}

void ValidationReport::add(Index first_row, const QueryBatch& rows, const Prediction& prediction) {
  outside_ += std::ranges::count(prediction.status, Status::outside);
  for (Index i = 0; i < rows.truths.rows(); ++i) {
    for (Index j = 0; j < size_of(scores_); ++j) {
      const double truth = rows.truths(i, j);
      const Miss miss{first_row + i, truth, map_.beside(j, prediction.values(i, j), truth)};
      if (std::isnan(miss.truth) || std::isnan(miss.predicted)) continue;
      Score& score = scores_[j];
      score.errors.add(miss.predicted, miss.truth);
      score.spread.add(score.reference, miss.truth);
      score.offsets += miss.truth - score.reference;
      if (score.worst.size() == worst_rows) {
        if (!(miss < score.worst.back())) continue;
        score.worst.pop_back();
      }
      score.worst.insert(std::upper_bound(score.worst.begin(), score.worst.end(), miss), miss);
    }
  }
}

std::string ValidationReport::target_text(const Communicator& world, Index target,
                                          std::string_view expectation) const {
  const Score& score = scores_[target];
  const ErrorSummary error = score.errors.summary(world);
  if (error.count == 0) return targets_[target] + ": no left-out sample has a prediction\n";
  // In units of the spread, so that squares stay in range.
  const double spread = score.spread.summary(world).rmse;
  const double mean = world.sum(static_cast<double>(score.offsets / error.count / spread));
  const double variance = 1 - mean * mean;
  const std::string r_squared =
      variance > 1e-14 && map_.sine_columns()[target] < 0
          ? fmt::format("{:.6g}", 1 - std::pow(error.rmse / spread, 2) / variance)
          : "undefined";
  std::string text = fmt::format(
      "{}: RMSE {:.6g}, MAE {:.6g}, R² {}, largest error {:.6g}, over {} samples\n{}",
      targets_[target], error.rmse, error.mae, r_squared, error.largest, error.count, expectation);
  if (targets_.size() > most_detailed_targets) return text;
  Buffer<Miss> worst = world.all_gather<Miss>(score.worst).items;
  std::sort(worst.begin(), worst.end());
  worst.resize(std::min(worst.size(), worst_rows));
  text +=
      fmt::format("  {:>10} {:>13} {:>13} {:>13}\n", "worst rows", "value", "predicted", "error");
  for (const auto [row, truth, predicted] : worst) {
    text += fmt::format("  {:>10} {:>13.6g} {:>13.6g} {:>13.6g}\n", row + 1, truth, predicted,
                        predicted - truth);
  }
  return text;
}

std::string ValidationReport::text(const Communicator& world, bool by_groups,
                                   std::span<const double> expected, std::string_view where) const {
  std::string text =
      fmt::format("leave-one-{}out validation; {} samples lie outside the others' hull\n",
                  by_groups ? "group-" : "", world.sum(outside_));
  for (Index target = 0; target < size_of(targets_); ++target) {
    const double error = expected[target];
    text += target_text(
        world, target,
        std::isnan(error) ? "" : fmt::format("  expected error {}: {:.4g} RMS\n", where, error));
  }
  return text;
}

}  // namespace barynet
