#pragma once

#include <span>
#include <utility>
#include <vector>

#include "barynet/sigma_pi/bits.hpp"
#include "barynet/sigma_pi/outputs.hpp"
#include "barynet/sigma_pi/rows_error.hpp"

namespace barynet::sigma_pi {

/// What a neuron sees, column by column. A flag is 0 or 1, and its complement is a factor too.
template <class Value>
struct Inputs {
  BitTable support;                        ///< Set where a column is not zero
  std::vector<std::vector<Value>> values;  ///< One list a column, empty for a flag

  explicit Inputs(Index rows = 0) : support(rows, 0) {}
  explicit Inputs(BitTable flags) : support(std::move(flags)), values(support.columns()) {}

  [[nodiscard]] Index rows() const { return support.rows(); }
  [[nodiscard]] Index columns() const { return support.columns(); }
  [[nodiscard]] bool is_flag(Index column) const { return values[column].empty(); }

  void resize_columns(Index columns) {
    support.resize_columns(columns);
    values.resize(columns);
  }
  /// Fills a column that is still clear.
  void assign(Index column, std::vector<Value> numbers, bool flag = false) {
    for (Index row = 0; row < rows(); ++row) {
      if (numbers[row] != Value{}) flip_bit(support.column(column), row);
    }
    if (!flag) values[column] = std::move(numbers);
  }
  void append(std::vector<Value> numbers, bool flag = false) {
    resize_columns(columns() + 1);
    assign(columns() - 1, std::move(numbers), flag);
  }
};

template <class Value>
struct Product {
  MultiIndex factors;  ///< None for the constant θ
  Value weight{};
  Index sum = 0;      ///< Which of the neuron's sums it adds to
  Index decides = 0;  ///< Training rows at which it has the last word

  bool operator==(const Product&) const = default;
};

/// Its columns are the network's inputs, then the signals of each source in turn.
template <class Value>
struct Neuron {
  std::vector<Index> sources;  ///< Earlier neurons whose outputs it sees
  std::vector<Product<Value>> products;

  bool operator==(const Neuron&) const = default;
};

template <class Value>
struct Network {
  std::vector<Neuron<Value>> neurons;
  std::vector<Index> voters;  ///< The neurons that give the answer

  /// Adds another network's neurons and voters beside this one's.
  void join(Network other) {
    const Index offset = size_of(neurons);
    for (const Index voter : other.voters) voters.push_back(voter + offset);
    for (auto& neuron : other.neurons) {
      for (Index& source : neuron.sources) source += offset;
      neurons.push_back(std::move(neuron));
    }
  }
  bool operator==(const Network&) const = default;
};

/// One neuron's sums at every row, built up a product at a time.
template <Output Out>
class Sums {
 public:
  using Value = typename Out::Value;

  Sums(const Inputs<Value>& inputs, const Out& out)
      : inputs_(&inputs), out_(&out), sums_(inputs.rows() * out.sums()) {}

  [[nodiscard]] std::span<const Value> at(Index row) const {
    return std::span(sums_).subspan(row * out_->sums(), out_->sums());
  }

  /// The value of a product at a row where none of its factors is zero.
  [[nodiscard]] Value product_at(const MultiIndex& factors, Index row) const {
    Value value{1};
    for (const Factor factor : factors) {
      const auto& column = inputs_->values[column_of(factor)];
      if (!column.empty()) value = out_->ring.multiply(value, column[row]);
    }
    return value;
  }

  /// Returns the rows at which the product is not zero.
  std::span<const Index> add(const Product<Value>& product) {
    inputs_->support.rows_where(product.factors, rows_);
    const bool flags_only = std::ranges::all_of(
        product.factors, [&](Factor factor) { return inputs_->is_flag(column_of(factor)); });
    for (const Index row : rows_) {
      Value& sum = sums_[row * out_->sums() + product.sum];
      try {
        sum = out_->ring.add(sum, flags_only ? product.weight
                                             : out_->ring.multiply(product_at(product.factors, row),
                                                                   product.weight));
      } catch (const Overflow& overflow) {
        throw RowsError({row}, overflow.what());
      }
    }
    return rows_;
  }

  [[nodiscard]] std::vector<Value> outputs() const {
    std::vector<Value> outputs(inputs_->rows());
    for (Index row = 0; row < size_of(outputs); ++row) outputs[row] = (*out_)(at(row));
    return outputs;
  }

 private:
  const Inputs<Value>* inputs_;
  const Out* out_;
  std::vector<Value> sums_;
  std::vector<Index> rows_;
};

/// Appends the columns through which a later neuron sees these outputs.
template <Output Out, class Value = typename Out::Value>
void append_signals(Inputs<Value>& inputs, const std::vector<Value>& outputs, const Out& out) {
  for (Index k = 0; k < out.sums(); ++k) {
    std::vector<Value> signals(outputs.size());
    std::ranges::transform(outputs, signals.begin(), [&](Value u) { return out.signal(u, k); });
    inputs.append(std::move(signals), Out::signals_are_flags);
  }
}

/// The output of each of the `wanted` neurons at every row. A neuron may be wanted only once.
template <Output Out, class Value = typename Out::Value>
std::vector<std::vector<Value>> evaluate(const Network<Value>& network, Inputs<Value> inputs,
                                         const Out& out, std::span<const Index> wanted) {
  std::vector<Index> readers(network.neurons.size());
  for (const Index neuron : wanted) ++readers[neuron];
  for (const auto& neuron : network.neurons) {
    for (const Index source : neuron.sources) ++readers[source];
  }
  const Index own_columns = inputs.columns();
  std::vector<std::vector<Value>> outputs;
  for (const auto& neuron : network.neurons) {
    inputs.resize_columns(own_columns);
    for (const Index source : neuron.sources) {
      append_signals(inputs, outputs[source], out);
      if (--readers[source] == 0) outputs[source] = std::vector<Value>();
    }
    Sums sums(inputs, out);
    for (const auto& product : neuron.products) sums.add(product);
    outputs.push_back(sums.outputs());
  }
  std::vector<std::vector<Value>> answers;
  for (const Index neuron : wanted) answers.push_back(std::move(outputs[neuron]));
  return answers;
}

}  // namespace barynet::sigma_pi
