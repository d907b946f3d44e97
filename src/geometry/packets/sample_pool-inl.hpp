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

#include "index/load_points-inl.hpp"
#include "packet_kernel.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// The samples around a group of queries, in a frame where they lie within the unit ball.
template <class T, int D>
class SamplePool {
 public:
  /// Columns are this far apart: D coordinates, then the lifted height. The last 80 take
  /// the padding, and keep the columns from sharing cache sets.
  static constexpr Index stride = (D <= 3 ? 8192 : 32768) + 80;

  explicit SamplePool(const SampleIndex& index)
      : index_(index), columns_((D + 1) * stride), sieve_(D * stride), slots_(stride) {}

  bool gather(const double* lower, const double* upper, const Neighbourhood& neighbourhood) {
    std::copy_n(lower, D, lower_.begin());
    std::copy_n(upper, D, upper_.begin());
    neighbourhood_ = neighbourhood;
    for (int j = 0; j < D; ++j) middle_[j] = (lower[j] + upper[j]) / 2;
    runs_.clear();
    branches_.clear();
    budget_ =
        3 * capacity;  // Leaves reach past the neighbourhood, and are sifted as they are copied.
    if (!neighbourhood.is_stretched && !find_runs(0)) return false;
    if (neighbourhood.is_stretched) find_branches(0);
    for (const Index branch : branches_) {
      if (is_near(index_.tree().lower(branch), true) && !find_runs(branch)) return false;
    }

    const double size = neighbourhood.radius + std::sqrt(squared_distance(lower, upper, D)) / 2;
    scale_ = std::bit_cast<double>(std::bit_cast<std::uint64_t>(1 / size) >> 52 << 52);
    if (!copy_runs()) return false;
    lift();
    return true;
  }

  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] double to_frame(double x, int axis) const { return (x - middle_[axis]) * scale_; }
  [[nodiscard]] const T* columns() const { return columns_.data(); }
  /// Of a stretched neighbourhood: small subtrees that hold every sample within its radius.
  [[nodiscard]] std::span<const std::uint32_t> branches() const { return branches_; }
  [[nodiscard]] Slot slot(Index position) const { return slots_[position]; }

  /// Lists the positions of the samples in the neighbourhood of these queries' box. They are given
  /// in the pool's frame, a column for each axis.
  template <std::size_t Width>
  Index select(const T (&queries)[D][Width], std::uint32_t* positions) const {
    const hn::CappedTag<float, 16> tag;
    const auto radius = static_cast<float>(neighbourhood_.radius * scale_);
    const auto limit = hn::Set(tag, radius * radius);
    hn::Vec<decltype(tag)> low[D], high[D];
    for (int j = 0; j < D; ++j) {
      T least = std::numeric_limits<T>::max();
      T most = -least;
      for (std::size_t lane = 0; lane < Width; ++lane) {
        const T x =
            neighbourhood_.is_stretched ? sieved(&queries[0][lane], Width, j) : queries[j][lane];
        least = std::min(least, x);
        most = std::max(most, x);
      }
      low[j] = hn::Set(tag, static_cast<float>(least));
      high[j] = hn::Set(tag, static_cast<float>(most));
    }
    const float* columns = sieve();
    return list_lanes(tag, count_, positions, [&](Index first) HWY_ATTR {
      auto squared = hn::Zero(tag);
      for (int j = 0; j < D; ++j) {
        const auto x = hn::LoadU(tag, columns + j * stride + first);
        const auto gap = x - hn::Min(hn::Max(x, low[j]), high[j]);
        squared = hn::MulAdd(gap, gap, squared);
      }
      return squared <= limit;
    });
  }

 private:
  static constexpr bool single = std::is_same_v<T, float>;
  static constexpr Index capacity = stride - 80;
  struct Run {
    Slot first;
    Slot last;
  };

  /// The coordinates in which the neighbourhood is round.
  [[nodiscard]] const float* sieve() const {
    if constexpr (single) {
      if (!neighbourhood_.is_stretched) return columns_.data();
    }
    return sieve_.data();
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

  bool find_runs(Index node) {
    const KdTree& tree = index_.tree();
    while (!tree.nodes[node].is_leaf()) {
      const Index right = tree.nodes[node].right;
      const bool left_near =
          is_near(tree.corners.data() + 2 * D * (node + 1), neighbourhood_.is_stretched);
      const bool right_near =
          is_near(tree.corners.data() + 2 * D * right, neighbourhood_.is_stretched);
      if (!left_near && !right_near) return true;
      if (left_near && right_near && !find_runs(node + 1)) return false;
      node = right_near ? right : node + 1;
    }
    const Run run{tree.nodes[node].first, tree.nodes[node].last};
    if (!runs_.empty() && runs_.back().last == run.first) {
      runs_.back().last = run.last;
    } else {
      runs_.push_back(run);
    }
    budget_ -= run.last - run.first;
    return budget_ >= 0;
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

  bool copy_runs() {
    const hn::CappedTag<double, 4> tag;
    const hn::Rebind<T, decltype(tag)> narrow;
    const hn::Rebind<Slot, decltype(tag)> slot_tag;
    const auto lanes = static_cast<Slot>(hn::Lanes(tag));
    const double* points = index_.points().data();
    const auto held = static_cast<Slot>(index_.held());
    const auto limit = hn::Set(tag, neighbourhood_.radius * neighbourhood_.radius);
    const auto scale = hn::Set(tag, scale_);
    const auto steps = hn::Iota(slot_tag, 0);
    T* columns = columns_.data();
    Slot* slots = slots_.data();
    Index count = 0;
    for (const Run run : runs_) {
      for (Slot first = run.first; first < run.last; first += lanes) {
        if (count > capacity) return false;
        hn::Vec<decltype(tag)> x[D];
        load_points<D>(tag, points, first, held, x);
        auto squared = hn::Zero(tag);
        for (int j = 0; j < D; ++j) {
          const auto gap =
              x[j] - hn::Min(hn::Max(x[j], hn::Set(tag, lower_[j])), hn::Set(tag, upper_[j]));
          squared = hn::MulAdd(gap, gap, squared);
          const auto local = (x[j] - hn::Set(tag, middle_[j])) * scale;
          if constexpr (single) {
            hn::StoreU(hn::DemoteTo(narrow, local), narrow, columns + j * stride + count);
          } else {
            hn::StoreU(local, tag, columns + j * stride + count);
          }
        }
        hn::StoreU(steps + hn::Set(slot_tag, first), slot_tag, slots + count);
        // Whole vectors are kept or passed over: neighbouring slots are mostly near each other.
        count +=
            Slot{!hn::AllFalse(tag, hn::Le(squared, limit))} * std::min(lanes, run.last - first);
      }
    }
    count_ = count;
    return true;
  }

  /// Fills the heights and the sieve, and pads the last block with samples that are never near.
  void lift() {
    T* HWY_RESTRICT columns = columns_.data();
    float* HWY_RESTRICT sieve = sieve_.data();
    std::array<T, D> tilt;
    std::copy_n(index_.tilt().begin(), D, tilt.begin());
#pragma omp simd
    for (Index i = 0; i < count_; ++i) {
      T squared = 0, tilted = 0;
      for (int j = 0; j < D; ++j) {
        squared += columns[j * stride + i] * columns[j * stride + i];
        tilted += columns[j * stride + i] * tilt[j];
      }
      columns[D * stride + i] = single ? squared : squared - tilted * tilted;
    }
    std::fill_n(columns + count_, 64, T{1e18});
    if (single && !neighbourhood_.is_stretched) return;
    for (int j = 0; j < D; ++j) {
#pragma omp simd
      for (Index i = 0; i < count_; ++i) {
        sieve[j * stride + i] = static_cast<float>(sieved(columns + i, stride, j));
      }
    }
    std::fill_n(sieve + count_, 64, 1e18F);
  }

  const SampleIndex& index_;
  Buffer<T> columns_;
  Buffer<float> sieve_;
  Buffer<Slot> slots_;
  Index count_ = 0;
  std::array<double, D> lower_{};
  std::array<double, D> upper_{};
  std::array<double, D> middle_{};
  Neighbourhood neighbourhood_;
  double scale_ = 1;
  std::vector<Run> runs_;
  std::vector<std::uint32_t> branches_;
  Index budget_ = 0;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
