#include "stencil_finder.hpp"

#include <bit>

#include "barynet/parallel/nearest_samples.hpp"

namespace barynet {

/// Sorts the uses by centre, and returns the centres. In slot order, neighbours come together.
std::vector<Slot> StencilFinder::group(Buffer<Use>& uses, Buffer<Index>& starts) {
  if (uses.empty()) return {};
  std::vector<Slot> centres;
  // All zeros between calls, so that a small batch does not pay for every slot.
  thread_local std::vector<std::uint32_t> kept;
  std::vector<std::uint32_t>& counts = kept;
  counts.resize(std::max(points().rows(), size_of(counts)), 0);
  // Likewise, a bit for each slot. Only their words then need sorting.
  thread_local std::vector<std::uint64_t> marks;
  marks.resize((counts.size() + 63) / 64, 0);
  std::uint64_t* words = marks.data();
  std::vector<Slot> used_words(uses.size() + 1);
  Index used = 0;
  for (const Use& use : uses) {
    ++counts[use.centre];
    used_words[used] = use.centre / 64;
    used += Index{words[use.centre / 64] == 0};
    words[use.centre / 64] |= std::uint64_t{1} << use.centre % 64;
  }
  used_words.resize(used);
  std::ranges::sort(used_words);
  for (const Slot word : used_words) {
    for (std::uint64_t bits = std::exchange(words[word], 0); bits != 0; bits &= bits - 1)
      centres.push_back(64 * word + std::countr_zero(bits));
  }
  starts.assign(1, 0);
  for (const Slot centre : centres) {
    const Index first = starts.back();
    starts.push_back(first + std::exchange(counts[centre], static_cast<std::uint32_t>(first)));
  }
  sorted_.resize(uses.size());
  for (const Use& use : uses) sorted_[counts[use.centre]++] = use;
  uses.swap(sorted_);
  for (const Slot centre : centres) counts[centre] = 0;
  return centres;
}

void StencilFinder::find(std::span<const Slot> centres, Shape shape, Stencils& stencils) {
  stencils.slots = nearest_samples(samples_, select_rows(points(), centres), stencils.width).slots;
  if (shape == Shape::as_the_mesh) rings_.reshape(stencils);
  samples_.fill_guests(field_.gains, stencils.slots);
}

Stencils StencilFinder::around_samples(std::span<const Slot> centres, Index width) {
  Stencils found{
      std::min(width, samples_.total_points()), {}, Buffer<Index>(centres.size() + 1, 0), {}};
  find(centres, Shape::as_the_mesh, found);
  return found;
}

Stencils StencilFinder::around(Buffer<Use>& uses, const SparseWeights& piece, Index width,
                               Shape shape) {
  Stencils found;
  width = std::min(width, available());
  found.width = width + Index{leave_out_};
  find(group(uses, found.starts), shape, found);
  if (!leave_out_) return found;
  // Each use lacks another sample, so it has a stencil of its own.
  Stencils stencils{width, Buffer<Slot>(size_of(uses) * width), Buffer<Index>(uses.size() + 1),
                    Matrix(0, found.metrics.columns())};
  Slot* next = stencils.slots.data();
  for (Index i = 0; i < found.count(); ++i) {
    const auto slots = found.of(i);
    for (Index use = found.starts[i]; use < found.starts[i + 1]; ++use) {
      if (found.metrics.columns() > 0) stencils.metrics.append(found.metrics.row(i));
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
  std::iota(stencils.starts.begin(), stencils.starts.end(), 0);
  return stencils;
}

Neighbours StencilFinder::near(MatrixView places, std::span<const std::uint32_t> rows,
                               const SparseWeights& piece, Index count) {
  count = std::min(count, available());
  Neighbours found = nearest_samples(samples_, places, count + Index{leave_out_});
  samples_.fill_guests(field_.gains, found.slots);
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
