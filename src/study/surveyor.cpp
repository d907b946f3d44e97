#include "surveyor.hpp"

#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/parallel/nearest_samples.hpp"
#include "sample_rows.hpp"

namespace barynet {
namespace {

constexpr Index surveyed_neighbours = 4;

/// Without the last digits, which may depend on the rank count.
double coarsened(double error) {
  if (error < negligible_error) return 0;
  int exponent = 0;
  const double fraction = std::frexp(error, &exponent);
  return std::ldexp(std::round(fraction * 1024) / 1024, exponent);
}

/// Keeps the `count` points with the largest sizes, and their sizes, largest first.
Matrix keep_largest(MatrixView points, std::vector<double>& sizes, Index count) {
  std::vector<std::tuple<double, std::uint64_t, Index>> order;
  for (Index i = 0; i < points.rows(); ++i)
    order.emplace_back(-sizes[i], hash_point(points.row(i)), i);
  const Index kept = std::min(count, size_of(order));
  std::ranges::partial_sort(order, order.begin() + kept);
  std::vector<Index> rows;
  sizes.clear();
  for (const auto& [negated, hash, row] : std::span(order).first(kept)) {
    sizes.push_back(-negated);
    rows.push_back(row);
  }
  return select_rows(points, rows);
}

}  // namespace

Surveyor::Surveyor(const Communicator& ranks, const Samples& samples, const ModelOptions& options)
    : ranks_(ranks),
      units_(target_units(ranks, samples.values)),
      in_space_(is_on_sphere(options) && samples.points.columns() == 2
                    ? AxisMap(options, 2, samples.values.columns()).for_distances()
                    : AxisMap()),
      multipliers_(in_space_.sphere() ? std::vector(3, 1 / km_per_degree)
                                      : options.scale.multipliers),
      samples_(ranks, measured(samples.points), multipliers_, {}, options.copy_limit),
      model_(ranks, samples, options) {
  if (samples_.total_points() < 2) {
    throw bad_input("errors can only be estimated from two or more distinct samples");
  }
  Matrix errors = model_.leave_one_out(samples.points).values;
  for (Index i = 0; i < errors.rows(); ++i) {
    for (Index j = 0; j < errors.columns(); ++j) errors(i, j) -= samples.values(i, j);
    own_residuals_.push_back(coarsened(size_of_errors(errors.row(i))));
  }
  residuals_ = samples_.merge(Matrix(MatrixView(own_residuals_, 1)));
  samples_.fill_halo(residuals_);
}

Matrix Surveyor::measured(MatrixView places) const {
  return in_space_.sphere() ? in_space_.points(Matrix(places)) : Matrix(places);
}

Matrix Surveyor::offsets(MatrixView places, std::span<const double> origin) const {
  Matrix found = measured(places);
  const Matrix start = measured({origin.data(), 1, size_of(origin)});
  for (Index i = 0; i < found.rows(); ++i) {
    for (Index j = 0; j < found.columns(); ++j)
      found(i, j) = (found(i, j) - start(0, j)) * multipliers_[j];
  }
  return found;
}

Matrix Surveyor::worst_samples(MatrixView points, Index count) const {
  std::vector<double> sizes = own_residuals_;
  const Matrix own = keep_largest(points, sizes, count);
  const Buffer<double> all = ranks_.all_gather<double>(sizes).items;
  sizes.assign(all.begin(), all.end());
  return keep_largest(Matrix(ranks_.all_gather(own.flat()).items, own.columns()), sizes, count);
}

Buffer<double> Surveyor::spacings(MatrixView places) {
  std::vector<double> own;
  for (const Vicinity& vicinity : vicinities(own_share(places))) own.push_back(vicinity.spacing);
  return ranks_.all_gather<double>(own).items;
}

Buffer<Prospect> Surveyor::survey(MatrixView places) {
  const Matrix widths = model_.predict(own_share(places), {.interval = true}).interval;
  std::vector<Prospect> own;
  for (const auto& [clearance, spacing, residual] : vicinities(own_share(places))) {
    // Intervals are calibrated on most samples, so they vanish if the target is mostly flat.
    const double nearby = spacing > 0 ? residual * std::pow(clearance / spacing, 2) : 0;
    const double interval = size_of_errors(widths.row(size_of(own)));
    own.push_back({coarsened(std::max(interval, nearby)), clearance});
  }
  return ranks_.all_gather<Prospect>(own).items;
}

std::vector<Surveyor::Vicinity> Surveyor::vicinities(MatrixView places) {
  const Matrix own = measured(places);
  const Index d = own.columns();
  const InputMap::Image image = samples_.map().apply(own);
  const Route route = samples_.route(image);
  const Matrix arrived = route.forward(image.points);
  const Neighbours near = nearest_samples(samples_, arrived, surveyed_neighbours);
  samples_.fill_guests(residuals_, near.slots);
  Matrix replies(arrived.rows(), 2 * d + 1, 0);  // The nearest, the farthest, and the residual
  for (Index i = 0; i < arrived.rows(); ++i) {
    auto out = replies.row(i).begin();
    for (const Slot slot : {near.of(i).front(), near.of(i).back()})
      out =
          std::ranges::copy(samples_.map().point_to_user(samples_.index().points().row(slot)), out)
              .out;
    for (const Slot slot : near.of(i))
      *out += residuals_(slot, 0) / static_cast<double>(near.width);
  }
  samples_.dismiss_guests();
  replies = route.backward(std::move(replies), own.rows());

  std::vector<Vicinity> found;
  for (Index i = 0; i < own.rows(); ++i) {
    // Not in search coordinates, since a place may lie off the samples' span.
    const auto distance_to = [&](Index first) {
      double distance = 0;
      for (Index j = 0; j < d; ++j)
        distance = std::hypot(distance, (own(i, j) - replies(i, first + j)) * multipliers_[j]);
      return distance;
    };
    found.push_back({distance_to(0), distance_to(d), replies(i, 2 * d)});
  }
  return found;
}

MatrixView Surveyor::own_share(MatrixView places) const {
  const Share share = even_share(places.rows(), ranks_.rank(), ranks_.size());
  return places.slice(share.first, share.count);
}

double Surveyor::size_of_errors(std::span<const double> errors) const {
  double sum = 0;
  for (Index j = 0; j < size_of(errors); ++j) {
    const double relative = errors[j] / units_[j];
    if (std::isfinite(relative)) sum += relative * relative;
  }
  return std::sqrt(sum);
}

}  // namespace barynet
