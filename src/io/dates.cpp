#include "dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "barynet/io/text.hpp"

namespace barynet {
namespace {

constexpr double day_seconds = 86400;

// Takes the fields of a date and time from the front of a text.
class DateReader {
 public:
  /// CF allows fields without their leading zeros, which ISO 8601 does not.
  DateReader(std::string_view text, bool padded) : rest_(text), padded_(padded) {}

  std::optional<double> moment() {
    double seconds = 0;
    const bool has_date = rest_.size() < 3 || rest_[2] != ':';
    if (has_date) seconds = date();
    if (!has_date || take('T') || take(' ')) {
      seconds += time_of_day();
      seconds -= zone();
    }
    return sound_ && rest_.empty() ? std::optional(seconds) : std::nullopt;
  }

  [[nodiscard]] std::chrono::year_month_day day() const { return day_; }

 private:
  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  [[nodiscard]] bool at_digit() const {
    return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9';
  }

  int field(int digits, int most) {
    int value = 0;
    int taken = 0;
    for (; taken < digits && at_digit(); ++taken, rest_.remove_prefix(1)) {
      value = 10 * value + (rest_[0] - '0');
    }
    sound_ = sound_ && taken >= (padded_ ? digits : 1) && value <= most;
    return value;
  }

  double date() {
    const int year = field(4, 9999);
    const bool slashed = take('/');  // Not ISO 8601, but as plain with the year first.
    const bool dashed = slashed || take('-');
    const int month = field(2, 12);
    const bool has_day = !dashed || take(slashed ? '/' : '-');
    const int day = has_day || slashed ? field(2, 31) : 1;
    // With neither dashes nor a time, 20240301 is a plain number.
    sound_ = sound_ && (dashed || rest_.starts_with('T'));
    day_ = std::chrono::year(year) / month / day;
    sound_ = sound_ && day_.ok();
    return day_seconds *
           static_cast<double>(std::chrono::sys_days(day_).time_since_epoch().count());
  }

  double time_of_day() {
    double seconds = 3600 * field(2, 24);
    if (take(':') || at_digit()) seconds += 60 * field(2, 59);
    if (take(':') || at_digit()) {
      seconds += field(2, 60);
      if (take('.') || take(',')) seconds += fraction();
    }
    sound_ = sound_ && seconds <= day_seconds;
    return seconds;
  }

  double fraction() {
    sound_ = sound_ && at_digit();
    double sum = 0;
    for (double place = 0.1; at_digit(); place /= 10) sum += place * field(1, 9);
    return sum;
  }

  double zone() {
    take(' ');
    if (rest_ == "Z" || rest_ == "UTC") rest_ = {};
    if (rest_.empty()) return 0;
    const double sign = take('-') ? -1 : 1;
    sound_ = sound_ && (sign < 0 || take('+') || !padded_);
    double seconds = 3600 * field(2, 14);
    if (take(':') || at_digit()) seconds += 60 * field(2, 59);
    return sign * seconds;
  }

  std::string_view rest_;
  bool padded_;
  bool sound_ = true;
  std::chrono::year_month_day day_{};
};

// How much later a date of the Julian calendar is than the same date of the Gregorian.
double julian_lag(std::chrono::year_month_day day) {
  const int year = static_cast<int>(day.year()) - (day.month() <= std::chrono::February ? 1 : 0);
  const int days = year / 100 - year / 400 - 2;
  return day_seconds * days;
}

}  // namespace

std::optional<double> parse_iso_time(std::string_view text) {
  return DateReader(text, true).moment();
}

std::string iso_time_text(double seconds) {
  const double days = std::floor(seconds / day_seconds);
  const std::chrono::year_month_day day{
      std::chrono::sys_days(std::chrono::days(static_cast<std::int64_t>(days)))};
  const double rest = seconds - days * day_seconds;
  const int minutes = static_cast<int>(rest / 60);
  const double second = std::floor((rest - 60 * minutes) * 1e6) / 1e6;
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:0{}.{}f}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()),
                     minutes / 60, minutes % 60, second, second == std::floor(second) ? 2 : 9,
                     second == std::floor(second) ? 0 : 6);
}

std::optional<TimeUnits> parse_time_units(std::string_view units, std::string_view calendar) {
  constexpr std::array<std::pair<std::string_view, double>, 12> lengths{{{"nanosecond", 1e-9},
                                                                         {"microsecond", 1e-6},
                                                                         {"millisecond", 1e-3},
                                                                         {"second", 1},
                                                                         {"sec", 1},
                                                                         {"", 1},
                                                                         {"minute", 60},
                                                                         {"min", 60},
                                                                         {"hour", 3600},
                                                                         {"h", 3600},
                                                                         {"day", day_seconds},
                                                                         {"d", day_seconds}}};
  constexpr std::string_view since = " since ";
  const std::size_t place = units.find(since);
  if (place == std::string_view::npos) return std::nullopt;
  std::string unit = lowercase(trimmed(units.substr(0, place)));
  if (unit.ends_with('s')) unit.pop_back();  // Which leaves nothing of "s".
  const auto* length = std::ranges::find(lengths, unit, [](auto entry) { return entry.first; });
  DateReader reader(trimmed(units.substr(place + since.size())), false);
  std::optional<double> epoch = reader.moment();

  const std::string name = lowercase(calendar);
  const bool mixed = name.empty() || name == "standard" || name == "gregorian";
  if (length == lengths.end() || !epoch || (!mixed && name != "proleptic_gregorian")) {
    return std::nullopt;
  }
  if (mixed && reader.day() < std::chrono::year(1582) / 10 / 15) *epoch += julian_lag(reader.day());
  return TimeUnits{length->second, *epoch};
}

}  // namespace barynet
