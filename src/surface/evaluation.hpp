#pragma once

#include <atomic>

#include "barynet/surface/surface.hpp"
#include "gaps/mender.hpp"
#include "refinement.hpp"
#include "sample_places.hpp"

namespace barynet {

/// All that one thread changes as it evaluates a surface.
struct SurfaceWorkspace {
  SurfaceWorkspace(DistributedSamples& samples, GainField& field)
      : search(samples), stencils(samples, field) {}

  Workspace search;
  StencilFinder stencils;
  Slopes slopes;
};

/// One call's work on the queries that have come to this rank. If it holds all samples, each thread
/// takes runs of neighbouring queries through every step. Otherwise the calling thread keeps in
/// step with the other ranks, and shares out the searches and the fits.
class Surface::Evaluation {
 public:
  /// `off_span` marks, if not empty, the queries that the map found to be outside.
  Evaluation(const Surface& surface, Request& request, std::span<const Status> off_span,
             const Refinement::Sinks& sinks);
  /// Gives the workspaces back, unless an error may have left them half changed.
  ~Evaluation();

  /// Results, in their order, at queries in search coordinates. Call it once. Collective.
  [[nodiscard]] Prediction answer(MatrixView queries);

 private:
  struct Worker {
    std::unique_ptr<SurfaceWorkspace> workspace;
    std::optional<Refinement> refinement;
    std::optional<Mender> mender;  ///< It takes the place of the former if gains are missing
  };

  /// Returns the rows that the shortcut leaves.
  [[nodiscard]] std::vector<std::uint32_t> answer_directly(const Shortcut& shortcut,
                                                           MatrixView queries);
  void give_grid_clues(MatrixView queries, Share share, std::span<const std::uint32_t> left);
  void answer_with_gaps(MatrixView queries);
  /// Marks what the shortcut has answered.
  void keep_whole_cells(std::span<const std::uint32_t> left);
  /// The rows at which some target of at least this effort is open.
  [[nodiscard]] std::vector<std::uint32_t> open_rows(Effort least) const;
  void mark_holes(MatrixView queries, const std::vector<std::uint32_t>& open);
  void mark_hole(Index row, std::span<const Slot> nearest);
  void answer_leaving_out(MatrixView queries);
  /// Spares the queries that lie on the samples' sheet the search for a simplex.
  void answer_sheet_first(MatrixView queries);
  /// The queries stand at these `rows` of the batch or, without any, are the batch.
  void answer_alike(MatrixView queries, std::span<const std::uint32_t> rows, bool leave_out,
                    bool may_mesh = true);
  /// Whether one target's linear interpolant and its bound are all that is wanted inside the hull.
  [[nodiscard]] bool is_plain() const;
  /// For a plain request. Returns the rows that the run's mesh leaves.
  [[nodiscard]] std::vector<std::uint32_t> answer_on_mesh(const QueryRun& run, Worker& worker);
  /// Shares these queries among the threads.
  void in_runs(MatrixView queries, const std::function<void(const QueryRun&, Worker&)>& work,
               bool may_mesh = false);
  /// Reports progress, and throws if the work is cancelled.
  void poll(int worker);
  Worker& start_worker(int number);
  void take(SparseWeights& piece, Worker& worker);
  void apply_outside_rule(SparseWeights& piece);

  const Surface& surface_;
  DistributedSamples& samples_;
  Request& request_;
  std::span<const Status> off_span_;
  const Refinement::Sinks& sinks_;
  bool layer_extrapolates_;
  bool bounded_;
  Effort least_effort_ = Effort::none;  // Of the targets that simplices answer
  std::vector<Worker> workers_;
  std::atomic<Index> answered_ = 0;
  std::atomic<bool> cancelled_ = false;
  bool finished_ = false;
  Prediction result_;
};

}  // namespace barynet
