#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>

#include "barynet/io/columns.hpp"
#include "barynet/io/limits.hpp"
#include "barynet/io/text.hpp"
#include "layout.hpp"
#include "table_formats.hpp"
#include "text_variable.hpp"
#include "variable_reader.hpp"

namespace barynet {
namespace {

bool holds_directions(const NetcdfVariable& variable) {
  const std::string names =
      lowercase(variable.text("standard_name") + " " + variable.text("long_name"));
  const std::string units = lowercase(variable.text("units"));
  const std::array degrees{"deg",          "degree",      "degrees",     "degree_true",
                           "degrees_true", "degree true", "degrees true"};
  // A "directional spread" is a width.
  return names.find("direction") != std::string::npos &&
         names.find("directional") == std::string::npos && std::ranges::count(degrees, units) > 0;
}

class NetcdfTable final : public Table {
 public:
  NetcdfTable(const Location& location, std::vector<double> more_missing)
      : Table(location.text()), file_(location), more_missing_(std::move(more_missing)) {
    set_naming(Naming::variables);
  }

  void arrange(const ColumnWishes& wishes) override {
    clear_columns();
    sources_.clear();
    owners_.clear();
    origin_.variables.clear();
    const NetcdfLayout layout = choose_layout(file_, wishes);
    origin_.row_axes = layout.row_axes;
    if (count_points(origin_.row_axes) > max_rows) {
      throw bad_input(fmt::format("{} passes the limit of {} rows", name(), max_rows));
    }
    for (const NamedVariable& input : layout.inputs) add_variable(input, Column::Role::point);
    if (layout.inputs.empty()) return;
    for (const NamedVariable& target : layout.targets) {
      const bool fits = spans_rows(*target.variable);
      if (wishes.is_queries) {
        const bool is_truth = fits && target.variable->is_numeric() && width(*target.variable) == 1;
        if (is_truth) add_variable(target, Column::Role::value);
      } else if (fits) {
        add_variable(target, Column::Role::value);
      } else {
        throw fault(*target.variable, "lacks an axis of the inputs");
      }
    }
  }

  [[nodiscard]] std::vector<Index> find(const std::string& name) override {
    const NetcdfVariable* variable = file_.find(name);
    for (const Source& source : sources_) {
      if (&source.reader.variable() == variable) return source.columns;
    }
    std::vector<Index> found = Table::find(name);
    // Any other variable on the rows' axes can join, as weights or groups.
    if (!found.empty() || variable == nullptr || sources_.empty()) return found;
    if (variable->is_numeric() && width(*variable) == 1) {
      return add_variable({variable->name, variable}, Column::Role::none);
    }
    if (labels_rows(*variable, origin_.row_axes)) {
      found.push_back(size_of(owners_));
      origin_.variables.push_back(variable);
      owners_.push_back(-1);
      add_column({variable->name, Column::Kind::text, Column::Role::none, variable->name});
    }
    return found;
  }

  [[nodiscard]] std::string contents() const override {
    std::vector<std::string> found;
    for (const NetcdfVariable& variable : file_.variables())
      found.push_back(variable.description());
    return found.empty() ? "no variables" : "the variables " + listed(found);
  }

  [[nodiscard]] std::vector<std::string> catalogue() const override {
    std::vector<std::string> lines;
    for (const NetcdfVariable& variable : file_.variables()) {
      std::string& line = lines.emplace_back(variable.description());
      if (!variable.is_numeric()) line += ", not numbers";
      for (const char* attribute : {"long_name", "units"}) {
        if (const std::string text = variable.text(attribute); !text.empty()) line += ", " + text;
      }
    }
    return lines;
  }

  [[nodiscard]] bool is_grid(Index inputs) const override {
    return inputs > 1 && size_of(origin_.row_axes) == inputs;
  }

  [[nodiscard]] bool is_direction(Index column) const override {
    return holds_directions(*origin_.variables[column]);
  }

  [[nodiscard]] Heading heading(Index column) const override {
    return heading_of(*origin_.variables[column]);
  }

  [[nodiscard]] const NetcdfOrigin* origin() const override { return &origin_; }

  [[nodiscard]] Index count_rows(std::span<const Index> /*columns*/) const override {
    return count_points(origin_.row_axes);
  }

  [[nodiscard]] Matrix read_numbers(std::span<const Index> columns, Rows rows) const override {
    Matrix numbers(rows.count, size_of(columns));
    if (!read_into(columns, rows, numbers.data(), numbers.columns(), 1))
      require_finite(columns, rows, numbers);
    return numbers;
  }

  void read_steps(std::span<const Index> columns, Rows rows, Matrix& steps) const override {
    steps.reshape(size_of(columns), rows.count);
    if (rows.stride != 1 || !read_into(columns, rows, steps.data(), 1, rows.count))
      Table::read_steps(columns, rows, steps);
  }

  [[nodiscard]] TextCells read_text(std::span<const Index> columns, Rows rows) const override {
    std::vector<TextCells> parts;
    for (const Index& j : columns) {
      parts.push_back(owners_[j] < 0
                          ? read_texts(file_, *origin_.variables[j], origin_.row_axes, rows)
                          : Table::read_text({&j, 1}, rows));
    }
    TextCells cells(size_of(columns));
    for (Index i = 0; i < rows.count; ++i) {
      for (const TextCells& part : parts) cells.push_back(part(i, 0));
    }
    return cells;
  }

 private:
  struct Source {
    VariableReader reader;
    std::vector<Index> columns;
  };

  [[nodiscard]] Error fault(const NetcdfVariable& variable, std::string_view problem) const {
    return bad_input(fmt::format("{}: {} {}", name(), variable.description(), problem));
  }

  /// False if some value is infinite.
  [[nodiscard]] bool read_into(std::span<const Index> columns, Rows rows, double* into,
                               Index row_step, Index column_step) const {
    bool finite = true;
    // Each run of a variable's columns is read in one pass.
    for (Index k = 0, count = 1; k < size_of(columns) && rows.count > 0; k += count) {
      if (owners_[columns[k]] < 0)
        throw fault(*origin_.variables[columns[k]], "does not hold numbers");
      const Source& source = sources_[owners_[columns[k]]];
      const auto runs_on = [&](Index next) {
        return next < size_of(columns) && columns[next] == columns[next - 1] + 1 &&
               columns[next] <= source.columns.back();
      };
      for (count = 1; runs_on(k + count);) ++count;
      finite &= source.reader.read(rows, {into + k * column_step, row_step,
                                          columns[k] - source.columns[0], count, column_step});
    }
    return finite;
  }

  [[nodiscard]] bool spans_rows(const NetcdfVariable& variable) const {
    return std::ranges::all_of(origin_.row_axes,
                               [&](const NetcdfAxis& axis) { return variable.has_axis(axis.id); });
  }

  [[nodiscard]] Index width(const NetcdfVariable& variable) const {
    return count_points(origin_.other_axes(variable));
  }

  std::vector<Index> add_variable(const NamedVariable& named, Column::Role role) {
    const NetcdfVariable& variable = *named.variable;
    const Index count = width(variable);
    if (!variable.is_numeric()) throw fault(variable, "does not hold numbers");
    if (count == 0) throw fault(variable, "has no values");
    if (count > max_columns) {
      throw fault(variable, fmt::format("passes the limit of {} columns: name more of its "
                                        "coordinates with --inputs",
                                        max_columns));
    }
    for (const NetcdfAxis& axis : variable.axes) {
      if (std::ranges::count(variable.axes, axis.id, &NetcdfAxis::id) > 1) {
        throw fault(variable, "has one axis twice");
      }
    }
    const auto time = role == Column::Role::point
                          ? parse_time_units(variable.text("units"), variable.text("calendar"))
                          : std::nullopt;
    Source& source = sources_.emplace_back(
        Source{VariableReader(file_, variable, origin_.row_axes, more_missing_, time), {}});
    for (std::string& column_name : automatic_target_names(count, named.name)) {
      source.columns.push_back(size_of(owners_));
      owners_.push_back(size_of(sources_) - 1);
      origin_.variables.push_back(&variable);
      add_column({std::move(column_name), time ? Column::Kind::time : Column::Kind::number, role,
                  named.name});
    }
    return source.columns;
  }

  NetcdfFile file_;
  std::vector<double> more_missing_;
  NetcdfOrigin origin_{&file_};
  std::deque<Source> sources_;
  std::vector<Index> owners_;  // Each column's source, or -1 for text.
};

}  // namespace

std::unique_ptr<Table> open_netcdf_table(const Location& location,
                                         std::vector<double> more_missing) {
  return std::make_unique<NetcdfTable>(location, std::move(more_missing));
}

}  // namespace barynet
