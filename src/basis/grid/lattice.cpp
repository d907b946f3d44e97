#include "barynet/basis/lattice.hpp"

#include <unordered_set>

namespace barynet {
namespace {

template <class Axes>
double count_nodes(const Axes& axes) {
  double nodes = 1;
  for (const auto& levels : axes) nodes *= static_cast<double>(levels.size());
  return nodes;
}

}  // namespace

std::optional<Lattice> Lattice::of(const Communicator& communicator, MatrixView points,
                                   Index most_nodes) {
  const auto most = static_cast<double>(most_nodes);
  std::vector<std::unordered_set<double>> seen(points.columns());
  bool too_many = false;
  for (Index i = 0; i < points.rows() && !too_many; ++i) {
    bool grown = false;
    for (Index j = 0; j < points.columns(); ++j) {
      if (i == 0 || points(i, j) != points(i - 1, j)) grown |= seen[j].insert(points(i, j)).second;
    }
    too_many = grown && count_nodes(seen) > most;
  }
  if (communicator.any(too_many)) return std::nullopt;
  Lattice lattice;
  for (const auto& own : seen) {
    Buffer<double> all = communicator.all_gather<double>(std::vector(own.begin(), own.end())).items;
    std::ranges::sort(all);
    lattice.levels.emplace_back(all.begin(), std::unique(all.begin(), all.end()));
  }
  if (count_nodes(lattice.levels) > most) return std::nullopt;
  return lattice;
}

Index Lattice::nodes() const { return static_cast<Index>(count_nodes(levels)); }

}  // namespace barynet
