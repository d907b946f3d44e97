#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "dialect.hpp"

namespace barynet {

/// Judges the two kinds of number that may not mean what they say: a code for "no data" such as
/// -9999, and 1.120 where the point may part thousands. The first such cell makes a rank look
/// through the whole table, so that the verdict depends on neither ranks nor row order.
class Doubts {
 public:
  /// Shows each row's cells to a visitor, until that returns false.
  using RowVisitor = std::function<bool(std::span<const std::string_view>)>;
  using Scan = std::function<void(const RowVisitor&)>;

  Doubts(const Dialect& dialect, const ReadingOptions& options, Scan scan);

  /// A quick test, which most cells fail.
  [[nodiscard]] bool may_concern(double value) const {
    return value <= highest_code_ || points_in_doubt_;
  }
  /// Why the cell, which was read as `value`, is refused; or else nothing. Any thread may ask.
  [[nodiscard]] std::string objection(Index column, std::string_view cell, double value);

 private:
  [[nodiscard]] bool stands_alone(Index column, double code) const;
  void survey_points();

  std::mutex judging_;
  const Dialect& dialect_;
  Scan scan_;
  double highest_code_;
  std::set<std::pair<Index, double>> true_values_;  // Codes that proved to be data, by column.
  bool beside_commas_;
  std::atomic<bool> points_in_doubt_;
  std::vector<bool> parts_thousands_;  // By column, once surveyed.
};

}  // namespace barynet
