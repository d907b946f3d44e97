#include <barynet/sigma_pi/learner.hpp>
#include <barynet/sigma_pi/model.hpp>

#ifdef MPI_VERSION
#error "barynet::sigma_pi brought MPI"
#endif

int main() {
  using namespace barynet::sigma_pi;
  const std::vector<Column> inputs{{"odor", {"foul", "none"}}, {"mass", {}}};
  const std::vector<double> cells{0, 1.5, 1, 2.5, 1, 0.5};
  const Samples samples{inputs, {cells, 2}, {"class", {"edible", "poisonous"}}, {1, 0, 1}};
  const Model model = train(samples);
  const Answers answers = predict(model, samples.cells);
  return answers.values == samples.targets ? 0 : 1;
}
