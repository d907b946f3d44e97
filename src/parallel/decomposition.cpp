#include "barynet/parallel/decomposition.hpp"

#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/geometry/dimension.hpp"

namespace barynet {
namespace {

/// What a query costs, in units of the cost of indexing a sample.
double query_cost(Index dimension) {
  return dimension == 1 ? 0.5 : 2 * std::pow(2.5, std::min<Index>(dimension, 10) - 2);
}

/// About `wanted` of all ranks' points, each followed by its share of `total_cost`. Collective.
Matrix weighted_subsample(const Communicator& communicator, MatrixView points, Index dimension,
                          double total_cost) {
  const Index wanted =
      std::min<Index>(std::max(8192, 256 * communicator.size()), (1 << 21) / dimension);
  const Index total = communicator.sum(points.rows());
  const Index stride = std::max<Index>(1, total / wanted);
  std::vector<double> items;
  for (Index first = 0; first < points.rows(); first += stride) {
    const Index length = std::min(stride, points.rows() - first);
    // A fixed place in each stride could fall in step with a lattice's rows.
    const auto point = points.row(first + static_cast<Index>(mix(first) % length));
    items.insert(items.end(), point.begin(), point.end());
    items.push_back(total_cost * static_cast<double>(length) / static_cast<double>(total));
  }
  return {communicator.all_gather<double>(items).items, dimension + 1};
}

double cost_of(MatrixView items) {
  double sum = 0;
  for (Index i = 0; i < items.rows(); ++i) sum += items.row(i).back();
  return sum;
}

/// Both kinds of item. The queries count for less where a rank with none of them would otherwise
/// get over four times its share of many samples.
Matrix joined(Matrix samples, Matrix queries, int ranks) {
  const double room = std::max(3 * cost_of(samples), 0x1p19 * ranks);
  const double factor = std::min(1.0, room / cost_of(queries));
  for (Index i = 0; i < queries.rows(); ++i) queries.row(i).back() *= factor;
  samples.append(queries.flat());
  return samples;
}

/// The queries' box, a little wider for those that the subsample missed, and open where the samples
/// end.
Box box_for(MatrixView query_items, const Box& extent) {
  Box box = Box::around(query_items);
  box.lower.pop_back();
  box.upper.pop_back();
  for (Index j = 0; j < box.dimension(); ++j) {
    const double slack = (box.upper[j] - box.lower[j]) / 32;
    box.lower[j] = box.lower[j] - slack > extent.lower[j] ? box.lower[j] - slack : -infinity;
    box.upper[j] = box.upper[j] + slack < extent.upper[j] ? box.upper[j] + slack : infinity;
  }
  return box;
}

}  // namespace

Box global_box(const Communicator& communicator, MatrixView points) {
  Box box = Box::around(points);
  communicator.min_each(box.lower);
  communicator.max_each(box.upper);
  return box;
}

Decomposition::Decomposition(const Communicator& communicator, MatrixView samples,
                             const Box& extent, const Forecast& forecast, bool all_held) {
  const Index d = samples.columns();
  const int ranks = communicator.size();
  if (ranks == 1) {
    homes_.emplace(communicator, Matrix(0, d + 1));
    return;
  }
  const auto count = static_cast<double>(communicator.sum(samples.rows()));
  const double queries = forecast.count > 0 ? static_cast<double>(forecast.count) : count;
  Matrix sample_items = weighted_subsample(communicator, samples, d, count);
  // In high dimension, samples are split only to save memory: every rank prices every query.
  const bool place_matters = d <= (all_held ? most_local_dimensions : 12);
  Matrix query_items = weighted_subsample(
      communicator, place_matters ? forecast.queries : MatrixView(), d, queries * query_cost(d));

  if (query_items.rows() > 0 && d <= most_local_dimensions) {
    Box box = all_held ? Box::everything(d) : box_for(query_items, extent);
    Matrix within(0, d + 1);
    for (Index i = 0; i < sample_items.rows(); ++i) {
      if (box.contains(sample_items.row(i).data())) within.append(sample_items.row(i));
    }
    const double covered = cost_of(within);
    if (all_held || (d > 1 && 3 * covered < count && 2 * cost_of(query_items) > count)) {
      focus_.emplace(std::move(box),
                     Cells(communicator, joined(std::move(within), query_items, ranks)), covered,
                     queries);
      query_items.resize_rows(0);
    }
  }
  homes_.emplace(communicator, joined(std::move(sample_items), std::move(query_items), ranks));
}

Buffer<int> Decomposition::query_ranks(MatrixView queries) const {
  if (!focus_) return homes_->owners(queries);
  Buffer<int> ranks = focus_->cells.owners(queries);
  const Buffer<std::uint32_t> strays = focus_->box.rows_outside(queries);
  const Buffer<int> at_home = homes_->owners(select_rows(queries, strays));
  for (Index i = 0; i < size_of(strays); ++i) ranks[strays[i]] = at_home[i];
  return ranks;
}

}  // namespace barynet
