#include "sweep_targets.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/network/channels.hpp"

namespace barynet {

Matrix defined_values(const Study& study, MatrixView points) {
  Matrix values = study.function(points);
  for (Index i = 0; i < values.rows(); ++i) {
    if (!std::isnan(values(i, 0))) continue;
    throw bad_input(fmt::format("the function is undefined at ({}): choose other bounds",
                                fmt::join(points.row(i), ", ")));
  }
  return values;
}

Matrix true_outputs(const Study& study, MatrixView points) {
  Matrix values = defined_values(study, points);
  read_at_time(values.flat(), study.options.time);
  return values;
}

Matrix true_gradients(const Study& study, MatrixView points, MatrixView outputs) {
  constexpr std::array stencil = {4.0, -3.0, 4.0 / 3, -0.25};  // One-sided, of order 4
  Matrix gradients(points.rows(), points.columns(), 0);
  Matrix moved(points);
  std::vector<double> steps(points.rows());
  for (Index j = 0; j < points.columns(); ++j) {
    const double side = study.bounds.upper[j] - study.bounds.lower[j];
    const double middle = study.bounds.lower[j] + side / 2;
    for (Index i = 0; i < points.rows(); ++i) {
      const double x = points(i, j);
      steps[i] = (x + std::copysign(side * 0x1p-16, middle - x)) - x;
    }
    for (double multiple = 1; const double factor : stencil) {
      for (Index i = 0; i < points.rows(); ++i) moved(i, j) = points(i, j) + multiple * steps[i];
      const Matrix there = true_outputs(study, moved);
      for (Index i = 0; i < points.rows(); ++i) {
        gradients(i, j) += factor * (there(i, 0) - outputs(i, 0)) / steps[i];
      }
      ++multiple;
    }
    for (Index i = 0; i < points.rows(); ++i) moved(i, j) = points(i, j);
  }
  return gradients;
}

void set_case_gains(const Communicator& world, const Study& study, const SweepCase& sweep_case,
                    Matrix values, Index column, Matrix& gains) {
  ModelOptions options = study.options;
  options.layers = sweep_case.layers;
  options.coefficients = sweep_case.coefficients;
  targets_to_gains(world, values.flat(), options);
  for (Index i = 0; i < values.rows(); ++i) gains(i, column) = values(i, 0);
}

ModelOptions options_for_gains(const Study& study) {
  ModelOptions options = study.options;
  options.coefficients = Coefficients::trained;
  options.time = 1;
  return options;
}

}  // namespace barynet
