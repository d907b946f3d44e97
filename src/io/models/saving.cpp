#include "barynet/io/saving.hpp"

#include <fmt/format.h>

#include <set>

#include "barynet/io/model_stores.hpp"
#include "barynet/io/text.hpp"
#include "barynet/network/argument_checks.hpp"
#include "barynet/network/axis_map.hpp"
#include "saved_columns.hpp"

namespace barynet {
namespace {

void check_names(const std::vector<std::string>& names, Index count, std::string_view kind) {
  if (size_of(names) != count) {
    throw bad_input(fmt::format("the model has {}, but {} for them", counted(count, kind),
                                counted(size_of(names), "name")));
  }
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (name.empty() || name.find('\0') != std::string::npos || !seen.insert(name).second) {
      throw bad_input(
          fmt::format("each {} needs a name of its own, not {}", kind, in_quotes(name)));
    }
  }
}

/// As if the samples had come from a file of these columns.
void write_columns(ModelWriter& writer, Naming naming, std::vector<Column> inputs,
                   const std::vector<Column>& targets) {
  SampleColumns chosen;
  std::vector<Column> columns = std::move(inputs);
  const Index first_target = size_of(columns);
  columns.insert(columns.end(), targets.begin(), targets.end());
  for (Index j = 0; j < size_of(columns); ++j) {
    const bool is_input = j < first_target;
    (is_input ? chosen.inputs : chosen.targets).push_back(j);
    (is_input ? chosen.input_names : chosen.target_names).push_back(columns[j].name);
    if (naming == Naming::automatic) {
      columns[j].role = is_input ? Column::Role::point : Column::Role::value;
    }
  }
  writer.write_columns(SavedColumns("", naming, false, columns), chosen, {});
}

std::vector<Column> numeric_columns(const std::vector<std::string>& names) {
  std::vector<Column> columns;
  for (const std::string& name : names) columns.push_back({name});
  return columns;
}

Column table_column(const sigma_pi::Column& column, const std::string& automatic_name) {
  return {column.name.empty() ? automatic_name : column.name,
          column.is_text() ? Column::Kind::text : Column::Kind::number};
}

RunRecord library_record() { return {{{"version", std::string(BARYNET_VERSION)}}, {}}; }

std::unique_ptr<ModelFile> open_model(const Communicator& world, const std::string& path,
                                      Method method) {
  auto file = ModelFile::open(world, path);
  if (file->method() == method) return file;
  throw bad_input(fmt::format("{} holds a {} model, not a {} one", path,
                              methods().name_of(file->method()), methods().name_of(method)));
}

}  // namespace

void save_model(const Ranks& communicator, const std::string& path, const Trained& trained,
                const SaveOptions& options) {
  const Communicator world(communicator);
  check_trained(world, trained);
  const Index dimension = trained.box.dimension();
  const ColumnFacts own = named_columns(trained.options, dimension, trained.targets);
  const auto inputs = options.inputs.empty() ? own.inputs : options.inputs;
  const auto targets = options.targets.empty() ? own.targets : options.targets;
  const bool named = !options.inputs.empty() || inputs != automatic_input_names(dimension);
  ModelOptions recorded = trained.options;
  world.together([&] {
    check_names(inputs, dimension, "input");
    check_names(targets, trained.targets, "target");
    AxisMap::rename(recorded, inputs, targets);
  });
  ModelWriter writer(world, {path, options.overwrite, {}}, Method::simplex);
  write_columns(writer, named ? Naming::header : Naming::automatic, numeric_columns(inputs),
                numeric_columns(targets));
  write_network(writer, trained, recorded);
  writer.commit(library_record());
}

LoadedModel load_model(const Ranks& communicator, const std::string& path) {
  const Communicator world(communicator);
  const auto file = open_model(world, path, Method::simplex);
  return {read_network(world, *file).trained, file->columns().input_names,
          file->columns().target_names};
}

void save_sigma_pi_models(const Ranks& communicator, const std::string& path,
                          std::span<const sigma_pi::Model> models, bool overwrite) {
  const Communicator world(communicator);
  world.together([&] {
    if (models.empty() || models[0].inputs.empty()) throw bad_input("there is no model to save");
    for (const sigma_pi::Model& model : models) {
      sigma_pi::check_consistency(model);
      if (model.inputs != models[0].inputs) throw bad_input("the models differ in their inputs");
    }
  });
  const std::vector<sigma_pi::Column>& given = models[0].inputs;
  std::vector<Column> inputs;
  std::vector<Column> targets;
  for (Index j = 0; const std::string& name : automatic_input_names(size_of(given))) {
    inputs.push_back(table_column(given[j++], name));
  }
  for (Index k = 0; const std::string& name : automatic_target_names(size_of(models))) {
    targets.push_back(table_column(models[k++].target, name));
  }
  ModelWriter writer(world, {path, overwrite, {}}, Method::sigma_pi);
  write_columns(writer, given[0].name.empty() ? Naming::automatic : Naming::header, inputs,
                targets);
  for (Index k = 0; k < size_of(models); ++k) sigma_pi::write_model(writer, k, models[k]);
  writer.commit(library_record());
}

std::vector<sigma_pi::Model> load_sigma_pi_models(const Ranks& communicator,
                                                  const std::string& path) {
  const Communicator world(communicator);
  return sigma_pi::read_models(world, *open_model(world, path, Method::sigma_pi));
}

}  // namespace barynet
