#pragma once

#include <algorithm>
#include <bit>

#include "barynet/io/rows.hpp"
#include "job.hpp"

namespace barynet {

enum class Batches {
  /// Each batch is the next run of rows, split in rank order.
  in_order,
  /// Each rank works through a run of its own. A batch of a grid or a sorted file is then spread
  /// over space, and so over the ranks' cells.
  side_by_side
};

/// Calls `work` with this rank's rows of each batch, at least once. Collective.
template <class Work>
void for_each_batch(Job& job, std::string_view label, Index total, Index rows_per_rank, Work work,
                    Batches order = Batches::in_order) {
  const Communicator& world = job.world();
  const Index most = world.min(std::clamp<Index>(rows_per_rank, 1, total + 1)) * world.size();
  // Batches of about equal size, since a short last one costs almost as much as a full one. A round
  // size lets each write fill whole pages.
  const Index fewest = std::max<Index>((total + most - 1) / most, 1);
  const Index even = std::max<Index>((total + fewest - 1) / fewest, 1);
  const auto unit = static_cast<Index>(std::bit_floor<std::uint64_t>(1 + even / 8));
  const Index size = (even + unit - 1) / unit * unit;
  const Index batches = std::max<Index>((total + size - 1) / size, 1);
  const Share own = even_share(total, world.rank(), world.size());
  for (Index number = 0; number < batches; ++number) {
    const Share batch{number * size, std::min(size, total - number * size)};
    const Share run = order == Batches::in_order ? batch : own;
    const Share part = order == Batches::in_order
                           ? even_share(run.count, world.rank(), world.size())
                           : even_share(run.count, number, batches);
    work(Rows{run.first + part.first, part.count});
    job.console().batch_progress(label, batch.first + batch.count, total);
  }
}

}  // namespace barynet
