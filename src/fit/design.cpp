#include "design.hpp"

#include <fmt/format.h>

#include <chrono>
#include <limits>

#include "barynet/surface/surface.hpp"
#include "simplex_sums.hpp"

namespace barynet {
namespace {

Buffer<Index> pending_examples(std::span<const Index> placed, Index examples) {
  Buffer<Index> pending(examples);
  std::iota(pending.begin(), pending.end(), 0);
  for (const Index example : placed) pending[example] = -1;
  std::erase(pending, -1);
  return pending;
}

}  // namespace

void Design::add_row(std::span<Entry> row) {
  std::ranges::sort(row, {}, &Entry::column);
  for (const auto [column, value] : row) {
    columns.push_back(static_cast<PetscInt>(column));
    entries.push_back(value);
  }
  if (size_of(columns) > std::numeric_limits<PetscInt>::max()) {
    throw bad_input("one rank has more examples than PETSc's indices can count: use more ranks");
  }
  starts.push_back(static_cast<PetscInt>(columns.size()));
}

void Placing::in_batches(Index count, const std::function<Index(Share)>& place) const {
  // The search is fastest on large batches, but a request to stop must not wait long.
  constexpr std::chrono::seconds patience(1);
  const Index dense = std::clamp(128 * channels.rows(), Index{1} << 18, Index{1} << 21);
  const Index largest_batch = std::max(dense, 4 * channels.rows());
  Index size = has_small_simplices(examples.columns(), options) ? largest_batch : 16;
  Index outside = 0;
  for (Index done = 0; communicator.any(done < count);) {
    const Share batch{done, std::min(size, count - done)};
    const auto began = std::chrono::steady_clock::now();
    communicator.together([&] { outside += place(batch); });
    const bool slow = std::chrono::steady_clock::now() - began > patience;
    if (!communicator.any(slow)) size = std::min(4 * size, largest_batch);
    reporter.progress(done += batch.count, count);
    pause();
  }
  outside = communicator.sum(outside);
  if (outside > 0)
    reporter.note(fmt::format("{} examples lie outside the channels' hull", outside));
}

void Placing::find_rows(Buffer<Index>& placed, const Sink& sink) const {
  const Buffer<Index> pending = pending_examples(placed, examples.rows());
  placed.reserve(examples.rows());
  std::optional<Surface> surface;
  communicator.together([&] {
    surface.emplace(Communicator{}, Matrix(channels), options);
    surface->set_gains(Matrix(surface->samples().index().held(), 1, 0), GainField::Kind::fitted);
  });
  in_batches(size_of(pending), [&](Share batch) {
    const auto taken = std::span(pending).subspan(batch.first, batch.count);
    return surface->weigh(select_rows(examples, taken), [&](WeightRows& rows) {
      for (const Index query : rows.queries) placed.push_back(taken[query]);
      sink(rows, std::span(placed).last(rows.rows()));
    });
  });
}

void complete_design(const Placing& placing, Design& design) {
  std::vector<Design::Entry> terms;
  placing.find_rows(design.examples, [&](const WeightRows& rows, std::span<const Index>) {
    for (Index row = 0; row < rows.rows(); ++row) {
      terms.clear();
      for (Index k = rows.starts[row]; k < rows.starts[row + 1]; ++k)
        terms.push_back({rows.slots[k], rows.weights[k]});
      design.add_row(terms);
    }
  });
}

}  // namespace barynet
