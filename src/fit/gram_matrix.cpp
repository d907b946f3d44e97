#include "gram_matrix.hpp"

#include <cmath>

#include "barynet/surface/vector_math.hpp"

namespace barynet {

void GramMatrix::add_block(std::span<const Slot> channels, const double* upper, Index stride) {
  const Index count = size_of(channels);
  const Index width = count + targets_;
  const auto column = [&](Index k) {
    return k < count ? channels[k] : static_cast<Slot>(size_of(rows_) + k - count);
  };
  for (Index k = 0; k < width; ++k) {
    if (k >= count || upper[k * stride + k] != 0) places_[column(k)] = k + 1;
  }
  line_.resize(width + 1);
  for (Index i = 0; i < count; ++i) {
    for (Index k = 0; k < i; ++k) line_[k + 1] = upper[k * stride + i];
    for (Index k = i; k < width; ++k) line_[k + 1] = upper[i * stride + k];
    std::vector<Entry>& row = rows_[channels[i]];
    for (Entry& entry : row) entry.add(std::exchange(line_[places_[entry.column]], 0));
    for (Index k = 0; k < width; ++k) {
      if (line_[k + 1] != 0 && places_[column(k)] == k + 1)
        row.push_back({column(k), 0, line_[k + 1]});
    }
  }
  for (const Slot channel : channels) places_[channel] = 0;
}

/// Lists the channels of the rows from `first`, for as long as they share most. Returns their end.
Index GramMatrix::gather_block(const WeightRows& rows, Index first) {
  const Index most_channels = 2 * rows.length(first) + 16;
  block_channels_.clear();
  Index row = first;
  for (; row < std::min(rows.rows(), first + most_block_rows); ++row) {
    const Index before = size_of(block_channels_);
    for (const Slot channel : rows.slots_of(row)) {
      if (places_[channel] != 0) continue;
      block_channels_.push_back(channel);
      places_[channel] = block_channels_.size();
    }
    if (size_of(block_channels_) <= most_channels) continue;
    for (const Slot channel : std::span(block_channels_).subspan(before)) places_[channel] = 0;
    block_channels_.resize(before);
    break;
  }
  return row;
}

void GramMatrix::add_rows(const WeightRows& rows, MatrixView targets,
                          std::span<const double> shares) {
  for (Index first = 0, end = 0; first < rows.rows(); first = end) {
    end = gather_block(rows, first);
    const Index count = size_of(block_channels_);
    const Index width = (count + targets_ + product_tile - 1) / product_tile * product_tile;
    block_.reshape(end - first, width, 0);
    for (Index row = first; row < end; ++row) {
      const double root = std::sqrt(shares[row]);
      for (Index k = rows.starts[row]; k < rows.starts[row + 1]; ++k)
        block_(row - first, places_[rows.slots[k]] - 1) = root * rows.weights[k];
      for (Index j = 0; j < targets_; ++j) block_(row - first, count + j) = root * targets(row, j);
    }
    column_products(block_, count, products_);
    add_block(block_channels_, products_.data(), width);
  }
}

std::pair<Design, Matrix> GramMatrix::rows_of(std::span<const Index> chosen) const {
  Design design;
  Matrix moments(size_of(chosen), targets_, 0);
  std::vector<Design::Entry> row;
  for (Index i = 0; i < size_of(chosen); ++i) {
    row.clear();
    for (const Entry& entry : rows_[chosen[i]]) {
      if (entry.column < channels()) {
        row.push_back({entry.column, entry.value});
      } else {
        moments(i, entry.column - channels()) = entry.value;
      }
    }
    design.add_row(row);
  }
  return {std::move(design), std::move(moments)};
}

Buffer<double> GramMatrix::triples() const {
  Buffer<double> triples;
  for (Index i = 0; i < channels(); ++i) {
    for (const auto [column, excess, value] : rows_[i])
      triples.insert(triples.end(), {static_cast<double>(i), static_cast<double>(column), value});
  }
  return triples;
}

void GramMatrix::add_triples(std::span<const double> triples) {
  for (Index k = 0; k < size_of(triples); k += 3) {
    std::vector<Entry>& row = rows_.at(static_cast<Index>(triples[k]));
    const auto column = static_cast<Slot>(triples[k + 1]);
    auto entry = std::ranges::find(row, column, &Entry::column);
    if (entry == row.end()) entry = row.insert(entry, {column, 0, 0});
    entry->add(triples[k + 2]);
  }
}

}  // namespace barynet
