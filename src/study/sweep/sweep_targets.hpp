#pragma once

#include "barynet/study/sweep.hpp"

namespace barynet {

/// The function's values, which must all be defined.
[[nodiscard]] Matrix defined_values(const Study& study, MatrixView points);
/// What the network should give: the function, or its power under a time below 1.
[[nodiscard]] Matrix true_outputs(const Study& study, MatrixView points);
/// Their derivatives along each axis, by differences that stay in the box.
[[nodiscard]] Matrix true_gradients(const Study& study, MatrixView points, MatrixView outputs);

/// Sets a column of `gains` to those of the case's network for these values. Collective.
void set_case_gains(const Communicator& world, const Study& study, const SweepCase& sweep_case,
                    Matrix values, Index column, Matrix& gains);
/// For a model whose targets are gains already, and so must pass through unchanged.
[[nodiscard]] ModelOptions options_for_gains(const Study& study);

}  // namespace barynet
