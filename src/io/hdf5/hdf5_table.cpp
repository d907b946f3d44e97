#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>

#include "barynet/io/columns.hpp"
#include "barynet/io/hdf5.hpp"
#include "barynet/io/limits.hpp"
#include "barynet/io/text.hpp"
#include "table_formats.hpp"

namespace barynet {
namespace {

constexpr std::string_view transposed_hint = "store one row per point";

class Hdf5Table final : public Table {
 public:
  explicit Hdf5Table(const Location& location)
      : Table(location.file + (location.group.empty() ? "" : ":" + location.group)),
        file_(Hdf5File::open(location.file)),
        group_(std::filesystem::path("/") / location.group) {
    if (!file_.has_group(group_)) {
      const std::string group = std::exchange(group_, "/");
      throw bad_input(
          fmt::format("{} has no group {}; it has {}", location.file, group, contents()));
    }
    if (!add_dataset("points", Column::Role::point).empty()) {
      set_naming(Naming::automatic);
      add_dataset("values", Column::Role::value);
      return;
    }
    set_naming(Naming::datasets);
    for (const std::string& path : file_.objects(group_)) {
      if (path.find('/') != std::string::npos) continue;
      const auto dataset = file_.dataset(group_ / path);
      if (dataset && dataset->is_numeric() && dataset->rows() > 0 && dataset->width() == 1) {
        add_dataset(path, Column::Role::none);
      }
    }
  }

  [[nodiscard]] std::vector<Index> find(const std::string& name) override {
    std::vector<Index> found = add_dataset(name, Column::Role::none);
    return found.empty() ? Table::find(name) : found;
  }

  [[nodiscard]] std::string contents() const override {
    std::vector<std::string> found;
    for (const std::string& object : file_.objects(group_)) {
      const std::string path = group_ / object;
      if (path.starts_with("/run/")) continue;
      if (const auto dataset = file_.dataset(path)) {
        found.push_back(fmt::format("{} ({})", path, dataset->shape_text()));
      }
    }
    return found.empty() ? "no datasets" : "the datasets " + listed(found);
  }

  [[nodiscard]] Index count_rows(std::span<const Index> columns) const override {
    const Source& first = source_of(columns[0]);
    for (const Index j : columns) {
      const Source& other = source_of(j);
      if (other.dataset.rows() == first.dataset.rows()) continue;
      throw bad_input(fmt::format("{}: the rows differ, since {} is {} and {} is {}: {}", name(),
                                  first.path, first.dataset.shape_text(), other.path,
                                  other.dataset.shape_text(), transposed_hint));
    }
    return first.dataset.rows();
  }

  [[nodiscard]] Matrix read_numbers(std::span<const Index> columns, Rows rows) const override {
    Matrix numbers(rows.count, size_of(columns));
    if (columns.empty()) return numbers;
    const Source& first = source_of(columns[0]);
    if (std::ranges::equal(columns, first.columns)) {
      first.dataset.read(rows, ElementType::real(), numbers.data());
    } else {
      for (const Source& source : sources_) scatter(source, columns, rows, numbers);
    }
    const auto flat = numbers.flat();
    const auto infinite = std::ranges::find_if(flat, [](double x) { return std::isinf(x); });
    if (infinite != flat.end()) {
      const auto [i, j] = std::div(infinite - flat.begin(), numbers.columns());
      throw bad_input(fmt::format("{}, dataset {}, row {}: {} is not a finite number", name(),
                                  source_of(columns[j]).path, rows.first + i * rows.stride + 1,
                                  *infinite));
    }
    return numbers;
  }

  [[nodiscard]] TextCells read_text(std::span<const Index> columns, Rows rows) const override {
    TextCells text(size_of(columns));
    const Matrix numbers = read_numbers(columns, rows);
    for (const double x : numbers.flat()) text.push_back(std::isnan(x) ? "" : fmt::to_string(x));
    return text;
  }

 private:
  struct Source {
    std::string path;
    Hdf5Dataset dataset;
    std::vector<Index> columns;
  };

  [[nodiscard]] const Source& source_of(Index column) const { return sources_[owners_[column]]; }

  [[nodiscard]] std::vector<std::string> column_names(const Source& source,
                                                      Column::Role role) const {
    const Index width = source.dataset.width();
    std::vector<std::string> stored = file_.text_attribute(source.path, "columns");
    if (size_of(stored) == width) return stored;
    if (role == Column::Role::point) return automatic_input_names(width);
    if (role == Column::Role::value) return automatic_target_names(width);
    return automatic_target_names(width, std::filesystem::path(source.path).filename());
  }

  // Returns its columns, or none if there is no such dataset.
  std::vector<Index> add_dataset(const std::string& relative_path, Column::Role role) {
    const std::string path = (group_ / relative_path).lexically_normal();
    const auto known = std::ranges::find(sources_, path, &Source::path);
    if (known != sources_.end()) return known->columns;
    std::optional<Hdf5Dataset> dataset = file_.dataset(path);
    if (!dataset) return {};

    const std::string what = fmt::format("{}: {} ({})", name(), path, dataset->shape_text());
    if (!dataset->is_numeric() || dataset->shape().empty() || dataset->width() == 0) {
      throw bad_input(what + " does not hold rows of numbers");
    }
    if (dataset->width() > max_columns) {
      throw bad_input(
          fmt::format("{} passes the limit of {} columns: {}", what, max_columns, transposed_hint));
    }
    if (dataset->rows() > max_rows) {
      throw bad_input(fmt::format("{} passes the limit of {} rows", what, max_rows));
    }
    Source& source = sources_.emplace_back(Source{path, std::move(*dataset), {}});
    for (std::string& column_name : column_names(source, role)) {
      source.columns.push_back(size_of(owners_));
      owners_.push_back(size_of(sources_) - 1);
      add_column({std::move(column_name), Column::Kind::number, role});
    }
    return source.columns;
  }

  // Fills the columns of `numbers` that come from one dataset.
  void scatter(const Source& source, std::span<const Index> columns, Rows rows,
               Matrix& numbers) const {
    std::vector<Index> places;
    for (Index k = 0; k < size_of(columns); ++k) {
      if (&source_of(columns[k]) == &source) places.push_back(k);
    }
    if (places.empty()) return;
    const Index step = 1 + (Index{1} << 18) / source.dataset.width();
    Matrix block(std::min(step, rows.count), source.dataset.width());
    for (Index done = 0; done < rows.count; done += step) {
      const Rows part{rows.first + done * rows.stride, std::min(step, rows.count - done),
                      rows.stride};
      source.dataset.read(part, ElementType::real(), block.data());
      for (Index i = 0; i < part.count; ++i) {
        for (const Index k : places)
          numbers(done + i, k) = block(i, columns[k] - source.columns[0]);
      }
    }
  }

  Hdf5File file_;
  std::filesystem::path group_;
  std::vector<Source> sources_;
  std::vector<Index> owners_;  // Each column's source.
};

}  // namespace

std::unique_ptr<Table> open_hdf5_table(const Location& location) {
  return std::make_unique<Hdf5Table>(location);
}

}  // namespace barynet
