#pragma once

#include "barynet/io/columns.hpp"
#include "barynet/io/map_writer.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/study/grid.hpp"
#include "runtime/job.hpp"

namespace barynet {

/// The queries of a run, from a file or a grid, a batch at a time.
class QuerySource {
 public:
  virtual ~QuerySource() = default;

  [[nodiscard]] Index size() const { return size_; }
  /// The queries' columns, for a CSV result.
  [[nodiscard]] const std::vector<EchoedColumn>& echoed() const { return echoed_; }
  /// The target, from 0, that each column of a batch's truths holds.
  [[nodiscard]] const std::vector<Index>& truth_targets() const { return truth_targets_; }

  /// A batch gains nothing from more rows than this, among so many samples.
  [[nodiscard]] virtual Index enough_rows(Index /*samples*/) const { return size_; }

  /// Under `log`, a grid is even in the logarithms, and a row that has none is refused.
  void set_axes(AxisMap map) {
    map_ = std::move(map);
    respace();
  }

  /// Whether this is a grid that waits for the samples' box.
  [[nodiscard]] virtual bool needs_bounds() const { return false; }
  virtual void cover(const Box& /*samples*/, const MapPlane& /*plane*/) {}
  /// The points along each input, if this is a grid.
  [[nodiscard]] virtual std::vector<Index> counts() const { return {}; }
  /// Tells a map where the queries lie. A grid then gives its rows in the map's order.
  virtual void lay_out(MapLayout& layout) = 0;

  /// Collective.
  [[nodiscard]] QueryBatch read(const Communicator& world, Rows rows) const;
  /// This rank's part of a few thousand points from all over. Collective.
  [[nodiscard]] Matrix subsample(const Communicator& world) const;

 protected:
  [[nodiscard]] virtual QueryBatch read_rows(Rows rows) const = 0;
  virtual void respace() {}

  AxisMap map_;
  Index size_ = 0;
  std::vector<EchoedColumn> echoed_;
  std::vector<Index> truth_targets_;
};

/// Whether --queries holds, rather than --grid or --cell. The others are dropped.
[[nodiscard]] bool wants_query_file(Settings& settings);
/// From --grid or --cell, and --bounds.
[[nodiscard]] std::unique_ptr<QuerySource> grid_queries(Job& job,
                                                        const std::vector<std::string>& inputs);
/// `names` says what the columns are called where the file does not. Inputs and truths that are
/// listed in `texts` are not read as numbers: they come first among a batch's others.
[[nodiscard]] std::unique_ptr<QuerySource> file_queries(Job& job, std::shared_ptr<Table> table,
                                                        const QueryColumns& columns,
                                                        const SampleColumns& names,
                                                        std::vector<Index> texts = {});

}  // namespace barynet
