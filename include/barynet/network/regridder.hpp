#pragma once

#include <functional>
#include <memory>

#include "barynet/network/training.hpp"

namespace barynet {

/// Takes a long series of targets on the same points, such as a variable's time steps and levels,
/// to one set of queries. Its memory does not grow with their number. Steps that lack the same
/// samples share their weights, and a step that lacks all samples is missing everywhere.
///
/// The results are those of one `Model` with a target for each step. But what that would choose by
/// all the values, a scale or a covariance, is chosen by steps from all over a series that is long.
class Regridder {
 public:
  /// Fills a row for each of these steps, with a column for each of this rank's samples. All ranks
  /// call it together, and it must not communicate.
  using Reader = std::function<void(std::span<const Index> steps, Matrix& values)>;

  struct Series {
    Index steps = 0;
    Reader read;
    /// Whether each sample's steps are stored together, so that reading many costs as little as
    /// one.
    bool is_interleaved = false;
  };

  /// Results with a row for each step from `first`, and a column for each of this rank's queries.
  struct Block {
    Index first = 0;
    Matrix values{};
    Matrix interval{};                ///< If asked for
    std::vector<Matrix> gradients{};  ///< Along each input, if asked for
  };

  /// The samples' values are left empty. The options may name the steps as targets. Collective.
  Regridder(const Ranks& communicator, Samples samples, Series series,
            const ModelOptions& options = {}, Reporter& reporter = Reporter::silent());
  Regridder(Regridder&&) noexcept;
  ~Regridder();

  /// As they were settled.
  [[nodiscard]] const ModelOptions& options() const;
  /// Around the samples.
  [[nodiscard]] const Box& box() const;

  /// Gives `write` every step, in order. Returns the worst status and bound of any step, and the
  /// weights if asked, which all steps must then share. Collective.
  Prediction run(MatrixView queries, Extras extras,
                 const std::function<void(const Block&)>& write) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace barynet
