#include "outcomes.hpp"

#include "barynet/core/threads.hpp"
#include "barynet/surface/trials.hpp"
#include "error_model.hpp"

namespace barynet {
namespace {

/// Rows that are left out singly. The fewest fix the coverage to about a point.
constexpr Index fewest_trials = 500;
constexpr Index most_trials = 4000;
/// Every rank holds all trials' clues, so many targets get fewer.
constexpr Index most_trial_values = 200000;

/// At this rank's queries, with lengths in units of two to the `exponent`, in the scaled inputs.
/// The errors are from `truths`, if those have columns. Collective.
Outcomes try_at(const Surface& surface, MatrixView queries, MatrixView truths, bool leave_out,
                int exponent) {
  if (leave_out && surface.samples().total_points() < 2)
    throw bad_input("errors can only be estimated from two or more distinct samples");
  const double unit = std::ldexp(1.0, surface.samples().map().exponent() - exponent);
  Surface::Request request{{reaching(surface.options().outside), leave_out}};
  request.at_samples = leave_out;
  request.clue_columns = clue::column(surface.gains().columns());
  request.read_clues = [unit](std::span<const std::uint32_t> rows, MatrixView clues, Matrix& read) {
    for (Index i = 0; i < clues.rows(); ++i) {
      std::ranges::copy(clues.row(i), read.row(rows[i]).begin());
      for (double& length : read.row(rows[i]).first(clue::lengths)) length *= unit;
    }
  };
  GapRequest gaps{std::vector(surface.gaps().size(), Effort::whole)};
  gaps.cells = false;
  if (!gaps.efforts.empty()) request.gaps = &gaps;
  Matrix errors = surface.predict(queries, request).values;
  for (Index k = 0; k < size_of(truths.flat()); ++k) {
    const bool is_open = request.gaps != nullptr && gaps.marks[k] == Mark::open;
    errors.data()[k] = is_open ? missing : errors.data()[k] - truths.data()[k];
  }
  return {std::move(request.read), std::move(errors)};
}

/// The same for a surface like the `whole` one, on the samples that a round keeps.
Outcomes try_round(const Communicator& communicator, const Surface& whole, Trials::Round round) {
  Samples& samples = round.kept;
  Surface surface(communicator, std::move(samples.points), options_for_subset(whole.options()));
  surface.set_gains(surface.samples().merge(std::move(samples.values), samples.weights),
                    GainField::Kind::transformed, samples.weights, !whole.gaps().empty());
  return try_at(surface, round.tried.points, round.tried.values, false,
                whole.samples().map().exponent());
}

Matrix all_rows(const Communicator& communicator, MatrixView own) {
  return {communicator.all_gather(own.flat()).items, own.columns()};
}

}  // namespace

Outcomes run_trials(const Surface& surface, const Samples& rows) {
  const Communicator& communicator = surface.samples().communicator();
  const ModelOptions& options = surface.options();
  const Index targets = rows.values.columns();
  const Index wanted = std::clamp(
      std::min(affordable_trials(surface.samples().is_on_sphere() ? 2 : rows.points.columns(),
                                 options.degree),
               most_trial_values / targets),
      fewest_trials, most_trials);
  const int exponent = surface.samples().map().exponent();
  // One rank needs no messages, so its rounds can run side by side.
  const bool alone = communicator.size() == 1;
  const Communicator ranks = alone ? Communicator() : communicator;
  const Trials trials(ranks, rows, options.scale.multipliers);
  std::vector<Outcomes> outcomes(trials.rounds());
  const auto gather = [&](const Outcomes& own) {
    return Outcomes{all_rows(ranks, own.clues), all_rows(ranks, own.errors)};
  };
  const Index first = trials.starts_singly() ? 1 : 0;
  if (first > 0) {
    const Samples tried = trials.round(0, wanted, false).tried;
    outcomes[0] = gather(try_at(surface, tried.points, tried.values, true, exponent));
  }
  const auto run_round = [&](Index number, int /*worker*/) {
    Trials::Round round = trials.round(first + number, wanted);
    if (!ranks.any(round.tried.points.rows() > 0)) return;
    outcomes[first + number] = gather(try_round(ranks, surface, std::move(round)));
  };
  if (alone) {
    parallel_for(trials.rounds() - first, run_round);
  } else {
    for (Index number = 0; number < trials.rounds() - first; ++number) run_round(number, 0);
  }
  Index count = 0;
  for (const Outcomes& round : outcomes) count += round.errors.rows();
  Outcomes all{Matrix(count, clue::column(targets)), Matrix(count, targets)};
  all.floors = find_lattice_floors(surface, trials.subsample());
  all.clues.resize_rows(0);
  all.errors.resize_rows(0);
  for (Outcomes& round : outcomes) {
    for (Index i = 0; i < round.errors.rows(); ++i) {
      if (std::isnan(round.clues(i, clue::gap))) continue;
      all.clues.append(round.clues.row(i));
      all.errors.append(round.errors.row(i));
    }
    round = {};
  }
  return all;
}

std::vector<double> Trials::relevances(Index wanted, MatrixView queries) const {
  ModelOptions linear;
  linear.basis = Basis::delaunay;
  linear.scale.multipliers = multipliers_;
  const int exponent =
      InputMap(global_box(communicator_, samples_.points), multipliers_).exponent();
  const auto surface_on = [&](Matrix points) {
    Matrix zeros(points.rows(), 1, 0);
    auto surface = std::make_unique<Surface>(communicator_, std::move(points), linear);
    surface->set_gains(surface->samples().merge(std::move(zeros)), GainField::Kind::transformed);
    return surface;
  };
  const auto whole = surface_on(samples_.points);
  Matrix own(0, clue::column(1));
  for (Index number = 0; number < rounds(); ++number) {
    const bool singly = number == 0 && starts_singly();
    Round found = round(number, wanted, !singly);
    if (!communicator_.any(found.tried.points.rows() > 0)) continue;
    const auto part = singly ? nullptr : surface_on(std::move(found.kept.points));
    own.append(
        try_at(singly ? *whole : *part, found.tried.points, {}, singly, exponent).clues.flat());
  }
  const Matrix all = all_rows(communicator_, own);
  if (all.rows() == 0) return {};
  const TrialPlaces trials(all, total_);
  const auto census = [&](MatrixView clues) {
    Ladder::ByRung counts{};
    for (Index i = 0; i < clues.rows(); ++i) {
      if (!std::isnan(clues(i, clue::gap)))
        Ladder::add(trials.position_of(clues.row(i)), 1, counts);
    }
    return counts;
  };
  const Ladder::ByRung tried = census(all);
  Ladder::ByRung asked = census(try_at(*whole, queries, {}, false, exponent).clues);
  communicator_.sum_each(asked);
  if (std::ranges::max(asked) == 0) asked = tried;
  const Ladder::ByRung by_rung = barynet::relevances(tried, asked);
  std::vector<double> found(own.rows());
  for (Index i = 0; i < own.rows(); ++i)
    found[i] = Ladder::between(by_rung, trials.position_of(own.row(i)));
  return found;
}

}  // namespace barynet
