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
  if (const Index rows = communicator.sum(design_.rows()); rows > PETSC_MAX_INT) {
    throw bad_input(fmt::format("{} examples need a PETSc built with 64-bit indices", rows));
  }
  communicator.max_each(problem.touches);
  communicator.sum_each(problem.masses);
  drop_untouched_channels(problem.touches);
  own_columns_ = even_share(size_of(channels_), communicator.rank(), communicator.size());
  scale_columns(problem.masses);
  assemble();
}

void ExampleMatrix::drop_untouched_channels(std::span<const double> touches) {
  const Index channels = size_of(touches);
  std::vector<PetscInt> numbers(channels, -1);
  for (Index channel = 0; channel < channels; ++channel) {
    if (touches[channel] < faintest_touch) continue;
    numbers[channel] = static_cast<PetscInt>(channels_.size());
    channels_.push_back(channel);
  }
  if (size_of(channels_) == channels) return;
  PetscInt kept = 0;
  for (Index row = 0, k = 0; row < design_.rows(); ++row) {
    for (; k < design_.starts[row + 1]; ++k) {
      if (numbers[design_.columns[k]] < 0) continue;
      design_.entries[kept] = design_.entries[k];
      design_.columns[kept++] = numbers[design_.columns[k]];
    }
    design_.starts[row + 1] = kept;
  }
}

void ExampleMatrix::scale_columns(std::span<const double> masses) {
  for (const Index channel : channels_)
    root_masses_.push_back(std::sqrt(std::max(masses[channel], 0x1p-1000)));
  for (Index k = 0; k < design_.starts.back(); ++k)
    design_.entries[k] /= root_masses_[design_.columns[k]];
}

void ExampleMatrix::assemble() {
  const auto rows = static_cast<PetscInt>(design_.rows());
  const auto columns = static_cast<PetscInt>(own_columns_.count);
  double products = 0;
  for (Index row = 0; row < rows; ++row) {
    const double length = design_.starts[row + 1] - design_.starts[row];
    products += length * length;
  }
  const double entries = communicator_.sum(static_cast<double>(design_.starts.back()));
  const auto channels = static_cast<double>(channels_.size());
  const bool sparse_enough =
      std::min(communicator_.sum(products), channels * channels) <= most_gram_growth * entries;

  if (communicator_.size() == 1) {
    // This one takes the arrays as they are.
    check(MatCreateSeqAIJWithArrays(communicator_.handle(), rows, columns, design_.starts.data(),
                                    design_.columns.data(), design_.entries.data(), matrix_.out()));
  } else {
    check(MatCreateMPIAIJWithArrays(communicator_.handle(), rows, columns, PETSC_DETERMINE,
                                    PETSC_DETERMINE, design_.starts.data(), design_.columns.data(),
                                    design_.entries.data(), matrix_.out()));
    design_.columns = Buffer<PetscInt>();
    design_.entries = Buffer<double>();
  }
  if (!sparse_enough) return;
  check(MatTransposeMatMult(matrix_, matrix_, MAT_INITIAL_MATRIX, PETSC_DEFAULT, gram_.out()));
  check(MatSetOption(gram_, MAT_SYMMETRIC, PETSC_TRUE));
}

}  // namespace barynet
