#include "barynet/parallel/weights_without.hpp"

#include "barynet/geometry/near_face.hpp"
#include "barynet/geometry/spherical_mesh.hpp"
#include "barynet/geometry/twin_check.hpp"
#include "barynet/geometry/unsolved.hpp"
#include "barynet/parallel/nearest_samples.hpp"
#include "near_faces.hpp"
#include "pricing_rounds.hpp"

namespace barynet {
namespace {

/// Collective over the samples' peers.
void settle(DistributedSamples& samples, std::span<Search* const> searches, SparseWeights& piece) {
  const Guard guarded = [&](const std::function<void()>& work) {
    samples.peers().together([&] {
      try {
        work();
      } catch (const Unsolved& error) {
        throw unsolved_failure(samples, error, piece.points.row(error.row()));
      }
    });
  };
  if (samples.is_whole()) {
    guarded(
        [&] { LocalSolver(samples.index(), samples.surroundings().resolution).settle(searches); });
  } else {
    settle_across_ranks(samples, searches, guarded);
  }
  for (const Search* search : searches) record(*search, search->row, piece);
}

void search_without(DistributedSamples& samples, const IgnoredSamples& ignored, bool leave_out,
                    SparseWeights& piece) {
  const Index d = samples.index().dimension();
  const Neighbours near = nearest_without(samples, piece.points, ignored, 2 * (d + 1));
  std::vector<Search> searches(piece.rows());
  std::vector<Search*> open;
  const auto begin = [&](Index row, bool precise) {
    Search& search = searches[row];
    search.restart(row, piece.points.row(row), leave_out);
    search.ignore(ignored.row(row));
    search.precise = precise;
    search.admit(samples.index(), piece.slots_of(row));
    search.admit(samples.index(), near.of(row));
    open.push_back(&search);
  };
  for (Index row = 0; row < piece.rows(); ++row) begin(row, false);
  settle(samples, open, piece);
  open.clear();
  TwinCheck twins(samples.index());
  for (Index row = 0; (row = twins.next_doubtful(piece, row)) < piece.rows(); ++row)
    begin(row, true);
  settle(samples, open, piece);
}

}  // namespace

Neighbours nearest_without(DistributedSamples& samples, MatrixView queries,
                           const IgnoredSamples& ignored, Index count) {
  Index most = 0;
  for (Index i = 0; i < queries.rows(); ++i) most = std::max(most, size_of(ignored.row(i)));
  const Neighbours all = nearest_samples(samples, queries, count + samples.peers().max(most));
  Neighbours kept{count, {}, {}};
  for (Index i = 0; i < queries.rows(); ++i) {
    for (Index k = 0; size_of(kept.slots) < (i + 1) * count; ++k) {
      if (std::ranges::count(ignored.row(i), all.of(i)[k]) > 0) continue;
      kept.slots.push_back(all.of(i)[k]);
      kept.squared_distances.push_back(all.distances_of(i)[k]);
    }
  }
  return kept;
}

void weigh_without(DistributedSamples& samples, const IgnoredSamples& ignored, SearchRules rules,
                   SparseWeights& piece) {
  const Index d = samples.index().dimension();
  if (samples.is_on_sphere()) {
    samples.spherical_mesh().weigh_without([&](Index row) { return ignored.row(row); },
                                           rules.leave_out, piece);
  } else {
    search_without(samples, ignored, rules.leave_out, piece);
  }
  if (rules.near && has_near_faces(d)) use_near_faces(samples, rules.leave_out, piece, &ignored);
}

}  // namespace barynet
