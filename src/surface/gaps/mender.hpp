#pragma once

#include "barynet/parallel/weights_without.hpp"
#include "barynet/surface/gaps.hpp"
#include "errors/clues.hpp"

namespace barynet {

/// Makes linear results of Delaunay weights, where some gains are missing. A simplex serves every
/// target that has all its vertices. The others are searched for again without the vertices that
/// they lack, once for all the targets that lack the same ones, and so on. One serves one thread.
class Mender {
 public:
  struct Rules {
    LayerRequest layer;
    Effort least;  ///< Targets with less are left alone
    bool bounded;
  };

  /// Gradients are found if `result` has columns for them. `clues` may be empty.
  Mender(StencilFinder& finder, Rules rules, std::span<const Status> off_span, GapRequest& request,
         Prediction& result, const ClueSink& clues);

  /// Answers the open targets of the piece's queries, as far as their efforts allow. Collective.
  void answer(SparseWeights& piece);

 private:
  /// Searches, each for some targets.
  struct Cases {
    SparseWeights piece;
    IgnoredSamples ignored;
    Route::Lists<std::uint32_t> targets;

    void add(const Cases& from, Index row, std::span<const std::uint32_t> its_targets,
             std::span<const Slot> also_ignored = {});
    [[nodiscard]] Cases part(Share share) const;
  };

  /// Returns the piece's other rows.
  [[nodiscard]] std::vector<Index> answer_whole_rows(const SparseWeights& piece);
  void resolve(Cases& cases);
  /// Adds each of a row's targets to `done` or, with those that lack the same samples, to `again`.
  void sort_targets(const Cases& cases, Index row, std::span<const Slot> decisive, Cases& done,
                    Cases& again);
  void finish(const Cases& done);
  void finish_gradients(const Cases& done, const Faces& faces);
  void finish_clues(const Cases& done, const Faces& faces);
  /// Hands `work` the cases in parts of bounded size. Collective.
  void in_parts(const Cases& cases, const std::function<void(Cases&)>& work) const;

  StencilFinder& finder_;
  Rules rules_;
  std::span<const Status> off_span_;
  GapRequest& request_;
  Prediction& result_;
  const ClueSink& clues_;
  Index c_;
  Index most_ignored_;
  bool is_plain_;  // Only values are wanted, and all are open

  IgnoredSamples lacks_;  // For each of `lacking_`
  std::vector<std::uint32_t> lacking_;
  std::vector<std::uint32_t> chosen_;
};

}  // namespace barynet
