#include "layout.hpp"

#include <algorithm>
#include <set>

#include "barynet/io/text.hpp"
#include "variable_reader.hpp"

namespace barynet {
namespace {

using Variable = const NetcdfVariable*;
using Variables = std::vector<Variable>;

enum class Direction { longitude, latitude, x, y, time, other };

bool is_one_of(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Also as the first or last word of a name, as in nav_lon or lat_rho.
Direction direction_of_name(const std::string& name) {
  const std::vector<std::string> words = split(lowercase(name), '_');
  if (words.empty()) return Direction::other;
  for (const std::string& word : {words.front(), words.back()}) {
    if (is_one_of(word, {"lon", "long", "longitude", "xlong", "tlong"}))
      return Direction::longitude;
    if (is_one_of(word, {"lat", "latitude", "xlat", "tlat"})) return Direction::latitude;
  }
  return Direction::other;
}

// By its attributes, as in chapter 4 of the CF conventions, or else by its name.
Direction direction_of(const NetcdfVariable& variable) {
  if (lowercase(variable.text("units")).find(" since ") != std::string::npos)
    return Direction::time;
  const std::string standard = variable.text("standard_name");
  const std::string axis = lowercase(variable.text("axis"));
  const std::string name = lowercase(variable.name);
  if (const Heading heading = heading_of(variable); heading != Heading::none)
    return heading == Heading::east ? Direction::longitude : Direction::latitude;
  if (is_one_of(name, {"lon", "long", "longitude", "lat", "latitude"}))
    return direction_of_name(name);
  if (axis == "x" || name == "x" ||
      is_one_of(standard, {"projection_x_coordinate", "grid_longitude"}))
    return Direction::x;
  if (axis == "y" || name == "y" ||
      is_one_of(standard, {"projection_y_coordinate", "grid_latitude"}))
    return Direction::y;
  return axis == "t" || name == "time" ? Direction::time : Direction::other;
}

bool spans(const NetcdfVariable& variable, std::span<const NetcdfAxis> axes) {
  return std::ranges::all_of(axes,
                             [&](const NetcdfAxis& axis) { return variable.has_axis(axis.id); });
}

bool contains(const Variables& list, Variable variable) {
  return std::ranges::find(list, variable) != list.end();
}

Variables variables_of(const std::vector<NamedVariable>& named) {
  Variables list;
  for (const NamedVariable& entry : named) list.push_back(entry.variable);
  return list;
}

std::vector<NamedVariable> under_own_names(const Variables& list) {
  std::vector<NamedVariable> named;
  for (const Variable variable : list) named.push_back({variable->name, variable});
  return named;
}

std::vector<NetcdfAxis> axes_of(const Variables& list) {
  std::vector<NetcdfAxis> axes;
  for (const Variable variable : list) {
    for (const NetcdfAxis& axis : variable->axes) {
      if (std::ranges::count(axes, axis.id, &NetcdfAxis::id) == 0) axes.push_back(axis);
    }
  }
  return axes;
}

Variable first_in_direction(const Variables& list, Direction direction) {
  const auto found =
      std::ranges::find_if(list, [&](Variable each) { return direction_of(*each) == direction; });
  return found == list.end() ? nullptr : *found;
}

// A horizontal pair; or else all that are not times; or else the times.
Variables default_inputs(const Variables& coordinates) {
  for (const auto& [first, second] :
       {std::pair{Direction::longitude, Direction::latitude}, {Direction::x, Direction::y}}) {
    Variables pair{first_in_direction(coordinates, first), first_in_direction(coordinates, second)};
    if (!contains(pair, nullptr)) return pair;
  }
  Variables others = coordinates;
  std::erase_if(others, [](Variable each) { return direction_of(*each) == Direction::time; });
  return others.empty() ? coordinates : others;
}

class LayoutChooser {
 public:
  LayoutChooser(const NetcdfFile& file, const ColumnWishes& wishes) : file_(file), wishes_(wishes) {
    sort_variables();
    for (const std::string& name : wishes.targets) {
      if (const Variable found = file.find(name)) layout_.targets.push_back({name, found});
    }
    if (!wishes.is_queries) layout_.targets = under_own_names(variables_of(layout_.targets));
    const Variables leading = layout_.targets.empty() ? data_ : variables_of(layout_.targets);
    const auto largest = std::ranges::max_element(
        leading, {}, [](Variable each) { return count_points(each->axes); });
    if (largest != leading.end()) main_ = *largest;
    list_coordinates();
  }

  NetcdfLayout choose() {
    layout_.inputs = known_among(wishes_.inputs);
    if (layout_.inputs.empty() || layout_.inputs.size() < wishes_.inputs.size()) {
      if (wishes_.is_queries || wishes_.inputs.empty()) choose_inputs();
    }
    order_row_axes();
    if (!wishes_.is_queries && wishes_.targets.empty()) choose_targets();
    return layout_;
  }

 private:
  [[nodiscard]] Variables named_in(const NetcdfVariable& variable, const char* attribute) const {
    Variables list;
    for (const std::string& word : split(variable.text(attribute), ' ')) {
      if (const Variable found = file_.find(word)) list.push_back(found);
    }
    return list;
  }

  // Data is what neither places nor describes another variable.
  void sort_variables() {
    std::set<Variable> serving;
    for (const NetcdfVariable& variable : file_.variables()) {
      for (const char* attribute : {"coordinates", "bounds", "climatology", "grid_mapping",
                                    "cell_measures", "ancillary_variables", "formula_terms"}) {
        for (const Variable named : named_in(variable, attribute)) serving.insert(named);
      }
    }
    for (const NetcdfVariable& variable : file_.variables()) {
      if (!variable.is_numeric() || variable.axes.empty()) continue;
      const bool has_direction = direction_of(variable) != Direction::other;
      if (variable.is_axis() || has_direction) {
        if (!serving.contains(&variable) || !is_bounds(variable)) placing_.push_back(&variable);
      } else if (variable.is_own && !serving.contains(&variable)) {
        data_.push_back(&variable);
      }
    }
  }

  [[nodiscard]] bool is_bounds(const NetcdfVariable& variable) const {
    return std::ranges::any_of(file_.variables(), [&](const NetcdfVariable& other) {
      return other.text("bounds") == variable.name;
    });
  }

  // Those that the main variable names come first, since a staggered grid has several longitudes.
  void list_coordinates() {
    Variables candidates = main_ != nullptr ? named_in(*main_, "coordinates") : Variables();
    if (main_ != nullptr) {
      for (const NetcdfAxis& axis : main_->axes) {
        std::ranges::copy_if(placing_, std::back_inserter(candidates), [&](Variable each) {
          return each->is_axis() && each->has_axis(axis.id);
        });
      }
    }
    candidates.insert(candidates.end(), placing_.begin(), placing_.end());
    for (const Variable each : candidates) {
      const bool fits = main_ == nullptr || (each != main_ && spans(*main_, each->axes));
      if (fits && each->is_numeric() && !each->axes.empty() && !contains(coordinates_, each)) {
        coordinates_.push_back(each);
      }
    }
  }

  // Longitude and latitude answer to any of their usual names.
  [[nodiscard]] std::vector<NamedVariable> known_among(
      const std::vector<std::string>& names) const {
    std::vector<NamedVariable> known;
    for (const std::string& name : names) {
      if (const Variable found = file_.find(name)) {
        known.push_back({name.starts_with('/') ? found->name : name, found});
      } else if (const Direction direction = direction_of_name(name);
                 direction != Direction::other) {
        const Variable alike = first_in_direction(coordinates_, direction);
        if (alike != nullptr) known.push_back({name, alike});
      }
    }
    return known;
  }

  // The other file's columns add to the default inputs, or take their place if they can.
  void choose_inputs() {
    const Variables defaults = default_inputs(coordinates_);
    std::vector<NamedVariable> shared = known_among(wishes_.offered);
    const Variables targets = variables_of(layout_.targets);
    // The variables of a list are like a table's columns, of which any may be an input.
    const bool is_list = axes_of(defaults).size() <= 1;
    std::erase_if(shared, [&](const NamedVariable& entry) {
      const bool in_list =
          is_list && contains(data_, entry.variable) && entry.variable->axes.size() == 1;
      return contains(targets, entry.variable) ||
             !(in_list || contains(coordinates_, entry.variable));
    });
    const auto is_shared = [&](Variable each) { return contains(variables_of(shared), each); };
    if (!wishes_.is_queries && targets.empty() && !data_.empty() &&
        std::ranges::all_of(data_, is_shared)) {
      std::erase_if(shared,
                    [&](const NamedVariable& entry) { return entry.variable == data_.back(); });
    }
    const std::vector<NetcdfAxis> shared_axes = axes_of(variables_of(shared));
    const bool suffice = shared.size() >= defaults.size() &&
                         std::ranges::all_of(axes_of(defaults), [&](const NetcdfAxis& axis) {
                           return std::ranges::count(shared_axes, axis.id, &NetcdfAxis::id) > 0;
                         });
    layout_.inputs.clear();
    for (const Variable each : defaults) {
      const auto entry = std::ranges::find(shared, each, &NamedVariable::variable);
      if (entry != shared.end() || !suffice) {
        layout_.inputs.push_back({entry != shared.end() ? entry->name : each->name, each});
      }
    }
    for (const NamedVariable& entry : shared) {
      if (!contains(variables_of(layout_.inputs), entry.variable)) layout_.inputs.push_back(entry);
    }
  }

  // As a variable stores them, if one has them all; or else with the first input fastest.
  void order_row_axes() {
    Variables inputs = variables_of(layout_.inputs);
    std::ranges::reverse(inputs);
    std::vector<NetcdfAxis>& axes = layout_.row_axes = axes_of(inputs);
    if (main_ == nullptr || !spans(*main_, axes)) return;
    std::ranges::sort(axes, {}, [&](const NetcdfAxis& axis) {
      return std::ranges::find(main_->axes, axis.id, &NetcdfAxis::id);
    });
  }

  void choose_targets() {
    Variables taken = variables_of(layout_.inputs);
    for (const std::string& name : wishes_.reserved) taken.push_back(file_.find(name));
    Variables targets;
    std::ranges::copy_if(data_, std::back_inserter(targets), [&](Variable each) {
      return spans(*each, layout_.row_axes) && !contains(taken, each);
    });
    layout_.targets = under_own_names(targets);
  }

  const NetcdfFile& file_;
  const ColumnWishes& wishes_;
  Variables data_;
  Variables placing_;
  Variable main_ = nullptr;  // The largest target, or else the largest of the data.
  Variables coordinates_;    // Of the main variable.
  NetcdfLayout layout_;
};

}  // namespace

Heading heading_of(const NetcdfVariable& variable) {
  std::string units = lowercase(variable.text("units"));
  std::erase(units, '_');
  const std::string standard = variable.text("standard_name");
  if (is_one_of(units, {"degreeseast", "degreeeast", "degreese", "degreee"}) ||
      standard == "longitude") {
    return Heading::east;
  }
  const bool is_north = is_one_of(units, {"degreesnorth", "degreenorth", "degreesn", "degreen"}) ||
                        standard == "latitude";
  return is_north ? Heading::north : Heading::none;
}

bool is_longitude_or_latitude(const NetcdfVariable& variable) {
  const Direction direction = direction_of(variable);
  return direction == Direction::longitude || direction == Direction::latitude;
}

bool is_x_axis(const NetcdfVariable& variable) { return direction_of(variable) == Direction::x; }

NetcdfLayout choose_layout(const NetcdfFile& file, const ColumnWishes& wishes) {
  return LayoutChooser(file, wishes).choose();
}

}  // namespace barynet
