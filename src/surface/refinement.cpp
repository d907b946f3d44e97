#include "refinement.hpp"

#include <numeric>

#include "barynet/basis/dual_basis.hpp"

namespace barynet {
namespace {

/// Bounds the numbers that one part of a piece keeps in memory.
constexpr Index part_budget = Index{1} << 23;

SparseWeights part_of(const SparseWeights& piece, Share share) {
  SparseWeights part;
  part.resize(share.count, piece.points.columns(), piece.width);
  for (Index row = 0; row < share.count; ++row) part.copy_row(row, piece, share.first + row);
  if (piece.slopes.columns() > 0)
    part.slopes = Matrix(piece.slopes.view().slice(share.first, share.count));
  return part;
}

}  // namespace

Refinement::Refinement(StencilFinder& finder, Slopes& slopes, const Sheet* sheet, Rules rules,
                       std::span<const Status> off_span, Prediction& result, const Sinks& sinks)
    : finder_(finder),
      slopes_(slopes),
      rules_(rules),
      result_(result),
      sinks_(sinks),
      wants_gradients_(result.gradients.columns() > 0),
      patches_(finder_, rules.degree, rules.limited) {
  if (rules.extrapolates) {
    extrapolation_.emplace(finder, slopes, Extrapolation::Rules{rules.bounded, rules.limited},
                           off_span, result);
  }
  if (sheet != nullptr) {
    sheet_.emplace(
        finder, *sheet,
        SheetBlend::Rules{rules.degree, rules.limited, wants_gradients_, !rules.extrapolates});
  }
}

void Refinement::apply(const SparseWeights& piece) {
  if (rules_.estimator == nullptr && rules_.degree <= 1 && !extrapolation_ && !wants_gradients_ &&
      !sinks_.clues) {
    if (!sinks_.weights) return;
    WeightRows rows(piece);
    return sinks_.weights(rows);
  }
  const Index d = finder_.local_dimension();
  const Index stencil =
      rules_.degree > 1 ? widest_stencil(d, rules_.degree) / 2 : Slopes::stencil(d);
  const Index per_vertex = stencil + result_.values.columns() * (wants_gradients_ ? d + 1 : 1);
  // Weights pass through memory several times, and so should stay in cache.
  const Index per_row =
      piece.width * per_vertex + (rules_.estimator != nullptr ? 4 * rules_.estimator->width() : 0);
  const Index rows =
      std::clamp<Index>(part_budget / per_row, 1, sinks_.weights ? 2048 : part_budget);
  const auto parts =
      static_cast<int>(finder_.samples().peers().max((piece.rows() + rows - 1) / rows));
  if (parts == 1) return apply_part(piece);
  for (int part = 0; part < parts; ++part)
    apply_part(part_of(piece, even_share(piece.rows(), part, parts)));
}

void Refinement::apply_part(const SparseWeights& piece) {
  Faces faces(piece, finder_.samples(), wants_gradients_);
  WeightSums* const weights = sinks_.weights ? &weights_ : nullptr;
  if (weights != nullptr) weights->restart(piece.rows());
  if (wants_gradients_ && rules_.estimator == nullptr) start_gradients(faces);
  Matrix clues = sinks_.clues ? find_clues(finder_, faces) : Matrix();
  if (rules_.estimator != nullptr) {
    apply_estimator(faces, weights, clues);
  } else if (rules_.degree > 1) {
    raise_degree(faces, weights, clues);
  } else if (weights != nullptr) {
    for (Index row = 0; row < piece.rows(); ++row)
      weights->add(row, piece.slots_of(row), piece.weights_of(row), 1);
  }
  if (extrapolation_) extrapolation_->add_rises(faces, weights);
  if (wants_gradients_) finish_gradients(faces);
  if (sheet_) mix_sheet(piece, clues);
  if (weights != nullptr) sinks_.weights(weights->merged(piece, finder_.points().rows()));
  if (sinks_.clues) sinks_.clues(piece.queries, clues);
}

/// Under the rule `project`, it answers at the foot of a query that is outside.
void Refinement::apply_estimator(Faces& faces, WeightSums* weights, Matrix& clues) {
  const SparseWeights& piece = faces.piece();
  const Index d = faces.dimension();
  Matrix places = piece.points;
  Matrix share_slopes(wants_gradients_ ? piece.rows() * piece.width : 0, d);
  if (wants_gradients_ && rules_.near) faces.find_slides(finder_);
  for (Index place = 0; place < share_slopes.rows(); ++place) {
    const Index row = place / piece.width;
    std::copy_n(faces.weight_gradient(place), d, &share_slopes(place, 0));
    if (rules_.near && faces.is_outside(row))
      faces.follow_foot(row, finder_.points(), &share_slopes(place, 0));
  }
  for (Index row = 0; row < piece.rows() && !rules_.near; ++row) {
    if (faces.is_outside(row)) std::ranges::copy(faces.feet().row(row), places.row(row).begin());
  }
  Estimates found = rules_.estimator->estimate(
      {piece, places, share_slopes, finder_.gains(), finder_.leaves_out(), wants_gradients_,
       static_cast<bool>(sinks_.clues), weights != nullptr});
  gradients_ = std::move(found.gradients);
  for (Index row = 0; row < piece.rows(); ++row) {
    if (faces.is_outside(row) && faces.vertices(row) == 0) continue;
    std::ranges::copy(found.values.row(row), result_.values.row(piece.queries[row]).begin());
    for (Index j = 0; j < found.deviations.columns(); ++j)
      clues(row, clue::column(j, clue::doubt)) = found.deviations(row, j);
    if (weights != nullptr) weights->add(row, found.slots_of(row), found.weights.row(row), 1);
  }
}

void Refinement::raise_degree(const Faces& faces, WeightSums* weights, Matrix& clues) {
  std::vector<std::uint32_t> rows = faces.answered();
  if (sheet_) {
    sheet_->cover(faces.piece(), rows, weights);
    std::erase_if(rows, [&](Index row) { return sheet_->covers(row); });
  }
  lowered_ += patches_.raise(faces, std::move(rows),
                             {result_.values, wants_gradients_ ? &gradients_ : nullptr, weights,
                              sinks_.clues ? &clues : nullptr});
}

void Refinement::mix_sheet(const SparseWeights& piece, Matrix& clues) {
  for (Index row = 0; row < piece.rows(); ++row) {
    for (Index j = 0; j < result_.values.columns(); ++j) {
      double& value = result_.values(piece.queries[row], j);
      value = sheet_->value(row, j, value);
      if (!sinks_.clues) continue;
      double& doubt = clues(row, clue::column(j, clue::doubt));
      doubt = sheet_->doubt(row, j, doubt);
    }
  }
}

void Refinement::answer_on_sheet(const SparseWeights& piece, std::vector<std::uint32_t>& rest) {
  std::vector<std::uint32_t> rows(piece.rows());
  std::iota(rows.begin(), rows.end(), 0);
  if (sinks_.weights) weights_.restart(piece.rows());
  sheet_->cover(piece, rows, sinks_.weights ? &weights_ : nullptr);
  for (Index row = 0; row < piece.rows(); ++row) {
    const std::uint32_t query = piece.queries[row];
    if (!sheet_->holds(row)) {
      rest.push_back(query);
      if (sinks_.weights) weights_.drop(row);
      continue;
    }
    result_.bound[query] = missing;
    for (Index j = 0; j < result_.values.columns(); ++j)
      result_.values(query, j) = sheet_->value(row, j, 0);
  }
  if (sinks_.weights) sinks_.weights(weights_.merged(piece, finder_.points().rows()));
}

/// The linear interpolant's. Across a face that holds the query, it is the vertices' slopes'.
void Refinement::start_gradients(const Faces& faces) {
  const Index d = faces.dimension();
  const Index c = result_.values.columns();
  gradients_.reshape(faces.rows(), c * d);
  std::vector<std::uint32_t> on_faces;
  for (std::uint32_t row = 0; row < faces.rows(); ++row) {
    for (Index j = 0; j < c; ++j)
      faces.face_gradient(row, finder_.gains(), j, &gradients_(row, j * d));
    if (!faces.is_outside(row) && faces.vertices(row) <= finder_.local_dimension())
      on_faces.push_back(row);
  }
  std::vector<double> along(d);
  slopes_.visit(finder_, on_faces, faces.piece(), [&](const SlopeFit& fit, auto uses) {
    const Matrix slopes = fit.slopes(finder_.gains());
    for (const Use& use : uses) {
      const double share = Slopes::share(faces.piece(), use);
      for (Index j = 0; j < c; ++j) {
        std::ranges::copy(slopes.row(j), along.begin());
        faces.keep_along_face(use.row, finder_.points(), along.data());
        add_multiple(share, slopes.row(j).data(), &gradients_(use.row, j * d), d);
        add_multiple(-share, along.data(), &gradients_(use.row, j * d), d);
      }
    }
  });
}

void Refinement::finish_gradients(Faces& faces) {
  // Such an estimator has answered at the query itself, and not at its foot.
  const bool at_queries = rules_.estimator != nullptr && rules_.near;
  if (rules_.near && !at_queries) faces.find_slides(finder_);
  const InputMap& map = finder_.samples().map();
  const Index d = faces.dimension();
  for (Index row = 0; row < faces.rows(); ++row) {
    if (faces.is_outside(row) && faces.vertices(row) == 0) continue;
    for (Index j = 0; j < result_.values.columns(); ++j) {
      double* gradient = &gradients_(row, j * d);
      if (faces.is_outside(row) && !at_queries) {
        if (extrapolation_) add_multiple(1, extrapolation_->by_foot(row, j), gradient, d);
        faces.follow_foot(row, finder_.points(), gradient);
        if (extrapolation_) add_multiple(1, extrapolation_->by_query(row, j), gradient, d);
      }
      if (sheet_)
        sheet_->mix_gradient(row, j, result_.values(faces.piece().queries[row], j), gradient);
      map.gradient_to_user(gradient,
                           &result_.gradients(faces.piece().queries[row], j * map.inputs()));
    }
  }
}

}  // namespace barynet
