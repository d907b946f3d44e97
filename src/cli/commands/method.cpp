#include "method.hpp"

#include <fmt/format.h>

#include "barynet/io/text.hpp"

namespace barynet {

Method given_method(const Settings& settings) {
  const Method method = settings.choice(option::method, methods());
  for (const Option& own : option::sigma_pi_group()) {
    if (method == Method::simplex && own.name != option::seed.name && settings.given(own)) {
      throw settings.fault(own, "it needs --method sigma-pi");
    }
  }
  return method;
}

void refuse_simplex_options(Job& job) {
  for (const Option& option : options_of(std::array{option::write}, option::training_group)) {
    if (job.settings().changed(option)) {
      throw job.settings().fault(option, "it needs --method simplex");
    }
  }
  note_unused(job, option::model_group(), "by --method sigma-pi");
}

void note_unused(Job& job, std::span<const Option> options, std::string_view reason) {
  std::vector<std::string> names;
  for (const Option& option : options) {
    if (job.settings().changed(option)) names.push_back(fmt::format("--{}", option.name));
  }
  if (!names.empty()) job.console().note(fmt::format("unused {}: {}", reason, listed(names)));
}

}  // namespace barynet
