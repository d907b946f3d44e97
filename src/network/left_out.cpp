#include "left_out.hpp"

#include "barynet/core/hash.hpp"

namespace barynet {
namespace {

constexpr Slot vacant = std::numeric_limits<Slot>::max();

}  // namespace

SamplePlaces::SamplePlaces(const SampleIndex& index)
    : index_(&index), table_(std::bit_ceil<std::size_t>(2 * index.held() + 1), vacant) {
  const std::size_t mask = table_.size() - 1;
  for (Slot slot = 0; slot < index.held(); ++slot) {
    std::size_t place = hash_point(index.points().row(slot)) & mask;
    while (table_[place] != vacant) place = (place + 1) & mask;
    table_[place] = slot;
  }
}

bool SamplePlaces::contains(std::span<const double> point) const {
  const std::size_t mask = table_.size() - 1;
  for (std::size_t place = hash_point(point) & mask; table_[place] != vacant;
       place = (place + 1) & mask) {
    if (std::ranges::equal(point, index_->points().row(table_[place]))) return true;
  }
  return false;
}

void left_out_weights(StencilFinder& finder, const SamplePlaces& places, MatrixView queries,
                      const ModelOptions& options, const WeightSink& sink) {
  DistributedSamples& samples = finder.samples();
  std::vector<std::uint32_t> at_samples;
  std::vector<std::uint32_t> elsewhere;
  for (std::uint32_t i = 0; i < queries.rows(); ++i) {
    (places.contains(queries.row(i)) ? at_samples : elsewhere).push_back(i);
  }
  if (!samples.communicator().any(!elsewhere.empty())) {
    return input_weights(samples, queries, options, sink, true);
  }
  for (const bool leave_out : {true, false}) {
    const std::vector<std::uint32_t>& rows = leave_out ? at_samples : elsewhere;
    finder.set_leave_out(leave_out);
    const auto renumbered = [&](SparseWeights& piece) {
      for (std::uint32_t& query : piece.queries) query = rows[query];
      sink(piece);
    };
    input_weights(samples, select_rows(queries, rows), options, renumbered, leave_out);
  }
}

}  // namespace barynet
