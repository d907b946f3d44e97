#include "slopes.hpp"

#include <cmath>

#include "barynet/basis/dual_basis.hpp"
#include "barynet/geometry/tangent_chart.hpp"

namespace barynet {
namespace {

/// A stencil is thin if it magnifies the values' scatter more than this over its own radius.
constexpr double most_magnification = 4;
/// In widths of the samples' box. A tighter cluster says little about the slope beyond it.
constexpr double least_radius = 1e-6;
/// Far corners count only in the directions that the neighbours leave open.
constexpr double corner_weight = 1e-3;
constexpr Index widening = 8;

/// Fits `fit.slots`, given the roots of their weights. Returns whether they fix every direction
/// well, for a stencil of this radius.
bool fit_plane(MatrixView points, std::span<const double> roots, double radius, SlopeFit& fit) {
  const Index d = points.columns();
  const Index count = size_of(fit.slots);
  const bool turned = fit.axes.columns() > 0;
  const Index rank = turned ? fit.axes.rows() : d;
  // The constant comes first, so that the other rows' duals are blind to it.
  Matrix design(rank + 1, count);
  std::vector<double> offset(d);
  for (Index k = 0; k < count; ++k) {
    for (Index j = 0; j < d; ++j) offset[j] = points(fit.slots[k], j) - points(fit.slots[0], j);
    design(0, k) = roots[k];
    for (Index j = 0; j < rank; ++j) {
      design(j + 1, k) =
          roots[k] * (turned ? dot(fit.axes.row(j).data(), offset.data(), d) : offset[j]);
    }
  }
  const bool full = to_dual_basis(design.flat(), count) == rank + 1;
  fit.map = Matrix(design.view().slice(1, rank));
  for (Index j = 0; j < rank; ++j) {
    for (Index k = 0; k < count; ++k) fit.map(j, k) *= roots[k];
  }
  const double squares = dot(fit.map.data(), fit.map.data(), rank * count);
  return full && radius * std::sqrt(squares / static_cast<double>(d)) <= most_magnification;
}

bool fit_around(MatrixView points, SlopeFit& fit) {
  const Index near = fit.near;
  const auto squared = [&](Index k) {
    return squared_distance(points.row(fit.slots[k]).data(), points.row(fit.slots[0]).data(),
                            points.columns());
  };
  const double radius = std::max(std::sqrt(squared(near - 1)), least_radius);
  std::vector<double> roots(fit.slots.size());
  for (Index k = 0; k < size_of(roots); ++k) {
    roots[k] = std::sqrt((k < near ? 1 : corner_weight) / (squared(k) + radius * radius / 4));
  }
  return fit_plane(points, roots, radius, fit);
}

/// The same unweighted fit without one of its samples, by the Sherman-Morrison formula.
SlopeFit without(SlopeFit fit, Slot absent, MatrixView points) {
  const Index d = points.columns();
  const Index count = size_of(fit.slots);
  const double share = 1 / static_cast<double>(count);
  for (Index place = 0; place < count; ++place) {
    if (fit.slots[place] != absent) continue;
    std::vector<double> offset(points.row(absent).begin(), points.row(absent).end());
    for (const Slot slot : fit.slots)
      add_multiple(-share, points.row(slot).data(), offset.data(), d);
    std::vector<double> influence;
    fit.weigh(offset.data(), influence);
    for (double& weight : influence) weight += share;
    const double others = 1 - influence[place];
    for (Index j = 0; j < fit.map.rows(); ++j) {
      add_multiple(fit.map(j, place) / others, influence.data(), &fit.map(j, 0), count);
      fit.map(j, place) = 0;
    }
    // It alone gave some direction, so the rest are taken as level.
    if (others < 1e-8) std::ranges::fill(fit.map.flat(), 0);
    // Its value must not count in the scatter either.
    fit.slots[place] = fit.slots[(place + 1) % count];
  }
  return fit;
}

}  // namespace

void SlopeFit::weigh(const double* step, std::vector<double>& weights) const {
  weights.assign(slots.size(), 0);
  for (Index j = 0; j < map.rows(); ++j) {
    const double along =
        axes.columns() > 0 ? dot(axes.row(j).data(), step, axes.columns()) : step[j];
    add_multiple(along, map.row(j).data(), weights.data(), map.columns());
  }
}

bool SlopeFit::reaches(const double* step) const {
  const Index d = axes.columns();
  if (axes.rows() == d) return true;
  std::vector<double> rest(step, step + d);
  for (Index j = 0; j < axes.rows(); ++j) remove_component(axes.row(j).data(), rest.data(), d);
  return dot(rest.data(), rest.data(), d) <= 1e-24 * (1 + dot(step, step, d));
}

std::vector<double> SlopeFit::slope_of(std::span<const double> values) const {
  std::vector<double> slope(axes.columns() > 0 ? axes.columns() : map.rows(), 0);
  for (Index j = 0; j < map.rows(); ++j) {
    const double sum = dot(map.row(j).data(), values.data(), map.columns());
    if (axes.columns() == 0) {
      slope[j] = sum;
    } else {
      add_multiple(sum, axes.row(j).data(), slope.data(), axes.columns());
    }
  }
  return slope;
}

Matrix SlopeFit::slopes(MatrixView values) const {
  Matrix found(0, axes.columns() > 0 ? axes.columns() : map.rows());
  std::vector<double> rises(slots.size());
  for (Index target = 0; target < values.columns(); ++target) {
    // Differences keep a common offset out of the rounding.
    for (Index k = 0; k < size_of(slots); ++k)
      rises[k] = values(slots[k], target) - values(slots[0], target);
    found.append(slope_of(rises));
  }
  return found;
}

double SlopeFit::scatter(MatrixView points, MatrixView values, Index target,
                         const double* slope) const {
  const Index freedom = near - map.rows() - 1;
  // Wide enough for the squares of any doubles.
  long double sum = 0, squares = 0;
  for (const Slot slot : std::span(slots).first(near)) {
    double residual = values(slot, target) - values(slots[0], target);
    for (Index j = 0; j < points.columns(); ++j)
      residual -= slope[j] * (points(slot, j) - points(slots[0], j));
    sum += residual;
    squares += static_cast<long double>(residual) * residual;
  }
  const long double variance = freedom > 0 ? (squares - sum * sum / near) / freedom : 0;
  return static_cast<double>(std::sqrt(std::max(0.0L, variance)));
}

std::vector<Slot> Slopes::corner_slots(StencilFinder& finder) {
  if (!corners_) corners_ = FarSamples::spanning(finder.samples());
  return corners_->slots(finder.samples(), finder.gains());
}

void Slopes::visit(StencilFinder& finder, std::span<const std::uint32_t> rows,
                   const SparseWeights& piece, const Visitor& visitor) {
  const Index d = finder.local_dimension();
  Buffer<Use> uses;
  for (const std::uint32_t row : rows) {
    for (Index place = row * piece.width; place < (row + 1) * piece.width; ++place) {
      if (piece.weights[place] == 0) continue;
      uses.push_back({row, piece.slots[place], static_cast<std::uint32_t>(place)});
      if (d > most_local_dimensions) break;
    }
  }
  const Communicator communicator = finder.samples().peers();
  // Thin stencils are widened, and if that fails the corners of the whole span join them.
  for (int round = 0; round < 3 && communicator.any(!uses.empty()); ++round) {
    if (d > most_local_dimensions) return visit_shared(finder, uses, piece, visitor);
    const Stencils stencils = finder.around(uses, piece, stencil(d) * (round == 1 ? widening : 1),
                                            StencilFinder::Shape::nearest);
    const std::vector<Slot> corners = round == 2 ? corner_slots(finder) : std::vector<Slot>();
    Buffer<Use> thin;
    SlopeFit fit;
    if (round == 2) fit.axes = corners_->axes();
    for (Index i = 0; i < stencils.count(); ++i) {
      const std::span<const Use> run(uses.begin() + stencils.starts[i],
                                     uses.begin() + stencils.starts[i + 1]);
      fit.slots.assign(stencils.of(i).begin(), stencils.of(i).end());
      for (const Slot corner : corners) {
        if (!finder.is_left_out(corner, piece, run[0].row)) fit.slots.push_back(corner);
      }
      fit.near = stencils.width;
      std::optional<TangentChart> chart;
      if (finder.samples().is_on_sphere())
        fit.axes = chart.emplace(Vector3::at(finder.points().row(fit.slots[0]).data())).axes();
      if (fit_around(finder.points(), fit) || round == 2) {
        visitor(fit, run);
      } else {
        thin.insert(thin.end(), run.begin(), run.end());
      }
    }
    uses = std::move(thin);
  }
}

void Slopes::visit_shared(StencilFinder& finder, std::span<const Use> uses,
                          const SparseWeights& piece, const Visitor& visitor) {
  const Index d = finder.points().columns();
  if (!scattered_) scattered_ = FarSamples::scattered(finder.samples(), stencil(d));
  const auto members = [&] {
    std::vector<Slot> slots = scattered_->slots(finder.samples(), finder.gains());
    shared_->near = size_of(slots);
    if (shared_->axes.columns() == 0) return slots;
    for (const Slot corner : corner_slots(finder)) {
      if (std::ranges::count(slots, corner) == 0) slots.push_back(corner);
    }
    return slots;
  };
  const auto refit = [&] {
    shared_->slots = members();
    // Radii grow as the root of the dimension.
    const double radius = std::sqrt(static_cast<double>(d)) / 64;
    return fit_plane(finder.points(), std::vector<double>(shared_->slots.size(), 1), radius,
                     *shared_);
  };
  if (shared_) {
    shared_->slots = members();
  } else if (shared_.emplace(); finder.available() <= d || !refit()) {
    corner_slots(finder);
    shared_->axes = corners_->axes();
    refit();
  }
  if (!finder.leaves_out()) return visitor(*shared_, uses);
  for (const Use& use : uses) {
    const auto absent = std::ranges::find_if(
        shared_->slots, [&](Slot slot) { return finder.is_left_out(slot, piece, use.row); });
    if (absent == shared_->slots.end()) {
      visitor(*shared_, {&use, 1});
    } else {
      visitor(without(*shared_, *absent, finder.points()), {&use, 1});
    }
  }
}

}  // namespace barynet
