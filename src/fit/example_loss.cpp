#include "example_loss.hpp"

#include <cmath>

namespace barynet {

ExampleLoss::ExampleLoss(const ExampleMatrix& phi, Matrix targets, double constant, double offset)
    : phi_(phi),
      targets_(std::move(targets)),
      constant_(phi.communicator().sum(constant)),
      offset_(offset) {
  const auto batch = static_cast<PetscInt>(targets_.columns());
  if (!is_summed()) check(MatCreateMAIJ(phi.matrix(), batch, batched_phi_.out()));
  if (phi.gram() != nullptr) check(MatCreateMAIJ(phi.gram(), batch, batched_gram_.out()));
  check(
      MatCreateVecs(is_summed() ? batched_gram_ : batched_phi_, unknowns_.out(), residuals_.out()));
  for (OwnedVec* vector : {&hessian_slopes_, &work_, &slopes_, &last_unknowns_, &last_gradient_}) {
    check(VecDuplicate(unknowns_, vector->out()));
  }
  check(VecSet(unknowns_, 0));
  const auto local = static_cast<PetscInt>(phi.own_columns().count) * batch;
  check(MatCreateShell(mpi_handle(phi.communicator()), local, local, PETSC_DETERMINE,
                       PETSC_DETERMINE, this, hessian_.out()));
  check(MatShellSetOperation(hessian_, MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));
  check(MatShellSetOperation(hessian_, MATOP_GET_DIAGONAL, reinterpret_cast<void (*)()>(diagonal)));
  check(MatSetOption(hessian_, MAT_SYMMETRIC, PETSC_TRUE));
}

void ExampleLoss::attach(Tao tao) {
  check(TaoSetSolution(tao, unknowns_));
  check(TaoSetObjectiveAndGradient(tao, nullptr, evaluate, this));
  // Preconditioners that factorise need entries, which only one target's ΦᵀΦ has.
  const bool has_entries = phi_.gram() != nullptr && targets_.columns() == 1;
  check(TaoSetHessian(tao, hessian_, has_entries ? phi_.gram() : hessian(), move_hessian, this));
}

Matrix ExampleLoss::values() const {
  check(map_unknowns(unknowns_, work_, slopes_));
  const auto roots = phi_.root_masses();
  const double* scaled = nullptr;
  check(VecGetArrayRead(work_, &scaled));
  Matrix values(MatrixView(scaled, size_of(roots), targets_.columns()));
  check(VecRestoreArrayRead(work_, &scaled));
  for (Index i = 0; i < values.rows(); ++i) {
    for (double& value : values.row(i)) value /= roots[i];
  }
  return values;
}

void ExampleLoss::set_values(MatrixView values) {
  double* unknowns = nullptr;
  check(VecGetArrayWrite(unknowns_, &unknowns));
  for (Index i = 0; i < values.rows(); ++i) {
    const double reach = phi_.root_masses()[i] * offset_;
    for (const double value : values.row(i)) *unknowns++ = reach * std::log1p(value / offset_);
  }
  check(VecRestoreArrayWrite(unknowns_, nullptr));
}

PetscErrorCode ExampleLoss::map_unknowns(Vec at, Vec values, Vec slopes) const {
  const double* x = nullptr;
  double* y = nullptr;
  double* slope = nullptr;
  PetscCall(VecGetArrayRead(at, &x));
  PetscCall(VecGetArrayWrite(values, &y));
  PetscCall(VecGetArrayWrite(slopes, &slope));
  for (Index k = 0; const double root : phi_.root_masses()) {
    const double reach = root * offset_;
    for (const Index end = k + targets_.columns(); k < end; ++k) {
      const double excess = std::expm1(x[k] / reach);
      y[k] = reach * excess;
      slope[k] = 1 + excess;
    }
  }
  PetscCall(VecRestoreArrayWrite(slopes, &slope));
  PetscCall(VecRestoreArrayWrite(values, &y));
  return VecRestoreArrayRead(at, &x);
}

PetscErrorCode ExampleLoss::measure_rows(Vec gradient, double& loss) {
  PetscCall(MatMult(batched_phi_, work_, residuals_));
  double* residuals = nullptr;
  const double* targets = targets_.data();
  double sum = 0;
  PetscCall(VecGetArray(residuals_, &residuals));
#pragma omp simd reduction(+ : sum)
  for (Index k = 0; k < size_of(targets_.flat()); ++k) {
    residuals[k] -= targets[k];
    sum += residuals[k] * residuals[k];
  }
  loss = sum / 2;
  PetscCall(VecRestoreArray(residuals_, &residuals));
  return MatMultTranspose(batched_phi_, residuals_, gradient);
}

PetscErrorCode ExampleLoss::measure_sums(Vec gradient, double& loss) {
  PetscCall(MatMult(batched_gram_, work_, gradient));
  double* slopes = nullptr;
  const double* y = nullptr;
  PetscCall(VecGetArray(gradient, &slopes));
  PetscCall(VecGetArrayRead(work_, &y));
  for (Index k = 0; const double moment : targets_.flat()) {
    loss += y[k] * (slopes[k] / 2 - moment);
    slopes[k++] -= moment;
  }
  PetscCall(VecRestoreArrayRead(work_, &y));
  return VecRestoreArray(gradient, &slopes);
}

PetscErrorCode ExampleLoss::evaluate(Tao /*tao*/, Vec at, double* loss, Vec gradient,
                                     void* context) {
  auto& self = *static_cast<ExampleLoss*>(context);
  double own = 0;
  PetscCall(self.map_unknowns(at, self.work_, self.slopes_));
  PetscCall(self.is_summed() ? self.measure_sums(gradient, own) : self.measure_rows(gradient, own));
  *loss = self.phi_.communicator().sum(own) + self.constant_;
  PetscCall(VecPointwiseMult(gradient, gradient, self.slopes_));
  return self.smooth(at, gradient, *loss);
}

/// Near the minimum, a step changes the loss by less than the rounding of its sum, and line
/// searches would stop half way through the digits. There, the change comes from the gradients.
PetscErrorCode ExampleLoss::smooth(Vec at, Vec gradient, double& loss) {
  if (std::abs(loss - last_loss_) < 1e-9 * std::max(loss, constant_)) {
    double twice_change = 0;
    PetscCall(VecAYPX(last_unknowns_, -1, at));
    PetscCall(VecAXPY(last_gradient_, 1, gradient));
    PetscCall(VecDot(last_unknowns_, last_gradient_, &twice_change));
    loss = last_loss_ + twice_change / 2;
  }
  last_loss_ = loss;
  PetscCall(VecCopy(at, last_unknowns_));
  return VecCopy(gradient, last_gradient_);
}

PetscErrorCode ExampleLoss::move_hessian(Tao /*tao*/, Vec at, Mat hessian, Mat /*pattern*/,
                                         void* context) {
  auto& self = *static_cast<ExampleLoss*>(context);
  PetscCall(self.map_unknowns(at, self.work_, self.hessian_slopes_));
  PetscCall(MatAssemblyBegin(hessian, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(hessian, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode ExampleLoss::multiply(Mat hessian, Vec in, Vec out) {
  ExampleLoss* self = nullptr;
  PetscCall(MatShellGetContext(hessian, &self));
  PetscCall(VecPointwiseMult(self->work_, self->hessian_slopes_, in));
  if (self->phi_.gram() != nullptr) {
    PetscCall(MatMult(self->batched_gram_, self->work_, out));
  } else {
    PetscCall(MatMult(self->batched_phi_, self->work_, self->residuals_));
    PetscCall(MatMultTranspose(self->batched_phi_, self->residuals_, out));
  }
  return VecPointwiseMult(out, self->hessian_slopes_, out);
}

PetscErrorCode ExampleLoss::diagonal(Mat hessian, Vec out) {
  ExampleLoss* self = nullptr;
  PetscCall(MatShellGetContext(hessian, &self));
  const ExampleMatrix& phi = self->phi_;
  const Share own = phi.own_columns();
  std::vector<double> norms(phi.channels().size());
  if (!self->is_summed()) PetscCall(MatGetColumnNorms(phi.matrix(), NORM_2, norms.data()));
  for (Index i = own.first; i < own.first + own.count && self->is_summed(); ++i) {
    const auto column = static_cast<PetscInt>(i);
    PetscCall(MatGetValue(phi.gram(), column, column, &norms[i]));
    norms[i] = std::sqrt(norms[i]);
  }
  double* entries = nullptr;
  PetscCall(VecGetArrayWrite(out, &entries));
  for (const double norm : std::span(norms).subspan(own.first, own.count)) {
    entries = std::fill_n(entries, self->targets_.columns(), norm);
  }
  PetscCall(VecRestoreArrayWrite(out, nullptr));
  PetscCall(VecPointwiseMult(out, out, self->hessian_slopes_));
  return VecPointwiseMult(out, out, out);
}

}  // namespace barynet
