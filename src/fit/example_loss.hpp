#pragma once

#include "example_matrix.hpp"

namespace barynet {

/// The loss ½ |Φ y − t|² over all examples, for a batch of targets that lie side by side in each
/// vector.
///
/// A gain (1 + a/N)^N is positive and a fitted value need not be, so the network is trained on
/// targets raised by an offset C, which passes through unchanged as each row of Φ sums to one.
/// The unknown of a channel is x = s·C·ln(gain / C), where s is the root of its mass. Then
/// y = s·(gain − C) = s·C·expm1(x / s·C), which loses no digits however large C is.
class ExampleLoss {
 public:
  /// Far above any fitted value, so that the loss is all but quadratic in x.
  static constexpr double usual_offset = 0x1p40;

  /// `targets` has a row for each of this rank's rows of Φ. If there is only ΦᵀΦ, it holds Φᵀt
  /// instead, and `constant` is this rank's part of ½ |t|². Collective.
  ExampleLoss(const ExampleMatrix& phi, Matrix targets, double constant,
              double offset = usual_offset);
  ExampleLoss(const ExampleLoss&) = delete;
  ExampleLoss& operator=(const ExampleLoss&) = delete;

  [[nodiscard]] Index targets() const { return targets_.columns(); }
  [[nodiscard]] bool is_summed() const { return phi_.matrix() == nullptr; }
  [[nodiscard]] Vec unknowns() const { return unknowns_; }
  /// The values of this rank's channels, without the offset, at `unknowns`.
  [[nodiscard]] Matrix values() const;
  void set_values(MatrixView values);

  /// Gives TAO the unknowns, the loss, its gradient and its Gauss–Newton Hessian.
  void attach(Tao tao);

  [[nodiscard]] Mat hessian() const { return hessian_; }
  static PetscErrorCode evaluate(Tao tao, Vec at, double* loss, Vec gradient, void* context);
  static PetscErrorCode move_hessian(Tao tao, Vec at, Mat hessian, Mat pattern, void* context);

 private:
  /// Sets y and dy/dx.
  PetscErrorCode map_unknowns(Vec at, Vec values, Vec slopes) const;
  /// The gradient in y, which is in `work_`, and this rank's part of the loss.
  PetscErrorCode measure_rows(Vec gradient, double& loss);
  PetscErrorCode measure_sums(Vec gradient, double& loss);
  PetscErrorCode smooth(Vec at, Vec gradient, double& loss);
  static PetscErrorCode multiply(Mat hessian, Vec in, Vec out);
  static PetscErrorCode diagonal(Mat hessian, Vec out);

  const ExampleMatrix& phi_;
  Matrix targets_;
  double constant_;
  double offset_;
  OwnedMat batched_phi_;
  OwnedMat batched_gram_;
  OwnedMat hessian_;
  OwnedVec unknowns_;
  OwnedVec residuals_;
  OwnedVec hessian_slopes_;
  OwnedVec work_;
  OwnedVec slopes_;
  OwnedVec last_unknowns_;
  OwnedVec last_gradient_;
  double last_loss_ = missing;
};

}  // namespace barynet
