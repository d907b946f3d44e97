#include "barynet/geometry/sample_index.hpp"

#include <bit>
#include <cmath>
#include <optional>

#include "ball_search.hpp"
#include "barynet/core/threads.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/nearest_within.hpp"
#include "barynet/geometry/shortlist.hpp"
#include "dense_pricer.hpp"
#include "packet_neighbours.hpp"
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

/// Sends queries in packets for as long as most of each are answered.
class PacketGuide {
 public:
  PacketGuide(const KdTree& tree, Neighbours& result)
      : tree_(tree),
        result_(result),
        // A Poisson count 3.5 deviations above its need falls short once in a few hundred times.
        margin_(std::pow(1 + 3.5 / std::sqrt(static_cast<double>(result.width)),
                         2 / static_cast<double>(tree.points.columns()))) {}

  /// Returns a bit for each query that is left. The lists before `first` are done.
  unsigned answer(MatrixView queries, Index first, Index known) {
    const unsigned all = (1U << queries.rows()) - 1;
    if (known == 0 || --resting_ > 0) return all;
    double usual = 0;
    for (Index i = first - known; i < first; ++i) usual += result_.distances_of(i).back();
    const double squared = margin_ * usual / static_cast<double>(known);
    if (!(squared > vanishing_square && squared < 1 / vanishing_square)) return all;
    const unsigned left = find_packet_neighbours(tree_, queries, first, squared, result_);
    // Scattered queries share no samples, and a lattice's lists end in ties.
    const bool failed = 4 * std::popcount(left) > 3 * queries.rows();
    resting_ = rest_ = failed ? std::min<Index>(2 * rest_ + 1, longest_rest) : 0;
    return left;
  }

 private:
  static constexpr Index longest_rest = 64;  // Packets

  const KdTree& tree_;
  Neighbours& result_;
  double margin_;
  Index rest_ = 0;
  Index resting_ = 0;
};

/// Fills the lists of the queries in [first, last).
template <int D>
void find_nearest(const KdTree& tree, const DenseSamples* dense, MatrixView queries, Index first,
                  Index last, Neighbours& result) {
  const Index width = result.width;
  const auto write = [&](Index row, std::span<const Shortlist::Entry> entries) {
    for (Index place = row * width; const auto& entry : entries) {
      result.slots[place] = entry.slot;
      result.squared_distances[place++] = entry.score;
    }
    return !entries.empty();
  };
  Shortlist& best = scratch_shortlist();
  std::vector<std::vector<Slot>> candidates;
  constexpr Index fewest_to_guess = 8;  // A smaller count varies too much from ball to ball.
  const bool guessing = dense == nullptr && width >= fewest_to_guess && last - first > 1;
  const auto ball = guessing ? make_ball_search(tree, width) : nullptr;
  std::optional<PacketGuide> packets;
  if (guessing && suits_neighbour_packets(width, queries.columns())) packets.emplace(tree, result);
  unsigned left = ~0U;
  for (Index i = first; i < last; ++i) {
    const Index lane = (i - first) % neighbour_packet;
    if (packets && lane == 0) {
      left = packets->answer(queries.slice(i, std::min(neighbour_packet, last - i)), i,
                             std::min(i - first, neighbour_packet));
    }
    if ((left >> lane & 1) == 0) continue;
    if (lane > 0 && (left >> (lane - 1) & 1) == 0)
      ball->expect(2 * result.distances_of(i - 1).back());
    if (ball && write(i, ball->find(queries.row(i).data()))) continue;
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
    write(i, best.finish());
    if (ball) ball->expect(result.distances_of(i).back());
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
  // A place's few nearest may be far off, and beside a curve only shells find those quickly.
  if (shells_->get() != nullptr && dimension() <= 3 && count <= dimension() + 2 &&
      queries.rows() >= neighbour_packet)
    return nearest_within(*this, queries, count, std::vector(queries.rows(), infinity));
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
