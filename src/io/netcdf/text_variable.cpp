#include "text_variable.hpp"

#include <netcdf.h>

#include <algorithm>

#include "barynet/io/text.hpp"
#include "variable_reader.hpp"

namespace barynet {
namespace {

/// All but the axis along a text.
std::span<const NetcdfAxis> outer_axes(const NetcdfVariable& variable) {
  const bool spelled = variable.type == NC_CHAR && variable.axes.size() > 1;
  return std::span(variable.axes).first(variable.axes.size() - (spelled ? 1 : 0));
}

/// The texts at these positions on the first axis.
TextCells read_slab(const NetcdfFile& file, const NetcdfVariable& variable, Share positions) {
  std::vector<std::size_t> start(variable.axes.size());
  std::vector<std::size_t> count;
  for (const NetcdfAxis& axis : variable.axes) count.push_back(axis.length);
  start[0] = positions.first;
  count[0] = positions.count;
  const auto outer = outer_axes(variable);
  const Index size = positions.count * count_points(outer.subspan(1));
  TextCells texts(1);
  if (variable.type == NC_STRING) {
    std::vector<char*> strings(size);
    file.check(nc_get_vara_string(variable.group, variable.id, start.data(), count.data(),
                                  strings.data()));
    for (const char* text : strings) texts.push_back(trimmed(text == nullptr ? "" : text));
    nc_free_string(size, strings.data());
    return texts;
  }
  const Index length = count_points(std::span(variable.axes).subspan(outer.size()));
  std::string letters(size * length, '\0');
  file.check(
      nc_get_vara_text(variable.group, variable.id, start.data(), count.data(), letters.data()));
  for (Index k = 0; k < size; ++k) {
    const std::string_view text = std::string_view(letters).substr(k * length, length);
    texts.push_back(trimmed(text.substr(0, text.find('\0'))));
  }
  return texts;
}

}  // namespace

bool labels_rows(const NetcdfVariable& variable, std::span<const NetcdfAxis> row_axes) {
  return (variable.type == NC_CHAR || variable.type == NC_STRING) && !variable.axes.empty() &&
         std::ranges::all_of(outer_axes(variable), [&](const NetcdfAxis& axis) {
           return std::ranges::count(row_axes, axis.id, &NetcdfAxis::id) > 0;
         });
}

TextCells read_texts(const NetcdfFile& file, const NetcdfVariable& variable,
                     std::span<const NetcdfAxis> row_axes, Rows rows) {
  TextCells texts(1);
  if (rows.count == 0) return texts;
  const auto outer = outer_axes(variable);
  std::vector<Index> places(rows.count);  // Among the variable's texts
  for (const NetcdfAxis& axis : outer) {
    const auto own = std::ranges::find(row_axes, axis.id, &NetcdfAxis::id);
    const Index stride = count_points({own + 1, row_axes.end()});
    for (Index i = 0; i < rows.count; ++i) {
      places[i] = places[i] * axis.length + (rows.first + i * rows.stride) / stride % axis.length;
    }
  }
  const Index inner = count_points(outer.subspan(1));
  const auto [least, most] = std::ranges::minmax(places);
  const Index first = least / inner;
  const TextCells slab = read_slab(file, variable, {first, most / inner - first + 1});
  for (const Index place : places) texts.push_back(slab(place - first * inner, 0));
  return texts;
}

}  // namespace barynet
