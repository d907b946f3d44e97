// Which columns the options of an `AxisMap` refer to.

#include "axis_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "barynet/network/axis_map.hpp"

namespace barynet {
namespace {

/// Each one triples the samples.
constexpr Index most_periodic_inputs = 4;
constexpr std::size_t most_listed_names = 12;

std::vector<std::string> numbered(std::string_view stem, Index count) {
  std::vector<std::string> names;
  for (Index j = 1; j <= count; ++j) names.push_back(fmt::format("{}{}", stem, j));
  return names;
}

bool is_same(std::string_view column, std::string_view name) { return column == name; }

/// As are the time steps of a variable.
bool is_numbered_after(std::string_view column, std::string_view name) {
  return column.size() > name.size() && column.starts_with(name) &&
         column.find_first_not_of("0123456789", name.size()) == std::string_view::npos;
}

}  // namespace

bool is_same_in_any_case(std::string_view column, std::string_view name) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(column, name, {}, lower, lower);
}

ColumnFacts named_columns(const ModelOptions& options, Index inputs, Index targets) {
  ColumnFacts columns = options.columns;
  if (size_of(columns.inputs) != inputs) columns.inputs = numbered("x", inputs);
  if (size_of(columns.targets) != targets) {
    columns.targets = targets == 1 ? std::vector<std::string>{"value"} : numbered("value", targets);
  }
  return columns;
}

AxisMap::AxisMap(const ModelOptions& options, Index inputs, Index targets) {
  ColumnFacts columns = named_columns(options, inputs, targets);
  for (std::string& name : columns.inputs) inputs_.push_back({std::move(name)});
  for (std::string& name : columns.targets) targets_.push_back({std::move(name)});
  for (const std::string& name : options.log) assign("log", name, Kind::log);
  for (const std::string& name : options.angles) assign("angles", name, Kind::angle);
  for (const auto& [name, length] : options.periodic) {
    if (length <= 0 || !std::isfinite(2 * length)) {
      throw bad_input(
          fmt::format("`periodic`: the period of '{}' must be above 0 and finite", name));
    }
    assign("periodic", name, Kind::periodic, length);
  }
  if (is_on_sphere(options)) {
    assign("sphere", options.sphere.longitude, Kind::longitude);
    assign("sphere", options.sphere.latitude, Kind::latitude);
    const auto only = [&](Kind kind) {
      if (std::ranges::count(inputs_, kind, &Axis::kind) > 1)
        throw bad_input("`sphere` must name one longitude and one latitude");
      return std::ranges::find(inputs_, kind, &Axis::kind) - inputs_.begin();
    };
    sphere_.emplace(only(Kind::longitude), only(Kind::latitude));
  }
  if (std::ranges::count(inputs_, Kind::periodic, &Axis::kind) > most_periodic_inputs) {
    throw bad_input(fmt::format("`periodic` takes up to {} inputs, since each triples the samples",
                                most_periodic_inputs));
  }
}

void AxisMap::assign(std::string_view option, const std::string& name, Kind kind, double period) {
  std::vector<Axis*> allowed;
  for (Axes* axes : {&inputs_, &targets_}) {
    if (kind != Kind::log && (kind == Kind::angle) != (axes == &targets_)) continue;
    for (Axis& axis : *axes) allowed.push_back(&axis);
  }
  for (const auto matches : {is_same, is_same_in_any_case, is_numbered_after}) {
    bool found = false;
    for (Axis* axis : allowed) {
      if (!matches(axis->name, name)) continue;
      if (axis->kind != Kind::plain && (axis->kind != kind || axis->period != period)) {
        throw bad_input(
            fmt::format("'{}' can have only one of `log`, `angles`, a period in `periodic` and a "
                        "place in `sphere`",
                        axis->name));
      }
      axis->kind = kind;
      axis->period = period;
      found = true;
    }
    if (found) return;
  }
  std::vector<std::string> names;
  for (const Axis* axis : allowed) names.push_back(axis->name);
  if (names.size() > most_listed_names) {
    names.resize(most_listed_names);
    names.emplace_back("...");
  }
  const char* wanted = kind == Kind::angle ? "targets" : "inputs";
  throw bad_input(fmt::format("`{}` names '{}', which is none of the {}: {}", option, name,
                              kind == Kind::log ? "inputs and targets" : wanted,
                              fmt::join(names, ", ")));
}

AxisMap AxisMap::of_targets(std::span<const Index> targets) const {
  AxisMap part;  // Not a copy, as a long series takes each of its targets in turn.
  part.inputs_ = inputs_;
  part.sphere_ = sphere_;
  part.in_space_ = in_space_;
  part.poles_ = poles_;
  for (const Index target : targets) part.targets_.push_back(targets_[target]);
  return part;
}

AxisMap AxisMap::for_distances() const {
  AxisMap plain = *this;
  plain.in_space_ = sphere_.has_value();
  plain.poles_ = {};
  if (sphere_) plain.inputs_[sphere_->longitude()].period = 0;
  for (Axes* axes : {&plain.inputs_, &plain.targets_}) {
    for (Axis& axis : *axes) {
      if (axis.kind == Kind::log) axis.kind = Kind::plain;
    }
  }
  return plain;
}

void AxisMap::rename(ModelOptions& options, std::vector<std::string> inputs,
                     std::vector<std::string> targets) {
  const AxisMap map(options, size_of(inputs), size_of(targets));
  options.log.clear();
  options.angles.clear();
  options.periodic.clear();
  const auto refer = [&](const Axis& axis, const std::string& name) {
    if (axis.kind == Kind::plain) return;
    if (name.find(',') != std::string::npos) {
      throw bad_input(fmt::format("an option refers to '{}', so it can have no comma", name));
    }
    if (axis.kind == Kind::longitude) return void(options.sphere.longitude = name);
    if (axis.kind == Kind::latitude) return void(options.sphere.latitude = name);
    if (axis.kind == Kind::periodic) return options.periodic.push_back({name, axis.period});
    (axis.kind == Kind::log ? options.log : options.angles).push_back(name);
  };
  for (Index j = 0; j < size_of(inputs); ++j) refer(map.inputs_[j], inputs[j]);
  for (Index j = 0; j < size_of(targets); ++j) refer(map.targets_[j], targets[j]);
  options.columns.inputs = std::move(inputs);
  options.columns.targets = std::move(targets);
}

bool AxisMap::any(const Axes& axes, Kind kind) {
  return std::ranges::find(axes, kind, &Axis::kind) != axes.end();
}

std::vector<bool> AxisMap::logged_inputs() const {
  std::vector<bool> logged;
  for (const Axis& axis : inputs_) logged.push_back(axis.kind == Kind::log);
  return logged;
}

std::vector<bool> AxisMap::logged_targets() const {
  std::vector<bool> logged;
  for (const Axis& axis : targets_) logged.push_back(axis.kind == Kind::log);
  return logged;
}

std::vector<double> AxisMap::periods() const {
  std::vector<double> periods;
  for (const Axis& axis : inputs_) periods.push_back(axis.period);
  return periods;
}

std::vector<Index> AxisMap::sine_columns() const {
  std::vector<Index> columns;
  for (Index next = size_of(targets_); const Axis& axis : targets_)
    columns.push_back(axis.kind == Kind::angle ? next++ : -1);
  return columns;
}

}  // namespace barynet
