#pragma once

#include <vector>

#include "design.hpp"

namespace barynet {

/// Φᵀ[Φ t] for some rows of Φ and their targets t. It is sparse, and a sum of small dense blocks.
///
/// Where the examples leave channels undetermined, the solver would fit the sums' rounding errors.
/// So no block may sum over `most_block_rows` rows, and blocks are added with compensation.
class GramMatrix {
 public:
  static constexpr Index most_block_rows = 128;

  GramMatrix() = default;
  GramMatrix(Index channels, Index targets)
      : targets_(targets), rows_(channels), places_(channels + targets, 0) {}

  [[nodiscard]] Index channels() const { return size_of(rows_); }

  /// Adds a block whose rows are `stride` apart, with a column for each of its channels and then
  /// for each target. Only its upper triangle is read. A channel may be listed again, with zeros.
  void add_block(std::span<const Slot> channels, const double* upper, Index stride);
  /// Adds these rows, whose slots are channels, each with its share of the loss.
  void add_rows(const WeightRows& rows, MatrixView targets, std::span<const double> shares);

  /// These channels' rows of ΦᵀΦ, and of Φᵀt.
  [[nodiscard]] std::pair<Design, Matrix> rows_of(std::span<const Index> chosen) const;

  /// Row, column and value of each entry, in turn.
  [[nodiscard]] Buffer<double> triples() const;
  void add_triples(std::span<const double> triples);

 private:
  struct Entry {
    Slot column;
    float excess;  // What rounding has added to the value
    double value;

    void add(double addend) {
      const double corrected = addend - excess;
      const double sum = value + corrected;
      excess = static_cast<float>((sum - value) - corrected);
      value = sum;
    }
  };

  Index gather_block(const WeightRows& rows, Index first);

  Index targets_ = 0;
  std::vector<std::vector<Entry>> rows_;
  std::vector<std::uint32_t> places_;  // Of each column, from 1, in the block at hand; or 0
  std::vector<Slot> block_channels_;
  std::vector<double> line_;
  Matrix block_;
  Matrix products_;
};

}  // namespace barynet
