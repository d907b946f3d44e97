#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "barynet/core/buffer.hpp"
#include "barynet/core/error.hpp"
#include "barynet/io/named_options.hpp"
#include "barynet/io/option_text.hpp"
#include "options.hpp"

namespace barynet {

struct Setting {
  std::string text;
  std::string origin{};  ///< For messages, such as "run.ini, line 3".
  int priority = 0;      ///< 0 for a default; later decks and the command line are higher.
};

/// The value, with each path that it holds put through `change`.
[[nodiscard]] std::string with_paths(const Option& option, const std::string& value,
                                     const std::function<std::string(std::string)>& change);

/// A command's options, from all sources. Each getter says what is wrong with a bad value.
class Settings {
 public:
  explicit Settings(std::vector<Option> options);

  /// Takes the value unless one of higher priority is there.
  void offer(std::string_view name, Setting setting);
  /// Notes what an option came to mean, for the record of the run.
  void resolve(const Option& option, std::string text);

  [[nodiscard]] bool has(const Option& option) const;
  /// Whether the user gave it, as opposed to its default.
  [[nodiscard]] bool given(const Option& option) const;
  /// Whether the user gave it a value other than its default.
  [[nodiscard]] bool changed(const Option& option) const;
  /// Of two options that stand for each other, whether the first holds. The other is dropped.
  [[nodiscard]] bool prefers(const Option& first, const Option& second);

  /// Throws if there is no value.
  [[nodiscard]] const std::string& text(const Option& option) const;
  [[nodiscard]] bool flag(const Option& option) const;
  /// The parts between commas; none if there is no value.
  [[nodiscard]] std::vector<std::string> list(const Option& option) const;

  /// These read the value, or a `part` of it.
  [[nodiscard]] Index integer(const Option& option, Index least, Index most) const {
    return integer(option, text(option), least, most);
  }
  [[nodiscard]] Index integer(const Option& option, std::string_view part, Index least,
                              Index most) const;
  [[nodiscard]] double number(const Option& option) const { return number(option, text(option)); }
  [[nodiscard]] double number(const Option& option, std::string_view part) const;
  [[nodiscard]] double positive_number(const Option& option, std::string_view part) const;
  template <class T>
  [[nodiscard]] T choice(const Option& option, const Choices<T>& choices) const {
    return choice(option, text(option), choices);
  }
  template <class T>
  [[nodiscard]] T choice(const Option& option, std::string_view part,
                         const Choices<T>& choices) const {
    return blaming(option, [&] { return choices.read(part); });
  }
  /// Sets one of the library's options, if it has a value here.
  template <class Options>
  void read_into(Options& options, const NamedOption<Options>& entry) const {
    const Option option{entry.name, {}, {}};
    if (has(option)) blaming(option, [&] { entry.read(text(option), options); });
  }

  /// Returns `read()`. An error from it becomes the option's fault.
  template <class Read>
  std::invoke_result_t<Read> blaming(const Option& option, const Read& read) const {
    try {
      return read();
    } catch (const Error& error) {
      throw fault(option, error.what());
    }
  }
  /// Names the option and where it was given.
  [[nodiscard]] Error fault(const Option& option, std::string_view problem) const;

  /// Every option that has a value but --threads, in the command's order, with paths made absolute.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> resolved() const;
  [[nodiscard]] std::vector<std::string> input_files() const;

 private:
  [[nodiscard]] const Setting* find(const Option& option) const;

  std::vector<Option> options_;
  std::map<std::string, Setting, std::less<>> values_;
};

}  // namespace barynet
