#include "lattice_floor.hpp"

#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/parallel/nearest_samples.hpp"
#include "degree/patch_blend.hpp"
#include "ladder.hpp"
#include "lattice_lines.hpp"

namespace barynet {
namespace {

/// So many fix a median roughness to within a few percent.
constexpr Index usual_centres = 200;
/// Larger fits would take longer than the trials. The target then counts as smooth.
constexpr double most_fitted_terms = 130;

/// A sample is mirrored if another lies within this many steps of the place opposite its nearest
/// neighbour. Most are on a lattice that is jittered by a tenth of a step.
constexpr double mirror_tolerance = 0.4;
/// Between these shares of mirrored samples, the floor comes into force.
constexpr double scattered_share = 0.3;
constexpr double lattice_share = 0.6;

// These were measured in the cells of the lattices of bench/coverage.py, so that the targets' worst
// directions are covered.
struct Constants {
  double cell, simplex, patch;       ///< A smooth target's error, in doubts for each squared reach
  double linear_rough, patch_rough;  ///< A rough one's, in doubts for each reach
};
constexpr Constants in_plane{0.9, 1.05, 0.17, 1.25, 0.55};
constexpr Constants in_space{1.2, 1.5, 0.45, 0.8, 0.8};
/// The reach at the centre of a cell. Trials know the wider gaps.
constexpr double cell_reach = 0.65;
/// A new value's noise, with that of the samples which predict it, makes this mean error.
constexpr double linear_noise = 0.98;
constexpr double patch_noise = 1.05;
/// Noise is what polynomials of up to so many terms leave, if that is at least this share of what
/// those of two degrees less do. Otherwise the target itself is still what is left.
constexpr double most_noise_terms = 35;
constexpr double level_share = 0.6;
/// Noise is everywhere, whereas a terrain has its plains. So it is read in this quietest share.
constexpr double quiet_stencils = 0.2;
/// Any but those by which the centres and the trials are drawn.
constexpr std::uint64_t noise_salt = 1 << 20;
/// A cell's mean error, in the differences along its lines, for smooth targets and for rough ones.
/// At a side of a lattice in space, a patch spans too few levels for its degree.
constexpr double smooth_line_error = 0.14;
constexpr double patch_line_error = 0.3;
constexpr double rough_line_error = 1.05;

bool is_mirrored(MatrixView points, std::span<const Slot> stencil) {
  const auto centre = points.row(stencil[0]);
  // The stencil may be ordered in a metric.
  const auto neighbour = points.row(std::ranges::min(stencil.subspan(1), {}, [&](Slot slot) {
    return squared_distance(points.row(slot).data(), centre.data(), points.columns());
  }));
  return std::ranges::any_of(stencil.subspan(1), [&](Slot slot) {
    double step = 0;
    double miss = 0;
    for (Index j = 0; j < points.columns(); ++j) {
      step += std::pow(neighbour[j] - centre[j], 2);
      miss += std::pow((points(slot, j) - centre[j]) + (neighbour[j] - centre[j]), 2);
    }
    return miss < mirror_tolerance * mirror_tolerance * step;
  });
}

/// The stencils around a few samples, which the ranks share out. All members are collective.
class StencilSurvey {
 public:
  StencilSurvey(const Surface& surface, MatrixView points)
      : finder_(surface.stencil_finder()), communicator_(surface.samples().communicator()) {
    const Index stride = std::max<Index>(1, points.rows() / usual_centres);
    Matrix own(0, points.columns());
    for (Index i = communicator_.rank(); i * stride < points.rows(); i += communicator_.size())
      own.append(points.row(i * stride));
    DistributedSamples& samples = finder_.samples();
    centres_ = nearest_samples(samples, samples.map().apply(own).points, 1).slots;
  }
  StencilSurvey(const StencilSurvey&) = delete;
  StencilSurvey& operator=(const StencilSurvey&) = delete;
  ~StencilSurvey() { finder_.samples().dismiss_guests(); }

  /// From 0 for scattered samples to 1 for a lattice.
  [[nodiscard]] double regularity() {
    const Stencils stencils = stencils_of(stencil_size(finder_.local_dimension(), 1));
    Index mirrored = 0;
    for (Index i = 0; i < stencils.count(); ++i)
      mirrored += is_mirrored(finder_.points(), stencils.of(i)) ? 1 : 0;
    const Index all = std::max<Index>(1, communicator_.sum(stencils.count()));
    const double share =
        static_cast<double>(communicator_.sum(mirrored)) / static_cast<double>(all);
    return std::clamp((share - scattered_share) / (lattice_share - scattered_share), 0.0, 1.0);
  }

  [[nodiscard]] Stencils stencils_of(Index width) {
    return finder_.around_samples(centres_, width);
  }

  /// What polynomials leave in all ranks' stencils: of each target, and last of white noise with a
  /// deviation of one.
  [[nodiscard]] Matrix residuals(int degree, bool splines, Stencils stencils) const {
    const Matrix points = select_rows(finder_.points(), stencils.slots);
    Matrix values(points.rows(), finder_.gains().columns() + 1);
    for (Index k = 0; k < points.rows(); ++k) {
      std::ranges::copy(finder_.gains().row(stencils.slots[k]), values.row(k).begin());
      values.row(k).back() =
          std::sqrt(12) * draw_of(points.row(k), noise_salt + k % stencils.width);
      stencils.slots[k] = static_cast<Slot>(k);
    }
    const StencilFits own =
        fit_stencils({degree, finder_.samples().is_on_sphere(), splines}, points, values, stencils);
    Matrix left(stencils.count(), values.columns());
    for (Index i = 0; i < left.rows(); ++i) {
      for (Index j = 0; j < left.columns(); ++j) left(i, j) = own.residual(i, j);
    }
    return {communicator_.all_gather<double>(left.flat()).items, left.columns()};
  }

  /// For each target, the deviation of the white noise that would leave as much as it does.
  [[nodiscard]] std::vector<double> noise_at_degree(int degree) {
    const double terms = patch_terms(finder_.local_dimension(), degree);
    const Matrix left = residuals(degree, false, stencils_of(std::llround(1.5 * terms) + 6));
    std::vector<double> noise;
    for (Index j = 0; j + 1 < left.columns(); ++j)
      noise.push_back(column_quantile(left, j, quiet_stencils) /
                      column_quantile(left, left.columns() - 1, quiet_stencils));
    return noise;
  }

  [[nodiscard]] std::vector<LineDifferences> differences(int order) {
    return differences_along_lines(finder_, centres_, order);
  }

  /// Each target's deviation of noise, or about what it would be if roughness were noise.
  [[nodiscard]] std::vector<double> noise() {
    int degree = 2;
    const double terms = std::min(most_noise_terms, static_cast<double>(finder_.available()) / 4);
    while (patch_terms(finder_.local_dimension(), degree + 1) <= terms) ++degree;
    std::vector<double> found = noise_at_degree(degree);
    const std::vector<double> lower = noise_at_degree(std::max(1, degree - 2));
    for (Index j = 0; j < size_of(found); ++j) {
      const double level = found[j] / (level_share * lower[j]);
      found[j] = std::isfinite(level)
                     ? std::min(found[j], lower[j]) * std::pow(std::min(1.0, level), 3)
                     : 0;
    }
    return found;
  }

 private:
  StencilFinder finder_;
  Communicator communicator_;
  Buffer<Slot> centres_;
};

}  // namespace

std::vector<LatticeFloor> find_lattice_floors(const Surface& surface, MatrixView points) {
  std::vector<LatticeFloor> floors(surface.gains().columns());
  const Index d = surface.samples().local_dimension();
  const int degree = std::max(1, surface.options().degree);
  // A line has one direction, and an estimator's trials rest on neighbours all around.
  if (d == 1 || d > most_local_dimensions || traits_of(surface.options().basis).estimator ||
      surface.samples().total_points() < stencil_size(d, degree))
    return floors;
  StencilSurvey survey(surface, points);
  const double regularity = survey.regularity();
  if (regularity == 0) return floors;
  const Constants& constants = d == 2 ? in_plane : in_space;
  const double smooth_error = degree > 1            ? constants.patch
                              : surface.has_cells() ? constants.cell
                                                    : constants.simplex;
  const double rough_error = degree > 1 ? constants.patch_rough : constants.linear_rough;
  const double line_error =
      degree > 1 && d > 2 && !surface.has_cells() ? patch_line_error : smooth_line_error;
  const Matrix planes = survey.residuals(1, false, survey.stencils_of(plane_stencil(d)));
  const std::vector<LineDifferences> lines = survey.differences(degree + 1);
  Matrix usual = planes, kept;
  std::vector<double> noise(floors.size(), 0);
  if (patch_terms(d, degree + 1) <= most_fitted_terms) {
    if (degree > 1)
      usual = survey.residuals(degree, true, survey.stencils_of(stencil_size(d, degree)));
    // The next degree removes most of a smooth target's residual, and none of the noise.
    const Stencils stencils = survey.stencils_of(stencil_size(d, degree + 1));
    const Matrix wider = survey.residuals(degree, true, stencils);
    kept = survey.residuals(degree + 1, true, stencils);
    for (Index k = 0; k < size_of(kept.flat()); ++k) kept.data()[k] /= wider.data()[k];
    noise = survey.noise();
  }
  for (Index j = 0; j < size_of(floors); ++j) {
    const double roughness = std::pow(std::min(1.0, column_quantile(kept, j)), 3);
    const auto [lower, higher] = lines[j];
    const double line_roughness = higher < lower ? std::pow(higher / lower, 3) : 1;
    floors[j] = {regularity * (1 - roughness) * smooth_error,
                 regularity * roughness * rough_error,
                 cell_reach,
                 regularity * (degree > 1 ? patch_noise : linear_noise) * noise[j],
                 noise[j] * column_quantile(usual, usual.columns() - 1),
                 regularity * std::lerp(line_error, rough_line_error, line_roughness) * lower,
                 column_quantile(planes, j)};
  }
  return floors;
}

}  // namespace barynet
