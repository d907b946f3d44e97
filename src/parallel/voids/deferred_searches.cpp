#include "deferred_searches.hpp"

#include "barynet/geometry/known_faces.hpp"
#include "barynet/geometry/twin_check.hpp"
#include "parting_planes.hpp"

namespace barynet {
namespace {

// Bounds the memory that questions and their answers take.
constexpr Index searches_at_once = 4096;

/// Rounds cost far more than a search on one rank, and a void's queries share few faces. So they go
/// in waves, each between the queries of the last, whose faces answer most of them.
class DeferredQueries {
 public:
  DeferredQueries(DistributedSamples& samples, MatrixView queries, SearchRules rules,
                  std::span<Deferred> deferred, SparseWeights& piece)
      : samples_(samples),
        leave_out_(rules.leave_out),
        deferred_(deferred),
        piece_(piece),
        first_row_(piece.rows()),
        places_(deferred.size(), waiting) {
    if (!leave_out_) faces_ = KnownFaces::make(samples.index(), samples.surroundings().resolution);
    if (faces_ && rules.near) {
      planes_.emplace(samples.surroundings());
      parted_by_.assign(deferred.size(), PartingPlanes::none);
    }
    const Index d = queries.columns();
    piece.resize(first_row_ + size_of(deferred), d, piece.width);
    for (Index i = 0; i < size_of(deferred); ++i) {
      const Index row = first_row_ + i;
      __builtin_prefetch(&queries.row(deferred[std::min(i + 16, size_of(deferred) - 1)].query)[0]);
      for (Index j = 0; j < d; ++j) piece.points(row, j) = queries(deferred[i].query, j);
      piece.queries[row] = deferred[i].query;
      piece.status[row] = Status::inside;
    }
  }

  /// The stride of the first wave. Collective.
  [[nodiscard]] Index first_stride() const {
    // A query comes with a search only if no face that this rank knew held it.
    const Index sharing =
        std::ranges::count_if(deferred_, [](const Deferred& one) { return !one.search; });
    const Index most = samples_.communicator().max(faces_ ? sharing : 0);
    Index stride = 1;
    while (128 * stride < most) stride *= 4;
    return stride;
  }

  /// Answers one query in `stride`. Collective.
  void advance(Index stride, const Guard& guarded) {
    const std::vector<Index> rows = choose(stride);
    settle(rows, guarded);
    for (const Index i : rows) {
      if (stride == 1) continue;
      faces_->insert(*deferred_[i].search);
      places_[i] = faces_->last_place();
      if (planes_) parted_by_[i] = planes_->add(*deferred_[i].search);
      any_vertex_ = deferred_[i].search->vertices[0];
    }
  }

  /// Starts afresh, in the precise arithmetic, where an answer is doubtful. Collective.
  void answer_doubtful_again(const Guard& guarded) {
    std::vector<Index> rows;
    TwinCheck twins(samples_.index());
    for (Index row = first_row_; (row = twins.next_doubtful(piece_, row)) < piece_.rows(); ++row) {
      const Index i = row - first_row_;
      begin(i, nullptr);
      deferred_[i].search->precise = true;
      rows.push_back(i);
    }
    settle(rows, guarded);
  }

 private:
  static constexpr std::int32_t waiting = -1;

  void settle(std::span<const Index> rows, const Guard& guarded) {
    std::vector<Search*> chosen;
    for (const Index i : rows) chosen.push_back(deferred_[i].search.get());
    const Index most = samples_.communicator().max(size_of(chosen));
    const Index slices = (most + searches_at_once - 1) / searches_at_once;
    for (Index slice = 0; slice < slices; ++slice) {
      const Share share = even_share(size_of(chosen), slice, slices);
      settle_across_ranks(samples_, std::span(chosen).subspan(share.first, share.count), guarded);
    }
    for (const Index i : rows) record(*deferred_[i].search, first_row_ + i, piece_);
  }

  /// Returns the queries that no known face holds, each with a search.
  std::vector<Index> choose(Index stride) {
    std::vector<Index> chosen;
    const Search* previous = nullptr;
    for (Index i = 0; i < size_of(deferred_); i += stride) {
      // Neighbours in the list are neighbours in space, on both sides.
      const Index ahead = i + 24 * stride;
      if (ahead < size_of(places_) && places_[ahead] != waiting) faces_->expect(places_[ahead]);
      if (places_[i] != waiting) {
        faces_->expect(places_[i]);
        if (deferred_[i].search) previous = deferred_[i].search.get();
        continue;
      }
      if ((planes_ && part(i, stride)) || (faces_ && faces_->answer(piece_, first_row_ + i))) {
        places_[i] = faces_->last_place();
        deferred_[i].search.reset();
        continue;
      }
      if (!deferred_[i].search) begin(i, previous);
      chosen.push_back(i);
    }
    return chosen;
  }

  /// Sets the row outside if it lies beyond the plane of a query on either side of it in the list.
  bool part(Index i, Index stride) {
    const Index row = first_row_ + i;
    for (const Index step : {-1, 1, 2, -2, 3, -3}) {
      const Index other = i + step * stride;
      if (other < 0 || other >= size_of(parted_by_) ||
          !planes_->parts(parted_by_[other], piece_.points.row(row).data()))
        continue;
      parted_by_[i] = parted_by_[other];
      piece_.status[row] = Status::outside;
      piece_.set(row, std::array{any_vertex_}, std::array{1.0});
      return true;
    }
    return false;
  }

  void begin(Index i, const Search* neighbour) {
    Search& search = *(deferred_[i].search = std::make_unique<Search>());
    search.restart(deferred_[i].query, piece_.points.row(first_row_ + i), leave_out_);
    if (neighbour == nullptr) return;
    guess_ = neighbour->vertices;
    faces_->append_last_vertices(guess_);
    search.admit(samples_.index(), guess_);
  }

  DistributedSamples& samples_;
  bool leave_out_;
  std::span<Deferred> deferred_;
  SparseWeights& piece_;
  Index first_row_;
  std::vector<std::int32_t> places_;  // Of each query's face among the known ones
  std::unique_ptr<KnownFaces> faces_;
  std::vector<Slot> guess_;
  std::optional<PartingPlanes> planes_;  // If outside queries get near faces
  std::vector<std::int32_t> parted_by_;  // Each query's plane
  Slot any_vertex_ = 0;                  // Stands in for such a face
};

}  // namespace

void answer_deferred(DistributedSamples& samples, MatrixView queries, SearchRules rules,
                     std::span<Deferred> deferred, const Guard& guarded, SparseWeights& piece) {
  DeferredQueries work(samples, queries, rules, deferred, piece);
  for (Index stride = work.first_stride(); stride > 0; stride /= stride > 16 ? 4 : 2) {
    work.advance(stride, guarded);
  }
  work.answer_doubtful_again(guarded);
}

}  // namespace barynet
