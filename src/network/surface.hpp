#pragma once

#include "barynet/core/reporter.hpp"
#include "left_out.hpp"
#include "refinement.hpp"
#include "weight_export.hpp"

namespace barynet {

/// The function that a basis, a degree and an outside rule make of the gains at some points.
class Surface {
 public:
  enum class Gains {
    targets,      ///< The samples' values, so the error bound holds
    transformed,  ///< A function of those
    fitted        ///< To other examples, through weights that no limiter may then change
  };

  /// What `predict` is to do beyond the values, and what it has done.
  struct Request {
    Outside outside;
    bool gradients = false;
    bool leave_out = false;
    WeightExport* weights = nullptr;
    /// If not empty, makes `clue_columns` numbers of each query's clues.
    std::function<void(std::span<const double> clues, std::span<double> read)> read_clues{};
    Index clue_columns = 0;
    Reporter* reporter = &Reporter::silent();

    Matrix read{};       ///< Those numbers, for this rank's queries
    Index answered = 0;  ///< Queries that this rank solved
    Index lowered = 0;   ///< Those of them that got less than the full degree
  };

  /// The options give the scale as multipliers. Collective.
  Surface(const Communicator& communicator, Matrix points, const ModelOptions& options,
          const Forecast& forecast = {});

  /// Takes a field whose owned rows are set. Call it once, before the members below. Collective.
  void set_gains(Matrix owned, Gains kind);

  /// Collective.
  [[nodiscard]] Prediction predict(MatrixView queries, Request& request);
  /// On one rank, shows `sink` the weights at complete queries, with the points' rows in place of
  /// slots. Returns how many queries are outside the hull.
  Index weigh(MatrixView queries, const RowSink& sink);

  [[nodiscard]] const ModelOptions& options() const { return options_; }
  [[nodiscard]] const DistributedSamples& samples() const { return samples_; }
  [[nodiscard]] MatrixView gains() const { return gains_; }

 private:
  /// Results, in their order, at queries that are in search coordinates and on their own rank.
  /// `off_span` marks, if not empty, those that the map found to be outside.
  Prediction answer(MatrixView queries, std::span<const Status> off_span, Request& request,
                    const Refinement::Sinks& sinks);
  void apply_outside_rule(Outside rule, SparseWeights& piece, Prediction& result) const;

  ModelOptions options_;
  DistributedSamples samples_;
  Matrix gains_;  // A field
  Gains kind_ = Gains::targets;
  StencilFinder finder_{samples_, gains_};
  Slopes slopes_;
  std::optional<SamplePlaces> places_;
};

}  // namespace barynet
