#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "barynet/geometry/search.hpp"
#include "barynet/geometry/sparse_weights.hpp"
#include "barynet/geometry/stages.hpp"

namespace barynet {

class Mesh;
class MeshSource;
class SpaceSource;
class SweptMesh;

/// What one rank knows of the samples that it does not hold.
struct Surroundings {
  Box extent;    ///< Around all samples
  Region known;  ///< This rank holds every sample in here
  Resolution resolution;
  /// Whether a probe's region may hold a sample that this rank lacks. Empty if it lacks none.
  std::function<bool(const Probe&)> reaches_elsewhere;
  std::shared_ptr<MeshSource> meshes{};  ///< In the plane; else null
  std::shared_ptr<SpaceSource> space{};  ///< In 3-D, if it lacks no sample; else null
};

/// The squared step that most queries stay within from the one before, as a share of the squared
/// spacing of the samples there. Infinite for fewer than two.
[[nodiscard]] double usual_step(const SampleIndex& index, MatrixView queries);

/// A batch of queries in an order that keeps neighbours together.
class OrderedQueries {
 public:
  /// The queries must outlive this. It takes a mesh for them from `surroundings`, if that pays. A
  /// sphere always has one.
  OrderedQueries(const SampleIndex& index, MatrixView queries,
                 const Surroundings* surroundings = nullptr, bool on_sphere = false);

  [[nodiscard]] const Mesh* mesh() const { return mesh_.get(); }
  /// That mesh, or one in space.
  [[nodiscard]] const SweptMesh* swept_mesh() const { return swept_; }

  [[nodiscard]] MatrixView points() const { return is_sorted() ? sorted_.points.view() : given_; }
  /// Whether they had to be moved. A grid's own order is good enough.
  [[nodiscard]] bool is_sorted() const { return !sorted_.rows.empty(); }
  /// Where each of `points()` stands in the batch, if sorted.
  [[nodiscard]] std::span<const std::uint32_t> positions() const { return sorted_.rows; }
  /// Where the largest group of at most `size` neighbours that holds this query ends, if sorted.
  [[nodiscard]] Index group_end(Index query, Index size) const;
  /// Makes `piece` these queries, all inside, with room for `width` weights each.
  void start_piece(Index first, Index count, Index width, SparseWeights& piece) const;

 private:
  MatrixView given_;
  KdTree sorted_;
  std::shared_ptr<const Mesh> mesh_;
  const SweptMesh* swept_ = nullptr;
};

/// A query that one rank cannot answer alone.
struct Deferred {
  std::uint32_t query;
  std::unique_ptr<Search> search{};  ///< How far that rank got, unless it is not worth keeping
};

/// Finds the Delaunay simplex of each query or, outside the hull, the face of its nearest point.
/// Each thread needs its own. They may share an index that has no guests, and the queries.
class SimplexFinder {
 public:
  /// Both arguments must outlive the finder.
  static std::unique_ptr<SimplexFinder> make(const SampleIndex& index,
                                             const Surroundings& surroundings);
  virtual ~SimplexFinder() = default;

  /// Sets `found` to the answers, d + 1 wide, to `count` of the queries. Those that this rank
  /// cannot certify alone join `deferred` instead. With
  /// `leave_out`, every query is a sample, and is answered as if that sample were absent.
  virtual void find(const OrderedQueries& queries, Index first, Index count, bool leave_out,
                    SparseWeights& found, std::vector<Deferred>& deferred) = 0;
  [[nodiscard]] virtual Stages& stages() = 0;

  /// If not, an outside query may get any face, as the caller will give it its near one.
  bool finds_hull_faces = true;
};

/// Writes a finished search's face and status to a row.
void record(const Search& search, Index row, SparseWeights& found);

}  // namespace barynet
