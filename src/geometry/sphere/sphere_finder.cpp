#include "cap_solver.hpp"

namespace barynet {
namespace {

using Id = SphericalMesh::Id;

/// In radians. Across a narrower triangle, weights would have under four digits.
constexpr double needle_width = 0x1p-40;
/// Without a mesh, the samples are few or lie along a circle. So many then hold a query's face.
constexpr Index unmeshed_candidates = 16;

Vector3 direction_of(const double* point) {
  return (1 / length(Vector3::at(point))) * Vector3::at(point);
}

class SphereFinder final : public SimplexFinder {
 public:
  SphereFinder(const SampleIndex& index, const SphericalMesh& mesh, const Region* known)
      : index_(index), mesh_(mesh), known_(known), solver_(mesh) {}

  void find(const OrderedQueries& queries, Index first, Index count, bool leave_out,
            SparseWeights& found, std::vector<Deferred>& deferred) override {
    queries.start_piece(first, count, 4, found);
    stops_.resize(count);
    if (mesh_.has_triangles()) mesh_.walk_along(found.points, stops_);
    hull_face_.count = 0;
    std::vector<Index> doubtful;
    for (Index row = 0; row < count; ++row) {
      const double* point = found.points.row(row).data();
      if (known_ != nullptr && !is_certain(stops_[row], leave_out ? point : nullptr)) {
        deferred.push_back({found.queries[row]});
        doubtful.push_back(row);
        continue;
      }
      if (!mesh_.has_triangles()) {
        write(among_nearest(point, leave_out), row, found);
        continue;
      }
      const auto& [triangle, inside, multiples] = stops_[row];
      SphericalFace face{3, mesh_.triangles()[triangle].vertices, multiples, inside};
      if (inside && !leave_out) drop_rounding(point, face);
      write(leave_out                     ? without_own_sample(point, triangle)
            : inside || !finds_hull_faces ? face
                                          : on_hull(point, face),
            row, found);
    }
    found.remove_rows(doubtful);
  }

  /// The neighbours of the samples that are gone fill the hole that they leave.
  void find_again(Index row, std::span<const Slot> ignored, bool leave_out, SparseWeights& piece) {
    const double* point = piece.points.row(row).data();
    const Vector3 query = direction_of(point);
    gone_.clear();
    if (leave_out) gone_.push_back(nearest(point, 1, false)[0]);
    for (const Slot slot : ignored) gone_.push_back(mesh_.vertex_of(slot));
    SphericalFace face{3};
    for (int k = 0; k < 3; ++k) face.vertices[k] = mesh_.vertex_of(piece.slots_of(row)[k]);
    face = mesh_.has_triangles() ? descend(query, face) : among_nearest(point, false);
    if (face.is_remote && mesh_.has_triangles())
      face = descend(query, {1, {nearest(point, 1, false)[0]}});
    piece.status[row] = Status::inside;
    write(face, row, piece);
  }

  Stages& stages() override { return stages_; }

 private:
  bool is_certain(const SphericalMesh::Stop& stop, const double* left_out) {
    candidates_.clear();
    if (!mesh_.has_triangles() || mesh_.append_support(stop, left_out, candidates_)) return false;
    return std::ranges::all_of(candidates_, [&](Id triangle) {
      const auto [centre, radius] = mesh_.cap_of(triangle);
      return known_->contains(std::array{centre.x, centre.y, centre.z}.data(), radius);
    });
  }

  /// Rounding could weigh a far vertex at a sample, or anywhere in a needle between twins.
  void drop_rounding(const double* point, SphericalFace& face) const {
    const auto [first, second, third] = face.multiples;
    const double total = first + second + third;
    if (total > 2 * needle_width && std::max({first, second, third}) < (1 - 0x1p-10) * total)
      return;
    const Vector3 query = direction_of(point);
    const auto to = [&](Id vertex) { return mesh_.direction(vertex) - query; };
    std::array near = face.vertices;
    std::ranges::sort(near, {}, [&](Id vertex) { return squared_length(to(vertex)); });
    const double span = length(to(near[2]) - to(near[0]));
    if (length(to(near[0])) <= SphericalMesh::rounding) {
      face = {1, near, {1, 0, 0}, true};
    } else if (total <= needle_width * span) {
      const Id far = dot(to(near[0]), to(near[1])) < 0 ? near[1] : near[2];
      face = {2,
              {near[0], far},
              {length(cross(query, to(far))), length(cross(query, to(near[0]))), 0},
              true};
    }
  }

  void write(const SphericalFace& face, Index row, SparseWeights& found) const {
    std::array<double, 3> weights{};
    for (int k = 0; k < face.count; ++k)
      weights[k] = face.multiples[k] * mesh_.nearness(face.vertices[k]);
    // Only a needle between twins, or a face that is not wanted, leaves nothing.
    if (weights[0] + weights[1] + weights[2] == 0) weights[0] = 1;
    const double total = weights[0] + weights[1] + weights[2];
    for (int k = 0; k < 4; ++k) {
      found.slots[4 * row + k] = mesh_.slot_of(face.vertices[k < face.count ? k : 0]);
      found.weights[4 * row + k] = k < 3 ? weights[k] / total : 0;
    }
    if (!face.inside) found.status[row] = Status::outside;
  }

  SphericalFace on_hull(const double* point, const SphericalFace& face) {
    const Vector3 query = direction_of(point);
    hull_face_ = descend(query, hull_face_.count > 0 ? hull_face_ : face);
    // From the far side, the hull has more than one point that is nearer than those beside it.
    if (hull_face_.is_remote) hull_face_ = descend(query, {1, {nearest(point, 1, false)[0]}});
    return hull_face_;
  }

  /// The hull is convex, so a face that its vertices' neighbours do not improve on is the nearest.
  SphericalFace descend(Vector3 query, SphericalFace face) {
    for (Index step = 0; step < index_.held(); ++step) {
      const std::span<const Id> old(face.vertices.data(), face.count);
      candidates_.assign(old.begin(), old.end());
      for (const Id vertex : old) mesh_.append_neighbours(vertex, candidates_);
      for (const Id vertex : gone_) mesh_.append_neighbours(vertex, candidates_);
      drop_gone();
      const SphericalFace next = solver_.solve(query, candidates_);
      const auto is_old = [&](Id vertex) { return std::ranges::count(old, vertex) > 0; };
      if (next.inside || next.is_remote ||
          std::all_of(next.vertices.begin(), next.vertices.begin() + next.count, is_old))
        return next;
      face = next;
    }
    return face;
  }

  /// A sample's neighbours fill the hole that it leaves.
  SphericalFace without_own_sample(const double* point, Id triangle) {
    candidates_.clear();
    if (const Id own = mesh_.vertex_at(point, triangle); own != Triangulation::none)
      mesh_.append_neighbours(own, candidates_);
    return candidates_.empty() ? among_nearest(point, true)
                               : solver_.solve(direction_of(point), candidates_);
  }

  SphericalFace among_nearest(const double* point, bool leave_out) {
    return solver_.solve(direction_of(point), nearest(point, unmeshed_candidates, leave_out));
  }

  std::span<const Id> nearest(const double* point, Index count, bool leave_out) {
    const Neighbours near = index_.nearest({point, 1, 3}, count + size_of(gone_));
    candidates_.clear();
    for (const Slot slot : near.of(0).subspan(leave_out ? 1 : 0))
      candidates_.push_back(mesh_.vertex_of(slot));
    drop_gone();
    return candidates_;
  }

  void drop_gone() {
    for (const Id vertex : gone_) std::erase(candidates_, vertex);
  }

  const SampleIndex& index_;
  const SphericalMesh& mesh_;
  const Region* known_;
  CapSolver solver_;
  Stages stages_;
  std::vector<Id> candidates_;
  Buffer<SphericalMesh::Stop> stops_;
  SphericalFace hull_face_;  // The last outside query's, from which the next starts
  std::vector<Id> gone_;     // Empty, unless samples are ignored
};

}  // namespace

void SphericalMesh::weigh_without(const std::function<std::span<const Slot>(Index row)>& ignored,
                                  bool leave_out, SparseWeights& piece) const {
  SphereFinder finder(index_, *this, nullptr);
  for (Index row = 0; row < piece.rows(); ++row)
    finder.find_again(row, ignored(row), leave_out, piece);
}

std::unique_ptr<SimplexFinder> SphericalMesh::make_finder(const Region* known) const {
  return std::make_unique<SphereFinder>(index_, *this, known);
}

}  // namespace barynet
