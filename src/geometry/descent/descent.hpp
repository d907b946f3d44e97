#pragma once

#include "space/walk.hpp"

namespace barynet {

/// Finds simplices in 3-D, where a ball nearly touches many samples. Each SIMD lane takes a query
/// down through the shells. It is quickest where each query is near the one before.
class Descent {
 public:
  /// Null on a processor without SIMD. Both arguments must outlive it.
  [[nodiscard]] static std::unique_ptr<Descent> make(const SampleIndex& index,
                                                     const Resolution& resolution);
  virtual ~Descent() = default;

  struct Outcome {
    std::vector<LeftRow> left;
    std::vector<Index> lost;    ///< Left too, beside the hull, where it has no good guess
    std::vector<double> radii;  ///< Of the balls of the simplices that it found
    Index work = 0;             ///< About how many nanoseconds it took
  };
  /// Answers these rows, but for those that it leaves. Unless it `projects`, an outside query gets
  /// any face. If it only `guesses`, it leaves all.
  virtual const Outcome& answer(std::span<const Index> rows, SparseWeights& found, bool projects,
                                bool guesses) = 0;
};

}  // namespace barynet
