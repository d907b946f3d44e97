#include "barynet/surface/trials.hpp"

#include <cmath>

#include "barynet/basis/patches.hpp"
#include "barynet/core/hash.hpp"
#include "barynet/parallel/scales.hpp"

namespace barynet {
namespace {

/// More groups than this are dealt by their hashes, which is then even enough.
constexpr Index most_listed_groups = 4096;
/// A round hides about this share of the samples in cells, or half of it in cells and half in
/// groups. More would thin the samples, and fewer would need more rounds.
constexpr double hidden_share = 0.2;
constexpr Index trial_folds = 10;
/// Each round indexes the samples anew, so large sets get few. They also have more cells in each.
constexpr Index rows_in_all_rounds = Index{1} << 20;
constexpr Index fewest_rounds = 2;
/// The largest cells hold this share of the samples, and the smallest about two.
constexpr double largest_cell = 0.05;
/// Cells are cut along only this many of the widest inputs, since more would hold one sample each.
constexpr Index most_axes = 6;

void sort_distinct(std::vector<std::uint64_t>& keys) {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
}

double pairs_of_equals(std::vector<std::uint64_t> keys) {
  std::ranges::sort(keys);
  Index pairs = 0;
  for (Index i = 1, first = 0; i < size_of(keys); ++i) {
    if (keys[i] != keys[first]) first = i;
    pairs += i - first;
  }
  return static_cast<double>(pairs);
}

}  // namespace

Samples select_samples(const Samples& samples, const std::vector<Index>& rows) {
  return {select_rows(samples.points, rows),
          select_rows(samples.values, rows),
          select_rows(samples.weights, rows),
          {},
          select_rows(samples.groups, rows)};
}

std::span<const double> group_of(const Samples& samples, Index row) {
  const bool labelled = samples.groups.columns() > 0 && !std::isnan(samples.groups(row, 0));
  return labelled ? samples.groups.row(row) : samples.points.row(row);
}

Index affordable_trials(Index dimension, int degree) {
  const auto d = static_cast<double>(dimension);
  const double searches = std::clamp(1e5 / (d * d), std::clamp(2e6 / (d * d), 32.0, 500.0), 8000.0);
  const double fits = 2e9 / ((d + 1) * std::pow(patch_terms(dimension, degree), 3));
  return std::llround(degree <= 1 ? searches : std::min(searches, std::max(fits, 150.0)));
}

GroupFolds::GroupFolds(const Communicator& communicator, const Samples& samples, Index most_folds)
    : count_(most_folds) {
  for (Index row = 0; row < samples.points.rows(); ++row)
    keys_.push_back(hash_point(group_of(samples, row)));
  sort_distinct(keys_);
  keys_.resize(std::min(size_of(keys_), most_listed_groups + 1));
  const Buffer<std::uint64_t> all = communicator.all_gather<std::uint64_t>(keys_).items;
  keys_.assign(all.begin(), all.end());
  sort_distinct(keys_);
  count_ = std::min(count_, size_of(keys_));
  if (size_of(keys_) > most_listed_groups) keys_.clear();
}

Index GroupFolds::fold_of(const Samples& samples, Index row) const {
  const std::uint64_t key = hash_point(group_of(samples, row));
  if (keys_.empty()) return static_cast<Index>(key % count_);
  return (std::ranges::lower_bound(keys_, key) - keys_.begin()) % count_;
}

Trials::Trials(const Communicator& communicator, const Samples& samples,
               std::vector<double> multipliers, Index most_rounds)
    : communicator_(communicator),
      samples_(samples),
      multipliers_(std::move(multipliers)),
      total_(communicator.sum(samples.points.rows())),
      rounds_(std::max(fewest_rounds, std::min(rows_in_all_rounds / total_, most_rounds))) {
  if (samples.groups.columns() > 0) folds_.emplace(communicator, samples, trial_folds);
  // A target may have been measured in one group only, which must then stay.
  if (folds_ && folds_->count() < 2) folds_.reset();
  choose_axes();
  if (most_rounds > 0) choose_sides();
  if (!folds_) rounds_ = sides_.empty() ? 1 : rounds_ + 1;
}

void Trials::choose_axes() {
  const Box box = global_box(communicator_, samples_.points);
  const auto half_width = [&](Index j) {
    return static_cast<long double>(box.upper[j] / 2 - box.lower[j] / 2) * multipliers_[j];
  };
  std::vector<Index> inputs(box.dimension());
  std::iota(inputs.begin(), inputs.end(), 0);
  std::ranges::stable_sort(inputs, std::greater(), half_width);
  for (const Index j : std::span(inputs).first(std::min(most_axes, box.dimension()))) {
    if (half_width(j) > 0x1p-1000L * multipliers_[j])
      axes_.push_back(
          {j, box.lower[j], static_cast<double>(multipliers_[j] / half_width(inputs[0]))});
  }
}

/// Each size of cell holds about a quarter as many samples as the last, however they cluster.
void Trials::choose_sides() {
  const Matrix few =
      shared_subsample(communicator_, samples_.points, {nullptr, samples_.points.rows(), 0}, 2048)
          .points;
  const auto count = static_cast<double>(few.rows());
  if (axes_.empty() || count < 4) return;
  // Where the subsample is everything, repeats do not count.
  const double points = total_ <= 2048 ? count : static_cast<double>(total_);
  const double step = std::pow(2, 1 / static_cast<double>(axes_.size()));
  double wanted = std::max(2.0, largest_cell * points);
  double held = points;
  for (double side = 2; side > 0x1p-50 && wanted >= 1.5; side /= step) {
    const double pairs = pairs_of_equals(cells(few, side, 0));
    // Once the subsample has too few pairs to tell, the samples are taken to be spread evenly.
    held = pairs >= 8 || points == count ? 1 + (points - 1) * pairs / (count * (count - 1) / 2)
                                         : 1 + (held - 1) / 2;
    if (held > 1.4 * wanted) continue;
    sides_.push_back(side);
    wanted = held / 4;
  }
}

std::vector<std::uint64_t> Trials::cells(MatrixView points, double side, std::uint64_t salt) const {
  std::vector<std::uint64_t> names(points.rows(), salt = mix(salt));
  for (const auto [input, lower, factor] : axes_) {
    const double shift = unit_interval(salt = mix(salt));
    const std::uint64_t stride = mix(salt) | 1;
    const double per_half = factor / side;
    for (Index i = 0; i < points.rows(); ++i)
      names[i] +=
          stride * static_cast<Index>((points(i, input) / 2 - lower / 2) * per_half + shift);
  }
  return names;
}

Trials::Round Trials::round(Index number, Index wanted) const {
  const bool singly = !folds_ && number == 0;
  const double in_cells = singly ? 0 : folds_ ? hidden_share / 2 : hidden_share;
  std::vector<std::uint8_t> hidden(samples_.points.rows(), 0);
  for (Index level = 0; level < size_of(sides_) && !singly; ++level) {
    const double share = in_cells / static_cast<double>(sides_.size());
    const auto names = cells(samples_.points, sides_[level], 1 + level + 64 * number);
    for (Index i = 0; i < size_of(names); ++i) hidden[i] |= unit_interval(mix(names[i])) < share;
  }
  const auto rows = static_cast<double>(total_);
  const double on_offer =
      singly   ? rows
      : folds_ ? rows * static_cast<double>(rounds_) / static_cast<double>(3 * folds_->count())
               : rows * hidden_share * static_cast<double>(rounds_ - 1) / 2;
  std::vector<Index> kept;
  kept.reserve(hidden.size());
  std::vector<Index> tried;
  std::vector<double> draws;
  for (Index row = 0; row < size_of(hidden); ++row) {
    const bool in_fold = folds_ && folds_->fold_of(samples_, row) == number % folds_->count();
    if (!in_fold && hidden[row] == 0) kept.push_back(row);
    if (!(singly || (folds_ ? in_fold : hidden[row] != 0))) continue;
    const double draw =
        draw_of(samples_.points.row(row), 1 + number, samples_.values.row(row)) * on_offer;
    if (draw >= static_cast<double>(wanted)) continue;
    tried.push_back(row);
    draws.push_back(draw);
  }
  if (!communicator_.any(!kept.empty())) tried.clear(), draws.clear();
  return {select_samples(samples_, kept), select_samples(samples_, tried), std::move(draws),
          singly};
}

}  // namespace barynet
