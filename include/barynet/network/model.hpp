#pragma once

#include <memory>
#include <span>

#include "barynet/core/error.hpp"
#include "barynet/core/matrix.hpp"
#include "barynet/core/prediction.hpp"
#include "barynet/core/reporter.hpp"
#include "barynet/network/training.hpp"

namespace barynet {

/// A trained network over samples that are spread across ranks. Build it once and evaluate it
/// many times. On one rank, any threads may call its `const` members at once. Each call uses the
/// threads of the caller's `ThreadScope`. A caller who gives a communicator starts MPI and PETSc
/// first.
class Model {
 public:
  /// Copies this rank's rows of the samples, which may be none. Collective.
  Model(const Ranks& communicator, MatrixView points, MatrixView values,
        const ModelOptions& options = {}, Reporter& reporter = Reporter::silent());
  /// Collective. `expected_queries` is this rank's part of a subsample of the queries, of which
  /// there will be `expected_count` in all: given these, ranks share the work evenly wherever the
  /// queries fall.
  Model(const Ranks& communicator, Samples samples, const ModelOptions& options = {},
        Reporter& reporter = Reporter::silent(), MatrixView expected_queries = {},
        Index expected_count = 0);
  /// From the result of `train`, which may have been saved. Collective.
  Model(const Ranks& communicator, Trained trained, Reporter& reporter = Reporter::silent(),
        MatrixView expected_queries = {}, Index expected_count = 0);
  /// The same three for one process, which need not have started MPI or PETSc.
  Model(MatrixView points, MatrixView values, const ModelOptions& options = {},
        Reporter& reporter = Reporter::silent())
      : Model(Ranks(), points, values, options, reporter) {}
  explicit Model(Samples samples, const ModelOptions& options = {},
                 Reporter& reporter = Reporter::silent())
      : Model(Ranks(), std::move(samples), options, reporter) {}
  explicit Model(Trained trained, Reporter& reporter = Reporter::silent())
      : Model(Ranks(), std::move(trained), reporter) {}
  /// The same in less memory, for a caller that needs neither `set_values` nor `trained`.
  [[nodiscard]] static Model for_prediction(const Ranks& communicator, Trained trained,
                                            Reporter& reporter, MatrixView expected_queries,
                                            Index expected_count);
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  /// Replaces the values, by any number of targets, and keeps the scales and any covariance. This
  /// rank's rows are those that it gave the constructor. One index serves whichever values are
  /// missing. No other thread may be using the model. Collective.
  void set_values(MatrixView values);
  /// What the model could be made from again, or saved as. Collective.
  [[nodiscard]] Trained trained() const;

  /// Results at this rank's queries, which may lie anywhere or be none. Collective.
  [[nodiscard]] Prediction predict(MatrixView queries, Extras extras = {}) const;

  /// As `predict`, but a query at a sample is answered as if that sample and its repeats were
  /// absent. The scales stay those of all the samples. Collective.
  [[nodiscard]] Prediction leave_one_out(MatrixView queries, Extras extras = {}) const;

  /// Each target's RMS error over all ranks' queries, as estimated from samples that were hidden
  /// behind like gaps. It is missing if no query gets a value. Collective.
  [[nodiscard]] std::vector<double> expected_rmse(MatrixView queries) const;

  /// Queries per rank and call at which `predict` is fastest with memory bounded by the samples'.
  [[nodiscard]] Index batch_size(Extras extras = {}) const;

  [[nodiscard]] Index dimension() const;
  [[nodiscard]] Index targets() const;
  /// The box around all samples, in the user's units.
  [[nodiscard]] std::span<const double> lower() const;
  [[nodiscard]] std::span<const double> upper() const;
  /// As they were settled, with the scale given as multipliers.
  [[nodiscard]] const ModelOptions& options() const;
  /// The multiplier that each input was given.
  [[nodiscard]] std::span<const double> scales() const;

  /// Whether each rank holds only a part of the samples, and answers the queries there.
  [[nodiscard]] bool is_split() const;
  /// Samples in this rank's memory, the halo included.
  [[nodiscard]] Index samples_held() const;
  /// Queries that this rank has solved so far.
  [[nodiscard]] Index queries_owned() const;
  /// Those of them at which the samples could not support the full degree.
  [[nodiscard]] Index queries_lowered() const;

 private:
  void check_queries(MatrixView queries, Extras extras, bool leave_out) const;
  Prediction evaluate(MatrixView queries, Extras extras, bool leave_out) const;

  struct State;
  explicit Model(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace barynet
