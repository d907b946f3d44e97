#include <fmt/format.h>
#include <netcdf.h>

#include <algorithm>
#include <array>

#include "barynet/io/text.hpp"
#include "cf_attributes.hpp"
#include "esmf_weights.hpp"
#include "netcdf/layout.hpp"
#include "netcdf/text_variable.hpp"
#include "netcdf/variable_reader.hpp"
#include "netcdf_copier.hpp"

namespace barynet {
namespace {

using Part = MapField::Part;

/// A chunk of this many numbers fits a reader's usual cache.
constexpr Index most_chunk_numbers = Index{1} << 19;
/// Smaller chunks would cost more to find than to read.
constexpr Index least_chunk_numbers = Index{1} << 10;

class NetcdfMap final : public MapFile {
 public:
  explicit NetcdfMap(const MapContents& contents)
      : contents_(contents), layout_(contents.layout), output_(contents.path, contents.name) {
    if (layout_.result.extras.weights) reserve_esmf_names(output_);
    // The steps' axes keep their names, where the queries' would clash with them.
    if (const NetcdfOrigin* origin =
            layout_.samples != nullptr ? layout_.samples->origin() : nullptr)
      from_samples_.emplace(*origin, origin->row_axes, output_, "_samples");
    for (const MapField& field : contents.fields) add_step_axes(field);
    if (layout_.queries == nullptr) {
      add_grid();
    } else if (const NetcdfOrigin* origin = layout_.queries->origin()) {
      copy_grid(*origin);
    } else {
      add_list();
    }
    choose_mapping();
    add_fields();
    // Bounds come last, since GMT takes a file's first array for its map.
    if (from_queries_) from_queries_->finish();
    if (from_samples_) from_samples_->finish(names_);
  }

  void write(Index field, Index first_step, Index first_row, MatrixView steps) override {
    Variable& variable = variables_[field];
    const Index queries = layout_.result.queries;
    // GMT shows this range. A series would pay for it at every step.
    if (contents_.fields[field].steps == 1 && contents_.fields[field].part == Part::value) {
      auto [least, most] = variable.range;
      for (const double x : steps.flat()) {
        least = x < least ? x : least;
        most = x > most ? x : most;
      }
      variable.range = {least, most};
    }
    if (steps.columns() == queries) return put(variable, first_step * queries, steps.flat());
    for (Index k = 0; k < steps.rows(); ++k)
      put(variable, (first_step + k) * queries + first_row, steps.row(k));
  }

  void close(const RunRecord& run, const WeightList* weights) override {
    for (const Variable& variable : variables_) {
      if (variable.range[0] > variable.range[1]) continue;
      output_.check(nc_put_att_double(output_.id(), variable.id, "actual_range",
                                      variable.is_single ? NC_FLOAT : NC_DOUBLE, 2,
                                      variable.range.data()));
    }
    describe_file(output_, layout_, run);
    if (weights != nullptr) write_esmf_weights(output_, layout_, query_axes_, *weights);
    output_.close();
  }

 private:
  struct Variable {
    int id = 0;
    bool is_single = false;
    std::vector<NetcdfAxis> axes;  // With the output's numbers.
    std::vector<std::string> coordinates{};
    std::array<double, 2> range{infinity, -infinity};
  };

  void add_step_axes(const MapField& field) {
    Variable& variable = variables_.emplace_back(Variable{0, field.is_single, {}});
    if (field.source == nullptr || !from_samples_) return;
    for (NetcdfAxis axis : layout_.samples->origin()->other_axes(*field.source)) {
      axis.id = from_samples_->axis(axis);
      variable.axes.push_back(axis);
    }
    for (const std::string& name : split(field.source->text("coordinates"), ' '))
      variable.coordinates.push_back(from_samples_->variable(name));
  }

  [[nodiscard]] std::string input_name(Index input) const {
    const MapPlane& plane = layout_.plane;
    if (plane.is_sphere && input == plane.east) return "lon";
    return plane.is_sphere && input == plane.north ? "lat" : layout_.result.inputs[input];
  }

  void add_grid() {
    for (const MapAxis& axis : layout_.grid) {
      const std::string name = output_.claim(input_name(axis.input), "_query");
      const Index length = size_of(axis.coordinates);
      const int dimension = output_.add_axis(name, length);
      query_axes_.push_back({dimension, name, length});
      const int variable = output_.add_variable(name, NC_DOUBLE, {&dimension, 1});
      describe_input(output_, variable, contents_, axis.input, true);
      output_.check(nc_put_var_double(output_.id(), variable, axis.coordinates.data()));
    }
  }

  // With the coordinates that the file's own variables name, and any names of stations.
  void copy_grid(const NetcdfOrigin& origin) {
    NetcdfCopier& copier =
        from_queries_.emplace(origin, std::vector<NetcdfAxis>(), output_, "_query");
    for (const NetcdfAxis& axis : origin.row_axes)
      query_axes_.push_back({copier.axis(axis), axis.name, axis.length});
    const auto add = [&](const NetcdfVariable& variable) {
      const std::string name = copier.variable(variable);
      if (!variable.is_axis() && std::ranges::count(coordinates_, name) == 0)
        coordinates_.push_back(name);
    };
    for (const Index column : layout_.query_inputs) add(*origin.variables[column]);
    for (const NetcdfVariable& variable : origin.file->variables()) {
      if (labels_rows(variable, origin.row_axes) && origin.row_axes.size() == 1) add(variable);
      for (const std::string& name : split(variable.text("coordinates"), ' ')) {
        const NetcdfVariable* named = origin.file->find(name);
        if (named != nullptr && !named->axes.empty() && origin.other_axes(*named).empty())
          add(*named);
      }
    }
  }

  void add_list() {
    const std::string name = output_.claim("point", "_query");
    query_axes_.push_back(
        {output_.add_axis(name, layout_.result.queries), name, layout_.result.queries});
    for (Index f = 0; f < size_of(variables_); ++f) {
      const MapField& field = contents_.fields[f];
      if (field.part != Part::point) continue;
      define(variables_[f], coordinates_.emplace_back(output_.claim(field.name, "_query")),
             NC_DOUBLE);
      describe_input(output_, variables_[f].id, contents_, field.input, false);
    }
  }

  // The queries' file says how its grid is mapped. So does the samples', of its own axes.
  void choose_mapping() {
    const NetcdfOrigin* queries = layout_.queries != nullptr ? layout_.queries->origin() : nullptr;
    const NetcdfVariable* east = variable_of(
        layout_.queries, queries != nullptr ? layout_.query_inputs[layout_.plane.east] : 0);
    if (contents_.crs) {
      if (layout_.plane.is_sphere && (east == nullptr || east->axes.size() == 1))
        contents_.crs->require_geographic();
      mapping_ = add_grid_mapping(output_, *contents_.crs);
      return;
    }
    if (queries != nullptr && from_queries_) mapping_ = copy_mapping(*queries, *from_queries_);
    east = input_variable(layout_, layout_.plane.east);
    const bool in_own_axes =
        east != nullptr && !layout_.plane.is_sphere && heading_of(*east) == Heading::none;
    if (mapping_.empty() && in_own_axes && from_samples_)
      mapping_ = copy_mapping(*layout_.samples->origin(), *from_samples_);
  }

  static std::string copy_mapping(const NetcdfOrigin& origin, NetcdfCopier& copier) {
    for (const NetcdfVariable& variable : origin.file->variables()) {
      const auto has = [&](const NetcdfAxis& axis) { return variable.has_axis(axis.id); };
      if (!std::ranges::all_of(origin.row_axes, has)) continue;
      // The long form, "crs: x y", starts with the name too.
      const std::string text = variable.text("grid_mapping");
      if (std::string name = copier.variable(text.substr(0, text.find(':'))); !name.empty())
        return name;
    }
    return "";
  }

  void add_fields() {
    std::vector<std::string> names;
    for (const MapField& field : contents_.fields)
      names.push_back(field.part == Part::point ? "" : output_.claim(field.name, "_predicted"));
    for (Index f = 0; f < size_of(variables_); ++f) {
      const MapField& field = contents_.fields[f];
      if (field.part == Part::point) continue;
      Variable& variable = variables_[f];
      const int type = field.part == Part::status ? NC_BYTE
                       : field.is_single          ? NC_FLOAT
                                                  : NC_DOUBLE;
      define(variable, names[f], type);
      if (type != NC_BYTE)
        output_.check(
            nc_put_att_double(output_.id(), variable.id, "_FillValue", type, 1, &missing));
      describe_field(output_, variable.id, contents_, field);
      variable.coordinates.insert(variable.coordinates.begin(), coordinates_.begin(),
                                  coordinates_.end());
      set_names(variable, "coordinates", variable.coordinates);
      output_.set_text(variable.id, "grid_mapping", mapping_);
      if (field.part != Part::value) continue;
      names_[field.source] = names[f];
      if (layout_.result.extras.interval)
        set_names(variable, "ancillary_variables", {names[f + 1]});
    }
  }

  // Spaces part these names, so one that has a space cannot be among them.
  void set_names(const Variable& variable, const char* attribute, std::vector<std::string> names) {
    std::erase_if(names, [](const std::string& name) {
      return name.empty() || name.find(' ') != std::string::npos;
    });
    output_.set_text(variable.id, attribute, fmt::format("{}", fmt::join(names, " ")));
  }

  void define(Variable& variable, const std::string& name, int type) {
    const std::size_t step_axes = variable.axes.size();
    variable.axes.insert(variable.axes.end(), query_axes_.begin(), query_axes_.end());
    std::vector<int> dimensions;
    for (const NetcdfAxis& axis : variable.axes) dimensions.push_back(axis.id);
    variable.id = output_.add_variable(name, type, dimensions);
    if (std::ranges::none_of(variable.axes, &NetcdfAxis::is_unlimited)) return;
    // An unlimited axis needs chunks. These are runs of the array, in equal parts of each axis.
    std::vector<std::size_t> chunk(dimensions.size());
    Index numbers = 1;
    for (std::size_t k = chunk.size(); k-- > 0;) {
      const Index length = variable.axes[k].length;
      const Index room =
          std::max<Index>((k < step_axes ? least_chunk_numbers : most_chunk_numbers) / numbers, 1);
      const Index parts = (length + room - 1) / room;
      chunk[k] = (length + parts - 1) / parts;
      numbers *= length;
    }
    output_.check(nc_def_var_chunking(output_.id(), variable.id, NC_CHUNKED, chunk.data()));
    // Without a cache, numbers go straight to the file. The library takes 0 for its default.
    output_.check(nc_set_var_chunk_cache(output_.id(), variable.id, 1, 1, 1));
  }

  void put(const Variable& variable, Index first, std::span<const double> numbers) {
    for (const Slab& slab : slabs_of(variable.axes, first, size_of(numbers))) {
      const std::size_t* start = slab.start.data();
      if (variable.is_single) {
        singles_.resize(slab.size);
        std::copy_n(numbers.begin(), slab.size, singles_.begin());
      }
      output_.check(variable.is_single ? nc_put_vara_float(output_.id(), variable.id, start,
                                                           slab.count.data(), singles_.data())
                                       : nc_put_vara_double(output_.id(), variable.id, start,
                                                            slab.count.data(), numbers.data()));
      numbers = numbers.subspan(slab.size);
    }
  }

  const MapContents& contents_;
  const MapLayout& layout_;
  NetcdfOutput output_;
  std::optional<NetcdfCopier> from_samples_;
  std::optional<NetcdfCopier> from_queries_;
  std::vector<NetcdfAxis> query_axes_;
  std::vector<std::string> coordinates_;  // Those of the queries that are not axes.
  std::string mapping_;
  std::vector<Variable> variables_;  // One for each field.
  std::map<const NetcdfVariable*, std::string> names_;
  Buffer<float> singles_;
};

}  // namespace

std::unique_ptr<MapFile> create_netcdf_map(const MapContents& contents) {
  return std::make_unique<NetcdfMap>(contents);
}

}  // namespace barynet
