#include "error_law.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "errors/error_law.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A law at a block of places, one to a lane. Each step passes over the whole block, since one
/// place's steps would wait for each other.
class LawLanes {
 public:
  static constexpr Index block = 64;
  using Column = std::array<double, block>;

  /// Takes the clues to one target at up to a block of places.
  LawLanes(const ErrorLaw& law, MatrixView clues, Index target)
      : law_(law), count_((clues.rows() + lanes - 1) / lanes * lanes) {
    for (Index i = 0; i < count_; ++i) {
      const double* row = clues.row(std::min(i, clues.rows() - 1)).data();
      for (Index k = 0; k < clue::lengths; ++k) lengths_[k][i] = row[k];
      for (Index k = 0; k < clue::sizes; ++k) sizes_[k][i] = row[clue::column(target, k)];
    }
    for (Index i = 0; i < count_; i += lanes) find_features(i);
    for (Index k = ErrorLaw::spread; k < ErrorLaw::outside; ++k) {
      const V power = all(k == ErrorLaw::spread ? 0.5 : 1);
      for (Index i = 0; i < count_; i += lanes)
        store(power * hn::Log(tag, load(features[k], i)), features[k], i);
    }
  }

  /// The law holds only within the trials' range. Below it, see `farthest_below`. Beyond it, the
  /// error goes on growing as it did in the widest gaps, and at least in proportion to the
  /// distance.
  void find_sizes(bool means, Column& sizes, Column& positions) const {
    const auto power = [&](Index rung) {
      const ErrorLaw::Features& own = law_.coefficients[rung];
      return steepening * (own[ErrorLaw::spread] + own[ErrorLaw::gap]);
    };
    const double near_power = std::clamp(power(0), 0.0, 2.0);
    const double far_power = std::clamp(power(law_.places.rungs() - 1), 1.0, steepest_growth);
    // Growth faster than the distance stops at the target's range.
    const double ceiling = std::max(law_.largest_error, std::log1p(law_.scales.range));
    for (Index i = 0; i < count_; i += lanes) {
      V x[ErrorLaw::terms];
      for (Index k = 0; k < ErrorLaw::terms; ++k) x[k] = load(features[k], i);
      const V position = position_of(x[ErrorLaw::spread]);
      const V nearer =
          within(x[ErrorLaw::spread] - all(law_.lowest[ErrorLaw::spread]), -farthest_below, 0);
      const V beyond = at_least(x[ErrorLaw::gap] - all(law_.highest[ErrorLaw::gap]), all(0));
      x[ErrorLaw::gap] -= nearer;
      for (Index k = 0; k < ErrorLaw::terms; ++k)
        x[k] = within(x[k], law_.lowest[k], law_.highest[k]);
      V size = all(near_power) * nearer, margin = all(0);
      for (Index rung = 0; rung < law_.places.rungs(); ++rung) {
        V sum = all(0);
        for (Index k = 0; k < ErrorLaw::terms; ++k)
          sum = hn::MulAdd(all(law_.coefficients[rung][k]), x[k], sum);
        const V share =
            hn::Max(all(0), all(1) - hn::Abs(position - all(static_cast<double>(rung))));
        size = hn::MulAdd(share, sum, size);
        margin = hn::MulAdd(share, all(law_.margins[rung]), margin);
      }
      size = within(size, 0, law_.largest_error);
      if (!means) size = at_most(size + margin, all(law_.largest_error + headroom));
      store(hn::Min(hn::MulAdd(all(far_power), beyond, size), beyond + all(ceiling)), sizes, i);
      store(position, positions, i);
    }
    const V margin = all(means ? 1 : std::exp(normal_margin));
    const V unit = all(means ? 1 : law_.scales.rounding);
    for (Index i = 0; i < count_; i += lanes) {
      const V size = hn::Exp(tag, hn::Min(load(sizes, i), all(700)));
      store(unit * at_least(margin * least_size(i), size), sizes, i);
    }
  }

  std::array<Column, ErrorLaw::terms> features;
  Column curvature_errors;

 private:
  static constexpr hn::CappedTag<double, 8> tag{};
  static constexpr Index lanes = hn::MaxLanes(tag);
  using V = hn::Vec<hn::CappedTag<double, 8>>;

  // These were chosen as the constants of `ErrorModel` were.

  /// A lattice's queries are nearer to its samples than any trial is. Their error goes on falling,
  /// at most as a smooth target's would, over this much of the spread's logarithm.
  static constexpr double farthest_below = 1.5;
  /// The trials' own power of the spread understates that fall, since their stencils grow too.
  static constexpr double steepening = 1.8;
  static constexpr double steepest_growth = 4;
  /// Logarithms: how far a half-width may exceed the trials' largest error, and how far that of a
  /// normal error exceeds its mean size.
  static constexpr double headroom = 0.7;
  static constexpr double normal_margin = 0.72;
  /// A quadratic's mean error is about this many times its doubt, times (spread / spacing)².
  static constexpr double doubt_share = 2;
  static constexpr double most_doubt_share = 0.2;
  /// Noise alone seldom gives less than this share of its usual doubt.
  static constexpr double quiet_share = 0.7;
  /// Beyond this many usual residuals, a place's own doubt tells more than the usual lines do.
  static constexpr double roughest_place = 1.5;

  static HWY_INLINE V all(double number) { return hn::Set(tag, number); }
  static HWY_INLINE V load(const Column& column, Index i) { return hn::LoadU(tag, &column[i]); }
  static HWY_INLINE void store(V x, Column& column, Index i) { hn::StoreU(x, tag, &column[i]); }
  // These give the limit for a NaN, on every processor.
  static HWY_INLINE V at_least(V x, V low) { return hn::IfThenElse(x > low, x, low); }
  static HWY_INLINE V at_most(V x, V high) { return hn::IfThenElse(x < high, x, high); }
  static HWY_INLINE V within(V x, double low, double high) {
    return at_most(at_least(x, all(low)), all(high));
  }

  /// Before their logarithms are taken.
  HWY_INLINE void find_features(Index i) {
    const V per_rounding = all(1 / law_.scales.rounding);
    const auto size = [&](Index which) HWY_ATTR {
      return within(load(sizes_[which], i) * per_rounding, 1, ErrorLaw::largest_size) - all(1);
    };
    const auto set = [&](Index feature, V x) HWY_ATTR { store(x, features[feature], i); };
    const V spacing = load(lengths_[clue::spacing], i), beyond = load(lengths_[clue::beyond], i);
    const V radius = hn::IfThenElse(spacing > all(0), spacing, all(law_.usual_gap));
    const V spread = load(lengths_[clue::spread], i), least = all(ErrorLaw::least_gap) * radius;
    const V squared = at_least(spread * spread + least * least, all(0x1p-1000));
    const V doubt = size(clue::doubt) + all(law_.floors[clue::doubt]);
    set(ErrorLaw::constant, all(1));
    set(ErrorLaw::spread, squared);
    set(ErrorLaw::gap, load(lengths_[clue::gap], i) + least);
    set(ErrorLaw::spacing, radius);
    set(ErrorLaw::doubt, doubt);
    set(ErrorLaw::residual, size(clue::residual) + all(law_.floors[clue::residual]));
    set(ErrorLaw::range, size(clue::range) + all(law_.floors[clue::range]));
    set(ErrorLaw::overreach, all(1) + size(clue::range) * beyond / (radius * doubt));
    set(ErrorLaw::scatter, size(clue::scatter) + doubt);
    // The share of the squared spread that the distance beyond the foot makes.
    set(ErrorLaw::outside, beyond * beyond / squared);
    const V share = at_most(all(doubt_share) * squared / (radius * radius), all(most_doubt_share));
    store(share * size(clue::doubt), curvature_errors, i);
  }

  [[nodiscard]] HWY_INLINE V position_of(V logarithm) const {
    V sum = all(0);
    for (Index k = 0; k + 1 < law_.places.rungs(); ++k)
      sum += within((logarithm - all(law_.places.rung(k))) * all(law_.places.per_step(k)), 0, 1);
    return sum;
  }

  /// No trial can disprove the noise at repeats, nor a lucky one the curvature of the neighbours.
  [[nodiscard]] HWY_INLINE V least_size(Index i) const {
    const V least = at_least(all(std::min(1.0, 2 * law_.luck)) * load(curvature_errors, i),
                             all(std::max(1.0, law_.scales.noise)));
    const LatticeFloor& lattice = law_.lattice;
    if (lattice.widest_reach == 0) return least;
    const V per_rounding = all(1 / law_.scales.rounding);
    const V own = load(sizes_[clue::doubt], i);
    const V doubt = hn::IfThenElseZero(own < all(infinity), own) * per_rounding;
    const V reach = at_most(load(lengths_[clue::spread], i) / load(lengths_[clue::spacing], i),
                            all(lattice.widest_reach));
    // A stretch with far less doubt than the noise would give is free of it.
    const V noise_doubt = all(lattice.noise_doubt) * per_rounding;
    const V noise = all(lattice.noise) * per_rounding *
                    at_most(doubt / (all(quiet_share) * noise_doubt), all(1));
    const V signal = hn::Sqrt(at_least(doubt * doubt - noise_doubt * noise_doubt, all(0)));
    const V in_cell = reach * hn::MulAdd(reach, all(lattice.smooth), all(lattice.rough)) * signal;
    // Planes span enough levels to tell where the lines' usual roughness is less or more.
    const V place =
        at_most(load(sizes_[clue::residual], i) / all(lattice.usual_residual), all(roughest_place));
    const V on_lines =
        all(lattice.along_lines / lattice.widest_reach) * per_rounding * reach * place;
    return at_least(on_lines,
                    at_least(hn::Sqrt(hn::MulAdd(in_cell, in_cell, noise * noise)), least));
  }

  const ErrorLaw& law_;
  Index count_;  // Whole vectors, filled with the last place
  std::array<Column, clue::lengths> lengths_;
  std::array<Column, clue::sizes> sizes_;
};

void features_by_law(const ErrorLaw& law, MatrixView clues, std::span<ErrorLaw::Features> features,
                     std::span<double> curvature_errors) {
  for (Index first = 0; first < clues.rows(); first += LawLanes::block) {
    const Index count = std::min(LawLanes::block, clues.rows() - first);
    const LawLanes places(law, clues.slice(first, count), 0);
    for (Index i = 0; i < count; ++i) {
      for (Index k = 0; k < ErrorLaw::terms; ++k) features[first + i][k] = places.features[k][i];
      curvature_errors[first + i] = places.curvature_errors[i];
    }
  }
}

void sizes_by_law(const ErrorLaw& law, const SizeRequest& request) {
  const auto [clues, target, rows, read, means] = request;
  LawLanes::Column sizes, positions;
  for (Index first = 0; first < clues.rows(); first += LawLanes::block) {
    const MatrixView some = clues.slice(first, std::min(LawLanes::block, clues.rows() - first));
    for (Index i = 0; i < some.rows(); ++i) __builtin_prefetch(&read(rows[first + i], target), 1);
    LawLanes(law, some, target).find_sizes(means, sizes, positions);
    for (Index i = 0; i < some.rows(); ++i) {
      if (std::isnan(some(i, clue::gap)) || std::isnan(some(i, clue::column(target)))) continue;
      read(rows[first + i], target) = sizes[i];
      if (means) read(rows[first + i], read.columns() / 2 + target) = positions[i];
    }
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(features_by_law);
HWY_EXPORT(sizes_by_law);

void find_features(const ErrorLaw& law, MatrixView clues, std::span<ErrorLaw::Features> features,
                   std::span<double> curvature_errors) {
  HWY_DYNAMIC_DISPATCH(features_by_law)(law, clues, features, curvature_errors);
}

void find_sizes(const ErrorLaw& law, const SizeRequest& request) {
  HWY_DYNAMIC_DISPATCH(sizes_by_law)(law, request);
}

}  // namespace barynet
#endif
