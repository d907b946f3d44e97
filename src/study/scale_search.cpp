#include "scale_search.hpp"

#include <array>
#include <cmath>

#include "barynet/core/cancellation.hpp"
#include "barynet/core/digits.hpp"
#include "barynet/parallel/stand_in.hpp"

namespace barynet {
namespace {

/// Each pass tries, for one input after another, these powers of its step.
constexpr std::array pass_steps = {4.0, 3.0, 2.0, 1.4};
constexpr std::array step_powers = {-1.0, 1.0, -2.0, 2.0};
/// Between any two inputs, in standard deviations. Beyond it, simplices are slivers.
constexpr double widest_stretch = 1000;

class ScaleSearch {
 public:
  ScaleSearch(const Communicator& communicator, const Samples& samples)
      : communicator_(communicator),
        spreads_(spreads(communicator, samples.points)),
        standard_(standard_multipliers(spreads_)),
        stretches_(spreads_.size(), 1) {
    const Index d = samples.points.columns();
    const Index rows = std::min((Index{1} << 16) / d, (1 << 21) / samples.values.columns());
    subsample_ = shared_subsample(communicator, samples.points, samples.values, rows);
    trials_ = std::min(subsample_.points.rows(), std::clamp<Index>(60000 / (d * d), 300, 3000));
    error_ = root_mean_square(stand_in_errors(subsample_, standard_, trials_));
  }

  /// Moves one input's stretch by the best of the steps, which the ranks share out.
  void improve(Index input, double step) {
    if (spreads_[input] == 0) return;
    std::array<double, step_powers.size()> errors{};
    errors.fill(infinity);
    communicator_.together([&] {
      for (Index k = communicator_.rank(); k < size_of(errors); k += communicator_.size()) {
        const std::vector<double> tried = moved(input, std::pow(step, step_powers[k]));
        if (std::ranges::max(tried) > widest_stretch * std::ranges::min(tried)) continue;
        if (CancellationScope::reporter().is_cancelled()) throw cancellation();
        errors[k] = root_mean_square(stand_in_errors(subsample_, multipliers(tried), trials_));
      }
    });
    communicator_.min_each(errors);
    const Index best = std::ranges::min_element(errors) - errors.begin();
    // With few trials, a small gain is luck.
    const double needed = error_ * (0.999 - 2 / static_cast<double>(trials_ + 1)) - 1e-9;
    if (!(errors[best] < needed)) return;
    stretches_ = moved(input, std::pow(step, step_powers[best]));
    error_ = errors[best];
  }

  [[nodiscard]] std::vector<double> result() const {
    return to_three_digits(multipliers(stretches_));
  }

 private:
  [[nodiscard]] std::vector<double> moved(Index input, double factor) const {
    std::vector<double> stretches = stretches_;
    stretches[input] *= factor;
    return stretches;
  }

  [[nodiscard]] std::vector<double> multipliers(std::vector<double> stretches) const {
    for (Index j = 0; j < size_of(stretches); ++j) stretches[j] *= standard_[j];
    return stretches;
  }

  Communicator communicator_;
  std::vector<double> spreads_;
  std::vector<double> standard_;
  std::vector<double> stretches_;  // Of the standardised inputs
  Subsample subsample_;
  Index trials_ = 0;
  double error_ = 0;
};

}  // namespace

std::vector<double> to_three_digits(std::vector<double> multipliers) {
  for (double& x : multipliers) x = rounded_to_digits(x, 3);
  return multipliers;
}

std::vector<double> learn_scales(const Communicator& communicator, const Samples& samples,
                                 Reporter& reporter) {
  ScaleSearch search(communicator, samples);
  const Index d = samples.points.columns();
  for (Index done = 0; const double step : pass_steps) {
    // With two inputs, stretching one is shrinking the other.
    for (Index j = d == 2 ? 1 : 0; j < d; ++j) search.improve(j, step);
    reporter.progress(++done, size_of(pass_steps));
  }
  return search.result();
}

}  // namespace barynet
