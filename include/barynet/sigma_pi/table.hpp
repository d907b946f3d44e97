#pragma once

#include <span>
#include <string>
#include <vector>

#include "barynet/core/matrix.hpp"

namespace barynet::sigma_pi {

struct Column {
  std::string name;
  /// Without repeats. Their order settles ties. A column that has none holds numbers.
  std::vector<std::string> categories;

  [[nodiscard]] bool is_text() const { return !categories.empty(); }
  bool operator==(const Column&) const = default;
};

/// A cell of a text column holds its category's position in the list, or this.
inline constexpr double unseen_category = -1;

/// The rows to learn from. NaN marks a missing cell, which is a category of its own. A target with
/// categories holds class labels; rows without a target are left out.
struct Samples {
  std::span<const Column> inputs;
  MatrixView cells;  ///< rows × inputs
  Column target;
  std::vector<double> targets;
};

/// The fold, from 0, of each row. Every fold gets an even share of each class, or of each range of
/// a numeric target. The split depends on the rows' contents and not on their order.
[[nodiscard]] std::vector<Index> stratified_folds(const Samples& samples, Index folds);

}  // namespace barynet::sigma_pi
