#include <fmt/format.h>

#include <algorithm>

#include "barynet/io/model_stores.hpp"

namespace barynet::sigma_pi {
namespace {

std::string group_of(Index target) { return fmt::format("/sigma_pi/{}/", target + 1); }

void write_categories(ModelWriter& writer, const std::string& group,
                      std::span<const Column> columns) {
  std::vector<std::string> texts;
  std::vector<Index> counts;
  for (const Column& column : columns) {
    texts.insert(texts.end(), column.categories.begin(), column.categories.end());
    counts.push_back(size_of(column.categories));
  }
  writer.write_texts(group + "categories", texts);
  writer.write(group + "category_counts", counts);
}

std::vector<Column> read_named_categories(const ModelFile& file, const std::string& group,
                                          const std::vector<std::string>& names) {
  const std::vector<std::string> texts = file.read_texts(group + "categories");
  const auto counts = file.read<Index>(group + "category_counts");
  std::vector<Column> columns;
  auto next = texts.begin();
  for (std::size_t j = 0; j < names.size(); ++j) {
    if (counts.size() != names.size() || counts[j] < 0 || counts[j] > texts.end() - next) {
      throw file.damaged(group + "category_counts does not fit the categories");
    }
    columns.push_back({names[j], {next, next + counts[j]}});
    next += counts[j];
  }
  return columns;
}

Model read_model(const ModelFile& file, Index target) {
  const std::string group = group_of(target);
  Model model;
  model.inputs = read_named_categories(file, "/sigma_pi/", file.columns().input_names);
  model.target = read_named_categories(file, group, {file.columns().target_names[target]})[0];

  const auto form = file.read<Index>(group + "form");
  const auto features = file.read<Index>(group + "features", 2);
  const auto values = file.read<double>(group + "feature_values");
  if (form.size() != 3 || form[0] < 0 || form[0] >= size_of(layout_names) || form[1] < 0 ||
      form[1] > static_cast<Index>(RingKind::prime) || features.size() != 2 * values.size()) {
    throw file.damaged(group + " has an unknown form");
  }
  model.layout = static_cast<Layout>(form[0]);
  model.ring = static_cast<RingKind>(form[1]);
  model.prime = form[2];
  for (std::size_t k = 0; k < values.size(); ++k) {
    model.features.push_back(
        {features[2 * k], static_cast<Feature::Kind>(features[2 * k + 1]), values[k]});
  }
  const FlatNetwork flat{file.read<Index>(group + "neurons", 3),
                         file.read<Index>(group + "sources"),
                         file.read<Index>(group + "products", 3),
                         file.read<double>(group + "weights"), file.read<Index>(group + "factors")};
  try {
    model.network = unflatten(flat);
    check_consistency(model);
  } catch (const Error& error) {
    throw file.damaged(error.what());
  }
  return model;
}

}  // namespace

void write_model(ModelWriter& writer, Index target, const Model& model) {
  const std::string group = group_of(target);
  if (target == 0) write_categories(writer, "/sigma_pi/", model.inputs);
  write_categories(writer, group, {&model.target, 1});
  writer.write(group + "form", std::vector{static_cast<Index>(model.layout),
                                           static_cast<Index>(model.ring), model.prime});
  std::vector<Index> features;
  std::vector<double> values;
  for (const auto& [column, kind, value] : model.features) {
    features.insert(features.end(), {column, static_cast<Index>(kind)});
    values.push_back(value);
  }
  writer.write(group + "features", features, 2);
  writer.write(group + "feature_values", values);
  const FlatNetwork flat = flatten(model.network);
  writer.write(group + "neurons", flat.neurons, 3);
  writer.write(group + "sources", flat.sources);
  writer.write(group + "products", flat.products, 3);
  writer.write(group + "weights", flat.weights);
  writer.write(group + "factors", flat.factors);
}

std::vector<Model> read_models(const Communicator& world, const ModelFile& file) {
  std::vector<Model> models;
  world.together([&] {
    for (Index target = 0; target < size_of(file.columns().targets); ++target) {
      models.push_back(read_model(file, target));
    }
  });
  return models;
}

}  // namespace barynet::sigma_pi
