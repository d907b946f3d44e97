#pragma once

#include <muParser.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// Expressions in x1..xd, with commas between them.
class Formula {
 public:
  Formula(const std::string& text, std::optional<Index> dimension);
  Formula(const Formula&) = delete;  // The parser points into variables_.
  Formula& operator=(const Formula&) = delete;

  [[nodiscard]] Index dimension() const { return size_of(variables_); }
  [[nodiscard]] Index targets() const { return parser_.GetNumResults(); }
  void evaluate(std::span<const double> point, std::span<double> values);

 private:
  void define_variables(const std::string& text, std::optional<Index> dimension);

  mu::Parser parser_;
  std::vector<double> variables_;
};

}  // namespace barynet
