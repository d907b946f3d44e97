#include "barynet/geometry/predicates.hpp"

#include "barynet/geometry/probe.hpp"
#include "solver/double_double.hpp"
#include "solver/expansion.hpp"

namespace barynet {
namespace {

template <class Real>
struct Offset {
  Offset(const double* to, const double* from)
      : x(Real(to[0]) - Real(from[0])), y(Real(to[1]) - Real(from[1])) {}

  [[nodiscard]] Real cross(const Offset& other) const { return x * other.y - y * other.x; }
  [[nodiscard]] Real height(const std::array<double, 2>& tilt) const {
    const Real along = Real(tilt[0]) * x + Real(tilt[1]) * y;
    return x * x + y * y - along * along;
  }

  Real x;
  Real y;
};

template <class Real>
Real lifted_volume(const Offset<Real>& u, const Offset<Real>& v, const Offset<Real>& w,
                   const std::array<double, 2>& tilt) {
  return u.height(tilt) * v.cross(w) + v.height(tilt) * w.cross(u) + w.height(tilt) * u.cross(v);
}

/// As a share of its terms' sizes, what a dozen operations in double-double arithmetic stay under.
constexpr double precise_error = 0x1p-98;

}  // namespace

double precise_cross(const double* a, const double* b, const double* c, const double* d) {
  const Rounded ux = exact_sum(a[0], -b[0]), uy = exact_sum(a[1], -b[1]);
  const Rounded vx = exact_sum(c[0], -d[0]), vy = exact_sum(c[1], -d[1]);
  const Rounded left = exact_product(ux.value, vy.value), right = exact_product(uy.value, vx.value);
  return (left.value - right.value) +
         ((left.error - right.error) + (ux.value * vy.error + ux.error * vy.value) -
          (uy.value * vx.error + uy.error * vx.value));
}

int detail::exact_orientation(const double* a, const double* b, const double* c) {
  // Points along an axis or on a lattice come here often, and need no expansion.
  if ((a[0] == c[0] || b[1] == c[1]) && (a[1] == c[1] || b[0] == c[0])) return 0;
  const double area = precise_cross(a, c, b, c);
  if (std::abs(area) > precise_error * std::abs((a[0] - c[0]) * (b[1] - c[1])))
    return area > 0 ? 1 : -1;
  const auto is_exact = [&](const double* x) {
    return exact_sum(x[0], -c[0]).error == 0 && exact_sum(x[1], -c[1]).error == 0;
  };
  if (area == 0 && is_exact(a) && is_exact(b)) return 0;
  return Offset<Expansion>(a, c).cross({b, c}).sign();
}

InCircle::InCircle() { std::ranges::copy(tie_breaking_tilt(2), tilt_.begin()); }

bool InCircle::near_tie(const double* a, const double* b, const double* c, const double* p) const {
  const std::array<Offset<double>, 3> corners{{{a, p}, {b, p}, {c, p}}};
  double sum = 0, size = 0;
  for (int k = 0; k < 3; ++k) {
    const Offset<double>&u = corners[(k + 1) % 3], &v = corners[(k + 2) % 3];
    const double height = corners[k].height(tilt_);
    sum += height * u.cross(v);
    size += height * (std::abs(u.x * v.y) + std::abs(u.y * v.x));
  }
  // No term carries more than twelve roundings.
  if (std::abs(sum) > 0x1p-49 * size) return sum > 0;
  sum = static_cast<double>(lifted_volume<DoubleDouble>({a, p}, {b, p}, {c, p}, tilt_));
  if (std::abs(sum) > precise_error * size) return sum > 0;
  return lifted_volume<Expansion>({a, p}, {b, p}, {c, p}, tilt_).sign() > 0;
}

}  // namespace barynet
