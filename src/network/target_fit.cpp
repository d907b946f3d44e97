#include "target_fit.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/parallel/decomposition.hpp"
#include "example_solver.hpp"

namespace barynet {
namespace {

/// Brings a target's range to [−1, 1], so that one tolerance suits values of any size.
struct TargetScale {
  double middle;
  double radius;

  [[nodiscard]] double to_unit(double value) const {
    return radius > 0 ? (value - middle) / radius : 0;
  }
  [[nodiscard]] double to_user(double unit) const { return middle + radius * unit; }
};

std::vector<TargetScale> target_scales(const Communicator& communicator, MatrixView values) {
  const Box range = global_box(communicator, values);
  std::vector<TargetScale> scales;
  for (Index j = 0; j < values.columns(); ++j) {
    scales.push_back(
        {std::midpoint(range.lower[j], range.upper[j]), range.upper[j] / 2 - range.lower[j] / 2});
  }
  return scales;
}

/// Consecutive targets that are trained as one problem.
struct TargetBatch {
  const ExampleMatrix& phi;
  Index first;
  std::span<const TargetScale> scales;

  [[nodiscard]] Matrix targets(MatrixView values) const {
    Matrix scaled(size_of(phi.examples()), size_of(scales));
    for (Index row = 0; row < scaled.rows(); ++row) {
      const double* given = values.row(phi.examples()[row]).data() + first;
      for (Index j = 0; j < size_of(scales); ++j)
        scaled(row, j) = phi.row_factor(row) * scales[j].to_unit(given[j]);
    }
    return scaled;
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

void fit_targets(const ExampleMatrix& phi, MatrixView values, FitProgress& progress, Index group,
                 Reporter& reporter) {
  const std::vector<TargetScale> scales = target_scales(phi.communicator(), values);
  GroupProgress& state = progress.group(group);
  // A vector has an entry for each example and target, and PETSc's indices may have 32 bits.
  const Index longest =
      std::max(phi.communicator().sum(size_of(phi.examples())), size_of(phi.channels()));
  const Index width = std::min<Index>(values.columns(), PETSC_MAX_INT / longest);
  for (Index first = 0; first < values.columns(); first += width) {
    const TargetBatch batch{
        phi, first, std::span(scales).subspan(first, std::min(width, size_of(scales) - first))};
    ExampleLoss loss(phi, batch.targets(values));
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
