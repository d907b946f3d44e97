#include "method.hpp"
#include "sample_file.hpp"
#include "sigma_pi/commands.hpp"

namespace barynet {
namespace {

void run_validate(Job& job) {
  if (given_method(job.settings()) == Method::sigma_pi) return sigma_pi::run_validate(job);
  static_cast<void>(open_samples(job, column_request(job.settings()), nullptr));
  throw bad_input("only --method sigma-pi can be validated");
}

}  // namespace

Command validate_command() {
  return {"validate", "the error on samples left out of training",
          "barynet validate --method sigma-pi --samples mushroom.csv",
          options_of({option::samples, option::inputs, option::targets,
                      Option{"output", "FILE", "the left-out predictions, .h5 or .csv", "",
                             Option::Kind::output},
                      option::overwrite, option::method},
                     option::sigma_pi_group),
          run_validate};
}

}  // namespace barynet
