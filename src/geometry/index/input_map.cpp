#include "barynet/geometry/input_map.hpp"

#include <atomic>
#include <cmath>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/streams.hpp"

namespace barynet {
namespace {

// Squares of differences must not overflow either.
double in_range(double x) { return std::clamp(not_tiny(x), -0x1p200, 0x1p200); }

}  // namespace

InputMap::InputMap(const Box& box, std::span<const double> multipliers) {
  assert(size_of(multipliers) == box.dimension());
  long double widest = 0;
  for (Index j = 0; j < box.dimension(); ++j) {
    const double lower = box.lower[j];
    const double upper = box.upper[j];
    // Eight roundings: a conversion from text, and some arithmetic before it.
    const double rounding = 0x1p-50 * std::max(std::abs(lower), std::abs(upper));
    const long double extent = static_cast<long double>(upper) - lower;
    if (extent <= rounding / 2 + 0x1p-1000) {
      fixed_.push_back({lower, 2 * rounding + 0x1p-1000});
      continue;
    }
    fixed_.push_back({0, infinity});
    // A box far from zero moves there without rounding (Sterbenz's lemma).
    const double shift = lower >= extent ? lower : (-upper >= extent ? upper : 0);
    columns_.push_back({j, shift, multipliers[j]});
    rounding_.push_back(rounding);
    widest = std::max(widest, extent * multipliers[j]);
  }
  if (!columns_.empty()) exponent_ = std::ilogb(widest);
  for (Index k = 0; k < size_of(columns_); ++k) {
    // A power of two, so that unscaled inputs keep every bit.
    columns_[k].factor = std::ldexp(columns_[k].factor, -exponent_);
    rounding_[k] *= columns_[k].factor;
  }
  if (columns_.empty()) rounding_.push_back(0);
  // Rounding keeps the order of the coordinates, so the corners stay the corners.
  Matrix corners(0, inputs());
  corners.append(box.lower);
  corners.append(box.upper);
  extent_ = Box::around(apply(corners).points);
}

void InputMap::confine(std::span<const double> origin, Matrix axes, double tolerance) {
  origin_.assign(origin.begin(), origin.end());
  axes_ = std::move(axes);
  tolerance_ = tolerance;
  std::vector<double> rounding(axes_.rows(), 0x1p-50);
  for (Index k = 0; k < axes_.rows(); ++k) {
    for (Index j = 0; j < axes_.columns(); ++j) rounding[k] += std::abs(axes_(k, j)) * rounding_[j];
  }
  rounding_ = std::move(rounding);
}

Resolution InputMap::resolution(const Box& extent) const {
  Resolution resolution{rounding_, rounding_};
  double widest = 0;
  double narrowest = infinity;
  for (Index k = 0; k < dimension(); ++k) {
    const double width = extent.upper[k] - extent.lower[k];
    widest = std::max(widest, width);
    if (width > rounding_[k]) narrowest = std::min(narrowest, width);
    if (origin_.empty() && !columns_.empty() && columns_[k].shift == 0)
      resolution.least_rounding[k] = 0;
  }
  // Beyond this ratio, the narrow axis keeps under 20 bits in a sum with the wide one.
  resolution.lopsided = narrowest < 0x1p-33 * widest;
  return resolution;
}

bool InputMap::is_columnwise() const { return origin_.empty() && size_of(columns_) == inputs(); }

bool InputMap::scale_columns(MatrixView points, double* image) const {
  // A run of whole rows, long enough to vectorise.
  const Index run = inputs() * std::max<Index>(1, std::min(points.rows(), 768 / inputs()));
  std::vector<double> shifts(run);
  std::vector<double> factors(run);
  for (Index i = 0; i < run; ++i) {
    shifts[i] = columns_[i % inputs()].shift;
    factors[i] = columns_[i % inputs()].factor;
  }
  std::atomic<bool> all_in_range = true;
  parallel_ranges(points.rows(), streaming_grain, [&](Index first, Index last) {
    const double squares = stream_scaled(points.slice(first, last - first).flat(), shifts,
                                         factors.data(), image + first * inputs());
    if (!(squares < 0x1p400)) all_in_range = false;
  });
  return all_in_range;
}

Status InputMap::map_row(std::span<const double> point, std::vector<double>& scaled,
                         double* image) const {
  Status status = Status::inside;
  for (Index j = 0; j < inputs(); ++j) {
    if (std::abs(point[j] - fixed_[j].value) > fixed_[j].tolerance) status = Status::outside;
  }
  const bool finite = std::ranges::all_of(point, [](double x) { return std::isfinite(x); });
  scaled.clear();
  for (const Column& column : columns_) {
    scaled.push_back(in_range((point[column.input] - column.shift) * column.factor));
  }
  std::fill_n(image, dimension(), 0);
  if (!finite) return Status::missing_coordinate;
  if (origin_.empty()) {
    std::ranges::copy(scaled, image);
    return status;
  }
  rotate_row(scaled, image);
  double squared = 0;
  for (Index j = 0; j < size_of(scaled); ++j) {
    squared += std::pow(scaled[j] - origin_[j] - unrotated(image, j), 2);
  }
  return squared > tolerance_ * tolerance_ ? Status::outside : status;
}

InputMap::Image InputMap::apply(MatrixView points) const {
  Image image{Matrix(points.rows(), dimension()), {}};
  if (points.rows() == 0) return image;
  assert(points.columns() == inputs());
  if (is_columnwise() && scale_columns(points, image.points.data())) return image;
  image.status.resize(points.rows());
  parallel_ranges(points.rows(), streaming_grain / 8, [&](Index first, Index last) {
    std::vector<double> scaled;
    for (Index i = first; i < last; ++i) {
      image.status[i] = map_row(points.row(i), scaled, image.points.row(i).data());
    }
  });
  return image;
}

Matrix InputMap::apply_to_samples(Matrix points) const {
  if (!is_columnwise()) return apply(points).points;
  scale_columns(points, points.data());
  return points;
}

void InputMap::rotate_row(std::span<const double> scaled, double* image) const {
  for (Index k = 0; k < dimension(); ++k) {
    double sum = 0;
    // Fused explicitly, so that a query at a sample gets that sample's very coordinates.
    for (Index j = 0; j < size_of(scaled); ++j)
      sum = std::fma(scaled[j] - origin_[j], axes_(k, j), sum);
    image[k] = in_range(sum);
  }
}

Matrix InputMap::rotate(MatrixView points) const {
  Matrix image(points.rows(), dimension());
  for (Index i = 0; i < points.rows(); ++i) rotate_row(points.row(i), image.row(i).data());
  return image;
}

double InputMap::unrotated(const double* vector, Index column) const {
  if (origin_.empty()) return vector[column];
  double sum = 0;
  for (Index k = 0; k < dimension(); ++k) sum += vector[k] * axes_(k, column);
  return sum;
}

void InputMap::offset_to_user(const double* offset, double* user) const {
  std::fill_n(user, inputs(), 0);
  for (Index k = 0; k < size_of(columns_); ++k) {
    user[columns_[k].input] = unrotated(offset, k) / columns_[k].factor;
  }
}

void InputMap::gradient_to_user(const double* gradient, double* user) const {
  std::fill_n(user, inputs(), 0);
  for (Index k = 0; k < size_of(columns_); ++k) {
    user[columns_[k].input] = unrotated(gradient, k) * columns_[k].factor;
  }
}

std::vector<double> InputMap::point_to_user(std::span<const double> point) const {
  std::vector<double> user(inputs());
  offset_to_user(point.data(), user.data());
  for (Index j = 0; j < inputs(); ++j) user[j] += fixed_[j].value;
  for (Index k = 0; k < size_of(columns_); ++k) {
    user[columns_[k].input] +=
        columns_[k].shift + (origin_.empty() ? 0 : origin_[k] / columns_[k].factor);
  }
  return user;
}

std::vector<double> InputMap::axis_units() const {
  if (!origin_.empty()) return {};
  std::vector<double> units(dimension(), 0);
  for (Index k = 0; k < size_of(columns_); ++k) units[k] = 1 / columns_[k].factor;
  return units;
}

}  // namespace barynet
