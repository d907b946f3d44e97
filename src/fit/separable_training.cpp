#include "barynet/fit/separable_training.hpp"
#include "barynet/surface/vector_math.hpp"
#include "petsc.hpp"

namespace barynet {
namespace {

// With a channel for each sample the loss is a sum of independent terms, so channels are trained a
// block at a time. TAO's work vectors then stay in cache, and indices fit in 32 bits.
constexpr Index largest_block = Index{1} << 14;

/// The quadratic loss over one block, in the log-gains b = N·log1p(a/N). Each residual is taken
/// relative to its target, which keeps the minimiser and suits targets of any size.
class SeparableLoss {
 public:
  SeparableLoss(const Communicator& communicator, Index block)
      : communicator_(communicator), log_targets_(block), ratios_(block) {
    const auto local = static_cast<PetscInt>(block);
    check(VecCreateMPI(mpi_handle(communicator), local, PETSC_DETERMINE, log_gains_.out()));
    check(MatCreateShell(mpi_handle(communicator), local, local, PETSC_DETERMINE, PETSC_DETERMINE,
                         this, hessian_.out()));
    check(MatShellSetOperation(hessian_, MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));
    check(
        MatShellSetOperation(hessian_, MATOP_GET_DIAGONAL, reinterpret_cast<void (*)()>(diagonal)));

    check(TaoCreate(mpi_handle(communicator), tao_.out()));
    check(TaoSetType(tao_, TAONLS));
    check(TaoSetSolution(tao_, log_gains_));
    check(TaoSetObjectiveAndGradient(tao_, nullptr, evaluate, this));
    check(TaoSetHessian(tao_, hessian_, hessian_, touch_hessian, this));
    KSP linear = nullptr;
    PC preconditioner = nullptr;
    check(TaoGetKSP(tao_, &linear));
    check(KSPSetType(linear, KSPCG));
    check(KSPGetPC(linear, &preconditioner));
    check(PCSetType(preconditioner, PCJACOBI));
    check(TaoSetTolerances(tao_, 1e-13, 0, 0));
    check(TaoSetMaximumIterations(tao_, 2000));
    check(TaoSetFromOptions(tao_));
  }

  void train(std::span<double> targets, Start start) {
    std::fill(log_targets_.begin() + size_of(targets), log_targets_.end(), 0);
    log_magnitude_each(targets, log_targets_.data());
    double* log_gains = nullptr;
    check(VecGetArray(log_gains_, &log_gains));
    for (Index i = 0; i < size_of(log_targets_); ++i) {
      log_gains[i] = start == Start::closed_form ? log_targets_[i] : 0;
    }
    check(VecRestoreArray(log_gains_, &log_gains));
    solve_to_convergence(tao_);
    // Scaling the target, rather than taking exp(b), loses no bit of it at the minimum.
    check(measure(log_gains_));
    for (Index i = 0; i < size_of(targets); ++i) targets[i] *= ratios_[i];
  }

 private:
  PetscErrorCode measure(Vec at) {
    const double* log_gains = nullptr;
    PetscCall(VecGetArrayRead(at, &log_gains));
    for (Index i = 0; i < size_of(ratios_); ++i) ratios_[i] = log_gains[i] - log_targets_[i];
    exp_each(ratios_, ratios_.data());
    return VecRestoreArrayRead(at, &log_gains);
  }

  static PetscErrorCode evaluate(Tao /*tao*/, Vec at, double* loss, Vec gradient, void* context) {
    auto& self = *static_cast<SeparableLoss*>(context);
    PetscCall(self.measure(at));
    double* slopes = nullptr;
    double sum = 0;
    const double* ratios = self.ratios_.data();
    PetscCall(VecGetArrayWrite(gradient, &slopes));
#pragma omp simd reduction(+ : sum)
    for (Index i = 0; i < size_of(self.ratios_); ++i) {
      sum += (ratios[i] - 1) * (ratios[i] - 1);
      slopes[i] = (ratios[i] - 1) * ratios[i];
    }
    *loss = self.communicator_.sum(sum) / 2;
    return VecRestoreArrayWrite(gradient, &slopes);
  }

  static PetscErrorCode touch_hessian(Tao /*tao*/, Vec at, Mat hessian, Mat /*same*/,
                                      void* context) {
    PetscCall(static_cast<SeparableLoss*>(context)->measure(at));
    PetscCall(MatAssemblyBegin(hessian, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(hessian, MAT_FINAL_ASSEMBLY);
  }

  /// Gauss–Newton's, raised where a gain is too small so that no step changes b by more than 1.
  static PetscErrorCode diagonal(Mat hessian, Vec out) {
    SeparableLoss* self = nullptr;
    double* entries = nullptr;
    PetscCall(MatShellGetContext(hessian, &self));
    PetscCall(VecGetArrayWrite(out, &entries));
    for (const double ratio : self->ratios_) *entries++ = ratio * std::max(ratio, 1.0);
    return VecRestoreArrayWrite(out, nullptr);
  }

  static PetscErrorCode multiply(Mat hessian, Vec in, Vec out) {
    PetscCall(diagonal(hessian, out));
    return VecPointwiseMult(out, out, in);
  }

  Communicator communicator_;
  Buffer<double> log_targets_;
  Buffer<double> ratios_;  // Of each gain to its target
  OwnedVec log_gains_;
  OwnedMat hessian_;
  OwnedTao tao_;
};

}  // namespace

void train_gains(const Communicator& communicator, std::span<double> targets, Start start) {
  const SolverScope scope;
  static_cast<void>(requested_solver());
  const Index most = communicator.max(size_of(targets));
  const Index block = std::clamp<Index>(most, 1, largest_block);
  SeparableLoss loss(communicator, block);
  for (Index first = 0; first < most; first += block) {
    const auto rest = targets.subspan(std::min(first, size_of(targets)));
    loss.train(rest.first(std::min(block, size_of(rest))), start);
  }
}

}  // namespace barynet
