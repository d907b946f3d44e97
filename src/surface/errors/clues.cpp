#include "clues.hpp"

#include <cmath>

#include "barynet/basis/dual_basis.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/tangent_chart.hpp"
#include "degree/patch_blend.hpp"
#include "sample_planes.hpp"

namespace barynet {
namespace {

constexpr Index refits_at_once = 256;

/// Planes at some faces' vertices.
struct VertexPlanes {
  MatrixView table;           ///< Of `StencilFits`. Without rows, there are none
  const std::uint32_t* rows;  ///< Of the table, by a weight's place
};

template <int D, int Width, int Targets>
void measure_faces(const StencilFinder& finder, const Faces& faces, VertexPlanes planes,
                   Matrix& clues) {
  const SparseWeights& piece = faces.piece();
  const double* points = finder.points().data();
  const double* gains = finder.gains().data();
  const Dimension<D> d(faces.dimension());
  const Dimension<Width> width(piece.width);
  const Dimension<Targets> targets(finder.gains().columns());
  const bool has_planes = planes.table.rows() > 0;
  for (Index row = 0; row < piece.rows(); ++row) {
    const double* query = piece.points.data() + row * d;
    const Slot* slots = &piece.slots[row * width];
    const double* weights = &piece.weights[row * width];
    double* own = clues.data() + row * clue::column(targets);
    double spread = 0, gap = 0, total = 0;
    for (Index k = 0; k < width; ++k) {
      const double squared = squared_distance(points + slots[k] * d, query, d);
      spread += std::abs(weights[k]) * squared;
      gap += std::abs(weights[k]) * std::sqrt(squared);
      total += std::abs(weights[k]);
    }
    const double per_total = 1 / total;
    const auto of_planes = [&](Index column) {
      double sum = 0;
      for (Index k = 0; k < width && has_planes; ++k) {
        if (weights[k] == 0) continue;
        sum += std::abs(weights[k]) * per_total *
               planes.table.data()[planes.rows[row * width + k] * (1 + 2 * targets) + column];
      }
      return sum;
    };
    own[clue::spread] = std::sqrt(spread);
    own[clue::gap] = total > 0 ? gap : missing;
    own[clue::beyond] = faces.is_outside(row)
                            ? std::sqrt(squared_distance(faces.feet().data() + row * d, query, d))
                            : 0;
    own[clue::spacing] = of_planes(StencilFits::radius);
    for (Index j = 0; j < targets; ++j) {
      const auto half = [&](Index k) {
        return weights[k] == 0 ? 0 : gains[slots[k] * targets + j] / 2;
      };
      double mean = 0, scatter = 0;
      for (Index k = 0; k < width; ++k) mean += weights[k] * half(k);
      for (Index k = 0; k < width; ++k) scatter += std::abs(weights[k] * (half(k) - mean));
      double range = of_planes(StencilFits::first_range + 2 * j);
      double residual = of_planes(StencilFits::first_residual + 2 * j);
      if (!has_planes || std::isnan(residual)) range = residual = 2 * scatter;
      double* sizes = own + clue::column(j);
      sizes[clue::scatter] = 2 * scatter;
      sizes[clue::range] = range;
      sizes[clue::residual] = sizes[clue::doubt] = residual;
    }
  }
}

PatchRequest request_to_fit(FitRules rules, MatrixView points, MatrixView values,
                            const Stencils& stencils) {
  PatchRequest request{rules.degree, 1, points, values, stencils, {}};
  request.splines = rules.splines;
  return request;
}

/// Fits again, one target at a time, each stencil in which some value is missing. Copies of its
/// farthest sample take those places.
void refit_with_gaps(FitRules rules, MatrixView points, MatrixView values, const Stencils& stencils,
                     PatchResults& fits) {
  const bool on_sphere = rules.on_sphere;
  const Index d = on_sphere ? 2 : points.columns();
  const Index c = values.columns();
  const Index width = stencils.width;
  Matrix offsets(0, d);
  Matrix own_values(0, 1);
  std::vector<Index> entries;
  const auto flush = [&] {
    Stencils own{width, Buffer<Slot>(offsets.rows()), Buffer<Index>(entries.size() + 1, 0), {}};
    std::iota(own.slots.begin(), own.slots.end(), 0);
    PatchResults patches;
    evaluate_patches(request_to_fit(rules, offsets, own_values, own), patches);
    for (Index k = 0; const Index entry : std::exchange(entries, {})) {
      fits.ranges.data()[entry] = patches.ranges(k, 0);
      fits.residuals.data()[entry] = patches.residuals(k++, 0);
    }
    offsets.resize_rows(0);
    own_values.resize_rows(0);
  };
  std::vector<Slot> present;
  for (Index entry = 0; entry < size_of(fits.residuals.flat()); ++entry) {
    if (!std::isnan(fits.residuals.data()[entry])) continue;
    const Index i = entry / c;
    const Index j = entry % c;
    present.clear();
    std::ranges::copy_if(stencils.of(i), std::back_inserter(present),
                         [&](Slot slot) { return !std::isnan(values(slot, j)); });
    if (size_of(present) == width ||
        static_cast<double>(present.size()) < patch_terms(d, rules.degree) + 2)
      continue;
    const Index first = offsets.rows();
    offsets.resize_rows(first + width);
    own_values.resize_rows(first + width);
    const auto set = [&](Index k, Slot slot) {
      double* offset = &offsets(first + k, 0);
      if (on_sphere) {
        const TangentChart chart(Vector3::at(points.row(present[0]).data()));
        std::ranges::copy(chart.place(Vector3::at(points.row(slot).data())), offset);
      }
      for (Index a = 0; a < d && !on_sphere; ++a)
        offset[a] = points(slot, a) - points(present[0], a);
      for (Index a = d - 1; a >= 0 && stencils.metrics.rows() > 0; --a)
        offset[a] = dot(&stencils.metrics.row(i)[a * d], offset, a + 1);
      own_values(first + k, 0) = values(slot, j);
      return dot(offset, offset, d);
    };
    std::pair<double, Slot> farthest{0, present[0]};
    for (Index k = 0; k < size_of(present); ++k) {
      const double squared = set(k, present[k]);
      if (squared >= farthest.first) farthest = {squared, present[k]};
    }
    for (Index k = size_of(present); k < width; ++k) set(k, farthest.second);
    entries.push_back(entry);
    if (size_of(entries) == refits_at_once) flush();
  }
  if (!entries.empty()) flush();
}

/// Sets the stencil that each of the piece's places uses. Collective.
StencilFits fit_at_vertices(StencilFinder& finder, const SparseWeights& piece,
                            Buffer<std::uint32_t>& stencil_of) {
  Buffer<Use> uses(piece.slots.size());
  Index used = 0;
  for (std::uint32_t row = 0, place = 0; row < piece.rows(); ++row) {
    for (Index k = 0; k < piece.width; ++k, ++place) {
      uses[used] = {row, piece.slots[place], place};
      used += Index{piece.weights[place] != 0};
    }
  }
  uses.resize(used);
  Stencils stencils = finder.around(uses, piece, plane_stencil(finder.local_dimension()),
                                    StencilFinder::Shape::as_the_mesh);
  stencil_of.resize(piece.slots.size());
  for (Index k = 0, i = 0; k < used; ++k) {
    stencil_of[uses[k].place] = static_cast<std::uint32_t>(i);
    i += Index{k + 1 == stencils.starts[i + 1]};
  }
  // The planes are fitted, but evaluated nowhere.
  std::ranges::fill(stencils.starts, 0);
  return fit_planes(finder, stencils);
}

}  // namespace

StencilFits fit_stencils(FitRules rules, MatrixView points, MatrixView values,
                         const Stencils& stencils) {
  PatchResults patches;
  (rules.on_sphere ? evaluate_patches_on_sphere : evaluate_patches)(
      request_to_fit(rules, points, values, stencils), patches);
  refit_with_gaps(rules, points, values, stencils, patches);
  StencilFits fits{Matrix(stencils.count(), 1 + 2 * values.columns())};
  for (Index i = 0; i < stencils.count(); ++i) {
    fits.table(i, StencilFits::radius) = patches.radii[i];
    for (Index j = 0; j < values.columns(); ++j) {
      fits.table(i, StencilFits::first_range + 2 * j) = patches.ranges(i, j);
      fits.table(i, StencilFits::first_residual + 2 * j) = patches.residuals(i, j);
    }
  }
  return fits;
}

/// Half as many again would lower the intervals' quantile loss by 1%, or by 5% on smooth targets.
Index plane_stencil(Index dimension) {
  return dimension == 2 || dimension == 3 ? 4 * dimension + 1 : stencil_size(dimension, 1);
}

StencilFits fit_planes(const StencilFinder& finder, const Stencils& stencils) {
  return fit_stencils({1, finder.samples().is_on_sphere()}, finder.points(), finder.gains(),
                      stencils);
}

Matrix find_clues(StencilFinder& finder, const Faces& faces) {
  const SparseWeights& piece = faces.piece();
  VertexPlanes planes{{}, piece.slots.data()};
  StencilFits fits;
  Buffer<std::uint32_t> stencil_of;
  // In high dimension planes are dear, and a face has enough vertices for their scatter to serve.
  if (const Index d = finder.local_dimension();
      d <= most_local_dimensions && finder.samples().total_points() > d + 3) {
    if (finder.planes() != nullptr && !finder.leaves_out())
      planes.table = finder.planes()->at_vertices(finder, piece);
    if (planes.table.rows() == 0) {
      fits = fit_at_vertices(finder, piece, stencil_of);
      planes = {fits.table, stencil_of.data()};
    }
  }
  Matrix clues(faces.rows(), clue::column(finder.gains().columns()));
  const bool is_usual = piece.width == faces.dimension() + 1 && finder.gains().columns() == 1;
  const auto measure = is_usual && piece.width == 3 ? measure_faces<2, 3, 1>
                       : is_usual && piece.width == 4
                           ? measure_faces<3, 4, 1>
                           : measure_faces<any_dimension, any_dimension, any_dimension>;
  measure(finder, faces, planes, clues);
  return clues;
}

}  // namespace barynet
