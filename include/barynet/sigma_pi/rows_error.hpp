#pragma once

#include <string>
#include <vector>

#include "barynet/core/buffer.hpp"
#include "barynet/core/error.hpp"

namespace barynet::sigma_pi {

/// Bad input that lies in particular rows. A caller that has reordered the rows, or knows their
/// lines in a file, can name them in its own way.
class RowsError : public Error {
 public:
  /// `rows` count from 0; the message counts from 1.
  RowsError(std::vector<Index> rows, std::string cause);

  [[nodiscard]] const std::vector<Index>& rows() const { return rows_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }

  /// The same error, with the rows' file named.
  [[nodiscard]] Error in_source(const std::string& name) const {
    return bad_input(name + ", data " + what());
  }
  /// The same error, with each row r replaced by `number(r)`.
  template <class Number>
  [[nodiscard]] RowsError renumbered(Number number) const {
    std::vector<Index> rows;
    for (const Index row : rows_) rows.push_back(number(row));
    return {rows, cause_};
  }

 private:
  std::vector<Index> rows_;
  std::string cause_;
};

}  // namespace barynet::sigma_pi
