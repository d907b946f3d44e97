#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "netcdf/netcdf_file.hpp"

namespace barynet {

/// A new netCDF-4 file. Variables and dimensions are known by the library's numbers.
class NetcdfOutput {
 public:
  /// Messages call it `name`.
  NetcdfOutput(const std::string& path, std::string name);
  NetcdfOutput(const NetcdfOutput&) = delete;
  NetcdfOutput& operator=(const NetcdfOutput&) = delete;
  ~NetcdfOutput();

  [[nodiscard]] int id() const { return id_; }
  void check(int status) const;

  /// A legal name for a variable or a dimension that has not been claimed before: `wanted`, with
  /// the suffix as often as that takes.
  std::string claim(const std::string& wanted, std::string_view suffix);
  [[nodiscard]] int add_axis(const std::string& name, Index length, bool is_unlimited = false);
  /// It is never filled, so all of it must be written.
  [[nodiscard]] int add_variable(const std::string& name, int type, std::span<const int> axes);
  /// Empty text sets nothing.
  void set_text(int variable, const std::string& name, const std::string& text);
  /// Does nothing if `from` lacks it, or has it in a type of the user's own.
  void copy_attribute(const NetcdfVariable& from, const std::string& name, int variable);
  void close();

 private:
  std::string name_;
  int id_ = -1;
  std::int64_t hdf5_file_ = -1;
  std::set<std::string> claimed_;
};

/// A part of a variable: where it starts on each axis, and how far it runs.
struct Slab {
  std::vector<std::size_t> start;
  std::vector<std::size_t> count;
  Index size = 1;
};

/// The few slabs that hold a run of an array's entries, last axis fastest.
[[nodiscard]] std::vector<Slab> slabs_of(std::span<const NetcdfAxis> axes, Index first,
                                         Index count);

}  // namespace barynet
