#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "barynet/core/hash.hpp"
#include "barynet/geometry/search.hpp"
#include "barynet/geometry/stages.hpp"
#include "cone_cache.hpp"
#include "run_weights.hpp"
#include "simplex_frame.hpp"
#include "solver/face_solver.hpp"

namespace barynet {

/// Certified simplices, linked to their neighbours: the part of the triangulation that queries
/// have needed. Where they far outnumber the simplices, a short walk in it replaces the search.
template <int D>
class SimplexCache {
 public:
  SimplexCache(const SampleIndex& index, const Resolution& resolution, Stages& stages)
      : index_(index),
        stages_(stages),
        clear_of_hull_(2 * std::reduce(resolution.rounding.begin(), resolution.rounding.end())),
        cones_(index, clear_of_hull_) {}

  /// Answers rows from `first` on, and returns the first that it cannot, or `last`.
  Index answer(SparseWeights& found, Index first, Index last) {
    assert(found.width == D + 1 && last <= found.rows());
    if (!entries_.empty()) use(last_);
    for (; first < last; ++first) {
      if (in_cone_ && (in_cone_ = try_cones(found, first, recent_cones))) continue;
      if (!entries_.empty()) {
        first = follow(found, first, last);
        if (first == last) break;
        if (walk(found, first)) continue;
        if ((in_cone_ = try_cones(found, first, recent_cones)) || jump(found, first)) continue;
      }
      if (!(in_cone_ = try_cones(found, first, ConeCache::most_cones))) break;
    }
    return first;
  }

  /// The rows answered so far from provisional simplices. The caller clears it.
  [[nodiscard]] std::vector<Index>& provisional_rows() { return provisional_rows_; }

  /// The simplex where the last walk ended, as a name for `expect`.
  [[nodiscard]] std::int32_t last_place() const { return last_; }
  /// A query that no walk reaches may be in this simplex. Any name is safe.
  void expect(std::int32_t at) {
    if (at >= size_of(entries_) || recent_[entries_[at].turn] == at) return;
    // Facets have places of their own, which a grid's line leaves alone until its other end.
    entries_[at].turn = entries_[at].is_facet() ? facet_turn_++ % recent_facets
                                                : recent_facets + turn_++ % recent_simplices;
    recent_[entries_[at].turn] = at;
  }

  /// Of the simplex where the last walk ended.
  void append_last_vertices(std::vector<Slot>& slots) const {
    if (entries_.empty()) return;
    const Entry& entry = entries_[last_];
    slots.insert(slots.end(), entry.vertices.begin(), entry.vertices.end() - entry.is_facet());
  }

  /// Another rank's samples may refute a provisional face.
  void insert(const Search& search, bool provisional = false) {
    if (stages_.uses(Stage::cones)) cones_.insert(search, provisional);
    insert(search.vertices, search.inside ? nullptr : search.probe.normal(), provisional);
  }

  /// Ignores a lesser face, and a simplex too thin for accurate weights.
  void insert(std::span<const Slot> vertices, const double* outward_normal = nullptr,
              bool provisional = false) {
    if (size_of(vertices) != (outward_normal != nullptr ? D : D + 1) || !stages_.uses(Stage::walk))
      return;
    if (size_of(entries_) * (D + 2) * 2 >= size_of(table_)) make_room();
    Entry entry;
    entry.is_provisional = provisional;
    entry.vertices.back() = Entry::beyond_hull;
    std::ranges::copy(vertices, entry.vertices.begin());
    const Mark& known = mark(key_of(entry));
    if (known.entry != none) return use(landing_ = known.entry);
    entry.neighbours.fill(none);
    if (!entry.invert(index_, outward_normal)) return;
    entries_.push_back(entry);
    use(static_cast<std::int32_t>(entries_.size() - 1));
    link(last_);
  }

 private:
  static constexpr std::int32_t none = -1;
  // A grid's line enters and leaves the hull at a few places; a plane of one at many more.
  static constexpr int recent_facets = D == 2 ? 4 : 16;
  static constexpr int recent_simplices = D == 2 ? 8 : 32;
  static constexpr Index recent_cones = 4;     // Tried before a jump, which costs about as much
  static constexpr int longest_walk = 16 * D;  // A longer one costs about as much as a search.
  static constexpr Index shortest_run = 8;     // One vector
  static constexpr Index largest_table = Index{1} << 21;  // Caps the cache at some 40 MB.
  using Weights = typename SimplexFrame<D>::Weights;

  struct Entry : SimplexFrame<D> {
    std::array<std::int32_t, D + 1> neighbours;
    bool is_provisional;
    std::uint8_t turn = 0;  // Its last place in `recent_`

    /// The known neighbour opposite the most negative weight.
    [[nodiscard]] std::int32_t towards(const Weights& weights) const {
      std::int32_t next = none;
      double lowest = 0;
      for (int k = 0; k <= D; ++k) {
        const bool linked = neighbours[k] != none;
        const bool better = (weights[k] < lowest) & linked;
        next ^= (next ^ neighbours[k]) & -std::int32_t{better};
        lowest = std::min(lowest, linked ? weights[k] : 0);
      }
      return next;
    }
  };
  /// Names a simplex or a facet. A false match costs only a useless step: any cached simplex that
  /// holds a query is its answer.
  struct Mark {
    std::uint32_t key = 0;
    std::int32_t entry = none;
  };

  /// The tight loop: answers rows for as long as each lies well within the last simplex, or a few
  /// steps from it.
  Index follow(SparseWeights& found, Index row, Index last) {
    std::int32_t at =
        weigh_run_ != nullptr && last - row > shortest_run && stages_.uses(Stage::runs) ? last_
                                                                                        : none;
    for (Index steps = 0; at != none && !entries_[at].is_facet() && steps < 2 * D; ++steps) {
      if (entries_[at].is_provisional) break;
      const Entry& entry = entries_[last_ = at];
      const Index stop = weigh_run_(
          {entry.origin.data(), entry.inverse[0].data(), entry.vertices.data(), entry.error}, found,
          row, last);
      stages_.count(Stage::runs, stop - row);
      if (stop == last) return last;
      steps = stop > row ? 0 : steps;
      row = stop;
      at = entry.towards(entry.weigh(found.points.data() + row * D));
    }
    return row;
  }

  /// Writes the row if these weights put its query in the entry.
  bool accept(std::int32_t at, Weights weights, SparseWeights& found, Index row) {
    const Entry& entry = entries_[at];
    const double error = entry.error * (entry.is_facet() ? 1 + std::abs(weights[D]) : 1);
    const double lowest = Entry::lowest_of(weights);
    if (!(lowest >= -error && error <= weight_tolerance)) return false;
    const auto is_doubtful = [&](double w) {
      return w <= error && std::abs(w) > negligible_weight;
    };
    if (lowest <= error && std::ranges::any_of(weights, is_doubtful)) return false;
    if (entry.is_facet()) {
      if ((weights[D] - error) * entry.edge <= clear_of_hull_) return false;
      found.status[row] = Status::outside;
      weights[D] = 0;
    }
    if (lowest <= error) Entry::snap(weights, error);
    for (int k = 0; k <= D; ++k) {
      found.slots[row * (D + 1) + k] = entry.vertices[k == D && entry.is_facet() ? 0 : k];
      found.weights[row * (D + 1) + k] = weights[k];
    }
    if (entry.is_provisional) provisional_rows_.push_back(row);
    use(at);
    stages_.count(Stage::walk);
    return true;
  }

  bool try_cones(SparseWeights& found, Index row, Index tries) {
    if (cones_.is_empty()) return false;
    const ConeCache::Match match = cones_.answer(found, row, tries);
    if (match == ConeCache::Match::provisional) provisional_rows_.push_back(row);
    if (match != ConeCache::Match::none) stages_.count(Stage::cones);
    return match != ConeCache::Match::none;
  }

  bool walk(SparseWeights& found, Index row) {
    for (int steps = 0; steps < longest_walk; ++steps) {
      const Weights weights = entries_[last_].weigh(found.points.data() + row * D);
      if (accept(last_, weights, found, row)) return true;
      const std::int32_t next = entries_[last_].towards(weights);
      if (next == none) break;
      last_ = next;
    }
    return false;
  }

  /// A walk cannot follow a grid to its next line, or cross simplices that no query has needed.
  bool jump(SparseWeights& found, Index row) {
    const std::int32_t stuck = last_;
    const double* query = found.points.data() + row * D;
    const auto nearness = [&](std::int32_t at) {
      return Entry::lowest_of(entries_[at].weigh(query));
    };
    last_ = landing_;
    if (nearness(landing_) >= nearness(stuck) && walk(found, row)) {
      landing_ = last_;
      return true;
    }
    double best = -infinity;
    for (const std::int32_t at : recent_) {
      const double lowest = nearness(at);
      last_ = lowest > best ? at : last_;
      best = std::max(best, lowest);
    }
    if (walk(found, row)) return true;
    last_ = stuck;
    return false;
  }

  void use(std::int32_t at) { expect(last_ = at); }

  static std::uint64_t key_of(const Entry& entry) {
    std::uint64_t key = 0;
    for (const Slot vertex : entry.vertices) key += mix(vertex);
    return key;
  }

  /// The mark with this key, or the free one where it belongs.
  Mark& mark(std::uint64_t key) {
    const std::size_t mask = table_.size() - 1;
    std::size_t place = (key >> 32) & mask;
    while (table_[place].entry != none && table_[place].key != static_cast<std::uint32_t>(key)) {
      place = (place + 1) & mask;
    }
    return table_[place];
  }

  void link(std::int32_t at) {
    Entry& entry = entries_[at];
    const std::uint64_t key = key_of(entry);
    mark(key) = {static_cast<std::uint32_t>(key), at};
    for (int k = 0; k <= D; ++k) {
      const std::uint64_t facet = key - mix(entry.vertices[k]);
      Mark& known = mark(facet);
      if (known.entry == none) {
        known = {static_cast<std::uint32_t>(facet), at};
        continue;
      }
      entry.neighbours[k] = known.entry;
      Entry& other = entries_[known.entry];
      for (int i = 0; i <= D; ++i) {
        if (std::ranges::count(entry.vertices, other.vertices[i]) == 0) other.neighbours[i] = at;
      }
    }
  }

  void make_room() {
    if (size_of(table_) == largest_table) {
      entries_.clear();
      recent_.fill(0);
      landing_ = 0;
    }
    table_.assign(std::clamp(4 * size_of(table_), Index{512}, largest_table), {});
    for (std::int32_t at = 0; at < size_of(entries_); ++at) link(at);
  }

  const SampleIndex& index_;
  Stages& stages_;
  RunWeigher weigh_run_ = run_weigher(D);
  double clear_of_hull_;
  ConeCache cones_;
  bool in_cone_ = false;  // The last query was
  std::vector<Entry> entries_;
  std::vector<Mark> table_;
  std::vector<Index> provisional_rows_;
  std::int32_t last_ = 0;
  std::int32_t landing_ = 0;  // Where the last jump ended
  std::array<std::int32_t, recent_facets + recent_simplices> recent_{};
  std::uint8_t turn_ = 0;
  std::uint8_t facet_turn_ = 0;
};

}  // namespace barynet
