#include "method.hpp"

#include <fmt/format.h>

#include "barynet/io/text.hpp"
#include "sigma_pi/commands.hpp"

namespace barynet {

std::string method_name(Method method) {
  return method == Method::simplex ? "simplex" : "sigma-pi";
}

Method given_method(const Settings& settings) {
  const auto method = settings.choice<Method>(
      option::method, {{"simplex", Method::simplex}, {"sigma-pi", Method::sigma_pi}});
  for (const Option& own : option::sigma_pi_group) {
    if (method == Method::simplex && own.name != option::seed.name && settings.given(own)) {
      throw settings.fault(own, "it needs --method sigma-pi");
    }
  }
  return method;
}

SavedModel open_model(const Communicator& world, const std::string& path) {
  SavedModel model;
  model.file = ModelFile::open(world, path);
  for (const Method method : {Method::simplex, Method::sigma_pi}) {
    model.method = method;
    if (model.file->method() == method_name(method)) return model;
  }
  throw bad_input(fmt::format("{} is a model of the method {}: use a newer barynet", path,
                              in_quotes(model.file->method())));
}

void refuse_simplex_options(Job& job) {
  for (const Option& option : options_of(std::array{option::write}, option::training_group)) {
    if (job.settings().changed(option)) {
      throw job.settings().fault(option, "it needs --method simplex");
    }
  }
  note_unused(job, option::model_group, "by --method sigma-pi");
}

void note_unused(Job& job, std::span<const Option> options, std::string_view reason) {
  std::vector<std::string> names;
  for (const Option& option : options) {
    if (job.settings().changed(option)) names.push_back(fmt::format("--{}", option.name));
  }
  if (!names.empty()) job.console().note(fmt::format("unused {}: {}", reason, listed(names)));
}

}  // namespace barynet
