#pragma once

#include <vector>

#include "barynet/geometry/simplex_finder.hpp"

namespace barynet {

/// Sends every query to the general solver. Subclasses answer most of them in quicker ways first.
class GeneralFinder : public SimplexFinder {
 public:
  GeneralFinder(const SampleIndex& index, const Surroundings& surroundings);

  void find(const OrderedQueries& queries, Index first, Index count, bool leave_out,
            SparseWeights& found, std::vector<Search>& deferred) final;

 protected:
  /// Answers or defers every row of `found()`, whose row 0 is query `first`.
  virtual void answer_all(const OrderedQueries& queries, Index first);

  /// Answers or defers one row, starting from these samples. Returns the search if it is answered.
  const Search* answer(Index row, std::span<const Slot> guess);

  [[nodiscard]] const SampleIndex& index() const { return index_; }
  [[nodiscard]] const Surroundings& surroundings() const { return surroundings_; }
  [[nodiscard]] SparseWeights& found() const { return *found_; }
  [[nodiscard]] bool leaves_out() const { return leave_out_; }

 private:
  void begin(Index row, Search& search) const;
  bool conclude(Index row, const Search& search);
  void remove_deferred_rows();

  const SampleIndex& index_;
  const Surroundings& surroundings_;
  LocalSolver solver_;
  std::vector<Search> searches_;
  SparseWeights* found_ = nullptr;
  std::vector<Search>* deferred_ = nullptr;
  std::vector<Index> deferred_rows_;
  // The gap around the last deferred query. Others in it are deferred without a search.
  std::vector<double> void_centre_;
  double void_squared_ = 0;
  bool leave_out_ = false;
};

}  // namespace barynet
