#include <fmt/format.h>

#include "barynet/io/text.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/study/tuning.hpp"
#include "commands/inputs/judged_places.hpp"
#include "options/deck.hpp"
#include "options/option_values.hpp"

namespace barynet {
namespace {

constexpr Option deck_output{"output", "FILE", "the deck; - is standard output", "-",
                             Option::Kind::output};
const Option held_channels = option::model_option("channels");
const Option covariance = option::model_option("covariance");
const Option neighbours = option::model_option("neighbours");
const Option logged = option::model_option("log");
const Option periodic = option::model_option("periodic");
const Option sphere = option::model_option("sphere");
const Option angles = option::model_option("angles");
constexpr Index most_reported_targets = 20;

std::vector<std::string> error_lines(const Tuning& tuning, const SampleColumns& columns,
                                     bool at_queries) {
  std::vector<std::string> lines{
      fmt::format("RMSE at {} samples that the search did not use, predicted from {} others:",
                  tuning.held_out_rows, tuning.searched_rows)};
  const Index targets = size_of(tuning.before);
  for (Index j = 0; j < std::min(targets, most_reported_targets); ++j) {
    const std::string name = in_quotes(columns.target_names[j]);
    lines.push_back(tuning.before[j].count == 0
                        ? fmt::format("  {}: missing at all of them", name)
                        : fmt::format("  {}: before {:.4g}, after {:.4g}", name,
                                      tuning.before[j].rmse, tuning.after[j].rmse));
  }
  if (!tuning.expected_before.empty() && !tuning.expected_after.empty()) {
    lines.push_back(fmt::format("Expected RMSE {}, from all the samples:",
                                at_queries ? "at the queries" : "over the hull"));
    for (Index j = 0; j < std::min(targets, most_reported_targets); ++j) {
      lines.push_back(fmt::format("  {}: from {:.4g} to {:.4g}", in_quotes(columns.target_names[j]),
                                  tuning.expected_before[j], tuning.expected_after[j]));
    }
  }
  if (targets > most_reported_targets)
    lines.push_back(fmt::format("  and {} more targets", targets - most_reported_targets));
  return lines;
}

/// Each choice under a comment that says what it means.
std::string choice_lines(const Settings& settings, const ModelOptions& chosen) {
  std::string text;
  const auto add = [&](const Option& option, std::string_view comment) {
    const bool held = settings.given(option);
    text += fmt::format("\n# {}\n", held ? "As given." : comment);
    text += deck_line(option.name, held ? settings.text(option) : option_text(chosen, option.name));
  };
  if (settings.given(logged) || !chosen.log.empty())
    add(logged, "These are interpolated in their logarithms, so they must be above 0.");
  text += fmt::format("\n# {}\n", is_on_sphere(chosen) ? "These inputs are degrees on a sphere."
                                                       : "The inputs are planar.");
  text += deck_line(sphere.name, option_text(chosen, sphere.name));
  if (settings.given(option::basis) || chosen.basis != ModelOptions().basis)
    add(option::basis, "It predicted hidden samples better than simplices did.");
  if (!chosen.covariance.empty()) {
    add(covariance, "Fitted to all the samples. Leave it out to have it fitted anew.");
    add(neighbours, "How many samples each query is kriged from.");
    add(option::outside, "For queries outside the samples' hull.");
    return text;
  }
  if (chosen.scale.rule != Scale::Rule::automatic || settings.given(option::scale))
    add(option::scale, chosen.scale.rule == Scale::Rule::given
                           ? "A multiplier for each input, in the order above."
                           : "No other scale was clearly better.");
  add(option::degree,
      chosen.degree == 1 ? "No higher degree was clearly better." : "Of the patches.");
  add(option::outside, "For queries outside the samples' hull.");
  add(held_channels,
      chosen.channels == 0
          ? "Smoothing was not clearly better, so the result passes through the samples."
          : "Fewer channels smooth the noise. Intervals and validate need --channels all.");
  return text;
}

std::string source_lines(const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : settings.resolved()) {
    for (const Option& option :
         options_of(option::sample_group,
                    std::array{option::sample_weights, option::groups, periodic, angles})) {
      if (name == option.name && value != option.fallback) text += deck_line(name, value);
    }
  }
  return text;
}

void run_tune(Job& job) {
  Settings& settings = job.settings();
  if (has_channel_file(settings)) {
    throw settings.fault(held_channels, "tune takes a number or all, not a file");
  }
  ModelOptions given = model_options(settings);
  const Held held{settings.given(option::scale),   settings.given(option::degree),
                  settings.given(option::outside), settings.given(held_channels),
                  settings.given(option::basis),   settings.given(logged)};

  job.console().phase("open");
  Output output(job.world(), job.destination(), "deck");
  if (output.is_hdf5()) throw settings.fault(deck_output, "a deck is text: end its name in .ini");
  const JudgedInputs inputs = JudgedInputs::open(job);
  given = options_for(job, inputs.samples, std::move(given));
  Samples samples = read_samples(job, inputs.samples);
  const Matrix queries =
      inputs.queries ? inputs.draw_queries(job, samples.points, given) : Matrix();
  const Tuning tuning = tune(job.world(), std::move(samples), given, held, job.console(), queries);

  job.console().phase("write");
  const ModelOptions& chosen = tuning.options;
  const std::string choices = choice_lines(settings, chosen);
  std::string deck = "# Use it as in: barynet predict --config THIS_FILE --queries FILE\n#\n";
  for (const std::string& line :
       error_lines(tuning, inputs.samples.columns, inputs.queries != nullptr)) {
    deck += "# " + line + "\n";
    if (!output.is_standard_output()) job.console().note(line);
  }
  output.write_sealed_text("# A ", ", from tune", deck + "\n" + source_lines(settings) + choices);
  output.commit();
  for (const DeckEntry& entry : parse_deck(output.is_standard_output() ? "" : choices, "")) {
    job.console().note(entry.key + " = " + entry.value);
  }
}

}  // namespace

Command tune_command() {
  return {"tune",
          "chooses the basis and its options",
          "barynet tune --samples wells.csv --output tuned.ini",
          options_of(
              option::sample_group,
              std::array{option::queries, option::grid, option::cell, option::bounds,
                         option::sample_weights, option::groups, deck_output, option::overwrite,
                         option::basis, option::scale, option::degree, option::outside,
                         held_channels, covariance, neighbours, logged, periodic, angles, sphere}),
          run_tune,
          "",
          "Options that you give stay as given. --scale or --degree rules out kriging.\n"};
}

}  // namespace barynet
