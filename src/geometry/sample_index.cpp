#include "barynet/geometry/sample_index.hpp"

#include "ball_search.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/shortlist.hpp"
#include "dense_pricer.hpp"

namespace barynet {
namespace {

/// A tree prunes well only while the samples far outnumber the corners of a cell.
bool tree_pays(Index samples, Index dimension) {
  return dimension <= 5 || (dimension < 24 && samples > (Index{1} << (dimension + 8)));
}

/// Scores samples by their squared distance to a point.
template <int D>
struct DistanceScore {
  const double* query;
  Dimension<D> dimension;
  [[nodiscard]] double of(const double* x) const { return squared_distance(x, query, dimension); }
  [[nodiscard]] double least(const double* lower, const double* upper) const {
    // Shrunk, so that rounding cannot hide a tie.
    return squared_gap(query, lower, upper, dimension) * (1 - 0x1p-40);
  }
};

template <int D, bool Open>
struct ProbeScore {
  const Probe& probe;
  const double* tilt;
  Dimension<D> dimension;
  [[nodiscard]] double of(const double* x) const {
    return probe.priority<Open>(x, tilt, dimension);
  }
  [[nodiscard]] double least(const double* lower, const double* upper) const {
    return probe.least_priority<Open>(lower, upper, dimension);
  }
};

template <class Score>
void search_subtree(const KdTree& tree, Index node, const Score& score, Shortlist& best) {
  const Index d = score.dimension;
  const auto least = [&](Index child) {
    const double* lower = tree.corners.data() + 2 * d * child;
    return score.least(lower, lower + d);
  };
  while (!tree.nodes[node].is_leaf()) {
    Index near = node + 1;
    Index far = tree.nodes[node].right;
    double near_score = least(near);
    double far_score = least(far);
    if (far_score < near_score) {
      std::swap(near, far);
      std::swap(near_score, far_score);
    }
    if (near_score > best.cutoff()) return;
    node = near;
    if (far_score > best.cutoff()) continue;
    search_subtree(tree, near, score, best);
    if (far_score > best.cutoff()) return;
    node = far;
  }
  const double* points = tree.points.data();
  for (Slot slot = tree.nodes[node].first; slot < tree.nodes[node].last; ++slot) {
    best.offer(score.of(points + slot * d), slot);
  }
}

Shortlist& scratch_shortlist() {
  thread_local Shortlist shortlist;
  return shortlist;
}

}  // namespace

SampleIndex::SampleIndex(MatrixView points)
    : tree_(build_search_tree(points)), tilt_(tie_breaking_tilt(points.columns())) {
  if (held() > 0 && !tree_pays(held(), dimension())) {
    dense_ = std::make_unique<DensePricer>(tree_.points);
  }
}

SampleIndex::SampleIndex(SampleIndex&&) noexcept = default;
SampleIndex& SampleIndex::operator=(SampleIndex&&) noexcept = default;
SampleIndex::~SampleIndex() = default;

Slot SampleIndex::add_guest(std::span<const double> point) {
  tree_.points.append(point);
  return static_cast<Slot>(tree_.points.rows() - 1);
}

Index SampleIndex::probes_per_call() const { return dense_ ? 4 * DensePricer::block : 1; }

void SampleIndex::price(std::span<const Probe* const> probes,
                        std::span<std::vector<Slot>> found) const {
  if (dense_) return dense_->price(points(), tilt_, probes, found);
  Shortlist& best = scratch_shortlist();
  for (Index i = 0; i < size_of(probes); ++i) {
    const Probe& probe = *probes[i];
    found[i].clear();
    if (held() == 0) continue;
    best.restart(points(), probe.limit());
    with_dimension<2, 4>(dimension(), [&]<int D>() {
      const Dimension<D> d(dimension());
      if (probe.is_open()) {
        search_subtree(tree_, 0, ProbeScore<D, true>{probe, tilt_.data(), d}, best);
      } else {
        search_subtree(tree_, 0, ProbeScore<D, false>{probe, tilt_.data(), d}, best);
      }
    });
    for (const auto& entry : best.finish()) found[i].push_back(entry.slot);
  }
}

Neighbours SampleIndex::nearest(MatrixView queries, Index count) const {
  const Index width = std::min(count, held());
  Neighbours result{width, Buffer<Slot>(queries.rows() * width),
                    Buffer<double>(queries.rows() * width)};
  if (width == 0) return result;
  Shortlist& best = scratch_shortlist();
  std::vector<std::vector<Slot>> candidates;
  with_dimension<1, 4>(dimension(), [&]<int D>() {
    Index written = 0;
    const auto write = [&](std::span<const Shortlist::Entry> entries) {
      for (const auto& entry : entries) {
        result.slots[written] = entry.slot;
        result.squared_distances[written++] = entry.score;
      }
      return !entries.empty();
    };
    const bool guessing = !dense_ && width >= 8;
    BallSearch<D> ball(tree_, width);
    for (Index i = 0; i < queries.rows(); ++i) {
      if (guessing && write(ball.find(queries.row(i).data()))) continue;
      const DistanceScore<D> score{queries.row(i).data(), Dimension<D>(dimension())};
      best.restart(points(), width);
      if (dense_) {
        constexpr Index block = DensePricer::block;
        if (i % block == 0) {
          dense_->near(queries.slice(i, std::min(block, queries.rows() - i)), width, candidates);
        }
        for (const Slot slot : candidates[i % block]) best.offer(score.of(point(slot)), slot);
      } else {
        search_subtree(tree_, 0, score, best);
      }
      write(best.finish());
      ball.expect(result.squared_distances[written - 1]);
    }
  });
  return result;
}

}  // namespace barynet
