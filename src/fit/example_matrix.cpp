#include "example_matrix.hpp"

#include <fmt/format.h>

#include <cmath>

namespace barynet {
namespace {

// A smaller weight may be rounding alone, from an example on a face opposite the channel.
constexpr double faintest_touch = 1e-7;
// ΦᵀΦ has at most this many entries for each of Φ's, or it is not formed.
constexpr double most_gram_growth = 8;

}  // namespace

ExampleMatrix::ExampleMatrix(const Communicator& communicator, LeastSquares& problem)
    : communicator_(communicator), design_(std::move(problem.rows)) {
  communicator.max_each(problem.touches);
  communicator.sum_each(problem.masses);
  for (Index channel = 0; channel < size_of(problem.touches); ++channel) {
    if (problem.touches[channel] < faintest_touch) continue;
    channels_.push_back(channel);
    root_masses_.push_back(std::sqrt(std::max(problem.masses[channel], 0x1p-1000)));
  }
  own_columns_ = even_share(size_of(channels_), communicator.rank(), communicator.size());
  const bool summed = problem.is_summed();
  if (summed) {
    communicator.together(
        [&] { std::tie(design_, problem.targets) = problem.gram.rows_of(channels_); });
    problem.gram = GramMatrix();
  }
  scale_columns(size_of(problem.touches));
  summed ? assemble_sums(problem.targets) : assemble_rows();
}

/// Also drops those of untouched channels.
void ExampleMatrix::scale_columns(Index all_channels) {
  std::vector<PetscInt> numbers(all_channels, -1);
  for (Index k = 0; k < size_of(channels_); ++k) numbers[channels_[k]] = static_cast<PetscInt>(k);
  PetscInt kept = 0;
  for (Index row = 0, k = 0; row < design_.rows(); ++row) {
    for (; k < design_.starts[row + 1]; ++k) {
      const PetscInt column = numbers[design_.columns[k]];
      if (column < 0) continue;
      design_.entries[kept] = design_.entries[k] / root_masses_[column];
      design_.columns[kept++] = column;
    }
    design_.starts[row + 1] = kept;
  }
}

void ExampleMatrix::assemble_rows() {
  if (const Index rows = communicator_.sum(design_.rows()); rows > PETSC_MAX_INT) {
    throw bad_input(fmt::format("{} examples need a PETSc built with 64-bit indices", rows));
  }
  const auto rows = static_cast<PetscInt>(design_.rows());
  const auto columns = static_cast<PetscInt>(own_columns_.count);
  double products = 0;
  for (Index row = 0; row < rows; ++row) {
    const double length = design_.starts[row + 1] - design_.starts[row];
    products += length * length;
  }
  const double entries = communicator_.sum(static_cast<double>(design_.starts.back()));

  if (communicator_.size() == 1) {
    // This one takes the arrays as they are.
    check(MatCreateSeqAIJWithArrays(mpi_handle(communicator_), rows, columns, design_.starts.data(),
                                    design_.columns.data(), design_.entries.data(), matrix_.out()));
  } else {
    check(MatCreateMPIAIJWithArrays(mpi_handle(communicator_), rows, columns, PETSC_DETERMINE,
                                    PETSC_DETERMINE, design_.starts.data(), design_.columns.data(),
                                    design_.entries.data(), matrix_.out()));
    design_ = {};
  }
  if (communicator_.sum(products) > most_gram_growth * entries) return;
  check(MatTransposeMatMult(matrix_, matrix_, MAT_INITIAL_MATRIX, PETSC_DEFAULT, gram_.out()));
  check(MatSetOption(gram_, MAT_SYMMETRIC, PETSC_TRUE));
}

void ExampleMatrix::assemble_sums(Matrix& moments) {
  communicator_.sum_each(moments.flat());
  moments = Matrix(moments.view().slice(own_columns_.first, own_columns_.count));
  for (Index i = 0; i < moments.rows(); ++i) {
    for (double& moment : moments.row(i)) moment /= root_masses()[i];
  }
  for (Index row = 0; row < design_.rows(); ++row) {
    for (Index k = design_.starts[row]; k < design_.starts[row + 1]; ++k)
      design_.entries[k] /= root_masses_[row];
  }
  const auto all = static_cast<PetscInt>(channels_.size());
  const auto own = static_cast<PetscInt>(own_columns_.count);
  {
    OwnedMat part;
    check(MatCreateSeqAIJWithArrays(
        communicator_.size() == 1 ? mpi_handle(communicator_) : MPI_COMM_SELF, all, all,
        design_.starts.data(), design_.columns.data(), design_.entries.data(), part.out()));
    check(MatCreateMPIAIJSumSeqAIJ(mpi_handle(communicator_), part, own, own, MAT_INITIAL_MATRIX,
                                   gram_.out()));
  }
  design_ = {};
  check(MatSetOption(gram_, MAT_SYMMETRIC, PETSC_TRUE));
}

}  // namespace barynet
