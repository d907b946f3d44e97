#pragma once

#include <functional>

#include "barynet/geometry/near_face.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// Solves each query on a few samples, to which those nearest to its ball's centre are then added,
/// until none is new. Every step follows from the query alone, so ties fall alike on any ranks.
class NearSearches {
 public:
  /// Finds so many of the index's samples for places that belong to these rows of the piece.
  using Nearest =
      std::function<Neighbours(MatrixView places, std::span<const Index> rows, Index count)>;

  struct Search {
    Index row = 0;
    double reach = 0;  ///< If it is infinite, the row keeps the face that it had
    std::vector<Slot> working;
    NearFace face;
    bool is_clear = false;  ///< Of any tie, so that every way to solve it gives this face
  };

  /// The peers are the ranks that must call `nearest` together.
  NearSearches(const SampleIndex& index, Communicator peers, Nearest nearest, bool leave_out,
               SparseWeights& piece)
      : index_(index),
        peers_(std::move(peers)),
        nearest_(std::move(nearest)),
        leave_out_(leave_out),
        piece_(piece),
        solver_(NearSolver::make(index)) {}

  /// Writes these rows' faces. Neighbours should follow each other. `finished` sees each search in
  /// turn. Collective over the peers.
  void answer(std::span<const Index> rows, const std::function<void(const Search&)>& finished = {});

 private:
  [[nodiscard]] Index list_length() const;
  [[nodiscard]] bool ends_in_tie(std::span<const Slot> near, std::span<const double> squared) const;
  void begin(std::span<const Index> rows);
  void finish();
  void settle_ties();
  bool refine(Search& search, std::span<const Slot> near, std::span<const double> squared);
  [[nodiscard]] bool is_clear(const NearFace& face, std::span<const double> squared) const;
  bool admit(Search& search, std::span<const Slot> slots) const;
  void solve(Search& search);

  const SampleIndex& index_;
  Communicator peers_;
  Nearest nearest_;
  bool leave_out_;
  SparseWeights& piece_;
  std::unique_ptr<NearSolver> solver_;
  std::vector<Search> searches_;
  std::vector<Search*> open_;
  std::vector<Search*> tied_;  // Those whose lists ended among samples that the tilt may prefer
  bool is_settling_ = false;
  std::vector<Slot> previous_;
};

}  // namespace barynet
