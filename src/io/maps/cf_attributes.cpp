#include "cf_attributes.hpp"

#include <fmt/format.h>
#include <netcdf.h>

#include <algorithm>
#include <array>

#include "barynet/io/text.hpp"

namespace barynet {
namespace {

using Part = MapField::Part;
using Words = std::initializer_list<std::string_view>;

bool starts_with_any(const std::string& name, Words starts) {
  const std::string lower = lowercase(name);
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return lower.starts_with(start); });
}

/// Whether an attribute is about the stored numbers or the old grid, rather than the quantity.
bool lapses_in_variable(const std::string& name) {
  return starts_with_any(name, {"_",
                                "missing_value",
                                "scale_factor",
                                "add_offset",
                                "valid_",
                                "actual_range",
                                "flag_",
                                "least_significant_digit",
                                "coordinates",
                                "grid_",
                                "cell_measures",
                                "bounds",
                                "mesh",
                                "location",
                                "ancillary_variables",
                                "associated_files",
                                "cdi_",
                                "grib_",
                                "number_of_grid_in_reference",
                                "stagger",
                                "memoryorder"});
}

bool lapses_in_file(const std::string& name) {
  return starts_with_any(name, {"_",
                                "conventions",
                                "history",
                                "barynet_",
                                "featuretype",
                                "cdm_data_type",
                                "grid",
                                "geospatial_",
                                "nominal_resolution",
                                "spatial_resolution",
                                "node_offset",
                                "gmt_",
                                "gdal",
                                "westernmost",
                                "easternmost",
                                "southernmost",
                                "northernmost",
                                "external_variables",
                                "tracking_id",
                                "uuid",
                                "coordinates",
                                "cdi",
                                "cdo",
                                "nco"});
}

std::string input_units(const MapContents& contents, Index input) {
  const MapLayout& layout = contents.layout;
  const bool is_flat = input == layout.plane.east || input == layout.plane.north;
  if (is_date(layout, input)) return "seconds since 1970-01-01 00:00:00";
  if (is_flat && (layout.plane.is_sphere || (contents.crs && contents.crs->is_geographic)))
    return input == layout.plane.east ? "degrees_east" : "degrees_north";
  const NetcdfVariable* source = input_variable(layout, input);
  const std::string own = source != nullptr ? source->text("units") : "";
  return own.empty() && is_flat && contents.crs ? contents.crs->units : own;
}

std::string gradient_units(const MapContents& contents, const MapField& field) {
  const std::string above = field.source != nullptr ? field.source->text("units") : "";
  std::string below = input_units(contents, field.input);
  if (is_date(contents.layout, field.input)) below = "s";
  if (starts_with_any(below, {"degree"})) below = "degree";
  if (above.empty() || below.empty() || below.find(" since ") != std::string::npos) return "";
  return fmt::format("({})/({})", above, below);
}

}  // namespace

void describe_input(NetcdfOutput& output, int variable, const MapContents& contents, Index input,
                    bool is_axis) {
  const auto set = [&](const char* name, const std::string& text) {
    output.set_text(variable, name, text);
  };
  const MapLayout& layout = contents.layout;
  if (const NetcdfVariable* source = input_variable(layout, input)) {
    for (const char* name : {"standard_name", "long_name", "positive", "calendar"})
      output.copy_attribute(*source, name, variable);
    if (is_axis) output.copy_attribute(*source, "axis", variable);
  }
  const std::string units = input_units(contents, input);
  set("units", units);
  if (is_date(layout, input)) {
    set("standard_name", "time");
    set("calendar", "proleptic_gregorian");
    if (is_axis) set("axis", "T");
    return;
  }
  const bool is_east = input == layout.plane.east;
  if (layout.plane.north < 0 || (!is_east && input != layout.plane.north)) return;
  if (units == "degrees_east" || units == "degrees_north") {
    set("standard_name", is_east ? "longitude" : "latitude");
  } else if (contents.crs) {
    set("standard_name", is_east ? "projection_x_coordinate" : "projection_y_coordinate");
  }
  if (is_axis) set("axis", is_east ? "X" : "Y");
}

void describe_field(NetcdfOutput& output, int variable, const MapContents& contents,
                    const MapField& field) {
  const auto set = [&](const char* name, const std::string& text) {
    output.set_text(variable, name, text);
  };
  const std::string target = field.source != nullptr
                                 ? field.source->name
                                 : contents.layout.result.targets[field.first_target];
  if (field.part == Part::value && field.source != nullptr) {
    for (const std::string& name : field.source->attribute_names()) {
      if (!lapses_in_variable(name)) output.copy_attribute(*field.source, name, variable);
    }
  } else if (field.part == Part::value) {
    set("long_name", target);
  } else if (field.part == Part::interval) {
    set("long_name", "half-width of the 90% interval of " + target);
    if (field.source != nullptr) output.copy_attribute(*field.source, "units", variable);
  } else if (field.part == Part::gradient) {
    set("long_name",
        fmt::format("gradient of {} along {}", target, contents.layout.result.inputs[field.input]));
    set("units", gradient_units(contents, field));
  } else if (field.part == Part::bound) {
    set("long_name", "error bound for a unit second derivative");
    if (contents.layout.plane.is_sphere) set("units", "km2");
  } else {
    constexpr std::array<signed char, 4> flags{0, 1, 2, 3};
    set("long_name", "worst status of any target and step");
    output.check(nc_put_att_schar(output.id(), variable, "flag_values", NC_BYTE, flags.size(),
                                  flags.data()));
    set("flag_meanings", "inside outside missing_coordinate hole");
  }
}

std::string add_grid_mapping(NetcdfOutput& output, const Crs& crs) {
  std::string name = output.claim("crs", "_map");
  const int variable = output.add_variable(name, NC_INT, {});
  if (crs.is_geographic) output.set_text(variable, "grid_mapping_name", "latitude_longitude");
  output.set_text(variable, "crs_wkt", crs.wkt);
  output.set_text(variable, "spatial_ref", crs.wkt);  // Where GMT and older GDALs look.
  output.check(nc_put_var_int(output.id(), variable, &crs.code));
  return name;
}

void describe_file(NetcdfOutput& output, const MapLayout& layout, const RunRecord& run) {
  const auto recorded = [&](const char* name) {
    const auto found = run.attributes.find(name);
    return found != run.attributes.end() ? std::get<std::string>(found->second) : "";
  };
  output.set_text(NC_GLOBAL, "Conventions", "CF-1.8");
  std::string history = recorded("command_line");
  if (layout.samples != nullptr && layout.samples->origin() != nullptr) {
    const NetcdfVariable file = layout.samples->origin()->file->root();
    for (const std::string& name : file.attribute_names()) {
      if (!lapses_in_file(name)) output.copy_attribute(file, name, NC_GLOBAL);
    }
    if (const std::string older = file.text("history"); !older.empty()) history += "\n" + older;
  }
  output.set_text(NC_GLOBAL, "history", history);
  output.set_text(NC_GLOBAL, "barynet_version", recorded("version"));
  output.set_text(NC_GLOBAL, "barynet_deck", recorded("deck"));
}

}  // namespace barynet
