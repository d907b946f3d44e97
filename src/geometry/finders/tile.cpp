#include "tile.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "barynet/core/hash.hpp"
#include "simplex_frame.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "finders/tile.cpp"
#include <hwy/foreach_target.h>

#include "index/load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Claims are made in single precision, and checked in double when the weights are written.
template <int D>
class LaneTile final : public Tile {
 public:
  explicit LaneTile(const SampleIndex& index) : index_(index) {
    for (int j = 0; j < D; ++j) lower_[j].fill(infinity), upper_[j].fill(-infinity);
  }

  HWY_FLATTEN void begin(SparseWeights& found, Index first, Index count) override {
    assert(count > 0 && count <= largest_tile);
    found_ = &found;
    first_ = first;
    count_ = count;
    load_queries();
    std::array<std::uint16_t, remembered + 1> near;
    Index meeting = 0;
    for (Index at = 0; at < remembered; at += hn::MaxLanes(wide)) {
      auto gap = hn::Set(wide, -infinity);
      for (int j = 0; j < D; ++j) {
        gap = hn::Max(gap, hn::Max(hn::LoadU(wide, &lower_[j][at]) - hn::Set(wide, high_[j]),
                                   hn::Set(wide, low_[j]) - hn::LoadU(wide, &upper_[j][at])));
      }
      for (unsigned bits = bits_of(wide, gap <= hn::Zero(wide)); bits != 0; bits &= bits - 1)
        near[meeting++] = static_cast<std::uint16_t>(at + std::countr_zero(bits));
    }
    for (Index i = 0; i < meeting; ++i) claim(near[i]);
  }

  [[nodiscard]] const double* lower() const override { return low_.data(); }
  [[nodiscard]] const double* upper() const override { return high_.data(); }

  std::span<std::uint32_t> open_rows() override {
    const Index count = list_lanes(whole, count_, rows_.data(), [&](Index i) HWY_ATTR {
      return hn::LoadU(whole, &owners_[i]) == hn::Set(whole, open);
    });
    for (Index i = 0; i < count; ++i) rows_[i] += first_;
    return std::span(rows_).first(count);
  }

  HWY_FLATTEN Index learn_from(std::span<const std::uint32_t> rows) override {
    Index without = 0;
    const Index first_new = next_;
    std::array<std::uint64_t, 64> keys{};  // Of the simplices just seen
    for (const Index row : rows) {
      owners_[row - first_] = done;
      if (found_->status[row] != Status::inside) {
        ++without;
        continue;
      }
      std::uint64_t key = 0;
      for (const Slot vertex : found_->slots_of(row)) key += mix(vertex);
      if (std::exchange(keys[key % keys.size()], key) != key && !remember(found_->slots_of(row)))
        ++without;
    }
    // Apart from the inversions, so that those overlap.
    for (Index number = first_new; number < next_; ++number) claim(number % remembered);
    return without;
  }

  HWY_FLATTEN std::span<std::uint32_t> finish() override {
    const double* queries = found_->points.data();
    double* all_weights = found_->weights.data();
    Slot* slots = found_->slots.data();
    Index left = 0;
    for (Index row = first_, last = first_ + count_; row < last; ++row) {
      const std::int32_t owner = owners_[row - first_];
      if (owner == done) continue;
      if (owner != open) {
        const Frame& frame = frames_[owner];
        auto weights = frame.weigh(queries + row * D);
        const double lowest = Frame::lowest_of(weights);
        if (lowest >= -frame.error) {
          if (lowest <= frame.error) Frame::snap(weights, frame.error);
          for (int k = 0; k <= D; ++k) all_weights[row * (D + 1) + k] = weights[k];
          std::memcpy(slots + row * (D + 1), frame.vertices.data(), sizeof frame.vertices);
          continue;
        }
      }
      rows_[left++] = static_cast<std::uint32_t>(row);
    }
    return std::span(rows_).first(left);
  }

 private:
  using Frame = SimplexFrame<D>;
  static constexpr hn::CappedTag<double, 8> wide{};
  static constexpr hn::CappedTag<float, 16> narrow{};
  static constexpr hn::RebindToSigned<decltype(narrow)> whole{};
  // A few tiles' worth: the next tile mostly borders on the last ones.
  static constexpr Index remembered = 1024;
  static constexpr std::int32_t open = -1;
  static constexpr std::int32_t done = -2;
  // 64 roundings of a float, so that a query on a face is claimed. `finish` catches a false claim.
  static constexpr float tolerance = 0x1p-18F;

  void load_queries() {
    const double* points = found_->points.data() + first_ * D;
    const auto for_each_vector = [&](const auto& visit) HWY_ATTR {
      for (Index i = 0; i < count_; i += hn::MaxLanes(wide)) {
        hn::Vec<decltype(wide)> x[D];
        load_points<D>(wide, points, i, count_, x);
        for (int j = 0; j < D; ++j) visit(i, j, x[j]);
      }
    };
    hn::Vec<decltype(wide)> low[D], high[D];
    for (int j = 0; j < D; ++j) low[j] = high[j] = hn::Set(wide, points[j]);
    for_each_vector([&](Index, int j, auto x)
                        HWY_ATTR { low[j] = hn::Min(low[j], x), high[j] = hn::Max(high[j], x); });
    hn::Vec<decltype(wide)> middle[D], scale[D];
    for (int j = 0; j < D; ++j) {
      low_[j] = hn::GetLane(hn::MinOfLanes(wide, low[j]));
      high_[j] = hn::GetLane(hn::MaxOfLanes(wide, high[j]));
      half_[j] = (high_[j] - low_[j]) / 2;
      middle_[j] = low_[j] + half_[j];
      middle[j] = hn::Set(wide, middle_[j]);
      scale[j] = hn::Set(wide, half_[j] > 0 ? 1 / half_[j] : 0);
    }
    const hn::Rebind<float, decltype(wide)> half_narrow;
    for_each_vector([&](Index i, int j, auto x) HWY_ATTR {
      hn::StoreU(hn::DemoteTo(half_narrow, (x - middle[j]) * scale[j]), half_narrow,
                 &columns_[j][i]);
    });
    std::fill_n(owners_.begin(), count_, open);
    std::fill_n(owners_.begin() + count_, 64, done);
  }

  bool remember(std::span<const Slot> vertices) {
    Frame frame;
    std::ranges::copy(vertices, frame.vertices.begin());
    if (vertices[0] == vertices[D] || !frame.invert(index_)) return false;
    const Index at = next_++ % remembered;
    frames_[at] = frame;
    for (int j = 0; j < D; ++j) {
      double low = infinity, high = -infinity;
      for (const Slot vertex : frame.vertices) {
        low = std::min(low, index_.point(vertex)[j]);
        high = std::max(high, index_.point(vertex)[j]);
      }
      lower_[j][at] = low, upper_[j][at] = high;
    }
    return true;
  }

  void claim(Index at) {
    const Frame& frame = frames_[at];
    const auto centre = frame.weigh(middle_.data());
    std::array<std::array<double, D>, D + 1> slopes{};
    auto highest = centre;
    for (int j = 0; j < D; ++j) {
      for (int k = 1; k <= D; ++k)
        slopes[0][j] -= slopes[k][j] = frame.inverse[k - 1][j] * half_[j];
      for (int k = 0; k <= D; ++k) highest[k] += std::abs(slopes[k][j]);
    }
    if (Frame::lowest_of(highest) < -tolerance) return;

    hn::Vec<decltype(narrow)> base[D], slope[D][D];
    for (int k = 0; k < D; ++k) {
      base[k] = hn::Set(narrow, static_cast<float>(centre[k + 1]) + tolerance);
      for (int j = 0; j < D; ++j)
        slope[k][j] = hn::Set(narrow, static_cast<float>(slopes[k + 1][j]));
    }
    const auto total = hn::Set(narrow, 1 + (D + 1) * tolerance);
    const auto name = hn::Set(whole, static_cast<std::int32_t>(at));
    for (Index i = 0, count = count_; i < count; i += hn::MaxLanes(narrow)) {
      // Only the signs count.
      auto rest = total;
      auto signs = hn::Zero(narrow);
      for (int k = 0; k < D; ++k) {
        auto weight = base[k];
        for (int j = 0; j < D; ++j)
          weight = hn::MulAdd(slope[k][j], hn::LoadU(narrow, &columns_[j][i]), weight);
        rest = rest - weight;
        signs = hn::Or(signs, weight);
      }
      const auto owners = hn::LoadU(whole, &owners_[i]);
      const auto outside = hn::BitCast(whole, hn::Or(signs, rest)) < hn::Zero(whole);
      const auto takes = hn::AndNot(outside, owners == hn::Set(whole, open));
      hn::StoreU(hn::IfThenElse(takes, name, owners), whole, &owners_[i]);
    }
  }

  const SampleIndex& index_;
  std::array<Frame, remembered> frames_{};
  std::array<std::array<double, remembered>, D> lower_;  // Of the simplices' boxes
  std::array<std::array<double, remembered>, D> upper_;
  Index next_ = 0;

  SparseWeights* found_ = nullptr;
  Index first_ = 0;
  Index count_ = 0;
  std::array<double, D> low_{}, high_{}, middle_{}, half_{};       // Of the queries' box
  std::array<std::array<float, largest_tile + 16>, D> columns_{};  // From −1 to 1 across it
  std::array<std::int32_t, largest_tile + 64> owners_{};
  std::array<std::uint32_t, largest_tile + 16> rows_{};
};

Tile* new_tile(const SampleIndex& index) {
  return index.dimension() == 3 ? new LaneTile<3>(index) : nullptr;
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(new_tile);

std::unique_ptr<Tile> make_tile(const SampleIndex& index) {
  return std::unique_ptr<Tile>(HWY_DYNAMIC_DISPATCH(new_tile)(index));
}

}  // namespace barynet
#endif
