#include "sample_planes.hpp"

#include "clues.hpp"

namespace barynet {
namespace {

/// With more, the fits outweigh the search for stencils, and the table is twice as large as the
/// gains.
constexpr Index most_tabled_targets = 16;
/// So many blocks' stencils stay in cache.
constexpr Index blocks_at_once = 16;

}  // namespace

bool SamplePlanes::suits(const DistributedSamples& samples, Index targets) {
  return samples.is_whole() && targets <= most_tabled_targets;
}

MatrixView SamplePlanes::at_vertices(StencilFinder& finder, const SparseWeights& piece) {
  std::vector<Slot> wanted;
  std::vector<std::uint8_t> is_seen(is_known_.size(), 0);
  for (Index place = 0; place < size_of(piece.slots); ++place) {
    if (piece.weights[place] == 0) continue;
    const Slot own = piece.slots[place] / block;
    if (std::exchange(is_seen[own], 1) == 0 && !is_known_[own].load(std::memory_order_acquire))
      wanted.push_back(own);
  }
  if (size_of(wanted) * block > size_of(piece.slots)) return {};
  std::ranges::sort(wanted);
  for (Index first = 0; first < size_of(wanted); first += blocks_at_once) {
    const Index count = std::min(blocks_at_once, size_of(wanted) - first);
    fill(finder, std::span(wanted).subspan(first, count));
  }
  const std::lock_guard lock(mutex_);
  return table_;
}

/// Two threads may fit the same block. They agree, and the first one's is kept.
void SamplePlanes::fill(StencilFinder& finder, std::span<const Slot> blocks) {
  const Index held = finder.samples().index().held();
  const auto size = [&](Slot own) { return std::min(block, held - own * block); };
  std::vector<Slot> centres;
  for (const Slot own : blocks) {
    for (Index k = 0; k < size(own); ++k) centres.push_back(static_cast<Slot>(own * block + k));
  }
  const StencilFits fits =
      fit_planes(finder, finder.around_samples(centres, plane_stencil(finder.local_dimension())));
  const std::lock_guard lock(mutex_);
  if (table_.rows() == 0) table_ = Matrix(held, fits.table.columns());
  for (Index first = 0; const Slot own : blocks) {
    const MatrixView rows = fits.table.view().slice(first, size(own));
    first += rows.rows();
    if (is_known_[own].load(std::memory_order_relaxed)) continue;
    std::ranges::copy(rows.flat(), &table_(own * block, 0));
    is_known_[own].store(true, std::memory_order_release);
  }
}

}  // namespace barynet
