#include "ball_solver-inl.hpp"
#include "double_double.hpp"
#include "face_solver.hpp"

namespace barynet {

std::unique_ptr<FaceSolver> make_precise_solver(Index dimension) {
  return std::make_unique<HWY_NAMESPACE::BallSolver<DoubleDouble, any_dimension>>(dimension);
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
