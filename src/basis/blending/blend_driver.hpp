#pragma once

#include "barynet/basis/input_layer.hpp"
#include "barynet/parallel/nearest_samples.hpp"
#include "blend.hpp"

namespace barynet {

/// Calls `work` on runs of `count` items, equally often on all ranks. An item takes `cost` numbers.
template <class Work>
void in_runs(const Communicator& communicator, Index count, Index cost, Index budget, Work work) {
  const Index length = std::max<Index>(1, budget / cost);
  const Index runs = (communicator.max(count) + length - 1) / length;
  for (Index run = 0; run < runs; ++run) work(even_share(count, run, runs));
}

/// What the bases that blend nearest simplices share, for one run of queries.
class BlendDriver {
 public:
  BlendDriver(Workspace& workspace, const LayerRequest& request, const WeightSink& sink,
              Index reordered)
      : workspace_(workspace),
        samples_(workspace.samples()),
        sink_(sink),
        request_(request),
        d_(samples_.index().dimension()),
        units_(AxisUnits::of(samples_.surroundings().extent, samples_.map().rounding())),
        blend_(units_, reordered, samples_.index().held()),
        first_count_(std::max(d_ + 1, reordered) + (request.leave_out ? 1 : 0)) {}

  [[nodiscard]] Blend& blend() { return blend_; }
  [[nodiscard]] const AxisUnits& units() const { return units_; }
  [[nodiscard]] MatrixView points() const { return samples_.index().points(); }

  template <class Work>
  void for_each_piece(const QueryRun& queries, Work work) {
    // On a line, the Delaunay search leaves queries as they come, but neighbours' lists need them
    // close together to stay in cache.
    const auto [first, count] = queries.share;
    const KdTree sorted =
        d_ == 1 && count > 0 ? sort_spatially(queries.batch.slice(first, count), 16) : KdTree{};
    const auto take = [&, first = first](SparseWeights& delaunay) {
      for (Index row = 0; row < delaunay.rows() && !sorted.rows.empty(); ++row)
        delaunay.queries[row] =
            static_cast<std::uint32_t>(first + sorted.rows[delaunay.queries[row]]);
      Sites sites(points(), delaunay,
                  {request_.leave_out, request_.outside == Outside::extrapolate});
      work(sites);
    };
    if (sorted.rows.empty())
      return delaunay_weights(workspace_, queries, take, request_.search_rules());
    assert(!queries.ordered.is_sorted());
    const OrderedQueries ordered(samples_.index(), sorted.points);
    delaunay_weights(workspace_, {sorted.points, ordered, {0, count}}, take,
                     request_.search_rules());
  }

  /// Blends every site, in runs. `add_row(site)` adds up to `terms` terms.
  template <class AddRow>
  void blend_all(const Sites& sites, Index terms, AddRow add_row) {
    in_runs(samples_.peers(), sites.delaunay.rows(), terms * (d_ + 1), budget(), [&](Share run) {
      blend_.restart(sites);
      for (Index site = run.first; site < run.first + run.count; ++site) add_row(site);
      emit();
    });
  }

  /// Offers each pending place ever longer lists of neighbours, from `count` up to `most`, until
  /// `settle(chosen, near, unsettled)` leaves none unsettled. Each entry costs it `cost` numbers.
  template <class Settle>
  void widen(MatrixView places, std::vector<Index> pending, Index count, Index most, Index cost,
             Settle settle) {
    most = std::min(most, samples_.total_points());
    std::vector<Index> unsettled;
    for (count = std::min(count, most);; count = std::min(3 * count, most)) {
      in_runs(samples_.peers(), size_of(pending), count * cost, budget(), [&](Share run) {
        const auto chosen = std::span<const Index>(pending).subspan(run.first, run.count);
        settle(chosen, nearest_samples(samples_, select_rows(places, chosen), count), unsettled);
      });
      if (count == most || !samples_.peers().any(!unsettled.empty())) return;
      pending = std::exchange(unsettled, {});
    }
  }

  /// Solves the blend's rows and hands them on.
  void emit() {
    const Index most = std::max(most_simplex_neighbours, 8 * (d_ + 1));
    widen(blend_.anchors(), blend_.recall(points()), first_count_, most, 1,
          [&](std::span<const Index> chosen, const Neighbours& near, std::vector<Index>& left) {
            blend_.solve(points(), chosen, near, left);
          });
    blend_.finish(points().rows(), piece_);
    sink_(piece_);
  }

 private:
  // Where even these lie in a flat, the Delaunay simplex stands in, which bounds a query's cost.
  static constexpr Index most_simplex_neighbours = 4096;

  /// Runs fit in cache in low dimension. In high, long ones share more factorisations.
  [[nodiscard]] Index budget() const { return Index{1} << (d_ <= 4 ? 18 : 22); }

  Workspace& workspace_;
  DistributedSamples& samples_;
  const WeightSink& sink_;
  LayerRequest request_;
  Index d_;
  AxisUnits units_;
  Blend blend_;
  Index first_count_;
  SparseWeights piece_;
};

}  // namespace barynet
