#pragma once

#include "degree/patch_blend.hpp"
#include "errors/clues.hpp"
#include "sheet/sheet_blend.hpp"
#include "slopes/extrapolation.hpp"

namespace barynet {

/// What goes beyond the sum of a simplex's channels: higher degrees or an estimator, extrapolation,
/// gradients and clues to the error. One serves one batch of queries.
class Refinement {
 public:
  struct Rules {
    int degree;
    bool extrapolates;           ///< Along slopes
    bool near;                   ///< Whether outside queries stand on near faces
    bool bounded;                ///< Whether the error bound holds for these gains
    bool limited;                ///< Whether rough gains may hold back patches and slopes
    const Estimator* estimator;  ///< If not null, it takes the place of patches and slopes
  };
  /// Either may be empty.
  struct Sinks {
    RowSink weights{};
    ClueSink clues{};
  };

  /// Gradients are found if `result` has columns for them. `off_span` marks, if not empty, queries
  /// off the samples' span. `sheet` may be null.
  Refinement(StencilFinder& finder, Slopes& slopes, const Sheet* sheet, Rules rules,
             std::span<const Status> off_span, Prediction& result, const Sinks& sinks);

  /// Alters the piece's rows of the result, which hold the linear interpolant. Collective.
  void apply(const SparseWeights& piece);

  /// Answers the queries that lie on the sheet, from a piece without weights, and appends the
  /// others to `rest`. It gives values and weights alone. Collective.
  void answer_on_sheet(const SparseWeights& piece, std::vector<std::uint32_t>& rest);

  /// How many queries got less than the full degree.
  [[nodiscard]] Index lowered() const { return lowered_; }

 private:
  void apply_part(const SparseWeights& piece);
  void apply_estimator(Faces& faces, WeightSums* weights, Matrix& clues);
  void raise_degree(const Faces& faces, WeightSums* weights, Matrix& clues);
  void mix_sheet(const SparseWeights& piece, Matrix& clues);
  void start_gradients(const Faces& faces);
  void finish_gradients(Faces& faces);

  StencilFinder& finder_;
  Slopes& slopes_;
  Rules rules_;
  Prediction& result_;
  const Sinks& sinks_;
  bool wants_gradients_;
  PatchBlend patches_;
  std::optional<SheetBlend> sheet_;
  std::optional<Extrapolation> extrapolation_;
  Index lowered_ = 0;

  // By row of the part at hand.
  WeightSums weights_;
  Matrix gradients_;
};

}  // namespace barynet
