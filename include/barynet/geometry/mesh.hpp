#pragma once

#include <memory>
#include <optional>

#include "barynet/geometry/locator.hpp"
#include "barynet/geometry/simplex_finder.hpp"
#include "barynet/geometry/swept_mesh.hpp"

namespace barynet {

/// The finished triangulation of a rank's samples in the plane, or of those in a box. It answers
/// the queries for which it is sure to agree with the search, and leaves the others.
class Mesh final : public SweptMesh {
 public:
  using Id = Triangulation::Id;
  using Cursor = Locator::Cursor;

  struct Face {
    std::array<Id, 3> vertices;
    std::array<double, 3> weights;
    Status status = Status::inside;
  };

  /// Of some of these points. It lacks no sample that is in `known` or, if that is null, that
  /// matters. With neither slots nor `known` it takes all points, which must then outlive it.
  Mesh(MatrixView points, Resolution resolution, Buffer<Slot> slots, const Region* known);

  [[nodiscard]] const Locator& locator() const { return locator_; }
  [[nodiscard]] const Triangulation& triangulation() const { return locator_.triangulation(); }
  /// Whether it lacks no sample that matters.
  [[nodiscard]] bool is_complete() const { return is_complete_; }
  [[nodiscard]] std::span<const std::int32_t> grades() const { return grades_; }
  /// Of each vertex. Empty if they are the vertices' numbers.
  [[nodiscard]] std::span<const Slot> slots() const { return slots_; }
  [[nodiscard]] Slot slot_of(Id vertex) const { return slots_.empty() ? vertex : slots_[vertex]; }

  /// The vertex at this very place, or `none`.
  [[nodiscard]] Id vertex_at(const double* place, Cursor& cursor) const;
  /// The mesh of a vertex's neighbours, which fills the gap that leaving it out would make.
  [[nodiscard]] Mesh without(Id vertex) const;
  /// Whether one of a vertex's triangles is flat.
  [[nodiscard]] bool is_by_flat(Id vertex) const;

  /// The triangle that holds a query or, if `projects`, the face of the hull's nearest point.
  [[nodiscard]] std::optional<Face> find(const double* query, Cursor& cursor, bool projects) const;

  /// The triangle or, if `projects`, that face, given where the locator found the query. The
  /// triangle moves to that face.
  [[nodiscard]] std::optional<Face> find_in(Id& triangle, const double* query, bool projects) const;
  /// Whether a query beyond the edge of this ghost's triangle is surely outside the hull.
  [[nodiscard]] bool is_clear_of(Id triangle, const double* query) const;

  /// Answers the rows [first, last), and lists those that it leaves, in ascending order. Unless it
  /// `projects`, an outside query may get any face.
  void weigh(SparseWeights& found, Index first, Index last, bool projects, Cursor& cursor,
             Rows& left) const;
  void interpolate(MatrixView queries, Index first, Index last, const LinearField& field,
                   Rows& left) const override;

 private:
  struct Corner {
    Id vertex;
    Id triangle;         ///< The ghost's, on the edge to the next corner
    bool hides_samples;  ///< Some lie within rounding of that edge
  };

  void grade_triangles(const Region* known);
  void trace_hull();
  [[nodiscard]] bool hides_samples(Id ghost_triangle) const;
  [[nodiscard]] Index nearest_edge(const double* query, Index visible) const;
  [[nodiscard]] std::optional<Face> project(const double* query, Id& triangle) const;
  [[nodiscard]] Index wrapped(Index place) const;
  [[nodiscard]] const double* corner(Index place) const;

  Resolution resolution_;
  double clearance_;
  bool is_complete_;
  Buffer<Slot> slots_;
  Matrix copy_;  // The points at those slots
  Locator locator_;
  Buffer<std::int32_t> grades_;
  std::vector<Corner> hull_;  // Counter-clockwise
};

}  // namespace barynet
