#include "barynet/study/function.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "barynet/core/error.hpp"
#include "built_in_functions.hpp"
#include "formula.hpp"

namespace barynet {

Function::Function(const std::string& text, std::optional<Index> dimension) {
  for (const BuiltInFunction& known : built_in_functions()) {
    if (strcasecmp(text.c_str(), std::string(known.name).c_str()) != 0) continue;
    const Index d = dimension.value_or(known.usual_dimension);
    if (d != known.usual_dimension && !known.any_dimension) {
      throw bad_input(fmt::format("{} has dimension {}, not {}", text, known.usual_dimension, d));
    }
    evaluate_ = [f = known.evaluate](auto point, auto values) { values[0] = f(point); };
    bounds_ = known.bounds;
    bounds_.lower.resize(d, known.bounds.lower[0]);
    bounds_.upper.resize(d, known.bounds.upper[0]);
    return;
  }
  const auto formula = std::make_shared<Formula>(text, dimension);
  evaluate_ = [formula](auto point, auto values) { formula->evaluate(point, values); };
  targets_ = formula->targets();
  bounds_ = {std::vector(formula->dimension(), 0.0), std::vector(formula->dimension(), 1.0)};
}

std::vector<std::string> Function::built_in_names() {
  std::vector<std::string> names;
  for (const BuiltInFunction& known : built_in_functions()) names.emplace_back(known.name);
  return names;
}

Matrix Function::operator()(MatrixView points) const {
  Matrix values(points.rows(), targets_);
  for (Index i = 0; i < points.rows(); ++i) {
    evaluate_(points.row(i), values.row(i));
    if (std::ranges::any_of(values.row(i), [](double value) { return std::isinf(value); })) {
      throw bad_input(fmt::format("the function is infinite at ({}): choose other bounds",
                                  fmt::join(points.row(i), ", ")));
    }
  }
  return values;
}

}  // namespace barynet
