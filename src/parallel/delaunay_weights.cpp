#include "barynet/parallel/delaunay_weights.hpp"

#include "barynet/core/threads.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/near_face.hpp"
#include "barynet/geometry/unsolved.hpp"
#include "near_faces.hpp"
#include "outside_screen.hpp"
#include "pricing_rounds.hpp"
#include "sphere_rounds.hpp"
#include "voids/deferred_searches.hpp"

namespace barynet {
namespace {

// Bounds the memory that deferred queries' searches and weights take. Fewer would need more rounds.
constexpr Index deferred_at_once = Index{1} << 17;
// So many guests may stay for the next slice, whose voids they face too.
constexpr Index most_staying_guests = Index{1} << 14;
// Queries to a sample, from which near faces on a wall are quicker to find in groups.
constexpr Index crowd = 16;

/// A piece is small enough for its weights to stay in cache and, where every query needs guests,
/// for those to stay few. Collective over the samples' peers, which all get the same count.
Index count_pieces(const DistributedSamples& samples, Index queries) {
  const Index d = samples.index().dimension();
  const Index size = !samples.is_whole() && d > 12
                         ? std::max<Index>(4, 1024 / d)
                         : std::max<Index>(64, (Index{1} << (d <= 3 ? 14 : 16)) / (d + 1));
  return (samples.peers().max(queries) + size - 1) / size;
}

Share piece_of(const QueryRun& queries, Index number, Index pieces) {
  const Share part = even_share(queries.share.count, number, pieces);
  return {queries.share.first + part.first, part.count};
}

/// One run's way through the finders, the other ranks and the sink.
class RunSearch {
 public:
  RunSearch(Workspace& workspace, const QueryRun& queries, const WeightSink& sink,
            SearchRules rules)
      : workspace_(workspace),
        samples_(workspace.samples()),
        d_(samples_.index().dimension()),
        queries_(queries),
        sink_(sink),
        leave_out_(rules.leave_out),
        near_((rules.near || rules.only_status) && has_near_faces(d_)),
        finds_near_faces_(near_ && !rules.only_status) {}

  void run() {
    const Index pieces = count_pieces(samples_, queries_.share.count);
    const auto finders = workspace_.finders();
    for (const auto& finder : finders) finder->finds_hull_faces = !near_;
    std::vector<OutsideScreen> screens;
    if (near_ && OutsideScreen::suits(samples_, queries_)) {
      for (const auto& finder : finders) screens.emplace_back(samples_, *finder, leave_out_);
    }
    std::vector<Found> wave(std::min<Index>(thread_count(), pieces));
    for (Index first = 0; first < pieces; first += size_of(wave)) {
      const Index count = std::min(size_of(wave), pieces - first);
      attempt([&] {
        if (workspace_.poll) workspace_.poll();
        parallel_for(count, [&](Index k, int worker) {
          const Share share = piece_of(queries_, first + k, pieces);
          auto& [piece, deferred, parted] = wave[k];
          if (!screens.empty())
            return screens[worker].find(queries_.ordered, share, piece, deferred, parted);
          finders[worker]->find(queries_.ordered, share.first, share.count, leave_out_, piece,
                                deferred);
        });
      });
      for (Index k = 0; k < count; ++k) pass_on(wave[k], first + k + 1 == pieces);
    }
    if (finds_near_faces_ && !samples_.is_whole() && samples_.peers().any(outside_.rows() > 0))
      hand_over(outside_, true);
  }

 private:
  struct alignas(cache_line) Found {
    SparseWeights piece;
    std::vector<Deferred> deferred;
    PartedQueries parted;
  };

  /// A failure waits for the ranks' next meeting, and then reaches them all.
  void attempt(const std::function<void()>& work) {
    try {
      if (!thrown_) work();
    } catch (const Unsolved& error) {
      thrown_ = std::make_exception_ptr(
          unsolved_failure(samples_, error, queries_.batch.row(error.row())));
    } catch (const Error&) {
      thrown_ = std::current_exception();
    }
  }

  void guarded(const std::function<void()>& work) {
    attempt(work);
    samples_.peers().together([&] {
      if (thrown_) std::rethrow_exception(thrown_);
    });
  }

  void pass_on(Found& found, bool is_last) {
    if (thrown_) found.piece.resize(0, d_, d_ + 1);
    std::ranges::move(found.deferred, std::back_inserter(deferred_));
    found.deferred.clear();
    parted_.take(found.parted);
    // In low dimension few queries are deferred, and ranks need not meet until the end.
    const bool meets = is_last || samples_.is_whole() || d_ > most_local_dimensions;
    if (meets) guarded([] {});
    // Every sample of a convex wall is a vertex, so only a crowd of queries shares its faces.
    const bool is_crowd = queries_.batch.rows() > crowd * samples_.index().held();
    first_lone_row_ = is_crowd || parted_.queries.empty() ? max_slots : found.piece.rows();
    if (meets && near_) parted_.conclude(samples_, leave_out_, found.piece, deferred_);
    if (!meets || samples_.is_whole()) return hand_over(found.piece, meets);
    const Index slices = 1 + samples_.peers().max(size_of(deferred_)) / deferred_at_once;
    for (Index slice = 0; slice < slices; ++slice) {
      const Share part = even_share(size_of(deferred_), slice, slices);
      const auto some = std::span(deferred_).subspan(part.first, part.count);
      if (samples_.is_on_sphere()) {
        answer_deferred_on_sphere(samples_, queries_.batch, {leave_out_, near_}, some, found.piece);
      } else {
        answer_deferred(
            samples_, queries_.batch, {leave_out_, near_}, some,
            [this](const std::function<void()>& work) { guarded(work); }, found.piece);
      }
      hand_over(found.piece, true, slice + 1 < slices);
    }
    deferred_.clear();
  }

  void hand_over(SparseWeights& piece, bool ranks_meet, bool more_follow = false) {
    if (finds_near_faces_ && ranks_meet)
      use_near_faces(samples_, leave_out_, piece, nullptr,
                     std::exchange(first_lone_row_, max_slots));
    if (finds_near_faces_ && !ranks_meet) set_outside_rows_aside(piece);
    sink_(piece);
    const Index guests = samples_.index().points().rows() - samples_.index().held();
    if (!more_follow || samples_.peers().any(guests > most_staying_guests))
      samples_.dismiss_guests();
    piece.resize(0, d_, d_ + 1);
  }

  void set_outside_rows_aside(SparseWeights& piece) {
    std::vector<Index> rows;
    for (Index row = 0; (row = next_not_inside(piece.status, row)) < piece.rows(); ++row)
      rows.push_back(row);
    const Index first = outside_.rows();
    outside_.resize(first + size_of(rows), d_, d_ + 1);
    for (Index i = 0; i < size_of(rows); ++i) outside_.copy_row(first + i, piece, rows[i]);
    piece.remove_rows(rows);
  }

  Workspace& workspace_;
  DistributedSamples& samples_;
  Index d_;
  const QueryRun& queries_;
  const WeightSink& sink_;
  bool leave_out_;
  bool near_;  // The finders may give an outside query any face
  bool finds_near_faces_;
  std::exception_ptr thrown_;
  std::vector<Deferred> deferred_;
  PartedQueries parted_;
  Index first_lone_row_ = max_slots;  // Of the next piece
  SparseWeights outside_;             // Rows whose near faces wait for the ranks' last meeting
};

}  // namespace

void delaunay_weights(Workspace& workspace, const QueryRun& queries, const WeightSink& sink,
                      SearchRules rules) {
  assert(!rules.leave_out || workspace.samples().total_points() > 1);
  assert(queries.batch.rows() < max_slots);
  RunSearch(workspace, queries, sink, rules).run();
}

void delaunay_weights(DistributedSamples& samples, MatrixView queries, const WeightSink& sink,
                      SearchRules rules) {
  Workspace workspace(samples);
  const OrderedQueries ordered(samples.index(), queries,
                               rules.leave_out ? nullptr : &samples.surroundings());
  delaunay_weights(workspace, {queries, ordered, {0, queries.rows()}}, sink, rules);
}

void unweighted_pieces(Workspace& workspace, const QueryRun& queries, const WeightSink& sink) {
  DistributedSamples& samples = workspace.samples();
  const Index pieces = count_pieces(samples, queries.share.count);
  SparseWeights piece;
  for (Index number = 0; number < pieces; ++number) {
    samples.peers().together([&] {
      if (workspace.poll) workspace.poll();
    });
    const auto [first, count] = piece_of(queries, number, pieces);
    queries.ordered.start_piece(first, count, 0, piece);
    sink(piece);
    samples.dismiss_guests();
  }
}

}  // namespace barynet
