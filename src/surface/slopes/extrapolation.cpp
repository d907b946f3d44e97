#include "extrapolation.hpp"

#include <cmath>

#include "barynet/basis/dual_basis.hpp"
#include "output_layer.hpp"

namespace barynet {
namespace {

/// A rise stops where its standard error reaches this share of the target's range. Even pure noise
/// then stays within about one range of the samples.
constexpr double most_doubt = 0.1;
/// A slope of fewer standard errors may be noise, and is allowed less, by the square of the ratio.
constexpr double clear_slope = 4;

double norm(std::span<const double> vector) {
  double length = 0;
  for (const double x : vector) length = std::max(length, std::abs(x));
  double squares = 0;
  for (const double x : vector) squares += length > 0 ? (x / length) * (x / length) : 0;
  return length * std::sqrt(squares);
}

}  // namespace

Extrapolation::Extrapolation(StencilFinder& finder, Slopes& slopes, Rules rules,
                             std::span<const Status> off_span, Prediction& result)
    : finder_(finder), slopes_(slopes), rules_(rules), off_span_(off_span), result_(result) {}

void Extrapolation::add_rises(const Faces& faces, WeightSums* weights) {
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < faces.rows(); ++row) {
    if (faces.is_outside(row)) rows.push_back(row);
  }
  const bool gradients = result_.gradients.columns() > 0;
  by_query_.reshape(faces.rows(), gradients ? result_.values.columns() * faces.dimension() : 0, 0);
  by_foot_ = by_query_;
  linear_.restart(faces.rows());
  unbounded_.assign(faces.rows(), false);
  slopes_.visit(finder_, rows, faces.piece(),
                [&](const SlopeFit& fit, auto uses) { continue_along(faces, fit, uses, weights); });
  if (rules_.bounded) set_bounds(faces, rows);
}

std::vector<double> Extrapolation::leeways(const SlopeFit& fit, MatrixView slopes) const {
  std::vector<double> found(slopes.rows(), infinity);
  const double magnification = norm(fit.map.flat());
  for (Index j = 0; j < slopes.rows() && rules_.limited; ++j) {
    const double scatter = fit.scatter(finder_.points(), finder_.gains(), j, slopes.row(j).data());
    if (!(scatter * magnification > 0)) continue;
    const double clarity =
        std::min(1.0, norm(slopes.row(j)) / magnification / scatter / clear_slope);
    found[j] = 2 * most_doubt * clarity * clarity * (finder_.half_range(j) / scatter);
  }
  return found;
}

void Extrapolation::continue_along(const Faces& faces, const SlopeFit& fit,
                                   std::span<const Use> uses, WeightSums* weights) {
  const SparseWeights& piece = faces.piece();
  const Index d = faces.dimension();
  const Matrix slopes = fit.slopes(finder_.gains());
  std::vector<double> leeway = leeways(fit, slopes);
  const double strictest = std::ranges::min(leeway);
  if (weights != nullptr) std::ranges::fill(leeway, strictest);
  std::vector<double> step(d);
  std::vector<double> onward;  // The slots' weights in the whole rise
  for (const Use& use : uses) {
    const Index row = use.row;
    const double share = Slopes::share(piece, use);
    for (Index a = 0; a < d; ++a) step[a] = piece.points(row, a) - faces.feet()(row, a);
    fit.weigh(step.data(), onward);
    const double length = norm(onward);
    const auto kept = [&](double most) { return length > most ? most / length : 1; };
    if (weights != nullptr) weights->add(row, fit.slots, onward, share * kept(strictest));
    if (rules_.bounded) linear_.add(row, fit.slots, onward, share);
    if (length > strictest || !fit.reaches(step.data())) unbounded_[row] = true;
    const bool gradients = by_query_.columns() > 0;
    const std::vector<double> growth =
        gradients && length > strictest ? fit.slope_of(onward) : std::vector<double>();
    for (Index j = 0; j < slopes.rows(); ++j) {
      const double rise = kept(leeway[j]) * dot(slopes.row(j).data(), step.data(), d);
      result_.values(piece.queries[row], j) += share * rise;
      for (Index a = 0; a < d && gradients; ++a) {
        const double held = length > leeway[j] ? rise * (growth[a] / length) / length : 0;
        const double rate = share * (kept(leeway[j]) * slopes(j, a) - held);
        by_query_(row, j * d + a) += rate;
        by_foot_(row, j * d + a) -= rate;
        if (d <= Slopes::most_local_dimensions)
          by_foot_(row, j * d + a) += rise * faces.weight_gradient(use.place)[a];
      }
    }
  }
}

void Extrapolation::set_bounds(const Faces& faces, std::span<const std::uint32_t> rows) {
  const SparseWeights& piece = faces.piece();
  for (const Index row : rows) linear_.add(row, piece.slots_of(row), piece.weights_of(row), 1);
  const WeightRows& merged = linear_.merged(piece, finder_.points().rows());
  ErrorBound bound(finder_.samples());
  for (const Index row : rows) {
    const Index query = piece.queries[row];
    if (unbounded_[row] || (!off_span_.empty() && off_span_[query] != Status::inside)) continue;
    result_.bound[query] =
        bound.of(piece.points.row(row), merged.slots_of(row), merged.weights_of(row));
  }
}

}  // namespace barynet
