#include "barynet/study/suggestion.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/network/model.hpp"
#include "barynet/parallel/nearest_samples.hpp"
#include "barynet/study/layout.hpp"
#include "sample_rows.hpp"
#include "spaced_choice.hpp"

namespace barynet {
namespace {

constexpr int refinements = 3;
/// Relative to a target's spread. Where all errors are below it, the picks fill the gaps.
constexpr double negligible_error = 1e-9;

/// Drops the last digits, which may depend on the rank count.
double coarsened(double error) {
  int exponent = 0;
  const double fraction = std::frexp(error, &exponent);
  return std::ldexp(std::round(fraction * 1024) / 1024, exponent);
}

/// Estimates errors and clearances at places that every rank knows, each rank at a share.
class Surveyor {
 public:
  Surveyor(const Communicator& ranks, const Samples& samples, const ModelOptions& options)
      : ranks_(ranks),
        units_(target_units(ranks, samples.values)),
        model_(ranks.handle(), samples, options),
        places_(ranks, samples.points, options.scale.multipliers, {}, options.copy_limit) {}

  [[nodiscard]] Index distinct_samples() const { return places_.total_points(); }

  /// The samples, up to `count`, that the others predict worst.
  [[nodiscard]] Matrix worst_samples(const Samples& samples, Index count) {
    Matrix errors = model_.leave_one_out(samples.points).values;
    std::vector<double> sizes;
    for (Index i = 0; i < errors.rows(); ++i) {
      for (Index j = 0; j < errors.columns(); ++j) errors(i, j) -= samples.values(i, j);
      sizes.push_back(size_of_error(errors.row(i)));
    }
    const auto keep_worst = [&](MatrixView points) {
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
    };
    const Matrix own = keep_worst(samples.points);
    const Buffer<double> all = ranks_.all_gather<double>(sizes).items;
    sizes.assign(all.begin(), all.end());
    return keep_worst(Matrix(ranks_.all_gather(own.flat()).items, own.columns()));
  }

  /// The scaled distance from each point to the `nth` nearest sample.
  [[nodiscard]] Buffer<double> clearances(MatrixView points, Index nth) {
    const MatrixView own = own_share(points);
    const InputMap::Image image = places_.map().apply(own);
    const Route route = places_.route(image);
    const Matrix arrived = route.forward(Matrix(image.points));
    const Neighbours near = nearest_samples(places_, arrived, nth);
    Matrix nearest(0, own.columns());
    for (Index i = 0; i < arrived.rows(); ++i)
      nearest.append(places_.map().point_to_user(places_.index().points().row(near.of(i).back())));
    places_.dismiss_guests();
    nearest = route.backward(std::move(nearest), own.rows());
    // In the user's space, since a point may lie off the samples' span.
    std::vector<double> distances(own.rows(), 0);
    for (Index i = 0; i < own.rows(); ++i) {
      for (Index j = 0; j < own.columns(); ++j)
        distances[i] = std::hypot(distances[i], (own(i, j) - nearest(i, j)) * model_.scales()[j]);
    }
    return ranks_.all_gather<double>(distances).items;
  }

  [[nodiscard]] Buffer<double> errors(MatrixView points) {
    const Matrix widths = model_.predict(own_share(points), {.interval = true}).interval;
    std::vector<double> sizes;
    for (Index i = 0; i < widths.rows(); ++i) sizes.push_back(size_of_error(widths.row(i)));
    return ranks_.all_gather<double>(sizes).items;
  }

 private:
  [[nodiscard]] MatrixView own_share(MatrixView points) const {
    const Share share = even_share(points.rows(), ranks_.rank(), ranks_.size());
    return points.slice(share.first, share.count);
  }

  [[nodiscard]] double size_of_error(std::span<const double> errors) const {
    double sum = 0;
    for (Index j = 0; j < size_of(errors); ++j) {
      const double relative = errors[j] / units_[j];
      if (std::isfinite(relative)) sum += relative * relative;
    }
    return coarsened(std::max(std::sqrt(sum), negligible_error));
  }

  Communicator ranks_;
  std::vector<double> units_;
  Model model_;
  DistributedSamples places_;
};

/// The places surveyed so far, the same on every rank.
class Candidates {
 public:
  Candidates(Surveyor& surveyor, Bounds bounds, std::vector<double> multipliers, std::uint64_t seed)
      : surveyor_(surveyor),
        bounds_(std::move(bounds)),
        multipliers_(std::move(multipliers)),
        state_(mix(seed)),
        points_(0, bounds_.dimension()),
        scaled_(0, bounds_.dimension()) {
    for (Index j = 0; j < bounds_.dimension(); ++j)
      width_ = std::max(width_, (bounds_.upper[j] - bounds_.lower[j]) * multipliers_[j]);
    if (width_ == 0) width_ = 1;
  }

  void add_throughout(Index count) {
    add(PointLayout::with_count(Layout::random, bounds_, count, state_).points(0, count));
  }

  /// Adds `each` places within about its radius of each centre. Those beyond the bounds move onto
  /// them, which is how faces and corners get candidates.
  void add_around(MatrixView centres, std::span<const double> radii, Index each) {
    const Index d = bounds_.dimension();
    Matrix points(centres.rows() * each, d);
    for (Index i = 0; i < points.rows(); ++i) {
      const double reach = radii[i / each] * std::sqrt(2 / static_cast<double>(d));
      for (Index j = 0; j < d; ++j) {
        const double step = (2 * unit_interval(state_ = mix(state_)) - 1) * reach / multipliers_[j];
        points(i, j) = std::clamp(centres(i / each, j) + step, bounds_.lower[j], bounds_.upper[j]);
      }
    }
    add(points);
  }

  /// The best places, and the scaled distance from each to the samples and the better ones.
  [[nodiscard]] std::pair<Matrix, std::vector<double>> best(Index count) const {
    std::pair<Matrix, std::vector<double>> found{Matrix(0, bounds_.dimension()), {}};
    for (const Pick& pick : pick_spaced(scaled_, prospects_, count)) {
      found.first.append(points_.row(pick.row));
      found.second.push_back(pick.clearance * width_);
    }
    return found;
  }

 private:
  void add(Matrix points) {
    const Buffer<double> errors = surveyor_.errors(points);
    const Buffer<double> clearances = surveyor_.clearances(points, 1);
    points_.append(points.flat());
    for (Index i = 0; i < points.rows(); ++i) {
      // A place within rounding of a sample is that sample.
      const double clearance = clearances[i] / width_;
      prospects_.push_back({errors[i], clearance > 1e-13 ? clearance : 0});
      for (Index j = 0; j < points.columns(); ++j)
        points(i, j) = (points(i, j) - bounds_.lower[j]) * multipliers_[j] / width_;
    }
    scaled_.append(points.flat());
  }

  Surveyor& surveyor_;
  Bounds bounds_;
  std::vector<double> multipliers_;
  std::uint64_t state_;
  double width_ = 0;  // The scaled box's longest side, which is the unit of `scaled_`
  Matrix points_;
  Matrix scaled_;
  std::vector<Prospect> prospects_;
};

}  // namespace

Matrix suggest(MPI_Comm communicator, Samples samples, const SuggestionRequest& request,
               ModelOptions options, Reporter& reporter) {
  const Communicator ranks(communicator);
  const Index count = request.count;
  if (count < 1 || count > max_suggestions) {
    throw bad_input(fmt::format("the count must be from 1 to {}", max_suggestions));
  }
  options.channels = 0;
  if (options.outside == Outside::nan) options.outside = Outside::project;
  options.scale = {Scale::Rule::given, keep_usable_rows(ranks, samples, options, reporter)};
  const Index d = samples.points.columns();
  const Box box = global_box(ranks, samples.points);
  const Bounds bounds = request.bounds.value_or(Bounds{box.lower, box.upper});
  if (bounds.dimension() != d) throw bad_input("the bounds need one range for each input");

  reporter.phase("estimate errors");
  Surveyor surveyor(ranks, samples, options);
  if (surveyor.distinct_samples() < 2) {
    throw bad_input("errors can only be estimated from two or more distinct samples");
  }
  // Each place costs a search, and a search grows with the dimension.
  const Index least = std::clamp<Index>(30000 / (d * d), 32, 4000);
  const Index each = std::max<Index>(d <= 4 ? 6 : 2, least / (4 * count));
  Candidates candidates(surveyor, bounds, options.scale.multipliers, request.seed);
  candidates.add_throughout(std::max(least, 2 * each * count));
  // Among dense samples, a narrow feature would slip between those places.
  const Matrix worst = surveyor.worst_samples(samples, count);
  candidates.add_around(worst, surveyor.clearances(worst, 4), each);
  for (int round = 0; round < refinements; ++round) {
    reporter.progress(round, refinements);
    const auto [centres, radii] = candidates.best(count);
    candidates.add_around(centres, radii, each);
  }
  Matrix places = candidates.best(count).first;
  if (places.rows() < count) {
    throw bad_input(fmt::format("the bounds hold only {} new places, not {}: widen them",
                                places.rows(), count));
  }
  return places;
}

}  // namespace barynet
