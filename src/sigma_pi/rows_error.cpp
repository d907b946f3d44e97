#include "barynet/sigma_pi/rows_error.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace barynet::sigma_pi {
namespace {

std::string rows_message(std::vector<Index> rows, const std::string& cause) {
  std::ranges::sort(rows);
  for (Index& row : rows) ++row;
  return fmt::format("{} {}: {}", rows.size() == 1 ? "row" : "rows", fmt::join(rows, " and "),
                     cause);
}

}  // namespace

RowsError::RowsError(std::vector<Index> rows, std::string cause)
    : Error(Fault::bad_input, rows_message(rows, cause)),
      rows_(std::move(rows)),
      cause_(std::move(cause)) {}

}  // namespace barynet::sigma_pi
