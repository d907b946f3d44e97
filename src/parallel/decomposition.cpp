#include "barynet/parallel/decomposition.hpp"

#include <cmath>

#include "barynet/core/hash.hpp"

namespace barynet {
namespace {

/// What a query costs, in units of the cost of indexing a sample.
double query_cost(Index dimension) {
  return dimension == 1 ? 0.5 : 2 * std::pow(2.5, std::min<Index>(dimension, 10) - 2);
}

/// Appends about `wanted` of the points, each followed by its share of `total_cost`.
void subsample(const Communicator& communicator, MatrixView points, Index wanted, double total_cost,
               Matrix& items) {
  const Index total = communicator.sum(points.rows());
  const Index stride = std::max<Index>(1, total / wanted);
  std::vector<double> item;
  for (Index first = 0; first < points.rows(); first += stride) {
    const Index length = std::min(stride, points.rows() - first);
    // A fixed place in each stride could fall in step with a lattice's rows.
    const auto point = points.row(first + static_cast<Index>(mix(first) % length));
    item.assign(point.begin(), point.end());
    item.push_back(total_cost * static_cast<double>(length) / static_cast<double>(total));
    items.append(item);
  }
}

/// By quartiles, since a few far points should not choose it.
Index widest_axis(MatrixView items, std::span<const Index> order) {
  Index axis = 0;
  double widest = -1;
  std::vector<double> x;
  for (Index j = 0; j + 1 < items.columns(); ++j) {
    x.clear();
    for (Index i = 0; i < size_of(order); i += 1 + size_of(order) / 128)
      x.push_back(items(order[i], j));
    std::ranges::sort(x);
    const double spread = x[x.size() * 3 / 4] - x[x.size() / 4] + 0x1p-40 * (x.back() - x.front());
    if (spread > widest) widest = spread, axis = j;
  }
  return axis;
}

/// Sorts `order` along the axis, and returns how many items come nearest to this share of the cost.
Index split_by_cost(MatrixView items, std::span<Index> order, Index axis, double share) {
  const Index cost = items.columns() - 1;
  std::ranges::sort(order, {}, [&](Index i) { return items(i, axis); });
  double excess = 0;
  for (const Index i : order) excess -= items(i, cost) * share;
  Index split = 0;
  double least = infinity;
  for (Index i = 0; i < size_of(order); excess += items(order[i++], cost)) {
    const bool can_cut = i == 0 || items(order[i], axis) > items(order[i - 1], axis);
    if (can_cut && std::abs(excess) < least) least = std::abs(excess), split = i;
  }
  return split;
}

}  // namespace

Box global_box(const Communicator& communicator, MatrixView points) {
  Box box = Box::around(points);
  communicator.min_each(box.lower);
  communicator.max_each(box.upper);
  return box;
}

Decomposition::Decomposition(const Communicator& communicator, MatrixView samples,
                             const Forecast& forecast)
    : dimension_(samples.columns()) {
  const int ranks = communicator.size();
  Matrix items(0, dimension_ + 1);
  if (ranks > 1) {
    const Index wanted = std::min<Index>(std::max(8192, 256 * ranks), (1 << 21) / dimension_);
    const auto count = static_cast<double>(communicator.sum(samples.rows()));
    const double queries = forecast.count > 0 ? static_cast<double>(forecast.count) : count;
    subsample(communicator, samples, wanted, count, items);
    // In high dimension, samples are split to save memory, and every rank prices every query.
    if (dimension_ <= 12) {
      subsample(communicator, forecast.queries, wanted, queries * query_cost(dimension_), items);
    }
    items = Matrix(communicator.all_gather<double>(items.flat()).items, dimension_ + 1);
  }
  std::vector<Index> order(items.rows());
  std::iota(order.begin(), order.end(), 0);
  bisect(items, order, 0, ranks, communicator.rank());
  share_cuts(communicator);
}

void Decomposition::bisect(MatrixView items, std::span<Index> order, int first_rank, int ranks,
                           int own_rank) {
  const Index node = size_of(nodes_);
  nodes_.push_back({.first_rank = first_rank, .cut = -infinity});
  if (ranks == 1) return;
  if (own_rank < first_rank || own_rank >= first_rank + ranks) order = {};

  const int left_ranks = ranks / 2;
  Index split = 0;
  if (!order.empty()) {
    const Index axis = nodes_[node].axis = widest_axis(items, order);
    split = split_by_cost(items, order, axis, static_cast<double>(left_ranks) / ranks);
    nodes_[node].cut = items(order[split], axis);
  }
  bisect(items, order.first(split), first_rank, left_ranks, own_rank);
  nodes_[node].right = static_cast<int>(nodes_.size());
  bisect(items, order.subspan(split), first_rank + left_ranks, ranks - left_ranks, own_rank);
}

void Decomposition::share_cuts(const Communicator& communicator) {
  std::vector<double> cuts;
  for (const Node& node : nodes_)
    cuts.insert(cuts.end(), {static_cast<double>(node.axis), node.cut});
  communicator.max_each(cuts);
  for (Index at = 0; at < size_of(nodes_); ++at) {
    nodes_[at].axis = static_cast<Index>(cuts[2 * at]);
    nodes_[at].cut = std::isfinite(cuts[2 * at + 1]) ? cuts[2 * at + 1] : 0;
  }
}

Buffer<int> Decomposition::owners(MatrixView points) const {
  Buffer<int> owners(points.rows());
  // Points descend a level at a time, without a branch that depends on them.
  constexpr Index block = 256;
  const int depth = static_cast<int>(std::bit_width(nodes_.size() / 2));
  for (Index first = 0; first < points.rows(); first += block) {
    const Index last = std::min(points.rows(), first + block);
    std::fill(owners.begin() + first, owners.begin() + last, 0);
    for (int level = 0; level < depth; ++level) {
      for (Index i = first; i < last; ++i) {
        const Node& node = nodes_[owners[i]];
        const int left = owners[i] + 1;
        const int child = left + (node.right - left) * int{points(i, node.axis) >= node.cut};
        owners[i] += (child - owners[i]) * int{node.right != 0};
      }
    }
    for (Index i = first; i < last; ++i) owners[i] = nodes_[owners[i]].first_rank;
  }
  return owners;
}

Box Decomposition::cell(int rank) const {
  Box box = Box::everything(dimension_);
  for (Index at = 0; nodes_[at].right != 0;) {
    const Node& node = nodes_[at];
    if (rank < nodes_[node.right].first_rank) {
      box.upper[node.axis] = std::min(box.upper[node.axis], node.cut);
      at += 1;
    } else {
      box.lower[node.axis] = std::max(box.lower[node.axis], node.cut);
      at = node.right;
    }
  }
  return box;
}

void Decomposition::record_samples(const Communicator& communicator, MatrixView owned) {
  const Index d = dimension_;
  Box box = Box::around(owned);
  box.lower.insert(box.lower.end(), box.upper.begin(), box.upper.end());
  const Buffer<double> all = communicator.all_gather<double>(box.lower).items;
  corners_.resize(2 * d * nodes_.size());
  for (Index at = size_of(nodes_) - 1; at >= 0; --at) {
    const Node& node = nodes_[at];
    for (Index j = 0; j < 2 * d; ++j) {
      double& corner = corners_[2 * d * at + j];
      if (node.right == 0) {
        corner = all[2 * d * node.first_rank + j];
        continue;
      }
      const auto [low, high] =
          std::minmax(corners_[2 * d * (at + 1) + j], corners_[2 * d * node.right + j]);
      corner = j < d ? low : high;
    }
  }
}

}  // namespace barynet
