#include "sample_rows.hpp"

#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/parallel/scales.hpp"

namespace barynet {

Samples drawn_samples(const Communicator& communicator, const Samples& samples, Index wanted) {
  std::vector<double> draws(samples.points.rows());
  double lowest = 1;
  double highest = 0;
  for (Index i = 0; i < size_of(draws); ++i) {
    draws[i] = draw_of(samples.points.row(i), 0);
    lowest = std::min(lowest, draws[i]);
    highest = std::max(highest, draws[i]);
  }
  const double share =
      static_cast<double>(wanted) / static_cast<double>(communicator.sum(size_of(draws)));
  // Rows that were drawn before have only low draws. A few points, much repeated, could all be
  // missed, so the lowest draw is always taken.
  const double limit = std::max(share * communicator.max(highest), communicator.min(lowest));
  std::vector<std::pair<double, Index>> drawn;
  for (Index i = 0; i < size_of(draws); ++i) {
    if (draws[i] <= limit) drawn.emplace_back(draws[i], i);
  }
  std::ranges::sort(drawn);
  std::vector<Index> rows;
  for (const auto& [draw, row] : drawn) rows.push_back(row);
  return select_samples(samples, rows);
}

ModelOptions keep_usable_rows(const Communicator& communicator, Samples& samples,
                              ModelOptions options, Reporter& reporter) {
  options.channels = 0;
  samples.channels = {};
  const Trained trained = train(communicator, samples, options, reporter);
  std::vector<bool> used(samples.points.rows());
  const Index first = communicator.sum_before(samples.points.rows());
  for (const TargetGroup& group : trained.groups) {
    for (const Index row : group.rows.all()) used[row - first] = true;
  }
  std::vector<Index> rows;
  for (Index i = 0; i < size_of(used); ++i) {
    if (used[i]) rows.push_back(i);
  }
  // A rank with no rows need not have known the columns.
  const Index weights = communicator.max(samples.weights.columns());
  const Index groups = communicator.max(samples.groups.columns());
  if (rows.empty()) {
    samples = {Matrix(0, trained.box.dimension()),
               Matrix(0, trained.targets),
               Matrix(0, weights),
               {},
               Matrix(0, groups)};
  } else if (rows.size() < used.size()) {
    samples = select_samples(samples, rows);
  }
  return trained.options;
}

std::vector<double> target_units(const Communicator& communicator, MatrixView values) {
  std::vector<double> units;
  std::vector<double> column;
  for (Index j = 0; j < values.columns(); ++j) {
    column.clear();
    for (Index i = 0; i < values.rows(); ++i) {
      if (!std::isnan(values(i, j))) column.push_back(values(i, j));
    }
    const double spread =
        communicator.any(!column.empty()) ? spreads(communicator, MatrixView(column, 1))[0] : 0;
    units.push_back(spread > 0 ? spread : infinity);
  }
  return units;
}

}  // namespace barynet
