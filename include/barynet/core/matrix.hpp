#pragma once

#include <cassert>
#include <limits>
#include <span>
#include <utility>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// Marks a missing value.
inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Rows of doubles that someone else owns, one row after another.
class MatrixView {
 public:
  MatrixView() = default;
  MatrixView(const double* data, Index rows, Index columns)
      : data_(data), rows_(rows), columns_(columns) {}
  MatrixView(std::span<const double> data, Index columns)
      : MatrixView(data.data(), columns > 0 ? size_of(data) / columns : 0, columns) {
    leftover_ = size_of(data) - rows_ * columns_;
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  /// The numbers of a span beyond its last whole row. A collective call refuses them on all ranks.
  [[nodiscard]] Index leftover() const { return leftover_; }
  [[nodiscard]] const double* data() const { return data_; }
  [[nodiscard]] std::span<const double> flat() const { return {data_, data_ + rows_ * columns_}; }
  [[nodiscard]] std::span<const double> row(Index i) const { return slice(i, 1).flat(); }
  [[nodiscard]] double operator()(Index i, Index j) const { return data_[i * columns_ + j]; }
  [[nodiscard]] MatrixView slice(Index first, Index count) const {
    assert(first >= 0 && first + count <= rows_);
    return {data_ + first * columns_, count, columns_};
  }

 private:
  const double* data_ = nullptr;
  Index rows_ = 0;
  Index columns_ = 0;
  Index leftover_ = 0;
};

/// Owned rows of doubles. Entries start uninitialised unless a fill is given.
class Matrix {
 public:
  Matrix() = default;
  Matrix(Index rows, Index columns) : data_(rows * columns), rows_(rows), columns_(columns) {}
  Matrix(Index rows, Index columns, double fill)
      : data_(rows * columns, fill), rows_(rows), columns_(columns) {}
  Matrix(Buffer<double> data, Index columns)
      : data_(std::move(data)),
        rows_(columns > 0 ? size_of(data_) / columns : 0),
        columns_(columns) {}
  explicit Matrix(MatrixView view)
      : data_(view.flat().begin(), view.flat().end()),
        rows_(view.rows()),
        columns_(view.columns()) {}

  [[nodiscard]] MatrixView view() const { return {data_.data(), rows_, columns_}; }
  operator MatrixView() const { return view(); }  // NOLINT(google-explicit-constructor)

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] double* data() { return data_.data(); }
  [[nodiscard]] const double* data() const { return data_.data(); }
  [[nodiscard]] std::span<double> flat() { return data_; }
  [[nodiscard]] std::span<const double> flat() const { return data_; }
  [[nodiscard]] std::span<double> row(Index i) { return flat().subspan(i * columns_, columns_); }
  [[nodiscard]] std::span<const double> row(Index i) const { return view().row(i); }
  [[nodiscard]] double& operator()(Index i, Index j) { return data_[i * columns_ + j]; }
  [[nodiscard]] double operator()(Index i, Index j) const { return data_[i * columns_ + j]; }

  [[nodiscard]] Buffer<double> release() && { return std::move(data_); }

  /// Keeps the first rows; new ones are uninitialised.
  void resize_rows(Index rows) {
    data_.resize(rows * columns_);
    rows_ = rows;
  }
  /// Takes a new shape in the same memory. The entries are lost, or all become `fill`.
  void reshape(Index rows, Index columns) {
    data_.clear();
    columns_ = columns;
    resize_rows(rows);
  }
  void reshape(Index rows, Index columns, double fill) {
    data_.assign(rows * columns, fill);
    rows_ = rows;
    columns_ = columns;
  }
  /// Appends whole rows, given flat.
  void append(std::span<const double> values) {
    data_.insert(data_.end(), values.begin(), values.end());
    rows_ = columns_ > 0 ? size_of(data_) / columns_ : rows_ + 1;
  }

 private:
  Buffer<double> data_;
  Index rows_ = 0;
  Index columns_ = 0;
};

/// The rows of `matrix` at `positions`, in that order.
template <class Positions>
[[nodiscard]] Matrix select_rows(MatrixView matrix, const Positions& positions) {
  const Index columns = matrix.columns();
  Matrix selected(size_of(positions), columns);
  double* out = selected.data();
  for (const auto position : positions) {
    for (Index j = 0; j < columns; ++j) *out++ = matrix(position, j);
  }
  return selected;
}

}  // namespace barynet
