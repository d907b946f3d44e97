// Compiled once for each SIMD target, so it has no include guard.

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// The noise that is added to a query's samples, so that each has no weight as it joins or leaves.
/// Its *rise* t goes from 0 to 1 over the outer part of the squared distances between the first
/// neighbour's and the last's. Distances are in lengths.
class Taper {
 public:
  /// A sample's added noise, and its derivatives by the squared distances of the sample, the first
  /// neighbour and the last, and by a corner's share.
  struct Noise {
    Pack variance;
    Pack by_own;
    Pack by_first;
    Pack by_last;
    Pack by_share;
  };

  Taper(const KrigingSamples& samples, Index neighbours)
      : start_(std::pow(untouched_share, 2 / static_cast<double>(samples.points.columns()))),
        to_spacing_(std::pow(neighbours, -2 / static_cast<double>(samples.points.columns()))),
        power_(std::array{1, 3, 5, 8}[static_cast<int>(samples.family)]),
        nugget_(std::max(samples.nugget, least_nugget)) {}

  HWY_INLINE void reach(Pack first, Pack last) {
    first_ = first;
    const Pack width = last - first;
    // If all are equally far, none is tapered.
    per_width_ = hn::IfThenElseZero(width > spread(0x1p-200), spread(1) / width);
    const auto [unexplained, power] = roughness(width * spread(to_spacing_), power_);
    base_ = unexplained + spread(nugget_);
    base_by_width_ = unexplained * power * per_width_;
  }

  /// The base times (t / (1 − t))². The base is about what its own neighbours leave unexplained of
  /// a sample, so its weight fades over the whole taper.
  [[nodiscard]] HWY_INLINE Noise of_neighbour(Pack squared) const {
    const Pack share = (squared - first_) * per_width_;
    const Pack risen = hn::Max(share - spread(start_), spread(0));
    const Pack odds =
        hn::Min(risen / hn::Max(spread(1) - share, spread(0x1p-100)), spread(most_odds));
    const Pack grown = spread(1) + odds;
    const Pack by_own =
        hn::IfThenElseZero(odds < spread(most_odds),
                           base_ * spread(2 / (1 - start_)) * odds * grown * grown * per_width_);
    const Pack by_last = base_by_width_ * odds * odds - by_own * share;
    return {base_ * odds * odds, by_own, hn::Neg(by_own + by_last), by_last, spread(0)};
  }

  /// A corner with the barycentric weight λ is present by p = λt², and so takes over as it fades
  /// among the neighbours. Its noise is (1/p − 1) times a base that suits its distance.
  [[nodiscard]] HWY_INLINE Noise of_corner(Pack squared, Pack weight) const {
    const Pack one = spread(1);
    const Pack share = (squared - first_) * per_width_;
    const Pack rise =
        hn::Clamp((share - spread(start_)) * spread(1 / (1 - start_)), spread(0), one);
    const Pack least = spread(1 / (most_odds * most_odds));
    const Pack presence = hn::Clamp(weight * rise * rise, least, one);
    const Pack absence = one / presence - one;
    // Samples on one side of a gap may not show the slope across it, however smooth the target.
    const auto [unexplained, power] = roughness(squared, std::min(power_, 2));
    const Pack rough = unexplained * spread(corner_share);
    const Pack base = rough + spread(nugget_);
    const Pack by_presence =
        hn::IfThenElseZero(presence > least, hn::Neg(base) / presence / presence);
    const Pack by_rise = hn::IfThenElseZero(
        rise < one, by_presence * weight * rise * spread(2 / (1 - start_)) * per_width_);
    const Pack by_base = absence * rough * power / hn::Max(squared, spread(0x1p-200));
    return {base * absence, by_rise + by_base, by_rise * (share - one), hn::Neg(by_rise * share),
            by_presence * rise * rise};
  }

 private:
  /// Of evenly spread neighbours. A half raised errors on noisy samples by 5%, and more makes the
  /// surface steep where the neighbours change.
  static constexpr double untouched_share = 0.7;
  /// From 0.01 to 1, errors across survey lines and gaps differ by under 7%. The less it is, the
  /// more abruptly a corner joins.
  static constexpr double corner_share = 0.1;
  /// Its square drowns any sample, even on the least base.
  static constexpr double most_odds = 0x1p48;

  /// About the variance that samples this far away leave: the distance to this power,
  /// but at most 1. Then the slope of its logarithm against the squared distance's.
  [[nodiscard]] static HWY_INLINE std::array<Pack, 2> roughness(Pack squared, int power) {
    const Pack rest = spread(1) / (spread(1) + squared);
    const Pack root = hn::Sqrt(squared * rest);
    Pack product = root;
    for (int k = 1; k < power; ++k) product *= root;
    return {product, rest * spread(0.5 * power)};
  }

  double start_;
  double to_spacing_;
  int power_;  // Twice the smoothness
  double nugget_;
  Pack first_;
  Pack per_width_;
  Pack base_;
  Pack base_by_width_;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
