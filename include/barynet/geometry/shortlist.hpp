#pragma once

#include <algorithm>
#include <vector>

#include "barynet/geometry/kd_tree.hpp"

namespace barynet {

/// The samples with the lowest scores of those offered; coordinates break ties.
class Shortlist {
 public:
  struct Entry {
    double score;
    Slot slot;
  };

  [[nodiscard]] static bool before(MatrixView points, Entry a, Entry b) {
    if (a.score != b.score) return a.score < b.score;
    return std::ranges::lexicographical_compare(points.row(a.slot), points.row(b.slot));
  }

  void restart(MatrixView points, Index limit) {
    points_ = points;
    limit_ = limit;
    cutoff_ = std::numeric_limits<double>::max();
    entries_.clear();
  }

  /// A higher score cannot get in.
  [[nodiscard]] double cutoff() const { return cutoff_; }

  void offer(double score, Slot slot) {
    if (score > cutoff_) return;
    entries_.push_back({score, slot});
    if (limit_ > longest_sorted) {
      if (size_of(entries_) >= 2 * limit_) trim();
      return;
    }
    auto place = entries_.end() - 1;
    for (; place != entries_.begin() && before({score, slot}, place[-1]); --place) {
      *place = place[-1];
    }
    *place = {score, slot};
    if (size_of(entries_) > limit_) entries_.pop_back();
    if (size_of(entries_) == limit_) cutoff_ = entries_.back().score;
  }

  /// Makes do with a full list, but for better scores than its best, until another gets in.
  void settle_for_best() {
    for (const Entry& entry : entries_) cutoff_ = std::min(cutoff_, entry.score);
  }

  /// Lowest score first.
  const std::vector<Entry>& finish() {
    if (limit_ > longest_sorted) {
      if (size_of(entries_) > limit_) trim();
      std::ranges::sort(entries_, [this](Entry a, Entry b) { return before(a, b); });
    }
    return entries_;
  }

 private:
  // Short lists are kept sorted; long ones are trimmed now and then.
  static constexpr Index longest_sorted = 96;

  [[nodiscard]] bool before(Entry a, Entry b) const { return before(points_, a, b); }

  void trim() {
    std::ranges::nth_element(entries_, entries_.begin() + limit_ - 1,
                             [this](Entry a, Entry b) { return before(a, b); });
    entries_.resize(limit_);
    cutoff_ = entries_.back().score;
  }

  MatrixView points_;
  Index limit_ = 0;
  double cutoff_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace barynet
