#include "barynet/geometry/triangulation.hpp"

#include <gtest/gtest.h>

#include <set>

#include "barynet/geometry/kd_tree.hpp"
#include "barynet/geometry/predicates.hpp"
#include "support/families.hpp"
#include "support/fuzz.hpp"

namespace barynet::testing {
namespace {

using Id = Triangulation::Id;
using Corners = std::set<std::pair<double, double>>;

std::set<Corners> finite_triangles(const Triangulation& mesh) {
  std::set<Corners> all;
  for (Id t = 0; t < mesh.size(); ++t) {
    if (!mesh.is_finite(t)) continue;
    Corners corners;
    for (const Id v : mesh[t].vertices) corners.emplace(mesh.point(v)[0], mesh.point(v)[1]);
    all.insert(corners);
  }
  return all;
}

/// Counts what is wrong with a triangle's links, and the points in its circle or beyond its edge.
Index count_faults(const Triangulation& mesh, Id t, const InCircle& in_circle) {
  Index faults = 0;
  for (int k = 0; k < 3; ++k) {
    const auto& other = mesh[mesh[t].neighbour(k)];
    const int far = mesh[t].far_corner(k);
    faults += other.neighbour(far) != t || other.far_corner(far) != k ||
              other.vertices[mesh.next(far)] != mesh[t].vertices[mesh.previous(k)];
  }
  const int k = mesh[t].corner_of(mesh.ghost());
  const double* a = mesh.point(mesh[t].vertices[mesh.next(k)]);
  const double* b = mesh.point(mesh[t].vertices[mesh.previous(k)]);
  const double* c = mesh.point(mesh[t].vertices[k]);
  if (mesh.is_finite(t)) faults += orientation(a, b, c) <= 0;
  for (Id v = 0; v < mesh.ghost(); ++v) {
    if (std::ranges::count(mesh[t].vertices, v) > 0) continue;
    faults += mesh.is_finite(t) ? in_circle(a, b, c, mesh.point(v))
                                : orientation(a, b, mesh.point(v)) > 0;
  }
  return faults;
}

TEST(Predicates, OrientationAgreesWithWholeNumbers) {
  // Points a few roundings from the line through two far ones, where plain arithmetic errs.
  const std::array b{12.0, 12.0}, c{24.0, 24.0};
  for (int i = 0; i < 64; ++i) {
    for (int j = 0; j < 64; ++j) {
      const std::array a{0.5 + i * 0x1p-53, 0.5 + j * 0x1p-53};
      EXPECT_EQ(orientation(a.data(), b.data(), c.data()) <=> 0, j <=> i);
    }
  }
}

TEST(Predicates, CircleTestSeesOneRoundingAndSplitsTies) {
  const InCircle in_circle;
  const std::array a{0.0, 0.0}, b{1.0, 0.0}, c{1.0, 1.0}, d{0.0, 1.0};
  EXPECT_NE(in_circle(a.data(), b.data(), c.data(), d.data()),
            in_circle(b.data(), c.data(), d.data(), a.data()));
  const std::array inside{0x1p-140, 0x1p-140}, outside{-0x1p-140, -0x1p-140};
  EXPECT_TRUE(in_circle(a.data(), b.data(), c.data(), inside.data()));
  EXPECT_FALSE(in_circle(a.data(), b.data(), c.data(), outside.data()));
}

TEST(Triangulation, IsDelaunayInAnyRowOrder) {
  const InCircle in_circle;
  for (int seed = 0; seed < fuzz_cases(4) * size_of(family_names); ++seed) {
    Random random(seed);
    const std::string_view family = family_names[seed % family_names.size()];
    SCOPED_TRACE(std::string(family) + ", seed " + std::to_string(seed));
    const Matrix given = draw_samples(random, family, 4 + pick(random, 200), 2);
    const Matrix sorted = build_search_tree(given).points;
    const Triangulation mesh(sorted);
    EXPECT_EQ(finite_triangles(mesh), finite_triangles(Triangulation(given)));
    if (mesh.size() == 0) continue;
    ASSERT_EQ(mesh.size(), 2 * sorted.rows() - 2);
    for (Id t = 0; t < mesh.size(); ++t) ASSERT_EQ(count_faults(mesh, t, in_circle), 0);
    for (Id v = 0; v <= mesh.ghost(); ++v)
      ASSERT_EQ(std::ranges::count(mesh[mesh.triangle_of(v)].vertices, v), 1);
  }
}

TEST(Triangulation, PointsOnOneLineHaveNoTriangle) {
  for (const Index count : {0, 1, 2, 50}) {
    const Matrix line = tabulate(count, 2, [](Index i, Index j) { return double(i * (j + 2)); });
    EXPECT_EQ(Triangulation(line).size(), 0);
  }
}

}  // namespace
}  // namespace barynet::testing
