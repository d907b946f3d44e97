#include "barynet/study/error_tally.hpp"

#include <cmath>

namespace barynet {

void ErrorTally::add(double predicted, double truth) {
  const double error = std::abs(predicted - truth);
  if (std::isnan(error)) return;
  ++count_;
  if (error == 0) return;
  if (error > largest_) {
    const double shrink = largest_ / error;
    sum_ *= shrink;
    sum_of_squares_ *= shrink * shrink;
    largest_ = error;
  }
  const double relative = error / largest_;
  sum_ += relative;
  sum_of_squares_ += relative * relative;
}

ErrorSummary ErrorTally::summary(const Communicator& world) const {
  const Index count = world.sum(count_);
  const double largest = world.max(largest_);
  if (largest == 0) return {count};
  const double shrink = largest_ / largest;
  const double mean = world.sum(sum_ * shrink) / static_cast<double>(count);
  const double square = world.sum(sum_of_squares_ * shrink * shrink) / static_cast<double>(count);
  return {count, largest * std::sqrt(square), largest * mean, largest};
}

}  // namespace barynet
