#pragma once

#include "barynet/parallel/distributed_samples.hpp"

namespace barynet {

/// The rows of the user's samples that a network was built from, on this rank.
struct SampleRows {
  Index first = 0;
  Index count = 0;
  Buffer<Index> listed;  ///< If empty, they are the `count` rows from `first`
};

/// Restates weights on slots as weights on the rows of the user's samples. A merged point's weight
/// is shared among its rows.
class WeightExport {
 public:
  /// Collective.
  WeightExport(const DistributedSamples& samples, const SampleRows& rows);

  /// Collective.
  void add(const SparseWeights& piece);

  /// The weights of the `queries` rows that `route` brought, back on their own ranks. Collective.
  [[nodiscard]] SampleWeights finish(const Route& route, Index queries);

 private:
  struct Term {
    Index row;
    double weight;
  };
  void append_terms(Slot owned, Buffer<Term>& terms) const;

  const DistributedSamples& samples_;
  Buffer<Index> rows_;  // Of the rows that this rank owns
  std::vector<std::pair<std::uint32_t, Term>> entries_;
};

}  // namespace barynet
