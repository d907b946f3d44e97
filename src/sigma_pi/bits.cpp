#include "barynet/sigma_pi/bits.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bits.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace barynet::sigma_pi::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

inline constexpr Index list_slack = 2;

using WordTag = hn::CappedTag<Word, strip_words>;
using Words = hn::Vec<WordTag>;

HWY_INLINE Index word_lanes() { return static_cast<Index>(hn::Lanes(WordTag())); }

// Without a popcount instruction for whole words, counts build up in bytes and are widened seldom.
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_AVX3_DL
HWY_INLINE Words partial_counts(Words bits) { return hn::PopulationCount(bits); }
HWY_INLINE Words widen_counts(Words counts) { return counts; }
#else
using ByteTag = hn::Repartition<std::uint8_t, WordTag>;
HWY_INLINE Words partial_counts(Words bits) {
  return hn::BitCast(WordTag(), hn::PopulationCount(hn::BitCast(ByteTag(), bits)));
}
HWY_INLINE Words widen_counts(Words counts) { return hn::SumsOf8(hn::BitCast(ByteTag(), counts)); }
#endif

HWY_INLINE Index lane_total(Words counts) {
  return static_cast<Index>(hn::GetLane(hn::SumOfLanes(WordTag(), counts)));
}

HWY_INLINE bool any_bit(Words bits) {
  return !hn::AllTrue(WordTag(), hn::Eq(bits, hn::Zero(WordTag())));
}

// Writes the positions of the set bits, from `first`, and may spoil `list_slack` entries after
// them. Writing several whatever their number spares most mispredicted branches.
HWY_INLINE Index* list_bits(Word word, Index first, Index* positions) {
  Index* const end = positions + std::popcount(word);
  do {
    for (Index k = 0; k < list_slack; ++k, word &= word - 1)
      *positions++ = first + std::countr_zero(word);
  } while (word != 0);
  return end;
}

Index list_strips(std::span<const Index> starts, const Word* masks, Index step, Index* rows) {
  Index* end = rows;
  for (Index strip = 0; strip < size_of(starts); strip += step) {
    for (Index k = 0; k < strip_words; ++k)
      end = list_bits(masks[strip * strip_words + k], (starts[strip] + k) * word_bits, end);
  }
  return end - rows;
}

void find_rows(const BitTable& table, std::span<const Factor> factors, std::vector<Index>& rows) {
  constexpr Index chunk = 128;
  const WordTag tag;
  std::array<Word, chunk> found{};
  std::array<Index, chunk> occupied;
  std::array<Index, chunk * word_bits + list_slack> listed;
  for (Index first = 0; first < table.words(); first += chunk) {
    const Index words = std::min(chunk, table.words() - first);
    found.fill(~Word{0});
    for (const Factor factor : factors) {
      const Word* column = &table.column(column_of(factor))[first];
      const Words flip = hn::Set(tag, flip_for(factor));
      for (Index k = 0; k < words; k += word_lanes()) {
        const Words holds = hn::Xor(hn::LoadU(tag, column + k), flip);
        hn::StoreU(hn::And(hn::LoadU(tag, &found[k]), holds), tag, &found[k]);
      }
    }
    // Listing the words that are not zero first spares a mispredicted branch for each.
    Index count = 0;
    for (Index k = 0; k < words; ++k) {
      occupied[count] = k;
      count += found[k] != 0 ? 1 : 0;
    }
    Index* end = listed.data();
    for (const Index k : std::span(occupied).first(count))
      end = list_bits(found[k], (first + k) * word_bits, end);
    rows.insert(rows.end(), listed.data(), end);
  }
}

bool any_row(const BitTable& table, std::span<const Factor> factors, std::span<const Index> starts,
             const Word* masks) {
  const WordTag tag;
  for (const Index start : starts) {
    for (Index k = 0; k < strip_words; k += word_lanes(), masks += word_lanes()) {
      Words bits = hn::LoadU(tag, masks);
      for (const Factor factor : factors) {
        const Words column = hn::LoadU(tag, &table.column(column_of(factor))[start + k]);
        bits = hn::And(bits, hn::Xor(column, hn::Set(tag, flip_for(factor))));
      }
      if (any_bit(bits)) return true;
    }
  }
  return false;
}

// Copies the strips of (from AND column XOR flip) that are not empty. `from` may be `masks`.
Index keep_strips(const Word* from, const Word* column, Word flip, std::vector<Index>& starts,
                  Word* masks) {
  const WordTag tag;
  Words counts = hn::Zero(tag);
  Index kept = 0;
  for (const Index start : starts) {
    Words strip = hn::Zero(tag);
    for (Index k = 0; k < strip_words; k += word_lanes(), from += word_lanes()) {
      const Words holds = hn::Xor(hn::LoadU(tag, column + start + k), hn::Set(tag, flip));
      const Words bits = hn::And(hn::LoadU(tag, from), holds);
      hn::StoreU(bits, tag, masks + kept * strip_words + k);
      strip = hn::Add(strip, partial_counts(bits));
    }
    counts = hn::Add(counts, widen_counts(strip));
    starts[kept] = start;
    kept += any_bit(strip) ? 1 : 0;
  }
  starts.resize(kept);
  return lane_total(counts);
}

// `bits(strip, k)` gives the words to count, from word k of that strip.
template <class Bits>
HWY_INLINE Index count_strips(Index strips, Index step, Bits bits) {
  constexpr Index strips_per_widening = 7;  // Of up to 4 vectors, each adding up to 8 to a byte
  Words counts = hn::Zero(WordTag());
  for (Index strip = 0; strip < strips;) {
    Words partial = hn::Zero(WordTag());
    for (const Index end = std::min(strips, strip + strips_per_widening * step); strip < end;
         strip += step) {
      for (Index k = 0; k < strip_words; k += word_lanes()) {
        partial = hn::Add(partial, partial_counts(bits(strip, k)));
      }
    }
    counts = hn::Add(counts, widen_counts(partial));
  }
  return lane_total(counts);
}

Index count_columns(const BitTable& table, std::span<const Index> columns,
                    std::span<const Index> starts, const Word* masks, Index step, Index* ones) {
  const auto mask = [masks](Index strip, Index k)
                        HWY_ATTR { return hn::LoadU(WordTag(), masks + strip * strip_words + k); };
  for (const Index j : columns) {
    const Word* column = table.column(j).data();
    *ones++ = count_strips(size_of(starts), step, [&](Index strip, Index k) HWY_ATTR {
      return hn::And(mask(strip, k), hn::LoadU(WordTag(), column + starts[strip] + k));
    });
  }
  return count_strips(size_of(starts), step, mask);
}

// Transposes 8 squares of 64 × 64 bits at once. Word i of square k is tile[8 i + k].
void transpose_tile(Word* tile) {
  const WordTag tag;
  Word low = 0x00000000ffffffff;
  for (int half = 32; half > 0; half /= 2, low ^= low << half) {
    for (Index i = 0; i < word_bits; i = (i + half + 1) & ~Index{half}) {
      for (Index k = 0; k < strip_words; k += word_lanes()) {
        Word* upper = tile + i * strip_words + k;
        Word* lower = upper + half * strip_words;
        const Words a = hn::LoadU(tag, upper);
        const Words b = hn::LoadU(tag, lower);
        const Words swapped = hn::And(hn::Xor(hn::ShiftRightSame(a, half), b), hn::Set(tag, low));
        hn::StoreU(hn::Xor(a, hn::ShiftLeftSame(swapped, half)), tag, upper);
        hn::StoreU(hn::Xor(b, swapped), tag, lower);
      }
    }
  }
}

}  // namespace barynet::sigma_pi::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet::sigma_pi {

HWY_EXPORT(find_rows);
HWY_EXPORT(list_strips);
HWY_EXPORT(any_row);
HWY_EXPORT(keep_strips);
HWY_EXPORT(count_columns);
HWY_EXPORT(transpose_tile);

namespace {

using Tile = std::array<Word, strip_bits>;

// Where a tile holds the word of a strip's i-th row.
constexpr std::size_t place_in_tile(std::size_t i) {
  return i % word_bits * strip_words + i / word_bits;
}

}  // namespace

void BitTable::rows_where(std::span<const Factor> factors, std::vector<Index>& rows) const {
  rows.clear();
  HWY_DYNAMIC_DISPATCH(find_rows)(*this, factors, rows);
  while (!rows.empty() && rows.back() >= rows_)
    rows.pop_back();  // Complements hold in the padding.
}

BitRows::BitRows(const BitTable& table)
    : columns_(table.columns()),
      words_((columns_ + word_bits - 1) / word_bits),
      bits_(table.rows() * words_) {
  for (Index first = 0; first < table.rows(); first += strip_bits) {
    for (Index word = 0; word < words_; ++word) {
      Tile tile{};
      for (Index j = 0; j < std::min(word_bits, columns_ - word * word_bits); ++j) {
        std::copy_n(&table.column(word * word_bits + j)[first / word_bits], strip_words,
                    &tile[j * strip_words]);
      }
      HWY_DYNAMIC_DISPATCH(transpose_tile)(tile.data());
      for (Index i = 0; i < std::min(strip_bits, table.rows() - first); ++i) {
        bits_[(first + i) * words_ + word] = tile[place_in_tile(i)];
      }
    }
  }
}

BitTable BitRows::select(std::span<const Index> rows) const {
  BitTable table(size_of(rows), columns_);
  for (Index first = 0; first < table.rows(); first += strip_bits) {
    for (Index word = 0; word < words_; ++word) {
      Tile tile{};
      const Index count = std::min(strip_bits, table.rows() - first);
      const Word* source = bits_.data() + word;
      const Index stride = words_;
      for (Index i = 0; i < count; ++i) tile[place_in_tile(i)] = source[rows[first + i] * stride];
      HWY_DYNAMIC_DISPATCH(transpose_tile)(tile.data());
      for (Index j = 0; j < std::min(word_bits, columns_ - word * word_bits); ++j) {
        std::copy_n(&tile[j * strip_words], strip_words,
                    &table.column(word * word_bits + j)[first / word_bits]);
      }
    }
  }
  return table;
}

RowSet::RowSet(std::span<const Word> mask)
    : starts_(mask.size() / strip_words), masks_(mask.size()) {
  for (Index strip = 0; strip < size_of(starts_); ++strip) starts_[strip] = strip * strip_words;
  size_ = HWY_DYNAMIC_DISPATCH(keep_strips)(mask.data(), mask.data(), 0, starts_, masks_.data());
  masks_.resize(starts_.size() * strip_words);
}

std::vector<Index> RowSet::list(Index step) const {
  std::vector<Index> rows(std::min(size_, (size_of(starts_) / step + 1) * strip_bits) +
                          HWY_NAMESPACE::list_slack);
  rows.resize(HWY_DYNAMIC_DISPATCH(list_strips)(starts_, masks_.data(), step, rows.data()));
  return rows;
}

void RowSet::narrow(const BitTable& table, Factor factor) {
  size_ = HWY_DYNAMIC_DISPATCH(keep_strips)(masks_.data(), table.column(column_of(factor)).data(),
                                            flip_for(factor), starts_, masks_.data());
  masks_.resize(starts_.size() * strip_words);
}

bool RowSet::meets(const BitTable& table, std::span<const Factor> factors) const {
  return HWY_DYNAMIC_DISPATCH(any_row)(table, factors, starts_, masks_.data());
}

Index RowSet::count(const BitTable& table, std::span<const Index> columns, std::span<Index> ones,
                    Index step) const {
  return HWY_DYNAMIC_DISPATCH(count_columns)(table, columns, starts_, masks_.data(), step,
                                             ones.data());
}

}  // namespace barynet::sigma_pi
#endif
