#pragma once

#include "barynet/geometry/twin_check.hpp"
#include "index/tree_pricer.hpp"
#include "mesh_stage.hpp"
#include "solver/face_solver.hpp"

namespace barynet {

/// About how many nanoseconds this thread's searches have taken.
inline Index search_work() {
  constexpr Index cost_of_leaf = 150;
  return solving_work() + cost_of_leaf * leaves_priced();
}

/// The last stage, which answers or defers any row in any dimension.
class SolverStage {
 public:
  explicit SolverStage(Batch& batch)
      : batch_(batch),
        solver_(batch.index, batch.surroundings.resolution),
        twins_(batch.index),
        mesh_(batch) {}

  void begin_batch() { void_squared_ = 0; }
  void answer_all();
  /// Starts from these samples. Returns the search, if there was one.
  const Search* answer(Index row, std::span<const Slot> guess);
  /// Whether the row lies in the gap around the last deferred query, and so needs other ranks too.
  [[nodiscard]] bool lies_in_void(Index row) const {
    return void_squared_ > 0 && squared_distance(batch_.query(row), void_centre_.data(),
                                                 size_of(void_centre_)) < void_squared_;
  }
  /// Solves again the rows whose answer may depend on the stage that gave it.
  void end_batch();

 private:
  Search* begin(Index row, Search& search) const;
  bool conclude(Index row, const Search& search);

  Batch& batch_;
  LocalSolver solver_;
  TwinCheck twins_;
  MeshStage mesh_;
  std::vector<Search> searches_{1};
  std::vector<double> void_centre_;
  double void_squared_ = 0;
};

/// The quicker stages of one dimension, which pass what they cannot certify to the solver.
class Shortcuts {
 public:
  virtual ~Shortcuts() = default;
  /// Answers or defers every row of the batch, whose row 0 is query `first`.
  virtual void answer_all(const OrderedQueries& queries, Index first) = 0;
};

std::unique_ptr<Shortcuts> make_interval_stage(Batch& batch, SolverStage& solver);
/// For 2 to `most_local_dimensions` dimensions.
std::unique_ptr<Shortcuts> make_group_scheduler(Batch& batch, SolverStage& solver);

}  // namespace barynet
