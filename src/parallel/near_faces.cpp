#include "near_faces.hpp"

#include "voids/near_skeleton.hpp"

namespace barynet {
namespace {

NearSearches::Nearest nearest_of(DistributedSamples& samples, LentSamples& lent,
                                 const IgnoredSamples* ignored) {
  return [&samples, &lent, ignored](MatrixView places, std::span<const Index> rows, Index count) {
    if (ignored == nullptr) return lent.nearest(places, count);
    IgnoredSamples own;
    for (const Index row : rows) {
      std::ranges::copy(ignored->row(row), std::back_inserter(own.items));
      own.end_row();
    }
    return nearest_without(samples, places, own, count);
  };
}

}  // namespace

void use_near_faces(DistributedSamples& samples, bool leave_out, SparseWeights& piece,
                    const IgnoredSamples* ignored, Index first_lone_row) {
  std::vector<Index> rows, lone_rows;
  for (Index row = 0; (row = next_not_inside(piece.status, row)) < piece.rows(); ++row)
    (row < first_lone_row ? rows : lone_rows).push_back(row);
  const Region* known = samples.is_whole() ? nullptr : &samples.surroundings().known;
  const bool sees_all = !leave_out && ignored == nullptr;
  if (sees_all) {
    share_near_faces(samples.index(), {known}, piece, rows);
    for (auto* some : {&rows, &lone_rows})
      descend_to_near_faces(samples.index(), {known}, piece, *some);
  }
  if (!samples.peers().any(!rows.empty() || !lone_rows.empty())) return;
  LentSamples lent(samples);
  NearSearches searches(samples.index(), samples.peers(), nearest_of(samples, lent, ignored),
                        leave_out, piece);
  if (known != nullptr && sees_all && samples.index().dimension() <= 3 && !samples.is_on_sphere())
    answer_on_skeleton(samples, lent, searches, piece, rows);
  rows.insert(rows.end(), lone_rows.begin(), lone_rows.end());
  constexpr Index packet = 8;  // Of places that walk the tree together
  std::vector<Index> sorted;
  const KdTree order = sort_spatially(select_rows(piece.points, rows), packet);
  for (const Index i : order.rows) sorted.push_back(rows[i]);
  searches.answer(sorted);
}

}  // namespace barynet
