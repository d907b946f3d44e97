#include "barynet/parallel/delaunay_weights.hpp"

#include <fmt/format.h>

#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/near_face.hpp"
#include "barynet/geometry/unsolved.hpp"
#include "deferred_searches.hpp"
#include "near_faces.hpp"

namespace barynet {
namespace {

// Bounds the memory that deferred queries' searches and weights take.
constexpr Index deferred_at_once = Index{1} << 19;

/// Small enough for a piece's weights to stay in cache and, where every query needs guests, for
/// those to stay few.
Index piece_size(const DistributedSamples& samples) {
  const Index d = samples.index().dimension();
  if (!samples.is_whole() && d > 12) return std::max<Index>(4, 1024 / d);
  return std::max<Index>(64, (Index{1} << (d <= 3 ? 14 : 16)) / (d + 1));
}

/// Moves the rows that are outside the hull to the end of `outside`.
void set_outside_rows_aside(SparseWeights& piece, SparseWeights& outside) {
  std::vector<Index> rows;
  for (Index row = 0; (row = next_not_inside(piece.status, row)) < piece.rows(); ++row)
    rows.push_back(row);
  const Index first = outside.rows();
  outside.resize(first + size_of(rows), piece.points.columns(), piece.width);
  for (Index i = 0; i < size_of(rows); ++i) outside.copy_row(first + i, piece, rows[i]);
  piece.remove_rows(rows);
}

}  // namespace

void delaunay_weights(DistributedSamples& samples, MatrixView queries, const WeightSink& sink,
                      SiteRules rules) {
  const bool leave_out = rules.leave_out;
  const Communicator& communicator = samples.communicator();
  const Index d = samples.index().dimension();
  if (leave_out && samples.total_points() < 2) {
    throw bad_input("leaving a sample out needs at least two distinct points");
  }
  const Index most = communicator.max(queries.rows());
  if (most >= max_slots) throw bad_input("one rank has over 2^31 queries: pass them in batches");
  const Index pieces = (most + piece_size(samples) - 1) / piece_size(samples);

  // A failure waits for the ranks' next meeting, and then reaches them all.
  std::exception_ptr thrown;
  const auto attempt = [&](const std::function<void()>& work) {
    try {
      if (!thrown) work();
    } catch (const Unsolved& error) {
      thrown = std::make_exception_ptr(failure(
          fmt::format("{} for the query at ({}); please report this", error.what(),
                      fmt::join(samples.map().point_to_user(queries.row(error.row())), ", "))));
    }
  };
  const auto guarded = [&](const std::function<void()>& work) {
    attempt(work);
    communicator.together([&] {
      if (thrown) std::rethrow_exception(thrown);
    });
  };

  const OrderedQueries ordered(samples.index(), queries);
  SparseWeights piece;
  std::vector<Deferred> deferred;
  const bool near = rules.near && has_near_faces(d);
  SparseWeights outside;  // Rows whose near faces wait for the ranks' next meeting
  const auto hand_over = [&](bool together) {
    if (near && together) use_near_faces(samples, leave_out, piece);
    if (near && !together) set_outside_rows_aside(piece, outside);
    sink(piece);
    samples.dismiss_guests();
    piece.resize(0, d, d + 1);
  };
  for (Index number = 0; number < pieces; ++number) {
    const Share share = even_share(queries.rows(), number, pieces);
    attempt([&] {
      samples.finder().find(ordered, share.first, share.count, leave_out, piece, deferred);
    });
    if (thrown) piece.resize(0, d, d + 1);
    // In low dimension few queries are deferred, and ranks need not meet until the end.
    const bool meets = number + 1 == pieces || (!samples.is_whole() && d > most_local_dimensions);
    if (meets) guarded([] {});
    if (!meets || samples.is_whole()) {
      hand_over(samples.is_whole());
      continue;
    }
    const Index slices = 1 + communicator.max(size_of(deferred)) / deferred_at_once;
    for (Index slice = 0; slice < slices; ++slice) {
      const Share part = even_share(size_of(deferred), slice, slices);
      answer_deferred(samples, queries, leave_out,
                      std::span(deferred).subspan(part.first, part.count), guarded, piece);
      hand_over(true);
    }
    deferred.clear();
  }
  if (!near || samples.is_whole() || !communicator.any(outside.rows() > 0)) return;
  piece = std::move(outside);
  hand_over(true);
}

}  // namespace barynet
