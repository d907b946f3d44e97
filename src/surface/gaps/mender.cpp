#include "mender.hpp"

#include <cmath>

#include "barynet/geometry/near_face.hpp"
#include "output_layer.hpp"

namespace barynet {
namespace {

/// A query that must ignore more simplices' worth of samples lies in a wide gap, and is left open.
constexpr Index most_ignored_simplices = 8;
/// These bound the memory that searches and clues take.
constexpr Index most_cases = 1024;
constexpr Index most_case_targets = Index{1} << 18;

}  // namespace

void Mender::Cases::add(const Cases& from, Index row, std::span<const std::uint32_t> its_targets,
                        std::span<const Slot> also_ignored) {
  piece.resize(piece.rows() + 1, from.piece.points.columns(), from.piece.width);
  piece.copy_row(piece.rows() - 1, from.piece, row);
  for (const auto slots : {from.ignored.row(row), also_ignored})
    ignored.items.insert(ignored.items.end(), slots.begin(), slots.end());
  ignored.end_row();
  targets.items.insert(targets.items.end(), its_targets.begin(), its_targets.end());
  targets.end_row();
}

Mender::Cases Mender::Cases::part(Share share) const {
  Cases some;
  some.piece.resize(0, piece.points.columns(), piece.width);
  for (Index row = share.first; row < share.first + share.count; ++row)
    some.add(*this, row, targets.row(row));
  return some;
}

Mender::Mender(StencilFinder& finder, Rules rules, std::span<const Status> off_span,
               GapRequest& request, Prediction& result, const ClueSink& clues)
    : finder_(finder),
      rules_(rules),
      off_span_(off_span),
      request_(request),
      result_(result),
      clues_(clues),
      c_(result.values.columns()) {
  const Index d = finder.points().columns();
  most_ignored_ =
      std::min(most_ignored_simplices * (d + 1), finder.samples().total_points() - 2 * (d + 2));
  is_plain_ = !clues && result.gradients.columns() == 0 && !request.holes && off_span.empty() &&
              rules.least == Effort::whole && std::ranges::min(request.efforts) != Effort::none;
}

void Mender::answer(SparseWeights& piece) {
  finder_.samples().fill_guests(finder_.gains(), piece.slots);
  Cases cases;
  cases.piece.resize(0, piece.points.columns(), piece.width);
  for (const Index row : answer_whole_rows(piece)) {
    const Mark* marks = &request_.marks[piece.queries[row] * c_];
    for (std::uint32_t j = 0; j < c_; ++j) {
      if (marks[j] == Mark::open && request_.efforts[j] >= rules_.least)
        cases.targets.items.push_back(j);
    }
    cases.targets.end_row();
    cases.ignored.end_row();
    cases.piece.resize(cases.piece.rows() + 1, piece.points.columns(), piece.width);
    cases.piece.copy_row(cases.piece.rows() - 1, piece, row);
  }
  in_parts(cases, [this](Cases& part) { resolve(part); });
}

std::vector<Index> Mender::answer_whole_rows(const SparseWeights& piece) {
  std::vector<Index> rest;
  if (is_plain_) sum_channels(piece, finder_.gains(), result_.values);
  if (is_plain_ && rules_.bounded) ErrorBound(finder_.samples()).set(piece, result_.bound);
  for (Index row = 0; row < piece.rows(); ++row) {
    const Index query = piece.queries[row];
    if (!is_plain_ || piece.status[row] != Status::inside) {
      rest.push_back(row);
      if (is_plain_ && rules_.bounded) result_.bound[query] = 0;
      continue;
    }
    Index answered = 0;
    for (Index j = 0; j < c_; ++j) {
      const bool is_whole = !std::isnan(result_.values(query, j));
      request_.marks[query * c_ + j] = is_whole ? Mark::answered : Mark::open;
      answered += is_whole ? 1 : 0;
    }
    if (answered < c_) rest.push_back(row);
    if (answered == 0 && rules_.bounded) result_.bound[query] = 0;
  }
  return rest;
}

void Mender::in_parts(const Cases& cases, const std::function<void(Cases&)>& work) const {
  const Index size = clues_ ? std::clamp<Index>(most_case_targets / c_, 1, most_cases) : most_cases;
  const Index parts = (finder_.samples().peers().max(cases.piece.rows()) + size - 1) / size;
  for (Index number = 0; number < parts; ++number) {
    Cases part = cases.part(even_share(cases.piece.rows(), number, parts));
    work(part);
  }
}

void Mender::resolve(Cases& cases) {
  SparseWeights& piece = cases.piece;
  DistributedSamples& samples = finder_.samples();
  const Index d = piece.points.columns();
  // A near face also depends on the samples that set its reach.
  const bool near = rules_.layer.search_rules().near && has_near_faces(d);
  // Whether a missing vertex matters must not depend on the route that found the face.
  for (double& weight : piece.weights) weight = Faces::has_weight(weight) ? weight : 0;
  Cases outside = cases.part({});
  for (Index row = 0; row < piece.rows(); ++row) {
    if (!off_span_.empty() && off_span_[piece.queries[row]] != Status::inside)
      piece.status[row] = Status::outside;
    if (near && piece.status[row] == Status::outside) outside.add(cases, row, {});
  }
  const Neighbours reach = nearest_without(samples, outside.piece.points, outside.ignored,
                                           d + 1 + Index{rules_.layer.leave_out});
  samples.fill_guests(finder_.gains(), piece.slots);
  samples.fill_guests(finder_.gains(), reach.slots);

  Cases done = cases.part({});
  Cases again = cases.part({});
  std::vector<Slot> decisive;
  for (Index row = 0, next = 0; row < piece.rows(); ++row) {
    decisive.clear();
    for (Index k = 0; k < piece.width; ++k) {
      if (piece.weights_of(row)[k] != 0) decisive.push_back(piece.slots_of(row)[k]);
    }
    const bool is_outside = piece.status[row] == Status::outside;
    for (const Slot slot : near&& is_outside ? reach.of(next++) : std::span<const Slot>()) {
      if (std::ranges::count(decisive, slot) == 0 && !finder_.is_left_out(slot, piece, row))
        decisive.push_back(slot);
    }
    // Slopes are fitted to wider stencils, so their queries are left open.
    const bool is_full =
        std::ranges::count_if(piece.weights_of(row), Faces::has_weight) > samples.local_dimension();
    if (is_outside && rules_.layer.outside == Outside::extrapolate) continue;
    if (result_.gradients.columns() > 0 && (is_outside || !is_full)) continue;
    sort_targets(cases, row, decisive, done, again);
  }
  finish(done);
  in_parts(again, [&](Cases& part) {
    weigh_without(samples, part.ignored, rules_.layer.search_rules(), part.piece);
    resolve(part);
  });
}

void Mender::sort_targets(const Cases& cases, Index row, std::span<const Slot> decisive,
                          Cases& done, Cases& again) {
  const MatrixView gains = finder_.gains();
  lacks_.items.clear();
  lacks_.starts.resize(1);
  lacking_.clear();
  chosen_.clear();
  for (const std::uint32_t j : cases.targets.row(row)) {
    for (const Slot slot : decisive) {
      if (std::isnan(gains(slot, j))) lacks_.items.push_back(slot);
    }
    const Index count = size_of(lacks_.items) - lacks_.starts.back();
    if (count == 0) {
      chosen_.push_back(j);
    } else if (request_.efforts[j] == Effort::mend &&
               size_of(cases.ignored.row(row)) + count <= most_ignored_) {
      lacking_.push_back(j);
      lacks_.end_row();
    } else {
      lacks_.items.resize(lacks_.starts.back());
    }
  }
  if (!chosen_.empty()) done.add(cases, row, chosen_);

  std::vector<Index> order(lacking_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto before = [&](Index a, Index b) {
    return std::ranges::lexicographical_compare(lacks_.row(a), lacks_.row(b));
  };
  std::ranges::sort(order, before);
  for (Index k = 0; k < size_of(order);) {
    const Index first = order[k];
    chosen_.clear();
    for (; k < size_of(order) && !before(first, order[k]); ++k)
      chosen_.push_back(lacking_[order[k]]);
    again.add(cases, row, chosen_, lacks_.row(first));
  }
}

void Mender::finish(const Cases& done) {
  const SparseWeights& piece = done.piece;
  const MatrixView gains = finder_.gains();
  ErrorBound bounds(finder_.samples());
  for (Index row = 0; row < piece.rows(); ++row) {
    const Index query = piece.queries[row];
    const auto slots = piece.slots_of(row);
    const auto weights = piece.weights_of(row);
    const bool is_outside = piece.status[row] == Status::outside;
    const bool is_refused = is_outside && rules_.layer.outside == Outside::nan;
    sum_channels(slots, weights, gains, done.targets.row(row), result_.values.row(query));
    for (const Index j : done.targets.row(row)) {
      request_.marks[query * c_ + j] = Mark::answered;
      if (is_refused) result_.values(query, j) = missing;
    }
    if (is_outside) result_.status[query] = worst(result_.status[query], Status::outside);
    const double bound = is_outside ? missing : bounds.of(piece.points.row(row), slots, weights);
    result_.bound[query] = worst_bound(result_.bound[query], bound);
  }
  if (!clues_ && result_.gradients.columns() == 0) return;
  const Faces faces(piece, finder_.samples(), result_.gradients.columns() > 0);
  if (result_.gradients.columns() > 0) finish_gradients(done, faces);
  if (clues_) finish_clues(done, faces);
}

void Mender::finish_gradients(const Cases& done, const Faces& faces) {
  const InputMap& map = finder_.samples().map();
  std::vector<double> gradient(faces.dimension());
  for (Index row = 0; row < faces.rows(); ++row) {
    for (const Index j : done.targets.row(row)) {
      faces.face_gradient(row, finder_.gains(), j, gradient.data());
      map.gradient_to_user(gradient.data(),
                           &result_.gradients(done.piece.queries[row], j * map.inputs()));
    }
  }
}

void Mender::finish_clues(const Cases& done, const Faces& faces) {
  const Matrix found = find_clues(finder_, faces);
  Matrix clues(found.rows(), found.columns(), missing);
  for (Index row = 0; row < faces.rows(); ++row) {
    if (faces.is_outside(row) && rules_.layer.outside == Outside::nan) continue;
    std::copy_n(found.row(row).begin(), clue::lengths, &clues(row, 0));
    for (const Index j : done.targets.row(row))
      std::copy_n(&found.row(row)[clue::column(j)], clue::sizes, &clues(row, clue::column(j)));
  }
  clues_(done.piece.queries, clues);
}

}  // namespace barynet
