#include "netcdf_copier.hpp"

#include <fmt/format.h>
#include <netcdf.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "barynet/io/text.hpp"
#include "netcdf/variable_reader.hpp"

namespace barynet {
namespace {

/// Attributes that name what a coordinate needs.
constexpr std::array<std::string_view, 3> references{"bounds", "climatology", "formula_terms"};
/// Those that name what stays behind.
constexpr std::array<std::string_view, 4> strangers{"coordinates", "grid_mapping", "cell_measures",
                                                    "ancillary_variables"};
constexpr Index entries_at_once = Index{1} << 18;

}  // namespace

NetcdfCopier::NetcdfCopier(const NetcdfOrigin& origin, std::vector<NetcdfAxis> left_behind,
                           NetcdfOutput& output, std::string suffix)
    : origin_(origin),
      left_behind_(std::move(left_behind)),
      output_(output),
      suffix_(std::move(suffix)) {}

// Only the samples' steps stay open, for tools that join files along them.
bool NetcdfCopier::is_unlimited(const NetcdfAxis& axis) const {
  return axis.is_unlimited && !left_behind_.empty();
}

int NetcdfCopier::dimension(const NetcdfAxis& axis) {
  if (!axes_.contains(axis.id)) {
    const std::string name = output_.claim(axis.name, suffix_);
    axes_[axis.id] = {output_.add_axis(name, axis.length, is_unlimited(axis)), name};
  }
  return axes_[axis.id].first;
}

int NetcdfCopier::axis(const NetcdfAxis& axis) {
  if (const NetcdfVariable* own = origin_.axis_variable(axis)) variable(*own);
  return dimension(axis);
}

std::string NetcdfCopier::variable(const std::string& name) {
  const NetcdfVariable* found = origin_.file->find(name);
  return found != nullptr ? variable(*found) : "";
}

std::string NetcdfCopier::variable(const NetcdfVariable& variable) {
  if (names_.contains(&variable)) return names_[&variable];
  const auto has = [&](const NetcdfAxis& axis) { return variable.has_axis(axis.id); };
  if (variable.type > NC_STRING || std::ranges::any_of(left_behind_, has)) return "";
  std::vector<int> axes;
  for (const NetcdfAxis& axis : variable.axes) axes.push_back(dimension(axis));
  const std::string name =
      variable.is_axis() ? axes_[variable.axes[0].id].second
                         : output_.claim(std::filesystem::path(variable.path).filename(), suffix_);
  const int copy = output_.add_variable(name, variable.type, axes);
  for (const std::string& attribute : variable.attribute_names()) {
    if (std::ranges::count(references, attribute) + std::ranges::count(strangers, attribute) == 0)
      output_.copy_attribute(variable, attribute, copy);
  }
  copied_.emplace_back(&variable, copy);
  return names_[&variable] = name;
}

void NetcdfCopier::finish(const std::map<const NetcdfVariable*, std::string>& kept) {
  names_.insert(kept.begin(), kept.end());
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (std::size_t k = 0; k < copied_.size(); ++k) {
    const auto [from, to] = copied_[k];
    for (const std::string_view reference : references) {
      std::vector<std::string> words = split(from->text(std::string(reference)), ' ');
      std::erase(words, "");
      for (std::string& word : words) {
        if (!word.ends_with(':')) word = variable(word);
      }
      if (std::ranges::count(words, "") == 0)
        output_.set_text(to, std::string(reference), fmt::format("{}", fmt::join(words, " ")));
    }
  }
  for (const auto& [from, to] : copied_) copy_values(*from, to);
}

void NetcdfCopier::copy_values(const NetcdfVariable& from, int to) const {
  std::size_t entry_bytes = 0;
  output_.check(nc_inq_type(output_.id(), from.type, nullptr, &entry_bytes));
  const Index entries = count_points(from.axes);
  for (Index first = 0; first < entries; first += entries_at_once) {
    for (const Slab& slab :
         slabs_of(from.axes, first, std::min(entries_at_once, entries - first))) {
      std::vector<char*> words(1 +
                               slab.size * entry_bytes / sizeof(char*));  // Aligned for any type.
      origin_.file->read_stored(from, slab.start, slab.count, words.data());
      const int status =
          nc_put_vara(output_.id(), to, slab.start.data(), slab.count.data(), words.data());
      if (from.type == NC_STRING) nc_free_string(slab.size, words.data());
      output_.check(status);
    }
  }
}

}  // namespace barynet
