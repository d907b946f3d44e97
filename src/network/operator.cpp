#include "barynet/network/operator.hpp"

#include <fmt/format.h>

#include <functional>
#include <optional>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/kd_tree.hpp"
#include "barynet/network/axis_map.hpp"
#include "barynet/parallel/route.hpp"

namespace barynet {
namespace {

SampleWeights weights_of_points(const Ranks& communicator, MatrixView points, MatrixView queries,
                                const ModelOptions& options) {
  if (!options.log.empty() || !options.angles.empty()) {
    AxisMap(options, Communicator(communicator).max(points.columns()), 1)
        .check_extras({.weights = true});
  }
  const Model model(communicator, points, Matrix(points.rows(), 1, 0), options);
  return std::move(model.predict(queries, {.weights = true, .status = false}).weights[0]);
}

}  // namespace

/// Columns number this rank's samples, and then those of other ranks that it needs.
struct Operator::State {
  explicit State(const Ranks& given) : communicator(Communicator(given).duplicate()) {}

  /// Returns the number of columns that all ranks have. Collective.
  [[nodiscard]] Index check(MatrixView given, Index rows, std::span<double> out,
                            Index out_rows) const {
    const Index width = communicator.max(given.columns());
    communicator.together([&] {
      if (given.rows() != rows || (rows > 0 && given.columns() != width)) {
        throw bad_input(fmt::format("the operator needs {} rows of {} values here, not {} of {}",
                                    rows, width, given.rows(), given.columns()));
      }
      if (size_of(out) != out_rows * width) {
        throw bad_input(fmt::format("the operator gives {} numbers here, but has room for {}",
                                    out_rows * width, out.size()));
      }
    });
    return width;
  }

  template <int Width>
  void multiply(const double* values, Dimension<Width> width, Index first, Index last,
                double* out) const {
    const std::uint32_t* column = columns.data() + starts[first];
    const double* weight = weights.data() + starts[first];
    for (Index row = first; row < last; ++row) {
      const Index count = starts[row + 1] - starts[row];
      for (Index j = 0; j < width; ++j) {
        const auto term = [&](Index k) { return weight[k] * values[column[k] * width + j]; };
        double sum = count > 0 ? 0 : missing;
        // A map's rows are nearly all triangles or cells, which then need no loop.
        if (count == 3 || count == 4) {
          sum = term(0) + term(1) + term(2);
          if (count == 4) sum += term(3);
        } else {
          for (Index k = 0; k < count; ++k) sum += term(k);
        }
        out[row * width + j] = sum;
      }
      column += count;
      weight += count;
    }
  }

  Communicator communicator;
  Index samples = 0;
  Buffer<Index> starts;
  Buffer<std::uint32_t> columns;
  Buffer<double> weights;
  Index foreign = 0;
  std::optional<Route> to_owners;  // Of the foreign columns
  Buffer<Index> wanted;            // This rank's rows that arrive by it
};

Operator::Operator(const Ranks& communicator, MatrixView points, MatrixView queries,
                   const ModelOptions& options)
    : Operator(communicator, weights_of_points(communicator, points, queries, options),
               points.rows()) {}

Operator::Operator(const Ranks& communicator, SampleWeights weights, Index samples)
    : state_(std::make_unique<State>(communicator)) {
  State& state = *state_;
  const Communicator& ranks = state.communicator;
  Buffer<Index> ends = ranks.all_gather<Index>({&samples, 1}).items;
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const Index first = ends[ranks.rank()] - samples;
  const auto is_own = [&](Index row) { return row >= first && row < first + samples; };
  std::vector<Index> foreign;
  ranks.together([&] {
    if (samples < 0 || weights.indptr.empty() || weights.indptr[0] != 0 ||
        !std::ranges::is_sorted(weights.indptr) || weights.indptr.back() != size_of(weights.data) ||
        weights.indices.size() != weights.data.size()) {
      throw bad_input("the weights are not a matrix of compressed sparse rows");
    }
    std::ranges::copy_if(weights.indices, std::back_inserter(foreign), std::not_fn(is_own));
    std::ranges::sort(foreign);
    foreign.erase(std::unique(foreign.begin(), foreign.end()), foreign.end());
    if (!foreign.empty() && (foreign.front() < 0 || foreign.back() >= ends.back())) {
      throw bad_input(fmt::format("a weight is for none of the {} samples", ends.back()));
    }
    if (samples + size_of(foreign) >= max_slots) throw bad_input("one rank has over 2^31 samples");
  });
  state.samples = samples;
  state.foreign = size_of(foreign);
  state.starts = std::move(weights.indptr);
  state.weights = std::move(weights.data);
  state.columns.resize(weights.indices.size());
  std::ranges::transform(weights.indices, state.columns.begin(), [&](Index row) {
    return is_own(row) ? row - first
                       : samples + (std::ranges::lower_bound(foreign, row) - foreign.begin());
  });
  std::vector<int> owners;
  for (const Index row : foreign)
    owners.push_back(static_cast<int>(std::ranges::upper_bound(ends, row) - ends.begin()));
  state.wanted = state.to_owners.emplace(ranks, owners).forward<Index>(foreign);
  for (Index& row : state.wanted) row -= first;
}

Operator::Operator(Operator&&) noexcept = default;
Operator& Operator::operator=(Operator&&) noexcept = default;
Operator::~Operator() = default;

Index Operator::samples() const { return state_->samples; }
Index Operator::queries() const { return size_of(state_->starts) - 1; }

void Operator::apply(MatrixView values, std::span<double> out) const {
  const State& state = *state_;
  const Index width = state.check(values, samples(), out, queries());
  values = {values.data(), samples(), width};
  Matrix joined;
  if (state.communicator.size() > 1) {
    joined = Matrix(values);
    joined.append(
        state.to_owners->backward(select_rows(values, state.wanted), state.foreign).flat());
    values = joined;
  }
  parallel_ranges(queries(), streaming_grain, [&](Index first, Index last) {
    with_dimension<1, 1>(width, [&]<int Width>() {
      state.multiply(values.data(), Dimension<Width>(width), first, last, out.data());
    });
  });
}

void Operator::apply_transpose(MatrixView loads, std::span<double> out) const {
  const State& state = *state_;
  const Index width = state.check(loads, queries(), out, samples());
  Matrix sums(samples() + state.foreign, width, 0);
  for (Index row = 0; row < queries(); ++row) {
    for (Index k = state.starts[row]; k < state.starts[row + 1]; ++k) {
      for (Index j = 0; j < width; ++j)
        sums(state.columns[k], j) += state.weights[k] * loads(row, j);
    }
  }
  const Buffer<double> arrived =
      state.to_owners->forward(sums.view().slice(samples(), state.foreign).flat(), width);
  for (Index i = 0; i < size_of(state.wanted); ++i) {
    for (Index j = 0; j < width; ++j) sums(state.wanted[i], j) += arrived[i * width + j];
  }
  std::copy_n(sums.data(), out.size(), out.begin());
}

Matrix Operator::apply(MatrixView values) const {
  Matrix out(queries(), state_->communicator.max(values.columns()));
  apply(values, out.flat());
  return out;
}

Matrix Operator::apply_transpose(MatrixView loads) const {
  Matrix out(samples(), state_->communicator.max(loads.columns()));
  apply_transpose(loads, out.flat());
  return out;
}

}  // namespace barynet
