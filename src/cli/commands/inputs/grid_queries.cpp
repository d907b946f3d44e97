#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "barynet/core/threads.hpp"
#include "barynet/io/text.hpp"
#include "options/option_values.hpp"
#include "query_source.hpp"

namespace barynet {
namespace {

class GridQueries final : public QuerySource {
 public:
  GridQueries(Job& job, const std::vector<std::string>& inputs)
      : job_(job), settings_(job.settings()), order_(inputs.size()) {
    const Index d = size_of(inputs);
    std::iota(order_.begin(), order_.end(), 0);
    for (Index j = 0; j < d; ++j) echoed_.push_back({inputs[j], EchoedColumn::Part::points, j});
    if (settings_.has(option::cell)) {
      cells_ = cell_sizes(settings_, d);
    } else {
      counts_ = grid_counts(settings_, d);
      size_ = Grid::size_for(counts_);
    }
    if (settings_.has(option::bounds)) set_bounds(given_bounds(settings_, d));
  }

  /// A fine grid gets a whole mesh, whose speed is that of memory unless a band stays in cache. In
  /// space, near faces need a few planes to share. On a coarser map, a band is wide enough for few
  /// of its samples to serve the next one too.
  [[nodiscard]] Index enough_rows(Index samples) const override {
    constexpr double spacings_to_a_band = 48;
    const Index d = size_of(counts_), threads = thread_count();
    const Index fineness = job_.world().size() == 1 ? size_ / std::max<Index>(samples, 1) : 0;
    if (d == 2 && fineness >= 16) return threads << 16;
    if (d == 3 && fineness >= 48 * threads) return threads << 17;
    if (d != 2) return size_;
    const double share = std::min(1.0, spacings_to_a_band / std::sqrt(samples + 1));
    return std::max<Index>(1 << 17, std::llround(share * static_cast<double>(size_)));
  }
  [[nodiscard]] std::vector<Index> counts() const override { return counts_; }
  [[nodiscard]] bool needs_bounds() const override { return !grid_; }

  void cover(const Box& samples, const MapPlane& plane) override {
    if (cells_.empty()) return set_bounds(samples);
    set_bounds(settings_.blaming(option::cell, [&] {
      return plane.is_sphere ? centres_on_sphere(samples, cells_, plane.east, plane.north)
                             : centres_covering(samples, cells_);
    }));
  }

  void lay_out(MapLayout& layout) override {
    order_ = layout.plane.axis_order(size_of(order_));
    respace();
    for (Index k = 0; const Index j : order_)
      layout.grid.push_back({j, grid_->axis(k++), cells_.empty() ? 0 : cells_[j]});
  }

 private:
  void set_bounds(const Box& bounds) {
    bounds_ = bounds;
    if (!cells_.empty()) {
      settings_.blaming(option::cell, [&] {
        counts_ = fit_steps(bounds_, cells_);
        size_ = Grid::size_for(counts_);
      });
    }
    respace();
    settings_.resolve(option::bounds, bounds_text(bounds_));
    job_.console().note(cells_.empty()
                            ? fmt::format("queries: {} on a grid", size_)
                            : fmt::format("queries: {} on a grid of {}, with centres over {}",
                                          size_, fmt::join(counts_, "x"), bounds_text(bounds_)));
  }

  void respace() override {
    std::vector<bool> logged = map_.logged_inputs();
    if (!cells_.empty() && std::ranges::count(logged, true) > 0) {
      throw settings_.fault(option::cell, "an input under --log has no even cells: give --grid");
    }
    if (bounds_.dimension() == 0) return;
    logged.resize(order_.size());
    grid_.emplace(in_order(counts_), Box{in_order(bounds_.lower), in_order(bounds_.upper)},
                  in_order(logged));
  }

  template <class T>
  [[nodiscard]] std::vector<T> in_order(const std::vector<T>& by_input) const {
    std::vector<T> by_axis;
    for (const Index j : order_) by_axis.push_back(by_input[j]);
    return by_axis;
  }

  [[nodiscard]] QueryBatch read_rows(Rows rows) const override {
    Matrix points = grid_->points(rows.first, rows.count, rows.stride);
    if (!std::ranges::is_sorted(order_)) {
      const Matrix by_axis = std::exchange(points, Matrix(rows.count, size_of(order_)));
      for (Index k = 0; k < size_of(order_); ++k) {
        for (Index i = 0; i < rows.count; ++i) points(i, order_[k]) = by_axis(i, k);
      }
    }
    return {std::move(points), {}, TextCells()};
  }

  Job& job_;
  Settings& settings_;
  std::vector<Index> order_;  // The input on each axis of the grid.
  std::vector<double> cells_;
  std::vector<Index> counts_;
  Box bounds_;
  std::optional<Grid> grid_;
};

}  // namespace

bool wants_query_file(Settings& settings) {
  const bool by_cell = settings.has(option::cell) && settings.prefers(option::cell, option::grid);
  if (!by_cell && !settings.has(option::grid) && !settings.has(option::queries))
    throw bad_input("give --queries or --grid, or --cell");
  return settings.prefers(option::queries, by_cell ? option::cell : option::grid);
}

std::unique_ptr<QuerySource> grid_queries(Job& job, const std::vector<std::string>& inputs) {
  return std::make_unique<GridQueries>(job, inputs);
}

}  // namespace barynet
