#pragma once

#include <algorithm>

#include "barynet/io/rows.hpp"
#include "job.hpp"

namespace barynet {

/// Calls `work` with this rank's rows of each batch, at least once. A batch is a run of rows split
/// in rank order, as the writers expect. Collective.
template <class Work>
void for_each_batch(Job& job, std::string_view label, Index total, Index rows_per_rank, Work work) {
  const Communicator& world = job.world();
  const Index most = world.min(std::clamp<Index>(rows_per_rank, 1, total + 1)) * world.size();
  // Batches of equal size, since a short last one costs almost as much as a full one.
  const Index batches = std::max<Index>((total + most - 1) / most, 1);
  const Index size = (total + batches - 1) / batches;
  Index done = 0;
  do {
    const Index count = std::min(size, total - done);
    const Share share = even_share(count, world.rank(), world.size());
    work(Rows{done + share.first, share.count});
    done += count;
    job.console().batch_progress(label, done, total);
  } while (done < total);
}

}  // namespace barynet
