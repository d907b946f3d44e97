#include <fmt/format.h>

#include <array>
#include <cmath>

#include "barynet/io/columns.hpp"
#include "barynet/io/text.hpp"
#include "options/option_values.hpp"
#include "runtime/batches.hpp"

namespace barynet {
namespace {

constexpr const char* generated_target = "formula";

PointLayout given_points(Settings& settings, const Box& bounds) {
  const Layout layout = given_layout(settings);
  if (settings.prefers(option::count, option::spacing)) {
    const Index count = settings.integer(option::count, 1, max_points);
    return PointLayout::with_count(layout, bounds, count, given_seed(settings));
  }
  const double spacing = settings.positive_number(option::spacing, settings.text(option::spacing));
  return PointLayout::with_spacing(layout, bounds, spacing, given_seed(settings));
}

void run_generate(Job& job) {
  Settings& settings = job.settings();
  const Function function = given_function(settings);
  const Index d = function.dimension();
  const Index c = function.targets();
  const Box bounds = settings.has(option::bounds) ? given_bounds(settings, d) : function.bounds();
  const PointLayout layout = given_points(settings, bounds);
  settings.resolve(option::dimension, std::to_string(d));
  settings.resolve(option::bounds, bounds_text(bounds));

  TableWriter table(job.world(), job.destination(), "samples", layout.size(),
                    {{"/points", automatic_input_names(d), {d}},
                     {"/values", automatic_target_names(c, generated_target), {c}}});
  Index undefined = 0;
  for_each_batch(job, "generate", layout.size(), (Index{1} << 19) / (d + c), [&](Rows rows) {
    job.console().phase("evaluate");
    const Matrix points = layout.points(rows.first, rows.count);
    Matrix values;
    job.world().together([&] { values = function(points); });
    undefined += std::ranges::count_if(values.flat(), [](double x) { return std::isnan(x); });
    job.console().phase("write");
    table.append(rows.count, std::array{FieldRows{points.view()}, FieldRows{values.view()}});
  });
  table.commit(job.record());

  job.console().note(fmt::format("samples: {} rows; inputs {}; targets {}", layout.size(),
                                 listed(automatic_input_names(d)),
                                 listed(automatic_target_names(c, generated_target))));
  if (const Index count = job.world().sum(undefined); count > 0) {
    job.console().note(
        fmt::format("values left missing, where the function is undefined: {}", count));
  }
}

}  // namespace

Command generate_command() {
  return {"generate",
          "samples of a formula",
          "barynet generate --function 'sin(6*x1)*x2' --count 10000 --output samples.h5",
          {option::function, option::dimension, option::bounds, option::count, option::spacing,
           option::layout, option::seed, option::output, option::overwrite},
          run_generate,
          "",
          fmt::format("Built-in functions:\n  {}\n", listed(Function::built_in_names()))};
}

}  // namespace barynet
