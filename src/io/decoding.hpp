#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barynet/core/matrix.hpp"

namespace barynet {

/// How a file stores a number.
struct StoredType {
  bool is_integer = false;
  bool is_signed = true;
  int bits = 64;

  [[nodiscard]] bool is_single() const { return !is_integer && bits == 32; }
};

/// An attribute of a netCDF variable or an HDF5 dataset. An absent one is empty.
struct StoredAttribute {
  std::vector<double> numbers;
  StoredType type;
  std::string text;
};
using AttributeReader = std::function<StoredAttribute(const std::string& name)>;

/// Turns stored numbers into values, as the CF conventions' attributes say.
class Decoding {
 public:
  /// `default_fill` holds where there is no _FillValue. `more_missing` are the user's.
  Decoding(StoredType type, const AttributeReader& attribute, std::optional<double> default_fill,
           std::span<const double> more_missing);

  /// In place. A missing value becomes NaN.
  void apply(std::span<double> numbers) const;
  /// `apply` changes no number of a smaller size than this.
  [[nodiscard]] double plain_below() const;
  /// Whether the stored numbers are floats or shorts, which `widen` takes.
  [[nodiscard]] bool can_widen() const {
    return type_.is_single() || (type_.bits == 16 && type_.is_signed);
  }
  /// As `apply`, from numbers in their stored type. False if some value may be infinite.
  [[nodiscard]] bool widen(const void* stored, std::span<double> values) const;
  /// Whether a float holds every value.
  [[nodiscard]] bool gives_singles() const { return unpacks_to_single_; }

 private:
  [[nodiscard]] std::optional<double> as_stored(double number) const;
  [[nodiscard]] bool only_flags() const;
  void read_range(const AttributeReader& attribute);
  void read_packing(const AttributeReader& attribute);

  StoredType type_;
  double wrap_ = 0;  // What a negative number lacks, where signed integers stand for unsigned.
  std::vector<double> missing_;
  double least_ = -infinity;
  double most_ = infinity;
  double scale_ = 1;
  double offset_ = 0;
  bool unpacks_to_single_ = false;
};

}  // namespace barynet
