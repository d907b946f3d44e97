#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// `count` rows from `first`, `stride` apart.
struct Rows {
  Index first = 0;
  Index count = 0;
  Index stride = 1;

  /// Those from position `begin` up to `end`.
  [[nodiscard]] Rows part(Index begin, Index end) const {
    return {first + begin * stride, end - begin, stride};
  }
};

/// Rows of text cells.
class TextCells {
 public:
  explicit TextCells(Index columns = 0) : columns_(columns) {}

  /// Appends the next cell, in row order.
  void push_back(std::string_view cell) {
    text_ += cell;
    starts_.push_back(size_of(text_));
  }
  void append(const TextCells& below) {
    for (Index k = 1; k < size_of(below.starts_); ++k) {
      starts_.push_back(size_of(text_) + below.starts_[k]);
    }
    text_ += below.text_;
  }
  [[nodiscard]] Index rows() const { return columns_ > 0 ? (size_of(starts_) - 1) / columns_ : 0; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] std::string_view operator()(Index i, Index j) const {
    const Index cell = i * columns_ + j;
    return std::string_view(text_).substr(starts_[cell], starts_[cell + 1] - starts_[cell]);
  }

 private:
  std::string text_;
  std::vector<Index> starts_{0};
  Index columns_;
};

}  // namespace barynet
