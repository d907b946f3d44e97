#include "covariance_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barynet/core/digits.hpp"
#include "barynet/core/hash.hpp"
#include "barynet/core/threads.hpp"
#include "fisher_scoring.hpp"

namespace barynet {
namespace {

/// Up to this many rows, a step on the exact likelihood takes under a tenth of a second.
constexpr Index most_exact_rows = 1200;
/// The likelihood often has several peaks. On this many rows, climbing them all is cheap.
constexpr Index pilot_rows = 128;
/// With more, the steps themselves are dear, and only the likeliest start is climbed.
constexpr Index most_inputs_for_all_starts = 32;
/// Vecchia's approximation has this many terms, each from this many neighbours. The lengths then
/// scatter by a few per cent, and a step takes some milliseconds.
constexpr Index vecchia_rows = 6000;
constexpr Index vecchia_neighbours = 32;
/// More targets would slow the fit, and say little more about their common shape.
constexpr Index most_targets = 8;
constexpr int printed_digits = 4;

/// Distinct rows, in the order of a hash of their contents.
std::vector<Index> hashed_order(MatrixView points, MatrixView values,
                                std::span<const double> known_noise) {
  std::vector<std::pair<std::uint64_t, Index>> keyed;
  for (Index i = 0; i < points.rows(); ++i) {
    std::uint64_t key = mix(mix(hash_point(points.row(i))) + hash_point(values.row(i)));
    if (!known_noise.empty()) key = mix(key + hash_point(known_noise.subspan(i, 1)));
    keyed.emplace_back(key, i);
  }
  std::ranges::sort(keyed);
  std::vector<Index> order;
  // An exact copy of a row is no second measurement, and would pass for proof of no noise.
  for (Index i = 0; i < size_of(keyed); ++i) {
    if (i == 0 || keyed[i].first != keyed[i - 1].first) order.push_back(keyed[i].second);
  }
  return order;
}

struct Standardised {
  Matrix rows;
  std::vector<Index> columns;
  std::vector<double> spreads;
};

/// The columns that vary, or `most` of them evenly chosen, with mean 0 and standard deviation 1.
Standardised standardise(const Matrix& matrix, Index most) {
  std::vector<Index> varying;
  std::vector<double> widths(matrix.columns());
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.columns(); ++j)
      widths[j] = std::max(widths[j], std::abs(matrix(i, j) - matrix(0, j)));
  }
  for (Index j = 0; j < matrix.columns(); ++j) {
    if (widths[j] > 0) varying.push_back(j);
  }
  const Index kept = std::min(most, size_of(varying));
  const auto count = static_cast<double>(matrix.rows());
  Standardised result{Matrix(matrix.rows(), kept), {}, {}};
  for (Index k = 0; k < kept; ++k) {
    const Index j = varying[k * size_of(varying) / kept];
    // In units of the width, squares neither overflow nor vanish.
    const auto entry = [&](Index i) { return (matrix(i, j) - matrix(0, j)) / widths[j]; };
    double mean = 0;
    double variance = 0;
    for (Index i = 0; i < matrix.rows(); ++i) mean += entry(i) / count;
    for (Index i = 0; i < matrix.rows(); ++i) variance += std::pow(entry(i) - mean, 2) / count;
    for (Index i = 0; i < matrix.rows(); ++i)
      result.rows(i, k) = (entry(i) - mean) / std::sqrt(variance);
    result.columns.push_back(j);
    result.spreads.push_back(std::sqrt(variance) * widths[j]);
  }
  return result;
}

void share_one_spread(Standardised& inputs) {
  double squares = 0;
  for (const double spread : inputs.spreads) squares += spread * spread;
  const double shared = std::sqrt(squares / static_cast<double>(inputs.spreads.size()));
  for (Index k = 0; k < inputs.rows.columns(); ++k) {
    const double factor = std::exchange(inputs.spreads[k], shared) / shared;
    for (Index i = 0; i < inputs.rows.rows(); ++i) inputs.rows(i, k) *= factor;
  }
}

/// Finds the likeliest family, lengths and rotation.
class CovarianceSearch {
 public:
  CovarianceSearch(FitRows rows, std::optional<Family> family, bool isotropic)
      : isotropic_(isotropic), rows_(std::move(rows)), d_(rows_.points.columns()) {
    const Index count = rows_.points.rows() <= 2 * pilot_rows ? rows_.points.rows() : pilot_rows;
    pilot_.points = Matrix(rows_.points.view().slice(0, count));
    pilot_.values = Matrix(rows_.values.view().slice(0, count));
    if (!rows_.known_noise.empty())
      pilot_.known_noise.assign(rows_.known_noise.begin(), rows_.known_noise.begin() + count);
    if (family) families_ = {*family};
  }

  Guess run() {
    Guess round{families_[0], std::vector<double>(d_), {}};
    round.is_isotropic = isotropic_;
    find_neighbours(round);
    const Guess straight = search(round);
    if (isotropic_ || (d_ != 2 && d_ != 3)) return straight;
    Guess turned = straight;
    turned.shears.resize(d_ * (d_ - 1) / 2);
    const double rival = straight.score + price_of_rotation(turned);
    // Few rows may hide a rotation behind another peak. Many show it at once.
    if (!pilot_is_whole() && settle(climb(rows_, {turned}, rival)).score < rival) return straight;
    turned = search(turned);
    return turned.score < rival ? straight : turned;
  }

 private:
  [[nodiscard]] bool pilot_is_whole() const { return pilot_.points.rows() == rows_.points.rows(); }

  /// A rotation must gain more than chance would, and enough to lower the errors by 2%.
  [[nodiscard]] double price_of_rotation(const Guess& turned) const {
    return std::max(2 * static_cast<double>(turned.shears.size()),
                    0.02 * static_cast<double>(rows_.terms()));
  }

  void find_neighbours(const Guess& guess) {
    if (rows_.points.rows() <= most_exact_rows) return;
    rows_.conditioning =
        condition(guess.metric().apply(rows_.points), vecchia_rows, vecchia_neighbours);
  }

  /// Finds Vecchia's neighbours again and climbs, for as long as that helps.
  Guess settle(Guess guess) {
    for (int round = 0; round < 4 && rows_.conditioning; ++round) {
      const double before = guess.score;
      find_neighbours(guess);
      guess = climb(rows_, {guess});
      if (guess.score - before < 0.01 * static_cast<double>(rows_.terms())) break;
    }
    return guess;
  }

  /// The guess's proportions, with this shortest length and nugget.
  static Guess resized(Guess guess, double length, double nugget) {
    const double shortest = std::ranges::max(guess.log_factors);
    for (double& log_factor : guess.log_factors) log_factor -= shortest + std::log(length);
    guess.log_nugget = std::log(nugget);
    guess.log_sill = 0;
    return guess;
  }

  /// For each family, the highest peak that the pilot rows show from several starts.
  [[nodiscard]] std::vector<Guess> pilot_peaks(Guess shape) const {
    const double across = std::sqrt(d_);  // About the distance between two rows
    std::vector<Guess> peaks;
    for (const Family family : families_) {
      shape.family = family;
      std::vector<Guess> starts{resized(shape, 2 * across, 1e-4),
                                resized(shape, 0.7 * across, 1e-1),
                                resized(shape, 0.2 * across, 1e-2)};
      if (!peaks.empty()) starts.emplace_back(peaks.back()).family = family;
      if (d_ <= most_inputs_for_all_starts) {
        parallel_for(size_of(starts),
                     [&](Index k, int) { starts[k] = climb(pilot_, {starts[k]}); });
      }
      peaks.push_back(climb(pilot_, starts));
    }
    return peaks;
  }

  /// From the pilot's best family, tries smoother and rougher ones while they are likelier.
  Guess search(const Guess& shape) {
    const std::vector<Guess> peaks = pilot_peaks(shape);
    const Index first = std::ranges::max_element(peaks, {}, &Guess::score) - peaks.begin();
    if (pilot_is_whole()) return peaks[first];
    // The pilot cannot see detail that is finer than its own spacing.
    const double fine = 10 * std::pow(rows_.points.rows(), -1 / static_cast<double>(d_));
    const auto from = [&](Guess near, Index k, double rival) {
      near.family = families_[k];
      return climb(rows_, {peaks[k], near, resized(near, fine, 1e-2)}, rival);
    };
    Guess best = settle(from(shape, first, -infinity));
    for (const Index step : {1, -1}) {
      for (Index k = first + step; k >= 0 && k < size_of(peaks); k += step) {
        const Guess next = from(best, k, best.score);
        if (next.score <= best.score) break;
        best = next;
      }
      if (best.family != families_[first]) return settle(best);
    }
    return best;
  }

  bool isotropic_;
  FitRows rows_;
  FitRows pilot_;
  Index d_;
  std::vector<Family> families_{Family::matern12, Family::matern32, Family::matern52,
                                Family::gaussian};
};

}  // namespace

Covariance fit_covariance(MatrixView points, MatrixView values, std::span<const double> known_noise,
                          std::optional<Family> family, bool isotropic) {
  const std::vector<Index> order = hashed_order(points, values, known_noise);
  Standardised inputs = standardise(select_rows(points, order), points.columns());
  if (isotropic) share_one_spread(inputs);
  Standardised targets = standardise(select_rows(values, order), most_targets);
  const Index d = size_of(inputs.columns);
  // A variance must stay in range. Only the nugget's share of it decides the surface.
  const double unit = std::clamp(targets.spreads.empty() ? 1 : targets.spreads[0], 1e-100, 1e100);

  Guess guess{family.value_or(Family::matern12), std::vector<double>(d), {}, -infinity};
  if (d > 0 && !targets.columns.empty() && size_of(order) > 2) {
    FitRows rows{std::move(inputs.rows), std::move(targets.rows), {}, {}};
    for (Index i = 0; i < size_of(order) && !known_noise.empty(); ++i) {
      rows.known_noise.push_back(std::min(known_noise[order[i]] / (unit * unit), 1e100));
      // Known noise is the same for all targets, which must therefore keep their proportions.
      for (Index t = 0; t < rows.values.columns(); ++t)
        rows.values(i, t) *= targets.spreads[t] / targets.spreads[0];
    }
    guess = CovarianceSearch(std::move(rows), family, isotropic).run();
  }

  // No sample says how a constant input matters, so it gets a length that makes it count for
  // nothing.
  constexpr double endless = 1e100;
  const Metric standard = guess.metric();
  Metric metric{{}, std::vector<double>(points.columns(), 1 / endless)};
  if (standard.turn.rows() > 0) {
    metric.turn.reshape(points.columns(), points.columns(), 0);
    for (Index j = 0; j < points.columns(); ++j) metric.turn(j, j) = 1;
  }
  for (Index j = 0; j < d; ++j) {
    metric.factors[inputs.columns[j]] = standard.factors[j] / inputs.spreads[j];
    for (Index l = j + 1; l < standard.turn.rows(); ++l) {
      metric.turn(inputs.columns[j], inputs.columns[l]) =
          standard.turn(j, l) * inputs.spreads[j] / inputs.spreads[l];
    }
  }
  Covariance covariance;
  covariance.family = guess.family;
  covariance.sill = rounded_to_digits(std::exp(guess.log_sill) * unit * unit, printed_digits);
  covariance.nugget =
      rounded_to_digits(std::exp(guess.log_nugget) * covariance.sill, printed_digits);
  set_axes(covariance, metric);
  if (isotropic) covariance.lengths = {std::ranges::min(covariance.lengths)};
  for (double& length : covariance.lengths) length = rounded_to_digits(length, printed_digits);
  for (double& angle : covariance.angles) angle = rounded_to_digits(angle, printed_digits);
  return covariance;
}

}  // namespace barynet
