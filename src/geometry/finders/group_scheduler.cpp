#include "barynet/geometry/streams.hpp"
#include "packet_stage.hpp"
#include "space_stage.hpp"
#include "tile.hpp"

namespace barynet {
namespace {

/// Answers each group of queries in the way that suited the last. That only affects speed.
template <int D>
class GroupScheduler final : public Shortcuts {
 public:
  GroupScheduler(Batch& batch, SolverStage& solver)
      : batch_(batch),
        mesh_(batch),
        kernels_{make_kernel(false), make_kernel(true)},
        space_(batch, solver, kernels_[0] ? kernels_[0]->lanes() : 1),
        estimate_(batch.stages),
        singles_(batch, solver, estimate_, kernels_[0].get()),
        packets_(batch, solver, singles_, estimate_, {kernels_[0].get(), kernels_[1].get()}) {}

 private:
  enum class Way {
    singly,   ///< In voids and outside the hull
    packets,  ///< Where most queries have a simplex of their own
    tiles     ///< Where they share small ones
  };
  // In a hollow, so many searches may cost more than a mesh of thousands of samples.
  static constexpr Index longest_run = 256;
  static constexpr Index longest_rest = 15;  // In groups
  // A search by the general solver costs about as much as this many lanes.
  static constexpr Index search_cost = 16;
  // Each simplex is tried on the whole tile, so a tile is sized to about one group of searches.
  static constexpr double searches_in_a_tile = 100;
  // Tiles begin when close neighbours share their simplices in pairs, and end when over a third of
  // their queries need a search. The gap between the two keeps the choice from flickering.
  static constexpr double most_distinct = 0.5;
  static constexpr double most_searched = 0.35;
  static constexpr double searched_on_return = 0.2;
  // A tile's first round takes under half its searches, since their simplices are the large ones.
  static constexpr double first_round_divisor = 2.2;
  // A tile's last packets hold few queries, and so need more samples around their smaller boxes.
  static constexpr double tile_widening = 1.2;

  [[nodiscard]] std::unique_ptr<PacketKernel> make_kernel(bool single_precision) const {
    return make_packet_kernel(batch_.index, batch_.surroundings.extent, batch_.surroundings.known,
                              single_precision);
  }

  void answer_all(const OrderedQueries& queries, Index first) override {
    const Index rows = batch_.found->rows();
    for (Index start = 0, end = 0; start < rows; count_queries(end - start), start = end) {
      if (space_.answer_rest(start, queries.points().rows() - first - start)) return;
      if (mesh_.answer_rest(queries.mesh(), start)) {
        singles_.begin_group(Order::grid);
        for (const Index row : mesh_.left()) singles_.answer_singly(row);
        return;
      }
      if (!queries.is_sorted()) {
        end = D == 3 ? std::min(rows, start + longest_run) : rows;
        singles_.begin_group(rows >= most_lanes ? Order::grid : Order::scattered);
        singles_.answer_in_order(start, dismiss_far_rows(start, end));
        singles_.finish();
        continue;
      }
      if (way_ == Way::tiles && !can_tile()) way_ = Way::packets;
      if (!kernels_[0] || !batch_.stages.uses(Stage::packets)) way_ = Way::singly;
      end = std::min(rows, queries.group_end(first + start, group_size()) - first);
      assert(end > start);
      const Index last = dismiss_far_rows(start, end);
      if (last == start) continue;
      if (way_ == Way::singly || resting_ > 0) {
        resting_ = std::max<Index>(0, resting_ - 1);
        way_ = answer_one_by_one(start, last);
        continue;
      }
      packets_.begin_packets();
      way_ = way_ == Way::tiles ? answer_tile(start, last) : answer_group(start, last);
      packets_.end_packets();
      const bool is_wasted = 2 * singles_.descended() > last - start;
      resting_ = last_rest_ = is_wasted ? std::min(2 * last_rest_ + 1, longest_rest) : 0;
    }
  }

  /// A query beyond the samples' box is outside, and needs no search if it will get its near face.
  /// Moves those last, keeps the order of the others, and returns where they end.
  Index dismiss_far_rows(Index first, Index last) {
    if (batch_.finds_hull_faces) return last;
    SparseWeights& found = *batch_.found;
    std::array<double, D> lower, upper;
    stream_bounds({batch_.query<D>(first), last - first, D}, lower.data(), upper.data());
    if (may_be_inside_.contains(lower.data()) && may_be_inside_.contains(upper.data())) return last;
    Index kept = first;
    for (Index row = first; row < last; ++row) {
      double* query = &found.points(row, 0);
      if (!may_be_inside_.contains(query)) continue;
      std::swap_ranges(query, query + D, &found.points(kept, 0));
      std::swap(found.queries[row], found.queries[kept++]);
    }
    for (Index row = kept; row < last; ++row) {
      found.status[row] = Status::outside;
      found.set(row, std::array{Slot{0}}, std::array{1.0});
    }
    return kept;
  }

  void count_queries(Index count) {
    mesh_.count_queries(count);
    space_.count_queries(count);
  }

  [[nodiscard]] Index group_size() const {
    if (way_ != Way::tiles) return largest_group;
    return static_cast<Index>(
        std::clamp<double>(searches_in_a_tile / (searched_ + 1e-9), largest_group, largest_tile));
  }

  [[nodiscard]] bool can_tile() const {
    return tile_ && !batch_.leave_out && batch_.stages.uses(Stage::tiles);
  }

  // Each of the three returns the way for the next group.
  Way answer_one_by_one(Index first, Index last) {
    singles_.begin_group(Order::sorted);
    estimate_.forget_balls();
    singles_.answer_in_order(first, last);
    singles_.finish();
    const bool shared = singles_.inside_misses() * search_cost <= 2 * (last - first);
    const bool suits_tile = shared && singles_.lone_lanes() > 0 && can_tile();
    if ((shared && !suits_tile) || !estimate_.restart()) return Way::singly;
    return suits_tile ? Way::tiles : Way::packets;
  }

  Way answer_group(Index first, Index last) {
    std::array<std::uint32_t, largest_group> storage;
    const Rows rows(storage.data(), last - first);
    std::iota(rows.begin(), rows.end(), first);
    packets_.answer_rows(rows, nullptr);
    if (batch_.leave_out) return Way::packets;
    // A few close neighbours show whether simplices are shared.
    const Index near = std::min<Index>(size_of(rows), most_lanes);
    follow(distinct_, count_simplices(rows.first(near), near), near);
    if (distinct_ < most_distinct && can_tile()) return Way::tiles;
    const Index few = size_of(rows) / search_cost;
    return count_simplices(rows, few + 1) <= few ? Way::singly : Way::packets;
  }

  /// Searches for a few of the queries at a time, whose simplices then claim others.
  Way answer_tile(Index first, Index last) {
    tile_->begin(*batch_.found, first, last - first);
    Rows open = tile_->open_rows();
    PacketKernel* pool = open.empty()
                             ? nullptr
                             : packets_.gather_pool(tile_->lower(), tile_->upper(), tile_widening);
    auto wanted =
        static_cast<Index>(searched_ * static_cast<double>(last - first) / first_round_divisor);
    Index searched = 0, faceless = 0;
    while (!open.empty() && 2 * faceless <= searched + 2) {
      std::array<std::uint32_t, largest_group> storage;
      const Index before = size_of(open);
      const Index lanes = packets_.packet_size();
      const Index count =
          std::min(before, std::clamp(wanted - wanted % lanes, lanes, largest_group));
      for (Index i = 0; i < count; ++i) storage[i] = open[(2 * i + 1) * before / (2 * count)];
      if (!packets_.answer_rows({storage.data(), storage.data() + count}, pool)) pool = nullptr;
      searched += count;
      faceless += tile_->learn_from({storage.data(), storage.data() + count});
      open = tile_->open_rows();
      // The simplices still unknown are the smaller ones.
      wanted = 4 * count * size_of(open) / (3 * (before - size_of(open)));
    }
    const Rows left = tile_->finish();
    for (const Index row : left) singles_.answer_singly(row);
    singles_.finish();
    batch_.stages.count(Stage::tiles, last - first - searched - size_of(left));
    follow(searched_, searched, last - first);
    distinct_ = 1;
    if (2 * size_of(left) > last - first) return Way::singly;
    if (searched_ < most_searched) return Way::tiles;
    searched_ = searched_on_return;
    return Way::packets;
  }

  static void follow(double& running_share, Index part, Index whole) {
    running_share += (static_cast<double>(part) / static_cast<double>(whole) - running_share) / 4;
  }

  /// Roughly, and only up to `enough`.
  [[nodiscard]] Index count_simplices(Rows rows, Index enough) const {
    std::uint64_t seen = 0;
    for (Index i = 0; i < size_of(rows) && std::popcount(seen) < enough; ++i) {
      const Slot* slots = &batch_.found->slots[Index{rows[i]} * (D + 1)];
      seen |= std::uint64_t{1} << (mix(std::reduce(slots, slots + D + 1)) % 64);
    }
    return std::popcount(seen);
  }

  Batch& batch_;
  Box may_be_inside_ = batch_.surroundings.extent.widened(
      outside_clearance(batch_.surroundings.resolution.rounding));
  MeshStage mesh_;
  std::array<std::unique_ptr<PacketKernel>, 2> kernels_;
  SpaceStage space_;
  NeighbourhoodEstimate<D> estimate_;
  SingleStages<D> singles_;
  PacketStage<D> packets_;
  std::unique_ptr<Tile> tile_ = make_tile(batch_.index);
  Way way_ = Way::singly;
  Index resting_ = 0;  // Groups that are to go singly, since packets left most to a descent
  Index last_rest_ = 0;
  double distinct_ = 1;    // The share of close neighbours with a simplex of their own
  double searched_ = 0.1;  // The share of a tile's queries that need a search
};

}  // namespace

std::unique_ptr<Shortcuts> make_group_scheduler(Batch& batch, SolverStage& solver) {
  return with_dimension<2, most_local_dimensions>(
      batch.index.dimension(), [&]<int D>() -> std::unique_ptr<Shortcuts> {
        if constexpr (D != any_dimension) return std::make_unique<GroupScheduler<D>>(batch, solver);
        return nullptr;
      });
}

}  // namespace barynet
