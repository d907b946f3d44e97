#include "formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numbers>

#include "barynet/core/error.hpp"
#include "barynet/core/options.hpp"
#include "barynet/study/function.hpp"

namespace barynet {
namespace {

// Accepts Python's power, and refuses an assignment, which would pass for a comparison.
std::string muparser_spelling(std::string text) {
  for (auto at = text.find("**"); at != std::string::npos; at = text.find("**", at)) {
    text.replace(at, 2, 1, '^');
  }
  for (auto at = text.find('='); at != std::string::npos; at = text.find('=', at + 1)) {
    if (text[at + 1] != '=' && (at == 0 || text.find_first_of("<>!=", at - 1) != at - 1)) {
      throw bad_input(
          fmt::format("the formula \"{}\" has an \"=\": give its right side alone", text));
    }
  }
  return text;
}

// As in C, a<x<b would compare the 0 or 1 of a<x with b.
void refuse_chained_comparison(const std::string& text) {
  std::vector<bool> has_compared{false};  // In each pair of parentheses that is open.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto is_among = [&](std::string_view signs) {
      return signs.find(text[at]) != signs.npos;
    };
    if (text[at] == '(') has_compared.push_back(false);
    if (text[at] == ')' && has_compared.size() > 1) has_compared.pop_back();
    if (is_among(",?:&|")) has_compared.back() = false;
    if (!is_among("<>=!")) continue;
    if (has_compared.back()) {
      throw bad_input(fmt::format(
          "the formula \"{}\" chains comparisons: write a<x1 && x1<b, or add parentheses", text));
    }
    has_compared.back() = true;
    if (text[at + 1] == '=') ++at;
  }
}

// The k of xk, or 0.
Index axis_of(const std::string& variable) {
  Index axis = 0;
  std::from_chars(variable.data() + 1, variable.data() + variable.size(), axis);
  return variable == fmt::format("x{}", axis) && axis <= max_dimension ? axis : 0;
}

}  // namespace

Formula::Formula(const std::string& text, std::optional<Index> dimension) {
  try {
    parser_.DefineConst("pi", std::numbers::pi);
    parser_.DefineConst("_pi", std::numbers::pi);  // muparser's own has 13 digits.
    parser_.DefineConst("e", std::numbers::e);
    parser_.SetExpr(muparser_spelling(text));
    define_variables(text, dimension);
    parser_.Eval();
    refuse_chained_comparison(text);
  } catch (const mu::ParserError& error) {
    throw bad_input(fmt::format("cannot read the formula \"{}\": {}", text, error.GetMsg()));
  }
}

void Formula::define_variables(const std::string& text, std::optional<Index> dimension) {
  const mu::varmap_type used = parser_.GetUsedVar();
  Index highest = 1;
  for (const auto& [name, unused] : used) {
    if (axis_of(name) < 1) {
      throw bad_input(
          fmt::format("\"{}\" is neither a variable x1, x2, ... nor a built-in function ({})", name,
                      fmt::join(Function::built_in_names(), ", ")));
    }
    highest = std::max(highest, axis_of(name));
  }
  if (dimension && highest > *dimension) {
    throw bad_input(fmt::format("the formula \"{}\" uses x{}, but the dimension is {}", text,
                                highest, *dimension));
  }
  variables_.resize(dimension.value_or(highest));
  for (const auto& [name, unused] : used) parser_.DefineVar(name, &variables_[axis_of(name) - 1]);
}

void Formula::evaluate(std::span<const double> point, std::span<double> values) {
  std::ranges::copy(point, variables_.begin());
  int count = 0;
  const double* results = parser_.Eval(count);
  std::copy_n(results, count, values.begin());
}

}  // namespace barynet
