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

std::vector<Mask> find_masks(const Communicator& communicator, MatrixView values) {
  const Index c = values.columns();
  constexpr Index parts = 4;
  std::vector<Index> marks(parts * c, 0);
  const Index first = communicator.sum_before(values.rows());
  if (!all_finite(values.flat())) {
    for (Index i = 0; i < values.rows(); ++i) {
      std::array<Index, parts> mark{};
      for (Index j = 0; j < c; ++j) {
        if (!std::isnan(values(i, j))) continue;
        if (mark[0] == 0) {
          mark[0] = 1;
          for (Index k = 1; k < parts; ++k)
            mark[k] = static_cast<Index>(mix(parts * (first + i) + k) >> 39);
        }
        for (Index k = 0; k < parts; ++k) marks[parts * j + k] += mark[k];
      }
    }
  }
  communicator.sum_each(marks);
  const Index total = communicator.sum(values.rows());

  std::vector<Mask> masks;
  std::map<std::array<Index, parts>, Index> numbers;
  for (Index j = 0; j < c; ++j) {
    std::array<Index, parts> mark;
    std::copy_n(&marks[parts * j], parts, mark.begin());
    if (mark[0] == total)
      throw bad_input(fmt::format("target {} is missing in every sample", j + 1));
    const auto [place, is_new] = numbers.try_emplace(mark, size_of(masks));
    if (is_new) masks.push_back({{}, mark});
    masks[place->second].targets.push_back(j);
  }
  return masks;
}

void note_masks(std::span<const Mask> masks, Index rows, Reporter& reporter) {
  Index targets = 0, last = 0, fewest = rows, most = 0;
  for (const Mask& mask : masks) {
    if (mask.absent() == 0) continue;
    targets += size_of(mask.targets);
    last = mask.targets[0];
    fewest = std::min(fewest, mask.absent());
    most = std::max(most, mask.absent());
  }
  if (targets == 1) {
    reporter.note(fmt::format("target {} is missing in {} of {} samples, which it ignores",
                              last + 1, most, rows));
  } else if (targets > 1) {
    reporter.note(fmt::format(
        "{} targets are missing in {} of {} samples, and each ignores its own", targets,
        fewest < most ? fmt::format("{} to {}", fewest, most) : fmt::to_string(most), rows));
  }
}

TargetGroup subset(const TargetGroup& all, const std::vector<Index>& rows,
                   const std::vector<Index>& columns) {
  TargetGroup group{{}, {select_rows(all.samples.points, rows), {}}, {}};
  for (const Index column : columns) group.targets.push_back(all.targets[column]);
  group.samples.weights = select_rows(all.samples.weights, rows);
  group.samples.groups = select_rows(all.samples.groups, rows);
  group.samples.values = Matrix(size_of(rows), size_of(columns));
  group.rows.listed.resize(rows.size());
  for (Index i = 0; i < size_of(rows); ++i) {
    group.rows.listed[i] =
        all.rows.listed.empty() ? all.rows.first + rows[i] : all.rows.listed[rows[i]];
    for (Index j = 0; j < size_of(columns); ++j)
      group.samples.values(i, j) = all.samples.values(rows[i], columns[j]);
  }
  return group;
}

std::vector<Index> rows_with(MatrixView values, const std::vector<Index>& columns) {
  std::vector<Index> rows;
  for (Index i = 0; i < values.rows(); ++i) {
    if (std::ranges::any_of(columns, [&](Index j) { return !std::isnan(values(i, j)); }))
      rows.push_back(i);
  }
  return rows;
}

}  // namespace barynet
