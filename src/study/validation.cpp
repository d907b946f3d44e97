#include "barynet/study/validation.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/basis/dual_basis.hpp"
#include "barynet/core/hash.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/parallel/scales.hpp"
#include "barynet/study/layout.hpp"
#include "judge.hpp"

namespace barynet {
namespace {

/// Each fold indexes the samples anew. These keep that to a few seconds, unless they are very many.
constexpr Index rows_in_all_folds = Index{1} << 25;
constexpr Index fewest_folds = 10;
constexpr Index most_folds = 256;
/// Fewer places in the hull would make a rough estimate.
constexpr Index fewest_places = 200;

void place_rows(MatrixView part, std::span<const Index> rows, Index count, Matrix& whole) {
  if (whole.columns() == 0) whole = Matrix(count, part.columns(), missing);
  for (Index i = 0; i < size_of(rows) && part.columns() > 0; ++i)
    std::ranges::copy(part.row(i), whole.row(rows[i]).begin());
}

Matrix mixtures(MatrixView points, Share share) {
  const Index d = points.columns();
  Matrix places(share.count, d, 0);
  std::vector<double> weights(d + 1);
  for (Index i = 0; i < share.count; ++i) {
    std::uint64_t state = mix(share.first + i);
    for (double& weight : weights) weight = -std::log1p(-unit_interval(state = mix(state)));
    const double total = std::reduce(weights.begin(), weights.end());
    for (const double weight : weights)
      add_multiple(weight / total, points.row((state = mix(state)) % points.rows()).data(),
                   &places(i, 0), d);
  }
  return places;
}

}  // namespace

Prediction leave_groups_out(const Ranks& communicator, const Samples& samples, ModelOptions options,
                            Extras extras, Reporter& reporter) {
  const Communicator ranks(communicator);
  if (!ranks.any(samples.groups.columns() > 0)) throw bad_input("the samples have no groups");
  if (extras.weights)
    throw bad_input("each group is predicted by another model, so there are no weights to write");
  options = train(communicator, samples, options, reporter).options;
  const Index count = samples.points.rows();
  const GroupFolds folds(
      ranks, samples, std::clamp(rows_in_all_folds / ranks.sum(count), fewest_folds, most_folds));
  if (folds.count() < 2)
    throw bad_input("all samples are in one group, so none can be left out: leave out `groups`");
  if (!folds.is_exact())
    reporter.note(
        fmt::format("the groups are many, so they are left out in {} folds", folds.count()));
  std::vector<Index> fold_of(count);
  for (Index row = 0; row < count; ++row) fold_of[row] = folds.fold_of(samples, row);

  reporter.phase("leave groups out");
  Prediction whole;
  whole.status.resize(count);
  whole.bound.resize(count);
  for (Index fold = 0; fold < folds.count(); ++fold) {
    std::vector<Index> kept;
    std::vector<Index> tried;
    for (Index row = 0; row < count; ++row) (fold_of[row] == fold ? tried : kept).push_back(row);
    const Prediction part = predictions_at(ranks, select_samples(samples, kept), options,
                                           select_rows(samples.points, tried), false, extras);
    place_rows(part.values, tried, count, whole.values);
    place_rows(part.gradients, tried, count, whole.gradients);
    place_rows(part.interval, tried, count, whole.interval);
    for (Index i = 0; i < size_of(tried); ++i) {
      whole.status[tried[i]] = part.status[i];
      whole.bound[tried[i]] = part.bound[i];
    }
    reporter.progress(fold + 1, folds.count());
  }
  return whole;
}

Index telling_queries(Index dimension) {
  return std::max(fewest_places, (dimension <= 3 ? 2 : 1) * affordable_trials(dimension, 1));
}

Matrix places_in_hull(const Ranks& communicator, MatrixView points, const ModelOptions& options) {
  const Communicator ranks(communicator);
  const Index inputs = ranks.max(points.columns());
  const Territory territory = territory_of(ranks, points, options);
  ModelOptions linear = options;
  linear.sphere = territory.sphere;
  const AxisMap map = AxisMap(linear, inputs, std::max<Index>(1, size_of(options.columns.targets)))
                          .within(territory.box);
  linear = {
      .outside = Outside::nan, .columns = {options.columns.inputs}, .sphere = territory.sphere};
  if (!map.sphere() || inputs > 2) linear.scale.rule = Scale::Rule::standard;
  Trained trained =
      train(communicator, {map.points(Matrix(points)), Matrix(points.rows(), 1, 0)}, linear);
  const Index d = trained.box.dimension();
  const Index count = telling_queries(d);
  const Share share = even_share(count, ranks.rank(), ranks.size());
  const Matrix& complete = trained.groups[0].samples.points;
  const Matrix few = shared_subsample(ranks, complete, {nullptr, complete.rows(), 0}, 4096).points;
  if (d <= most_local_dimensions) {
    Matrix places = PointLayout::with_count(Layout::sobol, trained.box, count, 0)
                        .points(share.first, share.count);
    if (const auto& sphere = map.sphere()) sphere->spread_by_area(places);
    const Prediction found = Model(communicator, std::move(trained)).predict(places);
    std::vector<Index> inside;
    for (Index i = 0; i < places.rows(); ++i) {
      if (found.status[i] == Status::inside) inside.push_back(i);
    }
    if (ranks.sum(size_of(inside)) >= fewest_places)
      return map.user_points(select_rows(places, inside));
  }
  return few.rows() > 0 ? map.user_points(mixtures(few, share)) : Matrix(0, d);
}

}  // namespace barynet
