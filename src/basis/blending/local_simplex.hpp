#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include "barynet/geometry/dimension.hpp"
#include "blend.hpp"
#include "row_kernel.hpp"

namespace barynet {

/// A simplex that grows by one sample at a time, kept as the LU factors of its edges.
template <int D>
class LocalSimplex {
 public:
  explicit LocalSimplex(const AxisUnits& units)
      : d_(size_of(units.stretch)),
        units_(units),
        factors_((d_ + 1) * d_),
        inverse_pivots_(d_),
        axes_(d_),
        vertices_(d_ + 1) {}

  /// Takes, in order, each candidate that adds a dimension. Returns whether that made d + 1.
  bool build(MatrixView points, std::span<const Slot> candidates) {
    if (candidates.empty()) return false;
    std::iota(axes_.begin(), axes_.end(), 0);
    vertices_[0] = candidates[0];
    origin_ = points.row(candidates[0]).data();
    Index edges = 0;
    for (const Slot slot : candidates.subspan(1)) {
      if (!add_edge(edges, points.row(slot).data())) continue;
      vertices_[++edges] = slot;
      if (edges == d_) return true;
    }
    return false;
  }

  [[nodiscard]] const Slot* vertices() const { return vertices_.data(); }

  /// The point's d + 1 barycentric coordinates.
  void locate(const double* point, double* coordinates) {
    double* along = edge(d_);
    reduce(d_, point);
    double sum = 0;
    for (Index k = d_ - 1; k >= 0; --k) {
      const double coordinate = coordinates[k + 1] = along[k];
      const double* multipliers = edge(k);
      for (Index j = 0; j < k; ++j) along[j] -= coordinate * multipliers[j];
      sum += coordinate;
    }
    coordinates[0] = 1 - sum;
  }

 private:
  // An edge this flat, for its length, would multiply the values' errors a millionfold.
  static constexpr double flattest = 0x1p-20;

  double* edge(Index k) { return factors_.data() + k * d_; }

  /// Eliminates the earlier edges from the edge to `point`, leaving their multipliers in its first
  /// `number` entries. Returns its length before that.
  double reduce(Index number, const double* point) {
    double* __restrict row = edge(number);
    double length = 0;
    for (Index j = 0; j < d_; ++j) {
      const Index axis = axes_[j];
      row[j] = (point[axis] - origin_[axis]) * units_.stretch[axis];
      length = std::max(length, std::abs(row[j]));
    }
    Index k = 0;
    if constexpr (D == any_dimension) {
      for (; k + 4 <= number; k += 4) eliminate_four(k, row);
    }
    for (; k < number; ++k) eliminate(k, d_, row);
    return length;
  }

  void eliminate(Index k, Index end, double* __restrict row) {
    const double* earlier = edge(k);
    const double multiplier = row[k] *= inverse_pivots_[k];
    for (Index j = k + 1; j < end; ++j) row[j] -= multiplier * earlier[j];
  }

  /// One pass over the row for four edges, since loads and stores set the pace.
  void eliminate_four(Index k, double* __restrict row) {
    for (Index i = k; i < k + 4; ++i) eliminate(i, k + 4, row);
    subtract_four_rows(row + k, edge(k) + k + 4, d_, d_ - k - 4, row + k + 4);
  }

  bool add_edge(Index number, const double* point) {
    const double length = reduce(number, point);
    const double* row = edge(number);
    double leverage = 1;  // Of the vertices' rounding on what is left of this edge
    for (Index j = 0; j < number; ++j) leverage += std::abs(row[j]);
    Index pivot = number;
    for (Index j = number + 1; j < d_; ++j) {
      if (std::abs(row[j]) > std::abs(row[pivot])) pivot = j;
    }
    if (std::abs(row[pivot]) <= flattest * length + leverage * units_.rounding) return false;
    inverse_pivots_[number] = 1 / row[pivot];
    std::swap(axes_[number], axes_[pivot]);
    for (Index k = 0; k <= number; ++k) std::swap(edge(k)[number], edge(k)[pivot]);
    return true;
  }

  Dimension<D> d_;
  const AxisUnits& units_;
  const double* origin_ = nullptr;
  std::vector<double> factors_;  // A row for each edge, and one for the point being located
  std::vector<double> inverse_pivots_;
  std::vector<Index> axes_;  // In pivot order
  std::vector<Slot> vertices_;
};

}  // namespace barynet
