// The library does not tell where a classic file's variables lie, so this walks the header, as
// "File Format Specifications" in the netCDF User's Guide lays it out.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "netcdf_file.hpp"

namespace barynet {
namespace {

// Sizes are doubles, which no damaged header can overflow.
double padded(double bytes) { return 4 * std::ceil(bytes / 4); }

class ClassicHeader {
 public:
  explicit ClassicHeader(const std::string& path)
      : path_(path),
        file_(path, std::ios::binary),
        size_(static_cast<double>(std::filesystem::file_size(path))) {}

  Index check() {
    constexpr double cdf = 0x434446;
    if (number(3) != cdf) return 0;
    const double version = number(1);
    count_bytes_ = version == 5 ? 8 : 4;
    offset_bytes_ = version == 1 ? 4 : 8;
    const double records = count();
    for (Index left = list_length(); left > 0; --left) {
      skip(count());
      lengths_.push_back(count());
    }
    skip_attributes();
    require(data_end(records));
    return static_cast<Index>(std::min(record_bytes_, size_));
  }

 private:
  void require(double bytes) const {
    if (bytes <= size_) return;
    throw bad_input(fmt::format(
        "{} is truncated or damaged: it has {} bytes, and needs at least {}", path_, size_, bytes));
  }

  double number(int bytes) {
    require(position_ += bytes);
    double value = 0;
    for (int k = 0; k < bytes; ++k) value = 256 * value + file_.get();
    return value;
  }
  double count() { return number(count_bytes_); }

  // Each item takes some bytes of the file.
  Index items() {
    const double found = count();
    require(found);
    return static_cast<Index>(found);
  }

  void skip(double bytes) {
    require(position_ += padded(bytes));
    file_.ignore(static_cast<std::streamsize>(padded(bytes)));
  }

  Index list_length() {
    number(4);
    return items();
  }

  template <class List>
  double entry(const List& list, double place) const {
    if (place >= static_cast<double>(list.size())) throw bad_input(path_ + " has a damaged header");
    return list[static_cast<std::size_t>(place)];
  }

  double type_bytes() {
    constexpr std::array<double, 12> bytes{0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    return entry(bytes, number(4));
  }

  void skip_attributes() {
    for (Index left = list_length(); left > 0; --left) {
      skip(count());
      const double bytes = type_bytes();
      skip(bytes * count());
    }
  }

  double data_end(double records) {
    double fixed_end = 0;
    double first_record_end = 0;
    std::vector<double> record_parts;
    for (Index left = list_length(); left > 0; --left) {
      skip(count());
      double bytes = 1;
      bool in_records = false;
      for (Index axes = items(); axes > 0; --axes) {
        const double length = entry(lengths_, count());
        in_records = in_records || length == 0;
        bytes *= std::max(length, 1.0);
      }
      skip_attributes();
      bytes *= type_bytes();
      count();
      double& end = in_records ? first_record_end : fixed_end;
      end = std::max(end, number(offset_bytes_) + bytes);
      if (in_records) record_parts.push_back(bytes);
    }
    if (records == 0) return fixed_end;
    for (const double part : record_parts)
      record_bytes_ += record_parts.size() == 1 ? part : padded(part);
    return std::max(fixed_end, first_record_end + (records - 1) * record_bytes_);
  }

  std::string path_;
  std::ifstream file_;
  double size_;
  double position_ = 0;
  double record_bytes_ = 0;
  int count_bytes_ = 4;
  int offset_bytes_ = 4;
  std::vector<double> lengths_;
};

}  // namespace

Index check_classic_file(const std::string& path) { return ClassicHeader(path).check(); }

}  // namespace barynet
