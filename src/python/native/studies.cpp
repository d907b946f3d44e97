#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/network/model.hpp"
#include "barynet/study/suggestion.hpp"
#include "barynet/study/tuning.hpp"
#include "barynet/study/validation.hpp"
#include "bindings.hpp"

namespace barynet::python {
namespace {

/// Enough of all ranks' queries to tell where they lie.
Matrix drawn_queries(const Communicator& ranks, MatrixView queries) {
  const double share = static_cast<double>(telling_queries(queries.columns())) /
                       static_cast<double>(ranks.sum(queries.rows()));
  Matrix drawn(0, queries.columns());
  for (Index i = 0; i < queries.rows(); ++i) {
    if (unit_interval(hash_point(queries.row(i))) < share) drawn.append(queries.row(i));
  }
  return drawn;
}

/// A row for each target: its RMSE, mean absolute error and largest error.
Matrix error_table(const Communicator& ranks, MatrixView predicted, MatrixView truth,
                   const AxisMap& map) {
  Matrix table(0, 3);
  for (Index j = 0; j < truth.columns(); ++j) {
    ErrorTally tally;
    for (Index i = 0; i < truth.rows(); ++i)
      tally.add(map.beside(j, predicted(i, j), truth(i, j)), truth(i, j));
    const ErrorSummary error = tally.summary(ranks);
    table.append(error.count == 0 ? std::array{missing, missing, missing}
                                  : std::array{error.rmse, error.mae, error.largest});
  }
  return table;
}

py::tuple validate(const Run& run, const SampleArrays& arrays, const NamedTexts& named,
                   const std::optional<Doubles>& queries) {
  const ModelOptions options = model_options(named);
  const Samples samples = copy_samples(arrays);
  const MatrixView given = queries ? view_of(*queries) : MatrixView();
  auto [left_out, errors, expected] = Call::make(run, [&] {
    const Communicator ranks(run.ranks);
    const Model model(ranks, samples, options, Call::reporter());
    Prediction found = samples.groups.columns() > 0
                           ? leave_groups_out(ranks, samples, options, {}, Call::reporter())
                           : model.leave_one_out(samples.points);
    const AxisMap map(options, model.dimension(), model.targets());
    Matrix table = error_table(ranks, found.values, samples.values, map);
    std::vector<double> rmse(model.targets(), missing);
    if (can_estimate_errors(options)) {
      rmse = model.expected_rmse(queries ? drawn_queries(ranks, given)
                                         : places_in_hull(ranks, samples.points, options));
    }
    return std::tuple(std::move(found), std::move(table), std::move(rmse));
  });
  return py::make_tuple(to_array(std::move(left_out.values)), status_array(left_out.status),
                        to_array(std::move(errors)), expected);
}

OptionTexts tuned(const Run& run, const SampleArrays& arrays, const NamedTexts& named,
                  const std::optional<Doubles>& queries) {
  const ModelOptions options = model_options(named);
  const OptionTexts& texts = std::get<0>(named);
  const Held held{.scale = texts.contains("scale"),
                  .degree = texts.contains("degree"),
                  .outside = texts.contains("outside"),
                  .channels = texts.contains("channels"),
                  .basis = texts.contains("basis"),
                  .log = texts.contains("log")};
  Samples samples = copy_samples(arrays);
  const MatrixView given = queries ? view_of(*queries) : MatrixView();
  return write_options(Call::make(run, [&] {
    const Matrix places = queries ? drawn_queries(Communicator(run.ranks), given) : Matrix();
    return tune(run.ranks, std::move(samples), options, held, Call::reporter(), places).options;
  }));
}

using Bounds = std::pair<std::vector<double>, std::vector<double>>;

py::array suggested(const Run& run, const SampleArrays& arrays, const NamedTexts& named,
                    Index count, const std::optional<Bounds>& bounds, std::uint64_t seed) {
  const ModelOptions options = model_options(named);
  SuggestionRequest request{.count = count, .seed = seed};
  if (bounds) request.bounds = Box{bounds->first, bounds->second};
  Samples samples = copy_samples(arrays);
  return to_array(Call::make(run, [&] {
    return suggest(run.ranks, std::move(samples), request, options, Call::reporter());
  }));
}

}  // namespace

void bind_studies(py::module_& module) {
  module.def("validate", &validate);
  module.def("tune", &tuned);
  module.def("suggest", &suggested);
  module.def("count_rows", [](const Run& run, Index own) {
    return Call::make(run, [&] { return Communicator(run.ranks).sum(own); });
  });
}

}  // namespace barynet::python
