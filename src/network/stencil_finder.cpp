#include "stencil_finder.hpp"

#include "barynet/parallel/nearest_samples.hpp"

namespace barynet {

/// Sorts the uses by centre, and returns the centres. In slot order, neighbours come together.
std::vector<Slot> StencilFinder::group(Buffer<Use>& uses, Buffer<Index>& starts) {
  constexpr int digit_bits = 11;
  constexpr Slot digit_mask = (1U << digit_bits) - 1;
  Buffer<Use> sorted(uses.size());
  for (int shift = 0; (points().rows() - 1) >> shift > 0; shift += digit_bits) {
    std::vector<std::uint32_t> places(digit_mask + 2, 0);
    for (const Use& use : uses) ++places[(use.centre >> shift & digit_mask) + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    for (const Use& use : uses) sorted[places[use.centre >> shift & digit_mask]++] = use;
    uses.swap(sorted);
  }
  std::vector<Slot> centres;
  starts.clear();
  for (Index i = 0; i < size_of(uses); ++i) {
    if (i > 0 && uses[i].centre == uses[i - 1].centre) continue;
    centres.push_back(uses[i].centre);
    starts.push_back(i);
  }
  starts.push_back(size_of(uses));
  return centres;
}

Stencils StencilFinder::around(Buffer<Use>& uses, const SparseWeights& piece, Index width) {
  Stencils stencils;
  stencils.width = width = std::min(width, available());
  const Matrix centres = select_rows(points(), group(uses, stencils.starts));
  Neighbours found = nearest_samples(samples_, centres, width + Index{leave_out_});
  samples_.fill_guests(gains_, found.slots);
  if (!leave_out_) {
    stencils.slots = std::move(found.slots);
    return stencils;
  }
  // Each use lacks another sample, so it has a stencil of its own.
  stencils.slots.resize(size_of(uses) * width);
  Slot* next = stencils.slots.data();
  for (Index i = 0; i < centres.rows(); ++i) {
    const auto slots = found.of(i);
    for (Index use = stencils.starts[i]; use < stencils.starts[i + 1]; ++use) {
      const Index row = uses[use].row;
      const double first = piece.points(row, 0);
      Index gap = 0;
      while (gap < width &&
             (points()(slots[gap], 0) != first || !is_left_out(slots[gap], piece, row))) {
        ++gap;
      }
      next = std::copy_n(slots.begin(), gap, next);
      next = std::copy(slots.begin() + gap + 1, slots.end(), next);
    }
  }
  stencils.starts.resize(uses.size() + 1);
  std::iota(stencils.starts.begin(), stencils.starts.end(), 0);
  return stencils;
}

Neighbours StencilFinder::near(MatrixView places, std::span<const std::uint32_t> rows,
                               const SparseWeights& piece, Index count) {
  count = std::min(count, available());
  Neighbours found = nearest_samples(samples_, places, count + Index{leave_out_});
  samples_.fill_guests(gains_, found.slots);
  if (!leave_out_) return found;
  Neighbours kept{count, {}, {}};
  for (Index i = 0; i < places.rows(); ++i) {
    for (Index k = 0; size_of(kept.slots) < (i + 1) * count; ++k) {
      if (is_left_out(found.of(i)[k], piece, rows[i])) continue;
      kept.slots.push_back(found.of(i)[k]);
      kept.squared_distances.push_back(found.distances_of(i)[k]);
    }
  }
  return kept;
}

}  // namespace barynet
