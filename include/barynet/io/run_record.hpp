#pragma once

#include <map>
#include <string>
#include <variant>

#include "barynet/io/hdf5.hpp"

namespace barynet {

inline constexpr Index format_version = 1;

/// How a file was made: the contents of its /run group.
struct RunRecord {
  std::map<std::string, Attribute> attributes;
  /// This rank's entry in each dataset, by its path from /run. All ranks give the same paths.
  std::map<std::string, std::variant<Index, double>> per_rank;
};

/// The kind of barynet output that a file is, or "" if it is none.
[[nodiscard]] std::string output_kind(const Hdf5File& file);

}  // namespace barynet
