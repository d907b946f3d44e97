#pragma once

#include <petsctao.h>

#include <string>
#include <utility>

#include "barynet/core/error.hpp"
#include "barynet/mpi/handle.hpp"

namespace barynet {

/// Turns a PETSc error code into an exception. Never call it inside a PETSc callback.
inline void check(PetscErrorCode code) {
  if (code == 0) return;
  const char* text = nullptr;
  (void)PetscErrorMessage(code, &text, nullptr);
  throw failure(std::string("PETSc failed: ") + (text != nullptr ? text : "unknown error"));
}

/// The solver that -tao_type names, or else Newton's. Refuses one that would not minimise the loss.
[[nodiscard]] std::string requested_solver();

/// Owns a PETSc object.
template <class Handle, PetscErrorCode (*Destroy)(Handle*)>
class PetscOwner {
 public:
  PetscOwner() = default;
  PetscOwner(PetscOwner&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  PetscOwner& operator=(PetscOwner&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~PetscOwner() { (void)Destroy(&handle_); }

  operator Handle() const { return handle_; }  // NOLINT(google-explicit-constructor)
  /// For the call that creates the object.
  Handle* out() { return &handle_; }

 private:
  Handle handle_ = nullptr;
};

using OwnedVec = PetscOwner<Vec, VecDestroy>;
using OwnedMat = PetscOwner<Mat, MatDestroy>;
using OwnedTao = PetscOwner<Tao, TaoDestroy>;

/// While this lives, PETSc sees only the options that have barynet's prefix, and sees them without
/// it. A prefix on the solver would not do: some of TAO's parts ignore it, as do vectors.
/// Refuses to start unless PETSc is running.
class SolverScope {
 public:
  SolverScope();
  SolverScope(const SolverScope&) = delete;
  SolverScope& operator=(const SolverScope&) = delete;
  ~SolverScope();

 private:
  PetscOwner<PetscOptions, PetscOptionsDestroy> own_;  // Null if the host's options are shared
};

/// Runs the solver, and throws `Fault::not_converged` with TAO's reason if it does not converge.
inline void solve_to_convergence(Tao tao) {
  check(TaoSolve(tao));
  TaoConvergedReason reason{};
  check(TaoGetConvergedReason(tao, &reason));
  if (reason > 0) return;
  throw Error(Fault::not_converged,
              std::string("training did not converge: TAO reports ") + TaoConvergedReasons[reason]);
}

}  // namespace barynet
