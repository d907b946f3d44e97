#include "barynet/io/categories.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "barynet/io/text.hpp"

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

/// Letter case counts only in codes of one or two letters, such as the genotypes AA, Aa and aa.
std::string category_of(std::string_view cell) {
  std::string word = lowercase(cell);
  return word.size() > 2 || word == "no" ? word : std::string(cell);
}

}  // namespace

double CategoryList::code(std::string_view cell) {
  if (const auto known = codes_.find(cell); known != codes_.end()) {
    ++counts_[static_cast<Index>(known->second)];
    return known->second;
  }
  if (is_missing_category(cell)) return missing;
  std::string category = category_of(cell);
  if (size_of(categories_) == most_ && !categories_.contains(category)) return unseen_category;
  categories_.insert(std::move(category));
  const auto code = static_cast<double>(cells_.size());
  counts_.push_back(1);
  return codes_[cells_.emplace_back(cell)] = code;
}

std::vector<std::string> CategoryList::merge(const Communicator& world,
                                             std::vector<double>& places) const {
  const std::vector<char> own =
      zero_terminated(std::vector<std::string>(cells_.begin(), cells_.end()));
  const std::vector<std::string> spellings = split_at_zeros(world.all_gather<char>(own).items);
  const Buffer<Index> counts = world.all_gather<Index>(counts_).items;
  std::map<std::string, std::map<std::string, Index>> uses;
  for (Index k = 0; k < size_of(spellings); ++k)
    uses[category_of(spellings[k])][spellings[k]] += counts[k];
  const auto commonest = [&](const std::string& category) -> const std::string& {
    const auto count = [](const auto& use) { return use.second; };
    return std::ranges::max_element(uses.at(category), {}, count)->first;
  };
  std::vector<std::string> all;
  for (const auto& use : uses) all.push_back(commonest(use.first));
  std::ranges::sort(all);
  places.clear();
  for (const std::string& cell : cells_) {
    const auto place = std::ranges::lower_bound(all, commonest(category_of(cell)));
    places.push_back(static_cast<double>(place - all.begin()));
  }
  return all;
}

CodedColumn encode_categories(std::span<const std::string> cells) {
  CategoryList list(size_of(cells));
  CodedColumn coded;
  for (const std::string& cell : cells) coded.codes.push_back(list.code(cell));
  std::vector<double> places;
  coded.categories = list.merge(Communicator{}, places);
  for (double& code : coded.codes) {
    if (code >= 0) code = places[static_cast<Index>(code)];
  }
  return coded;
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
