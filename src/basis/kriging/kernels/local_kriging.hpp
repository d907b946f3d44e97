#pragma once

#include "barynet/geometry/sample_index.hpp"
#include "kriging/covariance.hpp"

namespace barynet {

struct KrigingSamples {
  Family family = Family::matern32;
  MatrixView points;
  Metric metric;  ///< Turns an offset between points into lengths
  /// Variances of noise, as shares of the sill: the nugget's, and each point's own in its place.
  double nugget = 0;
  std::span<const double> noise;  ///< Empty if every point has the nugget

  [[nodiscard]] double noise_of(Index point) const {
    return std::max(noise.empty() ? nugget : noise[point], least_nugget);
  }
};

/// A row for each query, and a column for each sample that it uses.
struct KrigingWeights {
  Matrix weights;
  Matrix slopes;     ///< The weights' derivatives along each axis in turn, when asked for
  Matrix variances;  ///< One column: of the error against the noiseless surface, over the sill

  void reshape(Index queries, Index count, Index axes) {
    weights.reshape(queries, count);
    slopes.reshape(queries, count * axes);
    variances.reshape(queries, 1);
  }
};

/// The samples from which each query is kriged: its nearest by plain distance, in order, and then
/// any corners of its simplex. Beside a gap or a survey line the nearest all lie to one side, and
/// the corners do not.
struct Neighbourhoods {
  MatrixView queries;
  Index width = 0;
  std::span<const Slot> slots;  ///< `width` for each query
  std::span<const Slot> edges;  ///< The nearest sample to each query that is not among its nearest
  MatrixView shares{};          ///< The corners' barycentric weights
  MatrixView share_slopes{};    ///< For slopes: a row for each of those, with its gradient
};

/// Ordinary kriging of each query from its own samples. These get more noise, without limit, as a
/// neighbour reaches the edge or a corner loses its share. So the surface is continuous.
void krige_locally(const KrigingSamples& samples, const Neighbourhoods& around, bool slopes,
                   KrigingWeights& result);

}  // namespace barynet
