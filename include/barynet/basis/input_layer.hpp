#pragma once

#include <memory>
#include <string>

#include "barynet/basis/estimator.hpp"
#include "barynet/core/options.hpp"
#include "barynet/core/prediction.hpp"
#include "barynet/parallel/delaunay_weights.hpp"

namespace barynet {

/// What one call asks of an input layer.
struct LayerRequest {
  Outside outside = Outside::near;
  bool leave_out = false;  ///< Each query is a sample, and is answered as if that were absent
  bool status = true;      ///< If not, a layer that needs no hull may call every query inside
  bool gradients = false;

  /// For a layer that starts from the Delaunay weights.
  [[nodiscard]] SearchRules search_rules() const {
    return {leave_out, uses_near_faces(outside), outside == Outside::nan};
  }
};

/// What one call asks of a `Shortcut`.
struct DirectRequest {
  MatrixView queries;  ///< In search coordinates
  std::span<const Status>
      off_span;  ///< Marks, if not empty, the queries that are off the samples' span
  Outside outside;
  bool bounded;
  Prediction& result;  ///< Gradients are found if it has columns for them
  /// If not empty, it takes each answered query's weights. They may be on guests.
  std::function<void(Index row, std::span<const Slot>, std::span<const double>)> weights{};
  /// Whether gains may be missing. A target then gets no value in a cell that lacks one.
  bool gaps = false;
};

class NodeTable;

/// Finishes, with no search, the queries whose weights follow from their coordinates alone.
class Shortcut {
 public:
  virtual ~Shortcut() = default;
  /// Answers the rows in `share`, and returns those that it leaves to the layer.
  [[nodiscard]] virtual std::vector<std::uint32_t> answer(const DirectRequest& request,
                                                          Share share) const = 0;
  [[nodiscard]] virtual const NodeTable& table() const = 0;
  /// A line for the log.
  [[nodiscard]] virtual std::string description() const = 0;
};

/// The network's first layer, which shares each query among the channels.
class InputLayer {
 public:
  virtual ~InputLayer() = default;

  /// Hands the sink each query's weights, which sum to one, as `delaunay_weights` does. Several
  /// threads may call this at once, each with its own workspace. Collective over the samples'
  /// peers.
  virtual void weigh(Workspace& workspace, const QueryRun& queries, const LayerRequest& request,
                     const WeightSink& sink) const = 0;
  [[nodiscard]] virtual const Shortcut* shortcut() const { return nullptr; }
  /// Returns false if the layer must be made anew for these gains. Collective.
  [[nodiscard]] virtual bool take_gains(MatrixView /*gains*/) { return false; }
};

/// All that the other layers know of a basis.
struct BasisTraits {
  /// Whether its weights are barycentric in one simplex or face. Only then can patches raise the
  /// degree, and slopes extrapolate. Another basis must continue beyond the hull by itself.
  bool is_simplicial;
  /// Called whenever the gains change. The samples and gains outlive the layer. Collective.
  std::unique_ptr<InputLayer> (*make_layer)(const ModelOptions& options,
                                            DistributedSamples& samples, const Matrix& gains);
  /// For a basis that is fitted to the values, and finishes the layer's pieces itself.
  const EstimatorTraits* estimator = nullptr;
  bool needs_all_samples = false;  ///< On every rank
  /// Whether it has a face's weights outside the hull, and gives its weights' slopes inside.
  bool ends_in_faces = false;

  /// Whether it can take samples that are on a sphere as points in space.
  [[nodiscard]] bool works_on_sphere() const {
    return is_simplicial || ends_in_faces || estimator != nullptr;
  }
};

/// For a layer that depends on neither the options nor the gains.
template <class Layer>
std::unique_ptr<InputLayer> make_plain_layer(const ModelOptions& /*options*/,
                                             DistributedSamples& /*samples*/,
                                             const Matrix& /*gains*/) {
  return std::make_unique<Layer>();
}

// The folder of each basis NAME defines NAME_basis.
#define BARYNET_DECLARE_BASIS(name) extern const BasisTraits name##_basis;
BARYNET_FOR_EACH_BASIS(BARYNET_DECLARE_BASIS)
#undef BARYNET_DECLARE_BASIS

[[nodiscard]] const BasisTraits& traits_of(Basis basis);
[[nodiscard]] std::vector<Basis> bases_with_estimators();

[[nodiscard]] inline bool has_gradients(const BasisTraits& traits) {
  return traits.is_simplicial || traits.ends_in_faces || traits.estimator != nullptr;
}

/// Refuses options that some basis cannot take, or that are another basis's.
void check_basis_options(const ModelOptions& options);

/// The options of the network that holds this target.
[[nodiscard]] ModelOptions options_of_target(const ModelOptions& options, Index target,
                                             Index targets);

/// Part of a grid need not be one, so a model on it must not insist.
[[nodiscard]] inline ModelOptions options_for_subset(ModelOptions options) {
  if (options.basis == Basis::grid) options.basis = Basis::automatic;
  return options;
}

/// Whether the input layer's own weights continue beyond the hull, and keep their error bound
/// there.
[[nodiscard]] inline bool input_extrapolates(const ModelOptions& options) {
  const BasisTraits& traits = traits_of(options.basis);
  return !traits.is_simplicial && !traits.ends_in_faces && traits.estimator == nullptr &&
         options.outside == Outside::extrapolate;
}

}  // namespace barynet
