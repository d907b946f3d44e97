#include "plane_check.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "shells/plane_check.cpp"
#include <hwy/foreach_target.h>

#include "shell_search-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// A plane in each lane.
template <int D>
class PlanePacket {
 public:
  using Lanes = ShellLanes<D, true>;

  PlanePacket(const KdTree& tree, const ShellTree& shells, MatrixView planes, bool leave_out,
              std::span<Slot> found)
      : d_(tree.points.columns()),
        tree_(tree),
        shells_(shells),
        planes_(planes),
        leave_out_(leave_out),
        found_(found),
        open_((1U << planes.rows()) - 1) {
    const auto column = [&](Index j) HWY_ATTR {
      std::array<double, Lanes::lanes> values{};
      for (Index lane = 0; lane < planes.rows(); ++lane) values[lane] = planes(lane, j);
      return hn::LoadU(tag, values.data());
    };
    for (Index j = 0; j < d_; ++j) point_[j] = column(j), normal_[j] = column(d_ + j);
    floor_ = hn::Neg(column(2 * d_));
    std::ranges::fill(found, no_sample);
  }

  void visit(std::uint32_t number) {
    const ShellTree::Family& family = shells_.family(number);
    unsigned cut = 0;
    for (Index k = 0; k < family.size; ++k) {
      const V height = Lanes(shells_.rows(number) + k, d_, point_).most_height(normal_);
      cut |= unsigned{(bits_of(tag, height >= floor_) & open_) != 0} << k;
    }
    for (; cut != 0 && open_ != 0; cut &= cut - 1) {
      const ShellTree::Child child = family.children[std::countr_zero(cut)];
      child.family != 0 ? visit(child.family) : scan(tree_.nodes[child.node]);
    }
  }

 private:
  using V = typename Lanes::V;
  static constexpr typename Lanes::Tag tag{};

  HWY_INLINE V heights(Slot slot) const {
    const double* x = tree_.points.data() + slot * d_;
    V height = hn::Zero(tag);
    for (Index j = 0; j < d_; ++j)
      height = hn::MulAdd(hn::Set(tag, x[j]) - point_[j], normal_[j], height);
    return height;
  }

  HWY_INLINE void scan(const KdTree::Node& leaf) {
    V most = hn::Set(tag, -infinity);
    for (Slot slot = leaf.first; slot < leaf.last; ++slot) most = hn::Max(most, heights(slot));
    if ((bits_of(tag, most >= floor_) & open_) == 0) return;
    for (Slot slot = leaf.first; slot < leaf.last; ++slot) {
      for (unsigned cut = bits_of(tag, heights(slot) >= floor_) & open_; cut != 0; cut &= cut - 1) {
        const int lane = std::countr_zero(cut);
        if (leave_out_ && std::ranges::equal(tree_.points.row(slot), planes_.row(lane).first(d_)))
          continue;
        found_[lane] = slot;
        open_ &= ~(1U << lane);
      }
    }
  }

  V point_[Lanes::room];
  V normal_[Lanes::room];
  V floor_;
  Dimension<D> d_;
  const KdTree& tree_;
  const ShellTree& shells_;
  MatrixView planes_;
  bool leave_out_;
  std::span<Slot> found_;
  unsigned open_;  // The lanes that no sample has refuted
};

void check_in_shells(const KdTree& tree, const ShellTree& shells, MatrixView planes, bool leave_out,
                     std::span<Slot> found) {
  constexpr Index lanes = ShellLanes<3>::lanes;
  for (Index first = 0; first < planes.rows(); first += lanes) {
    const Index count = std::min(lanes, planes.rows() - first);
    const MatrixView some = planes.slice(first, count);
    if (tree.points.columns() == 3) {
      PlanePacket<3>(tree, shells, some, leave_out, found.subspan(first, count)).visit(0);
    } else {
      PlanePacket<any_dimension>(tree, shells, some, leave_out, found.subspan(first, count))
          .visit(0);
    }
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(check_in_shells);

void check_planes(const SampleIndex& index, MatrixView planes, bool leave_out,
                  std::span<Slot> found) {
  assert(index.held() > 0 && size_of(found) == planes.rows());
  const ShellTree& shells = index.shells().demand(index.tree());
  const NormalTree* sorted = index.shells().by_normals(index.tree());
  const auto check = HWY_DYNAMIC_DISPATCH(check_in_shells);
  if (sorted == nullptr) return check(index.tree(), shells, planes, leave_out, found);
  check(sorted->tree, sorted->shells, planes, leave_out, found);
  for (Slot& slot : found) slot = slot == no_sample ? slot : sorted->tree.rows[slot];
}

}  // namespace barynet
#endif
