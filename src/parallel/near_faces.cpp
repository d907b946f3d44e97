#include "near_faces.hpp"

#include "barynet/geometry/mesh_source.hpp"
#include "barynet/geometry/near_face.hpp"
#include "lent_samples.hpp"

namespace barynet {
namespace {

/// So many searches stay in cache. Across ranks, more share each round, in a few megabytes.
constexpr Index faces_at_once = 1024;
constexpr Index faces_to_a_round = 16384;

/// Solves each query on a few samples, to which those nearest to its ball's centre are then added,
/// until none is new. Every step follows from the query alone, so ties fall alike on any ranks.
class NearSearches {
 public:
  NearSearches(DistributedSamples& samples, bool leave_out, SparseWeights& piece,
               const IgnoredSamples* ignored)
      : samples_(samples),
        lent_(samples),
        leave_out_(leave_out),
        piece_(piece),
        ignored_(ignored),
        d_(samples.index().dimension()),
        solver_(NearSolver::make(samples.index())) {}

  /// Collective.
  void answer(std::span<const Index> rows) {
    begin(rows);
    while (samples_.is_whole() ? !open_.empty() : samples_.communicator().any(!open_.empty())) {
      centres_.reshape(0, d_);
      std::vector<Index> open_rows;
      for (const Search* search : open_) {
        centres_.append(search->face.centre);
        open_rows.push_back(search->row);
      }
      const Neighbours near = nearest_to(centres_, open_rows);
      Index next = 0;
      std::erase_if(open_, [&](Search* search) { return !refine(*search, near.of(next++)); });
    }
  }

 private:
  struct Search {
    Index row = 0;
    double reach = 0;
    std::vector<Slot> working;
    NearFace face;
  };

  /// Enough for a face's vertices and as many that would displace them.
  Neighbours nearest_to(MatrixView places, std::span<const Index> rows) {
    const Index count = 2 * (d_ + 1) + Index{leave_out_};
    if (ignored_ == nullptr) return lent_.nearest(places, count);
    IgnoredSamples own;
    for (const Index row : rows) {
      std::ranges::copy(ignored_->row(row), std::back_inserter(own.items));
      own.end_row();
    }
    return nearest_without(samples_, places, own, count);
  }

  void begin(std::span<const Index> rows) {
    const Neighbours near = nearest_to(select_rows(piece_.points, rows), rows);
    const Index last = std::min(d_ + Index{leave_out_}, near.width - 1);
    searches_.resize(std::max(rows.size(), searches_.size()));
    for (Index i = 0; i < size_of(rows); ++i) {
      Search& search = searches_[i];
      search.row = rows[i];
      search.reach = near_reach(d_, near.distances_of(i)[last]);
      if (search.reach == infinity) continue;
      search.working.clear();
      search.face.vertices.clear();
      admit(search, near.of(i));
      solve(search);
      open_.push_back(&search);
    }
  }

  /// Returns whether the face changed, and so must be checked again.
  bool refine(Search& search, std::span<const Slot> near) {
    if (admit(search, near)) {
      previous_ = search.face.vertices;
      solve(search);
      if (search.face.vertices != previous_) return true;
    }
    piece_.set(search.row, search.face.vertices, search.face.weights);
    return false;
  }

  bool admit(Search& search, std::span<const Slot> slots) const {
    const std::size_t before = search.working.size();
    for (const Slot slot : slots) {
      if (std::ranges::count(search.working, slot) > 0) continue;
      if (leave_out_ &&
          std::ranges::equal(samples_.index().points().row(slot), piece_.points.row(search.row))) {
        continue;
      }
      search.working.push_back(slot);
    }
    return search.working.size() > before;
  }

  void solve(Search& search) {
    solver_->solve(piece_.points.row(search.row).data(), search.reach, search.working, search.face);
  }

  DistributedSamples& samples_;
  LentSamples lent_;
  bool leave_out_;
  SparseWeights& piece_;
  const IgnoredSamples* ignored_;
  Index d_;
  std::unique_ptr<NearSolver> solver_;
  std::vector<Search> searches_;
  std::vector<Search*> open_;
  Matrix centres_;
  std::vector<Slot> previous_;
};

}  // namespace

void use_near_faces(DistributedSamples& samples, bool leave_out, SparseWeights& piece,
                    const IgnoredSamples* ignored, Index first_lone_row) {
  std::vector<Index> rows, lone_rows;
  for (Index row = 0; (row = next_not_inside(piece.status, row)) < piece.rows(); ++row)
    (row < first_lone_row ? rows : lone_rows).push_back(row);
  const Region* known = samples.is_whole() ? nullptr : &samples.surroundings().known;
  if (!leave_out && ignored == nullptr && !rows.empty()) {
    MeshSource* meshes = known == nullptr ? samples.surroundings().meshes.get() : nullptr;
    const Mesh* mesh = meshes != nullptr ? meshes->whole_if_due() : nullptr;
    share_near_faces(samples.index(), known, piece, rows, mesh != nullptr);
    if (mesh != nullptr) mesh->find_near_faces(samples.index(), piece, rows);
    for (Index k = 0; k < size_of(rows) && meshes != nullptr; ++k) meshes->count_search(0, false);
  }
  rows.insert(rows.end(), lone_rows.begin(), lone_rows.end());
  const Index most = samples.is_whole() ? size_of(rows) : samples.communicator().max(size_of(rows));
  if (most == 0) return;
  constexpr Index packet = 8;  // Of places that walk the tree together
  std::vector<Index> sorted;
  const KdTree order = sort_spatially(select_rows(piece.points, rows), packet);
  for (const Index i : order.rows) sorted.push_back(rows[i]);
  rows.swap(sorted);
  NearSearches searches(samples, leave_out, piece, ignored);
  const Index at_once = samples.is_whole() ? faces_at_once : faces_to_a_round;
  const Index slices = (most + at_once - 1) / at_once;
  for (Index slice = 0; slice < slices; ++slice) {
    const Share share = even_share(size_of(rows), slice, slices);
    searches.answer(std::span(rows).subspan(share.first, share.count));
  }
}

}  // namespace barynet
