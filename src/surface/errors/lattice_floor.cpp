#include "lattice_floor.hpp"

#include <cmath>

#include "barynet/parallel/nearest_samples.hpp"
#include "degree/patch_blend.hpp"
#include "ladder.hpp"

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

// These were measured in the cells of square, stretched, tilted and hexagonal lattices: the first
// three on plane waves in their worst direction, and the last on Brownian surfaces.
constexpr double cell_error = 2.2;
constexpr double simplex_error = 2.7;
constexpr double patch_error = 0.55;
constexpr double rough_error = 1.1;
/// The reach at the centre of a cell, in two dimensions and in more. Trials know the wider gaps.
constexpr double plane_reach = 0.4;
constexpr double space_reach = 0.7;
/// The next degree's stencil leaves under this many times the doubt, unless the usual one spans so
/// few levels of the lattice that its polynomial passes through them all.
constexpr double usual_growth = 2.5;

/// The median over the rows at which it is finite, or else 0.
double median_of(Index rows, const std::function<double(Index)>& number) {
  std::vector<double> numbers;
  for (Index i = 0; i < rows; ++i) {
    if (const double x = number(i); std::isfinite(x)) numbers.push_back(x);
  }
  return numbers.empty() ? 0 : quantile(std::move(numbers), 0.5);
}

bool is_mirrored(MatrixView points, std::span<const Slot> stencil) {
  const auto centre = points.row(stencil[0]);
  const auto neighbour = points.row(stencil[1]);
  return std::ranges::any_of(stencil.subspan(2), [&](Slot slot) {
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
    const Stencils stencils = stencils_for(1);
    Index mirrored = 0;
    for (Index i = 0; i < stencils.count(); ++i)
      mirrored += is_mirrored(finder_.points(), stencils.of(i)) ? 1 : 0;
    const Index all = std::max<Index>(1, communicator_.sum(stencils.count()));
    const double share =
        static_cast<double>(communicator_.sum(mirrored)) / static_cast<double>(all);
    return std::clamp((share - scattered_share) / (lattice_share - scattered_share), 0.0, 1.0);
  }

  [[nodiscard]] Stencils stencils_for(int degree) {
    Buffer<Use> uses;
    for (const Slot centre : centres_) uses.push_back({0, centre, 0});
    Stencils stencils = finder_.around(uses, {}, stencil_size(finder_.local_dimension(), degree),
                                       StencilFinder::Shape::as_the_mesh);
    std::ranges::fill(stencils.starts, 0);
    return stencils;
  }

  /// What polynomials leave of each target, in all ranks' stencils.
  [[nodiscard]] Matrix residuals(int degree, const Stencils& stencils) const {
    const StencilFits own = fit_stencils(degree, finder_.points(), finder_.gains(), stencils,
                                         finder_.samples().is_on_sphere());
    return {communicator_.all_gather(own.residuals.flat()).items, finder_.gains().columns()};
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
  const double smooth_error = degree > 1            ? patch_error
                              : surface.has_cells() ? cell_error
                                                    : simplex_error;
  Matrix usual, wider, next;
  if (patch_terms(d, degree + 1) <= most_fitted_terms) {
    usual = survey.residuals(degree, survey.stencils_for(degree));
    const Stencils stencils = survey.stencils_for(degree + 1);
    wider = survey.residuals(degree, stencils);
    next = survey.residuals(degree + 1, stencils);
  }
  for (Index j = 0; j < size_of(floors); ++j) {
    // The next degree removes most of a smooth target's residual, and none of the noise.
    const double kept = median_of(next.rows(), [&](Index i) { return next(i, j) / wider(i, j); });
    const double roughness = std::pow(std::min(1.0, kept), 3);
    const double unseen =
        median_of(wider.rows(), [&](Index i) { return wider(i, j); }) -
        usual_growth * median_of(usual.rows(), [&](Index i) { return usual(i, j); });
    floors[j] = {regularity * (1 - roughness) * smooth_error, regularity * roughness * rough_error,
                 d == 2 ? plane_reach : space_reach, std::max(0.0, unseen)};
  }
  return floors;
}

}  // namespace barynet
