#include "barynet/parallel/cells.hpp"

#include <array>
#include <bit>
#include <cmath>

namespace barynet {
namespace {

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

/// The coordinate below which the items come nearest to this share of their cost.
double weighted_quantile(MatrixView items, std::span<const Index> order, Index axis, double share) {
  struct Item {
    double place;
    double cost;
  };
  std::vector<Item> all;
  double wanted = 0;
  for (const Index i : order) {
    all.push_back({items(i, axis), items.row(i).back()});
    wanted += share * all.back().cost;
  }
  const auto cost_of = [](std::span<const Item> part) {
    return std::transform_reduce(part.begin(), part.end(), 0.0, std::plus(),
                                 [](const Item& item) { return item.cost; });
  };
  std::span<Item> rest = all;
  for (double rest_wanted = wanted; rest.size() > 1;) {
    const Index half = size_of(rest) / 2;
    std::ranges::nth_element(rest, rest.begin() + half, {}, &Item::place);
    const double below = cost_of(rest.first(half));
    rest = below > rest_wanted ? rest.first(half) : rest.subspan(half);
    rest_wanted -= below > rest_wanted ? 0 : below;
  }
  // Equal coordinates stay together, on whichever side is nearer to the share.
  const double place = rest[0].place;
  double below = 0, at = 0, next = infinity;
  for (const Item& item : all) {
    below += item.place < place ? item.cost : 0;
    at += item.place == place ? item.cost : 0;
    next = item.place > place ? std::min(next, item.place) : next;
  }
  return next < infinity && below + at / 2 < wanted ? next : place;
}

Index leaves_for(int ranks) { return std::bit_ceil(static_cast<unsigned>(ranks)); }

}  // namespace

Cells::Cells(const Communicator& communicator, MatrixView items)
    : dimension_(items.columns() - 1),
      ranks_(communicator.size()),
      cuts_(leaves_for(ranks_)),
      leaf_ranks_(cuts_.size()) {
  bisect(items, communicator.rank());
  share_cuts(communicator);
  number_leaves(1, 0, ranks_);
}

void Cells::bisect(MatrixView items, int own_rank) {
  std::vector<Index> order(items.rows());
  std::iota(order.begin(), order.end(), 0);
  Index node = 1;
  for (int ranks = ranks_; ranks > 1 && !order.empty();) {
    const int left_ranks = ranks / 2;
    Cut& cut = cuts_[node];
    cut.axis = widest_axis(items, order);
    cut.place = weighted_quantile(items, order, cut.axis, static_cast<double>(left_ranks) / ranks);
    const bool right = own_rank >= left_ranks;
    std::erase_if(order, [&](Index i) { return (items(i, cut.axis) >= cut.place) != right; });
    node = 2 * node + Index{right};
    own_rank -= right ? left_ranks : 0;
    ranks = right ? ranks - left_ranks : left_ranks;
  }
}

void Cells::share_cuts(const Communicator& communicator) {
  std::vector<double> flat;
  for (const Cut& cut : cuts_) flat.insert(flat.end(), {cut.place, -static_cast<double>(cut.axis)});
  communicator.min_each(flat);
  for (Index node = 0; node < size_of(cuts_); ++node) {
    cuts_[node] = {flat[2 * node], static_cast<Index>(-flat[2 * node + 1])};
  }
}

void Cells::number_leaves(Index node, int first_rank, int ranks) {
  if (node >= size_of(cuts_)) {
    leaf_ranks_[node - size_of(cuts_)] = first_rank;
    return;
  }
  // A lone rank above the last level has an infinite cut, and so all of its points on the left.
  number_leaves(2 * node, first_rank, std::max(1, ranks / 2));
  number_leaves(2 * node + 1, first_rank + ranks / 2, ranks - ranks / 2);
}

Buffer<int> Cells::owners(MatrixView points) const {
  Buffer<int> owners(points.rows());
  const Index leaves = size_of(cuts_);
  // Several points descend side by side, without a branch that depends on them.
  const auto descend = [&]<Index Count>(Index first) {
    std::array<Index, Count> nodes;
    nodes.fill(1);
    for (Index level = 1; level < leaves; level *= 2) {
      for (Index k = 0; k < Count; ++k) {
        const Cut& cut = cuts_[nodes[k]];
        nodes[k] = 2 * nodes[k] + Index{points(first + k, cut.axis) >= cut.place};
      }
    }
    for (Index k = 0; k < Count; ++k) owners[first + k] = leaf_ranks_[nodes[k] - leaves];
  };
  Index first = 0;
  for (; first + 8 <= points.rows(); first += 8) descend.template operator()<8>(first);
  for (; first < points.rows(); ++first) descend.template operator()<1>(first);
  return owners;
}

Box Cells::cell(int rank) const {
  Box box = Box::everything(dimension_);
  Index node = 1;
  for (int ranks = ranks_; ranks > 1;) {
    const auto [place, axis] = cuts_[node];
    const int left_ranks = ranks / 2;
    const bool right = rank >= left_ranks;
    if (right) {
      box.lower[axis] = std::max(box.lower[axis], place);
    } else {
      box.upper[axis] = std::min(box.upper[axis], place);
    }
    node = 2 * node + Index{right};
    rank -= right ? left_ranks : 0;
    ranks = right ? ranks - left_ranks : left_ranks;
  }
  return box;
}

RankBoxes::RankBoxes(const Communicator& communicator, const Box& own)
    : ranks_(communicator.size()), corners_(2 * leaves_for(ranks_), 2 * own.dimension()) {
  std::vector<double> corners = own.lower;
  corners.insert(corners.end(), own.upper.begin(), own.upper.end());
  enclose({communicator.all_gather<double>(corners).items, corners_.columns()}, 1);
}

void RankBoxes::enclose(MatrixView boxes, Index node) {
  if (boxes.rows() == 1) {
    std::ranges::copy(boxes.flat(), corners_.row(node).begin());
    return;
  }
  const Index half = boxes.rows() / 2;
  enclose(boxes.slice(0, half), 2 * node);
  enclose(boxes.slice(half, boxes.rows() - half), 2 * node + 1);
  for (Index j = 0; j < boxes.columns(); ++j) {
    const auto [low, high] = std::minmax(corners_(2 * node, j), corners_(2 * node + 1, j));
    corners_(node, j) = 2 * j < boxes.columns() ? low : high;
  }
}

}  // namespace barynet
