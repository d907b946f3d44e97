#pragma once

#include <array>

#include "option.hpp"

/// The options that say which files and columns are read, and how.
namespace barynet::option {

using Kind = Option::Kind;

inline constexpr Option samples{
    "samples", "FILE", "delimited text, HDF5 or netCDF; - is standard input", "", Kind::input};
inline constexpr Option queries{"queries", "FILE", "delimited text, HDF5 or netCDF", "",
                                Kind::input};
inline constexpr Option inputs{"inputs", "a,b", "columns by name or number, datasets or variables"};
inline constexpr Option targets{"targets", "c,d", "the columns to predict, likewise"};
inline constexpr Option groups{"groups", "NAME",
                               "a column; rows that share it are left out together"};

inline constexpr Option missing{"missing", "a,b", "more numbers that mean missing, or none"};
inline constexpr Option delimiter{"delimiter", "CHAR", "or comma, semicolon, colon, tab or space"};
inline constexpr Option decimal{"decimal", "MARK", "point or comma; the other parts thousands"};
inline constexpr Option header_line{"header-line", "N", "the line of the names; 0 is none"};
inline constexpr Option encoding{"encoding", "NAME", "such as utf-16 or cp1252"};

/// Overrides of what the text reader would take. Each is VALUE, or SAMPLES/QUERIES.
inline constexpr std::array text_group{delimiter, decimal, header_line, encoding};
/// What every command that reads samples takes.
inline constexpr std::array sample_group{samples,   inputs,  targets,     missing,
                                         delimiter, decimal, header_line, encoding};

}  // namespace barynet::option
