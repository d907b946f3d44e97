#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace barynet {

/// An ISO 8601 date, time or both, as seconds since 1970. A time without a zone is UTC.
[[nodiscard]] std::optional<double> parse_iso_time(std::string_view text);
/// To the microsecond, in UTC.
[[nodiscard]] std::string iso_time_text(double seconds);

/// What turns a number of units since some date into seconds since 1970.
struct TimeUnits {
  double seconds = 1;
  double epoch = 0;
};

/// From CF's "days since 1850-1-1". None for other units, or a calendar whose dates are not ours.
[[nodiscard]] std::optional<TimeUnits> parse_time_units(std::string_view units,
                                                        std::string_view calendar);

}  // namespace barynet
