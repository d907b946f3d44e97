#include "barynet/surface/error_estimate.hpp"

#include "barynet/basis/dual_basis.hpp"
#include "barynet/core/threads.hpp"
#include "error_model.hpp"
#include "repeats.hpp"

namespace barynet {
namespace {

/// Rows that are left out singly. The fewest fix the coverage to about a point.
constexpr Index fewest_trials = 500;
constexpr Index most_trials = 4000;
/// Every rank holds all trials' clues, so many targets get fewer.
constexpr Index most_trial_values = 200000;
/// Trials with other gaps than the queries' still count this much, for errors of a size that none
/// of the relevant ones has.
constexpr double least_relevance = 0.01;

/// Each round holds a copy of the samples. Larger ones have enough work for all threads in a round.
constexpr Index most_rows_side_by_side = Index{1} << 19;

struct Outcome {
  Matrix values;
  Matrix clues;  ///< With lengths in units of two to the `exponent`, in the scaled inputs
};

/// What a surface on `samples` gives at this rank's queries. Collective.
Outcome try_surface(const Communicator& communicator, Samples samples, const ModelOptions& options,
                    MatrixView queries, bool leave_out, int exponent) {
  Surface surface(communicator, std::move(samples.points), options_for_subset(options));
  if (leave_out && surface.samples().total_points() < 2) {
    throw bad_input("errors can only be estimated from two or more distinct samples");
  }
  surface.set_gains(surface.samples().merge(std::move(samples.values), samples.weights),
                    GainField::Kind::transformed, samples.weights);
  const double unit = std::ldexp(1.0, surface.samples().map().exponent() - exponent);
  Surface::Request request{{reaching(options.outside), leave_out}};
  request.clue_columns = clue::column(surface.gains().columns());
  request.read_clues = [unit](std::span<const double> clues, std::span<double> read) {
    std::ranges::copy(clues, read.begin());
    for (double& length : read.first(clue::lengths)) length *= unit;
  };
  Matrix values = surface.predict(queries, request).values;
  return {std::move(values), std::move(request.read)};
}

Matrix all_rows(const Communicator& communicator, MatrixView own) {
  return {communicator.all_gather(own.flat()).items, own.columns()};
}

/// The queries' mean squared error is that of the trials whose predicted size is like theirs.
double expected_square(const Communicator& communicator, const ErrorModel& model,
                       std::span<const double> relevances, double worth,
                       std::span<const double> log_means) {
  const Ladder sizes(model.log_means(), worth * static_cast<double>(relevances.size()));
  std::vector<double> predicted(sizes.rungs(), 0);
  for (const double log_mean : log_means) {
    for (Index rung = 0; rung < sizes.rungs(); ++rung)
      predicted[rung] += Ladder::share(sizes.position(log_mean), rung) * std::exp(2 * log_mean);
  }
  communicator.sum_each(predicted);
  double sum = 0;
  for (Index rung = 0; rung < sizes.rungs(); ++rung) {
    double found = 0;
    double foreseen = 0;
    for (Index i = 0; i < size_of(relevances); ++i) {
      const double weight =
          relevances[i] * Ladder::share(sizes.position(model.log_means()[i]), rung);
      if (weight == 0) continue;
      found += weight * model.errors()[i] * model.errors()[i];
      foreseen += weight * std::exp(2 * model.log_means()[i]);
    }
    sum += predicted[rung] * found / foreseen;
  }
  return sum / static_cast<double>(communicator.sum(size_of(log_means)));
}

/// Collective.
Matrix run_trials(const Surface& surface, const Samples& rows) {
  const Communicator& communicator = surface.samples().communicator();
  const ModelOptions& options = surface.options();
  const Index targets = rows.values.columns();
  const Index wanted = std::clamp(std::min(affordable_trials(rows.points.columns(), options.degree),
                                           most_trial_values / targets),
                                  fewest_trials, most_trials);
  // One rank needs no messages, so its rounds can run side by side.
  const bool alone = communicator.size() == 1;
  const Communicator ranks = alone ? Communicator() : communicator;
  const Trials trials(ranks, rows, options.scale.multipliers);
  std::vector<Outcome> outcomes(trials.rounds());
  const auto try_round = [&](Index number, int /*worker*/) {
    Trials::Round round = trials.round(number, wanted);
    if (!ranks.any(round.tried.points.rows() > 0)) return;
    Outcome own = try_surface(ranks, std::move(round.kept), options, round.tried.points,
                              round.leave_out, surface.samples().map().exponent());
    add_multiple(-1, round.tried.values.data(), own.values.data(), size_of(own.values.flat()));
    outcomes[number] = {all_rows(ranks, own.values), all_rows(ranks, own.clues)};
  };
  if (alone && rows.points.rows() <= most_rows_side_by_side) {
    parallel_for(trials.rounds(), try_round);
  } else {
    for (Index number = 0; number < trials.rounds(); ++number) try_round(number, 0);
  }
  Matrix calibration(0, clue::column(targets) + targets);
  for (const Outcome& outcome : outcomes) {
    for (Index i = 0; i < outcome.values.rows(); ++i) {
      calibration.append(outcome.clues.row(i));
      calibration.append(outcome.values.row(i));
    }
  }
  return calibration;
}

}  // namespace

ErrorEstimate::ErrorEstimate(const Surface& surface, const Samples& rows, MatrixView saved) {
  const Communicator& communicator = surface.samples().communicator();
  const Index targets = rows.values.columns();
  const bool fits = saved.rows() > 0 && saved.columns() == clue::column(targets) + targets;
  calibration_ = fits ? Matrix(saved) : run_trials(surface, rows);
  const MatrixView clues = calibration_;
  if (clues.rows() == 0) throw bad_input("the samples are too few to estimate errors from");
  trials_ = std::make_unique<TrialPlaces>(clues, surface.samples().total_points());
  const Box values = global_box(communicator, rows.values);
  const std::vector<double> noise = noise_at_repeats(communicator, rows);
  models_.resize(targets);
  parallel_for(targets, [&](Index j, int) {
    // Weights are good to about 10⁻¹², and patches magnify the values' own rounding.
    const double rounding = 1e-12 * values.upper[j] - 1e-12 * values.lower[j] +
                            1e-14 * std::max(-values.lower[j], values.upper[j]) +
                            std::numeric_limits<double>::min();
    std::vector<double> own(clues.rows());
    for (Index i = 0; i < clues.rows(); ++i) own[i] = clues(i, clue::column(targets) + j);
    models_[j] = std::make_unique<ErrorModel>(
        *trials_, clues, j, std::move(own),
        TargetScales{rounding, noise[j], values.upper[j] - values.lower[j]},
        traits_of(surface.options().basis).estimator != nullptr);
  });
}

ErrorEstimate::~ErrorEstimate() = default;

void ErrorEstimate::ask_for_intervals(Surface::Request& request) const {
  request.clue_columns = size_of(models_);
  request.read_clues = [this](std::span<const double> clues, std::span<double> widths) {
    if (std::isnan(clues[clue::gap])) return void(std::ranges::fill(widths, missing));
    const TrialPlaces::Place place = trials_->place_of(clues);
    for (Index j = 0; j < size_of(models_); ++j)
      widths[j] =
          models_[j]->rounding() * std::exp(models_[j]->sizes_at(place, clues).log_half_width);
  };
}

std::vector<double> ErrorEstimate::expected_rmse(const Surface& surface, MatrixView queries) const {
  const Communicator& communicator = surface.samples().communicator();
  const Index targets = size_of(models_);
  Surface::Request request{{surface.options().outside}};
  request.clue_columns = targets + 1;  // Each target's size, then the position
  request.read_clues = [&](std::span<const double> clues, std::span<double> read) {
    if (std::isnan(clues[clue::gap])) return void(std::ranges::fill(read, missing));
    const TrialPlaces::Place place = trials_->place_of(clues);
    for (Index j = 0; j < targets; ++j) read[j] = models_[j]->sizes_at(place, clues).log_mean;
    read[targets] = place.position;
  };
  static_cast<void>(surface.predict(queries, request));
  const auto answered = [&](Index column) {
    std::vector<double> found;
    for (Index i = 0; i < queries.rows(); ++i) {
      if (!std::isnan(request.read(i, targets))) found.push_back(request.read(i, column));
    }
    return found;
  };
  std::vector<double> errors(targets, missing);
  std::vector<double> asked = trials_->ladder().census(answered(targets));
  communicator.sum_each(asked);
  if (std::ranges::max(asked) == 0) return errors;
  std::vector<double> relevances;
  for (const TrialPlaces::Place& place : trials_->places()) relevances.push_back(place.position);
  const std::vector<double> tried = trials_->ladder().census(relevances);
  for (double& entry : relevances) entry = relevance(entry, tried, asked) + least_relevance;
  for (Index j = 0; j < targets; ++j) {
    errors[j] =
        models_[j]->rounding() * std::sqrt(expected_square(communicator, *models_[j], relevances,
                                                           trials_->worth(), answered(j)));
  }
  return errors;
}

std::vector<double> Trials::relevances(Index wanted, MatrixView queries) const {
  ModelOptions linear;
  linear.basis = Basis::delaunay;
  linear.scale.multipliers = multipliers_;
  const int exponent =
      InputMap(global_box(communicator_, samples_.points), multipliers_).exponent();
  const auto clues_at = [&](Matrix points, MatrixView places, bool leave_out) {
    Matrix zeros(points.rows(), 1, 0);
    return try_surface(communicator_, {std::move(points), std::move(zeros)}, linear, places,
                       leave_out, exponent)
        .clues;
  };
  Matrix own(0, clue::column(1));
  for (Index number = 0; number < rounds_; ++number) {
    Round found = round(number, wanted);
    if (!communicator_.any(found.tried.points.rows() > 0)) continue;
    own.append(clues_at(std::move(found.kept.points), found.tried.points, found.leave_out).flat());
  }
  const Matrix all = all_rows(communicator_, own);
  if (all.rows() == 0) return {};
  const TrialPlaces trials(all, total_);
  const auto positions = [&](MatrixView clues) {
    std::vector<double> found;
    for (Index i = 0; i < clues.rows(); ++i) {
      if (!std::isnan(clues(i, clue::gap))) found.push_back(trials.place_of(clues.row(i)).position);
    }
    return found;
  };
  const std::vector<double> tried = trials.ladder().census(positions(all));
  std::vector<double> asked =
      trials.ladder().census(positions(clues_at(samples_.points, queries, false)));
  communicator_.sum_each(asked);
  if (std::ranges::max(asked) == 0) asked = tried;
  std::vector<double> found = positions(own);
  for (double& entry : found) entry = relevance(entry, tried, asked);
  return found;
}

}  // namespace barynet
