// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_SAMPLE_POOL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_SAMPLE_POOL_INL
#undef BARYNET_SAMPLE_POOL_INL
#else
#define BARYNET_SAMPLE_POOL_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <cmath>

#include "barynet/geometry/sample_index.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// The samples around a group of queries, in a frame where they lie within the unit ball.
template <class T, int D>
class SamplePool {
 public:
  /// Columns are this far apart: D coordinates, then the lifted height.
  static constexpr Index stride = (D <= 3 ? 8192 : 32768) + 80;

  explicit SamplePool(const SampleIndex& index)
      : index_(index), columns_((D + 1) * stride), slots_(stride) {}

  bool gather(const double* lower, const double* upper, double radius) {
    std::copy_n(lower, D, lower_.begin());
    std::copy_n(upper, D, upper_.begin());
    squared_radius_ = radius * radius;
    runs_.clear();
    budget_ = 3 * capacity;
    if (!find_runs(0)) return false;

    const double size = radius + std::sqrt(squared_distance(lower, upper, D)) / 2;
    scale_ = std::bit_cast<double>(std::bit_cast<std::uint64_t>(1 / size) >> 52 << 52);
    for (int j = 0; j < D; ++j) middle_[j] = (lower[j] + upper[j]) / 2;
    if (!copy_runs()) return false;
    lift();
    return true;
  }

  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] double to_frame(double x, int axis) const { return (x - middle_[axis]) * scale_; }
  [[nodiscard]] const T* columns() const { return columns_.data(); }
  [[nodiscard]] Slot slot(Index position) const { return slots_[position]; }

  /// Lists the positions of the samples within `radius` of a box, both in the pool's frame.
  Index select(const T* lower, const T* upper, T radius, std::uint32_t* positions) const {
    const hn::CappedTag<T, 8> tag;
    const auto lanes = static_cast<Index>(hn::Lanes(tag));
    const auto limit = hn::Set(tag, radius * radius);
    hn::Vec<decltype(tag)> low[D], high[D];
    for (int j = 0; j < D; ++j) low[j] = hn::Set(tag, lower[j]), high[j] = hn::Set(tag, upper[j]);
    Index count = 0;
    for (Index block = 0; block < count_; block += 64) {
      std::uint64_t near = 0;
      for (Index offset = 0; offset < 64; offset += lanes) {
        auto squared = hn::Zero(tag);
        for (int j = 0; j < D; ++j) {
          const auto x = hn::LoadU(tag, columns() + j * stride + block + offset);
          const auto gap = x - hn::Min(hn::Max(x, low[j]), high[j]);
          squared = hn::MulAdd(gap, gap, squared);
        }
        std::uint8_t bits[8];
        hn::StoreMaskBits(tag, hn::Le(squared, limit), bits);
        near |= std::uint64_t{bits[0]} << offset;
      }
      // Four at a time, overrunning, so that the loop's end is easier to predict.
      std::uint32_t* next = positions + count;
      count += std::popcount(near);
      for (; near != 0; next += 4) {
        for (int k = 0; k < 4; ++k, near &= near - 1) next[k] = block + std::countr_zero(near);
      }
    }
    return count;
  }

 private:
  static constexpr Index capacity = stride - 80;
  struct Run {
    Slot first;
    Slot last;
  };

  bool find_runs(Index node) {
    const KdTree& tree = index_.tree();
    const double* corners = tree.corners.data() + 2 * D * node;
    double squared = 0;
    for (int j = 0; j < D; ++j) {
      const double gap = std::max(corners[j], lower_[j]) - std::min(corners[D + j], upper_[j]);
      squared += (gap + std::abs(gap)) * gap;
    }
    if (squared > 2 * squared_radius_) return true;
    const auto [first, last, right] = tree.nodes[node];
    if (right != 0) return find_runs(node + 1) && find_runs(right);
    if (!runs_.empty() && runs_.back().last == first) {
      runs_.back().last = last;
    } else {
      runs_.push_back({first, last});
    }
    budget_ -= last - first;
    return budget_ >= 0;
  }

  bool copy_runs() {
    const hn::CappedTag<double, 4> tag;
    const hn::Rebind<T, decltype(tag)> narrow;
    const auto lanes = static_cast<Slot>(hn::Lanes(tag));
    const double* points = index_.points().data();
    const auto limit = hn::Set(tag, squared_radius_);
    const auto scale = hn::Set(tag, scale_);
    Index count = 0;
    for (const Run run : runs_) {
      for (Slot first = run.first; first < run.last; first += lanes) {
        if (count > capacity) return false;
        hn::Vec<decltype(tag)> x[D];
        load_points(tag, points, first, run.last, x);
        auto squared = hn::Zero(tag);
        for (int j = 0; j < D; ++j) {
          const auto gap =
              x[j] - hn::Min(hn::Max(x[j], hn::Set(tag, lower_[j])), hn::Set(tag, upper_[j]));
          squared = hn::MulAdd(gap, gap, squared);
        }
        // Whole vectors are kept or passed over: neighbouring slots are mostly near each other.
        for (int j = 0; j < D; ++j) {
          const auto local = (x[j] - hn::Set(tag, middle_[j])) * scale;
          if constexpr (std::is_same_v<T, double>) {
            hn::StoreU(local, tag, &columns_[j * stride + count]);
          } else {
            hn::StoreU(hn::DemoteTo(narrow, local), narrow, &columns_[j * stride + count]);
          }
        }
        for (Slot k = 0; k < lanes; ++k) slots_[count + k] = first + k;
        count += hn::AllFalse(tag, hn::Le(squared, limit)) ? 0 : std::min(lanes, run.last - first);
      }
    }
    count_ = count;
    return true;
  }

  template <class Tag>
  static HWY_INLINE void load_points(Tag tag, const double* points, Slot first, Slot last,
                                     hn::Vec<Tag>* x) {
    const double* from = points + Index{first} * D;
    if constexpr (D <= 4) {
      if (first + hn::Lanes(tag) <= last) {
        if constexpr (D == 2) hn::LoadInterleaved2(tag, from, x[0], x[1]);
        if constexpr (D == 3) hn::LoadInterleaved3(tag, from, x[0], x[1], x[2]);
        if constexpr (D == 4) hn::LoadInterleaved4(tag, from, x[0], x[1], x[2], x[3]);
        return;
      }
    }
    const hn::RebindToSigned<Tag> whole;
    const auto rows = hn::Min(hn::Iota(whole, 0), hn::Set(whole, last - first - 1));
    auto offsets = rows;
    for (int j = 1; j < D; ++j) offsets = offsets + rows;
    for (int j = 0; j < D; ++j) x[j] = hn::GatherIndex(tag, from + j, offsets);
  }

  /// Fills the heights, and pads the last block with samples that are never near.
  void lift() {
    T* HWY_RESTRICT columns = columns_.data();
    std::array<T, D> tilt;
    std::copy_n(index_.tilt().begin(), D, tilt.begin());
    for (Index i = 0; i < count_; ++i) {
      T squared = 0, tilted = 0;
      for (int j = 0; j < D; ++j) {
        squared += columns[j * stride + i] * columns[j * stride + i];
        tilted += columns[j * stride + i] * tilt[j];
      }
      columns[D * stride + i] = std::is_same_v<T, double> ? squared - tilted * tilted : squared;
    }
    for (int j = 0; j < D; ++j) std::fill_n(columns + j * stride + count_, 64, T{1000});
  }

  const SampleIndex& index_;
  Buffer<T> columns_;
  Buffer<Slot> slots_;
  Index count_ = 0;
  std::array<double, D> lower_{};
  std::array<double, D> upper_{};
  std::array<double, D> middle_{};
  double squared_radius_ = 0;
  double scale_ = 1;
  std::vector<Run> runs_;
  Index budget_ = 0;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
