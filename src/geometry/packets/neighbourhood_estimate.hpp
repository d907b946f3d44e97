#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "barynet/geometry/stages.hpp"
#include "packet_kernel.hpp"

namespace barynet {

/// A query is not at its ball's centre, and needs samples from about this many radii away.
inline constexpr double reach_in_radii = 1.5;

/// Predicts where a packet's vertices lie, from the answers just before. It only affects speed:
/// a wrong guess sends queries to the general solver.
template <int D>
class NeighbourhoodEstimate {
 public:
  explicit NeighbourhoodEstimate(const Stages& stages) : stages_(stages) {}

  [[nodiscard]] const Neighbourhood& neighbourhood() const { return neighbourhood_; }
  [[nodiscard]] double radius() const { return neighbourhood_.radius; }

  /// The radii that a packet's balls needed.
  void observe_reaches(std::span<const double> reaches) {
    const double per_radius = 1 / radius();
    // Unbounded and hull-side balls say little of the next one's size, except between lines.
    const bool all_count = neighbourhood_.is_stretched;
    double count = 0, sum = 0, squares = 0;
    for (const double reach : reaches) {
      const double ratio = reach * per_radius;
      if (!(ratio < 2) && !all_count) [[unlikely]]
        continue;
      // Clamped to [¼, 1¼] without a branch, so that one odd ball moves the mean little.
      const double finite = ratio < 2 ? ratio : 2;
      const double share = 0.75 + (std::abs(finite - 0.25) - std::abs(finite - 1.25)) / 2;
      count += 1, sum += share, squares += share * share;
    }
    reaches_ = {reaches_.count + count, reaches_.sum + sum, reaches_.squares + squares};
  }

  /// The vertices of a row's simplex.
  void observe_vertices(const SampleIndex& index, const SparseWeights& found, Index row) {
    const double* query = found.points.data() + row * D;
    for (const Slot slot : found.slots_of(row)) {
      const double* vertex = index.point(slot);
      for (int i = 0; i < D; ++i) {
        for (int j = 0; j <= i; ++j)
          moments_[i][j] += (vertex[i] - query[i]) * (vertex[j] - query[j]);
      }
    }
    vertices_ += D + 1;
  }

  /// The ball of a query that the general solver answered.
  void observe_ball(double radius) { balls_[balls_seen_++ % balls_.size()] = radius; }
  void forget_balls() { balls_seen_ = 0; }

  /// After a group of packets.
  void adapt() {
    if (reaches_.count >= fewest_reaches) {
      const double mean = reaches_.sum / reaches_.count;
      const double variance = std::max(0.0, reaches_.squares / reaches_.count - mean * mean);
      const double wanted =
          mean +
          (neighbourhood_.is_stretched ? deviations : round_deviations) * std::sqrt(variance) +
          least_margin;
      // A small change is mostly noise, and is taken by half.
      neighbourhood_.radius *= wanted > 1.1 || wanted < 0.8 ? wanted : (1 + wanted) / 2;
      reaches_ = {};
    }
    fit_stretch();
  }

  /// Starts again from the balls observed. False if there were none.
  bool restart() {
    const auto count = std::min(balls_seen_, balls_.size());
    if (count == 0) return false;
    auto sorted = balls_;
    std::nth_element(sorted.begin(), sorted.begin() + count / 2, sorted.begin() + count);
    neighbourhood_.radius = reach_in_radii * sorted[count / 2];
    reaches_ = {};
    fit_stretch();
    return true;
  }

  /// After a group that observed no vertices.
  void make_round() {
    neighbourhood_ = {radius()};
    moments_ = {};
    vertices_ = 0;
  }

 private:
  using Square = std::array<std::array<double, D>, D>;
  // Vertices lie within this many standard deviations of their query.
  static constexpr double deviations = 4;
  // A round neighbourhood misses one ball in two hundred, where the cost of those searches
  // balances that of more candidates in every lane.
  static constexpr double round_deviations = D == 2 ? 3.6 : 2.7;
  static constexpr double least_margin = 0.02;  // On a lattice the reaches do not vary.
  static constexpr double fewest_reaches = 16;  // One packet
  // As a share of the ball's volume. A slab needs the tree for its certificates, so must save much.
  static constexpr double widest_slab = 0.4;

  /// Along survey lines and the like, the vertices lie in a thin slab through the query.
  void fit_stretch() {
    if (vertices_ < 3 * (D + 1) || !stages_.uses(Stage::stretched_packets)) return;
    // The Cholesky factor of their second moments, in units of the radius.
    const double unit = deviations * deviations / (vertices_ * radius() * radius());
    Square factor{};
    double volume = 1;
    for (int i = 0; i < D; ++i) {
      for (int j = 0; j <= i; ++j) {
        double rest = moments_[i][j] * unit;
        for (int k = 0; k < j; ++k) rest -= factor[i][k] * factor[j][k];
        factor[i][j] = i == j ? std::sqrt(std::max(rest, 1e-12)) : rest / factor[j][j];
      }
      volume *= factor[i][i];
    }
    neighbourhood_ = {radius()};
    neighbourhood_.is_stretched = volume < widest_slab;
    for (int i = 0; i < D && neighbourhood_.is_stretched; ++i) {
      for (int j = 0; j <= i; ++j) {
        double rest = i == j ? 1 : 0;
        for (int k = j; k < i; ++k) rest -= factor[i][k] * neighbourhood_.stretch[k][j];
        neighbourhood_.stretch[i][j] = rest / factor[i][i];
      }
    }
    // Old answers fade quickly, since one stray vertex widens the slab a lot.
    for (auto& row : moments_) {
      for (double& moment : row) moment /= 8;
    }
    vertices_ /= 8;
  }

  const Stages& stages_;
  Neighbourhood neighbourhood_;
  struct {
    double count = 0, sum = 0, squares = 0;
  } reaches_;
  Square moments_{};
  double vertices_ = 0;
  std::array<double, 7> balls_{};
  std::size_t balls_seen_ = 0;
};

}  // namespace barynet
