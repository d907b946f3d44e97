#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "barynet/core/buffer.hpp"

// Readers of an option's value. Each throws `bad_input` with the problem alone, and its caller adds
// the option's name.
namespace barynet {

[[nodiscard]] Index whole_number_in(std::string_view text);
[[nodiscard]] Index whole_number_in(std::string_view text, Index least, Index most);
[[nodiscard]] double number_in(std::string_view text);
[[nodiscard]] double positive_number_in(std::string_view text);
/// The parts between commas.
[[nodiscard]] std::vector<std::string> list_in(std::string_view text);
/// In any letter case.
[[nodiscard]] Index position_among(std::string_view text, std::span<const std::string> names);

/// Values under their names.
template <class T>
class Choices {
 public:
  Choices(std::initializer_list<std::pair<std::string_view, T>> entries = {}) {
    for (const auto& [name, value] : entries) add(name, value);
  }
  void add(std::string_view name, T value) {
    names_.emplace_back(name);
    values_.push_back(value);
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] T read(std::string_view text) const {
    return values_[position_among(text, names_)];
  }
  /// Empty for a value that has no name.
  [[nodiscard]] std::string name_of(T value) const {
    for (Index k = 0; k < size_of(names_); ++k) {
      if (values_[k] == value) return names_[k];
    }
    return "";
  }

 private:
  std::vector<std::string> names_;
  std::vector<T> values_;
};

}  // namespace barynet
