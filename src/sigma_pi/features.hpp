#pragma once

#include <set>
#include <span>
#include <vector>

#include "barynet/sigma_pi/model.hpp"

namespace barynet::sigma_pi {

/// Decides which features the network gets from each column.
class FeatureChooser {
 public:
  /// Looks only at `rows` of the samples.
  FeatureChooser(const Samples& samples, std::span<const Index> rows, const Options& options);

  [[nodiscard]] std::vector<Feature> features() const;

  enum class Separation { identical, separated, out_of_thresholds };
  /// Sees to it that a threshold lies among rows that had the same features, if they differ.
  Separation separate(std::span<const Index> rows);

 private:
  void place_thresholds(Index column, std::span<const Index> rows);

  const Samples* samples_;
  Index most_thresholds_;
  std::vector<std::vector<Feature>> fixed_;  // For each column, all but its thresholds
  std::vector<std::set<double>> thresholds_;
};

/// The features of the given rows of `cells`. Throws RowsError for a number outside the ring.
[[nodiscard]] Inputs<double> encode(const Model& model, MatrixView cells,
                                    std::span<const Index> rows);

/// Calls `work` with the model's ring.
template <class Work>
auto with_ring(const Model& model, Work work, Reals reals = {}) {
  if (model.ring == RingKind::prime) return work(PrimeField(model.prime));
  return model.ring == RingKind::integers ? work(Integers()) : work(reals);
}

/// Calls `work` with the model's output function.
template <class Work>
auto with_output(const Model& model, Work work, Reals reals = {}) {
  const auto over = [&]<class R>(R ring) {
    if constexpr (OrderedRing<R>) {
      if (model.target.is_text()) return work(Largest<R>{ring, size_of(model.target.categories)});
    }
    return work(Identity<R>{ring});
  };
  return with_ring(model, over, reals);
}

/// Whether targets that disagree are averaged. Otherwise the most frequent one wins.
[[nodiscard]] inline bool averages(const Model& model) {
  return !model.target.is_text() && model.ring == RingKind::reals;
}

/// The mean, exact when all the values are equal.
[[nodiscard]] inline double mean_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  double shift = 0;
  for (const double value : values) shift += value / count - values[0] / count;
  return values[0] + shift;
}

}  // namespace barynet::sigma_pi
