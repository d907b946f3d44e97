#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barynet/core/matrix.hpp"
#include "barynet/core/reporter.hpp"
#include "barynet/io/rows.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// A file, and for HDF5 or netCDF a group in it, as users write them: FILE or FILE:/group.
struct Location {
  std::string file;
  std::string group;

  [[nodiscard]] static Location parse(const std::string& text);
  [[nodiscard]] std::string text() const { return group.empty() ? file : file + ":" + group; }
};

[[nodiscard]] bool has_hdf5_extension(const std::string& file);
[[nodiscard]] bool has_netcdf_extension(const std::string& file);

struct Column {
  /// A time reads as seconds since 1970.
  enum class Kind { number, text, index, empty, time };
  /// Whether the file itself makes it an input or a target, as with /points and /values.
  enum class Role { none, point, value };

  std::string name;  ///< Empty if the file gives none.
  Kind kind = Kind::number;
  Role role = Role::none;
  std::string source{};  ///< The dataset or variable that holds it.
};

/// Where a table's column names come from.
enum class Naming {
  none,
  header,
  comment,    ///< A comment above the data, which may be mere prose.
  datasets,   ///< One HDF5 dataset per column, in no order.
  automatic,  ///< The columns of /points and /values.
  variables,  ///< A netCDF file's inputs, then its targets.
};

/// What the user says of a file, in place of what its reader would take.
struct ReadingOptions {
  /// More numbers that mean missing. If unset, a likely code such as -9999 in a text is refused.
  std::optional<std::vector<double>> missing;
  std::optional<char> delimiter;  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal;
  std::optional<Index> header_line;  ///< From 1. 0 is no header.
  std::string encoding;              ///< As iconv names it.
  /// The user said that the samples have decimal commas, so 1.120 here may not be a fraction.
  bool beside_decimal_commas = false;
};

/// The names that a run will look for in a file.
struct ColumnWishes {
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
  std::vector<std::string> reserved;  ///< Neither inputs nor targets.
  std::vector<std::string> offered;   ///< The columns of the run's other file.
  bool is_queries = false;
};

/// What a run knows from its other file, for text that could be read in two ways.
struct ReadingHints {
  bool queries = false;           ///< A row gained or lost would shift every result.
  bool numbered_header = false;   ///< The other file has pandas' header 0,1,...
  bool one_comma_column = false;  ///< The samples have one input, and decimal commas.
};

/// Whether a column is in degrees east or north.
enum class Heading { none, east, north };

struct NetcdfOrigin;

/// Columns of a text, HDF5 or netCDF file. Any rank can read any rows without communicating, so a
/// caller wraps its reads in `Communicator::together`. Columns count from 0.
class Table {
 public:
  virtual ~Table() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Naming naming() const { return naming_; }
  [[nodiscard]] bool is_hdf5() const {
    return naming_ == Naming::datasets || naming_ == Naming::automatic;
  }
  [[nodiscard]] bool is_text() const { return !is_hdf5() && naming_ != Naming::variables; }
  [[nodiscard]] bool has_decimal_commas() const { return decimal_commas_; }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  /// The column's name, or else "column 3".
  [[nodiscard]] std::string label(Index column) const;
  /// The columns of that name, in any letter case; none if there is no such. The path of an HDF5
  /// dataset gives all its columns, which join the table.
  [[nodiscard]] virtual std::vector<Index> find(const std::string& name);
  /// The columns or datasets, for a message.
  [[nodiscard]] virtual std::string contents() const = 0;
  /// A line about each variable of a netCDF file.
  [[nodiscard]] virtual std::vector<std::string> catalogue() const { return {}; }
  /// Which axes of a netCDF file make rows, and which columns, depends on what a run asks of it.
  /// Such a table has no columns before this call, and new ones after each.
  virtual void arrange(const ColumnWishes& /*wishes*/) {}

  /// Throws if the columns differ in length.
  [[nodiscard]] virtual Index count_rows(std::span<const Index> columns) const = 0;
  /// Missing cells are NaN. Anything else that is not a finite number is an error.
  [[nodiscard]] virtual Matrix read_numbers(std::span<const Index> columns, Rows rows) const = 0;
  /// The same with a row of `steps` for each column, which is how a file keeps its time steps.
  virtual void read_steps(std::span<const Index> columns, Rows rows, Matrix& steps) const;
  /// Cells without their quotes and padding. A decimal comma becomes a point.
  [[nodiscard]] virtual TextCells read_text(std::span<const Index> columns, Rows rows) const;

  /// Whether the file says that the rows are the nodes of a grid with this many axes.
  [[nodiscard]] virtual bool is_grid(Index /*inputs*/) const { return false; }
  /// Whether it says that the column is a direction in degrees.
  [[nodiscard]] virtual bool is_direction(Index /*column*/) const { return false; }
  [[nodiscard]] virtual Heading heading(Index /*column*/) const { return Heading::none; }
  /// Where in a netCDF file the columns lie. Null for any other kind.
  [[nodiscard]] virtual const NetcdfOrigin* origin() const { return nullptr; }

 protected:
  explicit Table(std::string name) : name_(std::move(name)) {}
  void add_column(Column column);
  void clear_columns();
  void require_finite(std::span<const Index> columns, Rows rows, const Matrix& numbers) const;
  void set_naming(Naming naming) { naming_ = naming; }
  void set_decimal_commas(bool commas) { decimal_commas_ = commas; }

 private:
  std::string name_;
  Naming naming_ = Naming::none;
  bool decimal_commas_ = false;
  std::vector<Column> columns_;
  std::multimap<std::string, Index> by_name_;
};

/// Opens FILE or FILE:/group. Collective.
[[nodiscard]] std::unique_ptr<Table> open_table(const Communicator& world,
                                                const std::string& location,
                                                Reporter& reporter = Reporter::silent(),
                                                ReadingHints hints = {});

/// As `Table::read_numbers`, but a word among a text file's numbers is NaN, and no error.
[[nodiscard]] Matrix numbers_or_nan(const Table& table, std::span<const Index> columns, Rows rows);

/// A number for each label of a column: itself, or a digest of its text. NaN where it is missing.
[[nodiscard]] Matrix read_labels(const Table& table, Index column, Rows rows);

/// A matrix for each list of columns, in one pass over the rows.
[[nodiscard]] std::vector<Matrix> read_lists(const Table& table,
                                             const std::vector<std::vector<Index>>& lists,
                                             Rows rows);

/// The same for this rank's even share of the rows. Refuses a share that cannot fit in memory.
/// Collective.
[[nodiscard]] std::vector<Matrix> read_share(const Communicator& world, const Table& table,
                                             const std::vector<std::vector<Index>>& lists);

}  // namespace barynet
