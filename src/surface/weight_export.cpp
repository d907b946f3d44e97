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
    if (samples_.communicator().size() == 1) break;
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

  const KdTree& tree = samples_.index().tree();
  for (const WeightRows& rows : parts) {
    Route::Lists<Term>& lists = chunks_.emplace_back(Chunk{rows.queries, {}}).lists;
    Buffer<Term>& terms = lists.items;
    terms.reserve(rows.slots.size());
    for (Index row = 0; row < rows.rows(); ++row) {
      for (Index k = rows.starts[row]; k < rows.starts[row + 1]; ++k) {
        const Slot slot = rows.slots[k];
        const bool is_own = samples_.owns(slot);
        if (is_own && tree.repeats.empty()) {
          terms.push_back({rows_[tree.rows[slot]], rows.weights[k]});
          continue;
        }
        const Index first = size_of(terms);
        if (is_own) {
          append_terms(slot, terms);
        } else {
          const auto reply = replies.row(std::ranges::lower_bound(foreign, slot) - foreign.begin());
          terms.insert(terms.end(), reply.begin(), reply.end());
        }
        for (Term& term : std::span(terms).subspan(first)) term.weight *= rows.weights[k];
      }
      std::ranges::sort(std::span(terms).subspan(lists.starts.back()), {}, &Term::row);
      lists.end_row();
    }
  }
}

template <class Put>
Buffer<Index> WeightExport::in_order(Index queries, const Put& put) {
  Buffer<Index> starts(queries + 1, 0);
  for (const auto& [rows, lists] : chunks_) {
    for (Index i = 0; i < size_of(rows); ++i) starts[rows[i] + 1] = size_of(lists.row(i));
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (const auto& [rows, lists] : std::exchange(chunks_, {})) {
    for (Index i = 0; i < size_of(rows); ++i) {
      for (Index place = starts[rows[i]]; const Term& term : lists.row(i)) put(place++, term);
    }
  }
  return starts;
}

SampleWeights WeightExport::finish(const Route& route, Index queries) {
  SampleWeights weights;
  const auto make_room = [&](Index count) {
    weights.indices.resize(count);
    weights.data.resize(count);
  };
  const auto put = [&](Index place, const Term& term) {
    weights.indices[place] = term.row;
    weights.data[place] = term.weight;
  };
  Index count = 0;
  for (const Chunk& chunk : chunks_) count += size_of(chunk.lists.items);
  if (route.is_in_place()) {
    make_room(count);
    weights.indptr = in_order(queries, put);
    return weights;
  }
  Route::Lists<Term> lists{{}, Buffer<Term>(count)};
  lists.starts =
      in_order(route.arrivals(), [&](Index place, const Term& term) { lists.items[place] = term; });
  lists = route.backward(std::move(lists), queries);
  make_room(size_of(lists.items));
  for (Index place = 0; place < size_of(lists.items); ++place) put(place, lists.items[place]);
  weights.indptr = std::move(lists.starts);
  return weights;
}

}  // namespace barynet
