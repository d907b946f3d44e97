// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_SAMPLE_POOL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_SAMPLE_POOL_INL
#undef BARYNET_SAMPLE_POOL_INL
#else
#define BARYNET_SAMPLE_POOL_INL
#endif

#include <array>
#include <bit>
#include <cmath>

#include "barynet/core/threads.hpp"
#include "index/load_points-inl.hpp"
#include "index/tree_search.hpp"
#include "packet_kernel.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Some samples in a local frame: a column for each coordinate, and one for their lifted heights.
template <class T, int D, Index Capacity>
struct SampleColumns {
  static constexpr Index capacity = Capacity;
  /// The spare rows take whole vectors, and keep the columns from sharing cache sets.
  static constexpr Index stride = Capacity + 3 * most_lanes;

  Buffer<T> columns = Buffer<T>((D + 1) * stride);
  Buffer<Slot> slots = Buffer<Slot>(stride);
  Index count = 0;
};

/// The samples around one packet. Past so many, the general solver is quicker.
template <class T, int D>
using Candidates = SampleColumns<T, D,
                                 (D <= 3   ? 192
                                  : D == 4 ? 512
                                           : 1024) *
                                     hn::MaxLanes(hn::CappedTag<T, most_lanes>())>;

/// The samples around a group of queries, in a frame where they lie within the unit ball.
template <class T, int D>
class SamplePool {
 public:
  explicit SamplePool(const SampleIndex& index) : index_(index), sieve_(D * stride) {}

  bool gather(const double* lower, const double* upper, const Neighbourhood& neighbourhood) {
    std::copy_n(lower, D, lower_.begin());
    std::copy_n(upper, D, upper_.begin());
    neighbourhood_ = neighbourhood;
    for (int j = 0; j < D; ++j) middle_[j] = (lower[j] + upper[j]) / 2;
    leaves_.clear();
    branches_.clear();
    if (!neighbourhood.is_stretched && !find_leaves<false>(0)) return false;
    if (neighbourhood.is_stretched) find_branches(0);
    for (const Index branch : branches_) {
      if (is_near(index_.tree().lower(branch), true) && !find_leaves<true>(branch)) return false;
    }

    const double size = neighbourhood.radius + std::sqrt(squared_distance(lower, upper, D)) / 2;
    scale_ = std::bit_cast<double>(std::bit_cast<std::uint64_t>(1 / size) >> 52 << 52);
    if (!copy_leaves()) return false;
    lift();
    return true;
  }

  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] double to_frame(double x, int axis) const { return (x - middle_[axis]) * scale_; }
  /// Of a stretched neighbourhood: small subtrees that hold every sample within its radius.
  [[nodiscard]] std::span<const std::uint32_t> branches() const { return branches_; }

  /// Copies the samples in the neighbourhood of these queries' box, and then a vector of repeats.
  /// The queries are given in the pool's frame, a column for each axis. False if they are too many.
  template <std::size_t Width>
  bool select(const T (&queries)[D][Width], Candidates<T, D>& near) const {
    LaneBox box;
    for (int j = 0; j < D; ++j) {
      T least = std::numeric_limits<T>::max();
      T most = -least;
      for (std::size_t lane = 0; lane < Width; ++lane) {
        const T x =
            neighbourhood_.is_stretched ? sieved(&queries[0][lane], Width, j) : queries[j][lane];
        least = std::min(least, x);
        most = std::max(most, x);
      }
      box.low[j] = hn::Set(tag, least), box.high[j] = hn::Set(tag, most);
    }
    const V limit = squared_radius();
    const T* columns = all_.columns.data();
    const T* sieve = neighbourhood_.is_stretched ? sieve_.data() : columns;
    const Slot* slots = all_.slots.data();
    T* to = near.columns.data();
    Slot* to_slots = near.slots.data();
    // Most vectors have no sample to copy, but no branch could foresee which.
    std::array<std::uint32_t, stride / lanes> hits;  // A vector's first, then its lanes' bits
    Index hit_count = 0;
    for (Index first = 0, end = all_.count; first < end; first += lanes) {
      V x[D];
      for (int j = 0; j < D; ++j) x[j] = hn::LoadU(tag, sieve + j * stride + first);
      const unsigned bits = bits_of(tag, box.squared_gap(x) <= limit);
      hits[hit_count] = static_cast<std::uint32_t>(first << 16) | bits;
      hit_count += Index{bits != 0};
    }
    Index count = 0;
    for (Index k = 0; k < hit_count && count <= near.capacity; ++k) {
      const Index first = hits[k] >> 16;
      const Compactor<Tag> kept(hits[k] & 0xffffU);
      for (int j = 0; j <= D; ++j)
        kept.store(hn::LoadU(tag, columns + j * stride + first), to + j * near.stride + count);
      kept.store_slots(hn::LoadU(kept.whole, slots + first), to_slots + count);
      count += kept.count;
    }
    for (int j = 0; j <= D; ++j)
      std::fill_n(to + j * near.stride + count, lanes, to[j * near.stride]);
    std::fill_n(to_slots + count, lanes, to_slots[0]);
    near.count = count;
    return count <= near.capacity;
  }

 private:
  using Tag = hn::CappedTag<T, most_lanes>;
  using V = hn::Vec<Tag>;
  using Columns = SampleColumns<T, D, (D <= 3 ? 8192 : 32768)>;
  static constexpr Tag tag{};
  static constexpr Index lanes = hn::MaxLanes(Tag());
  static constexpr Index stride = Columns::stride;
  static_assert(stride < 1 << 16);
  static constexpr bool single = std::is_same_v<T, float>;
  // Leaves are about half full, and reach well past the neighbourhood.
  static constexpr Index most_leaves = 6 * Columns::capacity / largest_search_leaf;
  static constexpr Index leaves_ahead = 6;  // So many arrive from memory together.

  struct LaneBox {
    V low[D], high[D];

    HWY_INLINE V squared_gap(const V* x) const {
      V gap[D];
      for (int j = 0; j < D; ++j) gap[j] = x[j] - hn::Min(hn::Max(x[j], low[j]), high[j]);
      return lane_dot<D>(gap, gap);
    }
  };

  HWY_INLINE V squared_radius() const {
    const auto radius = static_cast<T>(neighbourhood_.radius * scale_);
    return hn::Set(tag, radius * radius);
  }

  HWY_INLINE T sieved(const T* x, Index step, int axis) const {
    T sum = 0;
    for (int j = 0; j <= axis; ++j)
      sum += static_cast<T>(neighbourhood_.stretch[axis][j]) * x[j * step];
    return sum;
  }

  [[nodiscard]] bool is_near(const double* corners, bool stretched) const {
    const double limit = 2 * neighbourhood_.radius * neighbourhood_.radius;
    double squared = 0;
    for (int j = 0; j < D; ++j) {
      const double gap = std::max(corners[j], lower_[j]) - std::min(corners[D + j], upper_[j]);
      squared += (gap + std::abs(gap)) * gap;
    }
    if (squared > limit || !stretched) return squared <= limit;
    squared = 0;
    for (int i = 0; i < D; ++i) {
      double apart = 0, widths = 0;
      for (int j = 0; j <= i; ++j) {
        const double factor = neighbourhood_.stretch[i][j];
        apart += factor * (corners[j] + corners[D + j] - 2 * middle_[j]);
        widths += std::abs(factor) * (corners[D + j] - corners[j] + upper_[j] - lower_[j]);
      }
      const double gap = (std::abs(apart) - widths) / 2;
      squared += (gap + std::abs(gap)) * gap;
    }
    return squared <= limit;
  }

  template <bool Stretched>
  bool find_leaves(std::uint32_t root) {
    const double* corners = index_.tree().corners.data();
    const auto meets = [&](Index node) { return is_near(corners + 2 * D * node, Stretched); };
    return list_leaves(index_.tree(), root, most_leaves, meets, leaves_) &&
           size_of(leaves_) <= most_leaves;
  }

  void find_branches(std::uint32_t node) {
    const KdTree& tree = index_.tree();
    if (!is_near(tree.lower(node), false)) return;
    const std::uint32_t right = tree.nodes[node].right;
    const double breadth = squared_distance(tree.lower(node), tree.upper(node), D);
    if (right == 0 || 6 * breadth < neighbourhood_.radius * neighbourhood_.radius)
      return branches_.push_back(node);
    find_branches(node + 1);
    find_branches(right);
  }

  /// A vector of points in the pool's frame.
  HWY_INLINE void load(Slot first, V* x) const {
    const hn::Repartition<double, Tag> wide;
    hn::Vec<decltype(wide)> parts[single ? 2 : 1][D];
    const auto held = static_cast<Slot>(index_.held());
#pragma GCC unroll 2
    for (auto& part : parts) {
      load_points<D>(wide, index_.points().data(), std::min(first, held - 1), held, part);
      for (int j = 0; j < D; ++j)
        part[j] = (part[j] - hn::Set(wide, middle_[j])) * hn::Set(wide, scale_);
      first += hn::MaxLanes(wide);
    }
    for (int j = 0; j < D; ++j) {
      if constexpr (single) {
        const hn::Half<Tag> half;
        // Unqualified, since the scalar target lacks it.
        x[j] = Combine(tag, hn::DemoteTo(half, parts[1][j]), hn::DemoteTo(half, parts[0][j]));
      } else {
        x[j] = parts[0][j];
      }
    }
  }

  /// It tests as `select` does, and so keeps all that that would.
  bool copy_leaves() {
    LaneBox box;
    for (int j = 0; j < D; ++j) {
      box.low[j] = hn::Set(tag, static_cast<T>(to_frame(lower_[j], j)));
      box.high[j] = hn::Set(tag, static_cast<T>(to_frame(upper_[j], j)));
    }
    const V limit = squared_radius();
    T* columns = all_.columns.data();
    Slot* slots = all_.slots.data();
    Index count = 0;
    const KdTree::Node* nodes = index_.tree().nodes.data();
    for (Index k = 0; k < size_of(leaves_); ++k) {
      const KdTree::Node node = nodes[leaves_[k]];
      const Index later = nodes[leaves_[std::min(k + leaves_ahead, size_of(leaves_) - 1)]].first;
      for (Index i = 0; i < largest_search_leaf * D; i += cache_line / sizeof(double))
        __builtin_prefetch(index_.points().data() + later * D + i);
      for (Slot first = node.first; first < node.last; first += lanes) {
        if (count > Columns::capacity) return false;
        V x[D];
        load(first, x);
        const Compactor<Tag> kept(
            hn::And(box.squared_gap(x) <= limit, hn::FirstN(tag, node.last - first)));
        for (int j = 0; j < D; ++j) kept.store(x[j], columns + j * stride + count);
        kept.store_slots(hn::Iota(kept.whole, 0) + hn::Set(kept.whole, first), slots + count);
        count += kept.count;
      }
    }
    all_.count = count;
    return true;
  }

  /// Fills the heights and the sieve, and pads the last block with samples that are never near.
  void lift() {
    T* HWY_RESTRICT columns = all_.columns.data();
    T* HWY_RESTRICT sieve = sieve_.data();
    const Index count = all_.count;
    std::array<T, D> tilt;
    std::copy_n(index_.tilt().begin(), D, tilt.begin());
#pragma omp simd
    for (Index i = 0; i < count; ++i) {
      T squared = 0, tilted = 0;
      for (int j = 0; j < D; ++j) {
        squared += columns[j * stride + i] * columns[j * stride + i];
        tilted += columns[j * stride + i] * tilt[j];
      }
      columns[D * stride + i] = single ? squared : squared - tilted * tilted;
    }
    std::fill_n(columns + count, lanes, T{1e18});
    if (!neighbourhood_.is_stretched) return;
    for (int j = 0; j < D; ++j) {
#pragma omp simd
      for (Index i = 0; i < count; ++i) {
        sieve[j * stride + i] = sieved(columns + i, stride, j);
      }
    }
    std::fill_n(sieve + count, lanes, T{1e18});
  }

  const SampleIndex& index_;
  Columns all_;
  Buffer<T> sieve_;  // The coordinates in which a stretched neighbourhood is round
  std::array<double, D> lower_{};
  std::array<double, D> upper_{};
  std::array<double, D> middle_{};
  Neighbourhood neighbourhood_;
  double scale_ = 1;
  Buffer<std::uint32_t> leaves_;
  std::vector<std::uint32_t> branches_;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
