#include "method.hpp"
#include "sample_file.hpp"
#include "sigma_pi/commands.hpp"

namespace barynet {
namespace {

void run_train(Job& job) {
  if (given_method(job.settings()) == Method::sigma_pi) return sigma_pi::run_train(job);
  static_cast<void>(open_samples(job, column_request(job.settings()), nullptr));
  throw bad_input("only --method sigma-pi saves models: use barynet predict --samples");
}

}  // namespace

Command train_command() {
  return {"train", "fits a model and saves it",
          "barynet train --method sigma-pi --samples mushroom.csv --output model.h5",
          options_of({option::samples, option::inputs, option::targets,
                      Option{"output", "FILE", "the model, .h5", "", Option::Kind::output},
                      option::overwrite, option::method},
                     option::sigma_pi_group),
          run_train};
}

}  // namespace barynet
