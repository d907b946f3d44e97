#include "deferred_searches.hpp"

#include "barynet/geometry/known_faces.hpp"

namespace barynet {
namespace {

// Bounds the memory that questions and their answers take.
constexpr Index searches_at_once = 4096;

/// Rounds cost far more than a search on one rank, and a void's queries share few faces. So a few
/// of them go first, and their faces answer others.
class DeferredQueries {
 public:
  DeferredQueries(DistributedSamples& samples, MatrixView queries, bool leave_out,
                  std::span<Search> searches, SparseWeights& piece)
      : samples_(samples),
        leave_out_(leave_out),
        searches_(searches),
        piece_(piece),
        first_row_(piece.rows()),
        states_(searches.size(), State::waiting) {
    if (!leave_out) faces_ = KnownFaces::make(samples.index(), samples.surroundings().resolution);
    piece.resize(first_row_ + size_of(searches), piece.points.columns(), piece.width);
    for (Index i = 0; i < size_of(searches); ++i) {
      const Index row = first_row_ + i;
      std::ranges::copy(queries.row(searches[i].row), piece.points.row(row).begin());
      piece.queries[row] = static_cast<std::uint32_t>(searches[i].row);
      piece.status[row] = Status::inside;
    }
  }

  [[nodiscard]] bool shares_faces() const { return faces_ != nullptr; }
  [[nodiscard]] bool any_waiting() const { return std::ranges::count(states_, State::waiting) > 0; }

  /// Answers what known faces can. Of the rest, settles those begun and one in `stride` of the
  /// others. Collective.
  void advance(Index stride, const Guard& guarded) {
    const std::vector<Search*> chosen = choose(stride);
    const Index most = samples_.communicator().max(size_of(chosen));
    const auto slices = static_cast<int>((most + searches_at_once - 1) / searches_at_once);
    for (int slice = 0; slice < slices; ++slice) {
      const Share share = even_share(size_of(chosen), slice, slices);
      settle_across_ranks(samples_, std::span(chosen).subspan(share.first, share.count), guarded);
    }
    for (const Search* search : chosen) {
      record(*search, first_row_ + (search - searches_.data()), piece_);
    }
  }

 private:
  enum class State : std::uint8_t { waiting, searched, recalled };

  std::vector<Search*> choose(Index stride) {
    std::vector<Search*> chosen;
    const Search* previous = nullptr;
    Index misses = 0;
    for (Index i = 0; i < size_of(searches_); ++i) {
      Search& search = searches_[i];
      if (states_[i] == State::searched) {
        previous = &search;
        if (faces_) faces_->insert(search);
      }
      if (states_[i] != State::waiting) continue;
      if (search.vertices.empty()) {
        if (faces_ && faces_->answer(piece_, first_row_ + i)) {
          states_[i] = State::recalled;
          continue;
        }
        if (misses++ % stride != 0) continue;
        begin(i, previous);
      }
      states_[i] = State::searched;
      chosen.push_back(&search);
    }
    return chosen;
  }

  void begin(Index i, const Search* neighbour) {
    Search& search = searches_[i];
    search.restart(search.row, piece_.points.row(first_row_ + i), leave_out_);
    if (!faces_ || neighbour == nullptr) return;
    guess_ = neighbour->vertices;
    faces_->append_last_vertices(guess_);
    search.admit(samples_.index(), guess_);
  }

  DistributedSamples& samples_;
  bool leave_out_;
  std::span<Search> searches_;
  SparseWeights& piece_;
  Index first_row_;
  std::vector<State> states_;
  std::unique_ptr<KnownFaces> faces_;
  std::vector<Slot> guess_;
};

}  // namespace

void answer_deferred(DistributedSamples& samples, MatrixView queries, bool leave_out,
                     std::span<Search> deferred, const Guard& guarded, SparseWeights& piece) {
  DeferredQueries work(samples, queries, leave_out, deferred, piece);
  for (Index stride = work.shares_faces() ? 256 : 1; samples.communicator().any(work.any_waiting());
       stride = std::max<Index>(1, stride / 4)) {
    work.advance(stride, guarded);
  }
}

}  // namespace barynet
