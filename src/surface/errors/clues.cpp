#include "clues.hpp"

#include <cmath>

#include "barynet/geometry/dimension.hpp"
#include "degree/patch_blend.hpp"

namespace barynet {
namespace {

/// Returns each row's Σ |λ|.
std::vector<double> measure_faces(const StencilFinder& finder, const Faces& faces, Matrix& clues) {
  const SparseWeights& piece = faces.piece();
  const MatrixView points = finder.points();
  const MatrixView gains = finder.gains();
  const Index d = faces.dimension();
  std::vector<double> totals(piece.rows(), 0);
  for (Index row = 0; row < piece.rows(); ++row) {
    const double* query = piece.points.row(row).data();
    const auto slots = piece.slots_of(row);
    const auto weights = piece.weights_of(row);
    double spread = 0;
    double gap = 0;
    for (Index k = 0; k < piece.width; ++k) {
      const double squared = squared_distance(points.row(slots[k]).data(), query, d);
      spread += std::abs(weights[k]) * squared;
      gap += std::abs(weights[k]) * std::sqrt(squared);
      totals[row] += std::abs(weights[k]);
    }
    clues(row, clue::spread) = std::sqrt(spread);
    clues(row, clue::gap) = totals[row] > 0 ? gap : missing;
    clues(row, clue::beyond) = std::sqrt(squared_distance(faces.feet().row(row).data(), query, d));
    for (Index j = 0; j < gains.columns(); ++j) {
      double mean = 0;
      for (Index k = 0; k < piece.width; ++k) mean += weights[k] * gains(slots[k], j);
      for (Index k = 0; k < piece.width; ++k)
        clues(row, clue::column(j, clue::scatter)) +=
            std::abs(weights[k] * (gains(slots[k], j) - mean));
    }
  }
  return totals;
}

/// Collective.
void fit_planes(StencilFinder& finder, const SparseWeights& piece, std::span<const double> totals,
                Matrix& clues) {
  const Index d = piece.points.columns();
  Buffer<Use> uses;
  for (std::uint32_t row = 0; row < piece.rows(); ++row) {
    for (auto place = static_cast<std::uint32_t>(row * piece.width);
         place < (row + 1) * piece.width; ++place) {
      if (piece.weights[place] != 0) uses.push_back({row, piece.slots[place], place});
    }
  }
  Stencils stencils = finder.around(uses, piece, stencil_size(finder.local_dimension(), 1),
                                    StencilFinder::Shape::as_the_mesh);
  // The planes are fitted, but evaluated nowhere.
  const Buffer<Index> starts =
      std::exchange(stencils.starts, Buffer<Index>(stencils.starts.size(), 0));
  PatchResults planes;
  const MatrixView points = finder.points();
  finder.evaluate({1, 1, points, finder.gains(), stencils, {}}, planes);
  for (Index i = 0; i < stencils.count(); ++i) {
    const double* centre = points.row(stencils.of(i)[0]).data();
    double squared = 0;
    for (const Slot slot : stencils.of(i))
      squared = std::max(squared, squared_distance(points.row(slot).data(), centre, d));
    const double radius = std::sqrt(squared);
    for (const Use& use : std::span(uses).subspan(starts[i], starts[i + 1] - starts[i])) {
      const double share = std::abs(piece.weights[use.place]) / totals[use.row];
      clues(use.row, clue::spacing) += share * radius;
      for (Index j = 0; j < planes.ranges.columns(); ++j) {
        clues(use.row, clue::column(j, clue::range)) += share * planes.ranges(i, j);
        clues(use.row, clue::column(j, clue::residual)) += share * planes.residuals(i, j);
      }
    }
  }
}

}  // namespace

Matrix find_clues(StencilFinder& finder, const Faces& faces) {
  const Index targets = finder.gains().columns();
  Matrix clues(faces.rows(), clue::column(targets), 0);
  const std::vector<double> totals = measure_faces(finder, faces, clues);
  // In high dimension planes are dear, and a face has enough vertices for their scatter to serve.
  const Index d = finder.local_dimension();
  const bool planes = d <= most_local_dimensions && finder.samples().total_points() > d + 3;
  if (planes) fit_planes(finder, faces.piece(), totals, clues);
  for (Index row = 0; row < faces.rows(); ++row) {
    for (Index j = 0; j < targets; ++j) {
      double* sizes = &clues(row, clue::column(j));
      if (!planes) sizes[clue::range] = sizes[clue::residual] = sizes[clue::scatter];
      sizes[clue::doubt] = sizes[clue::residual];
    }
  }
  return clues;
}

}  // namespace barynet
