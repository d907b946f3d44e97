#include "rare_flags.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "barynet/core/hash.hpp"

namespace barynet::sigma_pi {
namespace {

constexpr Index rarity = 64;
// Lists this short are copied whole, whatever their length, which spares a mispredicted branch.
constexpr Index short_list = 4;
constexpr Index fewest_rare = 256;

}  // namespace

RareFlags::RareFlags(const BitTable& flags) {
  std::vector<Index> rare;
  for (Index j = 0; j < flags.columns(); ++j)
    (RowSet(flags.column(j)).size() * rarity <= flags.rows() ? rare : common_).push_back(j);
  if (size_of(rare) < fewest_rare) {
    common_.resize(flags.columns());
    std::iota(common_.begin(), common_.end(), 0);
    return;
  }
  std::vector<Index> rows;
  const auto for_each_one = [&](const auto& visit) {
    for (const Index j : rare) {
      flags.rows_where(MultiIndex{factor_of(j)}, rows);
      for (const Index row : rows) visit(row, static_cast<std::int32_t>(j));
    }
  };
  starts_.resize(flags.rows() + 2);
  for_each_one([&](Index row, std::int32_t) { ++starts_[row + 2]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  columns_.resize(starts_.back());
  for_each_one([&](Index row, std::int32_t column) { columns_[starts_[row + 1]++] = column; });
  columns_.resize(starts_.back() + short_list);
  rare_.assign(rare.begin(), rare.end());
  for (auto& tally : tallies_) tally.resize(flags.columns());
}

void RareFlags::count(std::span<const Index> own, std::span<const Index> others,
                      std::optional<std::uint64_t> key, Buffer<Count>& counts) {
  Index end = 0;
  for (const int side : {0, 1}) {
    const Index first = end;
    for (const Index row : side == 0 ? own : others) {
      const Index length = starts_[row + 1] - starts_[row];
      if (end + length + short_list > size_of(listed_))
        listed_.resize(2 * (end + length + short_list));
      const std::int32_t* list = &columns_[starts_[row]];
      std::memcpy(&listed_[end], list, short_list * sizeof *list);
      if (length > short_list) std::copy_n(list, length, &listed_[end]);
      end += length;
    }
    for (Index k = first; k < end; ++k) ++tallies_[side][listed_[k]];
  }
  const auto columns = end < size_of(rare_) ? std::span(listed_).first(end) : std::span(rare_);
  counts.resize(columns.size());
  Index kept = 0;
  for (const Index column : columns) {
    const Count& count = counts[kept] = {column, std::exchange(tallies_[0][column], 0),
                                         std::exchange(tallies_[1][column], 0)};
    kept += Index{count.own + count.others > 0} & (key ? mix(*key + column) % 2 : 1);
  }
  counts.resize(kept);
}

}  // namespace barynet::sigma_pi
