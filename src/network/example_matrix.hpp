#pragma once

#include "design.hpp"
#include "petsc.hpp"

namespace barynet {

/// Φ as a distributed PETSc matrix, scaled on both sides. Each row is multiplied by the root of its
/// example's share of the weight, and each column divided by the root of its channel's mass. The
/// eigenvalues of ΦᵀΦ then lie in [0, 1], and near 1 wherever examples are plentiful.
class ExampleMatrix {
 public:
  /// `weights` may have no columns. Collective.
  ExampleMatrix(const Communicator& communicator, Design design, MatrixView weights,
                Index channels);

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] Mat matrix() const { return matrix_; }
  /// ΦᵀΦ, or null where that would cost more than going through Φ each time.
  [[nodiscard]] Mat gram() const { return gram_; }

  /// The example of each of this rank's rows.
  [[nodiscard]] std::span<const Index> examples() const { return design_.examples; }
  [[nodiscard]] double row_factor(Index row) const {
    return row_factors_.empty() ? even_factor_ : row_factors_[row];
  }
  /// The channel of each column. One that no example touches has no column.
  [[nodiscard]] std::span<const Index> channels() const { return channels_; }
  [[nodiscard]] Share own_columns() const { return own_columns_; }
  /// Of this rank's columns.
  [[nodiscard]] std::span<const double> root_masses() const {
    return std::span(root_masses_).subspan(own_columns_.first, own_columns_.count);
  }

 private:
  void weigh_rows(MatrixView weights);
  void drop_untouched_channels(Index channels);
  void scale_entries();
  void assemble();

  Communicator communicator_;
  Design design_;
  double even_factor_ = 0;
  Buffer<double> row_factors_;
  std::vector<Index> channels_;
  std::vector<double> root_masses_;
  Share own_columns_;
  OwnedMat matrix_;
  OwnedMat gram_;
};

}  // namespace barynet
