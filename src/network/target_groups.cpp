#include "target_groups.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "barynet/core/hash.hpp"
#include "barynet/network/argument_checks.hpp"

namespace barynet {
namespace {

void check_shapes(const Communicator& communicator, const Samples& samples) {
  const Index d = samples.points.columns();
  const Index c = samples.values.columns();
  const bool agreed = communicator.max(d) == d && communicator.max(c) == c;
  communicator.together([&] {
    if (samples.points.rows() != samples.values.rows()) {
      throw bad_input(fmt::format("the samples have {} points but {} rows of values",
                                  samples.points.rows(), samples.values.rows()));
    }
    if (d < 1 || d > max_dimension || c < 1) {
      throw bad_input(
          fmt::format("the samples need 1 to {} inputs and at least one target, not {} and {}",
                      max_dimension, d, c));
    }
  });
  if (communicator.any(!agreed)) throw bad_input("ranks differ in the number of inputs or targets");
}

void refuse_infinity(MatrixView numbers, std::string_view kind, Index first_row) {
  const auto flat = numbers.flat();
  const Index place =
      std::ranges::find_if(flat, [](double x) { return std::isinf(x); }) - flat.begin();
  if (place == size_of(flat)) return;
  throw bad_input(fmt::format("{} {} of sample {} is infinite", kind, place % numbers.columns() + 1,
                              first_row + place / numbers.columns() + 1));
}

TargetGroup subset(const TargetGroup& all, const std::vector<Index>& kept,
                   std::vector<Index> targets) {
  TargetGroup group{std::move(targets), {select_rows(all.samples.points, kept), {}}, {}};
  group.samples.weights = select_rows(all.samples.weights, kept);
  group.samples.groups = select_rows(all.samples.groups, kept);
  group.samples.values = Matrix(size_of(kept), size_of(group.targets));
  for (Index i = 0; i < size_of(kept); ++i) {
    group.rows.listed.push_back(all.rows.listed.empty() ? all.rows.first + kept[i]
                                                        : all.rows.listed[kept[i]]);
    for (Index j = 0; j < size_of(group.targets); ++j) {
      group.samples.values(i, j) = all.samples.values(kept[i], group.targets[j]);
    }
  }
  return group;
}

void check_weights(const Communicator& communicator, const TargetGroup& all) {
  const MatrixView weights = all.samples.weights;
  communicator.together([&] {
    if (weights.columns() != 1 || weights.rows() != all.samples.points.rows())
      throw bad_input("the samples need one weight each");
    for (Index i = 0; i < weights.rows(); ++i) {
      if (weights(i, 0) < 0 || weights(i, 0) == infinity) {
        throw bad_input(
            fmt::format("sample {} has the weight {}: weights must be finite, and 0 or more",
                        all.rows.first + i + 1, weights(i, 0)));
      }
    }
  });
}

/// Drops samples that have no weight, and scales the others' so that their sums stay in range.
void apply_weights(const Communicator& communicator, TargetGroup& all, bool absolute,
                   Reporter& reporter) {
  const std::span<double> weights = all.samples.weights.flat();
  double heaviest = 0;
  for (const double weight : weights) heaviest = std::max(heaviest, weight);
  heaviest = communicator.max(heaviest);
  if (heaviest == 0) throw bad_input("every sample's weight is 0 or missing");
  std::vector<Index> kept;
  for (Index i = 0; i < size_of(weights); ++i) {
    if (!(weights[i] > 0)) continue;
    kept.push_back(i);
    weights[i] = std::clamp(weights[i] / (absolute ? 1 : heaviest), 0x1p-600, 0x1p600);
  }
  const Index dropped = communicator.sum(size_of(weights) - size_of(kept));
  if (dropped == 0) return;
  all = subset(all, kept, all.targets);
  reporter.note(fmt::format("dropped {} samples whose weight is 0 or missing", dropped));
}

}  // namespace

TargetGroup clean_samples(const Communicator& communicator, Samples samples, bool absolute,
                          Reporter& reporter) {
  const Index count = samples.points.rows();
  // A rank with no rows need not know the columns.
  const Index d = communicator.max(samples.points.columns());
  const Index c = communicator.max(samples.values.columns());
  const Index w = communicator.max(samples.weights.columns());
  const Index g = communicator.max(samples.groups.columns());
  if (count == 0 && samples.values.rows() == 0)
    samples = {Matrix(0, d), Matrix(0, c), Matrix(0, w), {}, Matrix(0, g)};
  if (g > 0 && communicator.any(samples.groups.columns() != 1 || samples.groups.rows() != count))
    throw bad_input("the samples need one group label each");
  check_shapes(communicator, samples);

  TargetGroup all{
      std::vector<Index>(c), std::move(samples), {communicator.sum_before(count), count, {}}};
  std::iota(all.targets.begin(), all.targets.end(), 0);
  const bool complete = all_finite(all.samples.points.flat());
  communicator.together([&] {
    if (!complete) refuse_infinity(all.samples.points, "input", all.rows.first);
    if (!all_finite(all.samples.values.flat()))
      refuse_infinity(all.samples.values, "target", all.rows.first);
  });
  if (w > 0) check_weights(communicator, all);
  if (!complete) {
    std::vector<Index> kept;
    for (Index i = 0; i < count; ++i) {
      if (all_finite(all.samples.points.row(i))) kept.push_back(i);
    }
    all = subset(all, kept, all.targets);
  }
  const Index given = communicator.sum(count);
  const Index left = communicator.sum(all.samples.points.rows());
  if (left == 0) {
    throw bad_input(given == 0 ? "there are no samples" : "every sample has a missing coordinate");
  }
  if (left < given) {
    reporter.note(
        fmt::format("dropped {} of {} samples for a missing coordinate", given - left, given));
  }
  if (w > 0) apply_weights(communicator, all, absolute, reporter);
  return all;
}

std::vector<std::vector<Index>> group_targets(const Communicator& communicator,
                                              const TargetGroup& all, Reporter& reporter) {
  const MatrixView values = all.samples.values;
  const Index c = values.columns();
  // For each target: how many rows it lacks, and a 75-bit fingerprint of which.
  constexpr Index parts = 4;
  std::vector<Index> marks(parts * c, 0);
  const Index first = communicator.sum_before(values.rows());
  if (!all_finite(values.flat())) {
    for (Index i = 0; i < values.rows(); ++i) {
      for (Index j = 0; j < c; ++j) {
        if (!std::isnan(values(i, j))) continue;
        marks[parts * j] += 1;
        for (Index k = 1; k < parts; ++k)
          marks[parts * j + k] += static_cast<Index>(mix(parts * (first + i) + k) >> 39);
      }
    }
  }
  communicator.sum_each(marks);
  const Index total = communicator.sum(values.rows());

  std::vector<std::vector<Index>> groups;
  std::map<std::vector<Index>, Index> numbers;
  for (Index j = 0; j < c; ++j) {
    const std::vector<Index> mark(marks.begin() + parts * j, marks.begin() + parts * (j + 1));
    if (mark[0] == total)
      throw bad_input(fmt::format("target {} is missing in every sample", j + 1));
    const auto [place, is_new] = numbers.try_emplace(mark, size_of(groups));
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(j);
    if (is_new && mark[0] > 0) {
      reporter.note(fmt::format("target {} is missing in {} of {} samples, which it ignores", j + 1,
                                mark[0], total));
    }
  }
  return groups;
}

TargetGroup take_group(TargetGroup& all, const std::vector<Index>& targets, bool consume) {
  const MatrixView values = all.samples.values;
  if (consume && size_of(targets) == values.columns() && all_finite(values.flat()))
    return std::move(all);
  std::vector<Index> kept;
  for (Index i = 0; i < values.rows(); ++i) {
    if (!std::isnan(values(i, targets[0]))) kept.push_back(i);
  }
  return subset(all, kept, targets);
}

}  // namespace barynet
