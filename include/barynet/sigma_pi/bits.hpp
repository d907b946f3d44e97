#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "barynet/core/buffer.hpp"

namespace barynet::sigma_pi {

using Word = std::uint64_t;
inline constexpr Index word_bits = 64;
/// Columns are padded to whole strips, which fill the widest vector register.
inline constexpr Index strip_words = 8;
inline constexpr Index strip_bits = strip_words * word_bits;

/// A column or its complement, as 2 × column + (1 for the complement).
using Factor = std::int32_t;
/// The factors of one product: the paper's multi-index.
using MultiIndex = std::vector<Factor>;

[[nodiscard]] constexpr Factor factor_of(Index column, bool complement = false) {
  return static_cast<Factor>(2 * column + (complement ? 1 : 0));
}
[[nodiscard]] constexpr Index column_of(Factor factor) { return factor >> 1; }
[[nodiscard]] constexpr bool is_complement(Factor factor) { return (factor & 1) != 0; }
/// XOR with this turns a word of the factor's column into a word of the factor.
[[nodiscard]] constexpr Word flip_for(Factor factor) {
  return is_complement(factor) ? ~Word{0} : 0;
}

[[nodiscard]] inline bool test_bit(std::span<const Word> words, Index bit) {
  return ((words[bit / word_bits] >> (bit % word_bits)) & 1) != 0;
}
inline void flip_bit(std::span<Word> words, Index bit) {
  words[bit / word_bits] ^= Word{1} << (bit % word_bits);
}

/// A table of bits, each column a bit set over the rows.
class BitTable {
 public:
  BitTable() = default;
  BitTable(Index rows, Index columns)
      : rows_(rows), words_((rows + strip_bits - 1) / strip_bits * strip_words) {
    resize_columns(columns);
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] Index words() const { return words_; }
  [[nodiscard]] std::span<Word> column(Index j) {
    return std::span(bits_).subspan(j * words_, words_);
  }
  [[nodiscard]] std::span<const Word> column(Index j) const {
    return std::span(bits_).subspan(j * words_, words_);
  }
  [[nodiscard]] bool holds(Index row, Factor factor) const {
    return test_bit(column(column_of(factor)), row) != is_complement(factor);
  }
  /// New columns are clear.
  void resize_columns(Index columns) {
    bits_.resize(columns * words_, 0);
    columns_ = columns;
  }
  /// Replaces `rows` by those at which all the factors hold, in rising order.
  void rows_where(std::span<const Factor> factors, std::vector<Index>& rows) const;

 private:
  Index rows_ = 0;
  Index columns_ = 0;
  Index words_ = 0;
  std::vector<Word> bits_;
};

/// The same bits row by row, from which any subset of rows is quickly packed into columns.
class BitRows {
 public:
  explicit BitRows(const BitTable& table);

  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] std::span<const Word> row(Index i) const {
    return std::span(bits_).subspan(i * words_, words_);
  }
  [[nodiscard]] BitTable select(std::span<const Index> rows) const;

 private:
  Index columns_;
  Index words_;
  Buffer<Word> bits_;
};

/// Some rows of a table. Only the strips that hold one are kept, so work shrinks with the set.
class RowSet {
 public:
  RowSet() = default;
  /// The rows whose bits are set in a mask as long as a column.
  explicit RowSet(std::span<const Word> mask);

  [[nodiscard]] Index size() const { return size_; }
  /// The rows of every `step`-th strip, in rising order.
  [[nodiscard]] std::vector<Index> list(Index step = 1) const;
  /// Keeps the rows at which the factor holds.
  void narrow(const BitTable& table, Factor factor);
  /// Whether all the factors hold at some row.
  [[nodiscard]] bool meets(const BitTable& table, std::span<const Factor> factors) const;
  /// Counts, for each of `columns`, the rows where it is set, looking at every `step`-th strip.
  /// Returns the number of rows looked at.
  Index count(const BitTable& table, std::span<const Index> columns, std::span<Index> ones,
              Index step = 1) const;

 private:
  std::vector<Index> starts_;  // Each strip's first word in a column
  Buffer<Word> masks_;
  Index size_ = 0;
};

}  // namespace barynet::sigma_pi
