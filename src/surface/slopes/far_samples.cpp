#include "far_samples.hpp"

#include <cmath>

#include "barynet/basis/dual_basis.hpp"
#include "barynet/parallel/nearest_samples.hpp"
#include "barynet/parallel/scales.hpp"
#include "barynet/parallel/span.hpp"

namespace barynet {
namespace {

/// The points that this rank answers for among its peers.
Matrix own_points(const DistributedSamples& samples) {
  const MatrixView points = samples.index().points();
  return samples.is_whole() ? Matrix(points) : select_rows(points, samples.owned_slots());
}

}  // namespace

FarSamples::FarSamples(DistributedSamples& samples, Matrix points, Matrix axes)
    : points_(std::move(points)),
      axes_(std::move(axes)),
      slots_(nearest_samples(samples, points_, 1).slots) {
  for (const Slot slot : slots_) addresses_.push_back(samples.address(slot));
}

FarSamples FarSamples::scattered(DistributedSamples& samples, Index count) {
  const Matrix own = own_points(samples);
  // Twice as many are drawn, since the draw's size varies.
  Matrix drawn = shared_subsample(samples.peers(), own, {nullptr, own.rows(), 0}, 2 * count).points;
  drawn.resize_rows(std::min(count, drawn.rows()));
  return {samples, std::move(drawn), {}};
}

FarSamples FarSamples::spanning(DistributedSamples& samples) {
  const auto rounding = samples.map().rounding();
  const double tolerance = 4 * std::sqrt(dot(rounding.data(), rounding.data(), size_of(rounding)));
  Span span = Span::of(samples.peers(), own_points(samples), tolerance);
  return {samples, std::move(span.corners), std::move(span.axes)};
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
