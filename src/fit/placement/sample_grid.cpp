#include "sample_grid.hpp"

#include "barynet/core/hash.hpp"

namespace barynet {
namespace {

double half_extent(const Box& box, Index input) {
  const double half = box.upper[input] / 2 - box.lower[input] / 2;
  return half > 0x1p-960 ? half : 0;
}

std::vector<Index> divide_box(const Box& box, std::span<const double> multipliers, Index cells) {
  std::vector<Index> divisions(box.dimension(), 1);
  std::vector<double> sides(box.dimension());
  const auto side = [&](Index j) {
    return half_extent(box, j) * multipliers[j] / static_cast<double>(divisions[j]);
  };
  for (Index j = 0; j < box.dimension(); ++j) sides[j] = side(j);
  for (Index total = 1;;) {
    const Index j = std::ranges::max_element(sides) - sides.begin();
    total += total / divisions[j];
    if (sides[j] == 0 || total > cells) return divisions;
    ++divisions[j];
    sides[j] = side(j);
  }
}

}  // namespace

SampleGrid::SampleGrid(const Communicator& communicator, MatrixView points, const Box& box,
                       std::span<const double> multipliers, Index cells)
    : divisions_(divide_box(box, multipliers, cells)), delegates_(0, points.columns()) {
  Index stride = 1;
  for (Index j = 0; j < box.dimension(); ++j) {
    if (half_extent(box, j) == 0) continue;
    const double density = static_cast<double>(divisions_[j]) / half_extent(box, j);
    axes_.push_back({j, box.lower[j] / 2, density, stride});
    stride *= divisions_[j];
  }

  std::vector<double> keys(stride, infinity);
  std::vector<Index> rows(stride, -1);
  for (Index i = 0; i < points.rows(); ++i) {
    const Index cell = cell_of(points.row(i));
    const double key = draw_of(points.row(i));
    if (key < keys[cell]) keys[cell] = key, rows[cell] = i;
  }
  least_keys_ = keys;
  communicator.min_each(least_keys_);
  Matrix own(0, points.columns());
  for (Index cell = 0; cell < stride; ++cell) {
    if (rows[cell] >= 0 && keys[cell] == least_keys_[cell]) own.append(points.row(rows[cell]));
  }
  const Matrix all(communicator.all_gather<double>(own.flat()).items, points.columns());
  std::ranges::fill(rows, -1);
  for (Index i = 0; i < all.rows(); ++i) rows[cell_of(all.row(i))] = i;
  std::erase(rows, -1);
  delegates_ = select_rows(all, rows);
}

Index SampleGrid::cell_of(std::span<const double> point) const {
  Index cell = 0;
  for (const Axis& axis : axes_) {
    const double place = (point[axis.input] / 2 - axis.start) * axis.cells_per_unit;
    cell += std::min(static_cast<Index>(place), divisions_[axis.input] - 1) * axis.stride;
  }
  return cell;
}

std::vector<char> SampleGrid::exposed_cells() const {
  const auto is_exposed = [&](Index cell) {
    for (const Axis& axis : axes_) {
      const Index place = cell / axis.stride % divisions_[axis.input];
      if (place == 0 || place == divisions_[axis.input] - 1) return true;
    }
    for (Index corner = 0; corner < Index{1} << axes_.size(); ++corner) {
      Index neighbour = cell;
      for (Index k = 0; k < size_of(axes_); ++k) {
        neighbour += (corner >> k & 1) != 0 ? axes_[k].stride : -axes_[k].stride;
      }
      if (least_keys_[neighbour] == infinity) return true;
    }
    return false;
  };
  std::vector<char> exposed(least_keys_.size());
  for (Index cell = 0; cell < size_of(exposed); ++cell) exposed[cell] = is_exposed(cell) ? 1 : 0;
  return exposed;
}

}  // namespace barynet
