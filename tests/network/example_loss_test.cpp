#include "example_loss.hpp"

#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

/// A loss whose offset is so small that it is far from quadratic.
class CurvedLoss {
 public:
  CurvedLoss(Index d, Index channels, Index targets) : random_(d + channels) {
    const Matrix points = uniform_points(random_, channels, d);
    const Matrix examples(own_rows(world_, mixtures(random_, points, 2 * channels, 3)));
    ModelOptions options;
    options.scale.multipliers.assign(d, 1);
    Design design;
    complete_design({world_, points, examples, options, Reporter::silent(), [] {}}, design);
    const Samples samples{examples, examples, uniform_points(random_, examples.rows(), 1, 0.1, 1)};
    LeastSquares problem = weigh_rows(std::move(design), {world_, samples}, channels);
    phi_.emplace(world_, problem);
    // Targets that the channels can fit exactly, since only there is Gauss–Newton's Hessian exact.
    exact_ = uniform_points(random_, phi_->own_columns().count, targets, -1, 1);
    loss_.emplace(*phi_, exact_targets(examples.rows()), 0, 2);
  }

  [[nodiscard]] bool has_gram() const { return phi_->gram() != nullptr; }

  void expect_gradient_to_match() {
    loss_->set_values(uniform_points(random_, exact_.rows(), exact_.columns(), -1, 1));
    const OwnedVec direction = random_vector();
    const auto [at, gradient] = evaluate_along(direction, 0);
    double slope = 0;
    check(VecDot(gradient, direction, &slope));
    const double rise =
        evaluate_along(direction, step).first - evaluate_along(direction, -step).first;
    EXPECT_GT(at, 1e-3);
    EXPECT_NEAR(rise / (2 * step), slope, 1e-6 * std::abs(slope));
  }

  void expect_hessian_to_match() {
    loss_->set_values(exact_);
    const OwnedVec direction = random_vector();
    const OwnedVec product = random_vector();
    check(
        ExampleLoss::move_hessian(nullptr, loss_->unknowns(), loss_->hessian(), nullptr, &*loss_));
    check(MatMult(loss_->hessian(), direction, product));
    const OwnedVec error = evaluate_along(direction, step).second;
    check(VecAXPY(error, -1, evaluate_along(direction, -step).second));
    check(VecAXPY(error, -2 * step, product));
    EXPECT_LT(norm(error), 1e-6 * 2 * step * norm(product));
  }

 private:
  static constexpr double step = 1e-5;

  static double norm(Vec vector) {
    double length = 0;
    check(VecNorm(vector, NORM_2, &length));
    return length;
  }

  Matrix exact_targets(Index rows) {
    Matrix targets(rows, exact_.columns());
    OwnedVec in;
    OwnedVec out;
    check(MatCreateVecs(phi_->matrix(), in.out(), out.out()));
    for (Index j = 0; j < exact_.columns(); ++j) {
      double* entries = nullptr;
      check(VecGetArray(in, &entries));
      for (Index i = 0; i < exact_.rows(); ++i) entries[i] = exact_(i, j) * phi_->root_masses()[i];
      check(VecRestoreArray(in, &entries));
      check(MatMult(phi_->matrix(), in, out));
      check(VecGetArray(out, &entries));
      for (Index i = 0; i < targets.rows(); ++i) targets(i, j) = entries[i];
      check(VecRestoreArray(out, &entries));
    }
    return targets;
  }

  OwnedVec random_vector() {
    OwnedVec vector;
    check(VecDuplicate(loss_->unknowns(), vector.out()));
    double* entries = nullptr;
    check(VecGetArray(vector, &entries));
    for (Index k = 0; k < size_of(exact_.flat()); ++k)
      entries[k] = normal(random_) * phi_->root_masses()[k / exact_.columns()];
    check(VecRestoreArray(vector, &entries));
    return vector;
  }

  std::pair<double, OwnedVec> evaluate_along(Vec direction, double length) {
    const OwnedVec at = random_vector();
    check(VecWAXPY(at, length, direction, loss_->unknowns()));
    std::pair<double, OwnedVec> found{0, random_vector()};
    check(ExampleLoss::evaluate(nullptr, at, &found.first, found.second, &*loss_));
    return found;
  }

  Communicator world_{MPI_COMM_WORLD};
  Random random_;
  Matrix exact_;
  std::optional<ExampleMatrix> phi_;
  std::optional<ExampleLoss> loss_;
};

TEST(ExampleLoss, DerivativesMatchFiniteDifferences) {
  for (const Index targets : {1, 3, 20}) {
    CurvedLoss loss(2, 40, targets);
    EXPECT_TRUE(loss.has_gram());
    loss.expect_gradient_to_match();
    loss.expect_hessian_to_match();
  }
}

TEST(ExampleLoss, DerivativesMatchWithoutTheGramMatrix) {
  CurvedLoss loss(10, 200, 2);
  EXPECT_FALSE(loss.has_gram());
  loss.expect_gradient_to_match();
  loss.expect_hessian_to_match();
}

}  // namespace
}  // namespace barynet::testing
