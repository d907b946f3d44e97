#include "sweep_file.hpp"

#include <deque>
#include <filesystem>
#include <fstream>

#include "barynet/io/table.hpp"
#include "barynet/io/table_writer.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

constexpr const char* sweep_kind = "sweep";
constexpr ElementType mode_type = ElementType::text(10);

/// A table's columns, as the writer takes them.
class SweepColumns {
 public:
  explicit SweepColumns(const SweepTable& table) : cases_(table.cases()) {
    add_integers("samples", &SweepCase::samples);
    add_reals("h", [&](Index i) { return cases_[i].h; });
    add_integers("layers", &SweepCase::layers);
    add_integers("degree", &SweepCase::degree);
    for (const SweepCase& row : cases_) modes_.push_back(name_of(row.coefficients));
    add("coefficients", mode_type, {&modes_});
    for (std::size_t k = 0; k < (table.is_at_centre() ? measure_names.size() : 4); ++k) {
      add_reals(measure_names[k], [&](Index i) { return cases_[i].measures[k]; });
    }
    for (const Measure measure : table.errors()) {
      const std::string name = name_of(measure);
      add_reals(name + "_order_h", [&](Index i) { return table.order_in_h(i, measure); });
      add_reals(name + "_order_n", [&](Index i) { return table.order_in_layers(i, measure); });
    }
    add_integers("study", &SweepCase::study);
  }

  std::vector<Field> fields;
  std::vector<FieldRows> rows;

 private:
  void add(const std::string& name, ElementType type, FieldRows data) {
    fields.push_back({"/table/" + name, {name}, {}, type});
    rows.push_back(data);
  }
  void add_integers(const std::string& name, Index SweepCase::*member) {
    std::vector<Index>& column = integers_.emplace_back();
    for (const SweepCase& row : cases_) column.push_back(row.*member);
    add(name, ElementType::integer(), {std::span<const Index>(column)});
  }
  void add_reals(const std::string& name, const std::function<double(Index)>& entry) {
    Matrix& column = reals_.emplace_back(size_of(cases_), 1);
    for (Index i = 0; i < column.rows(); ++i) column(i, 0) = entry(i);
    add(name, ElementType::real(), {column.view()});
  }

  std::span<const SweepCase> cases_;
  std::deque<std::vector<Index>> integers_;
  std::deque<Matrix> reals_;
  TextCells modes_{1};
};

bool is_sweep_header(std::string_view line) {
  SweepCase at_centre;
  at_centre[Measure::largest_coordinate] = 1;
  return line == csv_header(SweepColumns(SweepTable({})).fields) ||
         line == csv_header(SweepColumns(SweepTable({at_centre})).fields);
}

bool is_sweep_file(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  if (has_hdf5_extension(path)) {
    try {
      return output_kind(Hdf5File::open(path)) == sweep_kind;
    } catch (const Error&) {
      return false;
    }
  }
  std::array<char, 1024> line{};
  std::ifstream(path).getline(line.data(), line.size());
  return is_sweep_header(line.data());
}

/// `numbers(name)` gives a column, with no rows if it is absent.
std::vector<SweepCase> cases_from(const std::string& path, const TextCells& modes,
                                  const std::function<Matrix(const std::string&)>& numbers) {
  std::vector<SweepCase> cases(modes.rows());
  const auto read = [&](const std::string& name, bool needed) {
    Matrix column = numbers(name);
    if (column.rows() == 0 && !needed) return Matrix(modes.rows(), 1, missing);
    const auto is_sound = [&](double x) { return !needed || (x >= 0 && x < 0x1p62); };
    if (column.rows() != modes.rows() || !std::ranges::all_of(column.flat(), is_sound)) {
      throw bad_input(path + ": the sweep's column " + name + " is damaged; remove the file");
    }
    return column;
  };
  for (const auto& [name, member] :
       {std::pair{"samples", &SweepCase::samples}, std::pair{"layers", &SweepCase::layers},
        std::pair{"degree", &SweepCase::degree}, std::pair{"study", &SweepCase::study}}) {
    const Matrix column = read(name, true);
    for (Index i = 0; i < modes.rows(); ++i) cases[i].*member = static_cast<Index>(column(i, 0));
  }
  for (std::size_t k = 0; k < measure_names.size(); ++k) {
    const Matrix column = read(measure_names[k], false);
    for (Index i = 0; i < modes.rows(); ++i) cases[i].measures[k] = column(i, 0);
  }
  const Matrix h = read("h", true);
  for (Index i = 0; i < modes.rows(); ++i) {
    cases[i].h = h(i, 0);
    if (!modes(i, 0).starts_with("trained")) cases[i].coefficients = Coefficients::asymptotic;
  }
  return cases;
}

std::vector<SweepCase> read_hdf5_sweep(const std::string& path) {
  const Hdf5File file = Hdf5File::open(path);
  const auto column = [&](const std::string& name) {
    auto dataset = file.dataset("/table/" + name);
    return dataset && dataset->width() == 1 ? std::move(dataset) : std::nullopt;
  };
  TextCells modes(1);
  if (const auto dataset = column("coefficients")) {
    std::string bytes(dataset->rows() * mode_type.bytes, '\0');
    dataset->read({0, dataset->rows()}, mode_type, bytes.data());
    for (Index i = 0; i < dataset->rows(); ++i) {
      modes.push_back(bytes.substr(i * mode_type.bytes, mode_type.bytes));
    }
  }
  return cases_from(path, modes, [&](const std::string& name) {
    const auto dataset = column(name);
    Matrix numbers(dataset ? dataset->rows() : 0, 1);
    if (dataset) dataset->read({0, numbers.rows()}, ElementType::real(), numbers.data());
    return numbers;
  });
}

std::vector<SweepCase> read_text_sweep(const std::string& path) {
  const auto table = open_table(Communicator{}, path);
  const std::vector<Index> modes = table->find("coefficients");
  const Rows all{0, table->count_rows(modes)};
  return cases_from(path, table->read_text(modes, all), [&](const std::string& name) {
    const std::vector<Index> column = table->find(name);
    return column.empty() ? Matrix() : table->read_numbers(column, all);
  });
}

TableWriter sweep_writer(Job& job, Index rows, const SweepColumns& columns) {
  return {job.world(), job.destination(), sweep_kind, rows, columns.fields};
}

}  // namespace

std::optional<std::vector<SweepCase>> read_sweep(const Communicator& world,
                                                 const std::string& path) {
  std::vector<SweepCase> cases;
  bool found = false;
  world.together([&] {
    found = world.rank() == 0 && is_sweep_file(path);
    if (found) cases = has_hdf5_extension(path) ? read_hdf5_sweep(path) : read_text_sweep(path);
  });
  if (!world.any(found)) return std::nullopt;
  world.broadcast(cases);
  return cases;
}

SweepPiece read_piece(const Communicator& world, const std::string& path) {
  std::vector<SweepPiece> found(1);
  world.together([&] {
    if (world.rank() != 0 || !has_hdf5_extension(path)) return;
    const Hdf5File file = Hdf5File::open(path);
    for (const Index left : file.integer_attribute("/run", "cases_left"))
      found[0].cases_left = left;
    for (const std::string& text : file.text_attribute("/run", "piece")) {
      const std::vector<std::string> parts = split(text, '/');
      if (parts.size() != 2) continue;
      found[0].number = static_cast<Index>(parse_number(parts[0]).value_or(1));
      found[0].pieces = static_cast<Index>(parse_number(parts[1]).value_or(1));
    }
  });
  world.broadcast(found);
  return found[0];
}

void check_sweep_output(Job& job) {
  if (job.destination().path != "-") sweep_writer(job, 0, SweepColumns(SweepTable({})));
}

void write_sweep(Job& job, const SweepTable& table, Index cases_left) {
  job.console().phase("write");
  const SweepColumns columns(table);
  const Index rows = size_of(table.cases());
  TableWriter writer = sweep_writer(job, rows, columns);
  writer.append(job.world().rank() == 0 ? rows : 0, columns.rows);
  RunRecord run = job.record();
  run.attributes["cases_left"] = cases_left;
  writer.commit(run);
}

}  // namespace barynet
