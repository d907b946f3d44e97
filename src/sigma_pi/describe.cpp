#include <fmt/format.h>

#include <algorithm>

#include "barynet/sigma_pi/model.hpp"

namespace barynet::sigma_pi {
namespace {

using Kind = Feature::Kind;

std::string feature_in_words(const Model& model, Factor factor) {
  const auto& [column, kind, value] = model.features[column_of(factor)];
  const auto& [name, categories] = model.inputs[column];
  const bool negated = is_complement(factor);
  if (kind == Kind::number) return name;
  if (kind == Kind::above) {
    const Feature gap{column, Kind::is_missing, 0};
    if (negated && std::ranges::count(model.features, gap) > 0) {
      return fmt::format("({} ≤ {} or ?)", name, value);
    }
    return fmt::format("{} {} {}", name, negated ? "≤" : ">", value);
  }
  const std::string cell = kind == Kind::is_missing ? "?"
                           : categories.empty()     ? fmt::format("{}", value)
                                                    : categories[static_cast<Index>(value)];
  return fmt::format("{} {} {}", name, negated ? "≠" : "=", cell);
}

std::string factor_in_words(const Model& model, const Neuron<double>& neuron, Factor factor) {
  const Index signal = column_of(factor) - size_of(model.features);
  if (signal < 0) return feature_in_words(model, factor);
  const auto& classes = model.target.categories;
  if (classes.empty()) return fmt::format("neuron {}", neuron.sources[signal] + 1);
  return fmt::format("neuron {} {} {}", neuron.sources[signal / size_of(classes)] + 1,
                     is_complement(factor) ? "≠" : "=", classes[signal % size_of(classes)]);
}

bool is_number(const Model& model, Factor factor) {
  const Index column = column_of(factor);
  return column < size_of(model.features) ? model.features[column].kind == Kind::number
                                          : !model.target.is_text();
}

std::string product_in_words(const Model& model, const Neuron<double>& neuron,
                             const Product<double>& product) {
  std::vector<std::string> conditions;
  std::string term = fmt::format("{:+.10g}", product.weight);
  for (const Factor factor : product.factors) {
    const std::string words = factor_in_words(model, neuron, factor);
    if (is_number(model, factor)) {
      term += " × " + words;
    } else {
      conditions.push_back(words);
    }
  }
  if (conditions.empty()) conditions.emplace_back("always");
  if (model.target.is_text()) {
    term = fmt::format("{}  ({})", model.target.categories[product.sum], term);
  }
  return fmt::format("{:>9}  {} → {}\n", product.decides, fmt::join(conditions, " AND "), term);
}

}  // namespace

std::string summary(const Model& model) {
  const auto counted = [](std::size_t count, std::string_view thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
  };
  std::size_t products = 0;
  for (const auto& neuron : model.network.neurons) products += neuron.products.size();
  return fmt::format(
      "{} ({}): {}, with {} in {} over {}", model.target.name,
      model.target.is_text() ? counted(model.target.categories.size(), "label") : "numbers",
      layout_names[static_cast<int>(model.layout)], counted(products, "product"),
      counted(model.network.neurons.size(), "neuron"), counted(model.features.size(), "feature"));
}

std::string describe(const Model& model, Index neurons) {
  std::string text;
  for (Index k = 0; k < std::min(neurons, size_of(model.network.neurons)); ++k) {
    const auto& neuron = model.network.neurons[k];
    text += fmt::format("neuron {}\n{:>9}  product → {}\n", k + 1, "rows",
                        model.target.is_text() ? "class (weight)" : "term");
    // Among classes a later product overrules earlier ones, so it is read first. Terms of a number
    // run from coarse to fine.
    std::vector<std::string> lines;
    for (const auto& product : neuron.products) {
      lines.push_back(product_in_words(model, neuron, product));
    }
    if (model.target.is_text()) std::ranges::reverse(lines);
    text += fmt::format("{}", fmt::join(lines, ""));
  }
  return text;
}

}  // namespace barynet::sigma_pi
