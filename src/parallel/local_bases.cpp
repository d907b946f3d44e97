#include "barynet/parallel/local_bases.hpp"

#include "barynet/basis/partitions.hpp"
#include "barynet/parallel/nearest_samples.hpp"

namespace barynet {
namespace {

/// Calls `work` on runs of `count` items, equally often on all ranks. An item takes `cost` numbers.
template <class Work>
void in_runs(const Communicator& communicator, Index count, Index cost, Index budget, Work work) {
  const Index length = std::max<Index>(1, budget / cost);
  const Index runs = (communicator.max(count) + length - 1) / length;
  for (Index run = 0; run < runs; ++run) work(even_share(count, run, runs));
}

/// What the three bases share, for one batch of queries.
class BlendDriver {
 public:
  BlendDriver(DistributedSamples& samples, const WeightSink& sink, SiteRules rules, Index reordered)
      : samples_(samples),
        sink_(sink),
        rules_(rules),
        d_(samples.index().dimension()),
        units_(AxisUnits::of(samples.surroundings().extent, samples.map().rounding())),
        blend_(units_, reordered, samples.index().held()),
        first_count_(std::max(d_ + 1, reordered) + (rules.leave_out ? 1 : 0)) {}

  [[nodiscard]] Blend& blend() { return blend_; }
  [[nodiscard]] const AxisUnits& units() const { return units_; }
  [[nodiscard]] MatrixView points() const { return samples_.index().points(); }

  template <class Work>
  void for_each_piece(MatrixView queries, Work work) {
    // On a line, the Delaunay search leaves queries as they come, but neighbours' lists need them
    // close together to stay in cache.
    const KdTree sorted = d_ == 1 && queries.rows() > 0 ? sort_spatially(queries, 16) : KdTree{};
    if (!sorted.rows.empty()) queries = sorted.points;
    const auto take = [&](SparseWeights& delaunay) {
      if (!sorted.rows.empty()) {
        for (std::uint32_t& query : delaunay.queries) query = sorted.rows[query];
      }
      Sites sites(points(), delaunay, rules_);
      work(sites);
    };
    delaunay_weights(samples_, queries, take, rules_);
  }

  /// Blends every site, in runs. `add_row(site)` adds up to `terms` terms.
  template <class AddRow>
  void blend_all(const Sites& sites, Index terms, AddRow add_row) {
    in_runs(samples_.communicator(), sites.delaunay.rows(), terms * (d_ + 1), budget(),
            [&](Share run) {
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
      in_runs(samples_.communicator(), size_of(pending), count * cost, budget(), [&](Share run) {
        const auto chosen = std::span<const Index>(pending).subspan(run.first, run.count);
        settle(chosen, nearest_samples(samples_, select_rows(places, chosen), count), unsettled);
      });
      if (count == most || !samples_.communicator().any(!unsettled.empty())) return;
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

  DistributedSamples& samples_;
  const WeightSink& sink_;
  SiteRules rules_;
  Index d_;
  AxisUnits units_;
  Blend blend_;
  Index first_count_;
  SparseWeights piece_;
};

}  // namespace

void nearest_basis(DistributedSamples& samples, MatrixView queries, const WeightSink& sink,
                   SiteRules rules) {
  BlendDriver driver(samples, sink, rules, 0);
  driver.for_each_piece(queries, [&](Sites& sites) {
    // The paper's rule needs no hull, so it extrapolates by itself.
    if (rules.extrapolate) {
      sites.places = sites.points;
    } else {
      sites.steady_places(driver.units());
    }
    driver.blend_all(sites, 1, [&](Index site) {
      driver.blend().add_row(site);
      driver.blend().add_term_at_site(1);
    });
  });
}

void patch_basis(DistributedSamples& samples, MatrixView queries, const WeightSink& sink,
                 SiteRules rules) {
  const Index d = samples.index().dimension();
  BlendDriver driver(samples, sink, rules, patch_size(d));
  driver.for_each_piece(queries, [&](Sites& sites) {
    sites.steady_places(driver.units());
    driver.blend_all(sites, d + 1, [&](Index site) {
      add_patch_row(driver.points(), sites, site, driver.blend());
    });
  });
}

void cover_basis(DistributedSamples& samples, MatrixView queries, const WeightSink& sink,
                 SiteRules rules) {
  const Index d = samples.index().dimension();
  const Index all = samples.total_points();
  BlendDriver driver(samples, sink, rules, 0);
  driver.for_each_piece(queries, [&](const Sites& sites) {
    std::vector<Index> every(sites.places.rows());
    std::iota(every.begin(), every.end(), 0);
    driver.widen(
        sites.places, std::move(every), usual_cover_size(d), all, d + 1,
        [&](std::span<const Index> chosen, const Neighbours& near, std::vector<Index>& unsettled) {
          driver.blend().restart(sites);
          for (Index i = 0; i < size_of(chosen); ++i) {
            if (!add_cover_row(driver.points(), sites, chosen[i], near, i, near.width == all,
                               driver.blend())) {
              unsettled.push_back(chosen[i]);
            }
          }
          driver.emit();
        });
  });
}

}  // namespace barynet
