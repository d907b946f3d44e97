#include "example_solver.hpp"

#include <fmt/format.h>

#include <cmath>

namespace barynet {
namespace {

// With targets in [−1, 1] and masses that sum to one, this is a hundred roundings or so.
constexpr double gradient_tolerance = 2e-14;
// Normal equations bring the rounding of their sums.
constexpr double summed_tolerance = 1e-13;
// Solvers that use no Hessian crawl, or lose their way, before they get that far.
constexpr double first_order_tolerance = 1e-9;
// A search that can go no further has still converged if the gradient is below this.
constexpr double stalled_tolerance = 1e-8;
// Once rounding hides all gain in the loss, gpcg stands still and reports no failure.
constexpr int most_idle_iterations = 10;

/// Follows TAO and its linear solver, to report progress and to leave off on request.
struct Watch {
  const std::function<bool()>& interrupt;
  Reporter& reporter;
  std::vector<double>& history;
  double tolerance;
  bool interrupted = false;
  double first_norm = 0;
  double last_norm = 0;
  int idle_iterations = 0;

  void report(double norm) {
    first_norm = std::max(first_norm, norm);
    if (!(norm > tolerance)) return;
    const double share = std::log(first_norm / norm) / std::log(first_norm / tolerance);
    reporter.progress(static_cast<Index>(1000 * share), 1000);
  }

  static PetscErrorCode after_iteration(Tao tao, void* context) {
    auto& self = *static_cast<Watch*>(context);
    double loss = 0;
    double norm = 0;
    PetscInt iteration = 0;
    PetscCall(TaoGetSolutionStatus(tao, &iteration, &loss, &norm, nullptr, nullptr, nullptr));
    if (iteration > 0 || self.history.empty()) self.history.push_back(std::max(loss, 0.0));
    self.report(norm);
    PetscCall(TaoDefaultConvergenceTest(tao, nullptr));
    TaoConvergedReason reason{};
    PetscCall(TaoGetConvergedReason(tao, &reason));
    if (reason != TAO_CONTINUE_ITERATING || iteration == 0) return 0;
    self.idle_iterations =
        std::exchange(self.last_norm, norm) == norm ? self.idle_iterations + 1 : 0;
    if (self.idle_iterations >= most_idle_iterations && norm < stalled_tolerance) {
      return TaoSetConvergedReason(tao, TAO_CONVERGED_STEPTOL);
    }
    self.interrupted = self.interrupted || self.interrupt();
    return self.interrupted ? TaoSetConvergedReason(tao, TAO_CONVERGED_USER) : 0;
  }

  static PetscErrorCode after_linear_step(KSP linear, PetscInt step, double norm,
                                          KSPConvergedReason* reason, void* usual_test) {
    Watch* watch = nullptr;
    PetscCall(KSPGetApplicationContext(linear, &watch));
    Watch& self = *watch;
    PetscCall(KSPConvergedDefault(linear, step, norm, reason, usual_test));
    if (*reason != KSP_CONVERGED_ITERATING || step % 16 != 15) return 0;
    self.report(norm);
    self.interrupted = self.interrupted || self.interrupt();
    if (self.interrupted) *reason = KSP_CONVERGED_ITS;
    return 0;
  }
};

/// Conjugate gradients, with no preconditioner beyond the scaling of Φ.
void set_up_linear_solver(Tao tao, KSP linear, Watch& watch) {
  PetscBool newton = PETSC_FALSE;
  check(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(tao), TAONLS, &newton));
  if (newton == PETSC_TRUE) check(KSPSetType(linear, KSPCG));
  PC preconditioner = nullptr;
  check(KSPGetPC(linear, &preconditioner));
  check(PCSetType(preconditioner, PCNONE));
  check(KSPSetTolerances(linear, 1e-5, watch.tolerance / 4, PETSC_DEFAULT, 20'000));
  check(KSPSetApplicationContext(linear, &watch));
  // PETSc frees this itself, since its versions differ in how they pass it to be freed.
  void* usual_test = nullptr;
  check(KSPConvergedDefaultCreate(&usual_test));
  check(KSPSetConvergenceTest(linear, Watch::after_linear_step, usual_test,
                              KSPConvergedDefaultDestroy));
}

void configure(Tao tao, Index targets, Watch& watch) {
  // The type comes first, since it decides which linear solver there is to give defaults to.
  const std::string type = requested_solver();
  if (type == TAOLMVM || type == TAOBLMVM || type == TAOBQNLS) {
    // Their own diagonal scaling undoes that of Φ, and takes tens of times as many iterations.
    const std::string option = fmt::format("-tao_{}_mat_lmvm_scale_type", type);
    PetscBool given = PETSC_FALSE;
    check(PetscOptionsHasName(nullptr, nullptr, option.c_str(), &given));
    if (given == PETSC_FALSE) check(PetscOptionsSetValue(nullptr, option.c_str(), "scalar"));
  }
  check(TaoSetType(tao, type.c_str()));
  KSP linear = nullptr;
  check(TaoGetKSP(tao, &linear));
  if (linear != nullptr) set_up_linear_solver(tao, linear, watch);
  if (type != TAONLS) check(TaoSetMaximumIterations(tao, 2000));
  const double tolerance = linear != nullptr ? watch.tolerance : first_order_tolerance;
  check(TaoSetTolerances(tao, tolerance * std::sqrt(static_cast<double>(targets)), 0, 0));
  check(TaoSetConvergenceTest(tao, Watch::after_iteration, &watch));
  check(TaoSetFromOptions(tao));
}

}  // namespace

bool minimise(ExampleLoss& loss, const std::function<bool()>& interrupt, Reporter& reporter,
              std::vector<double>& history) {
  Watch watch{interrupt, reporter, history,
              loss.is_summed() ? summed_tolerance : gradient_tolerance};
  OwnedTao tao;
  check(TaoCreate(PetscObjectComm(reinterpret_cast<PetscObject>(loss.unknowns())), tao.out()));
  loss.attach(tao);
  configure(tao, loss.targets(), watch);
  check(TaoSolve(tao));
  reporter.progress(1, 1);

  PetscInt iterations = 0;
  double norm = 0;
  TaoConvergedReason reason{};
  check(TaoGetSolutionStatus(tao, &iterations, nullptr, &norm, nullptr, nullptr, &reason));
  if (reason == TAO_CONVERGED_USER) return false;
  const bool stalled = reason == TAO_DIVERGED_LS_FAILURE || reason == TAO_DIVERGED_TR_REDUCTION;
  if (reason > 0 || (stalled && norm < stalled_tolerance)) return true;
  throw Error(Fault::not_converged,
              fmt::format("training did not converge: TAO reports {} after {} iterations, with a "
                          "gradient of {:.2g}; raise -tao_max_it, or use fewer channels",
                          TaoConvergedReasons[reason], iterations, norm));
}

}  // namespace barynet
