#include "chart.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "chart_kernels.hpp"

namespace barynet {
namespace {

/// A stencil that wraps a third of the way round a tube misfits by less, and one that fills space
/// or straddles a right angle by more.
constexpr double most_misfit = 0.04;
/// Two sheets that misfit by less than this are under a hundredth of their spacing apart.
constexpr double least_twin_misfit = 1e-3;
/// Two sheets must fit this many times better than one, and lie as many misfits apart. Halving a
/// smooth sheet gains about 3.
constexpr double twin_clarity = 5;
/// The sides settle in two or three passes if there are two.
constexpr int most_passes = 6;
/// Keeps a quadric level in the directions that its samples leave open.
constexpr double ridge = 1e-7;

/// Sets the directions in which the steps spread, widest first, and the breadth.
void find_axes(std::span<const Triple<double>> steps, Chart& chart) {
  Eigen::Matrix3d moments = Eigen::Matrix3d::Zero();
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  for (const Triple<double>& step : steps) {
    const Eigen::Vector3d x(step.data());
    moments.noalias() += x * x.transpose();
    sum += x;
  }
  moments -= sum * sum.transpose() / static_cast<double>(steps.size());
  // So that the padding comes last.
  if (chart.dimension + chart.normals == 2) moments(2, 2) = -moments.trace();
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(moments);
  for (Index a = 0; a < 3; ++a) {
    for (Index j = 0; j < 3; ++j) chart.axes[a][j] = solver.eigenvectors()(j, 2 - a);
  }
  const Eigen::Vector3d& squares = solver.eigenvalues();
  chart.breadth = std::sqrt(std::abs(squares[3 - chart.dimension] / squares[2]));
}

}  // namespace

bool Chart::is_smooth() const { return misfit <= most_misfit; }

double Chart::bend() const {
  double squares = misfit * misfit;
  for (const auto& [terms] : heights)
    squares += terms[3] * terms[3] + terms[4] * terms[4] / 2 + terms[5] * terms[5];
  return std::sqrt(squares);
}

Chart ChartFitter::fit(MatrixView points, std::span<const Slot> near, Index dimension) {
  Chart chart;
  chart.dimension = dimension_ = dimension;
  chart.normals = points.columns() - dimension;
  count_ = size_of(near);
  steps_.resize(count_);
  for (Index i = 0; i < count_; ++i)
    steps_[i] = step_between(points.row(near[0]), points.row(near[i]));
  chart.radius = std::sqrt(along(steps_.back(), steps_.back()));
  find_axes(steps_, chart);
  const Index padded = (count_ + chart_block - 1) / chart_block * chart_block;
  for (Column* column : {&places_[0], &places_[1], &places_[2], &zeros_, &own_, &other_,
                         &own_residuals_, &other_residuals_})
    column->assign(padded, 0);
  const double scale = 1 / chart.radius;
  for (Index a = 0; a < 3; ++a) {
    const Triple<double> axis = chart.axes[a];
    for (Index i = 0; i < count_; ++i) places_[a][i] = along(axis, steps_[i]) * scale;
  }
  std::fill_n(own_.begin(), count_, 1);
  double squares = 0;
  for (Index n = 0; n < chart.normals; ++n)
    squares += fit_height(dimension + n, own_, chart.heights[n], own_residuals_);
  chart.misfit = std::sqrt(squares / static_cast<double>(count_));
  if (chart.normals == 1 && chart.misfit > least_twin_misfit) look_for_twin(chart);
  return chart;
}

double ChartFitter::fit_height(Index axis, const Column& weights, Quadric& height,
                               Column& residuals) const {
  const Heights heights{places_[0], dimension_ > 1 ? places_[1] : zeros_, places_[axis]};
  const HeightSums sums = sum_heights(heights, weights.data());
  constexpr std::array<int, 6> of_u{0, 1, 0, 2, 1, 0}, of_v{0, 0, 1, 0, 1, 2};  // The terms' powers
  Eigen::Matrix<double, 6, 6> normal = Eigen::Matrix<double, 6, 6>::Identity() * ridge;
  for (int a = 0; a < 6; ++a) {
    for (int b = 0; b < 6; ++b) normal(a, b) += sums.moments[of_u[a] + of_u[b]][of_v[a] + of_v[b]];
  }
  using Terms = Eigen::Matrix<double, 6, 1>;
  Terms::Map(height.terms.data()) = normal.llt().solve(Terms::Map(sums.right.data()));
  return find_residuals(heights, height, weights.data(), residuals.data());
}

/// One quadric runs between two sheets, and so parts their samples. Each side then gets its own,
/// and takes the samples that it fits better.
void ChartFitter::look_for_twin(Chart& chart) {
  for (Index i = 0; i < count_; ++i) other_[i] = 1 - (own_[i] = own_residuals_[i] > 0 ? 1 : 0);
  Quadric own;
  Quadric other;
  double misfit = infinity;
  double moved = 1;
  for (int pass = 0; pass < most_passes && moved > 0; ++pass) {
    const double squares = fit_height(dimension_, own_, own, own_residuals_) +
                           fit_height(dimension_, other_, other, other_residuals_);
    misfit = std::sqrt(squares / static_cast<double>(count_));
    moved = 0;
#pragma omp simd reduction(+ : moved)
    for (Index i = 0; i < count_; ++i) {
      const double side = std::abs(own_residuals_[i]) < std::abs(other_residuals_[i]) ? 1 : 0;
      moved += std::abs(side - own_[i]);
      other_[i] = 1 - (own_[i] = side);
    }
  }
  if (own_[0] == 0) std::swap(own, other), own_.swap(other_);
  const double gap = std::abs(other.terms[0] - own.terms[0]);
  chart.has_twin = twin_clarity * misfit < std::min(chart.misfit, gap);
  if (!chart.has_twin) return void(std::fill_n(own_.begin(), count_, 1));
  chart.heights[0] = own;
  chart.twin = other;
  chart.misfit = misfit;
}

/// Each choice is the sample farthest from those before it.
std::span<const Index> ChartFitter::spread(Index count) {
  chosen_.clear();
  const Index own = std::ranges::count(own_, 1);
  if (own < count) return {};
  gaps_.resize(own_.size());
  for (Index i = 0; i < size_of(own_); ++i) {
    gaps_[i] = own_[i] != 0 ? infinity : -1;
    if (own == count && own_[i] != 0) chosen_.push_back(i);
  }
  for (Index next = 0; size_of(chosen_) < count;) {
    chosen_.push_back(next);
    gaps_[next] = -1;
    next = narrow_gaps({places_[0], places_[1], places_[2]}, next, gaps_.data());
  }
  std::ranges::sort(chosen_);
  return chosen_;
}

}  // namespace barynet
