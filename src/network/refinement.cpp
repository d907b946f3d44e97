#include "refinement.hpp"

#include <cmath>

#include "barynet/basis/dual_basis.hpp"
#include "output_layer.hpp"

namespace barynet {
namespace {

/// Bounds the numbers that one part of a piece keeps in memory.
constexpr Index part_budget = Index{1} << 23;

SparseWeights part_of(const SparseWeights& piece, Share share) {
  SparseWeights part;
  part.resize(share.count, piece.points.columns(), piece.width);
  for (Index row = 0; row < share.count; ++row) {
    const Index source = share.first + row;
    std::ranges::copy(piece.points.row(source), part.points.row(row).begin());
    part.queries[row] = piece.queries[source];
    part.status[row] = piece.status[source];
    part.set(row, piece.slots_of(source), piece.weights_of(source));
  }
  return part;
}

}  // namespace

Refinement::Refinement(StencilFinder& finder, Slopes& slopes, Rules rules,
                       std::span<const Status> off_span, Prediction& result, const RowSink& sink)
    : finder_(finder),
      slopes_(slopes),
      rules_(rules),
      off_span_(off_span),
      result_(result),
      sink_(sink),
      wants_gradients_(result.gradients.columns() > 0),
      patches_(finder_, rules.degree) {}

void Refinement::apply(const SparseWeights& piece) {
  const bool plain =
      rules_.degree == 1 && rules_.outside != Outside::extrapolate && !wants_gradients_;
  if (plain || rules_.basis != Basis::delaunay) {
    if (!sink_) return;
    WeightRows rows(piece);
    return sink_(rows);
  }
  const Index d = finder_.points().columns();
  const Index stencil =
      rules_.degree > 1 ? widest_stencil(d, rules_.degree) / 2 : Slopes::stencil(d);
  const Index per_vertex = stencil + result_.values.columns() * (wants_gradients_ ? d + 1 : 1);
  // Weights pass through memory several times, and so should stay in cache.
  const Index rows =
      std::clamp<Index>(part_budget / (piece.width * per_vertex), 1, sink_ ? 2048 : part_budget);
  const auto parts =
      static_cast<int>(finder_.samples().communicator().max((piece.rows() + rows - 1) / rows));
  if (parts == 1) return apply_part(piece);
  for (int part = 0; part < parts; ++part)
    apply_part(part_of(piece, even_share(piece.rows(), part, parts)));
}

void Refinement::apply_part(const SparseWeights& piece) {
  const Footing footing(piece, finder_.points(), wants_gradients_);
  const Index columns = wants_gradients_ ? result_.values.columns() * footing.dimension() : 0;
  gradients_ = fitted_ = twists_ = Matrix(piece.rows(), columns, 0);
  if (sink_) weights_.restart(piece.rows());
  if (rules_.outside == Outside::extrapolate) {
    onward_.restart(piece.rows());
    unreached_.assign(piece.rows(), false);
  }
  slopes_.visit(finder_, slope_uses(footing), piece,
                [&](const SlopeFit& fit, auto uses) { continue_along(footing, fit, uses); });
  if (wants_gradients_) start_gradients(footing);
  if (rules_.degree > 1) {
    lowered_ += patches_.raise(footing, {result_.values, wants_gradients_ ? &gradients_ : nullptr,
                                         sink_ ? &weights_ : nullptr});
  } else if (sink_) {
    for (Index row = 0; row < piece.rows(); ++row)
      weights_.add(row, piece.slots_of(row), piece.weights_of(row), 1);
  }
  if (rules_.outside == Outside::extrapolate) extrapolate(footing);
  if (wants_gradients_) finish_gradients(footing);
  if (sink_) sink_(weights_.merged(piece, finder_.points().rows()));
}

bool Refinement::extrapolates(const Footing& footing, Index row) const {
  return rules_.outside == Outside::extrapolate && footing.is_outside(row);
}

/// Slopes carry a query beyond the hull, and give the gradient across a face that holds one.
Buffer<Use> Refinement::slope_uses(const Footing& footing) const {
  const SparseWeights& piece = footing.piece();
  const bool shared = footing.dimension() > Slopes::most_local_dimensions;
  Buffer<Use> uses;
  for (std::uint32_t row = 0; row < piece.rows(); ++row) {
    const bool on_face = wants_gradients_ && !footing.is_outside(row) &&
                         footing.vertices(row) <= footing.dimension();
    if (!on_face && !extrapolates(footing, row)) continue;
    for (auto place = static_cast<std::uint32_t>(row * piece.width);
         place < (row + 1) * piece.width; ++place) {
      if (piece.weights[place] == 0) continue;
      uses.push_back({row, piece.slots[place], place});
      if (shared) break;
    }
  }
  return uses;
}

void Refinement::continue_along(const Footing& footing, const SlopeFit& fit,
                                std::span<const Use> uses) {
  const SparseWeights& piece = footing.piece();
  const Index d = footing.dimension();
  const bool shared = d > Slopes::most_local_dimensions;
  Matrix slopes(gradients_.columns() / d, d);
  for (Index j = 0; j < slopes.rows(); ++j) fit.slope(finder_.gains(), j, &slopes(j, 0));
  std::vector<double> step(d);
  std::vector<double> weights;
  for (const auto [row, centre, place] : uses) {
    const double share = shared ? 1 : piece.weights[place];
    add_multiple(share, slopes.data(), fitted_.row(row).data(), fitted_.columns());
    if (!extrapolates(footing, row)) continue;
    for (Index j = 0; j < d; ++j) step[j] = piece.points(row, j) - footing.feet()(row, j);
    fit.weigh(step.data(), weights);
    onward_.add(row, fit.slots, weights, share);
    if (!fit.reaches(step.data())) unreached_[row] = true;
    for (Index j = 0; j < slopes.rows() && !shared; ++j) {
      add_multiple(dot(&slopes(j, 0), step.data(), d), footing.ascent(place), &twists_(row, j * d),
                   d);
    }
  }
}

void Refinement::extrapolate(const Footing& footing) {
  const SparseWeights& piece = footing.piece();
  const MatrixView gains = finder_.gains();
  const WeightRows& rises = onward_.merged(piece, finder_.points().rows());
  for (Index row = 0; row < piece.rows(); ++row) {
    if (!footing.is_outside(row)) continue;
    const auto slots = rises.slots_of(row);
    const auto weights = rises.weights_of(row);
    for (Index j = 0; j < gains.columns(); ++j) {
      // The weights sum to zero, so differences keep a common offset out of the rounding.
      double rise = 0;
      for (Index k = 1; k < size_of(slots); ++k)
        rise += weights[k] * (gains(slots[k], j) - gains(slots[0], j));
      result_.values(piece.queries[row], j) += rise;
    }
    if (sink_) weights_.add(row, slots, weights, 1);
    if (rules_.bounded) onward_.add(row, piece.slots_of(row), piece.weights_of(row), 1);
  }
  if (rules_.bounded) bound_extrapolation(footing);
}

void Refinement::bound_extrapolation(const Footing& footing) {
  const SparseWeights& piece = footing.piece();
  const WeightRows& rows = onward_.merged(piece, finder_.points().rows());
  ErrorBound bound(finder_.samples());
  for (Index row = 0; row < piece.rows(); ++row) {
    const Index query = piece.queries[row];
    const bool off_span = !off_span_.empty() && off_span_[query] != Status::inside;
    if (!footing.is_outside(row) || unreached_[row] || off_span) continue;
    result_.bound[query] =
        bound.of(piece.points.row(row), rows.slots_of(row), rows.weights_of(row));
  }
}

/// The linear interpolant's. Leaves in `fitted_` only the part that crosses the face.
void Refinement::start_gradients(const Footing& footing) {
  const Index d = footing.dimension();
  std::vector<double> along(d);
  for (Index row = 0; row < footing.rows(); ++row) {
    for (Index j = 0; j < result_.values.columns(); ++j) {
      footing.face_gradient(row, finder_.gains(), j, &gradients_(row, j * d));
      if (footing.vertices(row) > d) {
        std::fill_n(&fitted_(row, j * d), d, 0);
        continue;
      }
      double* across = &fitted_(row, j * d);
      along.assign(across, across + d);
      footing.keep_along_face(row, finder_.points(), along.data());
      add_multiple(-1, along.data(), across, d);
      if (!footing.is_outside(row)) add_multiple(1, across, &gradients_(row, j * d), d);
    }
  }
}

void Refinement::finish_gradients(const Footing& footing) {
  const InputMap& map = finder_.samples().map();
  const Index d = footing.dimension();
  for (Index row = 0; row < footing.rows(); ++row) {
    if (footing.is_outside(row) && footing.vertices(row) == 0) continue;
    for (Index j = 0; j < result_.values.columns(); ++j) {
      double* gradient = &gradients_(row, j * d);
      if (footing.is_outside(row)) {
        // As the query moves, its foot keeps to the face.
        footing.keep_along_face(row, finder_.points(), gradient);
        add_multiple(1, &fitted_(row, j * d), gradient, d);
        add_multiple(1, &twists_(row, j * d), gradient, d);
      }
      map.gradient_to_user(gradient,
                           &result_.gradients(footing.piece().queries[row], j * map.inputs()));
    }
  }
}

}  // namespace barynet
