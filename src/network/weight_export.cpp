#include "weight_export.hpp"

namespace barynet {

WeightExport::WeightExport(const DistributedSamples& samples, const SampleRows& rows,
                           MatrixView row_weights)
    : samples_(samples), rows_(samples.to_owners().forward<Index>(rows.all())) {
  if (row_weights.columns() > 0) row_weights_ = samples.to_owners().forward(row_weights.flat());
}

void WeightExport::append_terms(Slot owned, Buffer<Term>& terms) const {
  const KdTree& tree = samples_.index().tree();
  const auto repeats = tree.repeats_of(owned);
  const auto weight = [&](Index row) { return row_weights_.empty() ? 1 : row_weights_[row]; };
  double total = weight(tree.rows[owned]);
  for (const auto& repeat : repeats) total += weight(repeat.row);
  terms.push_back({rows_[tree.rows[owned]], weight(tree.rows[owned]) / total});
  for (const auto& repeat : repeats)
    terms.push_back({rows_[repeat.row], weight(repeat.row) / total});
}

void WeightExport::add(const SparseWeights& piece) {
  std::vector<Slot> foreign;
  for (const Slot slot : piece.slots) {
    if (!samples_.owns(slot)) foreign.push_back(slot);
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

  Buffer<Term> own;
  for (Index i = 0; i < size_of(piece.slots); ++i) {
    if (piece.weights[i] == 0) continue;
    const Slot slot = piece.slots[i];
    own.clear();
    if (samples_.owns(slot)) append_terms(slot, own);
    const std::span<const Term> terms =
        own.empty() ? replies.row(std::ranges::lower_bound(foreign, slot) - foreign.begin()) : own;
    for (const auto [row, share] : terms) {
      entries_.emplace_back(piece.queries[i / piece.width], Term{row, share * piece.weights[i]});
    }
  }
}

SampleWeights WeightExport::finish(const Route& route, Index queries) {
  Route::Lists<Term> lists{Buffer<Index>(route.arrivals() + 2, 0), Buffer<Term>(entries_.size())};
  for (const auto& entry : entries_) ++lists.starts[entry.first + 2];
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  for (const auto& [query, term] : entries_) lists.items[lists.starts[query + 1]++] = term;
  lists.starts.pop_back();
  entries_ = {};
  lists = route.backward(std::move(lists), queries);

  SampleWeights weights{{}, Buffer<Index>(1, 0), {}, {}};
  for (Index i = 0; i < queries; ++i) {
    const auto terms = std::span(lists.items).subspan(lists.starts[i], lists.row(i).size());
    std::ranges::sort(terms, {}, &Term::row);
    for (Index k = 0; k < size_of(terms); ++k) {
      if (k > 0 && terms[k].row == terms[k - 1].row) {
        weights.data.back() += terms[k].weight;
      } else {
        weights.indices.push_back(terms[k].row);
        weights.data.push_back(terms[k].weight);
      }
    }
    weights.indptr.push_back(size_of(weights.indices));
  }
  return weights;
}

}  // namespace barynet
