// Prints the seconds that the library takes for the work of a command, on arrays in memory.
// Usage: library_calls COMMAND [--OPTION VALUE]..., with the options that bench/commands.py uses.
// With --model, training is not timed.
#include <petscsys.h>

#include <cstdio>
#include <map>
#include <string>

#include "barynet/io/columns.hpp"
#include "barynet/io/named_options.hpp"
#include "barynet/io/text.hpp"
#include "barynet/network/model.hpp"
#include "barynet/sigma_pi/model.hpp"
#include "barynet/study/suggestion.hpp"
#include "barynet/study/sweep.hpp"
#include "barynet/study/tuning.hpp"
#include "stopwatch.hpp"

namespace barynet {
namespace {

class Call {
 public:
  explicit Call(std::span<char*> words) : command_(words[0]) {
    for (Index k = 1; k + 1 < size_of(words); k += 2) given_[words[k] + 2] = words[k + 1];
    if (has("samples")) {
      const auto table = open_table(world_, text("samples"));
      const SampleColumns chosen = choose_columns(*table, nullptr, {});
      auto lists = read_share(world_, *table, {chosen.inputs, chosen.targets});
      samples_ = {std::move(lists[0]), std::move(lists[1])};
    }
    if (has("queries")) {
      const auto table = open_table(world_, text("queries"));
      queries_ = std::move(read_share(world_, *table, {table->find("/points")})[0]);
    }
  }

  double time() {
    if (has("method")) return time_sigma_pi();
    if (has("function")) return seconds([&] { command_ == "sweep" ? sweep() : generate(); });
    if (has("model")) {
      Trained trained = train(MPI_COMM_SELF, samples_, options());
      return seconds([&] { use(Model(MPI_COMM_SELF, std::move(trained)).predict(queries_)); });
    }
    return seconds([&] { run_on_samples(); });
  }

 private:
  static void use(const auto& /*result*/) {}
  [[nodiscard]] bool has(const std::string& name) const { return given_.contains(name); }
  [[nodiscard]] std::string text(const std::string& name) const {
    return has(name) ? given_.at(name) : "";
  }

  [[nodiscard]] ModelOptions options() const {
    ModelOptions options;
    for (const auto& option : model_option_table()) {
      if (has(option.name)) set_option(options, option.name, text(option.name));
    }
    return options;
  }

  void run_on_samples() {
    if (command_ == "train") return use(train(MPI_COMM_SELF, samples_, options()));
    if (command_ == "tune") return use(tune(MPI_COMM_SELF, samples_));
    if (command_ == "suggest")
      return use(suggest(MPI_COMM_SELF, samples_, {std::stol(text("count"))}));
    Model model(MPI_COMM_SELF, samples_.points, samples_.values, options());
    if (command_ == "validate") return use(model.leave_one_out(samples_.points));
    const auto writes = [&](const char* extra) {
      return std::ranges::count(split(text("write"), ','), extra) > 0;
    };
    use(model.predict(queries_, {.gradients = writes("gradients"),
                                 .interval = writes("interval"),
                                 .weights = writes("weights")}));
  }

  void generate() const {
    const Function function(text("function"), {});
    const Index count = std::stol(text("count"));
    use(function(
        PointLayout::with_count(Layout::random, function.bounds(), count, 0).points(0, count)));
  }

  void sweep() const {
    const Function function(text("function"), {});
    const Study study{function, function.bounds(), options(), std::stol(text("quadrature"))};
    for (const std::string& count : split(text("count"), ',')) {
      const auto layout =
          PointLayout::with_count(Layout::random, study.bounds, std::stol(count), 0);
      SweepCase one{layout.size(), 0, study.options.layers, study.options.degree};
      measure_norms(world_, study, layout, {&one, 1});
    }
  }

  /// A column whose values are positions among its categories.
  static sigma_pi::Column categorical(MatrixView cells, Index j) {
    sigma_pi::Column column;
    for (Index i = 0; i < cells.rows(); ++i) {
      while (size_of(column.categories) <= std::lround(cells(i, j))) {
        column.categories.push_back(std::to_string(column.categories.size()));
      }
    }
    return column;
  }

  [[nodiscard]] double time_sigma_pi() const {
    std::vector<sigma_pi::Column> inputs(samples_.points.columns());
    for (Index j = 0; j < size_of(inputs) && has("categories"); ++j) {
      inputs[j] = categorical(samples_.points, j);
    }
    const auto targets = samples_.values.flat();
    const sigma_pi::Samples samples{
        inputs,
        samples_.points,
        has("categories") ? categorical(samples_.values, 0) : sigma_pi::Column{},
        {targets.begin(), targets.end()}};
    sigma_pi::Model model;
    const double training = seconds([&] { model = sigma_pi::train(samples); });
    return has("model") ? seconds([&] { use(sigma_pi::predict(model, queries_)); }) : training;
  }

  Communicator world_{MPI_COMM_SELF};
  std::string command_;
  std::map<std::string, std::string> given_;
  Samples samples_;
  Matrix queries_;
};

}  // namespace
}  // namespace barynet

int main(int argc, char** argv) {
  if (argc < 2 || PetscInitializeNoArguments() != 0) return 1;
  std::printf("%g\n", barynet::Call({argv + 1, argv + argc}).time());
  return PetscFinalize();
}
