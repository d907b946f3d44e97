#pragma once

#include <mutex>

#include "barynet/basis/input_layer.hpp"
#include "barynet/core/reporter.hpp"
#include "barynet/surface/gaps.hpp"
#include "barynet/surface/weight_export.hpp"

namespace barynet {

class SamplePlanes;

/// The values on a geometry. They are replaced whole.
struct GainField {
  enum class Kind {
    targets,      ///< The samples' values, so the error bound holds
    transformed,  ///< A function of those
    fitted        ///< To other examples, through weights that no limiter may then change
  };

  Matrix gains;  ///< A row for each slot
  Kind kind = Kind::targets;
  Box range{};                             ///< Of each target's gains, if the surface extrapolates
  std::shared_ptr<SamplePlanes> planes{};  ///< For clues to the error. It may be null
};

class GridClues;
class SamplePlaces;
class StencilFinder;
struct Sheet;
struct SurfaceWorkspace;

/// The function that a basis, a degree and an outside rule make of the gains at some points. The
/// geometry never changes, and each thread that evaluates it borrows a workspace. So if every rank
/// holds all samples, any number of threads may call the `const` members at once.
class Surface {
 public:
  /// What `predict` is to do beyond the values, and what it has done.
  struct Request {
    LayerRequest layer;
    bool gradients = false;
    WeightExport* weights = nullptr;
    /// If not empty, makes `clue_columns` numbers of the clues at some rows, on any thread. They
    /// start out missing, and a row may come once for each target.
    std::function<void(std::span<const std::uint32_t> rows, MatrixView clues, Matrix& read)>
        read_clues{};
    Index clue_columns = 0;
    Reporter* reporter = &Reporter::silent();
    GapRequest* gaps = nullptr;  ///< It must be given if the gains may have gaps
    bool at_samples = false;  ///< Whether each query that is left out is a sample, but for rounding

    Matrix read{};       ///< Those numbers, for this rank's queries
    Index answered = 0;  ///< Queries that this rank solved
    Index lowered = 0;   ///< Those of them that got less than the full degree
  };

  /// The options give the scale as multipliers. If they give a sphere, the points are those in
  /// space. Collective.
  Surface(const Communicator& communicator, Matrix points, const ModelOptions& options,
          const Forecast& forecast = {});
  ~Surface();

  /// Takes a field whose owned rows are set. It must come before the members below. Any weights
  /// follow the rows given to the constructor. If some value `has_gaps`, so may the gains.
  /// Collective.
  void set_gains(Matrix owned, GainField::Kind kind, MatrixView row_weights = {},
                 bool has_gaps = false);

  /// Collective.
  [[nodiscard]] Prediction predict(MatrixView queries, Request& request) const;
  /// On one rank and thread, shows `sink` the weights at complete queries, with the points' rows in
  /// place of slots. Returns how many queries are outside the hull.
  Index weigh(MatrixView queries, const RowSink& sink) const;

  [[nodiscard]] const ModelOptions& options() const { return options_; }
  [[nodiscard]] const DistributedSamples& samples() const { return *samples_; }
  [[nodiscard]] MatrixView gains() const { return field_->gains; }
  /// For each target, if the gains may have gaps.
  [[nodiscard]] std::span<const TargetGaps> gaps() const { return gaps_; }
  /// That of the curve or surface on which patches are fitted, or 0 if they fill space.
  [[nodiscard]] Index sheet_dimension() const;
  /// Whether the samples form a grid, whose whole cells need no simplices.
  [[nodiscard]] bool has_cells() const { return layer_->shortcut() != nullptr; }
  /// About how many weights a query has.
  [[nodiscard]] Index usual_width() const;
  /// What the input layer has made of the samples, for the log. It may be empty.
  [[nodiscard]] std::string description() const;
  /// For one thread. Its user must dismiss any guests.
  [[nodiscard]] StencilFinder stencil_finder() const;

 private:
  class Evaluation;

  /// If the layer has a shortcut.
  [[nodiscard]] const GridClues& grid_clues() const;

  ModelOptions options_;
  // A collective call on split samples appends its guests to both, and removes them again.
  std::unique_ptr<DistributedSamples> samples_;
  std::unique_ptr<GainField> field_;
  std::unique_ptr<const Sheet> sheet_;  // Above degree 1, if the samples lie on one
  std::unique_ptr<InputLayer> layer_;
  std::unique_ptr<Estimator> estimator_;  // If the basis has one
  std::vector<TargetGaps> gaps_;

  mutable std::mutex mutex_;  // Guards the rest
  mutable std::vector<std::unique_ptr<SurfaceWorkspace>> idle_;
  mutable std::unique_ptr<SamplePlaces> places_;  // Once a sample has been left out
  mutable std::unique_ptr<GridClues> grid_clues_;
};

}  // namespace barynet
