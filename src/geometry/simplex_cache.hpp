#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "barynet/core/hash.hpp"
#include "barynet/geometry/sample_index.hpp"

namespace barynet {

/// Certified simplices, linked to their neighbours: the part of the triangulation that queries
/// have needed. Where they far outnumber the simplices, a short walk in it replaces the search.
template <int D>
class SimplexCache {
 public:
  /// If the walk from the last simplex used ends in one that holds the query, writes its row.
  bool find(const double* query, Slot* slots, double* weights) {
    std::int32_t at = last_;
    for (int steps = 0; at != none && steps < longest_walk; ++steps) {
      const Entry& entry = entries_[at];
      last_ = at;
      std::array<double, D + 1> found{1};
      for (int k = 0; k < D; ++k) {
        double weight = 0;
        for (int j = 0; j < D; ++j) weight += entry.inverse[k][j] * (query[j] - entry.origin[j]);
        found[k + 1] = weight;
        found[0] -= weight;
      }
      double lowest = found[0];
      for (int k = 1; k <= D; ++k) lowest = std::min(lowest, found[k]);
      if (lowest >= -entry.error) {
        if (lowest <= entry.error) snap(found, entry.error);
        for (int k = 0; k <= D; ++k) slots[k] = entry.vertices[k], weights[k] = found[k];
        return true;
      }
      // The most negative weight whose neighbour is known.
      at = none;
      lowest = 0;
      for (int k = 0; k <= D; ++k) {
        const bool better = (found[k] < lowest) & (entry.neighbours[k] != none);
        at = better ? entry.neighbours[k] : at;
        lowest = better ? found[k] : lowest;
      }
    }
    return false;
  }

  /// The vertices of the simplex where the last walk ended.
  [[nodiscard]] std::span<const Slot> last_vertices() const {
    return last_ == none ? std::span<const Slot>() : entries_[last_].vertices;
  }

  /// Ignores a simplex too thin for accurate weights.
  void insert(const SampleIndex& index, std::span<const Slot> vertices) {
    if (size_of(entries_) * (D + 2) * 2 >= size_of(table_)) make_room();
    std::uint64_t key = 0;
    for (const Slot vertex : vertices) key += mix(vertex);
    if (const Mark& known = mark(key);
        known.key == static_cast<std::uint32_t>(key) && known.entry != none) {
      last_ = known.entry;
      return;
    }
    Entry entry;
    std::copy_n(vertices.begin(), D + 1, entry.vertices.begin());
    entry.neighbours.fill(none);
    if (!invert(index, entry)) return;
    entries_.push_back(entry);
    last_ = static_cast<std::int32_t>(entries_.size() - 1);
    link(last_);
  }

 private:
  static constexpr std::int32_t none = -1;
  static constexpr int longest_walk = 8 * D;
  static constexpr Index largest_table = Index{1} << 21;

  struct Entry {
    std::array<double, D> origin;
    std::array<std::array<double, D>, D> inverse;
    double error;
    std::array<Slot, D + 1> vertices;
    std::array<std::int32_t, D + 1> neighbours;
  };
  /// Names a simplex or a facet. A false match costs only a useless step: any cached simplex that
  /// holds a query is its answer.
  struct Mark {
    std::uint32_t key = 0;
    std::int32_t entry = none;
  };

  static void snap(std::array<double, D + 1>& weights, double error) {
    double total = 0;
    for (double& weight : weights) total += weight = weight > error ? weight : 0;
    for (double& weight : weights) weight /= total;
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
    std::uint64_t key = 0;
    for (const Slot vertex : entry.vertices) key += mix(vertex);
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
      last_ = none;
    }
    table_.assign(std::clamp(4 * size_of(table_), Index{512}, largest_table), {});
    for (std::int32_t at = 0; at < size_of(entries_); ++at) link(at);
  }

  /// Gauss–Jordan elimination with pivoting, judged by its residual.
  static bool invert(const SampleIndex& index, Entry& entry) {
    std::copy_n(index.point(entry.vertices[0]), D, entry.origin.begin());
    std::array<std::array<double, D>, D> edges;
    auto& inverse = entry.inverse;
    for (int k = 0; k < D; ++k) {
      for (int j = 0; j < D; ++j) {
        edges[k][j] = index.point(entry.vertices[k + 1])[j] - entry.origin[j];
        inverse[k][j] = k == j ? 1 : 0;
      }
    }
    const auto share = [&](int row, int edge) {
      double sum = 0;
      for (int j = 0; j < D; ++j) sum += inverse[row][j] * edges[edge][j];
      return sum;
    };
    for (int k = 0; k < D; ++k) {
      for (int i = k + 1; i < D; ++i) {
        if (std::abs(share(i, k)) > std::abs(share(k, k))) std::swap(inverse[i], inverse[k]);
      }
      const double reciprocal = 1 / share(k, k);
      for (double& value : inverse[k]) value *= reciprocal;
      for (int i = 0; i < D; ++i) {
        const double factor = i == k ? 0 : share(i, k);
        for (int j = 0; j < D; ++j) inverse[i][j] -= factor * inverse[k][j];
      }
    }
    entry.error = 0;
    for (int k = 0; k < D; ++k) {
      double error = 0;
      for (int i = 0; i < D; ++i) {
        error += std::abs(share(i, k) - (i == k ? 1 : 0));
        for (int j = 0; j < D; ++j) error += 0x1p-51 * std::abs(inverse[i][j] * edges[k][j]);
      }
      if (!(error < 0x1p-41)) return false;
      entry.error = std::max(entry.error, error);
    }
    return true;
  }

  std::vector<Entry> entries_;
  std::vector<Mark> table_;
  std::int32_t last_ = none;
};

}  // namespace barynet
