// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_SPACE_HULL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_SPACE_HULL_INL
#undef BARYNET_SPACE_HULL_INL
#else
#define BARYNET_SPACE_HULL_INL
#endif

#include <hwy/highway.h>

#include <optional>

#include "tetrahedra.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE::space {

/// The face that holds the hull's nearest point.
struct HullFace {
  std::array<Slot, 3> vertices;
  std::array<double, 3> weights;
  /// The ghost's tetrahedra: one whose facet has the face and sees the query, and another that has
  /// it if it is an edge.
  std::array<Tetrahedron::Id, 2> sides;
};

/// Goes over the facets that a query sees, each nearer to it than the last.
template <class Real>
class HullDescent {
 public:
  using Id = Tetrahedron::Id;

  HullDescent(const Tetrahedra& mesh, const Tetrahedra::Level& level, const double* query)
      : mesh_(mesh), level_(level), query_(query) {}

  /// From a ghost's tetrahedron that sees the query. Counts `steps` down, and gives up at zero
  /// or if rounding leads it astray.
  HWY_FLATTEN std::optional<HullFace> nearest_face(Id start, Index& steps) const {
    Facet here = facet(start);
    for (; steps > 0 && here.sees_query; --steps) {
      // The nearest point is on an edge that hides the query's shadow, or at one's end.
      int edge = -1, vertex = -1;
      Real from_first = 0, from_second = 0;
      for (int k = 0; k < 3 && edge < 0; ++k) {
        if (!(here.weights[k] < 0)) continue;
        const int first = (k + 1) % 3, second = (k + 2) % 3;
        const Vector along = between(here.slots[first], here.slots[second]);
        from_first = -dot(here.offsets[first], along);
        from_second = dot(here.offsets[second], along);
        if (from_first > 0 && from_second > 0) edge = k;
        // Of two such edges, one may end at the vertex that they share and the other not.
        const int end = from_first > 0 ? second : first;
        if (vertex < 0 || !(here.weights[3 - k - end] < 0)) vertex = end;
      }
      if (vertex < 0) return face(here.slots, here.weights, here.number, here.number);
      if (edge >= 0) {
        const Id link = level_[here.number].links[here.corners[edge]];
        const Facet beyond = facet(link >> 2);
        if (!(beyond.weights[beyond.place_of(link & 3)] > 0)) {
          const Slot first = here.slots[(edge + 1) % 3], second = here.slots[(edge + 2) % 3];
          return face({first, second, first}, {from_second, from_first, 0}, here.number, link >> 2);
        }
        here = beyond;
        continue;
      }
      const Slot slot = here.slots[vertex];
      const Id nearer = nearer_around(here.number, slot, steps);
      if (nearer == none) return face({slot, slot, slot}, {1, 0, 0}, here.number, here.number);
      here = facet(nearer);
    }
    return {};
  }

 private:
  using Vector = std::array<Real, 3>;
  static constexpr Id none = ~Id{0};

  /// Its vertices turn anticlockwise as seen from outside the hull.
  struct Facet {
    Id number;
    std::array<int, 3> corners;
    std::array<Slot, 3> slots;
    std::array<Vector, 3> offsets;  // From the query
    std::array<Real, 3> weights;    // Of the query's shadow, but for their sum
    bool sees_query;

    [[nodiscard]] int place_of(Id corner) const {
      return int{corners[1] == static_cast<int>(corner)} +
             2 * int{corners[2] == static_cast<int>(corner)};
    }
  };

  static Real dot(const Vector& a, const Vector& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }
  static Vector cross(const Vector& a, const Vector& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  }
  static Vector difference(const double* from, const double* to) {
    return {Real(to[0]) - from[0], Real(to[1]) - from[1], Real(to[2]) - from[2]};
  }
  [[nodiscard]] Vector between(Slot from, Slot to) const {
    return difference(mesh_.points[from].data(), mesh_.points[to].data());
  }
  [[nodiscard]] Vector offset(Slot slot) const {
    return difference(query_, mesh_.points[slot].data());
  }

  [[nodiscard]] Facet bare_facet(Id number) const {
    const Tetrahedron& tetrahedron = level_[number];
    const auto [c, b, a] = facet_corners[tetrahedron.corner_of(mesh_.ghost())];
    const auto& slots = tetrahedron.vertices;
    return {number, {a, b, c}, {slots[a], slots[b], slots[c]}, {}, {}, false};
  }

  [[nodiscard]] Facet facet(Id number) const {
    Facet made = bare_facet(number);
    std::array<Vector, 3> edges;
    for (int k = 0; k < 3; ++k) {
      made.offsets[k] = offset(made.slots[k]);
      edges[k] = between(made.slots[(k + 1) % 3], made.slots[(k + 2) % 3]);
    }
    const Vector normal = cross(edges[0], edges[1]);
    made.sees_query = dot(normal, made.offsets[0]) < 0;
    for (int k = 0; k < 3; ++k)
      made.weights[k] = dot(normal, cross(made.offsets[(k + 1) % 3], edges[k]));
    return made;
  }

  /// A facet at the vertex that sees the query, and has an edge that leads nearer to it.
  [[nodiscard]] Id nearer_around(Id start, Slot vertex, Index& steps) const {
    const Vector away = offset(vertex);
    Id number = start;
    do {
      const Facet around = bare_facet(number);
      const int at = int{around.slots[1] == vertex} + 2 * int{around.slots[2] == vertex};
      const Vector first = between(vertex, around.slots[(at + 1) % 3]);
      const Vector second = between(vertex, around.slots[(at + 2) % 3]);
      if ((dot(away, first) < 0 || dot(away, second) < 0) && dot(away, cross(first, second)) < 0)
        return number;
      number = level_[number].links[around.corners[(at + 1) % 3]] >> 2;
    } while (number != start && --steps > 0);
    return number == start ? none : start;
  }

  static HullFace face(std::array<Slot, 3> slots, const std::array<Real, 3>& weights, Id side,
                       Id other_side) {
    HullFace made{slots, {}, {side, other_side}};
    for (int k = 0; k < 3; ++k) made.weights[k] = static_cast<double>(weights[k]);
    return made;
  }

  const Tetrahedra& mesh_;
  const Tetrahedra::Level& level_;
  const double* query_;
};

}  // namespace barynet::HWY_NAMESPACE::space
HWY_AFTER_NAMESPACE();

#endif
