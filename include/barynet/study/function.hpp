#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barynet/study/grid.hpp"

namespace barynet {

/// A known function to draw samples from.
class Function {
 public:
  /// `text` is a built-in's name, or formulas in x1..xd with commas between them. Without a
  /// dimension, the built-in's usual one or the highest xk gives it.
  Function(const std::string& text, std::optional<Index> dimension);

  [[nodiscard]] static std::vector<std::string> built_in_names();

  [[nodiscard]] Index dimension() const { return bounds_.dimension(); }
  [[nodiscard]] Index targets() const { return targets_; }
  /// A built-in's customary domain, or else the unit cube.
  [[nodiscard]] const Box& bounds() const { return bounds_; }
  /// NaN where the function is undefined. An infinite value is an error.
  [[nodiscard]] Matrix operator()(MatrixView points) const;

 private:
  std::function<void(std::span<const double> point, std::span<double> values)> evaluate_;
  Index targets_ = 1;
  Box bounds_;
};

}  // namespace barynet
