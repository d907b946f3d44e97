#include "faces.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barynet/basis/dual_basis.hpp"
#include "barynet/basis/feet.hpp"
#include "barynet/geometry/near_face.hpp"
#include "barynet/geometry/tangent_chart.hpp"

namespace barynet {
namespace {

/// The first vertex that has weight, or the width if none has.
Index first_vertex(const SparseWeights& piece, Index row) {
  const auto weights = piece.weights_of(row);
  return std::ranges::find_if(weights, Faces::has_weight) - weights.begin();
}

}  // namespace

Faces::Faces(const SparseWeights& piece, const DistributedSamples& samples, bool gradients)
    : piece_(piece),
      on_sphere_(samples.is_on_sphere()),
      feet_(feet_of(piece, samples.index().points())) {
  if (!gradients) return;
  if (piece.slopes.columns() > 0) {
    weight_gradients_ = Matrix(MatrixView(piece.slopes.flat(), dimension()));
    return;
  }
  const MatrixView points = samples.index().points();
  weight_gradients_ = Matrix(rows() * piece.width, dimension(), 0);
  std::vector<double> edges(piece.width * dimension());
  for (Index row = 0; row < rows(); ++row) {
    find_weight_gradients(row, points, edges);
    if (!on_sphere_ || is_outside(row)) continue;
    Matrix own(weight_gradients_.view().slice(row * piece.width, piece.width));
    for (Index k = 0; k < piece.width; ++k) follow_ray(row, points, &own(k, 0));
    std::ranges::copy(own.flat(), &weight_gradients_(row * piece.width, 0));
  }
}

/// On a sphere, the weights give the point at which the ray towards the query's projection meets
/// the flat face. This turns a gradient within the face into one with respect to the query.
void Faces::follow_ray(Index row, MatrixView points, double* gradient) const {
  Vector3 met{};
  for (Index k = 0; k < piece_.width; ++k)
    met = met + piece_.weights_of(row)[k] * Vector3::at(points.row(piece_.slots_of(row)[k]).data());
  std::array along{met.x, met.y, met.z};
  keep_along_face(row, points, along.data());
  const Vector3 normal = met - Vector3::at(along.data());
  const Vector3 within = Vector3::at(gradient);
  const double ahead = dot(met, Vector3::at(piece_.points.row(row).data()));
  if (ahead <= 0) return;  // The face is a lone vertex
  (squared_length(met) / ahead * (within - dot(within, met) / squared_length(normal) * normal))
      .store(gradient);
}

Index Faces::vertices(Index row) const {
  return std::ranges::count_if(piece_.weights_of(row), has_weight);
}

std::vector<std::uint32_t> Faces::answered() const {
  std::vector<std::uint32_t> found(rows());
  std::iota(found.begin(), found.end(), 0);
  std::erase_if(found, [&](Index row) { return is_outside(row) && vertices(row) == 0; });
  return found;
}

void Faces::find_weight_gradients(Index row, MatrixView points, std::vector<double>& edges) {
  const Index d = dimension();
  const Index first = first_vertex(piece_, row);
  const auto slots = piece_.slots_of(row);
  const auto weights = piece_.weights_of(row);
  double* edge = edges.data();
  for (Index k = first + 1; k < piece_.width; ++k) {
    if (!has_weight(weights[k])) continue;
    for (Index j = 0; j < d; ++j) *edge++ = points(slots[k], j) - points(slots[first], j);
  }
  to_dual_basis({edges.data(), edge}, d);
  edge = edges.data();
  for (Index k = first + 1; k < piece_.width; ++k) {
    if (!has_weight(weights[k])) continue;
    for (Index j = 0; j < d; ++j, ++edge) {
      weight_gradients_(row * piece_.width + k, j) = *edge;
      weight_gradients_(row * piece_.width + first, j) -= *edge;
    }
  }
}

void Faces::face_gradient(Index row, MatrixView values, Index target, double* gradient) const {
  const Index first = first_vertex(piece_, row);
  const auto slots = piece_.slots_of(row);
  std::fill_n(gradient, dimension(), 0);
  for (Index k = first + 1; k < piece_.width; ++k) {
    if (!has_weight(piece_.weights_of(row)[k])) continue;
    add_multiple(values(slots[k], target) - values(slots[first], target),
                 weight_gradient(row * piece_.width + k), gradient, dimension());
  }
}

void Faces::keep_along_face(Index row, MatrixView points, double* vector) const {
  const Index d = dimension();
  const Index first = first_vertex(piece_, row);
  const auto slots = piece_.slots_of(row);
  const std::vector<double> whole(vector, vector + d);
  std::fill_n(vector, d, 0);
  for (Index k = first + 1; k < piece_.width; ++k) {
    if (!has_weight(piece_.weights_of(row)[k])) continue;
    double rise = 0;
    for (Index j = 0; j < d; ++j)
      rise += (points(slots[k], j) - points(slots[first], j)) * whole[j];
    add_multiple(rise, weight_gradient(row * piece_.width + k), vector, d);
  }
}

void Faces::find_slides(StencilFinder& finder) {
  const Index d = dimension();
  if (!has_near_faces(d)) return;
  std::vector<std::uint32_t> outside;
  for (std::uint32_t row = 0; row < rows(); ++row) {
    if (is_outside(row) && vertices(row) > 1 && vertices(row) <= d) outside.push_back(row);
  }
  const Neighbours near = finder.near(select_rows(piece_.points, outside), outside, piece_, d + 1);
  slides_ = Matrix(rows(), 2 * d + 1, 0);
  for (Index i = 0; i < size_of(outside); ++i)
    find_slide(outside[i], finder.points(), finder.points().row(near.of(i).back()).data());
}

/// With the reach R, which `neighbour` sets, μ = |q − P| / √(R² − |P − m|²).
void Faces::find_slide(Index row, MatrixView points, const double* neighbour) {
  const Index d = dimension();
  const double* query = piece_.points.row(row).data();
  const double* origin = points.row(piece_.slots_of(row)[first_vertex(piece_, row)]).data();
  double* rate = &slides_(row, 1);
  double* arm = rate + d;
  std::vector<double> height(d);
  for (Index j = 0; j < d; ++j) arm[j] = height[j] = query[j] - origin[j];
  keep_along_face(row, points, arm);
  add_multiple(-1, arm, height.data(), d);
  for (Index k = 0; k < piece_.width; ++k) {
    const double squared = squared_distance(points.row(piece_.slots_of(row)[k]).data(), origin, d);
    add_multiple(-squared / 2, weight_gradient(row * piece_.width + k), arm, d);
  }
  const double spacing = squared_distance(query, neighbour, d);
  const double squared_reach = std::pow(near_reach(d, spacing), 2);
  const double room = squared_reach - dot(arm, arm, d);
  const double squared_height = dot(height.data(), height.data(), d);
  // A query that is outside only for being off the samples' span lies on its face.
  if (!(room > 0 && room < infinity) || squared_height < 0x1p-90 * spacing) return;
  const double slide = slides_(row, 0) = std::sqrt(squared_height / room);
  for (Index j = 0; j < d; ++j) {
    const double widening = squared_reach / spacing * (query[j] - neighbour[j]) - arm[j];
    rate[j] = slide * (height[j] / squared_height - widening / room);
  }
}

void Faces::follow_foot(Index row, MatrixView points, double* gradient) const {
  keep_along_face(row, points, gradient);
  if (slides_.rows() == 0) return on_sphere_ ? follow_ray(row, points, gradient) : void();
  const Index d = dimension();
  const auto slide = slides_.row(row);
  const double along_arm = dot(&slide[d + 1], gradient, d);
  for (Index j = 0; j < d; ++j) gradient[j] += slide[0] * gradient[j] + along_arm * slide[j + 1];
}

}  // namespace barynet
