#include <fmt/format.h>

#include "map_file.hpp"
#include "netcdf/variable_reader.hpp"

namespace barynet {
namespace {

using Part = MapField::Part;

/// The target, with those after it that are the other steps of its variable.
MapField value_field(const MapLayout& layout, Index target) {
  MapField field{Part::value, layout.result.targets[target], target};
  const std::vector<Index>& columns = layout.sample_columns.targets;
  if (layout.samples == nullptr || layout.samples->origin() == nullptr) return field;
  const NetcdfOrigin& origin = *layout.samples->origin();
  const NetcdfVariable* variable = origin.variables[columns[target]];
  const Index steps = count_points(origin.other_axes(*variable));
  for (Index k = 1; k < steps; ++k) {
    if (target + k >= size_of(columns) || columns[target + k] != columns[target] + k ||
        origin.variables[columns[target + k]] != variable) {
      return field;
    }
  }
  field.name = layout.samples->columns()[columns[target]].source;
  field.steps = steps;
  field.source = variable;
  field.is_single = origin.file->decoding(*variable, {}).gives_singles();
  return field;
}

}  // namespace

void Crs::require_geographic() const {
  if (is_geographic) return;
  throw bad_input(fmt::format(
      "--crs: EPSG:{} is a projection, but the map's axes are longitude and latitude. The option "
      "names the queries' system, and moves no point",
      code));
}

bool has_interleaved_steps(const Table& table, std::span<const Index> columns) {
  const NetcdfOrigin& origin = *table.origin();
  return std::ranges::any_of(columns, [&](Index j) {
    const std::vector<NetcdfAxis> others = origin.other_axes(*origin.variables[j]);
    return !others.empty() && others.back().id != origin.variables[j]->axes[others.size() - 1].id;
  });
}

const NetcdfVariable* variable_of(const Table* table, Index column) {
  return table != nullptr && table->origin() != nullptr ? table->origin()->variables[column]
                                                        : nullptr;
}

const NetcdfVariable* input_variable(const MapLayout& layout, Index input) {
  if (layout.samples == nullptr) return nullptr;
  return variable_of(layout.samples, layout.sample_columns.inputs[input]);
}

bool is_date(const MapLayout& layout, Index input) {
  const auto has_date = [&](const Table* table, const std::vector<Index>& columns) {
    return table != nullptr && table->columns()[columns[input]].kind == Column::Kind::time;
  };
  return has_date(layout.samples, layout.sample_columns.inputs) ||
         has_date(layout.queries, layout.query_inputs);
}

std::vector<MapField> map_fields(const MapLayout& layout) {
  const ResultLayout& result = layout.result;
  std::vector<MapField> fields;
  for (Index target = 0; target < size_of(result.targets);) {
    const MapField value = fields.emplace_back(value_field(layout, target));
    const auto add_companion = [&](Part part, const std::string& suffix, Index input) {
      MapField& companion = fields.emplace_back(value);
      companion.part = part;
      companion.name += suffix;
      companion.input = input;
    };
    if (result.extras.interval) add_companion(Part::interval, "_interval", 0);
    for (Index j = 0; j < size_of(result.inputs) && result.extras.gradients; ++j)
      add_companion(Part::gradient, "_gradient_" + result.inputs[j], j);
    target += value.steps;
  }
  if (result.status) fields.push_back({.part = Part::status, .name = "status", .is_single = true});
  if (result.bound) fields.push_back({Part::bound, "bound"});
  if (layout.queries != nullptr && layout.queries->origin() == nullptr) {
    for (Index j = 0; j < size_of(result.inputs); ++j)
      fields.push_back({.part = Part::point, .name = result.inputs[j], .input = j});
  }
  return fields;
}

}  // namespace barynet
