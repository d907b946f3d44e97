#pragma once

#include <array>

#include "option.hpp"

/// The options that say which files and columns are read, and how.
namespace barynet::option {

using Kind = Option::Kind;

inline constexpr Option samples{"samples", "FILE", "HDF5 or delimited text", "", Kind::input};
inline constexpr Option queries{"queries", "FILE", "HDF5 or delimited text", "", Kind::input};
inline constexpr Option inputs{"inputs", "a,b", "columns by name or number, or HDF5 datasets"};
inline constexpr Option targets{"targets", "c,d", "the columns to predict, likewise"};
inline constexpr Option groups{"groups", "NAME",
                               "a column; rows that share it are left out together"};

/// What every command that reads samples takes.
inline constexpr std::array sample_group{samples, inputs, targets};

}  // namespace barynet::option
