#include "channel_search.hpp"

#include <cmath>

#include "barynet/basis/patches.hpp"

namespace barynet {
namespace {

constexpr Index most_smoothed_inputs = 16;
/// Above it, a fit's rows of Φ are too long to be worth trying.
constexpr double most_smoothed_terms = 20;

/// The best fit so far, by cross-validation.
class SmoothingSearch {
 public:
  SmoothingSearch(const Judge& judge, const Samples& samples, ModelOptions first, int folds)
      : judge_(judge),
        samples_(samples),
        folds_(folds),
        best_(std::move(first)),
        losses_(judge.folded(samples, best_, folds)) {}

  [[nodiscard]] const ModelOptions& best() const { return best_; }
  [[nodiscard]] const Losses& losses() const { return losses_; }

  /// Keeps the fit with `factor` times the best's channels, if that is better.
  bool attempt(double factor, int degree) {
    ModelOptions tried = best_;
    tried.degree = degree;
    tried.channels = std::max<Index>(std::llround(factor * static_cast<double>(best_.channels)),
                                     factor == 1 ? 1 : samples_.points.columns() + 1);
    if (tried.channels == best_.channels && degree == best_.degree) return false;
    Losses losses = judge_.folded(samples_, tried, folds_);
    if (!(judge_.ratio(losses, losses_) < 1 - 1e-5)) return false;
    best_ = std::move(tried);
    losses_ = std::move(losses);
    return true;
  }

  void choose_count() {
    const int degree = best_.degree;
    while (attempt(1.0 / 3, degree) || attempt(1.0 / 9, degree)) {
    }
    if (!attempt(1.7, degree)) attempt(1 / 1.7, degree);
  }

  /// A higher degree needs fewer channels, by `factor`.
  void choose_degree(double factor) {
    while (best_.degree < 3 &&
           patch_terms(samples_.points.columns(), best_.degree + 1) <= most_smoothed_terms &&
           attempt(factor, best_.degree + 1)) {
    }
  }

 private:
  const Judge& judge_;
  const Samples& samples_;
  int folds_;
  ModelOptions best_;
  Losses losses_;
};

/// The count for `to` rows that balances noise against bias as `options.channels` does for `from`.
Index rescaled_channels(const ModelOptions& options, Index dimension, double from, double to) {
  // Variance grows as K/p, and squared bias falls as K^(−2(r + 1)/d).
  const double power =
      static_cast<double>(dimension) / static_cast<double>(dimension + 2 * (options.degree + 1L));
  return std::llround(static_cast<double>(options.channels) * std::pow(to / from, power));
}

}  // namespace

Index fitted_rows(const Samples& samples) {
  return std::min(16 * affordable_trials(samples.points.columns(), 1),
                  (1 << 23) / samples.values.columns());
}

ModelOptions choose_smoothing(const Judge& judge, const Samples& samples,
                              const ModelOptions& options, Held held, Index total_rows) {
  const Index d = samples.points.columns();
  if (d > most_smoothed_inputs || (held.channels && held.degree)) return options;
  // Noise would have kept the interpolant's degree low.
  if (!held.channels && !held.degree && options.degree > 2) return options;
  // Where smoothing wins on a subsample, it wins by more on all the rows.
  const Index wanted = fitted_rows(samples);
  const Samples drawn = drawn_samples(judge.communicator(), samples, wanted);
  const Index rows = judge.communicator().sum(drawn.points.rows());
  const int folds = static_cast<int>(std::clamp<Index>(wanted / (2 * rows), 1, 5));

  ModelOptions first = options;
  if (!held.degree) first.degree = 1;
  if (!held.outside) first.outside = Outside::near;
  if (held.channels) {
    SmoothingSearch search(judge, drawn, first, folds);
    search.choose_degree(1);
    return search.best();
  }

  // Samples without much noise fail here, after one fit.
  first.channels = rows / 8;
  if (first.channels <= d) return options;
  const Index few = affordable_trials(d, options.degree);
  if (judge.ratio(judge.folded(drawn, first, 1, few), judge.folded(drawn, options, 1, few)) > 1.25)
    return options;

  SmoothingSearch search(judge, drawn, first, folds);
  search.choose_count();
  if (!held.degree) search.choose_degree(0.6);
  if (!judge.wins(search.losses(), judge.folded(drawn, options, folds), 2)) return options;
  ModelOptions best = search.best();
  best.channels =
      rescaled_channels(best, d, 0.8 * static_cast<double>(rows), static_cast<double>(total_rows));
  // The folds leave only small gaps, and no limiter holds a fit back in wide ones.
  const Losses in_gaps = judge.tried(best, few, false);
  return judge.ratio(in_gaps, judge.tried(options, few, false)) <= 1 ? best : options;
}

}  // namespace barynet
