#pragma once

#include "descent/descent.hpp"
#include "shells/shell_tree.hpp"
#include "solver_stage.hpp"

namespace barynet {

/// Takes rows that would need a search, for spells, while a few searches between the spells cost
/// more. Their cost is shared by the rows that the cache then answers. The work is counted.
class DescentStage {
 public:
  DescentStage(Batch& batch, SolverStage& solver) : batch_(batch), solver_(solver) {}

  /// Whether it will answer the row, in `finish`.
  bool takes(Index row) {
    if (spell_ == 0 || batch_.leave_out || solver_.lies_in_void(row)) return false;
    --spell_;
    rows_.push_back(row);
    return true;
  }

  /// Answers or defers the rows that it took, and returns the radii of their simplices' balls.
  std::span<const double> finish() {
    if (rows_.empty()) return {};
    const Index before = search_work();
    // Only a search can tell whether its ball reaches another rank's samples.
    const bool guesses = static_cast<bool>(batch_.surroundings.reaches_elsewhere);
    const Descent::Outcome& outcome =
        descent_->answer(rows_, *batch_.found, batch_.finds_hull_faces, guesses);
    solving_work() += outcome.work;
    batch_.stages.count(Stage::descent,
                        size_of(rows_) - size_of(outcome.left) - size_of(outcome.lost));
    for (const Index row : outcome.lost) solver_.answer(row, {});
    for (const auto& [row, guess] : outcome.left) solver_.answer(row, guess);
    spell_work_ += search_work() - before;
    spell_rows_ += size_of(rows_);
    // A spell that proves dearer than the searches ends early.
    if (spell_rows_ >= trial_length && spell_work_ > 2 * search_cost_ * spell_rows_) spell_ = 0;
    rows_.clear();
    return outcome.radii;
  }

  void count_cache_hits(Index rows) { trial_rows_ += spell_ == 0 ? rows : 0; }
  void count_search(Index work) {
    trial_work_ += work;
    ++trial_rows_;
    if (++searches_ < trial_length) return;
    search_cost_ = trial_work_ / trial_rows_;
    // What one place cost is slowly forgotten.
    cost_ = spell_rows_ > 0 ? spell_work_ / spell_rows_ : cost_ + (usual_cost - cost_) / 64;
    const bool pays = search_cost_ > cost_ && prepare((search_cost_ - cost_) * trial_rows_);
    spell_ = last_spell_ = pays ? std::min(2 * last_spell_ + shortest_spell, longest_spell) : 0;
    searches_ = trial_rows_ = trial_work_ = spell_rows_ = spell_work_ = 0;
  }

 private:
  static constexpr Index usual_cost = 3000;  // In nanoseconds
  static constexpr Index trial_length = 16;
  static constexpr Index shortest_spell = 64;
  static constexpr Index longest_spell = 1 << 13;  // Searches of 100 µs then add a twentieth.

  /// It would have saved so many nanoseconds. Returns whether it can begin.
  bool prepare(Index saving) {
    const SampleIndex& index = batch_.index;
    if (index.dimension() != 3 || batch_.leave_out || !batch_.stages.uses(Stage::descent))
      return false;
    index.shells().charge(index.tree(), saving / LazyShells::cost_of_leaf);
    if (!descent_ && index.shells().get() != nullptr)
      descent_ = Descent::make(index, batch_.surroundings.resolution);
    return descent_ != nullptr;
  }

  Batch& batch_;
  SolverStage& solver_;
  std::unique_ptr<Descent> descent_;
  std::vector<Index> rows_;
  Index spell_ = 0;  // The rows that it will still take
  Index last_spell_ = 0;
  Index spell_rows_ = 0, spell_work_ = 0;
  Index searches_ = 0, trial_rows_ = 0, trial_work_ = 0;
  Index cost_ = usual_cost, search_cost_ = 0;  // Of a row
};

}  // namespace barynet
