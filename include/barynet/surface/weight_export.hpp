#pragma once

#include "barynet/core/samples.hpp"
#include "barynet/parallel/distributed_samples.hpp"
#include "barynet/surface/weight_sums.hpp"

namespace barynet {

/// Restates weights on slots as weights on the rows of the user's samples. A merged point's weight
/// is shared among its rows, in proportion to their `row_weights` if those are given.
class WeightExport {
 public:
  /// Collective.
  WeightExport(const DistributedSamples& samples, const SampleRows& rows,
               MatrixView row_weights = {});

  /// Each query comes once. Collective.
  void add(std::span<const WeightRows> parts);

  /// The weights of the `queries` rows that `route` brought, back on their own ranks. Collective.
  [[nodiscard]] SampleWeights finish(const Route& route, Index queries);

 private:
  struct Term {
    Index row;
    double weight;
  };
  struct Chunk {
    Buffer<std::uint32_t> queries;
    Route::Lists<Term> lists;
  };
  /// Calls `put(place, term)` for each term, and returns where the queries' runs of places start.
  template <class Put>
  Buffer<Index> in_order(Index queries, const Put& put);
  void append_terms(Slot owned, Buffer<Term>& terms) const;

  const DistributedSamples& samples_;
  Buffer<Index> rows_;          // Of the rows that this rank owns
  Buffer<double> row_weights_;  // Likewise
  std::vector<Chunk> chunks_;   // One list that grew would be copied many times
};

}  // namespace barynet
