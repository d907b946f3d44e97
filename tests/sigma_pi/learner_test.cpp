#include "barynet/sigma_pi/learner.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <complex>

#include "random_rows.hpp"

namespace barynet::sigma_pi {
namespace {

// A ring and output function, with entries and targets for which every weight exists.
template <class Out>
struct Problem {
  Out out;
  std::vector<double> entries;
  std::vector<double> targets;
};

template <class Check>
void for_each_problem(Check check) {
  const std::vector<double> whole{-3, -1, 1, 2, 5};
  const std::vector<double> real{-1.7, -0.6, 0.8, 1, 1.3};
  check(Problem<Identity<Integers>>{{}, {-1, 1}, {-7, 0, 1, 4}});
  check(Problem<Threshold<Integers>>{{}, whole, {0, 1}});
  check(Problem<Largest<Integers>>{{{}, 3}, whole, {0, 1, 2}});
  check(Problem<Identity<Reals>>{{}, real, {-0.25, 0, 0.1, 1}});
  check(Problem<Threshold<Reals>>{{}, real, {0, 1}});
  check(Problem<Largest<Reals>>{{{}, 3}, real, {0, 1, 2}});
  check(Problem<Identity<PrimeField>>{{PrimeField(2)}, {1}, {0, 1}});
  check(Problem<Identity<PrimeField>>{{PrimeField(2147483647)}, {1, 2, 2147483646}, {0, 1, 99999}});
}

template <class Out>
std::pair<Rows, Examples<double>> draw_examples(const Problem<Out>& problem, Random& random) {
  const auto pick = [&](const auto& list) { return list[random.between(0, size_of(list) - 1)]; };
  const Rows rows = random.distinct_supports(random.between(1, 40), random.between(1, 7),
                                             [&] { return pick(problem.entries); });
  std::vector<double> targets(rows.size());
  for (double& target : targets) target = pick(problem.targets);
  return {rows, {inputs_of(rows, false), targets, {}}};
}

TEST(Learner, AfterStepKTheFirstKExamplesAreRight) {
  for_each_problem([](const auto& problem) {
    for (int seed = 0; seed < 60; ++seed) {
      Random random(seed);
      const auto [rows, examples] = draw_examples(problem, random);
      const Order order = zero_order(examples.inputs);
      const auto whole = learn(examples, order, problem.out);
      ASSERT_EQ(whole.neurons.size(), 1);
      const auto& products = whole.neurons[0].products;

      // Triangular products join the form at the first example that they do not vanish on.
      Network<double> form{{{}}, {0}};
      auto& taken = form.neurons[0].products;
      Rows earlier;
      for (const Block& block : order) {
        const auto& row = rows[block.rows[0]];
        if (taken.size() < products.size() && covers(products[taken.size()].factors, row)) {
          taken.push_back(products[taken.size()]);
          EXPECT_TRUE(is_minimal(taken.back().factors, earlier));
        }
        earlier.push_back(row);
        for (std::size_t k = 0; k < earlier.size(); ++k) {
          ASSERT_NEAR(outputs_by_definition(form, problem.out, earlier[k])[0],
                      examples.targets[order[k].rows[0]], 1e-9);
        }
      }
      EXPECT_EQ(taken.size(), products.size());
    }
  });
}

TEST(Learner, AfterLayerPTheFirstNpExamplesAreRightInChainLayeredAndWindowNetworks) {
  for_each_problem([](const auto& problem) {
    for (int seed = 0; seed < 90; ++seed) {
      Random random(seed);
      const auto [rows, examples] = draw_examples(problem, random);
      const Order order = zero_order(examples.inputs);
      Shape shape;
      if (seed % 3 == 1) shape.width = random.between(2, 4);
      if (seed % 3 == 2) shape.window = random.between(2, 4);
      for (Index n = 1; n <= size_of(rows); ++n) {
        if (n == size_of(rows) || random.between(0, 4) == 0) shape.stops.push_back(n);
      }
      const auto network = learn(examples, order, problem.out, shape);
      ASSERT_EQ(size_of(network.neurons), size_of(shape.stops) * shape.width);
      std::vector<Index> all(network.neurons.size());
      std::iota(all.begin(), all.end(), 0);
      const auto fast = evaluate(network, examples.inputs, problem.out, all);

      for (Index k = 0; k < size_of(order); ++k) {
        const Index row = order[k].rows[0];
        const auto outputs = outputs_by_definition(network, problem.out, rows[row]);
        for (const Index neuron : all) {
          const Index layer = neuron / shape.width;
          ASSERT_EQ(size_of(network.neurons[neuron].sources),
                    std::min(layer, shape.window) * shape.width);
          ASSERT_NEAR(fast[neuron][row], outputs[neuron], 1e-9);
          if (k >= shape.stops[layer]) continue;
          ASSERT_NEAR(outputs[neuron], examples.targets[row], 1e-9);
        }
      }
    }
  });
}

Examples<double> parity_of_eight_bits(bool flags) {
  Rows rows;
  std::vector<double> targets;
  for (unsigned bits = 0; bits < 256; ++bits) {
    auto& row = rows.emplace_back();
    for (unsigned j = 0; j < 8; ++j) row.push_back((bits >> j) & 1U);
    targets.push_back(std::popcount(bits) % 2);
  }
  return {inputs_of(rows, flags), targets, {}};
}

TEST(Learner, FindsParitysKnownPolynomials) {
  const auto examples = parity_of_eight_bits(false);
  const Order order = zero_order(examples.inputs);
  const auto binary = learn(examples, order, Identity<PrimeField>{PrimeField(2)});
  ASSERT_EQ(binary.neurons[0].products.size(), 8);
  for (const auto& product : binary.neurons[0].products) EXPECT_EQ(product.factors.size(), 1);

  const auto integer = learn(examples, order, Identity<Integers>{});
  ASSERT_EQ(integer.neurons[0].products.size(), 255);
  for (const auto& product : integer.neurons[0].products) {
    EXPECT_EQ(product.weight, std::pow(-2.0, size_of(product.factors) - 1));
  }
}

TEST(Learner, LearnsParityInTheChosenOrder) {
  const auto examples = parity_of_eight_bits(true);
  const Order order = chosen_order(examples.inputs.support, examples.targets);
  const auto expect_exact = [&](const auto& out) {
    const auto network = learn(examples, order, out);
    EXPECT_EQ(evaluate(network, examples.inputs, out, network.voters)[0], examples.targets);
  };
  expect_exact(Threshold<Integers>{});
  expect_exact(Largest<Integers>{});
}

void expect_refusal(const Rows& rows, const std::vector<double>& targets, const char* message) {
  const Examples<double> examples{inputs_of(rows, false), targets, {}};
  EXPECT_THAT([&] { (void)learn(examples, zero_order(examples.inputs), Identity<Integers>{}); },
              testing::ThrowsMessage<RowsError>(testing::HasSubstr(message)));
}

TEST(Learner, NamesTheRowThatHasNoWeight) {
  expect_refusal({{2}, {0}}, {3, 0}, "row 1: no weight");
}

TEST(Learner, NamesTheRowThatOverflows) {
  expect_refusal({{0, 0}, {1, 0}, {0x1p40, 1}}, {0, 0x1p20, 1}, "row 3: the arithmetic overflows");
}

TEST(Learner, HandsOverToANewNeuronBeforeWeightsOverflow) {
  // Each row must outvote all earlier products of the other class: weights grow exponentially.
  constexpr Index count = 200;
  Rows rows(count, std::vector<double>(count));
  std::vector<double> labels;
  Order order;
  for (Index k = 0; k < count; ++k) {
    rows[k][k] = 1;
    labels.push_back(static_cast<double>(k % 2));
    for (Index j = 0; j < k; ++j) rows[k][j] = (k - j) % 2 == 1 ? 1 : 0;
    order.push_back({{k}, MultiIndex{factor_of(k)}});
  }
  const Examples<double> examples{inputs_of(rows, true), labels, {}};
  const Largest<Integers> out;
  const auto network = learn(examples, order, out);
  EXPECT_GT(network.neurons.size(), 1);
  EXPECT_EQ(evaluate(network, examples.inputs, out, network.voters)[0], labels);
}

struct ComplexNumbers {
  using Value = std::complex<double>;
  static Value add(Value a, Value b) { return a + b; }
  static Value subtract(Value a, Value b) { return a - b; }
  static Value multiply(Value a, Value b) { return a * b; }
  static std::optional<Value> quotient(Value a, Value b) { return a / b; }
  static bool same(Value a, Value b) { return a == b; }
  static bool close(Value a, Value b) { return std::abs(a - b) < 1e-12; }
};

TEST(Learner, WorksOverARingOfTheCallers) {
  using Value = ComplexNumbers::Value;
  Examples<Value> examples{Inputs<Value>(3), {{1, 1}, {0, 2}, {-3, 0}}, {}};
  examples.inputs.append({{0, 1}, {0, 0}, {1, 1}});
  examples.inputs.append({{0, 0}, {0, 0}, {2, 0}});
  const Identity<ComplexNumbers> out;
  const auto network = learn(examples, zero_order(examples.inputs), out);
  EXPECT_EQ(evaluate(network, examples.inputs, out, network.voters)[0], examples.targets);
}

TEST(PrimeField, RefusesOtherModuli) {
  for (const std::int64_t modulus : {-3L, 1L, 91L, 2147483659L}) {
    EXPECT_THROW(PrimeField{modulus}, Error);
  }
}

}  // namespace
}  // namespace barynet::sigma_pi
