#include "chart.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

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

/// The directions in which the steps spread, widest first.
Triple<Triple<double>> principal_axes(std::span<const Triple<double>> steps, Index d) {
  Eigen::Matrix3d moments = Eigen::Matrix3d::Zero();
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  for (const Triple<double>& step : steps) {
    const Eigen::Vector3d x(step.data());
    moments.noalias() += x * x.transpose();
    sum += x;
  }
  moments -= sum * sum.transpose() / static_cast<double>(steps.size());
  if (d == 2) moments(2, 2) = -moments.trace();  // So that the padding comes last
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(moments);
  Triple<Triple<double>> axes{};
  for (Index a = 0; a < 3; ++a) {
    for (Index j = 0; j < 3; ++j) axes[a][j] = solver.eigenvectors()(j, 2 - a);
  }
  return axes;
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
  places_.resize(near.size());
  for (Index i = 0; i < size_of(near); ++i)
    places_[i] = step_between(points.row(near[0]), points.row(near[i]));
  chart.radius = std::sqrt(along(places_.back(), places_.back()));
  chart.axes = principal_axes(places_, points.columns());
  for (const double scale = 1 / chart.radius; Triple<double> & place : places_) {
    place = {along(chart.axes[0], place) * scale, along(chart.axes[1], place) * scale,
             along(chart.axes[2], place) * scale};
  }
  is_own_.assign(near.size(), 1);
  double squares = 0;
  for (Index n = 0; n < chart.normals; ++n)
    squares += fit_height(dimension + n, true, chart.heights[n]);
  chart.misfit = std::sqrt(squares / static_cast<double>(near.size()));
  if (chart.normals == 1 && chart.misfit > least_twin_misfit) look_for_twin(chart);
  return chart;
}

double ChartFitter::residual(Index sample, Index axis, const Quadric& height) const {
  const Triple<double>& place = places_[sample];
  return place[axis] - height.at(place[0], dimension_ > 1 ? place[1] : 0);
}

double ChartFitter::fit_height(Index axis, bool own, Quadric& height) const {
  using Terms = Eigen::Matrix<double, 6, 1>;
  Eigen::Matrix<double, 6, 6> normal = Eigen::Matrix<double, 6, 6>::Identity() * ridge;
  Terms right = Terms::Zero();
  for (Index i = 0; i < size_of(places_); ++i) {
    if ((is_own_[i] != 0) != own) continue;
    const double u = places_[i][0];
    const double v = dimension_ > 1 ? places_[i][1] : 0;
    const Terms terms(1, u, v, u * u, u * v, v * v);
    normal.noalias() += terms * terms.transpose();
    right += terms * places_[i][axis];
  }
  Terms::Map(height.terms.data()) = normal.llt().solve(right);
  double squares = 0;
  for (Index i = 0; i < size_of(places_); ++i) {
    if ((is_own_[i] != 0) == own) squares += std::pow(residual(i, axis, height), 2);
  }
  return squares;
}

/// One quadric runs between two sheets, and so parts their samples. Each side then gets its own,
/// and takes the samples that it fits better.
void ChartFitter::look_for_twin(Chart& chart) {
  const Index count = size_of(places_);
  const Index axis = dimension_;
  for (Index i = 0; i < count; ++i)
    is_own_[i] = static_cast<char>(residual(i, axis, chart.heights[0]) > 0);
  Quadric own;
  Quadric other;
  double misfit = infinity;
  bool moved = true;
  for (int pass = 0; pass < most_passes && moved; ++pass) {
    const double squares = fit_height(axis, true, own) + fit_height(axis, false, other);
    misfit = std::sqrt(squares / static_cast<double>(count));
    moved = false;
    for (Index i = 0; i < count; ++i) {
      const auto side =
          static_cast<char>(std::abs(residual(i, axis, own)) < std::abs(residual(i, axis, other)));
      moved = std::exchange(is_own_[i], side) != side || moved;
    }
  }
  if (is_own_[0] == 0) {
    std::swap(own, other);
    for (char& side : is_own_) side = static_cast<char>(side == 0);
  }
  const double gap = std::abs(other.terms[0] - own.terms[0]);
  chart.has_twin = twin_clarity * misfit < std::min(chart.misfit, gap);
  if (!chart.has_twin) return is_own_.assign(count, 1);
  chart.heights[0] = own;
  chart.twin = other;
  chart.misfit = misfit;
}

/// Each choice is the sample farthest from those before it.
std::span<const Index> ChartFitter::spread(Index count) {
  chosen_.clear();
  const Index own = std::ranges::count(is_own_, 1);
  if (own < count) return {};
  gaps_.resize(places_.size());
  for (Index i = 0; i < size_of(places_); ++i) {
    gaps_[i] = is_own_[i] != 0 ? infinity : -1;
    if (own == count && is_own_[i] != 0) chosen_.push_back(i);
  }
  for (Index next = 0; size_of(chosen_) < count;) {
    chosen_.push_back(next);
    const Triple<double> last = places_[next];
    gaps_[next] = -1;
    double widest = -1;
    for (Index i = 0; i < size_of(places_); ++i) {
      const Triple<double> step = step_between(last, places_[i]);
      gaps_[i] = std::min(gaps_[i], along(step, step));
      if (gaps_[i] > widest) {
        widest = gaps_[i];
        next = i;
      }
    }
  }
  std::ranges::sort(chosen_);
  return chosen_;
}

}  // namespace barynet
