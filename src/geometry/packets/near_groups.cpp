#include <cstring>

#include "barynet/geometry/near_face.hpp"
#include "index/bounds.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "packets/near_groups.cpp"
#include <hwy/foreach_target.h>

#include "contenders-inl.hpp"
#include "resting_face-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// A group of neighbouring queries shares two lists of contenders: for the box around the queries,
/// which gives their reaches, and for a box around their balls' centres, which certifies their
/// faces. A face found for one query is tried on the next ones, a vector at a time.
template <int D>
class NearGroups {
 public:
  NearGroups(const SampleIndex& index, const Region* known, SparseWeights& found,
             std::span<const Index> rows, bool is_choosy)
      : index_(index),
        is_choosy_(is_choosy),
        known_(known),
        found_(found),
        rows_(rows),
        sorted_(sort_spatially(select_rows(found.points, rows), smallest_group)),
        answered_(rows.size(), 0),
        solver_(NearSolver::make(index)),
        frame_(D) {}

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
  using Face = RestingFace<D>;
  using V = typename Face::V;
  static constexpr typename Face::Tag tag{};
  static constexpr Index lanes = hn::MaxLanes(typename Face::Tag());
  // Chosen by timing grids and scattered queries around discs, balls, bands and cubes.
  static constexpr Index largest_group = 1024;
  static constexpr Index smallest_group = 24;
  static constexpr Index longest_list = 768;
  static constexpr Index choosy_list = 48;
  static constexpr Index short_list = 32;  // Then the next group may be larger.
  static constexpr Index kept_faces = 16;
  static constexpr int most_rounds = 4;
  static constexpr double centre_margin = 0.02;  // Of their box's diagonal

  void visit(Index node) {
    const auto [first, last, right] = sorted_.nodes[node];
    const Index count = last - first;
    if (count <= largest_group && (right == 0 || count <= group_size_)) {
      if (resting_ > 0) {
        resting_ -= count, failed_ += count;
        return;
      }
      if (answer_group(first, count)) {
        failed_ = 0;
        if (size_of(samples_) <= short_list) group_size_ = std::max(group_size_, 2 * count);
        if (size_of(samples_) > 2 * short_list) group_size_ = count * 3 / 4;
        return;
      }
      group_size_ = count * 3 / 4;
      if (is_choosy_ && right == 0) resting_ = 2 * (failed_ += count);
    }
    if (right != 0) visit(node + 1), visit(right);
  }

  /// False if its lists grew too long.
  HWY_FLATTEN bool answer_group(Slot first, Index count) {
    first_ = first;
    count_ = count;
    if (!find_reaches()) return false;
    for (Index block = 0; block * lanes < count; ++block) {
      open_[block] = 0;
      for (Index lane = 0; lane < std::min(lanes, count - block * lanes); ++lane)
        open_[block] |= unsigned{answered_[first + block * lanes + lane] == 0} << lane;
    }
    // The last group's list and box are the first guess.
    add_samples(near_queries_.rivals());
    for (int round = 1;; ++round) {
      for (int j = 0; j < D; ++j)
        stray_lower_[j] = hn::Set(tag, infinity), stray_upper_[j] = hn::Set(tag, -infinity);
      unsigned strays = 0;
      for (Index block = 0; block * lanes < count; ++block) {
        if (open_[block] != 0) answer_block(block);
        strays |= open_[block];
      }
      if (strays == 0 || round == most_rounds) return true;
      if (!cover_strays(round > 1)) return false;
    }
  }

  HWY_INLINE void load_block(Index block, V* x) const {
    load_points<D>(tag, sorted_.points.data(), first_ + block * lanes, first_ + count_, x);
  }

  bool find_reaches() {
    FixedBox<D> box;
    find_bounds(sorted_.points.row(first_).data(), count_, Dimension<D>(D), box.lower.data(),
                box.upper.data());
    if (squared_distance(box.middle().data(), index_.point(0), D) > farthest * farthest)
      return false;
    if (!near_queries_.list(box, is_choosy_ ? choosy_list : longest_list, listed_)) return false;
    for (Index block = 0; block * lanes < count_; ++block) {
      V x[D], least[D + 1];
      load_block(block, x);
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
      hn::StoreU(hn::Set(tag, near_reach(D, 1)) * hn::Sqrt(least[D]), tag,
                 &reaches_[block * lanes]);
    }
    return true;
  }

  /// Leaves open the lanes whose centres stray from the box that the samples cover.
  HWY_INLINE void answer_block(Index block) {
    V x[D];
    load_block(block, x);
    const V reach = hn::LoadU(tag, &reaches_[block * lanes]);
    unsigned pending =
        std::exchange(open_[block], 0) & bits_of(tag, reach < hn::Set(tag, farthest));
    for (Index tried = 0; pending != 0; ++tried) {
      // Once the known faces are spent, one lane is solved. If its face is refused, it is left.
      const bool is_new = tried >= size_of(order_);
      const unsigned solved = is_new ? pending & -pending : 0;
      if (is_new) solve(block * lanes + std::countr_zero(pending));
      const auto place = order_.begin() + std::min(tried, size_of(order_) - 1);
      const Face& face = faces_[*place];
      V weights[D], centre[D];
      const unsigned taken =
          face.fit(x, reach, pending, index_.points().data(), samples_, weights, centre);
      if (taken != 0) {
        record(block, taken, face, weights, centre);
        std::rotate(order_.begin(), place, place + 1);
      }
      pending &= ~(taken | solved);
    }
  }

  /// Puts the query's face among the samples last in the order.
  HWY_NOINLINE void solve(Index query) {
    solution_.vertices.clear();
    solver_->solve(sorted_.points.row(first_ + query).data(), reaches_[query], samples_, solution_);
    if (size_of(faces_) < kept_faces) order_.push_back(size_of(faces_)), faces_.emplace_back();
    faces_[order_.back()].prepare(index_, solution_.vertices, frame_);
  }

  HWY_INLINE void record(Index block, unsigned taken, const Face& face, const V* weights,
                         const V* centre) {
    unsigned covered = taken;
    for (int j = 0; j < D; ++j) {
      covered &= bits_of(tag, hn::And(centre[j] >= hn::Set(tag, covered_.lower[j]),
                                      centre[j] <= hn::Set(tag, covered_.upper[j])));
    }
    if (covered != taken) {
      open_[block] |= taken & ~covered;
      const std::uint8_t bits[8] = {static_cast<std::uint8_t>(taken & ~covered)};
      const auto strays = hn::LoadMaskBits(tag, bits);
      for (int j = 0; j < D; ++j) {
        stray_lower_[j] =
            hn::IfThenElse(strays, hn::Min(stray_lower_[j], centre[j]), stray_lower_[j]);
        stray_upper_[j] =
            hn::IfThenElse(strays, hn::Max(stray_upper_[j], centre[j]), stray_upper_[j]);
      }
    }
    double shares[D][lanes], centres[D][lanes];
    for (int k = 0; k < D; ++k)
      hn::StoreU(weights[k], tag, shares[k]), hn::StoreU(centre[k], tag, centres[k]);
    for (; covered != 0; covered &= covered - 1) {
      const int lane = std::countr_zero(covered);
      const Index query = block * lanes + lane;
      if (known_ != nullptr) {
        double place[D];
        for (int j = 0; j < D; ++j) place[j] = centres[j][lane];

        if (!known_->contains(place, radius_in_reaches * reaches_[query])) continue;
      }
      answered_[first_ + query] = 1;
      const Index at = rows_[sorted_.rows[first_ + query]] * (D + 1);
      std::memcpy(&found_.slots[at], face.vertices().data(), sizeof face.vertices());
      for (int k = 0; k <= D; ++k) found_.weights[at + k] = k < D ? shares[k][lane] : 0;
    }
  }

  /// Makes the samples the contenders for a box around the stray centres.
  bool cover_strays(bool keeps_samples) {
    FixedBox<D> box;
    for (int j = 0; j < D; ++j) {
      box.lower[j] = hn::GetLane(hn::MinOfLanes(tag, stray_lower_[j]));
      box.upper[j] = hn::GetLane(hn::MaxOfLanes(tag, stray_upper_[j]));
    }
    box = box.widened(centre_margin);
    if (!near_centres_.list(box, is_choosy_ ? choosy_list : longest_list, listed_)) return false;
    covered_ = box;
    samples_.swap(listed_);
    // Forgetting what refuted the earlier centres could bring them back.
    if (keeps_samples) add_samples(listed_);
    return true;
  }

  void add_samples(std::span<const Slot> slots) {
    for (const Slot slot : slots) {
      if (std::ranges::count(samples_, slot) == 0) samples_.push_back(slot);
    }
  }

  /// In widths of the samples' box. From farther off, `RestingFace` would refuse most faces.
  static constexpr double farthest = 1024;
  /// The query's nearest samples are within a third of the reach, and the ball holds none.
  static constexpr double radius_in_reaches = 1.34;

  V stray_lower_[D];
  V stray_upper_[D];
  const SampleIndex& index_;
  bool is_choosy_;
  Index failed_ = 0;   // Queries since the last success
  Index resting_ = 0;  // How many more are to be left untried
  const Region* known_;
  SparseWeights& found_;
  std::span<const Index> rows_;
  KdTree sorted_;
  std::vector<std::uint8_t> answered_;  // In sorted order
  std::unique_ptr<NearSolver> solver_;
  NearFace solution_;
  FaceFrame<double, D> frame_;
  Index group_size_ = largest_group / 4;

  Slot first_ = 0;  // The group
  Index count_ = 0;
  std::array<double, largest_group> reaches_;
  std::array<unsigned, largest_group / lanes> open_;  // A bit for each lane
  // The tilt takes up to |w|² (2r)² off the power of a sample on a ball of radius r.
  Contenders<D, D + 1> near_queries_{index_, distance_rounding};
  Contenders<D, 1> near_centres_{index_, 5 * tilt_squared_norm};
  std::vector<Slot> listed_;
  std::vector<Slot> samples_;  // With every contender for `covered_`
  FixedBox<D> covered_;
  std::vector<Face> faces_;
  std::vector<Index> order_;  // The last used first
};

void share_near_faces([[maybe_unused]] const SampleIndex& index,
                      [[maybe_unused]] const Region* known, [[maybe_unused]] SparseWeights& found,
                      [[maybe_unused]] std::vector<Index>& rows, [[maybe_unused]] bool is_choosy) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  if (index.dimension() == 2) rows = NearGroups<2>(index, known, found, rows, is_choosy).answer();
  if (index.dimension() == 3) rows = NearGroups<3>(index, known, found, rows, is_choosy).answer();
#endif
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(share_near_faces);

void share_near_faces(const SampleIndex& index, const Region* known, SparseWeights& found,
                      std::vector<Index>& rows, bool is_choosy) {
  assert(found.width == index.dimension() + 1);
  // A lone query's walks cost more here than in a search of its own.
  constexpr Index fewest_shared = 8;
  if (size_of(rows) < fewest_shared || index.held() <= index.dimension()) return;
  HWY_DYNAMIC_DISPATCH(share_near_faces)(index, known, found, rows, is_choosy);
}

}  // namespace barynet
#endif
