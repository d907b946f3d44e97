#include "barynet/io/table.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/streams.hpp"
#include "barynet/io/text.hpp"
#include "dates.hpp"
#include "text/cells.hpp"

namespace barynet {
namespace {

std::vector<Index> concatenated(const std::vector<std::vector<Index>>& lists) {
  std::vector<Index> all;
  for (const auto& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

void require_memory(const Table& table, Index rows, Index columns) {
  const double needed = static_cast<double>(rows) * static_cast<double>(columns) * sizeof(double);
  const double installed =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (needed <= installed) return;
  throw bad_input(fmt::format(
      "{}: one rank's {} rows take {:.0f} GB, but its node has {:.0f} GB: use more nodes",
      table.name(), rows, needed / 1e9, installed / 1e9));
}

}  // namespace

Location Location::parse(const std::string& text) {
  std::error_code ignored;
  if (std::filesystem::exists(text, ignored)) return {text, ""};
  for (auto colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
    const std::string file = text.substr(0, colon);
    if (has_hdf5_extension(file) || std::filesystem::is_regular_file(file, ignored)) {
      return {file, text.substr(colon + 1)};
    }
  }
  return {text, ""};
}

bool has_hdf5_extension(const std::string& file) {
  const std::string lower = lowercase(file);
  return lower.ends_with(".h5") || lower.ends_with(".hdf5");
}

bool has_netcdf_extension(const std::string& file) {
  const std::string lower = lowercase(file);
  return lower.ends_with(".nc") || lower.ends_with(".nc4") || lower.ends_with(".cdf");
}

std::string Table::label(Index column) const {
  const std::string& name = columns_[column].name;
  return name.empty() ? fmt::format("column {}", column + 1) : name;
}

void Table::read_steps(std::span<const Index> columns, Rows rows, Matrix& steps) const {
  const Matrix numbers = read_numbers(columns, rows);
  steps.reshape(size_of(columns), rows.count);
  for (Index i = 0; i < rows.count; ++i) {
    for (Index k = 0; k < size_of(columns); ++k) steps(k, i) = numbers(i, k);
  }
}

std::vector<Index> Table::find(const std::string& name) {
  std::vector<Index> found;
  const auto [first, last] = by_name_.equal_range(lowercase(name));
  for (auto entry = first; entry != last; ++entry) found.push_back(entry->second);
  if (found.size() <= 1) return found;
  // Names such as t and T are told apart by their case.
  std::erase_if(found, [&](Index j) { return columns_[j].name != name; });
  if (found.size() == 1) return found;
  throw bad_input(fmt::format("{} has several columns named {}: rename them, or give numbers",
                              name_, in_quotes(name)));
}

void Table::add_column(Column column) {
  if (!column.name.empty()) by_name_.emplace(lowercase(column.name), size_of(columns_));
  columns_.push_back(std::move(column));
}

void Table::clear_columns() {
  columns_.clear();
  by_name_.clear();
}

void Table::require_finite(std::span<const Index> columns, Rows rows, const Matrix& numbers) const {
  const auto flat = numbers.flat();
  if (all_finite(flat)) return;
  const auto infinite = std::ranges::find_if(flat, [](double x) { return std::isinf(x); });
  if (infinite == flat.end()) return;
  const auto [i, j] = std::div(infinite - flat.begin(), numbers.columns());
  throw bad_input(fmt::format("{}, {}, row {}: {} is not a finite number", name_,
                              columns_[columns[j]].source, rows.first + i * rows.stride + 1,
                              numbers(i, j)));
}

TextCells Table::read_text(std::span<const Index> columns, Rows rows) const {
  TextCells text(size_of(columns));
  const Matrix numbers = read_numbers(columns, rows);
  for (Index k = 0; const double x : numbers.flat()) {
    const bool is_time = columns_[columns[k++ % size_of(columns)]].kind == Column::Kind::time;
    text.push_back(std::isnan(x) ? "" : is_time ? iso_time_text(x) : fmt::to_string(x));
  }
  return text;
}

Matrix numbers_or_nan(const Table& table, std::span<const Index> columns, Rows rows) {
  if (!table.is_text()) return table.read_numbers(columns, rows);
  const TextCells cells = table.read_text(columns, rows);
  Matrix numbers(rows.count, size_of(columns));
  for (Index i = 0; i < numbers.rows(); ++i) {
    for (Index k = 0; k < numbers.columns(); ++k) {
      const bool is_time = table.columns()[columns[k]].kind == Column::Kind::time;
      numbers(i, k) = (is_time ? parse_iso_time : parse_number)(cells(i, k)).value_or(missing);
    }
  }
  return numbers;
}

Matrix read_labels(const Table& table, Index column, Rows rows) {
  const bool numeric = table.columns()[column].kind == Column::Kind::number;
  const auto too_long = [](double label) { return std::abs(label) >= 0x1p53; };
  if (!table.is_text() && table.columns()[column].kind != Column::Kind::text) {
    Matrix labels = table.read_numbers({&column, 1}, rows);
    if (std::ranges::none_of(labels.flat(), too_long)) return labels;
    throw bad_input(fmt::format(
        "{}, {}: labels of 16 digits or more cannot be told apart: number the groups from 1",
        table.name(), table.label(column)));
  }
  const TextCells cells = table.read_text({&column, 1}, rows);
  Matrix labels(rows.count, 1);
  for (Index i = 0; i < rows.count; ++i) {
    double& label = labels(i, 0);
    if (read_cell(cells(i, 0), {}, label) && (std::isnan(label) || (numeric && !too_long(label))))
      continue;
    label = static_cast<double>(text_digest(cells(i, 0)) >> 11);  // A double holds 53 bits.
  }
  return labels;
}

std::vector<Matrix> read_lists(const Table& table, const std::vector<std::vector<Index>>& lists,
                               Rows rows) {
  std::vector<Matrix> parts;
  // Datasets are read straight into place, but text is better parsed once.
  if (!table.is_text()) {
    for (const auto& list : lists) parts.push_back(table.read_numbers(list, rows));
    return parts;
  }
  const std::vector<Index> all = concatenated(lists);
  for (const auto& list : lists) parts.emplace_back(rows.count, size_of(list));
  if (all.empty()) return parts;
  const Index step = 1 + (Index{1} << 16) / size_of(all);
  parallel_for((rows.count + step - 1) / step, [&](Index number, int /*worker*/) {
    const Index done = number * step;
    const Matrix block =
        table.read_numbers(all, rows.part(done, std::min(done + step, rows.count)));
    const double* next = block.data();
    for (Index i = done; i < done + block.rows(); ++i) {
      for (Matrix& part : parts) {
        for (double& cell : part.row(i)) cell = *next++;
      }
    }
  });
  return parts;
}

std::vector<Matrix> read_share(const Communicator& world, const Table& table,
                               const std::vector<std::vector<Index>>& lists) {
  std::vector<Matrix> parts;
  world.together([&] {
    const std::vector<Index> all = concatenated(lists);
    const Share share = even_share(table.count_rows(all), world.rank(), world.size());
    require_memory(table, share.count, size_of(all));
    parts = read_lists(table, lists, {share.first, share.count});
  });
  return parts;
}

}  // namespace barynet
