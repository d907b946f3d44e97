#include "barynet/surface/error_estimate.hpp"

#include <bit>

#include "barynet/core/threads.hpp"
#include "error_model.hpp"
#include "outcomes.hpp"
#include "repeats.hpp"

namespace barynet {
namespace {

using SavedModel = std::array<double, sizeof(ErrorModel) / sizeof(double)>;

/// So many queries' clues stay in cache from target to target.
constexpr Index rows_at_once = 128;

std::vector<TargetScales> scales_of(const DistributedSamples& samples, const Samples& rows) {
  const Communicator& communicator = samples.communicator();
  const Index targets = rows.values.columns();
  std::vector<double> lower(targets, infinity);
  std::vector<double> upper(targets, -infinity);
  for (Index i = 0; i < rows.values.rows(); ++i) {
    // In this order, they pass over a missing value.
    for (Index j = 0; j < targets; ++j) {
      lower[j] = std::min(lower[j], rows.values(i, j));
      upper[j] = std::max(upper[j], rows.values(i, j));
    }
  }
  communicator.min_each(lower);
  communicator.max_each(upper);
  const std::vector<double> noise = samples.total_rows() > samples.total_points()
                                        ? noise_at_repeats(communicator, rows)
                                        : std::vector<double>(targets, 0);
  std::vector<TargetScales> scales;
  for (Index j = 0; j < targets; ++j) {
    // Weights are good to about 10⁻¹², and patches magnify the values' own rounding.
    const double rounding = 1e-12 * upper[j] - 1e-12 * lower[j] +
                            1e-14 * std::max(-lower[j], upper[j]) +
                            std::numeric_limits<double>::min();
    const double range = upper[j] / rounding - lower[j] / rounding;
    scales.push_back({rounding, std::min(range, noise[j] / rounding), range});
  }
  return scales;
}

}  // namespace

ErrorEstimate::ErrorEstimate(const Surface& surface, const std::function<Samples()>& own_rows,
                             MatrixView saved) {
  const Index targets = surface.gains().columns();
  if (saved.rows() == targets && saved.columns() == size_of(SavedModel())) {
    for (Index j = 0; j < targets; ++j) {
      SavedModel numbers;
      std::ranges::copy(saved.row(j), numbers.begin());
      models_.push_back(std::bit_cast<ErrorModel>(numbers));
    }
    if (std::ranges::all_of(models_, &ErrorModel::is_sound)) return;
  }
  const Samples rows = own_rows();
  const Outcomes outcomes = run_trials(surface, rows);
  if (outcomes.clues.rows() == 0)
    throw bad_input("the samples are too few to estimate errors from");
  const TrialPlaces trials(outcomes.clues, surface.samples().total_points());
  const std::vector<TargetScales> scales = scales_of(surface.samples(), rows);
  models_.assign(targets, {});
  parallel_for(targets, [&](Index j, int) {
    if (!surface.gaps().empty() && surface.gaps()[j].most != Effort::mend) return;
    // One target's columns are copied together, since they are read several times.
    Matrix clues(outcomes.clues.rows(), clue::column(1));
    std::vector<double> errors(clues.rows());
    for (Index i = 0; i < clues.rows(); ++i) {
      const double* all = outcomes.clues.row(i).data();
      std::copy_n(all + clue::column(j), clue::sizes,
                  std::copy_n(all, clue::lengths, &clues(i, 0)));
      errors[i] = outcomes.errors(i, j);
    }
    models_[j] = ErrorModel(trials, clues, errors, scales[j], outcomes.floors[j],
                            traits_of(surface.options().basis).estimator != nullptr);
  });
}

ErrorEstimate::~ErrorEstimate() = default;

bool ErrorEstimate::serves(Index target) const { return models_[target].serves(); }

Matrix ErrorEstimate::calibration() const {
  Matrix saved(0, size_of(SavedModel()));
  for (const ErrorModel& model : models_) saved.append(std::bit_cast<SavedModel>(model));
  return saved;
}

void ErrorEstimate::ask_for(bool means, Surface::Request& request) const {
  const Index targets = size_of(models_);
  request.clue_columns = means ? 2 * targets : targets;
  request.read_clues = [=, this](std::span<const std::uint32_t> rows, MatrixView clues,
                                 Matrix& read) {
    for (Index first = 0; first < clues.rows(); first += rows_at_once) {
      const MatrixView block = clues.slice(first, std::min(rows_at_once, clues.rows() - first));
      for (Index j = 0; j < targets; ++j) {
        if (models_[j].serves())
          find_sizes(models_[j].law(), {block, j, rows.subspan(first), read, means});
      }
    }
  };
}

std::vector<double> ErrorEstimate::expected_rmse(const Surface& surface, MatrixView queries,
                                                 GapRequest* gaps) const {
  const Index targets = size_of(models_);
  Surface::Request request{{surface.options().outside}};
  request.gaps = gaps;
  ask_for(true, request);
  static_cast<void>(surface.predict(queries, request));
  std::vector<ErrorModel::Census> sums(targets);
  for (Index i = 0; i < queries.rows(); ++i) {
    for (Index j = 0; j < targets; ++j) {
      if (std::isnan(request.read(i, j))) continue;
      models_[j].count(request.read(i, j), request.read(i, targets + j), sums[j]);
    }
  }
  std::vector<double> errors;
  for (Index j = 0; j < targets; ++j) {
    surface.samples().communicator().sum_each(sums[j].places);
    surface.samples().communicator().sum_each(sums[j].squares);
    errors.push_back(models_[j].expected_rmse(sums[j]));
  }
  return errors;
}

}  // namespace barynet
