#include "clues.hpp"

#include <cmath>

#include "barynet/basis/dual_basis.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/tangent_chart.hpp"
#include "degree/patch_blend.hpp"

namespace barynet {
namespace {

constexpr Index refits_at_once = 256;

/// Returns each row's Σ |λ|.
template <int D, int Width>
std::vector<double> measure_faces(const StencilFinder& finder, const Faces& faces, Matrix& clues) {
  const SparseWeights& piece = faces.piece();
  const double* points = finder.points().data();
  const MatrixView gains = finder.gains();
  const Dimension<D> d(faces.dimension());
  const Dimension<Width> width(piece.width);
  std::vector<double> totals(piece.rows());
  for (Index row = 0; row < piece.rows(); ++row) {
    const double* query = piece.points.data() + row * d;
    const Slot* slots = &piece.slots[row * width];
    const double* weights = &piece.weights[row * width];
    double* own = &clues(row, 0);
    double spread = 0, gap = 0, total = 0;
    for (Index k = 0; k < width; ++k) {
      const double squared = squared_distance(points + slots[k] * d, query, d);
      spread += std::abs(weights[k]) * squared;
      gap += std::abs(weights[k]) * std::sqrt(squared);
      total += std::abs(weights[k]);
    }
    totals[row] = total;
    own[clue::spread] = std::sqrt(spread);
    own[clue::gap] = total > 0 ? gap : missing;
    own[clue::beyond] = std::sqrt(squared_distance(faces.feet().data() + row * d, query, d));
    for (Index j = 0; j < gains.columns(); ++j) {
      double mean = 0;
      double scatter = 0;
      const auto half = [&](Index k) { return weights[k] == 0 ? 0 : gains(slots[k], j) / 2; };
      for (Index k = 0; k < width; ++k) mean += weights[k] * half(k);
      for (Index k = 0; k < width; ++k) scatter += std::abs(weights[k] * (half(k) - mean));
      own[clue::column(j, clue::scatter)] = 2 * scatter;
    }
  }
  return totals;
}

/// Fits again, one target at a time, each stencil in which some value is missing. Copies of its
/// farthest sample take those places.
void refit_with_gaps(int degree, MatrixView points, MatrixView values, const Stencils& stencils,
                     bool on_sphere, StencilFits& fits) {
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
    evaluate_patches({degree, 1, offsets, own_values, own, {}}, patches);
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
        static_cast<double>(present.size()) < patch_terms(d, degree) + 2)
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

/// Collective.
void fit_planes(StencilFinder& finder, const SparseWeights& piece, std::span<const double> totals,
                Matrix& clues) {
  Buffer<Use> uses(piece.slots.size());
  Index used = 0;
  for (std::uint32_t row = 0, place = 0; row < piece.rows(); ++row) {
    for (Index k = 0; k < piece.width; ++k, ++place) {
      uses[used] = {row, piece.slots[place], place};
      used += Index{piece.weights[place] != 0};
    }
  }
  uses.resize(used);
  Stencils stencils = finder.around(uses, piece, stencil_size(finder.local_dimension(), 1),
                                    StencilFinder::Shape::as_the_mesh);
  // The planes are fitted, but evaluated nowhere.
  const Buffer<Index> starts =
      std::exchange(stencils.starts, Buffer<Index>(stencils.starts.size(), 0));
  const StencilFits planes =
      fit_stencils(1, finder.points(), finder.gains(), stencils, finder.samples().is_on_sphere());
  // Going by rows has no loop of uneven length.
  Buffer<std::uint32_t> stencil_of(piece.slots.size(), 0);
  for (Index k = 0, i = 0; k < used; ++k) {
    stencil_of[uses[k].place] = static_cast<std::uint32_t>(i);
    i += Index{k + 1 == starts[i + 1]};
  }
  const Index width = piece.width;
  for (Index row = 0; row < piece.rows(); ++row) {
    const double per_total = 1 / totals[row];
    const auto mean = [&](const double* column, Index stride) {
      double sum = 0;
      for (Index place = row * width; place < (row + 1) * width; ++place) {
        if (piece.weights[place] != 0)
          sum += std::abs(piece.weights[place]) * per_total * column[stencil_of[place] * stride];
      }
      return sum;
    };
    clues(row, clue::spacing) = mean(planes.radii.data(), 1);
    for (Index j = 0, targets = planes.ranges.columns(); j < targets; ++j) {
      clues(row, clue::column(j, clue::range)) = mean(planes.ranges.data() + j, targets);
      clues(row, clue::column(j, clue::residual)) = mean(planes.residuals.data() + j, targets);
    }
  }
}

}  // namespace

StencilFits fit_stencils(int degree, MatrixView points, MatrixView values, const Stencils& stencils,
                         bool on_sphere) {
  PatchResults patches;
  (on_sphere ? evaluate_patches_on_sphere : evaluate_patches)(
      {degree, 1, points, values, stencils, {}}, patches);
  StencilFits fits{std::vector<double>(stencils.count()), std::move(patches.ranges),
                   std::move(patches.residuals)};
  const Index d = points.columns();
  for (Index i = 0; i < stencils.count(); ++i) {
    const double* centre = points.row(stencils.of(i)[0]).data();
    double squared = 0;
    // Only in a metric may the last sample not be the farthest.
    for (const Slot slot : stencils.of(i).last(stencils.metrics.rows() > 0 ? stencils.width : 1))
      squared = std::max(squared, squared_distance(points.row(slot).data(), centre, d));
    fits.radii[i] = std::sqrt(squared);
  }
  refit_with_gaps(degree, points, values, stencils, on_sphere, fits);
  return fits;
}

Matrix find_clues(StencilFinder& finder, const Faces& faces) {
  const Index targets = finder.gains().columns();
  Matrix clues(faces.rows(), clue::column(targets), 0);
  const std::vector<double> totals = with_dimension<2, 3>(faces.dimension(), [&]<int D>() {
    return D != any_dimension && faces.piece().width == D + 1
           ? measure_faces < D,
           D == any_dimension ? D : D + 1 > (finder, faces, clues)
           : measure_faces<D, any_dimension>(finder, faces, clues);
  });
  // In high dimension planes are dear, and a face has enough vertices for their scatter to serve.
  const Index d = finder.local_dimension();
  const bool planes = d <= most_local_dimensions && finder.samples().total_points() > d + 3;
  if (planes) fit_planes(finder, faces.piece(), totals, clues);
  for (Index row = 0; row < faces.rows(); ++row) {
    for (Index j = 0; j < targets; ++j) {
      double* sizes = &clues(row, clue::column(j));
      if (!planes || std::isnan(sizes[clue::residual]))
        sizes[clue::range] = sizes[clue::residual] = sizes[clue::scatter];
      sizes[clue::doubt] = sizes[clue::residual];
    }
  }
  return clues;
}

}  // namespace barynet
