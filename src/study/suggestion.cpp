#include "barynet/study/suggestion.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/study/layout.hpp"
#include "log_search.hpp"
#include "sample_rows.hpp"
#include "surveyor.hpp"

namespace barynet {
namespace {

constexpr int refinements = 3;

/// The places surveyed so far, the same on every rank.
class Candidates {
 public:
  Candidates(Surveyor& surveyor, Box bounds, std::vector<double> multipliers, std::uint64_t seed)
      : surveyor_(surveyor),
        bounds_(std::move(bounds)),
        multipliers_(std::move(multipliers)),
        state_(mix(seed)),
        points_(0, bounds_.dimension()),
        scaled_(surveyor.offsets(points_, bounds_.lower)) {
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
  void add(MatrixView points) {
    const Buffer<Prospect> found = surveyor_.survey(points);
    points_.append(points.flat());
    for (Index i = 0; i < points.rows(); ++i) {
      const double clearance = found[i].clearance / width_;
      // With no error to go by, the widest gap is best. Within rounding of a sample is no gap.
      prospects_.push_back({std::max(found[i].error, negligible_error * clearance * clearance),
                            clearance > 1e-13 ? clearance : 0});
    }
    Matrix offsets = surveyor_.offsets(points, bounds_.lower);
    for (double& x : offsets.flat()) x /= width_;
    scaled_.append(offsets.flat());
  }

  Surveyor& surveyor_;
  Box bounds_;
  std::vector<double> multipliers_;
  std::uint64_t state_;
  double width_ = 0;  // The scaled box's longest side, which is the unit of `scaled_`
  Matrix points_;
  Matrix scaled_;
  std::vector<Prospect> prospects_;
};

}  // namespace

Matrix suggest(const Ranks& communicator, Samples samples, const SuggestionRequest& request,
               ModelOptions options, Reporter& reporter) {
  const Communicator ranks(communicator);
  const Index count = request.count;
  if (count < 1 || count > max_suggestions) {
    throw bad_input(fmt::format("the count must be from 1 to {}", max_suggestions));
  }
  if (options.outside == Outside::nan) options.outside = Outside::near;
  if (!options.periodic.empty())
    throw bad_input("suggestions know no periods: leave out `periodic`");
  options = keep_usable_rows(ranks, samples, options, reporter);
  const Index d = samples.points.columns();
  const Box given =
      request.bounds ? *request.bounds : territory_of(ranks, samples.points, options).box;
  if (given.dimension() != d) throw bad_input("the bounds need one range for each input");
  const AxisMap map = AxisMap(options, d, samples.values.columns()).within(given);
  Matrix corners(MatrixView(given.lower, d));
  corners.append(given.upper);
  map.check_points(corners, "the bounds' corner", 0);
  const Box bounds = Box::around(map.points(std::move(corners)));
  samples = map.for_fitting(ranks, std::move(samples));
  options = for_mapped_samples(std::move(options));

  reporter.phase("estimate errors");
  Surveyor surveyor(ranks, samples, options);
  // Each place costs a search, and a search grows with the dimension.
  const Index least = std::clamp<Index>(30000 / (d * d), 32, 4000);
  const Index each = std::max<Index>(d <= 4 && count <= 10000 ? 6 : 2, least / (4 * count));
  Candidates candidates(surveyor, bounds, options.scale.multipliers, request.seed);
  candidates.add_throughout(std::max(least, 2 * each * count));
  // Among dense samples, a narrow feature would slip between those places.
  const Matrix worst = surveyor.worst_samples(samples.points, count);
  candidates.add_around(worst, surveyor.spacings(worst), each);
  for (int round = 0; round < refinements; ++round) {
    reporter.progress(round, refinements);
    const auto [centres, radii] = candidates.best(count);
    candidates.add_around(centres, radii, each);
  }
  Matrix places = map.user_points(candidates.best(count).first);
  // Undoing a logarithm may round past a bound.
  for (Index i = 0; i < places.rows(); ++i) {
    for (Index j = 0; j < d; ++j)
      places(i, j) = std::clamp(places(i, j), given.lower[j], given.upper[j]);
  }
  if (places.rows() < count) {
    throw bad_input(fmt::format("the bounds hold only {} new places, not {}: widen them",
                                places.rows(), count));
  }
  return places;
}

}  // namespace barynet
