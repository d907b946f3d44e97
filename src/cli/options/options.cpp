// The library's options as the program's.

#include "options.hpp"

#include <algorithm>
#include <set>

#include "barynet/io/named_options.hpp"

namespace barynet::option {
namespace {

/// An `Option` only views its texts.
std::string_view lasting(std::string text) {
  static std::set<std::string> texts;
  return *texts.insert(std::move(text)).first;
}

}  // namespace

Option model_option(std::string_view name) {
  const auto& entry =
      *std::ranges::find(model_option_table(), name, &NamedOption<ModelOptions>::name);
  return {entry.name, entry.placeholder, entry.help, lasting(entry.write({}))};
}

std::vector<Option> model_group() {
  std::vector<Option> group;
  for (const auto& entry : model_option_table()) {
    if (entry.kept != Kept::never) group.push_back(model_option(entry.name));
  }
  return group;
}

Option sigma_pi_option(std::string_view name) {
  const auto& entry =
      *std::ranges::find(sigma_pi_option_table(), name, &NamedOption<sigma_pi::Options>::name);
  const std::string usual = entry.write({});
  return {entry.name, entry.placeholder,
          lasting(usual.empty() ? entry.help : entry.help + " [" + usual + "]")};
}

std::vector<Option> sigma_pi_group() {
  std::vector<Option> group{categories, target_type};
  for (const auto& entry : sigma_pi_option_table()) {
    group.push_back(entry.name == seed.name ? seed : sigma_pi_option(entry.name));
  }
  return group;
}

}  // namespace barynet::option
