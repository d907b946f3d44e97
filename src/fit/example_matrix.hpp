#pragma once

#include "least_squares.hpp"
#include "petsc.hpp"

namespace barynet {

/// The rows of the loss as a distributed PETSc matrix Φ, with each column divided by the root of
/// its channel's mass. The eigenvalues of ΦᵀΦ then lie in [0, 1], and above 1 / (d + 2) or so where
/// examples are plentiful.
class ExampleMatrix {
 public:
  /// Takes the problem's rows or its ΦᵀΦ. In the latter case, the problem's targets become Φᵀt at
  /// this rank's columns. Collective.
  ExampleMatrix(const Communicator& communicator, LeastSquares& problem);

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  /// Null if the problem was summed.
  [[nodiscard]] Mat matrix() const { return matrix_; }
  /// ΦᵀΦ, or null where that would cost more than going through Φ each time.
  [[nodiscard]] Mat gram() const { return gram_; }

  /// The channel of each column. One that no example touches has no column.
  [[nodiscard]] std::span<const Index> channels() const { return channels_; }
  [[nodiscard]] Share own_columns() const { return own_columns_; }
  /// Of this rank's columns.
  [[nodiscard]] std::span<const double> root_masses() const {
    return std::span(root_masses_).subspan(own_columns_.first, own_columns_.count);
  }

 private:
  void scale_columns(Index all_channels);
  void assemble_rows();
  void assemble_sums(Matrix& moments);

  Communicator communicator_;
  Design design_;
  std::vector<Index> channels_;
  std::vector<double> root_masses_;
  Share own_columns_;
  OwnedMat matrix_;
  OwnedMat gram_;
};

}  // namespace barynet
