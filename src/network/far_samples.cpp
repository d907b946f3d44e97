#include "far_samples.hpp"

#include <cmath>

#include "barynet/basis/dual_basis.hpp"
#include "barynet/core/hash.hpp"
#include "barynet/parallel/nearest_samples.hpp"

namespace barynet {
namespace {

/// The owned row with the highest score; coordinates break ties. Its score, point and residual.
std::vector<double> best_offer(const Communicator& communicator, MatrixView points,
                               std::span<const Slot> owned, MatrixView residuals,
                               std::span<const double> scores) {
  const Index d = points.columns();
  std::vector<double> offer(2 * d + 1, -1);
  for (Index i = 0; i < size_of(owned); ++i) {
    const auto point = points.row(owned[i]);
    if (scores[i] < offer[0]) continue;
    if (scores[i] == offer[0] &&
        std::ranges::lexicographical_compare(point, std::span(offer).subspan(1, d))) {
      continue;
    }
    offer[0] = scores[i];
    std::ranges::copy(point, offer.begin() + 1);
    std::ranges::copy(residuals.row(i), offer.begin() + 1 + d);
  }
  const Matrix offers(communicator.all_gather<double>(offer).items, 2 * d + 1);
  for (Index rank = 0; rank < offers.rows(); ++rank) {
    const auto other = offers.row(rank);
    if (std::ranges::lexicographical_compare(offer, other))
      offer.assign(other.begin(), other.end());
  }
  return offer;
}

}  // namespace

FarSamples::FarSamples(DistributedSamples& samples, Matrix points, Matrix axes)
    : points_(std::move(points)),
      axes_(std::move(axes)),
      slots_(nearest_samples(samples, points_, 1).slots) {
  for (const Slot slot : slots_) addresses_.push_back(samples.address(slot));
}

FarSamples FarSamples::scattered(DistributedSamples& samples, Index count) {
  const auto lowest = [&](MatrixView points, const auto& rows) {
    std::vector<std::pair<std::uint64_t, Index>> hashes;
    for (const Index row : rows) hashes.emplace_back(hash_point(points.row(row)), row);
    const auto end = hashes.begin() + std::min(count, size_of(hashes));
    std::partial_sort(hashes.begin(), end, hashes.end());
    Matrix chosen(0, points.columns());
    std::for_each(hashes.begin(), end,
                  [&](auto entry) { chosen.append(points.row(entry.second)); });
    return chosen;
  };
  const Matrix own = lowest(samples.index().points(), samples.owned_slots());
  const Matrix all(samples.communicator().all_gather<double>(own.flat()).items, own.columns());
  std::vector<Index> rows(all.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return {samples, lowest(all, rows), {}};
}

FarSamples FarSamples::spanning(DistributedSamples& samples) {
  const MatrixView points = samples.index().points();
  const Index d = points.columns();
  const std::vector<Slot> owned = samples.owned_slots();
  const auto rounding = samples.map().rounding();
  const double tolerance = 4 * std::sqrt(dot(rounding.data(), rounding.data(), d));
  Matrix residuals = select_rows(points, owned);
  std::vector<double> scores(owned.size(), 0);
  Matrix corners(0, d);
  Matrix axes(0, d);
  while (corners.rows() <= d) {
    std::vector<double> best = best_offer(samples.communicator(), points, owned, residuals, scores);
    const bool is_origin = corners.rows() == 0;
    if (!is_origin && best[0] <= tolerance * tolerance) break;
    corners.append(std::span(best).subspan(1, d));
    const auto step = std::span(best).subspan(1 + d);
    if (!is_origin) {
      for (Index k = 0; k < axes.rows(); ++k) remove_component(&axes(k, 0), step.data(), d);
      const double length = std::sqrt(dot(step.data(), step.data(), d));
      for (double& x : step) x /= length;
      axes.append(step);
    }
    for (Index i = 0; i < residuals.rows(); ++i) {
      double* residual = &residuals(i, 0);
      if (is_origin) {
        add_multiple(-1, step.data(), residual, d);
      } else {
        remove_component(step.data(), residual, d);
      }
      scores[i] = dot(residual, residual, d);
    }
  }
  return {samples, std::move(corners), std::move(axes)};
}

std::vector<Slot> FarSamples::slots(DistributedSamples& samples, Matrix& gains) const {
  std::vector<Slot> slots(slots_.begin(), slots_.end());
  if (samples.is_whole()) return slots;
  samples.invite_guests();
  for (Index i = 0; i < size_of(slots); ++i) {
    if (slots[i] >= samples.index().held())
      slots[i] = samples.add_guest(addresses_[i], points_.row(i));
  }
  samples.fill_guests(gains, slots);
  return slots;
}

}  // namespace barynet
