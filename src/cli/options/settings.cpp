#include "settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "barynet/io/table.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

std::vector<std::string> paths_in(const Option& option, const std::string& value) {
  if (!option.names_file(value) || value == "-") return {};
  return option.kind == Option::Kind::inputs ? split(value, ',') : std::vector{value};
}

}  // namespace

std::string with_paths(const Option& option, const std::string& value,
                       const std::function<std::string(std::string)>& change) {
  std::vector<std::string> paths = paths_in(option, value);
  for (std::string& path : paths) {
    if (!path.empty()) path = change(path);
  }
  return paths.empty() ? value : fmt::format("{}", fmt::join(paths, ","));
}

Settings::Settings(std::vector<Option> options) : options_(std::move(options)) {
  for (const Option& option : options_) {
    if (!option.fallback.empty()) offer(option.name, {std::string(option.fallback)});
  }
}

void Settings::offer(std::string_view name, Setting setting) {
  Setting& held = values_[std::string(name)];
  if (setting.priority >= held.priority) held = std::move(setting);
}

void Settings::resolve(const Option& option, std::string text) {
  values_[std::string(option.name)].text = std::move(text);
}

const Setting* Settings::find(const Option& option) const {
  const auto entry = values_.find(option.name);
  return entry == values_.end() ? nullptr : &entry->second;
}

bool Settings::has(const Option& option) const { return find(option) != nullptr; }

bool Settings::given(const Option& option) const {
  return has(option) && find(option)->priority > 0;
}

bool Settings::changed(const Option& option) const {
  return given(option) && text(option) != option.fallback;
}

bool Settings::prefers(const Option& first, const Option& second) {
  const auto priority = [&](const Option& option) {
    return has(option) ? find(option)->priority : -1;
  };
  if (priority(first) == priority(second)) {
    throw bad_input(fmt::format("give --{} or --{}{}", first.name, second.name,
                                has(first) ? ", but not both" : ""));
  }
  const bool first_holds = priority(first) > priority(second);
  values_.erase(std::string(first_holds ? second.name : first.name));
  return first_holds;
}

const std::string& Settings::text(const Option& option) const {
  if (has(option)) return find(option)->text;
  // A command may describe a shared option in its own words.
  const auto own = std::ranges::find(options_, option.name, &Option::name);
  const Option& wanted = own == options_.end() ? option : *own;
  throw bad_input(fmt::format("give --{} {}: {}", wanted.name, wanted.placeholder, wanted.help));
}

bool Settings::flag(const Option& option) const {
  return has(option) && choice<bool>(option, {{"true", true},
                                              {"false", false},
                                              {"yes", true},
                                              {"no", false},
                                              {"on", true},
                                              {"off", false},
                                              {"1", true},
                                              {"0", false}});
}

std::vector<std::string> Settings::list(const Option& option) const {
  if (!has(option)) return {};
  return blaming(option, [&] { return list_in(text(option)); });
}

Index Settings::integer(const Option& option, std::string_view part, Index least,
                        Index most) const {
  return blaming(option, [&] { return whole_number_in(part, least, most); });
}

double Settings::number(const Option& option, std::string_view part) const {
  return blaming(option, [&] { return number_in(part); });
}

double Settings::positive_number(const Option& option, std::string_view part) const {
  return blaming(option, [&] { return positive_number_in(part); });
}

Error Settings::fault(const Option& option, std::string_view problem) const {
  const std::string origin = has(option) ? find(option)->origin : "";
  return bad_input(
      fmt::format("{}{}{}: {}", origin, origin.empty() ? "--" : ", ", option.name, problem));
}

std::vector<std::pair<std::string, std::string>> Settings::resolved() const {
  std::vector<std::pair<std::string, std::string>> entries;
  for (const Option& option : options_) {
    if (option.name == option::threads.name) continue;  // It belongs to the machine.
    if (option.kind == Option::Kind::flag) {
      entries.emplace_back(option.name, flag(option) ? "true" : "false");
    } else if (has(option)) {
      const auto absolute = [](const std::string& path) { return std::filesystem::absolute(path); };
      entries.emplace_back(option.name, with_paths(option, text(option), absolute));
    }
  }
  return entries;
}

std::vector<std::string> Settings::input_files() const {
  std::vector<std::string> files;
  for (const Option& option : options_) {
    if (option.kind == Option::Kind::output || !has(option)) continue;
    for (const std::string& path : paths_in(option, text(option))) {
      files.push_back(Location::parse(path).file);
    }
  }
  return files;
}

}  // namespace barynet
