#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "barynet/geometry/sample_index.hpp"
#include "sites.hpp"

namespace barynet {

/// Rows of weights, each a sum of terms: a share times the barycentric coordinates of the row's
/// site in the nearest simplex of an *anchor*. That simplex takes the anchor's neighbours in order,
/// skipping any that adds no dimension. A term without one uses the site's Delaunay simplex.
class Blend {
 public:
  /// The first `reordered` neighbours of an anchor are taken by their distance to the site instead.
  /// Slots below `held` keep their samples for as long as the blend lives.
  Blend(const AxisUnits& units, Index reordered, Index held);

  /// Drops all rows. The sites must outlive the new ones.
  void restart(const Sites& sites);
  /// Terms join the latest row.
  void add_row(Index site);
  void add_term_at_site(double share);
  void add_term_at_sample(MatrixView points, Slot slot, double share);
  void add_delaunay_term(double share) { add_term(no_anchor, share); }

  [[nodiscard]] MatrixView anchors() const { return anchors_; }
  /// Solves the anchors whose simplices were costly enough to be remembered. Returns the others.
  [[nodiscard]] std::vector<Index> recall(MatrixView points);
  /// Finds simplices for the `chosen` anchors among their neighbours. Those that need more
  /// neighbours join `unsettled`.
  void solve(MatrixView points, std::span<const Index> chosen, const Neighbours& near,
             std::vector<Index>& unsettled);

  /// Sets `piece` to the rows, with one weight for each distinct sample. A row's point is NaN if
  /// it was to be extrapolated, but a term fell back on the projection.
  void finish(Index slot_count, SparseWeights& piece);

 private:
  static constexpr std::uint32_t no_anchor = ~std::uint32_t{0};
  static constexpr std::uint32_t no_term = ~std::uint32_t{0};
  struct Term {
    double share;
    std::uint32_t site;
    std::uint32_t next;  // With the same anchor
    bool solved;
  };

  std::uint32_t add_anchor(std::span<const double> point);
  void add_term(std::uint32_t anchor, double share);
  template <int D>
  void solve_in(MatrixView points, std::span<const Index> chosen, const Neighbours& near,
                std::vector<Index>& unsettled);
  template <int D>
  std::span<const Slot> candidates(MatrixView points, std::span<const Slot> near, Index site);
  [[nodiscard]] bool shares_simplices() const {
    return reordered_ == 0 && !sites_->rules.leave_out;
  }
  void remember(Index anchor, std::span<const Slot> simplex);
  void fall_back(Index term);
  void merge_row(Index row, Index& end);

  const AxisUnits& units_;
  Index reordered_;
  Index held_;
  Index width_;  // Of a term
  const Sites* sites_ = nullptr;
  Matrix anchors_;
  std::vector<std::uint32_t> first_terms_;  // By anchor
  std::vector<Slot> anchored_;
  std::vector<std::uint32_t> anchor_of_;  // By slot
  std::vector<std::uint32_t> row_sites_;
  std::vector<Index> row_starts_;
  std::vector<Term> terms_;
  Buffer<Slot> slots_;  // By term
  Buffer<double> coordinates_;
  std::vector<Index> merged_at_;                            // By slot
  std::unordered_map<Slot, std::vector<Slot>> remembered_;  // Empty where none was found
  std::vector<Slot> order_;
  std::vector<std::pair<double, Slot>> by_distance_;
};

}  // namespace barynet
