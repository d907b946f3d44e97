#include "barynet/core/threads.hpp"
#include "barynet/geometry/near_face.hpp"
#include "barynet/geometry/nearest_within.hpp"
#include "index/tree_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "descent/near_descent.cpp"
#include <hwy/foreach_target.h>

#include "frontier-inl.hpp"
#include "packets/resting_face-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
/// A lane that is done takes the next query, and starts from the face that it has.
template <int D>
class NearDescent {
 public:
  NearDescent(const SampleIndex& index, Coverage coverage, SparseWeights& found,
              std::span<const Index> rows, std::span<std::uint8_t> answered)
      : index_(index),
        shells_(*index.shells().get()),
        coverage_(coverage),
        found_(found),
        rows_(rows),
        answered_(answered),
        near_(nearest_within(index, select_rows(found.points, rows), D + 1,
                             std::vector<double>(rows.size(), infinity))) {}

  void answer() {
    faces_.begin(index_, near_.slots[0]);
    for (int lane = 0; lane < lanes; ++lane) take_next(lane);
    while (busy_ != 0) {
      pivot();
      for (unsigned rest = busy_; rest != 0; rest &= rest - 1) examine(std::countr_zero(rest));
    }
  }

 private:
  using Faces = RestingFaces<D>;
  using V = typename Faces::V;
  using Verdict = typename Frontier<D>::Verdict;
  using Column = std::array<double, Faces::lanes>;
  static constexpr typename Faces::Tag tag{};
  static constexpr int lanes = Faces::lanes;
  static constexpr int most_pivots = 64 * D;  // Rounding may send a lane in circles.

  void take_next(int lane) {
    busy_ &= ~(1U << lane);
    for (; next_ < size_of(rows_); ++next_) {
      reaches_[lane] = near_reach(D, near_.distances_of(next_)[D]);
      if (reaches_[lane] < infinity) break;
    }
    if (next_ == size_of(rows_)) return;
    busy_ |= 1U << lane;
    const double* query = &found_.points(row_[lane] = rows_[next_], 0);
    for (int j = 0; j < D; ++j) queries_[j][lane] = query[j];
    frontiers_[lane].begin(index_, shells_, query);
    pivots_[lane] = 0;
    set_joining(lane, near_.of(next_++)[0]);
  }

  HWY_INLINE void set_joining(int lane, Slot slot) {
    for (int j = 0; j < D; ++j) joining_[j][lane] = index_.points().data()[Index{slot} * D + j];
    joining_[D][lane] = slot;
  }

  HWY_NOINLINE void pivot() {
    typename Faces::Vertex joining;
    V query[D], offset[D], centre[D];
    for (int j = 0; j < D; ++j) {
      joining.point[j] = hn::LoadU(tag, joining_[j].data());
      query[j] = hn::LoadU(tag, queries_[j].data());
    }
    joining.slot = hn::LoadU(tag, joining_[D].data());
    const V reach = hn::LoadU(tag, reaches_.data());
    faces_.join(joining, query, reach * reach, hn::FirstN(tag, lanes));
    for (int j = 0; j < D; ++j) offset[j] = joining.point[j] - query[j];
    const V half_depth = faces_.ball_from(offset, centre);
    hn::StoreU(hn::Set(tag, -2) * half_depth, tag, depths_.data());
    for (int j = 0; j < D; ++j) {
      hn::StoreU(centre[j], tag, centres_[j].data());
      hn::StoreU(faces_.slot(j), tag, vertices_[j].data());
    }
  }

  HWY_INLINE void examine(int lane) {
    QueryBall<D> ball;
    for (int j = 0; j < D; ++j) ball.middle[j] = centres_[j][lane];
    ball.depth = depths_[lane];
    const double squared_radius =
        Faces::radius_in_reaches * Faces::radius_in_reaches * reaches_[lane] * reaches_[lane];
    ball.error = 2 * Faces::least_clearance * squared_radius;
    ball.margin = 2 * tilt_lead * squared_radius;
    Slot deepest = 0;
    const Verdict verdict = frontiers_[lane].examine(ball, deepest);
    if (verdict == Verdict::cut && ++pivots_[lane] < most_pivots) return set_joining(lane, deepest);
    if (verdict == Verdict::empty && conclude(lane, ball)) answered_[row_[lane]] = 1;
    take_next(lane);
  }

  /// The solver has the last word, so that the weights are those of a lone search.
  HWY_NOINLINE bool conclude(int lane, const QueryBall<D>& ball) {
    face_.vertices.clear();
    for (const Column& slots : vertices_) {
      if (slots[lane] >= 0) face_.vertices.push_back(static_cast<Slot>(slots[lane]));
    }
    frontiers_[lane].list_touching(ball, ball.margin, touching_);
    if (size_of(touching_) >= longest_tie) return false;
    if (touching_.size() != face_.vertices.size()) {
      frontiers_[lane].list_touching(ball, ball.error, own_);
      if (!std::ranges::is_permutation(own_, face_.vertices)) return false;
    }
    std::ranges::sort(face_.vertices, [&](Slot a, Slot b) {
      return std::ranges::lexicographical_compare(index_.points().row(a), index_.points().row(b));
    });
    own_ = face_.vertices;
    std::ranges::sort(touching_);
    solver_->solve(&found_.points(row_[lane], 0), reaches_[lane], touching_, face_);
    if (face_.vertices != own_) return false;
    if (!coverage_.covers(face_.centre.data(), Faces::radius_in_reaches * reaches_[lane]))
      return false;
    found_.set(row_[lane], face_.vertices, face_.weights);
    return true;
  }

  Faces faces_{};
  const SampleIndex& index_;
  const ShellTree& shells_;
  Coverage coverage_;
  SparseWeights& found_;
  std::span<const Index> rows_;
  std::span<std::uint8_t> answered_;  // By row
  Neighbours near_;
  Index next_ = 0;

  unsigned busy_ = 0;
  std::array<Frontier<D>, lanes> frontiers_;
  std::array<Index, lanes> row_{};
  std::array<int, lanes> pivots_{};
  std::array<Column, D> queries_{};
  Column reaches_{};
  std::array<Column, D + 1> joining_{};  // A point and its slot
  std::array<Column, D> vertices_{};
  std::array<Column, D> centres_{};
  Column depths_{};

  std::unique_ptr<NearSolver> solver_ = NearSolver::make(index_);
  NearFace face_;
  std::vector<Slot> own_;
  std::vector<Slot> touching_;
};
#endif

void descend_to_near_faces([[maybe_unused]] const SampleIndex& index,
                           [[maybe_unused]] Coverage coverage,
                           [[maybe_unused]] SparseWeights& found,
                           [[maybe_unused]] std::span<const Index> rows,
                           [[maybe_unused]] std::span<std::uint8_t> answered) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  if (index.dimension() == 2) NearDescent<2>(index, coverage, found, rows, answered).answer();
  if (index.dimension() == 3) NearDescent<3>(index, coverage, found, rows, answered).answer();
#endif
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(descend_to_near_faces);

namespace {

/// Whether a fair share of the rows are about as far from each of their nearest samples. Among
/// them, a face is soon found from those alone.
bool stand_off(const SampleIndex& index, MatrixView points, std::span<const Index> rows) {
  const Index trials = std::min<Index>(16, size_of(rows));
  Matrix some(0, index.dimension());
  for (Index k = 0; k < trials; ++k) some.append(points.row(rows[k * size_of(rows) / trials]));
  const Neighbours near =
      nearest_within(index, some, index.dimension() + 1, std::vector<double>(trials, infinity));
  Index far = 0;
  for (Index k = 0; k < trials; ++k)
    far += Index{near.distances_of(k).back() < 1.25 * near.distances_of(k)[0]};
  return 4 * far > trials;
}

}  // namespace

void descend_to_near_faces(const SampleIndex& index, Coverage coverage, SparseWeights& found,
                           std::vector<Index>& rows) {
  if (rows.empty() || index.dimension() > 3 || index.held() <= index.dimension()) return;
  // In the plane, groups leave many queries only beside a curve. In space they do beside any hull.
  const Index loss = index.dimension() == 2 ? 2500 * size_of(rows) : 0;  // In nanoseconds
  index.shells().charge(index.tree(), loss / LazyShells::cost_of_leaf);
  if (index.shells().get() == nullptr || !stand_off(index, found.points, rows)) return;
  std::vector<std::uint8_t> answered(found.rows(), 0);
  parallel_ranges(size_of(rows), tree_search_grain, [&](Index first, Index last) {
    HWY_DYNAMIC_DISPATCH(descend_to_near_faces)
    (index, coverage, found, std::span(rows).subspan(first, last - first), answered);
  });
  std::erase_if(rows, [&](Index row) { return answered[row] != 0; });
}

}  // namespace barynet
#endif
