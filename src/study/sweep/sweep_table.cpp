#include "barynet/study/sweep_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace barynet {
namespace {

auto sweep_order(const SweepCase& c) {
  return std::tuple(c.study, c.degree, c.coefficients, c.layers, c.samples, -c.h);
}

double observed_order(double coarse_error, double fine_error, double refinement) {
  const double order = std::log(coarse_error / fine_error) / std::log(refinement);
  return std::isfinite(order) ? order : missing;
}

std::string aligned(const std::vector<std::vector<std::string>>& columns) {
  std::vector<std::string> lines(columns[0].size());
  for (const auto& column : columns) {
    const std::size_t width = std::ranges::max(column, {}, &std::string::size).size();
    for (std::size_t i = 0; i < lines.size(); ++i) {
      lines[i] += fmt::format("{:>{}}", column[i], width + (lines[i].empty() ? 0 : 2));
    }
  }
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace

bool SweepCase::is_same_case(const SweepCase& other) const {
  return sweep_order(*this) == sweep_order(other);
}

const char* name_of(Measure measure) { return measure_names[static_cast<int>(measure)]; }

const char* name_of(Coefficients coefficients) {
  return coefficients == Coefficients::trained ? "trained" : "asymptotic";
}

SweepTable::SweepTable(std::vector<SweepCase> cases) : cases_(std::move(cases)) {
  std::ranges::stable_sort(cases_, {}, sweep_order);
  cases_.erase(std::unique(cases_.begin(), cases_.end(), std::mem_fn(&SweepCase::is_same_case)),
               cases_.end());
}

bool SweepTable::is_at_centre() const {
  return !cases_.empty() && !std::isnan(cases_[0][Measure::largest_coordinate]);
}

std::vector<Measure> SweepTable::errors() const {
  if (is_at_centre()) return {Measure::centre, Measure::barycentre, Measure::delaunay};
  return {Measure::l1, Measure::l2, Measure::h1, Measure::max};
}

double SweepTable::order_in_h(Index row, Measure measure) const {
  if (row == 0) return missing;
  const SweepCase& fine = cases_[row];
  const SweepCase& coarse = cases_[row - 1];
  SweepCase moved = fine;
  moved.h = coarse.h;
  if (!is_at_centre()) moved.samples = coarse.samples;
  if (!moved.is_same_case(coarse)) return missing;
  return observed_order(coarse[measure], fine[measure], coarse.h / fine.h);
}

double SweepTable::order_in_layers(Index row, Measure measure) const {
  const SweepCase& deep = cases_[row];
  SweepCase moved = deep;
  while (--row >= 0) {
    const SweepCase& shallow = cases_[row];
    moved.layers = shallow.layers;
    if (!moved.is_same_case(shallow)) continue;
    return observed_order(shallow[measure], deep[measure],
                          static_cast<double>(deep.layers) / static_cast<double>(shallow.layers));
  }
  return missing;
}

std::string SweepTable::text() const {
  std::vector<std::vector<std::string>> columns;
  const auto add = [&](const char* title, const std::function<std::string(Index)>& cell) {
    std::vector<std::string> column{title};
    for (Index row = 0; row < size_of(cases_); ++row) column.push_back(cell(row));
    const bool blank = !cases_.empty() && std::ranges::count(column, "-") == size_of(cases_);
    if (!blank) columns.push_back(std::move(column));
  };
  const auto number = [](fmt::format_string<double&> format, double x) {
    return std::isnan(x) ? "-" : fmt::format(format, x);
  };
  add("samples", [&](Index i) { return std::to_string(cases_[i].samples); });
  add(is_at_centre() ? "side" : "h", [&](Index i) { return number("{:.4g}", cases_[i].h); });
  add("layers", [&](Index i) { return std::to_string(cases_[i].layers); });
  add("degree", [&](Index i) { return std::to_string(cases_[i].degree); });
  add("coefficients", [&](Index i) { return name_of(cases_[i].coefficients); });
  for (const Measure measure : errors()) {
    add(name_of(measure), [&](Index i) { return number("{:.4e}", cases_[i][measure]); });
    add("(h)", [&](Index i) { return number("{:.2f}", order_in_h(i, measure)); });
    add("(1/N)", [&](Index i) {
      const bool trained = cases_[i].coefficients == Coefficients::trained;
      return number("{:.2f}", trained ? missing : order_in_layers(i, measure));
    });
  }
  add(name_of(Measure::largest_coordinate),
      [&](Index i) { return number("{:.4g}", cases_[i][Measure::largest_coordinate]); });
  return aligned(columns);
}

}  // namespace barynet
