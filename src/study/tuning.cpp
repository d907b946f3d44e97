#include "barynet/study/tuning.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "barynet/basis/patches.hpp"
#include "barynet/network/automatic_scale.hpp"
#include "channel_search.hpp"
#include "scale_search.hpp"

namespace barynet {
namespace {

constexpr Index fewest_tuned_rows = 20;
constexpr double most_tuned_terms = 170;
constexpr Index glance_trials = 200;
// In standard errors. A learned scale was fitted to much the same rows, so it must show more.
constexpr double usual_certainty = 1;
constexpr double learned_certainty = 2.5;
constexpr double stretch_certainty = 3.5;  // Of many tries, one is often lucky

/// Takes up to a fifth of the rows out of `samples`, each point with all its repeats.
Samples hold_out(const Communicator& ranks, Samples& samples) {
  const Index total = ranks.sum(samples.points.rows());
  const Index wanted = std::min(total / 5, affordable_trials(samples.points.columns(), 1));
  const double share = static_cast<double>(wanted) / static_cast<double>(total);
  // A draw from few distinct points can be lopsided; another salt mends that.
  for (std::uint64_t salt = 2; salt < 64 && total >= fewest_tuned_rows; ++salt) {
    const auto is_held = [&](auto point) { return draw_of(point, salt) < share; };
    Samples held = samples_where(samples, is_held);
    const Index count = ranks.sum(held.points.rows());
    if (2 * count < wanted || 5 * count > 2 * total) continue;
    samples = samples_where(samples, std::not_fn(is_held));
    return held;
  }
  throw bad_input(total < fewest_tuned_rows
                      ? fmt::format("tuning needs at least {} samples, but there are {}",
                                    fewest_tuned_rows, total)
                      : "the samples lie at too few distinct points to hold some out");
}

/// The best interpolant so far, by leave-one-out error.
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

  void try_other_outside_rule() {
    ModelOptions tried = best_;
    tried.outside = best_.outside == Outside::project ? Outside::extrapolate : Outside::project;
    const Index trials = affordable_trials(samples_.points.columns(), 1);
    if (judge_.communicator().sum(samples_.points.rows()) <= 2 * trials) {
      attempt(tried, usual_certainty);
      return;
    }
    // Of many samples, hardly any trial would lie on the hull.
    const Samples few = drawn_samples(judge_.communicator(), samples_, trials);
    InterpolantSearch among_few(judge_, few, best_);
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
      Losses losses = judge_.left_out(samples_, tried, glance_trials);
      if (wins_plainly(best_losses(glance_trials), losses, 0)) return false;
      if (wins_plainly(losses, losses_, certainty))
        return keep(tried, std::move(losses), glance_trials);
    }
    Losses losses = judge_.left_out(samples_, tried, trials);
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
    if (trials > measured_) losses_ = judge_.left_out(samples_, best_, measured_ = trials);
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

/// What `auto` comes to, by name if it has one.
Scale settled_scale(const Communicator& ranks, const Samples& samples, int degree) {
  std::vector<double> chosen = automatic_scale(ranks, samples.points, samples.values,
                                               global_box(ranks, samples.points), degree)
                                   .multipliers;
  if (std::ranges::count(chosen, 1.0) == size_of(chosen)) return {Scale::Rule::none, {}};
  if (chosen == standard_multipliers(spreads(ranks, samples.points)))
    return {Scale::Rule::standard, {}};
  return {Scale::Rule::given, std::move(chosen)};
}

ModelOptions choose_interpolant(const Judge& judge, const Samples& samples, ModelOptions first,
                                Held held, Reporter& reporter) {
  const Index d = samples.points.columns();
  first.channels = 0;
  if (first.scale.rule == Scale::Rule::automatic)
    first.scale = settled_scale(judge.communicator(), samples, held.degree ? first.degree : 2);
  InterpolantSearch search(judge, samples, first);
  reporter.phase("tune scale");
  if (!held.scale && d > most_learned_scales) {
    const bool plain = first.scale.rule == Scale::Rule::none;
    search.try_scale({plain ? Scale::Rule::standard : Scale::Rule::none, {}}, usual_certainty);
  } else if (!held.scale && d > 1) {
    search.try_scale({Scale::Rule::given, learn_scales(judge.communicator(), samples, reporter)},
                     learned_certainty);
    search.stretch_inputs();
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

std::vector<ErrorSummary> errors_at(const Communicator& ranks, const Samples& samples,
                                    const ModelOptions& options, const Samples& trials) {
  const Matrix predicted = predictions_at(ranks, samples, options, trials.points, false);
  std::vector<ErrorSummary> errors;
  for (Index j = 0; j < trials.values.columns(); ++j) {
    ErrorTally tally;
    for (Index i = 0; i < predicted.rows(); ++i) tally.add(predicted(i, j), trials.values(i, j));
    errors.push_back(tally.summary(ranks));
  }
  return errors;
}

}  // namespace

Tuning tune(MPI_Comm communicator, Samples samples, const ModelOptions& given, Held held,
            Reporter& reporter) {
  const Communicator ranks(communicator);
  held.degree = held.degree || given.basis != Basis::delaunay;
  ModelOptions unscaled = given;
  if (given.scale.rule == Scale::Rule::automatic) unscaled.scale.rule = Scale::Rule::none;
  keep_usable_rows(ranks, samples, unscaled, reporter);
  const Index d = samples.points.columns();
  const Index total = ranks.sum(samples.points.rows());
  const Samples held_out = hold_out(ranks, samples);

  const Judge judge(ranks, samples);
  ModelOptions best = choose_interpolant(judge, samples, given, held, reporter);
  reporter.phase("tune channels");
  if (held.channels) best.channels = given.channels;
  if (!held.channels || given.channels > 0) {
    best = choose_smoothing(judge, samples, best, held, total);
  }
  if (held.scale) best.scale = given.scale;

  reporter.phase("measure");
  // A fit holds a row of Φ for every sample, and gains little from many more.
  if (best.channels > 0)
    samples = drawn_samples(ranks, samples,
                            std::max(fitted_rows(samples), 20 * std::min(best.channels, total)));
  const Samples trials = drawn_samples(ranks, held_out, affordable_trials(d, best.degree));
  return {best, errors_at(ranks, samples, given, trials), errors_at(ranks, samples, best, trials),
          ranks.sum(samples.points.rows()), ranks.sum(trials.points.rows())};
}

}  // namespace barynet
