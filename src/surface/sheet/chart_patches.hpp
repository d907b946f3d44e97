#pragma once

#include "chart.hpp"
#include "stencil_finder.hpp"

namespace barynet {

/// Patches in the coordinates of their centres' charts. After the targets, each fits the samples'
/// own coordinates, and so tells how far a query is from the sheet.
class ChartPatches {
 public:
  struct Request {
    Index dimension;  ///< Of the sheet
    int degree;
    Index widening;  ///< The samples that a stencil is chosen from, in usual stencils
    double leverage;
    bool gradients;
    bool weights;
    bool limited;
  };

  /// Fits a patch around each use's centre, and evaluates it at the use's query. Sorts the uses.
  /// Collective.
  void evaluate(StencilFinder& finder, Buffer<Use>& uses, const SparseWeights& piece,
                const Request& request);

  struct Patch {
    const Chart& chart;
    /// In the results, or −1 if the centre has no smooth sheet with enough samples.
    Index stencil;
    Index use;
  };
  /// For a use's place after the sorting.
  [[nodiscard]] Patch of(Index use) const {
    const Source& source = sources_[use];
    return {charts_[source.chart], source.stencil, source.use};
  }
  [[nodiscard]] const PatchResults& results() const { return results_; }
  [[nodiscard]] std::span<const Slot> slots(Index stencil) const {
    return std::span(slots_).subspan(stencil * local_.width, local_.width);
  }

 private:
  struct Source {
    Index chart;
    Index stencil;
    Index use;
  };

  void add_stencil(const StencilFinder& finder, const Chart& chart, std::span<const Slot> near,
                   std::span<const Index> chosen);

  ChartFitter fitter_;
  std::vector<Chart> charts_;
  std::vector<Source> sources_;
  // Every stencil has copies of its samples, since their coordinates are its own.
  Stencils local_;
  Buffer<Slot> slots_;
  Matrix points_;
  Matrix values_;
  Matrix queries_;
  PatchResults results_;
};

}  // namespace barynet
