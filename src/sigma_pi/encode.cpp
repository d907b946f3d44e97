#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "features.hpp"

namespace barynet::sigma_pi {
namespace {

template <class Test>
Word word_of(std::span<const double> cells, Test test) {
  Word word = 0;
  for (Index i = 0; i < size_of(cells); ++i) word |= static_cast<Word>(test(cells[i])) << i;
  return word;
}

Word word_of(std::span<const double> cells, const Feature& feature) {
  const double value = feature.value;
  if (feature.kind == Feature::Kind::equals)
    return word_of(cells, [=](double x) { return x == value; });
  if (feature.kind == Feature::Kind::above)
    return word_of(cells, [=](double x) { return x > value; });
  return word_of(cells, [](double x) { return std::isnan(x); });
}

std::vector<double> ring_elements(const Model& model, MatrixView cells, std::span<const Index> rows,
                                  Index column) {
  return with_ring(model, [&](const auto& ring) {
    std::vector<double> elements;
    for (const Index row : rows) {
      const double cell = cells(row, column);
      const auto element = ring.element(std::isnan(cell) ? 0 : cell);
      if (!element) {
        throw RowsError({row}, fmt::format("{} in column \"{}\" is not in the ring", cell,
                                           model.inputs[column].name));
      }
      elements.push_back(*element);
    }
    return elements;
  });
}

}  // namespace

Inputs<double> encode(const Model& model, MatrixView cells, std::span<const Index> rows) {
  Inputs<double> inputs(BitTable(size_of(rows), size_of(model.features)));
  Matrix by_column(cells.columns(), word_bits);
  for (Index first = 0; first < size_of(rows); first += word_bits) {
    const Index count = std::min(word_bits, size_of(rows) - first);
    for (Index i = 0; i < count; ++i) {
      const auto row = cells.row(rows[first + i]);
      for (Index j = 0; j < size_of(row); ++j) by_column(j, i) = row[j];
    }
    for (Index k = 0; k < inputs.columns(); ++k) {
      const Feature& feature = model.features[k];
      if (feature.kind == Feature::Kind::number) continue;
      inputs.support.column(k)[first / word_bits] =
          word_of(by_column.row(feature.column).first(count), feature);
    }
  }
  for (Index k = 0; k < inputs.columns(); ++k) {
    const Feature& feature = model.features[k];
    if (feature.kind != Feature::Kind::number) continue;
    inputs.assign(k, ring_elements(model, cells, rows, feature.column));
  }
  return inputs;
}

}  // namespace barynet::sigma_pi
