// The part of `Mesh` that finds near faces.
#include "barynet/geometry/mesh.hpp"
#include "barynet/geometry/near_face.hpp"

namespace barynet {
namespace {

/// A ball that touches a vertex is empty if it holds none of that vertex's neighbours. So the face
/// is solved among the neighbours of ever more vertices, until its own are among those.
class NearWalk {
 public:
  NearWalk(const Locator& locator, const SampleIndex& index)
      : locator_(locator), mesh_(locator.triangulation()), solver_(NearSolver::make(index)) {}

  /// Null if it gives up.
  const NearFace* find(const double* query, Slot on_hull) {
    if (squared_to(on_hull, query) < squared_to(by_query_[0], query)) by_query_[0] = on_hull;
    const Slot first = locator_.nearest(query, by_query_);
    if (first == Triangulation::none) return nullptr;
    working_.assign(1, first);
    opened_.clear();
    // The k-th nearest sample is a neighbour of a nearer one.
    if (!open(first)) return nullptr;
    const auto nearest_from = [&](Index k) {
      std::iter_swap(working_.begin() + k,
                     std::ranges::min_element(working_.begin() + k, working_.end(), {},
                                              [&](Slot slot) { return squared_to(slot, query); }));
      return working_[k];
    };
    if (!open(nearest_from(1))) return nullptr;
    const double reach = near_reach(2, squared_to(nearest_from(2), query));
    if (reach == infinity) return nullptr;

    face_.vertices = {first};
    solver_->solve(query, reach, std::span(working_).first(1), face_);
    for (int round = 0; round < most_rounds; ++round) {
      if (round == 0 &&
          squared_to(first, face_.centre.data()) < squared_to(by_centre_[0], face_.centre.data()))
        by_centre_[0] = first;
      const Slot deepest = locator_.nearest(face_.centre.data(), by_centre_);
      if (deepest == Triangulation::none) return nullptr;
      admit(deepest);
      if (round == 0 && deepest != first) guess_edge(first, deepest);
      for (const Slot vertex : face_.vertices) {
        if (!open(vertex)) return nullptr;
      }
      solver_->solve(query, reach, working_, face_);
      if (std::ranges::all_of(face_.vertices, [&](Slot vertex) { return is_open(vertex); }))
        return &face_;
    }
    return nullptr;
  }

 private:
  // The tree is quicker at a hub, and a round at least halves the distance to the face.
  static constexpr Index most_samples = 512;
  static constexpr int most_rounds = 48;
  // In widths of the box. Rounding chooses between closer samples, so one route must take them all.
  static constexpr double twin_gap = 0x1p-36;

  [[nodiscard]] double squared_to(Slot slot, const double* place) const {
    return squared_distance(mesh_.point(slot), place, 2);
  }
  [[nodiscard]] bool is_open(Slot vertex) const { return std::ranges::count(opened_, vertex) > 0; }

  void admit(Slot slot) {
    if (std::ranges::count(working_, slot) == 0) working_.push_back(slot);
  }

  bool open(Slot vertex) {
    if (is_open(vertex)) return true;
    if (locator_.is_crowded(vertex)) return false;
    opened_.push_back(vertex);
    bool has_twin = false;
    mesh_.for_each_around(vertex, [&](Triangulation::Id /*triangle*/, Slot neighbour) {
      if (neighbour == mesh_.ghost() || size_of(working_) >= most_samples) return;
      has_twin = has_twin || squared_to(neighbour, mesh_.point(vertex)) < twin_gap * twin_gap;
      admit(neighbour);
    });
    return !has_twin && size_of(working_) < most_samples;
  }

  void guess_edge(Slot a, Slot b) {
    const bool ascends = std::lexicographical_compare(mesh_.point(a), mesh_.point(a) + 2,
                                                      mesh_.point(b), mesh_.point(b) + 2);
    face_.vertices = {ascends ? a : b, ascends ? b : a};
  }

  const Locator& locator_;
  const Triangulation& mesh_;
  std::unique_ptr<NearSolver> solver_;
  Locator::Cursor by_query_{};
  Locator::Cursor by_centre_{};
  std::vector<Slot> working_;
  std::vector<Slot> opened_;  // Those whose neighbours are all in the working set
  NearFace face_;
};

}  // namespace

void Mesh::find_near_faces(const SampleIndex& index, SparseWeights& found,
                           std::vector<Index>& rows) const {
  assert(is_complete_ && slots_.empty());
  if (rows.empty() || triangulation().size() == 0) return;
  NearWalk walk(locator_, index);
  std::erase_if(rows, [&](Index row) {
    const NearFace* face = walk.find(found.points.row(row).data(), found.slots_of(row)[0]);
    if (face != nullptr) found.set(row, face->vertices, face->weights);
    return face != nullptr;
  });
}

}  // namespace barynet
