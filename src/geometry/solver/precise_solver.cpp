#include "double_double.hpp"
#include "face_solver.hpp"

// A SIMD target brings a fused multiply-add that needs no call. The results are the same.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/precise_solver.cpp"
#include <hwy/foreach_target.h>

#include "ball_solver-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

FaceSolver* new_precise_solver(Index dimension) {
  return new BallSolver<DoubleDouble, any_dimension>(dimension);
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(new_precise_solver);

std::unique_ptr<FaceSolver> make_precise_solver(Index dimension) {
  return std::unique_ptr<FaceSolver>(HWY_DYNAMIC_DISPATCH(new_precise_solver)(dimension));
}

void residual_moments(std::span<const double* const> vertices, const double* query, Index dimension,
                      const double* coordinates, double* moments) {
  const double* origin = vertices[0];
  const auto others = vertices.subspan(1);
  thread_local std::vector<DoubleDouble> residual;
  residual.resize(dimension);
  for (Index j = 0; j < dimension; ++j) residual[j] = DoubleDouble(query[j]) - origin[j];
  for (Index i = 0; i < size_of(others); ++i) {
    for (Index j = 0; j < dimension; ++j) {
      residual[j] -= (DoubleDouble(others[i][j]) - origin[j]) * coordinates[i];
    }
  }
  for (Index i = 0; i < size_of(others); ++i) {
    DoubleDouble moment;
    for (Index j = 0; j < dimension; ++j) {
      moment += (DoubleDouble(others[i][j]) - origin[j]) * residual[j];
    }
    moments[i] = static_cast<double>(moment);
  }
}

}  // namespace barynet
#endif
