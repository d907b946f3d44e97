#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "barynet/core/error.hpp"
#include "barynet/io/named_options.hpp"
#include "barynet/io/option_text.hpp"
#include "barynet/io/text.hpp"

// What the tables of options are made with, and searched by.
namespace barynet {

/// An option that is one of several names.
template <class Options, class Member>
NamedOption<Options> choice_entry(std::string name, std::string placeholder,
                                  Member Options::*member,
                                  const std::type_identity_t<Choices<Member>>& choices,
                                  Kept kept = Kept::never) {
  const std::span names(choices.names());
  return {std::move(name),
          std::move(placeholder),
          fmt::format("{} or {}", listed(names.first(names.size() - 1)), names.back()),
          [=](std::string_view text, Options& options) { options.*member = choices.read(text); },
          [=](const Options& options) { return choices.name_of(options.*member); },
          kept};
}

/// An option that counts from 1. A 0 in the member is unset.
template <class Options>
NamedOption<Options> count_entry(std::string name, std::string placeholder, std::string help,
                                 Index Options::*member, Index most, Kept kept = Kept::never) {
  return {std::move(name),
          std::move(placeholder),
          std::move(help),
          [=](std::string_view text, Options& options) {
            options.*member = whole_number_in(text, 1, most);
          },
          [=](const Options& options) {
            return options.*member == 0 ? "" : std::to_string(options.*member);
          },
          kept};
}

template <class Options>
const NamedOption<Options>& find_entry(const std::vector<NamedOption<Options>>& table,
                                       std::string_view name) {
  std::string dashed(name);
  std::ranges::replace(dashed, '_', '-');
  const auto found = std::ranges::find(table, dashed, &NamedOption<Options>::name);
  if (found != table.end()) return *found;
  std::vector<std::string> names;
  for (const auto& entry : table) names.push_back(entry.name);
  throw bad_input(fmt::format("unknown option {}; did you mean `{}`?", in_quotes(name),
                              nearest_name(dashed, names)));
}

template <class Options>
void read_entry(const NamedOption<Options>& entry, std::string_view text, Options& options) {
  try {
    entry.read(trimmed(text), options);
  } catch (const Error& error) {
    throw bad_input(fmt::format("`{}`: {}", entry.name, error.what()));
  }
}

}  // namespace barynet
