#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "barynet/parallel/communicator.hpp"
#include "barynet/sigma_pi/table.hpp"

namespace barynet::sigma_pi {

/// Numbers a column's distinct cells as it meets them, up to a limit.
class CategoryList {
 public:
  explicit CategoryList(Index most) : most_(most) {}

  /// NaN for a missing cell; `unseen_category` for a new one once the list is full.
  double code(std::string_view cell);
  /// Every rank's categories, sorted, each in its commonest spelling. `places` tells where this
  /// rank's codes went. Collective.
  [[nodiscard]] std::vector<std::string> merge(const Communicator& world,
                                               std::vector<double>& places) const;

 private:
  Index most_;
  std::deque<std::string> cells_;  // The keys point into these.
  std::vector<Index> counts_;
  std::unordered_set<std::string> categories_;  // One may have several spellings.
  std::unordered_map<std::string_view, double> codes_;
};

struct CodedColumn {
  std::vector<std::string> categories;
  std::vector<double> codes;  ///< Each cell's position among them, or NaN if it is missing
};

/// A column of text as `Samples` takes it, coded as the program codes a file's.
[[nodiscard]] CodedColumn encode_categories(std::span<const std::string> cells);

/// Finds a query's cell among a model's categories, which must outlive it. A cell that is not
/// there still matches the one category, if any, that is the same number or differs only in case.
class CategoryFinder {
 public:
  explicit CategoryFinder(const std::vector<std::string>& categories);

  /// Its position, NaN if it is missing, or `unseen_category`.
  [[nodiscard]] double code(std::string_view cell) const;

 private:
  std::unordered_map<std::string_view, double> exact_;
  std::unordered_map<std::string, double> loose_;
};

}  // namespace barynet::sigma_pi
