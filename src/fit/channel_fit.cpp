#include "barynet/fit/channel_fit.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/surface/surface.hpp"
#include "petsc.hpp"
#include "placement/channel_choice.hpp"
#include "simplex_sums.hpp"
#include "target_fit.hpp"

namespace barynet {
namespace {

/// Gives each channel that has no value the one that the other channels interpolate there, kept
/// within the examples' range.
void fill_untouched(const Communicator& communicator, MatrixView channels,
                    std::span<const double> multipliers, std::span<const TargetScale> scales,
                    Reporter& reporter, Matrix& values) {
  std::vector<Index> touched;
  std::vector<Index> untouched;
  for (Index i = 0; i < values.rows(); ++i)
    (std::isnan(values(i, 0)) ? untouched : touched).push_back(i);
  if (untouched.empty()) return;
  reporter.note(fmt::format(
      "no example touches {} of the {} channels: they take values interpolated from the others",
      untouched.size(), channels.rows()));
  communicator.together([&] {
    ModelOptions linear;
    linear.basis = Basis::delaunay;
    linear.scale.multipliers.assign(multipliers.begin(), multipliers.end());
    Surface known(Communicator{}, select_rows(channels, touched), linear);
    known.set_gains(known.samples().merge(select_rows(values, touched)), GainField::Kind::fitted);
    Surface::Request request;
    const Matrix found = known.predict(select_rows(channels, untouched), request).values;
    for (Index i = 0; i < found.rows(); ++i) {
      for (Index j = 0; j < found.columns(); ++j)
        values(untouched[i], j) =
            std::clamp(found(i, j), scales[j].to_user(-1), scales[j].to_user(1));
    }
  });
}

LeastSquares pose_problem(Placing placing, const ScaledExamples& examples, FitProgress& progress,
                          Index number) {
  const Index count = placing.examples.rows();
  const Index channels = placing.channels.rows();
  const auto pause_after = [&](const auto& keep) {
    placing.pause = [&progress, keep] {
      if (progress.is_due()) keep(), progress.save();
    };
  };
  // Work that was saved goes on in its own form, whatever suits the present ranks.
  const bool summed =
      progress.holds_sums(number) ||
      (!progress.holds_design(number) &&
       is_crowded(placing.channels, placing.communicator.max(count), placing.options.degree));
  if (!summed) {
    Design design = progress.saved_design(number, count);
    pause_after([&] { progress.keep_design(number, design, count); });
    complete_design(placing, design);
    progress.keep_design(number, design, count);
    return weigh_rows(std::move(design), examples, channels);
  }
  if (has_small_simplices(placing.channels.columns(), placing.options)) {
    pause_after([] {});  // These sums are found about as fast as a checkpoint is read.
    return sum_by_simplex(placing, examples);
  }
  LeastSquares problem = LeastSquares::summed(channels, size_of(examples.scales()));
  progress.add_saved_sums(number, count, problem);
  pause_after([&] { progress.keep_sums(number, problem, count); });
  complete_sums(placing, examples, problem);
  progress.keep_sums(number, problem, count);
  return problem;
}

void fit_group(const Communicator& communicator, MatrixView channels, Samples samples,
               const ModelOptions& options, Reporter& reporter, FitProgress& progress,
               Index number) {
  reporter.phase("place examples");
  const ScaledExamples examples(communicator, samples);
  LeastSquares problem = pose_problem(
      {communicator, channels, samples.points, options, reporter, {}}, examples, progress, number);
  samples = {};
  fit_targets(communicator, std::move(problem), examples.scales(), progress, number, reporter);
  GroupProgress& state = progress.group(number);
  fill_untouched(communicator, channels, options.scale.multipliers, examples.scales(), reporter,
                 state.values);
  state.finished = true;
}

}  // namespace

bool can_fit_channels() { return PetscInitializeCalled == PETSC_TRUE; }

void fit_channels(const Communicator& communicator, MatrixView given, Reporter& reporter,
                  Checkpoint* checkpoint, const ModelOptions& options,
                  std::vector<TargetGroup>& groups) {
  if (options.coefficients == Coefficients::asymptotic) {
    throw bad_input("asymptotic coefficients need a channel at each sample: leave out `channels`");
  }
  if (given.rows() > 0 && options.channels > 0) {
    throw bad_input("give the channels' number or their points, but not both");
  }
  const SolverScope scope;
  FitProgress progress(communicator, checkpoint, groups);
  for (Index number = 0; number < size_of(groups); ++number) {
    TargetGroup& group = groups[number];
    const Index examples = communicator.sum(group.samples.points.rows());
    if (options.channels >= examples) {
      reporter.note(fmt::format("each of the {} samples gets a channel", examples));
      continue;
    }
    reporter.phase("choose channels");
    const Matrix channels = given.rows() > 0
                                ? Matrix(given)
                                : choose_channels(communicator, group.samples.points,
                                                  options.scale.multipliers, options.channels);
    GroupProgress& state = progress.group(number);
    if (!state.finished) {
      fit_group(communicator, channels, std::move(group.samples), options, reporter, progress,
                number);
    }
    reporter.note(fmt::format("trained {} channels on {} examples in {} iterations",
                              channels.rows(), examples, size_of(state.history) - 1));
    const Share own = even_share(channels.rows(), communicator.rank(), communicator.size());
    group.samples = {Matrix(channels.view().slice(own.first, own.count)),
                     Matrix(state.values.view().slice(own.first, own.count))};
    group.rows = {own.first, own.count, {}};
    group.fitted = true;
    group.loss_history = state.history;
  }
  progress.save();
}

}  // namespace barynet
