#include "survey.hpp"

#include <cmath>

#include "barynet/basis/node_table.hpp"

namespace barynet {
namespace {

/// With fewer simplices whole than this, searches go so deep that an index of its own serves a
/// target better.
constexpr double least_whole_share = 0.5;
/// Above this dimension, a simplex that is seldom whole is too dear to find in vain.
constexpr Index most_cheap_dimensions = 4;

void limit(TargetGaps& gaps, Effort most) { gaps.most = std::min(gaps.most, most); }

/// A target's own samples may make a coarser grid, or too sparse a one.
void check_levels(const NodeTable& table, double points, std::span<TargetGaps> gaps) {
  const MatrixView gains = table.gains();
  const Index c = gains.columns();
  std::vector<double> nodes(c, 1);
  for (Index axis = 0; axis < table.dimension(); ++axis) {
    const Index levels = table.axis(axis).size();
    const Index stride = table.stride(axis);
    std::vector<Index> kept(c, 0);
    for (Index level = 0; level < levels; ++level) {
      for (Index j = 0; j < c; ++j) {
        bool found = false;
        for (Index run = level * stride; run < gains.rows() && !found; run += levels * stride) {
          for (Index node = run; node < run + stride && !found; ++node)
            found = !std::isnan(gains(node, j));
        }
        kept[j] += found ? 1 : 0;
      }
    }
    for (Index j = 0; j < c; ++j) {
      nodes[j] *= static_cast<double>(kept[j]);
      if (kept[j] < levels) limit(gaps[j], kept[j] < 2 ? Effort::none : Effort::whole);
    }
  }
  for (Index j = 0; j < c; ++j) {
    if (nodes[j] > most_nodes_per_sample * std::round((1 - gaps[j].share) * points))
      limit(gaps[j], Effort::none);
  }
}

/// A target's own samples may make a grid, though all of them do not. Collective.
void check_for_grids(const DistributedSamples& samples, std::span<const Slot> owned,
                     MatrixView gains, std::span<TargetGaps> gaps) {
  const auto points = static_cast<double>(samples.total_points());
  const auto is_grid = [&](const Communicator& ranks, Index j, Index most_rows) {
    Matrix own(0, samples.index().dimension());
    for (Index i = 0; i < size_of(owned) && own.rows() < most_rows; ++i) {
      if (!std::isnan(gains(owned[i], j))) own.append(samples.index().points().row(owned[i]));
    }
    const Index count = std::llround((1 - gaps[j].share) * points);
    return Lattice::of(ranks, own, most_nodes_per_sample * count).has_value();
  };
  // So many scattered points have too many levels already.
  const auto few =
      static_cast<Index>(2 + std::pow(most_nodes_per_sample * points,
                                      1 / static_cast<double>(samples.index().dimension())));
  std::vector<Index> refuted(gaps.size());
  for (Index j = 0; j < size_of(gaps); ++j) refuted[j] = is_grid(Communicator(), j, few) ? 0 : 1;
  samples.communicator().sum_each(refuted);
  for (Index j = 0; j < size_of(gaps); ++j) {
    if (refuted[j] == 0 && is_grid(samples.communicator(), j, max_slots))
      limit(gaps[j], Effort::none);
  }
}

/// An input may not vary among a target's own samples. Collective.
void check_spans(const DistributedSamples& samples, std::span<const Slot> owned, MatrixView gains,
                 std::span<TargetGaps> gaps) {
  const MatrixView points = samples.index().points();
  const Index d = points.columns();
  std::vector<double> lower(gaps.size() * d, infinity);
  std::vector<double> upper(gaps.size() * d, -infinity);
  const auto is_level = [&](Index j, Index axis) {
    return !(upper[j * d + axis] - lower[j * d + axis] > samples.map().rounding()[axis]);
  };
  for (Index j = 0; j < size_of(gaps); ++j) {
    for (Index axis = 0; axis < d; ++axis) {
      for (Index i = 0; i < size_of(owned) && is_level(j, axis); ++i) {
        if (std::isnan(gains(owned[i], j))) continue;
        lower[j * d + axis] = std::min(lower[j * d + axis], points(owned[i], axis));
        upper[j * d + axis] = std::max(upper[j * d + axis], points(owned[i], axis));
      }
    }
  }
  samples.communicator().min_each(lower);
  samples.communicator().max_each(upper);
  for (Index k = 0; k < size_of(lower); ++k) {
    if (is_level(k / d, k % d)) limit(gaps[k / d], Effort::none);
  }
}

}  // namespace

std::vector<TargetGaps> survey_gaps(const ModelOptions& options, const DistributedSamples& samples,
                                    const InputLayer& layer, MatrixView gains) {
  const Index c = gains.columns();
  const std::vector<Slot> owned = samples.owned_slots();
  std::vector<Index> counts(c, 0);
  for (const Slot slot : owned) {
    for (Index j = 0; j < c; ++j) counts[j] += std::isnan(gains(slot, j)) ? 1 : 0;
  }
  samples.communicator().sum_each(counts);

  const Index d = samples.local_dimension();
  const Index points = samples.total_points();
  const bool shares = can_share_geometry(options) && points >= 4 * (d + 2);
  const Shortcut* shortcut = layer.shortcut();
  const bool is_cheap = shortcut != nullptr || d <= most_cheap_dimensions;
  std::vector<TargetGaps> gaps(c);
  for (Index j = 0; j < c; ++j) {
    gaps[j].share = static_cast<double>(counts[j]) / static_cast<double>(points);
    const bool is_light = std::pow(1 - gaps[j].share, d + 1) >= least_whole_share;
    if (shares) gaps[j].most = is_light ? Effort::mend : is_cheap ? Effort::whole : Effort::none;
  }
  if (!shares) return gaps;
  for (TargetGaps& own : gaps) {
    if (samples.is_on_sphere() && !samples.is_whole()) limit(own, Effort::whole);
  }
  if (shortcut != nullptr) {
    check_levels(shortcut->table(), static_cast<double>(points), gaps);
    return gaps;
  }
  check_spans(samples, owned, gains, gaps);
  if (options.basis != Basis::delaunay && d > 1) check_for_grids(samples, owned, gains, gaps);
  return gaps;
}

}  // namespace barynet
