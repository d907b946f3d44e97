#include "decoding.hpp"

#include <algorithm>
#include <cmath>

#include "barynet/io/text.hpp"
#include "barynet/surface/vector_math.hpp"

namespace barynet {
namespace {

// Some writers store a number as text.
std::vector<double> numbers_in(const StoredAttribute& attribute) {
  const std::optional<double> written = parse_number(attribute.text);
  return written ? std::vector{*written} : attribute.numbers;
}

}  // namespace

Decoding::Decoding(StoredType type, const AttributeReader& attribute,
                   std::optional<double> default_fill, std::span<const double> more_missing)
    : type_(type) {
  if (type.is_integer && type.is_signed && lowercase(attribute("_Unsigned").text) == "true") {
    wrap_ = std::ldexp(1.0, type.bits);
  }
  const std::vector<double> fills = numbers_in(attribute("_FillValue"));
  const std::vector<double> flags = numbers_in(attribute("missing_value"));
  for (const auto list : {std::span(fills), std::span(flags), more_missing}) {
    for (const double number : list) {
      if (const auto stored = as_stored(number)) missing_.push_back(*stored);
    }
  }
  if (fills.empty() && default_fill) missing_.push_back(*default_fill);
  read_range(attribute);
  read_packing(attribute);
}

// None if the type cannot hold it, as with a range given in unpacked units.
std::optional<double> Decoding::as_stored(double number) const {
  if (std::isnan(number)) return std::nullopt;
  if (!type_.is_integer) return type_.is_single() ? static_cast<float>(number) : number;
  if (number != std::trunc(number)) return std::nullopt;
  return number < 0 ? number + wrap_ : number;
}

void Decoding::read_range(const AttributeReader& attribute) {
  std::vector<double> least = numbers_in(attribute("valid_min"));
  std::vector<double> most = numbers_in(attribute("valid_max"));
  const std::vector<double> range = attribute("valid_range").numbers;
  if (range.size() == 2 && as_stored(range[0]) && as_stored(range[1])) {
    least = {range[0]};
    most = {range[1]};
  }
  if (!least.empty()) least_ = as_stored(least[0]).value_or(least_);
  if (!most.empty()) most_ = as_stored(most[0]).value_or(most_);
}

void Decoding::read_packing(const AttributeReader& attribute) {
  // Values have the type of these attributes, if that can hold the stored numbers.
  unpacks_to_single_ = type_.is_single() || type_.bits <= 16;
  for (const auto& [name, number] :
       {std::pair{"scale_factor", &scale_}, {"add_offset", &offset_}}) {
    const StoredAttribute given = attribute(name);
    const std::vector<double> numbers = numbers_in(given);
    if (numbers.empty()) continue;
    *number = numbers[0];
    unpacks_to_single_ = unpacks_to_single_ && given.type.is_single();
  }
}

double Decoding::plain_below() const {
  if (wrap_ != 0 || scale_ != 1 || offset_ != 0) return 0;
  double size = std::max(0.0, std::min(-least_, most_));
  for (const double flag : missing_) size = std::min(size, std::abs(flag));
  return size;
}

bool Decoding::only_flags() const {
  return wrap_ == 0 && scale_ == 1 && offset_ == 0 && least_ == -infinity && most_ == infinity;
}

bool Decoding::widen(const void* stored, std::span<double> values) const {
  constexpr Index run = 1024;  // It stays in the first cache.
  const double flag = missing_.empty() ? missing : missing_[0];
  const bool has_one_flag = only_flags() && std::ranges::count(missing_, flag) == size_of(missing_);
  bool finite = true;
  for (Index first = 0; first < size_of(values); first += run) {
    const std::span<double> part = values.subspan(first, std::min(run, size_of(values) - first));
    if (type_.is_single()) {
      finite &=
          widen_floats(static_cast<const float*>(stored) + first, static_cast<float>(flag), part);
    } else {
      std::copy_n(static_cast<const std::int16_t*>(stored) + first, part.size(), part.begin());
    }
    if (!has_one_flag || !type_.is_single()) apply(part);
  }
  return finite;
}

// A loop for each step, so that each is vectorised and most are skipped.
void Decoding::apply(std::span<double> numbers) const {
  const auto change = [numbers](auto step) {
    std::ranges::transform(numbers, numbers.begin(), step);
  };
  if (wrap_ != 0) change([wrap = wrap_](double x) { return x < 0 ? x + wrap : x; });
  for (const double flag : missing_) change([flag](double x) { return x == flag ? missing : x; });
  if (least_ > -infinity || most_ < infinity) {
    change(
        [least = least_, most = most_](double x) { return x < least || x > most ? missing : x; });
  }
  if (scale_ == 1 && offset_ == 0) return;
  if (unpacks_to_single_) {
    change([scale = static_cast<float>(scale_), offset = static_cast<float>(offset_)](double x) {
      return static_cast<float>(x) * scale + offset;
    });
  } else {
    change([scale = scale_, offset = offset_](double x) { return x * scale + offset; });
  }
}

}  // namespace barynet
