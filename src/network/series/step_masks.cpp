#include "step_masks.hpp"

#include <bit>
#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/core/threads.hpp"
#include "barynet/network/argument_checks.hpp"
#include "barynet/surface/vector_math.hpp"

namespace barynet {
namespace {

/// Holds a mask for each of 50 ocean levels on a 1° grid, several times over.
constexpr Index most_cached_bytes = Index{512} << 20;
/// Sums of so many bits cannot overflow on half a million ranks.
constexpr int fingerprint_bits = 44;

}  // namespace

MaskFinder::MaskFinder(const Communicator& communicator, const Samples& samples)
    : communicator_(communicator), usable_((samples.points.rows() + 63) / 64, 0) {
  for (Index i = 0; i < samples.points.rows(); ++i) {
    const bool has_weight = samples.weights.rows() <= i || samples.weights(i, 0) > 0;
    if (has_weight && all_finite(samples.points.row(i))) usable_[i / 64] |= 1ULL << (i % 64);
  }
  for (Index w = 0; w < size_of(usable_); ++w)
    salts_.push_back(mix((w << 20) + communicator.rank()));
}

std::vector<Mask> MaskFinder::masks(MatrixView steps) const {
  std::vector<Mask> masks(steps.rows());
  const Index grain = 1 + streaming_grain / std::max<Index>(steps.columns(), 1);
  parallel_ranges(steps.rows(), grain, [&](Index first, Index last) {
    Buffer<std::uint64_t> words(usable_.size());
    for (Index k = first; k < last; ++k) {
      mark_numbers(steps.row(k), words.data());
      Index count = 0;
      std::array<std::uint64_t, 2> sums{};
      for (Index w = 0; w < size_of(words); ++w) {
        const std::uint64_t word = words[w] & usable_[w];
        const std::uint64_t hash = mix(word ^ salts_[w]);
        count += std::popcount(word);
        sums[0] += hash;
        sums[1] += std::rotl(hash, 32) * (salts_[w] | 1);
      }
      masks[k] = {count, static_cast<Index>(sums[0] >> (64 - fingerprint_bits)),
                  static_cast<Index>(sums[1] >> (64 - fingerprint_bits))};
    }
  });
  communicator_.sum_each(
      std::span(reinterpret_cast<Index*>(masks.data()), masks.size() * Mask().size()));
  return masks;
}

const Operator* WeightCache::find(const Mask& mask) const {
  const auto found = operators_.find(mask);
  return found == operators_.end() ? nullptr : &found->second;
}

bool WeightCache::recurs(const Mask& mask) { return !seen_.insert(mask).second; }

// Levels come round in turn, so dropping the oldest would drop each just before its use. The last
// place instead serves whichever mask is current.
const Operator& WeightCache::add(const Communicator& communicator, const Mask& mask,
                                 SampleWeights weights, Index samples) {
  const Index bytes = communicator.max(12 * size_of(weights.data) + 8 * size_of(weights.indptr));
  if (bytes_ + bytes > most_cached_bytes) {
    operators_.erase(newest_);
    bytes_ -= newest_bytes_;
  }
  newest_ = mask;
  newest_bytes_ = bytes;
  bytes_ += bytes;
  return operators_.try_emplace(mask, communicator, std::move(weights), samples).first->second;
}

}  // namespace barynet
