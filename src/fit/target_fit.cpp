#include "target_fit.hpp"

#include <fmt/format.h>

#include <cmath>

#include "example_solver.hpp"

namespace barynet {
namespace {

/// Consecutive targets that are trained as one problem.
struct TargetBatch {
  const ExampleMatrix& phi;
  Index first;
  std::span<const TargetScale> scales;

  [[nodiscard]] ExampleLoss loss(LeastSquares& problem) const {
    const auto constants = std::span(problem.constants).subspan(first, scales.size());
    const double constant = std::reduce(constants.begin(), constants.end());
    if (size_of(scales) == problem.targets.columns())
      return {phi, std::move(problem.targets), constant};
    Matrix targets(0, size_of(scales));
    for (Index i = 0; i < problem.targets.rows(); ++i)
      targets.append(problem.targets.row(i).subspan(first, scales.size()));
    return {phi, std::move(targets), constant};
  }

  [[nodiscard]] Matrix start(MatrixView fitted) const {
    Matrix own(phi.own_columns().count, size_of(scales));
    for (Index i = 0; i < own.rows(); ++i) {
      for (Index j = 0; j < own.columns(); ++j) {
        const double value = fitted(phi.channels()[phi.own_columns().first + i], first + j);
        own(i, j) = std::isnan(value) ? 0 : scales[j].to_unit(value);
      }
    }
    return own;
  }

  /// Collective.
  void store(MatrixView own, Matrix& fitted) const {
    const Matrix all(phi.communicator().all_gather(own.flat()).items, own.columns());
    for (Index i = 0; i < all.rows(); ++i) {
      for (Index j = 0; j < all.columns(); ++j)
        fitted(phi.channels()[i], first + j) = scales[j].to_user(all(i, j));
    }
  }
};

void judge_values(const ExampleMatrix& phi, MatrixView fitted, std::span<const TargetScale> scales,
                  Reporter& reporter) {
  Index wild = 0;
  for (const Index channel : phi.channels()) {
    double largest = 0;
    for (Index j = 0; j < fitted.columns(); ++j)
      largest = std::max(largest, std::abs(scales[j].to_unit(fitted(channel, j))));
    if (largest == infinity) throw bad_input("a fitted value overflows: scale the targets down");
    wild += largest > 3 ? 1 : 0;
  }
  if (wild == 0) return;
  reporter.note(fmt::format(
      "warning: least squares puts {} channels far outside the values' range, as too few examples "
      "lie near them; use fewer channels",
      wild));
}

}  // namespace

void fit_targets(const Communicator& communicator, LeastSquares problem,
                 std::span<const TargetScale> scales, FitProgress& progress, Index group,
                 Reporter& reporter) {
  reporter.phase("assemble");
  const ExampleMatrix phi(communicator, problem);
  reporter.phase("train");
  GroupProgress& state = progress.group(group);
  const Index targets = size_of(scales);
  if (state.values.rows() == 0) state.values = Matrix(size_of(problem.masses), targets, missing);
  // A vector has an entry for each row and target, and PETSc's indices may have 32 bits.
  const Index longest = std::max(communicator.sum(problem.targets.rows()), size_of(phi.channels()));
  const Index width = std::min<Index>(targets, PETSC_MAX_INT / longest);
  for (Index first = 0; first < targets; first += width) {
    const TargetBatch batch{phi, first, scales.subspan(first, std::min(width, targets - first))};
    ExampleLoss loss = batch.loss(problem);
    loss.set_values(batch.start(state.values));
    const auto keep = [&] { batch.store(loss.values(), state.values); };
    try {
      while (!minimise(
          loss, [&] { return progress.is_due(); }, reporter, state.history)) {
        keep();
        progress.save();
      }
    } catch (const Error& error) {
      // A run with more iterations allowed can then go on from here.
      if (error.fault() == Fault::not_converged) keep(), progress.save();
      throw;
    }
    keep();
  }
  judge_values(phi, state.values, scales, reporter);
}

}  // namespace barynet
