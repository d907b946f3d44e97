// Queries whose circles leave the halo share one small mesh. Round by round it gains the samples
// nearest to the centres of the circles that they rely on, until those are empty on every rank. It
// is projected as a whole mesh would be, so its triangles are the same, ties included.

#include "sphere_rounds.hpp"

#include "barynet/geometry/spherical_mesh.hpp"
#include "barynet/parallel/nearest_samples.hpp"

namespace barynet {
namespace {

/// A circle's corners, and as many samples again to replace them.
constexpr Index first_count = 8;
/// Neighbouring queries share their samples, so only one in so many starts with its own.
constexpr Index seed_stride = 8;

class SharedMesh {
 public:
  /// Collective.
  SharedMesh(DistributedSamples& samples, MatrixView queries, bool leave_out)
      : samples_(samples), leave_out_(leave_out), open_(queries) {
    std::array<double, 3> pole{};
    samples.spherical_mesh().pole().store(pole.data());
    Matrix seeds(0, 3);
    if (queries.rows() > 0) seeds.append(pole);
    for (Index i = 0; i < queries.rows(); i += seed_stride) seeds.append(queries.row(i));
    const Neighbours near = nearest_samples(samples_, seeds, first_count);
    for (const Slot slot : near.slots) admit(slot);
    while (samples_.communicator().any(open_.rows() > 0)) grow();
  }

  void answer(MatrixView queries, bool near, SparseWeights& found) const {
    if (!mesh_) return;
    const auto finder = mesh_->make_finder(nullptr);
    finder->finds_hull_faces = !near;
    std::vector<Deferred> none;
    finder->find(OrderedQueries(*index_, queries), 0, queries.rows(), leave_out_, found, none);
    for (Slot& slot : found.slots) slot = members_[index_->tree().rows[slot]];
  }

 private:
  using Id = SphericalMesh::Id;

  /// What the open queries rely on. The hull's circles come last.
  struct Claims {
    std::vector<SphericalMesh::Cap> caps;
    Index of_hull = 0;
    std::vector<std::pair<Index, Index>> uses;  // A query and a cap, or −1 for all of the hull's
  };

  /// Returns whether it was new.
  bool admit(Slot slot) {
    if (slot >= is_member_.size()) is_member_.resize(samples_.index().points().rows());
    if (is_member_[slot]) return false;
    is_member_[slot] = true;
    members_.push_back(slot);
    return true;
  }

  Claims claims() {
    Claims found;
    if (open_.rows() == 0) return found;
    if (!index_ || index_->held() < size_of(members_)) {
      mesh_.reset();
      index_.emplace(select_rows(samples_.index().points(), members_));
      mesh_.emplace(*index_, samples_.spherical_mesh().pole());
    }
    if (!mesh_->has_triangles()) {
      // Only all the samples can show that they have none.
      found.caps = {{Vector3::at(open_.data()), infinity}};
      found.of_hull = 1;
      for (Index i = 0; i < open_.rows(); ++i) found.uses.emplace_back(i, -1);
      return found;
    }
    Buffer<SphericalMesh::Stop> stops(open_.rows());
    mesh_->walk_along(open_, stops);
    std::vector<Id> triangles;
    std::vector<Index> numbers(mesh_->triangles().size(), -1);
    for (Index i = 0; i < open_.rows(); ++i) {
      triangles.clear();
      if (mesh_->append_support(stops[i], leave_out_ ? &open_(i, 0) : nullptr, triangles))
        found.uses.emplace_back(i, -1);
      for (const Id triangle : triangles) {
        if (numbers[triangle] < 0) {
          numbers[triangle] = size_of(found.caps);
          found.caps.push_back(mesh_->cap_of(triangle));
        }
        found.uses.emplace_back(i, numbers[triangle]);
      }
    }
    if (std::ranges::count(found.uses, -1, &std::pair<Index, Index>::second) == 0) return found;
    const std::vector<SphericalMesh::Cap> beyond = mesh_->caps_beyond_hull();
    found.of_hull = size_of(beyond);
    found.caps.insert(found.caps.end(), beyond.begin(), beyond.end());
    return found;
  }

  /// Collective.
  void grow() {
    const Claims asked = claims();
    Matrix centres(size_of(asked.caps), 3);
    for (Index i = 0; i < centres.rows(); ++i) asked.caps[i].centre.store(&centres(i, 0));
    const Neighbours near = nearest_samples(samples_, centres, count_);
    is_member_.resize(samples_.index().points().rows());
    std::vector<bool> doubtful(asked.caps.size());
    bool crowded = false;
    for (Index i = 0; i < centres.rows(); ++i) {
      const double squared = asked.caps[i].radius * asked.caps[i].radius;
      for (Index k = 0; k < near.width && near.distances_of(i)[k] <= squared; ++k)
        doubtful[i] = doubtful[i] || !is_member_[near.of(i)[k]];
      const bool is_full =
          near.distances_of(i).back() <= squared && near.width < samples_.total_points();
      crowded = crowded || (is_full && (!doubtful[i] || squared == infinity));
      doubtful[i] = doubtful[i] || is_full;
    }
    for (Index i = 0; i < centres.rows(); ++i) {
      for (Index k = 0; k < near.width && doubtful[i]; ++k) admit(near.of(i)[k]);
    }
    // Many samples lie on one circle.
    if (samples_.communicator().any(crowded)) count_ *= 4;
    const bool hull_is_doubtful =
        std::count(doubtful.end() - asked.of_hull, doubtful.end(), true) > 0;
    std::vector<Index> rows;
    for (const auto& [row, cap] : asked.uses) {
      if ((cap < 0 ? hull_is_doubtful : doubtful[cap]) && (rows.empty() || rows.back() != row))
        rows.push_back(row);
    }
    open_ = select_rows(open_, rows);
  }

  DistributedSamples& samples_;
  bool leave_out_;
  Matrix open_;
  Index count_ = first_count;
  std::vector<Slot> members_;
  std::vector<bool> is_member_;  // By slot
  std::optional<SampleIndex> index_;
  std::optional<SphericalMesh> mesh_;
};

}  // namespace

Vector3 shared_pole(const Communicator& communicator, MatrixView held) {
  std::vector<double> own(held.rows() > 0 ? 3 : 0);
  if (!own.empty()) SphericalMesh::pole_of(held).store(own.data());
  return SphericalMesh::pole_of(Matrix(communicator.all_gather<double>(own).items, 3));
}

void answer_deferred_on_sphere(DistributedSamples& samples, MatrixView queries, SearchRules rules,
                               std::span<const Deferred> deferred, SparseWeights& piece) {
  Matrix asked(0, 3);
  for (const Deferred& one : deferred) asked.append(queries.row(one.query));
  SparseWeights found;
  SharedMesh(samples, asked, rules.leave_out).answer(asked, rules.near, found);
  const Index first = piece.rows();
  piece.resize(first + found.rows(), 3, piece.width);
  for (Index row = 0; row < found.rows(); ++row) {
    found.queries[row] = deferred[found.queries[row]].query;
    piece.copy_row(first + row, found, row);
  }
}

}  // namespace barynet
