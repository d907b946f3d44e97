#include "halo.hpp"

#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/geometry/sample_index.hpp"

namespace barynet {
namespace {

constexpr Index margin_steps = 12;
constexpr double margin_ratio = 0.75;

/// About three spacings of the sparser samples here, from a subsample.
double wanted_margin(MatrixView owned) {
  const Index d = owned.columns();
  if (owned.rows() == 0 || d > 12) return 0;
  const Index stride = 1 + owned.rows() / 2048;
  std::vector<Index> rows;
  for (Index i = 0; i + stride <= owned.rows(); i += stride) {
    rows.push_back(i + static_cast<Index>(mix(i) % stride));
  }
  const Matrix subsample = select_rows(owned, rows);
  const Index tried = std::min<Index>(subsample.rows(), 256);
  std::vector<double> squared;
  const SampleIndex index(subsample);
  for (Index i = 0; i < tried; ++i) {
    const MatrixView point = subsample.view().slice(i * subsample.rows() / tried, 1);
    squared.push_back(index.nearest(point, d + 2).squared_distances.back());
  }
  std::ranges::sort(squared);
  const double thinning = std::pow(static_cast<double>(stride), 1 / static_cast<double>(d));
  return (d <= 2 ? 4 : 2.5) * std::sqrt(squared[tried * 4 / 5]) / thinning;
}

Box widened(Box box, double margin) {
  for (double& x : box.lower) x -= margin;
  for (double& x : box.upper) x += margin;
  return box;
}

/// The owned rows that lie in other ranks' cells, widened by those ranks' margins.
struct Copies {
  std::vector<int> ranks;
  std::vector<std::uint32_t> rows;
};

Copies wanted_copies(int own_rank, const Decomposition& decomposition, MatrixView owned,
                     std::span<const double> margins) {
  const Box around = Box::around(owned);
  const Box own_cell = decomposition.cell(own_rank);
  std::vector<std::pair<int, Box>> neighbours;
  double widest = 0;
  for (int rank = 0; rank < size_of(margins); ++rank) {
    Box region = widened(decomposition.cell(rank), margins[rank]);
    bool meets = rank != own_rank;
    for (Index j = 0; j < around.dimension(); ++j) {
      meets = meets && region.lower[j] <= around.upper[j] && around.lower[j] <= region.upper[j];
    }
    if (!meets) continue;
    neighbours.emplace_back(rank, std::move(region));
    widest = std::max(widest, margins[rank]);
  }
  Copies copies;
  for (Index i = 0; i < owned.rows(); ++i) {
    const double* x = owned.row(i).data();
    if (own_cell.contains(x, 1.01 * widest + 0x1p-40)) continue;
    for (const auto& [rank, region] : neighbours) {
      if (!region.contains(x)) continue;
      copies.ranks.push_back(rank);
      copies.rows.push_back(static_cast<std::uint32_t>(i));
    }
  }
  return copies;
}

double margin_at(double widest, Index step) {
  return step < margin_steps ? widest * std::pow(margin_ratio, step) : 0;
}

}  // namespace

Halo plan_halo(const Communicator& communicator, const Decomposition& decomposition,
               MatrixView owned) {
  const int ranks = communicator.size();
  const double wanted = wanted_margin(owned);
  Buffer<double> margins = communicator.all_gather<double>({&wanted, 1}).items;
  const Copies copies = wanted_copies(communicator.rank(), decomposition, owned, margins);

  // How many copies each rank would get at each of a few ever narrower margins.
  std::vector<std::vector<Box>> regions(ranks);
  std::vector<Index> counts(ranks * margin_steps, 0);
  std::vector<std::uint8_t> steps_within(copies.rows.size());
  for (Index i = 0; i < size_of(copies.rows); ++i) {
    const int rank = copies.ranks[i];
    for (Index step = size_of(regions[rank]); step <= margin_steps; ++step) {
      regions[rank].push_back(widened(decomposition.cell(rank), margin_at(margins[rank], step)));
    }
    const double* x = owned.row(copies.rows[i]).data();
    std::uint8_t& step = steps_within[i];
    for (; step <= margin_steps && regions[rank][step].contains(x); ++step) {
      if (step < margin_steps) ++counts[rank * margin_steps + step];
    }
  }
  communicator.sum_each(counts);
  const Index allowed = communicator.sum(owned.rows()) / ranks / 3;
  const auto chosen_step = [&](int rank) {
    Index step = 0;
    while (step < margin_steps && counts[rank * margin_steps + step] > allowed) ++step;
    return step;
  };

  Copies kept;
  for (Index i = 0; i < size_of(copies.rows); ++i) {
    if (steps_within[i] <= chosen_step(copies.ranks[i])) continue;
    kept.ranks.push_back(copies.ranks[i]);
    kept.rows.push_back(copies.rows[i]);
  }
  const int rank = communicator.rank();
  return {widened(decomposition.cell(rank), margin_at(wanted, chosen_step(rank))),
          Route(communicator, kept.ranks, kept.rows)};
}

Halo plan_full_copy(const Communicator& communicator, MatrixView owned) {
  Copies copies;
  for (int rank = 0; rank < communicator.size(); ++rank) {
    for (Index i = 0; i < owned.rows() && rank != communicator.rank(); ++i) {
      copies.ranks.push_back(rank);
      copies.rows.push_back(static_cast<std::uint32_t>(i));
    }
  }
  return {Box::everything(owned.columns()), Route(communicator, copies.ranks, copies.rows)};
}

}  // namespace barynet
