#pragma once

#include <vector>

#include "barynet/geometry/simplex_finder.hpp"
#include "barynet/geometry/twin_check.hpp"

namespace barynet {

/// Sends every query to the general solver. Subclasses answer most of them in quicker ways first.
class GeneralFinder : public SimplexFinder {
 public:
  GeneralFinder(const SampleIndex& index, const Surroundings& surroundings);

  void find(const OrderedQueries& queries, Index first, Index count, bool leave_out,
            SparseWeights& found, std::vector<Deferred>& deferred) final;

 protected:
  /// Answers or defers every row of `found()`, whose row 0 is query `first`.
  virtual void answer_all(const OrderedQueries& queries, Index first);

  /// Answers or defers one row, starting from these samples. Returns the search, if there was one.
  const Search* answer(Index row, std::span<const Slot> guess);
  /// Whether the row lies in the gap around the last deferred query, and so needs other ranks too.
  [[nodiscard]] bool lies_in_void(Index row) const {
    return void_squared_ > 0 &&
           squared_distance(found_->points.row(row).data(), void_centre_.data(),
                            size_of(void_centre_)) < void_squared_;
  }
  void defer(Index row);
  [[nodiscard]] bool was_deferred(Index row) const {
    return !deferred_rows_.empty() && deferred_rows_.back() == row;
  }

  [[nodiscard]] const SampleIndex& index() const { return index_; }
  [[nodiscard]] const Surroundings& surroundings() const { return surroundings_; }
  [[nodiscard]] SparseWeights& found() const { return *found_; }
  [[nodiscard]] bool leaves_out() const { return leave_out_; }

 private:
  void begin(Index row, Search& search) const;
  bool conclude(Index row, const Search& search);
  void answer_doubtful_again();

  const SampleIndex& index_;
  const Surroundings& surroundings_;
  LocalSolver solver_;
  TwinCheck twins_;
  std::vector<Search> searches_;
  SparseWeights* found_ = nullptr;
  std::vector<Deferred>* deferred_ = nullptr;
  std::vector<Index> deferred_rows_;
  std::vector<double> void_centre_;
  double void_squared_ = 0;
  bool leave_out_ = false;
};

}  // namespace barynet
