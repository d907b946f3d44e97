#include "blend.hpp"

#include "local_simplex.hpp"

namespace barynet {

Blend::Blend(const AxisUnits& units, Index reordered, Index held)
    : units_(units),
      reordered_(reordered),
      held_(held),
      width_(size_of(units.stretch) + 1),
      anchors_(0, width_ - 1) {}

void Blend::restart(const Sites& sites) {
  sites_ = &sites;
  for (const Slot slot : anchored_) anchor_of_[slot] = no_anchor;
  anchored_.clear();
  anchors_.resize_rows(0);
  first_terms_.clear();
  row_sites_.clear();
  row_starts_.clear();
  terms_.clear();
}

void Blend::add_row(Index site) {
  row_sites_.push_back(static_cast<std::uint32_t>(site));
  row_starts_.push_back(size_of(terms_));
}

std::uint32_t Blend::add_anchor(std::span<const double> point) {
  anchors_.append(point);
  first_terms_.push_back(no_term);
  return static_cast<std::uint32_t>(first_terms_.size() - 1);
}

void Blend::add_term(std::uint32_t anchor, double share) {
  const auto term = static_cast<std::uint32_t>(terms_.size());
  const auto next = anchor == no_anchor ? no_term : std::exchange(first_terms_[anchor], term);
  terms_.push_back({share, row_sites_.back(), next, false});
}

void Blend::add_term_at_site(double share) {
  add_term(add_anchor(sites_->places.row(row_sites_.back())), share);
}

void Blend::add_term_at_sample(MatrixView points, Slot slot, double share) {
  if (slot >= anchor_of_.size()) anchor_of_.resize(points.rows(), no_anchor);
  if (anchor_of_[slot] == no_anchor) {
    anchor_of_[slot] = add_anchor(points.row(slot));
    anchored_.push_back(slot);
  }
  add_term(anchor_of_[slot], share);
}

template <int D>
std::span<const Slot> Blend::candidates(MatrixView points, std::span<const Slot> near, Index site) {
  if (shares_simplices()) return near;
  const Dimension<D> d(points.columns());
  const double* place = sites_->places.row(site).data();
  order_.clear();
  by_distance_.clear();
  for (const Slot slot : near) {
    if (sites_->excludes(site, points.row(slot))) continue;
    order_.push_back(slot);
    if (size_of(by_distance_) == reordered_) continue;
    by_distance_.emplace_back(squared_distance(points.row(slot).data(), place, d), slot);
  }
  std::ranges::sort(by_distance_, [&](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    return std::ranges::lexicographical_compare(points.row(a.second), points.row(b.second));
  });
  for (Index k = 0; k < size_of(by_distance_); ++k) order_[k] = by_distance_[k].second;
  return order_;
}

template <int D>
void Blend::solve_in(MatrixView points, std::span<const Index> chosen, const Neighbours& near,
                     std::vector<Index>& unsettled) {
  const bool shared = shares_simplices();
  const bool costly = shared && near.width > 16 * width_;
  const Dimension<D> d(points.columns());
  LocalSimplex<D> simplex(units_);
  for (Index i = 0; i < size_of(chosen); ++i) {
    if (shared && !simplex.build(points, near.of(i))) {
      if (costly) remember(chosen[i], {});
      unsettled.push_back(chosen[i]);
      continue;
    }
    if (costly) remember(chosen[i], std::span(simplex.vertices(), width_));
    bool settled = true;
    for (Index t = first_terms_[chosen[i]]; t != no_term; t = terms_[t].next) {
      Term& term = terms_[t];
      if (term.solved) continue;
      term.solved = shared || simplex.build(points, candidates<D>(points, near.of(i), term.site));
      settled = settled && term.solved;
      if (!term.solved) continue;
      for (Index k = 0; k <= d; ++k) slots_[t * (d + 1) + k] = simplex.vertices()[k];
      simplex.locate(sites_->points.row(term.site).data(), &coordinates_[t * (d + 1)]);
    }
    if (!settled) unsettled.push_back(chosen[i]);
  }
}

void Blend::solve(MatrixView points, std::span<const Index> chosen, const Neighbours& near,
                  std::vector<Index>& unsettled) {
  slots_.resize(size_of(terms_) * width_);
  coordinates_.resize(slots_.size());
  with_dimension<1, 4>(points.columns(),
                       [&]<int D>() { solve_in<D>(points, chosen, near, unsettled); });
}

void Blend::remember(Index anchor, std::span<const Slot> simplex) {
  if (size_of(anchored_) != anchors_.rows() || anchored_[anchor] >= held_) return;
  if (std::ranges::any_of(simplex, [&](Slot slot) { return slot >= held_; })) {
    remembered_.erase(anchored_[anchor]);
  } else {
    remembered_[anchored_[anchor]].assign(simplex.begin(), simplex.end());
  }
}

std::vector<Index> Blend::recall(MatrixView points) {
  std::vector<Index> known;
  std::vector<Index> others;
  Neighbours simplices{width_, {}, {}};
  for (Index anchor = 0; anchor < anchors_.rows(); ++anchor) {
    const auto found =
        remembered_.empty() ? remembered_.end() : remembered_.find(anchored_[anchor]);
    if (found == remembered_.end()) {
      others.push_back(anchor);
    } else if (!found->second.empty()) {
      known.push_back(anchor);
      simplices.slots.insert(simplices.slots.end(), found->second.begin(), found->second.end());
    }
  }
  if (!known.empty()) solve(points, known, simplices, others);
  return others;
}

void Blend::fall_back(Index term) {
  const Index site = terms_[term].site;
  std::ranges::copy(sites_->delaunay.slots_of(site), slots_.begin() + term * width_);
  std::ranges::copy(sites_->delaunay.weights_of(site), coordinates_.begin() + term * width_);
}

// Merged entries are written over the terms' own, which they never overtake.
void Blend::merge_row(Index row, Index& end) {
  const Index start = end;
  for (Index t = row_starts_[row]; t < row_starts_[row + 1]; ++t) {
    const double share = terms_[t].share;
    for (Index k = t * width_; k < (t + 1) * width_; ++k) {
      const Slot slot = slots_[k];
      const double weight = share * coordinates_[k];
      const Index seen = merged_at_[slot];
      if (seen >= start && seen < end && slots_[seen] == slot) {
        coordinates_[seen] += weight;
      } else {
        merged_at_[slot] = end;
        slots_[end] = slot;
        coordinates_[end++] = weight;
      }
    }
  }
}

void Blend::finish(Index slot_count, SparseWeights& piece) {
  const Index rows = size_of(row_sites_);
  const SparseWeights& delaunay = sites_->delaunay;
  slots_.resize(size_of(terms_) * width_);
  coordinates_.resize(slots_.size());
  row_starts_.push_back(size_of(terms_));
  piece.resize(rows, width_ - 1, width_);
  for (Index row = 0; row < rows; ++row) {
    const Index site = row_sites_[row];
    piece.queries[row] = delaunay.queries[site];
    piece.status[row] = delaunay.status[site];
    bool projected = false;
    for (Index t = row_starts_[row]; t < row_starts_[row + 1]; ++t) {
      if (terms_[t].solved) continue;
      fall_back(t);
      projected = sites_->rules.extrapolate && delaunay.status[site] != Status::inside;
    }
    for (Index j = 0; j < width_ - 1; ++j) {
      piece.points(row, j) = projected ? missing : delaunay.points(site, j);
    }
  }
  if (size_of(terms_) == rows) {
    piece.slots.swap(slots_);
    piece.weights.swap(coordinates_);
    return;
  }

  if (size_of(merged_at_) < slot_count) merged_at_.resize(slot_count);
  std::vector<Index> ends(rows + 1, 0);
  Index widest = 1;
  for (Index row = 0; row < rows; ++row) {
    merge_row(row, ends[row + 1] = ends[row]);
    widest = std::max(widest, ends[row + 1] - ends[row]);
  }
  piece.resize(rows, width_ - 1, widest);
  for (Index row = 0; row < rows; ++row) {
    const Index length = ends[row + 1] - ends[row];
    piece.set(row, std::span(slots_).subspan(ends[row], length),
              std::span(coordinates_).subspan(ends[row], length));
  }
}

}  // namespace barynet
