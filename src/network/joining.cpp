#include "joining.hpp"

#include <algorithm>
#include <numeric>

#include "barynet/surface/gaps.hpp"

namespace barynet {

void join(Prediction part, std::span<const Index> own, Index targets,
          const std::vector<Index>* rows, Prediction& whole) {
  if (rows == nullptr) {
    whole.status.resize(part.status.size(), Status::inside);
    whole.bound.resize(part.bound.size(), 0);
  }
  const Index count = size_of(whole.status);
  const auto place = [&](Index i) { return rows != nullptr ? (*rows)[i] : i; };
  for (const auto member : {&Prediction::values, &Prediction::gradients, &Prediction::interval}) {
    const MatrixView from = part.*member;
    Matrix& to = whole.*member;
    const Index width = from.columns() / size_of(own);
    if (to.columns() == 0) to = Matrix(count, width * targets, missing);
    for (Index i = 0; i < from.rows(); ++i) {
      for (Index k = 0; k < size_of(own); ++k) {
        for (Index j = 0; j < width; ++j) to(place(i), own[k] * width + j) = from(i, k * width + j);
      }
    }
  }
  for (Index i = 0; i < size_of(part.status); ++i) {
    whole.status[place(i)] = worst(whole.status[place(i)], part.status[i]);
    whole.bound[place(i)] = worst_bound(whole.bound[place(i)], part.bound[i]);
  }
  for (SampleWeights& weights : part.weights) {
    if (rows != nullptr) {
      Buffer<Index> starts(count + 1, 0);
      for (Index i = 0; i < size_of(*rows); ++i)
        starts[place(i) + 1] = weights.indptr[i + 1] - weights.indptr[i];
      std::partial_sum(starts.begin(), starts.end(), starts.begin());
      weights.indptr = std::move(starts);
    }
    whole.weights.push_back(std::move(weights));
  }
}

}  // namespace barynet
