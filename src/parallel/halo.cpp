#include "halo.hpp"

#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/geometry/sample_index.hpp"

namespace barynet {
namespace {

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
  // A cluster's thin fringe holds few samples, but most of the queries that would need rounds.
  const double sparse = std::max(squared[tried * 4 / 5], 0.4 * squared[tried * 49 / 50]);
  return (d <= 2 ? 4 : 2.5) * std::sqrt(sparse) / thinning;
}

/// A cell whose rank wants every sample within a margin of it.
struct Want {
  int rank;
  Box cell;
  double margin;
  Index most_copies;
  Buffer<std::uint32_t> rows{};  ///< Those owned here

  [[nodiscard]] Box region() const { return cell.widened(margin); }
};

/// Each rank's home cell, then each rank's part of the focus. Collective.
std::vector<Want> all_wants(const Communicator& communicator, const Decomposition& decomposition,
                            MatrixView owned, const Box& around) {
  const int ranks = communicator.size();
  const Index share = communicator.sum(owned.rows()) / ranks;
  const double own_margin = wanted_margin(owned);
  const Buffer<double> margins = communicator.all_gather<double>({&own_margin, 1}).items;
  std::vector<Want> wants;
  for (int rank = 0; rank < ranks; ++rank) {
    wants.push_back({rank, decomposition.homes().cell(rank), margins[rank], share / 3});
  }
  const auto& focus = decomposition.focus();
  if (!focus) return wants;

  // The more queries share a long simplex, the more it pays to hold its far vertices.
  const double widening =
      std::clamp(std::cbrt(focus->queries / (1 + focus->samples)) / 2, 1.0, 4.0);
  const auto most_copies = share / 8 + static_cast<Index>(1.5 * focus->samples / ranks);
  std::vector<double> nearby_margins;
  for (int rank = 0; rank < ranks; ++rank) {
    wants.push_back({rank, focus->cells.cell(rank).intersection(focus->box), 0, most_copies});
    nearby_margins.push_back(wants.back().cell.widened(own_margin).meets(around) ? own_margin : 0);
  }
  communicator.max_each(nearby_margins);
  for (int rank = 0; rank < ranks; ++rank)
    wants[ranks + rank].margin = widening * nearby_margins[rank];
  return wants;
}

/// Keeps those of `rows` that lie in the box. `points` has one row for each.
Buffer<std::uint32_t> rows_within(const Box& box, MatrixView points,
                                  std::span<const std::uint32_t> rows) {
  Buffer<std::uint32_t> kept = box.rows_inside(points);
  for (std::uint32_t& row : kept) row = rows[row];
  return kept;
}

void find_wanted_rows(int own_rank, MatrixView owned, const Box& around, std::span<Want> wants) {
  std::vector<Want*> near;
  Box core = around;  // No rank wants a sample in here.
  for (Want& want : wants) {
    if (want.rank == own_rank || !want.region().meets(around)) continue;
    near.push_back(&want);
    core = core.largest_part_outside(want.region());
  }
  const Buffer<std::uint32_t> rim = core.rows_outside(owned);
  const Matrix rim_points = select_rows(owned, rim);
  for (Want* want : near) want->rows = rows_within(want->region(), rim_points, rim);
}

/// Narrows the margins that would bring too many copies. Collective.
void keep_to_budgets(const Communicator& communicator, MatrixView owned, std::span<Want> wants) {
  constexpr int most_steps = 10;
  bool narrowed = true;
  for (int step = 1; step <= most_steps && narrowed; ++step) {
    std::vector<Index> counts;
    for (const Want& want : wants) counts.push_back(size_of(want.rows));
    communicator.sum_each(counts);
    narrowed = false;
    for (Index k = 0; k < size_of(wants); ++k) {
      Want& want = wants[k];
      if (counts[k] <= want.most_copies) continue;
      narrowed = true;
      const double excess = static_cast<double>(want.most_copies) / static_cast<double>(counts[k]);
      want.margin *= step < most_steps ? std::clamp(excess, 0.4, 0.8) : 0;
      want.rows = rows_within(want.region(), select_rows(owned, want.rows), want.rows);
    }
  }
}

struct Copies {
  std::vector<int> ranks;
  std::vector<std::uint32_t> rows;
};

}  // namespace

Halo plan_halo(const Communicator& communicator, const Decomposition& decomposition,
               MatrixView owned, const Box& around) {
  std::vector<Want> wants = all_wants(communicator, decomposition, owned, around);
  find_wanted_rows(communicator.rank(), owned, around, wants);
  keep_to_budgets(communicator, owned, wants);
  Region known;
  Copies copies;
  for (const Want& want : wants) {
    if (want.rank == communicator.rank()) known.boxes.push_back(want.region());
    copies.ranks.insert(copies.ranks.end(), want.rows.size(), want.rank);
    copies.rows.insert(copies.rows.end(), want.rows.begin(), want.rows.end());
  }
  return {std::move(known), Route(communicator, copies.ranks, copies.rows)};
}

Halo plan_full_copy(const Communicator& communicator, MatrixView owned) {
  Copies copies;
  for (int rank = 0; rank < communicator.size(); ++rank) {
    for (Index i = 0; i < owned.rows() && rank != communicator.rank(); ++i) {
      copies.ranks.push_back(rank);
      copies.rows.push_back(static_cast<std::uint32_t>(i));
    }
  }
  return {{{Box::everything(owned.columns())}}, Route(communicator, copies.ranks, copies.rows)};
}

}  // namespace barynet
