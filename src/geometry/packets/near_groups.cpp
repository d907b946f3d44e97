#include <numeric>

#include "barynet/geometry/near_face.hpp"
#include "barynet/geometry/streams.hpp"
#include "shells/shell_tree.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "packets/near_groups.cpp"
#include <hwy/foreach_target.h>

#include "contenders-inl.hpp"
#include "listed_faces-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// A group of neighbouring queries shares two lists of contenders: for the box around the queries,
/// which gives their reaches, and for a box around their balls' centres, among which their faces
/// are found.
template <int D>
class NearGroups {
 public:
  NearGroups(const SampleIndex& index, Coverage coverage, SparseWeights& found,
             std::span<const Index> rows)
      : index_(index),
        is_choosy_(index.shells().get() != nullptr),
        coverage_(coverage),
        found_(found),
        rows_(rows),
        sorted_(sort_by_foot(select_rows(found.points, rows))),
        answered_(rows.size(), 0) {}

  /// Returns the rows that it leaves.
  std::vector<Index> answer() {
    visit(0);
    std::vector<Index> left;
    for (Index i = 0; i < size_of(rows_); ++i) {
      if (answered_[i] == 0) left.push_back(rows_[sorted_.rows[i]]);
    }
    return left;
  }

 private:
  using Faces = ListedFaces<D>;
  using V = typename Faces::V;
  static constexpr typename Faces::Tag tag{};
  static constexpr Index lanes = Faces::lanes;
  // Chosen by timing grids and scattered queries around discs, balls, bands and cubes.
  static constexpr Index largest_group = 1024;
  static constexpr Index smallest_group = 24;
  static constexpr Index longest_list = 1024;
  static constexpr Index choosy_list = 96;
  static constexpr Index listed_to_a_leaf = 64;  // Samples that a query prices in a leaf's time
  static constexpr double depth_share = 0.25;
  static constexpr Index short_list = D == 2 ? 24 : 64;  // Then the next group may be larger.
  static constexpr int most_rounds = 3;
  static constexpr double margin = 0.75;  // Of how far the trial's centres lie from their forecast
  static_assert(most_rounds * longest_list <= Faces::longest_list);
  /// In widths of the samples' box. From farther off, `ListedFaces` would refuse most faces.
  static constexpr double farthest = 1024;

  /// Some of the group's queries, one to a lane.
  struct Packet {
    V query[D];
    V reach;
  };

  /// Beyond the samples' box, queries that lie one behind another have the same contenders.
  [[nodiscard]] KdTree sort_by_foot(Matrix queries) const {
    Matrix places = queries;
    const double *lower = index_.tree().lower(0), *upper = index_.tree().upper(0);
    for (Index i = 0; i < places.rows(); ++i) {
      for (int j = 0; j < D; ++j) {
        double& x = places.data()[i * D + j];
        const double foot = std::clamp(x, lower[j], upper[j]);
        x = foot + (x - foot) * depth_share;
      }
    }
    KdTree sorted = sort_spatially(places, lanes);
    for (Index i = 0; i < places.rows(); ++i)
      std::copy_n(queries.data() + Index{sorted.rows[i]} * D, D, sorted.points.data() + i * D);
    return sorted;
  }

  void visit(Index node) {
    const auto [first, last, right] = sorted_.nodes[node];
    const Index count = last - first;
    const bool is_smallest = right == 0 || count <= smallest_group;
    if (count <= largest_group && (is_smallest || count <= group_size_)) {
      if (resting_ > 0) {
        resting_ -= count, failed_ += count;
        return;
      }
      if (answer_group(first, count)) {
        failed_ = 0;
        if (first_list_ <= short_list) group_size_ = std::max(group_size_, 2 * count);
        if (first_list_ > 2 * short_list) group_size_ = count * 3 / 4;
        return;
      }
      group_size_ = count * 3 / 4;
      if (is_choosy_ && is_smallest) resting_ = 2 * (failed_ += count);
    }
    if (!is_smallest) visit(node + 1), visit(right);
  }

  /// False if its lists grew too long.
  bool answer_group(Slot first, Index count) {
    first_ = first;
    if (!find_reaches(count)) return false;
    FixedBox<D> centres = foresee_centres(count);
    open_.resize(count);
    std::iota(open_.begin(), open_.end(), 0);
    samples_.clear();
    for (int round = 0; round < most_rounds && !open_.empty(); ++round) {
      if (!list_contenders(centres, 1, tilt_lead)) return round > 0;
      if (round == 0) first_list_ = size_of(listed_);
      // Forgetting what refuted the earlier centres could bring them back.
      merged_.clear();
      std::ranges::set_union(samples_, listed_, std::back_inserter(merged_));
      samples_.swap(merged_);
      faces_.use(index_, samples_, rival_);
      const Index excess = size_of(open_) * (size_of(samples_) - choosy_list);
      index_.shells().charge(index_.tree(), excess / listed_to_a_leaf);
      centres = answer_open(centres);
    }
    return true;
  }

  bool list_contenders(const FixedBox<D>& box, Index count, double lead) {
    const Neighbours rivals = index_.nearest({box.middle().data(), 1, D}, count);
    rival_ = rivals.slots[0];
    std::array<double, D*(D + 1)> points;
    for (Index k = 0; k <= D && k < rivals.width; ++k)
      std::copy_n(index_.point(rivals.slots[k]), D, &points[k * D]);
    return Contenders<D>(index_, box, {points.data(), rivals.width, D}, lead)
        .list(is_choosy_ ? choosy_list : longest_list, listed_);
  }

  [[nodiscard]] const double* query(Index number) const {
    return sorted_.points.data() + (first_ + number) * D;
  }

  HWY_INLINE Packet load(std::span<const Index> numbers) const {
    double columns[D + 1][lanes];
    for (Index lane = 0; lane < lanes; ++lane) {
      const Index number = numbers[std::min(lane, size_of(numbers) - 1)];
      for (int j = 0; j < D; ++j) columns[j][lane] = query(number)[j];
      columns[D][lane] = reaches_[number];
    }
    Packet packet;
    for (int j = 0; j < D; ++j) packet.query[j] = hn::LoadU(tag, columns[j]);
    packet.reach = hn::LoadU(tag, columns[D]);
    return packet;
  }

  HWY_NOINLINE unsigned solve(const Packet& packet) {
    return faces_.solve(packet.query, packet.reach);
  }

  HWY_NOINLINE bool find_reaches(Index count) {
    FixedBox<D> box;
    stream_bounds({query(0), count, D}, box.lower.data(), box.upper.data());
    for (const auto& corner : {box.lower, box.upper}) {
      if (!(squared_distance(corner.data(), index_.point(0), D) < farthest * farthest))
        return false;
    }
    if (!list_contenders(box, D + 1, 2 * distance_rounding)) return false;
    for (Index first = 0; first < count; first += lanes) {
      V x[D], least[D + 1];
      load_points<D>(tag, query(0), first, count, x);
      for (V& squared : least) squared = hn::Set(tag, infinity);
      for (const Slot slot : listed_) {
        V squared = hn::Zero(tag);
        for (int j = 0; j < D; ++j) {
          const V offset = x[j] - hn::Set(tag, index_.points().data()[Index{slot} * D + j]);
          squared = hn::MulAdd(offset, offset, squared);
        }
        for (int k = D; k > 0; --k) least[k] = hn::Min(least[k], hn::Max(least[k - 1], squared));
        least[0] = hn::Min(least[0], squared);
      }
      hn::StoreU(hn::Set(tag, near_reach(D, 1)) * hn::Sqrt(least[D]), tag, &reaches_[first]);
    }
    return true;
  }

  /// A few queries, solved among the samples near them, show in which direction the centres lie.
  HWY_NOINLINE FixedBox<D> foresee_centres(Index count) {
    std::array<Index, lanes> spread;
    for (Index lane = 0; lane < lanes; ++lane) spread[lane] = (2 * lane + 1) * count / (2 * lanes);
    const Packet trial = load(spread);
    faces_.use(index_, listed_, rival_);
    solve(trial);
    FixedBox<D> centres;
    const double total = hn::GetLane(hn::SumOfLanes(tag, trial.reach));
    for (int j = 0; j < D; ++j) {
      const V moved = faces_.centre[j] - trial.query[j];
      const V move = hn::IfThenElseZero(hn::Abs(moved) < trial.reach + trial.reach, moved);
      const double direction = hn::GetLane(hn::SumOfLanes(tag, move)) / (total + 0x1p-1000);
      for (Index number = 0; number < count; ++number)
        centres.include(j, query(number)[j] + direction * reaches_[number]);
      const V aside = hn::NegMulAdd(hn::Set(tag, direction), trial.reach, move);
      centres.lower[j] += margin * hn::GetLane(hn::MinOfLanes(tag, aside));
      centres.upper[j] += margin * hn::GetLane(hn::MaxOfLanes(tag, aside));
    }
    return centres;
  }

  /// Leaves open the queries whose centres stray from the box that the samples cover, and returns
  /// a box around those.
  HWY_NOINLINE FixedBox<D> answer_open(const FixedBox<D>& covered) {
    FixedBox<D> strays;
    Index kept = 0;
    for (Index first = 0; first < size_of(open_); first += lanes) {
      const auto numbers = std::span(open_).subspan(first, std::min(lanes, size_of(open_) - first));
      unsigned sure = solve(load(numbers)) & ((1U << numbers.size()) - 1);
      double slots[D][lanes], weights[D][lanes], centres[D][lanes];
      unsigned inside = sure;
      for (int k = 0; k < D; ++k) {
        const V slot = faces_.slot(k), centre = faces_.centre[k];
        hn::StoreU(hn::IfThenElse(slot < hn::Zero(tag), faces_.slot(0), slot), tag, slots[k]);
        hn::StoreU(faces_.weights[k], tag, weights[k]);
        hn::StoreU(centre, tag, centres[k]);
        inside &= bits_of(tag, hn::And(centre >= hn::Set(tag, covered.lower[k]),
                                       centre <= hn::Set(tag, covered.upper[k])));
      }
      for (; sure != 0; sure &= sure - 1) {
        const int lane = std::countr_zero(sure);
        const Index number = numbers[lane];
        double centre[D];
        for (int j = 0; j < D; ++j) centre[j] = centres[j][lane];
        if ((inside >> lane & 1) == 0) {
          open_[kept++] = number;
          // The centre moves a little if it is solved again from another start.
          const double slack = 0x1p-20 * reaches_[number];
          for (int j = 0; j < D; ++j)
            strays.include(j, centre[j] - slack), strays.include(j, centre[j] + slack);
          continue;
        }
        if (!coverage_.covers(centre, Faces::radius_in_reaches * reaches_[number])) continue;
        answered_[first_ + number] = 1;
        const Index at = rows_[sorted_.rows[first_ + number]] * (D + 1);
        for (int k = 0; k <= D; ++k) {
          found_.slots[at + k] = static_cast<Slot>(slots[k % D][lane]);
          found_.weights[at + k] = k < D ? weights[k][lane] : 0;
        }
      }
    }
    open_.resize(kept);
    return strays;
  }

  Faces faces_{};
  const SampleIndex& index_;
  bool is_choosy_;     // Then a descent is quicker than a long list.
  Index failed_ = 0;   // Queries since the last success
  Index resting_ = 0;  // How many more are to be left untried
  Coverage coverage_;
  SparseWeights& found_;
  std::span<const Index> rows_;
  KdTree sorted_;
  std::vector<std::uint8_t> answered_;  // In sorted order
  Index group_size_ = largest_group / 4;

  Slot first_ = 0;  // The group
  std::array<double, largest_group> reaches_;
  std::vector<Index> open_;  // By their numbers in the group
  Index first_list_ = 0;     // The length of the first for its centres
  Slot rival_ = 0;           // The nearest to the last box's middle
  std::vector<Slot> listed_;
  std::vector<Slot> samples_;  // Of all the centres' lists, in order
  std::vector<Slot> merged_;
};

void share_near_faces([[maybe_unused]] const SampleIndex& index, [[maybe_unused]] Coverage coverage,
                      [[maybe_unused]] SparseWeights& found,
                      [[maybe_unused]] std::vector<Index>& rows) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  if (index.dimension() == 2) rows = NearGroups<2>(index, coverage, found, rows).answer();
  if (index.dimension() == 3) rows = NearGroups<3>(index, coverage, found, rows).answer();
#endif
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(share_near_faces);

void share_near_faces(const SampleIndex& index, Coverage coverage, SparseWeights& found,
                      std::vector<Index>& rows) {
  assert(found.width == index.dimension() + 1);
  // A lone query's walks cost more here than in a search of its own.
  constexpr Index fewest_shared = 8;
  if (size_of(rows) < fewest_shared || index.held() <= index.dimension()) return;
  HWY_DYNAMIC_DISPATCH(share_near_faces)(index, coverage, found, rows);
}

}  // namespace barynet
#endif
