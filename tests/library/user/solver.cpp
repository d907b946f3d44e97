#include <petscsys.h>

#include <barynet/network/model.hpp>
#include <barynet/network/training.hpp>
#include <barynet/study/suggestion.hpp>
#include <barynet/study/tuning.hpp>
#include <cmath>
#include <iostream>
#include <random>

namespace {

int failures = 0;

void expect(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "failed: " << what << '\n';
  ++failures;
}

class CountingReporter : public barynet::Reporter {
 public:
  void phase(std::string_view /*name*/) override { ++phases; }
  int phases = 0;
};

class EmptyCheckpoint : public barynet::Checkpoint {
 public:
  Request request() override {
    ++polls;
    return Request::none;
  }
  void save(const Arrays& /*arrays*/) override {}
  [[nodiscard]] barynet::Index length(const std::string& /*name*/) const override { return 0; }
  [[nodiscard]] barynet::Buffer<double> read(const std::string& /*name*/,
                                             barynet::Share /*part*/) const override {
    return {};
  }
  int polls = 0;
};

void run(MPI_Comm communicator) {
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  std::mt19937 random(rank);
  std::uniform_real_distribution<double> uniform;
  std::vector<double> nodes(900);
  std::vector<double> temperatures(300);
  for (double& x : nodes) x = uniform(random);
  for (std::size_t i = 0; i < 300; ++i) temperatures[i] = nodes[3 * i] + 2 * nodes[3 * i + 2];
  const std::vector<double> other_nodes{0.5, 0.5, 0.25};
  const auto is_right = [&](barynet::Model& model) {
    return std::abs(model.predict({other_nodes, 3}).values(0, 0) - 1) < 1e-5;
  };

  barynet::Model model(communicator, {nodes, 3}, {temperatures, 1});
  expect(is_right(model), "the default model");
  barynet::Model own(MPI_COMM_SELF, {nodes, 3}, {temperatures, 1});
  expect(is_right(own), "a model for each rank");

  barynet::ModelOptions options;
  options.degree = 3;
  options.outside = barynet::Outside::extrapolate;
  CountingReporter reporter;
  barynet::Model cubic(communicator, {nodes, 3}, {temperatures, 1}, options, reporter);
  const barynet::Prediction result =
      cubic.predict({other_nodes, 3}, {.gradients = true, .weights = true});
  expect(std::abs(result.gradients(0, 2) - 2) < 1e-8, "gradients");
  expect(result.weights.at(0).indptr.size() == 2 && reporter.phases > 0, "weights and phases");
  expect(model.leave_one_out({nodes, 3}).values.rows() == 300, "leave_one_out");

  barynet::Samples samples{barynet::Matrix({nodes, 3}), barynet::Matrix({temperatures, 1})};
  expect(barynet::tune(communicator, samples).after.size() == 1, "tune");
  expect(barynet::suggest(communicator, samples, {.count = 4}).rows() == 4, "suggest");

  options = {};
  options.channels = 200;  // Enough for every corner of the hull, so that the plane is exact.
  EmptyCheckpoint checkpoint;
  barynet::Trained trained =
      barynet::train(MPI_COMM_WORLD, std::move(samples), options, reporter, &checkpoint);
  barynet::Model fitted(MPI_COMM_WORLD, std::move(trained));
  expect(is_right(fitted), "fewer channels");
  expect(checkpoint.polls > 0, "the checkpoint");

  try {
    static_cast<void>(model.predict({nodes, 2}));
    expect(false, "a refusal");
  } catch (const barynet::Error& error) {
    expect(error.fault() == barynet::Fault::bad_input, "the refusal's fault");
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (PetscInitialize(&argc, &argv, nullptr, nullptr) != 0) return 1;
  run(MPI_COMM_WORLD);
  return PetscFinalize() == 0 && failures == 0 ? 0 : 1;
}
