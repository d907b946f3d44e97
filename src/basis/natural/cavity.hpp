#pragma once

#include <vector>

#include "barynet/geometry/triangulation.hpp"

namespace barynet {

/// The triangles whose circles hold a query. Their vertices are its natural neighbours.
class Cavity {
 public:
  using Id = Triangulation::Id;
  /// An edge between two of `vertices()`, with the cavity on its left.
  struct Edge {
    Id from;
    Id to;
    Id link;  ///< To the triangle on its right
  };

  /// Starts at a triangle for which `conflicts` holds. Returns false if, by rounding, those that
  /// it holds for surround a vertex.
  template <class Conflicts>
  bool dig(const Triangulation& mesh, Id first, const Conflicts& conflicts) {
    const auto& [corners, links] = mesh[first];
    std::ranges::copy(corners, vertices_.begin());
    triangles_[0] = {0, 1, 2};
    queue_[0] = {1, 2, links[0]}, queue_[1] = {2, 0, links[1]}, queue_[2] = {0, 1, links[2]};
    Index dug = 1, rim = 0;
    for (Index head = 0; head < 2 * dug + 1; ++head) {
      if (2 * dug + 3 > size_of(queue_)) [[unlikely]] {
        if (dug > mesh.size()) return false;
        grow();
      }
      const Edge edge = queue_[head];
      if (!conflicts(edge.link >> 2)) {
        rim_[rim++] = edge;
        continue;
      }
      const Triangulation::Triangle& beyond = mesh[edge.link >> 2];
      const auto far = static_cast<int>(edge.link & 3);
      const auto apex = static_cast<Id>(dug + 2);
      vertices_[apex] = beyond.vertices[far];
      queue_[2 * dug + 1] = {edge.from, apex, beyond.links[Triangulation::next(far)]};
      queue_[2 * dug + 2] = {apex, edge.to, beyond.links[Triangulation::previous(far)]};
      triangles_[dug++] = {edge.from, apex, edge.to};
    }
    size_ = rim;
    return true;
  }

  [[nodiscard]] std::span<Id> vertices() { return std::span(vertices_).first(size_); }
  [[nodiscard]] std::span<const Id> vertices() const { return std::span(vertices_).first(size_); }
  /// Counter-clockwise, by their places among the vertices.
  [[nodiscard]] std::span<const std::array<Id, 3>> triangles() const {
    return std::span(triangles_).first(size_ - 2);
  }
  [[nodiscard]] std::span<const Edge> rim() const { return std::span(rim_).first(size_); }

 private:
  static constexpr std::size_t first_room = 64;

  void grow() {
    const std::size_t room = 2 * queue_.size();
    vertices_.resize(room), triangles_.resize(room), queue_.resize(room), rim_.resize(room);
  }

  Index size_ = 0;
  std::vector<Id> vertices_ = std::vector<Id>(first_room);
  std::vector<std::array<Id, 3>> triangles_{first_room};
  std::vector<Edge> queue_{first_room};
  std::vector<Edge> rim_{first_room};
};

}  // namespace barynet
