#include "barynet/study/tuning.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "barynet/basis/input_layer.hpp"
#include "barynet/basis/patches.hpp"
#include "barynet/fit/channel_fit.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/parallel/scales.hpp"
#include "barynet/study/validation.hpp"
#include "channel_search.hpp"
#include "log_search.hpp"
#include "scale_search.hpp"

namespace barynet {
namespace {

constexpr Index fewest_tuned_rows = 20;
constexpr double most_tuned_terms = 170;
constexpr Index glance_trials = 200;
/// Up to this many inputs, users map the whole hull. With more, they predict at points like the
/// samples.
constexpr Index most_mapped_inputs = 3;
/// With more inputs, fitting a length for each takes longer than the rest of the search.
constexpr Index most_estimated_inputs = 128;
/// Simplices often have the smaller typical error and an estimator the smaller large ones. With
/// this share of the squared error, it wins all the same.
constexpr double plain_ratio = 0.9;
// In standard errors. A learned scale was fitted to much the same rows, so it must show more.
constexpr double usual_certainty = 1;
constexpr double learned_certainty = 2.5;
constexpr double stretch_certainty = 3.5;  // Of many tries, one is often lucky

/// Takes up to a fifth of the rows out of `samples`, each point with all its repeats and each
/// group whole.
Samples hold_out(const Communicator& ranks, Samples& samples) {
  const Index total = ranks.sum(samples.points.rows());
  const Index wanted = std::min(total / 5, affordable_trials(samples.points.columns(), 1));
  // Groups may be too large for a smaller share to hit one.
  const double share =
      samples.groups.columns() > 0 ? 0.2 : static_cast<double>(wanted) / static_cast<double>(total);
  // A draw from few distinct points can be lopsided; another salt mends that.
  for (std::uint64_t salt = 2; salt < 64 && total >= fewest_tuned_rows; ++salt) {
    const auto is_held = [&](auto group) { return draw_of(group, salt) < share; };
    Samples held = samples_where(samples, is_held);
    const Index count = ranks.sum(held.points.rows());
    if (2 * count < wanted || 5 * count > 2 * total) continue;
    samples = samples_where(samples, std::not_fn(is_held));
    return held;
  }
  throw bad_input(
      total < fewest_tuned_rows
          ? fmt::format("tuning needs at least {} samples, but there are {}", fewest_tuned_rows,
                        total)
          : "the samples lie at too few distinct points, or in too few groups, to hold some out");
}

/// The best interpolant so far, by the judge's trials.
class InterpolantSearch {
 public:
  InterpolantSearch(const Judge& judge, const Samples& samples, ModelOptions first)
      : judge_(judge), samples_(samples), best_(std::move(first)) {}

  [[nodiscard]] const ModelOptions& best() const { return best_; }

  void try_scale(Scale scale, double certainty) {
    ModelOptions tried = best_;
    tried.scale = std::move(scale);
    attempt(tried, certainty);
  }

  /// The stand-in misjudges designed experiments, whose samples lie in a few planes. Where the
  /// model is cheap, it gets to stretch each input itself.
  void stretch_inputs() {
    const Communicator& ranks = judge_.communicator();
    const Index d = samples_.points.columns();
    if (ranks.sum(samples_.points.rows()) * d * d > 30000) return;
    std::vector<double> start(d, 1);
    if (best_.scale.rule == Scale::Rule::given) start = best_.scale.multipliers;
    if (best_.scale.rule == Scale::Rule::standard)
      start = standard_multipliers(spreads(ranks, samples_.points));
    for (Index j = 0; j < d; ++j) {
      for (const double factor : {8.0, 0.125}) {
        std::vector<double> tried = start;
        tried[j] *= factor;
        tried = to_three_digits(std::move(tried));
        try_scale({Scale::Rule::given, tried}, stretch_certainty);
        if (best_.scale.multipliers != tried) continue;
        start = tried;
        break;
      }
    }
  }

  /// A scale under which the samples are still predicted worse than by their mean won by luck.
  void drop_scale_without_skill(const ModelOptions& first) {
    if (best_.scale == first.scale) return;
    const Losses of_mean(losses_.size(), static_cast<double>(samples_.values.columns()));
    if (judge_.ratio(losses_, of_mean) > 1) keep(first, {}, 0);
  }

  void try_other_outside_rule() {
    ModelOptions tried = best_;
    tried.outside = best_.outside == Outside::extrapolate ? Outside::near : Outside::extrapolate;
    const Communicator& ranks = judge_.communicator();
    const Index trials = affordable_trials(samples_.points.columns(), 1);
    if (ranks.sum(samples_.points.rows()) <= 2 * trials) {
      attempt(tried, usual_certainty);
      return;
    }
    // Of many samples, hardly any trial would lie on the hull.
    const Samples few = drawn_samples(ranks, samples_, trials);
    const Judge judge = judge_.among(few);
    InterpolantSearch among_few(judge, few, best_);
    among_few.attempt(tried, usual_certainty);
    if (among_few.best_.outside == tried.outside) keep(tried, {}, 0);
  }

  void raise_degree() {
    const auto rows = static_cast<double>(judge_.communicator().sum(samples_.points.rows()));
    ModelOptions tried = best_;
    while (++tried.degree <= 5) {
      const double terms = patch_terms(samples_.points.columns(), tried.degree);
      if (terms > std::min(most_tuned_terms, rows / 4) || !attempt(tried, usual_certainty)) return;
    }
  }

 private:
  /// Keeps the options if they win. Returns whether they were any better, even if not clearly.
  bool attempt(const ModelOptions& tried, double certainty) {
    const Index d = samples_.points.columns();
    const Index trials = affordable_trials(d, tried.degree);
    // Where trials are costly, a glance settles a gap that is plain to see.
    const Index rows = judge_.communicator().sum(samples_.points.rows());
    if (d >= 4 && std::min(trials, rows) >= 4 * glance_trials) {
      Losses losses = judge_.tried(tried, glance_trials);
      if (wins_plainly(best_losses(glance_trials), losses, 0)) return false;
      if (wins_plainly(losses, losses_, certainty))
        return keep(tried, std::move(losses), glance_trials);
    }
    Losses losses = judge_.tried(tried, trials);
    best_losses(std::min(trials, affordable_trials(d, best_.degree)));
    if (judge_.wins(losses, losses_, certainty)) return keep(tried, std::move(losses), trials);
    return judge_.ratio(losses, losses_) < 0.99;
  }

  [[nodiscard]] bool wins_plainly(const Losses& challenger, const Losses& holder,
                                  double certainty) const {
    return judge_.ratio(challenger, holder) < 0.5 &&
           judge_.wins(challenger, holder, std::max(4.0, certainty + 2));
  }

  const Losses& best_losses(Index trials) {
    if (trials > measured_) losses_ = judge_.tried(best_, measured_ = trials);
    return losses_;
  }

  bool keep(const ModelOptions& options, Losses losses, Index trials) {
    best_ = options;
    losses_ = std::move(losses);
    measured_ = trials;
    return true;
  }

  const Judge& judge_;
  const Samples& samples_;
  ModelOptions best_;
  Losses losses_;  // The best's, at this many trials
  Index measured_ = 0;
};

ModelOptions choose_interpolant(const Judge& judge, const Samples& samples, ModelOptions first,
                                Held held, Reporter& reporter) {
  const Index d = samples.points.columns();
  first.channels = 0;
  InterpolantSearch search(judge, samples, first);
  reporter.phase("tune scale");
  if (!held.scale && d > most_learned_scales) {
    const bool plain = first.scale.rule == Scale::Rule::none;
    search.try_scale({plain ? Scale::Rule::standard : Scale::Rule::none, {}}, usual_certainty);
  } else if (!held.scale && d > 1) {
    search.try_scale({Scale::Rule::given, learn_scales(judge.communicator(), samples, reporter)},
                     learned_certainty);
    search.stretch_inputs();
    search.drop_scale_without_skill(first);
  }
  reporter.phase("tune degree");
  if (!held.outside) search.try_other_outside_rule();
  if (!held.degree) search.raise_degree();
  if (search.best().degree == first.degree) return search.best();
  // What suited the linear interpolant need not suit patches. Data so smooth that they take a
  // high degree have no reason to stop extrapolating, and the trial would be slow.
  const bool settled = search.best().degree > 2 && search.best().outside == Outside::extrapolate;
  if (!held.outside && !settled) search.try_other_outside_rule();
  const Scale& scale = search.best().scale;
  if (scale.rule != first.scale.rule || scale.multipliers != first.scale.multipliers)
    search.try_scale(first.scale, 0);
  return search.best();
}

bool has_estimator(const ModelOptions& options) {
  return traits_of(options.basis).estimator != nullptr;
}

/// The given options, with this basis trained on the samples.
ModelOptions fitted(const Communicator& ranks, const Samples& samples, Basis basis,
                    ModelOptions given) {
  given.basis = basis;
  return train(ranks, samples, given).options;
}

/// The best of the simplices and the bases that are fitted to the values.
ModelOptions choose_basis(const Judge& judge, const Samples& samples, ModelOptions best,
                          const ModelOptions& given) {
  const Index d = samples.points.columns();
  if (d > most_estimated_inputs) return best;
  // Fewer channels cannot leave out single rows, and gain little from many more rows than these.
  const Index wanted = std::max(fitted_rows(samples), 20 * best.channels);
  const Samples drawn =
      best.channels > 0 ? drawn_samples(judge.communicator(), samples, wanted) : Samples();
  const Index rows = judge.communicator().sum(drawn.points.rows());
  const Index trials = affordable_trials(d, best.degree);
  const auto losses_of = [&](const ModelOptions& options) {
    return rows == 0 ? judge.tried(options, trials)
                     : judge.folded(drawn, options, rows < 5 * trials ? 5 : 1);
  };
  Losses held = losses_of(best);
  for (const Basis basis : bases_with_estimators()) {
    const ModelOptions tried = fitted(judge.communicator(), samples, basis, given);
    Losses losses = losses_of(tried);
    if (!judge.wins(losses, held, usual_certainty) && judge.ratio(losses, held) > plain_ratio)
      continue;
    best = tried;
    held = std::move(losses);
  }
  return best;
}

/// `total` counts the rows that the user's model will have.
ModelOptions choose_options(const Communicator& ranks, const Samples& samples,
                            const ModelOptions& given, Held held,
                            const std::vector<double>& multipliers, MatrixView places, Index total,
                            Reporter& reporter) {
  ModelOptions first = given;
  if (given.scale.rule == Scale::Rule::automatic) {
    const bool plain = std::ranges::count(multipliers, 1.0) == size_of(multipliers);
    first.scale = plain ? Scale{Scale::Rule::none, {}} : Scale{Scale::Rule::given, multipliers};
  }
  const Judge judge(ranks, samples, multipliers, places);
  ModelOptions best = given;
  if (!has_estimator(given)) {
    best = choose_interpolant(judge, samples, first, held, reporter);
    reporter.phase("tune channels");
    if (held.channels) best.channels = given.channels;
    if (!held.channels || given.channels > 0)
      best = choose_smoothing(judge, samples, best, held, total);
    if (held.scale) best.scale = given.scale;
  }
  reporter.phase("tune basis");
  return held.basis ? best : choose_basis(judge, samples, best, given);
}

std::vector<ErrorSummary> errors_at(const Communicator& ranks, const Samples& samples,
                                    ModelOptions options, const Samples& trials) {
  if (options.outside == Outside::nan) options.outside = Outside::near;
  const Matrix predicted = predictions_at(ranks, samples, options, trials.points, false).values;
  const AxisMap map(options, samples.points.columns(), samples.values.columns());
  std::vector<ErrorSummary> errors;
  for (Index j = 0; j < trials.values.columns(); ++j) {
    ErrorTally tally;
    for (Index i = 0; i < predicted.rows(); ++i)
      tally.add(map.beside(j, predicted(i, j), trials.values(i, j)), trials.values(i, j));
    errors.push_back(tally.summary(ranks));
  }
  return errors;
}

}  // namespace

Tuning tune(const Ranks& communicator, Samples samples, const ModelOptions& asked, Held held,
            Reporter& reporter, MatrixView queries) {
  ModelOptions given = asked;
  const Communicator ranks(communicator);
  held.basis = held.basis || held.scale || held.degree || given.channels > 0 ||
               given.basis != ModelOptions().basis;
  held.channels = held.channels || given.basis == Basis::grid;
  held.degree = held.degree || !traits_of(given.basis).is_simplicial;
  held.log = held.log || !given.log.empty() || !given.covariance.empty();
  held.channels = held.channels || !given.periodic.empty() || !given.angles.empty() ||
                  given.reach > 0 || given.holes == Holes::nan;
  if (!held.channels && !can_fit_channels()) {
    reporter.note("fewer channels were not tried, since they need PETSc");
    held.channels = true;
  }
  const ModelOptions settled = keep_usable_rows(ranks, samples, given, reporter);
  const Index d = samples.points.columns();
  given.sphere = settled.sphere;
  held.scale = held.scale || (is_on_sphere(given) && d == 2);
  held.channels = held.channels || is_on_sphere(given);
  const Index total = ranks.sum(samples.points.rows());
  if (ranks.any(queries.rows() > 0 && queries.columns() != d))
    throw bad_input(fmt::format("each query needs {} coordinates, as the samples have", d));
  const Samples all = samples;
  const Samples held_out = hold_out(ranks, samples);

  ModelOptions axes = given;
  std::vector<double> multipliers = settled.scale.multipliers;
  if (!held.log) axes.log = choose_logs(ranks, samples, given, multipliers, queries);
  const auto settle = [&](ModelOptions options) {
    options.channels = 0;
    return train(ranks, all, options).options;
  };
  if (axes.log != given.log) multipliers = settle(axes).scale.multipliers;

  // The rest is searched among the mapped samples, where a logged target's errors are relative.
  const AxisMap map =
      AxisMap(axes, d, samples.values.columns()).within(territory_of(ranks, all.points, axes).box);
  const Index first_query = ranks.sum_before(queries.rows());
  ranks.together([&] { map.check_points(queries, "query", first_query); });
  Matrix places = map.points(Matrix(queries));
  if (!ranks.any(places.rows() > 0) && d <= most_mapped_inputs)
    places = map.points(places_in_hull(communicator, all.points, axes));
  ModelOptions best = with_axes_of(
      axes, choose_options(ranks, map.for_fitting(ranks, samples), for_mapped_samples(axes), held,
                           multipliers, places, total, reporter));
  places = map.user_points(std::move(places));

  reporter.phase("measure");
  // A fit holds a row of Φ for every sample, and gains little from many more.
  if (best.channels > 0)
    samples = drawn_samples(ranks, samples,
                            std::max(fitted_rows(samples), 20 * std::min(best.channels, total)));
  const Samples trials = drawn_samples(ranks, held_out, affordable_trials(d, best.degree));
  const auto expected = [&](const ModelOptions& options) {
    if (!ranks.any(places.rows() > 0) || !can_estimate_errors(options))
      return std::vector<double>();
    return Model(communicator, all, options).expected_rmse(places);
  };
  // The held-out rows judge an estimator that has not seen them, but the user's gets them all.
  axes.basis = best.basis;
  const ModelOptions chosen = !has_estimator(best) ? best : axes == given ? settled : settle(axes);
  return {chosen,
          errors_at(ranks, samples, given, trials),
          errors_at(ranks, samples, best, trials),
          ranks.sum(samples.points.rows()),
          ranks.sum(trials.points.rows()),
          expected(has_estimator(given) ? settled : given),
          expected(chosen)};
}

}  // namespace barynet
