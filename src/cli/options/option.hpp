#pragma once

#include <string_view>

#include "barynet/io/text.hpp"

namespace barynet {

struct Option {
  enum class Kind {
    value,
    flag,
    input,  ///< A file that is read. Like an output, a deck's is relative to the deck.
    output,
    count_or_input,
    inputs,  ///< Files between commas
  };

  std::string_view name;
  std::string_view placeholder;
  std::string_view help;
  std::string_view fallback{};
  Kind kind = Kind::value;

  [[nodiscard]] bool names_file(std::string_view value) const {
    if (kind != Kind::count_or_input) return kind != Kind::value && kind != Kind::flag;
    return lowercase(value) != fallback &&
           value.find_first_not_of("0123456789eE+-.,") != std::string_view::npos;
  }
};

}  // namespace barynet
