#include "face_solver.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/quick_solver.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ball_solver-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

FaceSolver* new_quick_solver(Index dimension) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  if (dimension == 2) return new BallSolver<double, 2>(dimension);
  if (dimension == 3) return new BallSolver<double, 3>(dimension);
  if (dimension == 4) return new BallSolver<double, 4>(dimension);
#endif
  return new BallSolver<double, any_dimension>(dimension);
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(new_quick_solver);

std::unique_ptr<FaceSolver> make_quick_solver(Index dimension) {
  return std::unique_ptr<FaceSolver>(HWY_DYNAMIC_DISPATCH(new_quick_solver)(dimension));
}

}  // namespace barynet
#endif
