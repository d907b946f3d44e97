#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "barynet/io/columns.hpp"
#include "barynet/io/hdf5.hpp"
#include "barynet/io/limits.hpp"
#include "barynet/io/text.hpp"
#include "hdf5_storage.hpp"
#include "posix_file.hpp"
#include "table_formats.hpp"

namespace barynet {
namespace {

constexpr std::string_view transposed_hint = "store one row per point";

class Hdf5Table final : public Table {
 public:
  Hdf5Table(const Location& location, std::vector<double> more_missing)
      : Table(location.text()),
        file_(Hdf5File::open(location.file)),
        group_(std::filesystem::path("/") / location.group),
        is_matlab_(InputFile(location.file).head(6) == "MATLAB"),
        more_missing_(std::move(more_missing)) {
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
    if (holds_pandas_table(group_)) return;
    for (const std::string& path : file_.objects(group_)) {
      if (path.find('/') == std::string::npos && is_one_column(group_ / path)) {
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
      const std::filesystem::path path = group_ / object;
      if (holds_pandas_table(path.parent_path())) {
        return fmt::format("a pandas table in {}, which barynet does not read: save it with to_csv",
                           path.parent_path().string());
      }
      if (path.string().starts_with("/run/") || is_bookkeeping(path)) continue;
      if (const auto dataset = file_.dataset(path)) {
        found.push_back(fmt::format("{} ({})", path.string(), dataset->shape_text()));
      }
    }
    return found.empty() ? "no datasets" : "the datasets " + listed(found);
  }

  [[nodiscard]] Index count_rows(std::span<const Index> columns) const override {
    const Source& first = source_of(columns[0]);
    for (const Index j : columns) {
      const Source& other = source_of(j);
      if (other.rows() == first.rows()) continue;
      throw bad_input(fmt::format("{}: the rows differ, since {} is {} and {} is {}: {}", name(),
                                  first.path, first.dataset.shape_text(), other.path,
                                  other.dataset.shape_text(), transposed_hint));
    }
    return first.rows();
  }

  [[nodiscard]] Matrix read_numbers(std::span<const Index> columns, Rows rows) const override {
    Matrix numbers(rows.count, size_of(columns));
    if (columns.empty()) return numbers;
    const Source& first = source_of(columns[0]);
    if (std::ranges::equal(columns, first.columns) && !first.transposed) {
      first.read(rows, numbers.data());
    } else {
      for (const Source& source : sources_) scatter(source, columns, rows, numbers);
    }
    require_finite(columns, rows, numbers);
    return numbers;
  }

 private:
  struct Source {
    std::string path;
    Hdf5Dataset dataset;
    bool transposed;  // Whether rows run along the second axis.
    Decoding decoding;
    std::vector<Index> columns{};
    mutable bool is_checked = false;

    [[nodiscard]] Index rows() const { return transposed ? dataset.width() : dataset.rows(); }
    [[nodiscard]] Index width() const { return transposed ? dataset.rows() : dataset.width(); }

    // In the dataset's own order. Only a dataset that is used must be complete.
    void read(Rows wanted, double* numbers) const {
      if (!is_checked) require_written(dataset, decoding);
      is_checked = true;
      if (transposed) {
        dataset.read_across(wanted, ElementType::real(), numbers);
      } else {
        dataset.read(wanted, ElementType::real(), numbers);
      }
      decoding.apply(std::span(numbers, wanted.count * width()));
    }
  };

  [[nodiscard]] std::string first_text(const std::string& path, const std::string& name) const {
    const std::vector<std::string> texts = file_.text_attribute(path, name);
    return texts.empty() ? "" : texts[0];
  }

  [[nodiscard]] bool holds_pandas_table(const std::string& group) const {
    return !first_text(group, "pandas_type").empty();
  }

  // Numbers that are no data: netCDF's stand-in for a dimension, or MATLAB's text, cells and [].
  [[nodiscard]] bool is_bookkeeping(const std::string& path) const {
    return first_text(path, "NAME").starts_with("This is a netCDF dimension but not") ||
           (is_matlab_ && (path.starts_with("/#") || first_text(path, "MATLAB_class") == "char" ||
                           !file_.integer_attribute(path, "MATLAB_empty").empty() ||
                           !file_.integer_attribute(path, "MATLAB_object_decode").empty()));
  }

  // MATLAB stores a matrix with its axes reversed. A vector is a column either way.
  [[nodiscard]] bool is_transposed(const Hdf5Dataset& dataset) const {
    return is_matlab_ && dataset.shape().size() == 2 && dataset.width() > 1;
  }

  [[nodiscard]] bool is_one_column(const std::string& path) const {
    const auto dataset = file_.dataset(path);
    return dataset && dataset->is_numeric() && dataset->rows() > 0 &&
           (is_transposed(*dataset) ? dataset->rows() : dataset->width()) == 1;
  }

  [[nodiscard]] const Source& source_of(Index column) const { return sources_[owners_[column]]; }

  [[nodiscard]] std::vector<std::string> column_names(const Source& source,
                                                      Column::Role role) const {
    const Index width = source.width();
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
    std::optional<Hdf5Dataset> dataset = file_.dataset_for_rows(path);
    if (!dataset || is_bookkeeping(path)) return {};

    const std::string what = fmt::format("{}: {} ({})", name(), path, dataset->shape_text());
    if (!dataset->is_numeric() || dataset->shape().empty() || dataset->width() == 0) {
      throw bad_input(what + " does not hold rows of numbers");
    }
    const bool transposed = is_transposed(*dataset);
    Decoding decoding = decoding_of(*dataset, more_missing_);
    Source added{path, std::move(*dataset), transposed, std::move(decoding)};
    if (added.width() > max_columns) {
      throw bad_input(
          fmt::format("{} passes the limit of {} columns: {}", what, max_columns, transposed_hint));
    }
    if (added.rows() > max_rows) {
      throw bad_input(fmt::format("{} passes the limit of {} rows", what, max_rows));
    }
    Source& source = sources_.emplace_back(std::move(added));
    for (std::string& column_name : column_names(source, role)) {
      source.columns.push_back(size_of(owners_));
      owners_.push_back(size_of(sources_) - 1);
      add_column({std::move(column_name), Column::Kind::number, role, path});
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
    const Index width = source.width();
    const Index step = 1 + (Index{1} << 18) / width;
    Buffer<double> block(std::min(step, rows.count) * width);
    for (Index done = 0; done < rows.count; done += step) {
      const Rows part{rows.first + done * rows.stride, std::min(step, rows.count - done),
                      rows.stride};
      source.read(part, block.data());
      const Index row_step = source.transposed ? 1 : width;
      const Index column_step = source.transposed ? part.count : 1;
      for (Index i = 0; i < part.count; ++i) {
        for (const Index k : places) {
          numbers(done + i, k) =
              block[i * row_step + (columns[k] - source.columns[0]) * column_step];
        }
      }
    }
  }

  Hdf5File file_;
  std::filesystem::path group_;
  bool is_matlab_;
  std::vector<double> more_missing_;
  std::vector<Source> sources_;
  std::vector<Index> owners_;  // Each column's source.
};

}  // namespace

std::unique_ptr<Table> open_hdf5_table(const Location& location, std::vector<double> more_missing) {
  return std::make_unique<Hdf5Table>(location, std::move(more_missing));
}

}  // namespace barynet
