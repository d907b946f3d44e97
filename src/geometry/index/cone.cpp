#include "barynet/geometry/cone.hpp"

namespace barynet {
namespace {

double score_of(double squared_length, double height) {
  return height > 0 && height * height >= Cone::least_squared_cosine * squared_length
             ? squared_length / height
             : infinity;
}

}  // namespace

double Cone::score(const double* x) const {
  const double squared = squared_distance(x, apex_, d_);
  double rest = squared;
  for (Index k = 0; k < std::abs(count_); ++k) {
    double along = 0;
    for (Index j = 0; j < d_; ++j) along += (x[j] - apex_[j]) * axes_[k * d_ + j];
    if (count_ < 0) return score_of(squared, along);
    rest -= along * along;
  }
  return rest >= least_squared_cosine * squared ? score_of(squared, std::sqrt(rest)) : infinity;
}

double Cone::least_score(const double* lower, const double* upper) const {
  const double squared = squared_gap(apex_, lower, upper, d_);
  if (squared == 0) return 0;
  // Bounds the height along the ray or else, from the least parts along the axes, above them.
  double height = 0;
  double farthest = 0;
  double along_axes = 0;
  for (Index j = 0; j < d_; ++j)
    farthest += std::pow(std::max(apex_[j] - lower[j], upper[j] - apex_[j]), 2);
  for (Index k = 0; k < std::abs(count_); ++k) {
    double least = 0;
    height = 0;
    for (Index j = 0; j < d_; ++j) {
      const auto [low, high] = std::minmax(
          {(lower[j] - apex_[j]) * axes_[k * d_ + j], (upper[j] - apex_[j]) * axes_[k * d_ + j]});
      least += low;
      height += high;
    }
    along_axes += std::pow(std::max({0.0, least, -height}), 2);
  }
  if (count_ >= 0) height = std::sqrt(std::max(0.0, farthest - along_axes));
  // The height is the root of a difference of squares, so it gets a wider margin than a distance.
  return score_of(squared * (1 - 1024 * distance_rounding), std::min(height, std::sqrt(squared)));
}

}  // namespace barynet
