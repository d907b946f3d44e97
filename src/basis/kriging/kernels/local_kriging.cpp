#include "local_kriging.hpp"

#include "kernel_includes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kriging/kernels/local_kriging.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "lane_system-inl.hpp"
#include "taper-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Weighs a pack of queries at a time. A lane that runs out of them repeats the last.
class LocalKriging {
 public:
  LocalKriging(const KrigingSamples& samples, const Neighbourhoods& around)
      : samples_(samples),
        around_(around),
        d_(around.queries.columns()),
        count_(around.width),
        near_(count_ - around.shares.columns()),
        scale_(std::ranges::max(samples.metric.stretches())),
        system_(samples.family, d_, count_),
        taper_(samples, near_),
        edge_(d_),
        squared_(count_),
        change_(system_.order()) {}

  void weigh(Index first, KrigingWeights& result) {
    std::array<const Slot*, pack_size> slots;
    std::array<const double*, pack_size> queries;
    for (Index lane = 0; lane < pack_size; ++lane) {
      rows_[lane] = std::min(first + lane, around_.queries.rows() - 1);
      slots[lane] = &around_.slots[rows_[lane] * count_];
      queries[lane] = around_.queries.row(rows_[lane]).data();
    }
    system_.load(samples_, slots, queries);
    for (Index j = 0; j < d_; ++j) {
      edge_[j] = gathered([&](Index lane) {
        return samples_.points(around_.edges[rows_[lane]], j) - samples_.points(slots[lane][0], j);
      });
    }
    for (Index i = 0; i < count_; ++i) squared_[i] = squared_distance_to(system_.offset(i));
    taper_.reach(squared_[0], squared_distance_to(edge_.data()));
    for (Index i = 0; i < count_; ++i) {
      const auto own = [&](Index lane) { return samples_.noise_of(slots[lane][i]); };
      system_.noise(i) =
          added(i).variance + (samples_.noise.empty() ? spread(own(0)) : gathered(own));
    }
    const Pack variance = system_.weigh();
    store_rows(&variance, 1, 1, result.variances, first);
    store_rows(system_.weights(), count_, 1, result.weights, first);
    for (Index j = 0; j < d_ && result.slopes.columns() > 0; ++j) {
      differentiate(j);
      store_rows(change_.data(), count_, 1, result.slopes, first, j * count_);
    }
  }

 private:
  [[nodiscard]] HWY_INLINE Pack squared_distance_to(const Pack* offset) const {
    Pack sum = spread(0);
    for (Index j = 0; j < d_; ++j) {
      const Pack away = (system_.offset(count_)[j] - offset[j]) * spread(scale_);
      sum = hn::MulAdd(away, away, sum);
    }
    return hn::Min(sum, spread(0x1p900));
  }

  [[nodiscard]] HWY_INLINE Taper::Noise added(Index i) const {
    if (i < near_) return taper_.of_neighbour(squared_[i]);
    return taper_.of_corner(
        squared_[i], gathered([&](Index lane) { return around_.shares(rows_[lane], i - near_); }));
  }

  /// The weights follow the query's correlations, and shun a sample whose noise grows.
  void differentiate(Index j) const {
    const Pack query = system_.offset(count_)[j];
    for (Index i = 0; i < count_; ++i) {
      const Pack away = query - system_.offset(i)[j];
      const Taper::Noise noise = added(i);
      const Pack by_distances =
          noise.by_own * away + noise.by_first * query + noise.by_last * (query - edge_[j]);
      Pack growth = by_distances * spread(2 * scale_) * spread(scale_);
      if (i >= near_) {
        growth += noise.by_share * gathered([&](Index lane) {
                    return around_.share_slopes(rows_[lane] * (count_ - near_) + i - near_, j);
                  });
      }
      change_[i] = hn::Neg(growth * system_.weights()[i]);
    }
    samples_.metric.for_image_of(j, [&](Index l, double entry) HWY_ATTR {
      for (Index i = 0; i < count_; ++i) {
        const Pack towards = system_.place(i)[l] - system_.place(count_)[l];
        change_[i] += system_.query_falls()[i] * towards * spread(entry);
      }
    });
    system_.solve(change_.data());
  }

  const KrigingSamples& samples_;
  const Neighbourhoods& around_;
  Index d_;
  Index count_;
  Index near_;
  double scale_;  // Turns the plain distances that chose the neighbours into about as many lengths
  LaneSystem system_;
  Taper taper_;
  Packs edge_;
  Packs squared_;
  Packs change_;
  std::array<Index, pack_size> rows_{};
};

void krige_in_lanes(const KrigingSamples& samples, const Neighbourhoods& around,
                    KrigingWeights& result) {
  LocalKriging kriging(samples, around);
  for (Index first = 0; first < around.queries.rows(); first += pack_size)
    kriging.weigh(first, result);
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(krige_in_lanes);

void krige_locally(const KrigingSamples& samples, const Neighbourhoods& around, bool slopes,
                   KrigingWeights& result) {
  assert(around.width > around.shares.columns());
  result.reshape(around.queries.rows(), around.width, slopes ? around.queries.columns() : 0);
  HWY_DYNAMIC_DISPATCH(krige_in_lanes)(samples, around, result);
}

}  // namespace barynet
#endif
