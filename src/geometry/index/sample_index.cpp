#include "barynet/geometry/sample_index.hpp"

#include "ball_search.hpp"
#include "barynet/core/threads.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/shortlist.hpp"
#include "dense_pricer.hpp"
#include "shells/shell_tree.hpp"
#include "tree_pricer.hpp"
#include "tree_search.hpp"

namespace barynet {
namespace {

/// A tree prunes well only while the samples far outnumber the corners of a cell.
bool tree_pays(Index samples, Index dimension) {
  constexpr Index always = 5, spare_bits = 8;  // Five dimensions, or 256 samples to a corner
  return dimension <= always ||
         (dimension + spare_bits < 32 && samples > (Index{1} << (dimension + spare_bits)));
}

/// Scores samples by their squared distance to a point.
template <int D>
struct DistanceScorer {
  const KdTree& tree;
  const double* query;
  Dimension<D> d;

  [[nodiscard]] double least(Index node) const {
    const double* lower = tree.corners.data() + 2 * d * node;
    return squared_gap(query, lower, lower + d, d) * (1 - distance_rounding);
  }
  void scan(Slot first, Slot last, Shortlist& best) const {
    for (Slot slot = first; slot < last; ++slot) {
      best.offer(squared_distance(tree.points.data() + slot * d, query, d), slot);
    }
  }
};

Shortlist& scratch_shortlist() {
  thread_local Shortlist shortlist;
  return shortlist;
}

/// Fills the lists of the queries in [first, last).
template <int D>
void find_nearest(const KdTree& tree, const DenseSamples* dense, MatrixView queries, Index first,
                  Index last, Neighbours& result) {
  const Index width = result.width;
  Index written = first * width;
  const auto write = [&](std::span<const Shortlist::Entry> entries) {
    for (const auto& entry : entries) {
      result.slots[written] = entry.slot;
      result.squared_distances[written++] = entry.score;
    }
    return !entries.empty();
  };
  Shortlist& best = scratch_shortlist();
  std::vector<std::vector<Slot>> candidates;
  constexpr Index fewest_to_guess = 8;  // A smaller count varies too much from ball to ball.
  const bool guessing = dense == nullptr && width >= fewest_to_guess && last - first > 1;
  const auto ball = guessing ? make_ball_search(tree, width) : nullptr;
  for (Index i = first; i < last; ++i) {
    if (ball && write(ball->find(queries.row(i).data()))) continue;
    const DistanceScorer<D> scorer{tree, queries.row(i).data(), Dimension<D>(queries.columns())};
    best.restart(tree.points, width);
    if (dense != nullptr) {
      const Index column = (i - first) % DensePricer::block;
      if (column == 0) {
        const MatrixView block = queries.slice(i, std::min(DensePricer::block, last - i));
        DensePricer::of_this_thread(*dense).near(block, width, candidates);
      }
      for (const Slot slot : candidates[column]) scorer.scan(slot, slot + 1, best);
    } else {
      search_tree(tree, scorer, best);
    }
    write(best.finish());
    if (ball) ball->expect(result.squared_distances[written - 1]);
  }
}

}  // namespace

SampleIndex::SampleIndex(MatrixView points)
    : tree_(build_search_tree(points)),
      tilt_(tie_breaking_tilt(points.columns())),
      shells_(std::make_unique<LazyShells>()) {
  if (held() > 0 && !tree_pays(held(), dimension())) {
    dense_ = std::make_unique<DenseSamples>(tree_.points);
  }
}

SampleIndex::SampleIndex(SampleIndex&&) noexcept = default;
SampleIndex& SampleIndex::operator=(SampleIndex&&) noexcept = default;
SampleIndex::~SampleIndex() = default;

Slot SampleIndex::add_guest(std::span<const double> point) {
  assert(size_of(point) == dimension());
  tree_.points.append(point);
  return static_cast<Slot>(tree_.points.rows() - 1);
}

Index SampleIndex::probes_per_call() const { return dense_ ? 4 * DensePricer::block : 1; }

void SampleIndex::price(std::span<const Probe* const> probes,
                        std::span<std::vector<Slot>> found) const {
  assert(found.size() >= probes.size());
  if (dense_) return DensePricer::of_this_thread(*dense_).price(points(), tilt_, probes, found);
  Shortlist& best = scratch_shortlist();
  for (Index i = 0; i < size_of(probes); ++i) {
    const Probe& probe = *probes[i];
    found[i].clear();
    if (held() == 0) continue;
    best.restart(points(), probe.limit());
    price_in_tree(*this, probe, best);
    for (const auto& entry : best.finish()) found[i].push_back(entry.slot);
  }
}

Neighbours SampleIndex::nearest(MatrixView queries, Index count) const {
  assert(count >= 0 && (queries.rows() == 0 || queries.columns() == dimension()));
  const Index width = std::min(count, held());
  Neighbours result{width, Buffer<Slot>(queries.rows() * width),
                    Buffer<double>(queries.rows() * width)};
  if (width == 0) return result;
  parallel_ranges(queries.rows(), tree_search_grain, [&](Index first, Index last) {
    with_dimension<1, 4>(dimension(), [&]<int D>() {
      find_nearest<D>(tree_, dense_.get(), queries, first, last, result);
    });
  });
  return result;
}

}  // namespace barynet
