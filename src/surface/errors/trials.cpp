#include "barynet/surface/trials.hpp"

#include <array>
#include <cmath>

#include "barynet/basis/patches.hpp"
#include "barynet/core/hash.hpp"
#include "barynet/parallel/scales.hpp"
#include "barynet/surface/vector_math.hpp"

namespace barynet {
namespace {

/// More groups than this are dealt by their hashes, which is then even enough.
constexpr Index most_listed_groups = 4096;
/// A round hides about this share of the samples in cells, or half of it in cells and half in
/// groups. More would thin the samples, and fewer would need more rounds.
constexpr double hidden_share = 0.2;
constexpr Index trial_folds = 10;
/// Each round indexes its samples anew, so large sets get few, and then only parts of them.
constexpr Index rows_in_all_rounds = Index{1} << 19;
constexpr Index fewest_rounds = 4;
/// Windows that would keep more of the samples than this are not worth their edges.
constexpr double most_windowed_share = 0.7;
/// In few dimensions a trial rests only on the samples near it. So above this many, each round
/// keeps about `local_rows`: in small windows for the small cells, and in frames for the large.
constexpr Index most_whole_rows = Index{1} << 15;
constexpr Index most_local_axes = 3;
constexpr double local_rows = 12000;
constexpr Index window_rounds = 3;
constexpr double largest_windowed_cell = 64;
/// A margin is as wide as a cell that holds a stencil, and a window this many margins.
constexpr double samples_in_margin = 12;
constexpr double margins_in_window = 6;
/// Frames stay apart, so that each hole is no larger than its cell.
constexpr double most_framed_share = 0.5;
/// The largest cells hold this share of the samples, and the smallest about two.
constexpr double largest_cell = 0.05;
/// Cells are cut along only this many of the widest inputs, since more would hold one sample each.
constexpr Index most_axes = 6;
constexpr Index points_at_once = 2048;

void sort_distinct(std::vector<std::uint64_t>& keys) {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
}

double pairs_of_equals(Buffer<double> keys) {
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
      total_(communicator.sum(samples.points.rows())) {
  if (samples.groups.columns() > 0) folds_.emplace(communicator, samples, trial_folds);
  // A target may have been measured in one group only, which must then stay.
  if (folds_ && folds_->count() < 2) folds_.reset();
  choose_axes();
  if (most_rounds > 0) choose_sides();
  if (!folds_) plans_.emplace_back();
  if (!folds_ && sides_.empty()) return;
  const bool is_local = !folds_ && total_ > most_whole_rows && size_of(axes_) <= most_local_axes &&
                        held_.back() <= largest_windowed_cell;
  is_local ? plan_local_rounds() : plan_whole_rounds(most_rounds);
}

void Trials::plan_whole_rounds(Index most_rounds) {
  const Index wanted = std::max(folds_ ? trial_folds : fewest_rounds, rows_in_all_rounds / total_);
  const auto rounds = static_cast<double>(std::max<Index>(2, std::min(wanted, most_rounds)));
  Plan plan;
  // A fold is a smaller share of the rows than cells are, and stands for the single ones too.
  plan.trials = (folds_ ? 3 : 2) / rounds;
  const double rows = rows_in_all_rounds / rounds;
  if (rows < most_windowed_share * static_cast<double>(total_) && sides_.size() > 1) {
    Index level = 0;
    while (level + 2 < size_of(sides_) && held_[level] > rows / 4) ++level;
    plan.window = sides_[level];
    plan.share = rows / static_cast<double>(total_);
    plan.first_level = level + 1;
  }
  plans_.insert(plans_.end(), static_cast<Index>(rounds), plan);
}

void Trials::plan_local_rounds() {
  const auto axes = static_cast<double>(axes_.size());
  const auto levels = static_cast<double>(sides_.size());
  const double kept = local_rows / static_cast<double>(total_);
  Index small = size_of(sides_) - 1;
  while (small > 0 && held_[small] < samples_in_margin / 2) --small;
  const double margin = sides_[small] * std::pow(samples_in_margin / held_[small], 1 / axes);
  // Frames are as thick as the rows allow, which matters where the samples are unevenly spread.
  const double hollow = std::pow(1 - std::min(0.5, kept / most_framed_share), 1 / axes);
  Index level = 0;
  for (; held_[level] > largest_windowed_cell; ++level) {
    const double window = std::max(sides_[level] + 2 * margin, sides_[level] / hollow);
    const double in_margins = 1 - std::pow(sides_[level] / window, axes);
    plans_.push_back({window, std::min(most_framed_share, kept / in_margins),
                      (window - sides_[level]) / 2, size_of(sides_), true, 2 / levels});
  }
  const double trials = 2 * (levels - static_cast<double>(level)) / levels / window_rounds;
  plans_.insert(plans_.end(), window_rounds,
                {std::max(margins_in_window * margin, 3 * sides_[level]), kept, margin / 2, level,
                 false, trials});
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
      axes_.push_back({j, box.lower[j],
                       static_cast<double>(multipliers_[j] / half_width(inputs[0])),
                       static_cast<double>(half_width(j) / half_width(inputs[0]))});
  }
}

/// Each size of cell holds about a quarter as many samples as the last, however they cluster.
void Trials::choose_sides() {
  subsample_ =
      shared_subsample(communicator_, samples_.points, {nullptr, samples_.points.rows(), 0}, 2048)
          .points;
  const auto count = static_cast<double>(subsample_.rows());
  if (axes_.empty() || count < 4) return;
  // Where the subsample is everything, repeats do not count.
  const double points = total_ <= 2048 ? count : static_cast<double>(total_);
  const double step = std::pow(2, 1 / static_cast<double>(axes_.size()));
  double wanted = std::max(2.0, largest_cell * points);
  double held = points;
  for (double side = 2; side > 0x1p-50 && wanted >= 1.5; side /= step) {
    const double pairs = pairs_of_equals(cell_draws(subsample_, side, 0));
    // Once the subsample has too few pairs to tell, the samples are taken to be spread evenly.
    held = pairs >= 8 || points == count ? 1 + (points - 1) * pairs / (count * (count - 1) / 2)
                                         : 1 + (held - 1) / 2;
    if (held > 1.4 * wanted) continue;
    sides_.push_back(side);
    held_.push_back(held);
    wanted = held / 4;
  }
}

std::vector<LatticeAxis> Trials::lattice(double side, std::uint64_t salt) const {
  std::vector<LatticeAxis> found;
  salt = mix(salt);
  for (const Axis& axis : axes_) {
    salt = mix(salt);
    found.push_back(
        {axis.input, axis.lower, axis.factor / side, unit_interval(salt), mix(salt) | 1});
  }
  return found;
}

Buffer<double> Trials::cell_draws(MatrixView points, double side, std::uint64_t salt) const {
  Buffer<double> draws(points.rows());
  stream_cell_draws(points, lattice(side, salt), mix(salt), draws.data());
  return draws;
}

void Trials::find_rows(Index number, std::vector<Index>& rows,
                       std::vector<std::uint8_t>& within) const {
  const Plan& plan = plans_[number];
  const MatrixView points = samples_.points;
  if (plan.window == 0) {
    rows.resize(points.rows());
    std::iota(rows.begin(), rows.end(), 0);
    within.assign(rows.size(), 1);
    return;
  }
  const std::uint64_t salt = 64 * number;
  const double margin = plan.margin / plan.window;
  for (Index first = 0; first < points.rows(); first += points_at_once) {
    const MatrixView some = points.slice(first, std::min(points_at_once, points.rows() - first));
    list_below(cell_draws(some, plan.window, salt), plan.share, first, rows);
  }
  within.assign(rows.size(), 1);
  for (Index k = 0; const LatticeAxis& axis : lattice(plan.window, salt)) {
    // An axis that is thinner than a window has no edges to keep from.
    if (axes_[k++].extent < plan.window) continue;
    for (Index i = 0; i < size_of(rows); ++i) {
      const double place = axis.place(points(rows[i], axis.column));
      const double part = place - static_cast<double>(static_cast<Index>(place));
      within[i] &= std::min(part, 1 - part) >= margin ? 1 : 0;
    }
  }
}

Trials::Round Trials::single_round(Index wanted, bool with_kept) const {
  std::vector<Index> tried;
  std::vector<double> kept_draws;
  std::array<double, points_at_once> draws;
  for (Index first = 0; first < samples_.points.rows(); first += points_at_once) {
    const Index count = std::min(points_at_once, samples_.points.rows() - first);
    stream_draws(samples_.points.view().slice(first, count), 1,
                 samples_.values.view().slice(first, count), draws.data());
    const auto total = static_cast<double>(total_);
    list_below(std::span(draws).first(count), static_cast<double>(wanted) / total, first, tried);
    for (Index k = size_of(kept_draws); k < size_of(tried); ++k)
      kept_draws.push_back(draws[tried[k] - first] * total);
  }
  return {with_kept
              ? Samples{samples_.points, samples_.values, samples_.weights, {}, samples_.groups}
              : select_samples(samples_, {}),
          select_samples(samples_, tried), std::move(kept_draws), true};
}

Trials::Round Trials::round(Index number, Index wanted, bool with_kept) const {
  const Plan& plan = plans_[number];
  if (starts_singly() && number == 0) return single_round(wanted, with_kept);
  std::vector<Index> rows;
  std::vector<std::uint8_t> within;
  find_rows(number, rows, within);
  const Matrix chosen = plan.window > 0 ? select_rows(samples_.points, rows) : Matrix();
  std::vector<std::uint8_t> hidden =
      plan.is_frame ? within : std::vector<std::uint8_t>(rows.size(), 0);
  for (Index level = plan.first_level; level < size_of(sides_); ++level) {
    const double share = (folds_ ? hidden_share / 2 : hidden_share) /
                         static_cast<double>(size_of(sides_) - plan.first_level);
    const Buffer<double> draws = cell_draws(plan.window > 0 ? chosen : samples_.points,
                                            sides_[level], 1 + level + 64 * number);
    for (Index i = 0; i < size_of(draws); ++i) hidden[i] |= draws[i] < share;
  }
  std::vector<Index> kept;
  Index offered = 0;
  bool keeps_any = false;
  for (Index i = 0; i < size_of(rows); ++i) {
    const Index row = rows[i];
    const bool in_fold = folds_ && folds_->fold_of(samples_, row) == number % folds_->count();
    keeps_any = keeps_any || (!in_fold && hidden[i] == 0);
    if (with_kept && !in_fold && hidden[i] == 0) kept.push_back(row);
    if (within[i] != 0 && (folds_ ? in_fold : hidden[i] != 0)) rows[offered++] = row;
  }
  // Where all rows take part, each has the same chance in every round, however many are hidden.
  const double usual_share = folds_ ? 1 / static_cast<double>(folds_->count()) : hidden_share;
  const double on_offer = (plan.window > 0 ? static_cast<double>(communicator_.sum(offered))
                                           : usual_share * static_cast<double>(total_)) /
                          plan.trials;
  rows.resize(communicator_.any(keeps_any) ? offered : 0);
  std::vector<Index> tried;
  std::vector<double> draws;
  for (const Index row : rows) {
    const double draw =
        draw_of(samples_.points.row(row), 1 + number, samples_.values.row(row)) * on_offer;
    if (draw >= static_cast<double>(wanted)) continue;
    tried.push_back(row);
    draws.push_back(draw);
  }
  return {select_samples(samples_, kept), select_samples(samples_, tried), std::move(draws), false};
}

}  // namespace barynet
