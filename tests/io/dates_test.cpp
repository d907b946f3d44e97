#include "dates.hpp"

#include <gtest/gtest.h>

#include <array>
#include <ctime>
#include <random>

namespace barynet {
namespace {

std::string printed(std::time_t seconds, const char* format) {
  std::tm parts{};
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), format, gmtime_r(&seconds, &parts));
  return text.data();
}

TEST(Dates, AgreeWithTheCLibrary) {
  std::mt19937_64 random(1);
  for (int k = 0; k < 2000; ++k) {
    const auto seconds = static_cast<std::time_t>(random() % 30'000'000'000) - 15'000'000'000;
    for (const char* format : {"%FT%T", "%F %TZ", "%F %T UTC", "%Y/%m/%d %T", "%Y%m%dT%H%M%S"}) {
      ASSERT_EQ(parse_iso_time(printed(seconds, format)), seconds) << printed(seconds, format);
    }
    ASSERT_EQ(parse_iso_time(printed(seconds + 19800, "%FT%T+05:30")), seconds);
    ASSERT_EQ(parse_iso_time(printed(seconds - 28800, "%F %T.25-0800")), seconds + 0.25);
    ASSERT_EQ(iso_time_text(static_cast<double>(seconds) + 0.5), printed(seconds, "%FT%T.500000"));
  }
}

TEST(Dates, PartsAlone) {
  EXPECT_EQ(parse_iso_time("1970-02"), 31 * 86400);
  EXPECT_EQ(parse_iso_time("01:30"), 5400);
}

TEST(Dates, NothingElseIsOne) {
  for (const char* text : {"", "2023-02-29", "2024-13-01", "2024-1-2", "20240301", "01/02/2024",
                           "2024-03-01T", "2024-03-01T24:01", "2024-03-01 x", "12:60", "2024-"}) {
    EXPECT_EQ(parse_iso_time(text), std::nullopt) << text;
  }
}

TEST(Dates, UnitsSinceADate) {
  const TimeUnits units =
      parse_time_units("Hours since 1970-1-2 0:0:30.5 -6:00", "").value_or(TimeUnits());
  EXPECT_EQ(units.seconds, 3600);
  EXPECT_EQ(units.epoch, 86400 + 30.5 + 6 * 3600);
  EXPECT_FALSE(parse_time_units("days since 2000-01-01", "360_day"));
  EXPECT_FALSE(parse_time_units("months since 2000-01-01", "standard"));
}

}  // namespace
}  // namespace barynet
