#pragma once

#include <optional>

#include "dates.hpp"
#include "netcdf_file.hpp"

namespace barynet {

/// Reads a variable as columns of a table whose rows run over `row_axes`, last axis fastest. It
/// repeats along a row axis that it lacks. Its other axes make its columns, last axis fastest too.
class VariableReader {
 public:
  /// With `time`, values become seconds since 1970.
  VariableReader(const NetcdfFile& file, const NetcdfVariable& variable,
                 std::vector<NetcdfAxis> row_axes, std::span<const double> more_missing,
                 std::optional<TimeUnits> time);

  [[nodiscard]] const NetcdfVariable& variable() const { return variable_; }

  /// Column `first + k` of row i goes to `into[i * row_step + k * column_step]`, for each k below
  /// `count`. Rows that have a stride need a `column_step` of 1.
  struct Destination {
    double* into;
    Index row_step;
    Index first;
    Index count;
    Index column_step = 1;
  };
  /// False if some value may be infinite.
  [[nodiscard]] bool read(Rows rows, Destination destination) const;

 private:
  // One axis of the variable or of the rows, and a range on it.
  struct Range {
    Index length = 1;
    Index piece = 1;  // Reading part of a piece costs as much as reading all of it.
    bool is_stored = true;
    Index row_stride = 0;
    Index column_stride = 0;
    Index first = 0;
    Index count = 1;
  };
  using Box = std::vector<Range>;
  struct Transfer;

  [[nodiscard]] static std::vector<Box> cover(const Box& box, Index Range::*stride, Index first,
                                              Index end);
  void read_box(Box box, Transfer& transfer) const;
  void read_piece(const Box& box, Transfer& transfer) const;

  const NetcdfFile& file_;
  const NetcdfVariable& variable_;
  Decoding decoding_;
  std::optional<TimeUnits> time_;
  Box whole_;  // The row axes that the variable lacks, then its own.
};

/// The number of points on these axes, or the largest Index if it is more.
[[nodiscard]] Index count_points(std::span<const NetcdfAxis> axes);

}  // namespace barynet
