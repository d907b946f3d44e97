#include "invocation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <filesystem>
#include <set>

#include "barynet/io/text.hpp"
#include "deck.hpp"

namespace barynet {
namespace {

namespace po = boost::program_options;

po::options_description describe(const Command& command) {
  po::options_description description;
  for (const Option& option : command.options) {
    description.add_options()(std::string(option.name).c_str(),
                              po::value<std::vector<std::string>>());
  }
  return description;
}

std::vector<std::string> commands_taking(std::string_view option) {
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    if (command.find_option(option) != nullptr) names.emplace_back(command.name);
  }
  return names;
}

std::string unknown_option(const Command& command, const std::string& name,
                           std::string_view dashes) {
  const std::vector<std::string> owners = commands_taking(name);
  if (!owners.empty() && command.find_option(name) == nullptr) {
    return fmt::format("--{} is an option of {}, not of {}", name, listed(owners), command.name);
  }
  std::vector<std::string> names;
  for (const Option& option : command.options) names.emplace_back(option.name);
  return fmt::format("unknown option {}; did you mean --{}?", in_quotes(std::string(dashes) + name),
                     nearest_name(name, names));
}

bool is_single_dashed(std::string_view word) {
  return word.size() > 1 && word[0] == '-' &&
         std::isalpha(static_cast<unsigned char>(word[1])) != 0;
}

// PETSc ignores what it does not know, so a slip such as -output must not reach it.
bool is_petsc_option(const Command& command, std::string name) {
  const bool underscored = std::ranges::count(name, '_') > 0;
  std::ranges::replace(name, '_', '-');
  return name == "-info" || (underscored && command.find_option(name.substr(1)) == nullptr);
}

// Takes out PETSc's words and ties each of our options to its value, which may start with a dash.
std::vector<std::string> own_words(const Command& command, std::span<const std::string> words,
                                   std::vector<std::string>& petsc) {
  std::vector<std::string> own;
  for (std::size_t k = 0; k < words.size(); ++k) {
    const std::string& word = words[k];
    const bool value_follows = k + 1 < words.size() && !words[k + 1].starts_with("--");
    if (is_single_dashed(word)) {
      if (!is_petsc_option(command, word)) {
        throw bad_input(unknown_option(command, word.substr(1), "-"));
      }
      petsc.push_back(word);
      if (value_follows && !is_single_dashed(words[k + 1])) petsc.push_back(words[++k]);
    } else if (word.starts_with("--")) {
      const std::size_t equals = word.find('=');
      const std::string name = word.substr(2, equals - 2);
      const Option* option = command.find_option(name);
      if (option == nullptr) throw bad_input(unknown_option(command, name, "--"));
      std::string value = equals == std::string::npos ? "" : word.substr(equals + 1);
      if (equals == std::string::npos && option->kind == Option::Kind::flag) {
        value = "true";
      } else if (equals == std::string::npos && value_follows) {
        value = words[++k];
      }
      if (value.empty()) throw bad_input(fmt::format("--{} needs a value", name));
      own.push_back(fmt::format("--{}={}", name, value));
    } else if (command.positional.empty()) {
      throw bad_input(fmt::format(
          "{} follows no option: write lists without spaces, and put formulas in quotes",
          in_quotes(word)));
    } else {
      own.push_back(fmt::format("--{}={}", command.positional, word));
    }
  }
  return own;
}

void store_command_line(const Command& command, const std::vector<std::string>& words,
                        Invocation& invocation) {
  po::variables_map given;
  try {
    namespace style = po::command_line_style;
    const po::options_description description = describe(command);
    po::store(po::command_line_parser(words)
                  .options(description)
                  .style(style::allow_long | style::long_allow_adjacent)
                  .run(),
              given);
  } catch (const po::error& error) {
    throw bad_input(error.what());
  }
  for (const auto& [name, variable] : given) {
    const auto& values = variable.as<std::vector<std::string>>();
    if (name == option::config.name) {
      invocation.decks = values;
    } else if (values.size() > 1) {
      throw bad_input(fmt::format("--{} is given more than once", name));
    } else {
      invocation.settings.offer(name, {values[0], "", std::numeric_limits<int>::max()});
    }
  }
}

std::string path_from_deck(const std::string& deck, std::string path) {
  std::ranges::replace(path, '\\', '/');  // As written on Windows.
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) return home + path.substr(1);
  return std::filesystem::path(deck).parent_path() / path;
}

// A section named after a command is for that command alone, and beats the rest of its deck.
void store_deck(const Command& command, const std::string& deck, const std::string& text,
                int priority, Invocation& invocation, std::vector<std::string>& petsc) {
  std::set<std::string, std::less<>> other_commands;
  for (const Command& other : all_commands()) {
    if (other.name != command.name) other_commands.emplace(other.name);
  }
  std::set<std::pair<bool, std::string>> seen;
  for (const DeckEntry& entry : parse_deck(text, deck)) {
    if (other_commands.contains(entry.section)) continue;
    const auto fault = [&](const std::string& problem) {
      return bad_input(entry.origin + ": " + problem);
    };
    if (is_single_dashed(entry.key) && is_petsc_option(command, entry.key)) {
      petsc.push_back(entry.key);
      if (!entry.value.empty()) petsc.push_back(entry.value);
      continue;
    }
    const bool specific = entry.section == command.name;
    const Option* option = command.find_option(entry.key);
    if (option == nullptr) {
      if (specific || commands_taking(entry.key).empty()) {
        throw fault(unknown_option(command, entry.key, ""));
      }
      invocation.ignored.push_back(entry.key);
      continue;
    }
    if (entry.key == option::config.name) throw fault("give each deck its own --config");
    if (!seen.emplace(specific, entry.key).second) throw fault(entry.key + " is set twice");
    std::string value = entry.bare && option->kind == Option::Kind::flag ? "true" : entry.value;
    if (value.empty()) throw fault(entry.key + " needs a value");
    value = with_paths(*option, value,
                       [&](auto path) { return path_from_deck(deck, std::move(path)); });
    invocation.settings.offer(entry.key, {value, entry.origin, priority + (specific ? 1 : 0)});
  }
}

std::string shell_word(const std::string& word) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("-_./:,=+").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_safe)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

Invocation parse_invocation(const Communicator& world, const Command& command,
                            std::span<const std::string> words) {
  Invocation invocation{Settings(command.options)};
  std::vector<std::string> petsc_on_command_line;
  store_command_line(command, own_words(command, words, petsc_on_command_line), invocation);

  std::vector<std::string>& petsc = invocation.petsc_arguments;
  for (int priority = 1; const std::string& deck : invocation.decks) {
    std::string text;
    world.together([&] { text = world.rank() == 0 ? read_deck_file(deck) : ""; });
    world.broadcast(text);
    store_deck(command, deck, text, priority, invocation, petsc);
    priority += 2;
  }
  petsc.insert(petsc.end(), petsc_on_command_line.begin(), petsc_on_command_line.end());

  invocation.command_line = fmt::format("barynet {}", command.name);
  for (std::size_t k = 0; k < words.size(); ++k) {
    if (words[k] == "--threads") {
      ++k;
    } else if (!words[k].starts_with("--threads=")) {
      invocation.command_line += " " + shell_word(words[k]);
    }
  }
  return invocation;
}

}  // namespace barynet
