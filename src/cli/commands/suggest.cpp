#include <array>

#include "barynet/study/suggestion.hpp"
#include "commands/inputs/sample_file.hpp"
#include "options/option_values.hpp"

namespace barynet {
namespace {

constexpr Option suggested_count{"count", "K", "the number of new places"};

void run_suggest(Job& job) {
  Settings& settings = job.settings();
  const ModelOptions options = model_options(settings);
  SuggestionRequest request{
      settings.integer(suggested_count, 1, max_suggestions), {}, given_seed(settings)};

  job.console().phase("open");
  const SampleFile file = open_samples(job, column_request(settings), nullptr);
  const std::vector<std::string>& names = file.columns.input_names;
  if (settings.has(option::bounds)) request.bounds = given_bounds(settings, size_of(names));
  TableWriter table(
      job.world(), job.destination(), "suggestions", request.count,
      {{"/points", names, {size_of(names)}}, {"", {"suggestion"}, {}, ElementType::integer()}});

  const Matrix places = suggest(job.world(), read_samples(job, file), request,
                                options_for(job, file, options), job.console());
  job.console().phase("write");
  const Share own = even_share(places.rows(), job.world().rank(), job.world().size());
  std::vector<Index> numbers(own.count);
  std::iota(numbers.begin(), numbers.end(), own.first + 1);
  table.append(own.count, std::array{FieldRows{places.view().slice(own.first, own.count)},
                                     FieldRows{std::span<const Index>(numbers)}});
  table.commit(job.record());
}

}  // namespace

Command suggest_command() {
  return {
      "suggest", "places where new samples would help most",
      "barynet suggest --samples wells.csv --count 10",
      options_of(option::sample_group,
                 std::array{option::sample_weights, option::groups, suggested_count, option::bounds,
                            option::seed, option::output, option::overwrite, option::basis,
                            option::scale, option::degree, option::outside,
                            option::model_option("covariance"), option::model_option("neighbours"),
                            option::model_option("log"), option::model_option("periodic"),
                            option::model_option("angles"), option::model_option("sphere")}),
      run_suggest};
}

}  // namespace barynet
