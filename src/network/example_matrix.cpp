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

ExampleMatrix::ExampleMatrix(const Communicator& communicator, Design design, MatrixView weights,
                             Index channels)
    : communicator_(communicator), design_(std::move(design)) {
  if (const Index rows = communicator.sum(design_.rows()); rows > PETSC_MAX_INT) {
    throw bad_input(fmt::format("{} examples need a PETSc built with 64-bit indices", rows));
  }
  weigh_rows(weights);
  drop_untouched_channels(channels);
  own_columns_ = even_share(size_of(channels_), communicator.rank(), communicator.size());
  scale_entries();
  assemble();
}

void ExampleMatrix::weigh_rows(MatrixView weights) {
  even_factor_ = 1 / std::sqrt(static_cast<double>(communicator_.sum(design_.rows())));
  if (weights.columns() == 0) return;
  const auto all = weights.flat();
  const double total = communicator_.sum(std::reduce(all.begin(), all.end()));
  for (const Index example : design_.examples)
    row_factors_.push_back(std::sqrt(all[example] / total));
}

void ExampleMatrix::drop_untouched_channels(Index channels) {
  std::vector<double> touched(channels, 0);
  for (Index k = 0; k < size_of(design_.columns); ++k) {
    if (std::abs(design_.entries[k]) >= faintest_touch) touched[design_.columns[k]] = 1;
  }
  communicator_.max_each(touched);
  std::vector<PetscInt> numbers(channels, -1);
  for (Index channel = 0; channel < channels; ++channel) {
    if (touched[channel] == 0) continue;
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

void ExampleMatrix::scale_entries() {
  const PetscInt* starts = design_.starts.data();
  const PetscInt* columns = design_.columns.data();
  double* entries = design_.entries.data();
  root_masses_.assign(channels_.size(), 0);
  for (Index row = 0; row < design_.rows(); ++row) {
    double size = 0;
    for (Index k = starts[row]; k < starts[row + 1]; ++k) size += std::abs(entries[k]);
    size *= row_factor(row) * row_factor(row);
    for (Index k = starts[row]; k < starts[row + 1]; ++k)
      root_masses_[columns[k]] += size * std::abs(entries[k]);
  }
  communicator_.sum_each(root_masses_);
  std::vector<double> inverses;
  for (double& mass : root_masses_) {
    mass = std::sqrt(std::max(mass, 0x1p-1000));
    inverses.push_back(1 / mass);
  }
  for (Index row = 0; row < design_.rows(); ++row) {
    const double factor = row_factor(row);
    for (Index k = starts[row]; k < starts[row + 1]; ++k)
      entries[k] *= factor * inverses[columns[k]];
  }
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
