#include "categories.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "barynet/io/text.hpp"
#include "barynet/sigma_pi/table.hpp"

namespace barynet::sigma_pi {
namespace {

// Fewer spellings than among numbers, since "none" and "Na" are good categories.
bool is_missing_category(std::string_view cell) {
  constexpr std::array<std::string_view, 7> spellings{"", "?", "NA", "NaN", "nan", "N/A", "#N/A"};
  return std::ranges::find(spellings, cell) != spellings.end();
}

std::string loose_spelling(std::string_view cell) {
  const auto number = parse_number(cell);
  return number ? fmt::to_string(*number + 0.0) : lowercase(cell);
}

}  // namespace

double CategoryList::code(std::string_view cell) {
  if (const auto known = codes_.find(cell); known != codes_.end()) return known->second;
  if (is_missing_category(cell)) return missing;
  if (size_of(cells_) == most_) return unseen_category;
  const auto code = static_cast<double>(cells_.size());
  return codes_[cells_.emplace_back(cell)] = code;
}

std::vector<std::string> CategoryList::merge(const Communicator& world,
                                             std::vector<double>& places) const {
  const std::vector<char> own =
      zero_terminated(std::vector<std::string>(cells_.begin(), cells_.end()));
  std::vector<std::string> all = split_at_zeros(world.all_gather<char>(own).items);
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  places.clear();
  for (const std::string& cell : cells_) {
    places.push_back(static_cast<double>(std::ranges::lower_bound(all, cell) - all.begin()));
  }
  return all;
}

CategoryFinder::CategoryFinder(const std::vector<std::string>& categories) {
  for (Index k = 0; k < size_of(categories); ++k) {
    exact_[categories[k]] = static_cast<double>(k);
    const auto [entry, fresh] = loose_.emplace(loose_spelling(categories[k]), k);
    if (!fresh) entry->second = unseen_category;
  }
}

double CategoryFinder::code(std::string_view cell) const {
  if (const auto known = exact_.find(cell); known != exact_.end()) return known->second;
  if (is_missing_category(cell)) return missing;
  const auto similar = loose_.find(loose_spelling(cell));
  return similar == loose_.end() ? unseen_category : similar->second;
}

}  // namespace barynet::sigma_pi
