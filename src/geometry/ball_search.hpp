#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "barynet/geometry/box.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/shortlist.hpp"

namespace barynet {

/// Finds many nearest samples by guessing, from the last queries, a ball that holds a few more.
/// Collecting those and sorting them once takes far fewer branches than keeping a shortlist.
template <int D>
class BallSearch {
 public:
  using Entry = Shortlist::Entry;

  BallSearch(const KdTree& tree, Index count)
      : tree_(tree),
        d_(tree.points.columns()),
        count_(count),
        limit_(4 * count + 32),
        wanted_(static_cast<double>(count) + 1.5 * std::sqrt(static_cast<double>(count))),
        margin_(growth(static_cast<double>(count))) {}

  /// Nearest first, in a shortlist's order. Empty if the guess was far off.
  std::span<const Entry> find(const double* query) {
    double squared = usual_ * margin_;
    for (int attempt = 0; attempt < 3 && squared > 0x1p-900; ++attempt) {
      size_ = 0;
      collect(0, query, squared);
      if (size_ >= count_ && size_ <= limit_) {
        sort(squared);
        usual_ += (sorted_[count_ - 1].score - usual_) / 2;
        return std::span(sorted_).first(count_);
      }
      if (size_ == 0) break;
      squared *= growth(static_cast<double>(size_));
    }
    return {};
  }

  /// Takes the squared distance to the last neighbour of a query that was answered otherwise.
  void expect(double squared) { usual_ = squared; }

 private:
  /// What a squared radius must be multiplied by, if its ball holds this many.
  [[nodiscard]] double growth(double held) const {
    return std::pow(wanted_ / held, 2 / static_cast<double>(d_));
  }

  void collect(Index node, const double* query, double squared) {
    const auto meets = [&](Index child) {
      const double* lower = tree_.corners.data() + 2 * d_ * child;
      // Shrunk, so that rounding cannot hide a tie.
      return squared_gap(query, lower, lower + d_, d_) * (1 - 0x1p-40) <= squared;
    };
    while (!tree_.nodes[node].is_leaf()) {
      const Index right = tree_.nodes[node].right;
      const bool meets_left = meets(node + 1);
      const bool meets_right = meets(right);
      if (meets_left && meets_right) collect(node + 1, query, squared);
      if (size_ > limit_ || !(meets_left || meets_right)) return;
      node = meets_right ? right : node + 1;
    }
    const auto [first, last, right] = tree_.nodes[node];
    if (size_of(found_) < size_ + (last - first)) found_.resize(limit_ + (last - first));
    Entry* next = found_.data() + size_;
    const double* x = tree_.points.data() + first * d_;
    for (Slot slot = first; slot < last; ++slot, x += d_) {
      const double score = squared_distance(x, query, d_);
      *next = {score, slot};
      next += static_cast<Index>(score <= squared);
    }
    size_ = next - found_.data();
  }

  /// Deals the entries into shells of about equal volume, which leaves little to exchange.
  void sort(double squared) {
    const Index size = size_;
    const Index shells = 3 * size;
    const double unit = 1 / squared;
    starts_.assign(shells + 2, 0);
    shells_.resize(size);
    sorted_.resize(size);
    for (Index i = 0; i < size; ++i) {
      const double share = std::min(found_[i].score * unit, 1.0);
      const double volume = d_ <= 2 ? share : share * share;
      shells_[i] = static_cast<std::int32_t>(volume * static_cast<double>(shells));
      ++starts_[shells_[i] + 1];
    }
    const bool crowded = size > 128 && std::ranges::max(starts_) > 64;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (Index i = 0; i < size; ++i) sorted_[starts_[shells_[i]]++] = found_[i];
    const auto before = [&](Entry a, Entry b) { return Shortlist::before(tree_.points, a, b); };
    if (crowded) std::ranges::sort(sorted_, before);
    for (Index i = 1; i < size; ++i) {
      if (sorted_[i].score > sorted_[i - 1].score) continue;
      for (Index k = i; k > 0 && before(sorted_[k], sorted_[k - 1]); --k) {
        std::swap(sorted_[k], sorted_[k - 1]);
      }
    }
  }

  const KdTree& tree_;
  Dimension<D> d_;
  Index count_;
  Index limit_;
  double wanted_;
  double margin_;
  double usual_ = 0;
  Index size_ = 0;
  std::vector<Entry> found_;
  std::vector<Entry> sorted_;
  std::vector<std::int32_t> shells_;
  std::vector<std::int32_t> starts_;
};

}  // namespace barynet
