#pragma once

#include <span>
#include <string>
#include <vector>

#include "barynet/io/table.hpp"
#include "decoding.hpp"

namespace barynet {

struct NetcdfAxis {
  int id = 0;  ///< The same in every group of the file.
  std::string name;
  Index length = 0;
  bool is_unlimited = false;
};

struct NetcdfVariable {
  std::string name;  ///< A path, if it lies in a group below the one that was opened.
  std::string path;
  int group = 0;
  int id = 0;
  int type = 0;
  bool is_own = true;  ///< Whether it lies in the group that was opened.
  std::vector<NetcdfAxis> axes;
  /// Its stored axes before those, along which it only repeats, as WRF's coordinates do in time.
  std::size_t hidden_axes = 0;

  [[nodiscard]] bool is_numeric() const;
  [[nodiscard]] bool has_axis(int axis) const;
  /// Whether it is the coordinate variable of its one axis.
  [[nodiscard]] bool is_axis() const;
  [[nodiscard]] std::vector<std::string> attribute_names() const;
  [[nodiscard]] StoredAttribute attribute(const std::string& attribute_name) const;
  [[nodiscard]] std::string text(const std::string& attribute_name) const {
    return attribute(attribute_name).text;
  }
  /// Such as "tos (time=1, lat=180, lon=360)".
  [[nodiscard]] std::string description() const;
};

/// A netCDF file, open for reading by this rank alone.
class NetcdfFile {
 public:
  explicit NetcdfFile(const Location& location);
  NetcdfFile(const NetcdfFile&) = delete;
  NetcdfFile& operator=(const NetcdfFile&) = delete;
  ~NetcdfFile();

  /// Those of the location's group, of the groups below it, and of those above it.
  [[nodiscard]] const std::vector<NetcdfVariable>& variables() const { return variables_; }
  /// Has the file's own attributes.
  [[nodiscard]] NetcdfVariable root() const;
  /// In any letter case, unless that is ambiguous. Null if there is none.
  [[nodiscard]] const NetcdfVariable* find(const std::string& name) const;

  /// Also refuses a variable whose unwritten parts would not read as missing.
  [[nodiscard]] Decoding decoding(const NetcdfVariable& variable,
                                  std::span<const double> more_missing) const;
  /// Readies a variable for reading. Returns the extents of the pieces that must be read whole.
  [[nodiscard]] std::vector<Index> prepare(const NetcdfVariable& variable) const;
  /// A box of stored numbers, last axis fastest.
  void read(const NetcdfVariable& variable, std::span<const std::size_t> start,
            std::span<const std::size_t> count, double* numbers) const;
  /// The same in the variable's own type.
  void read_stored(const NetcdfVariable& variable, std::span<const std::size_t> start,
                   std::span<const std::size_t> count, void* entries) const;

  /// Throws if a call to netCDF on this file failed.
  void check(int status) const;

 private:
  void list_group(int group, const std::string& prefix, bool is_own);
  void list_groups_below(int group, const std::string& prefix);
  void hide_repeating_axes(NetcdfVariable& variable) const;

  std::string path_;
  int id_ = -1;
  std::vector<NetcdfVariable> variables_;
};

/// What a table's rows and columns are in its file.
struct NetcdfOrigin {
  const NetcdfFile* file = nullptr;
  std::vector<NetcdfAxis> row_axes{};
  std::vector<const NetcdfVariable*> variables{};  ///< Of each column.

  /// Those that make a variable's columns.
  [[nodiscard]] std::vector<NetcdfAxis> other_axes(const NetcdfVariable& variable) const;
  /// Null if it has none.
  [[nodiscard]] const NetcdfVariable* axis_variable(const NetcdfAxis& axis) const;
};

/// Throws if a classic file is shorter than its header says, where netCDF would read zeros.
/// Returns the bytes of a record, or 0 if the file has none.
[[nodiscard]] Index check_classic_file(const std::string& path);

}  // namespace barynet
