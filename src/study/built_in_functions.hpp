#pragma once

#include <string_view>

#include "barynet/study/grid.hpp"

namespace barynet {

struct BuiltInFunction {
  std::string_view name;
  double (*evaluate)(std::span<const double> x);
  Index usual_dimension;
  bool any_dimension;
  Box bounds;  ///< One range may serve all axes.
};

[[nodiscard]] std::vector<BuiltInFunction> built_in_functions();

}  // namespace barynet
