#include "barynet/surface/weight_export.hpp"

namespace barynet {

WeightExport::WeightExport(const DistributedSamples& samples, const SampleRows& rows,
                           MatrixView row_weights)
    : samples_(samples), rows_(samples.to_owners().forward<Index>(rows.all())) {
  if (row_weights.columns() > 0) row_weights_ = samples.to_owners().forward(row_weights.flat());
}

void WeightExport::append_terms(Slot owned, Buffer<Term>& terms) const {
  const KdTree& tree = samples_.index().tree();
  if (tree.repeats.empty()) return terms.push_back({rows_[tree.rows[owned]], 1});
  const auto repeats = tree.repeats_of(owned);
  const auto weight = [&](Index row) { return row_weights_.empty() ? 1 : row_weights_[row]; };
  double total = weight(tree.rows[owned]);
  for (const auto& repeat : repeats) total += weight(repeat.row);
  terms.push_back({rows_[tree.rows[owned]], weight(tree.rows[owned]) / total});
  for (const auto& repeat : repeats)
    terms.push_back({rows_[repeat.row], weight(repeat.row) / total});
}

void WeightExport::add(std::span<const WeightRows> parts) {
  std::vector<Slot> foreign;
  for (const WeightRows& rows : parts) {
    std::ranges::copy_if(rows.slots, std::back_inserter(foreign),
                         [&](Slot slot) { return !samples_.owns(slot); });
  }
  std::ranges::sort(foreign);
  foreign.erase(std::unique(foreign.begin(), foreign.end()), foreign.end());
  const auto [route, asked] = samples_.ask_owners(foreign);
  Route::Lists<Term> replies;
  for (const Slot slot : asked) {
    append_terms(slot, replies.items);
    replies.end_row();
  }
  replies = route.backward(std::move(replies), size_of(foreign));

  Buffer<Term>& terms = lists_.items;
  for (const WeightRows& rows : parts) {
    for (Index row = 0; row < rows.rows(); ++row) {
      for (Index k = rows.starts[row]; k < rows.starts[row + 1]; ++k) {
        const Slot slot = rows.slots[k];
        const Index first = size_of(terms);
        if (samples_.owns(slot)) {
          append_terms(slot, terms);
        } else {
          const auto reply = replies.row(std::ranges::lower_bound(foreign, slot) - foreign.begin());
          terms.insert(terms.end(), reply.begin(), reply.end());
        }
        for (Term& term : std::span(terms).subspan(first)) term.weight *= rows.weights[k];
      }
      std::ranges::sort(std::span(terms).subspan(lists_.starts.back()), {}, &Term::row);
      lists_.end_row();
      queries_.push_back(rows.queries[row]);
    }
  }
}

SampleWeights WeightExport::finish(const Route& route, Index queries) {
  Route::Lists<Term> lists{Buffer<Index>(route.arrivals() + 1, 0),
                           Buffer<Term>(lists_.items.size())};
  for (Index i = 0; i < size_of(queries_); ++i)
    lists.starts[queries_[i] + 1] = size_of(lists_.row(i));
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  for (Index i = 0; i < size_of(queries_); ++i)
    std::ranges::copy(lists_.row(i), lists.items.begin() + lists.starts[queries_[i]]);
  lists_ = {};
  lists = route.backward(std::move(lists), queries);

  SampleWeights weights{{}, std::move(lists.starts), {}, {}};
  weights.indices.resize(lists.items.size());
  weights.data.resize(lists.items.size());
  std::ranges::transform(lists.items, weights.indices.begin(), &Term::row);
  std::ranges::transform(lists.items, weights.data.begin(), &Term::weight);
  return weights;
}

}  // namespace barynet
