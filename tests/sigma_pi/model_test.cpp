#include "barynet/sigma_pi/model.hpp"

#include <gmock/gmock.h>

#include <map>

#include "random_rows.hpp"

namespace barynet::sigma_pi {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::array layouts{Layout::neuron, Layout::chain, Layout::layered, Layout::window,
                             Layout::committee};

// Rows whose last entry is the target.
struct Sheet {
  std::vector<Column> inputs;
  Column target;
  Rows rows;
  Matrix cells{};

  Samples samples() {
    cells = Matrix(0, size_of(inputs));
    std::vector<double> targets;
    for (const auto& row : rows) {
      cells.append(std::span(row).first(inputs.size()));
      targets.push_back(row.back());
    }
    return {inputs, cells, target, targets};
  }
};

// Categories, codes and reals, with gaps, under a random target.
Sheet mixed_sheet(Random& random, bool labels, bool repeats) {
  Sheet sheet{{{"colour", {"blue", "green", "red"}}, {"code", {}}, {"size", {}}}, {"y", {}}, {}};
  if (labels) sheet.target.categories = {"a", "b", "c"};
  std::set<std::vector<double>> seen;
  for (Index k = random.between(1, 400); k > 0; --k) {
    std::vector row{random.whole(-1, 2), random.whole(-1, 3), random.whole(-1, 300) / 7};
    if (!seen.insert(row).second && !repeats) continue;
    std::ranges::replace_if(
        row, [](double cell) { return cell < 0; }, missing);
    row.push_back(labels ? random.whole(0, 2) : random.whole(-50, 50) / 3);
    sheet.rows.push_back(row);
  }
  return sheet;
}

Options small(Layout layout) {
  Options options;
  options.layout = layout;
  options.members = 3;
  options.products = 5;
  return options;
}

TEST(Model, EveryNetworkFitsDistinctRowsExactly) {
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    Sheet sheet = mixed_sheet(random, seed % 2 == 0, false);
    const Samples samples = sheet.samples();
    const Model model = train(samples, small(layouts.at(seed % 5)));
    EXPECT_THAT(predict(model, samples.cells).values,
                testing::Pointwise(testing::DoubleNear(1e-12), samples.targets));
    Index decided = 0;
    for (const auto& product : model.network.neurons.back().products) decided += product.decides;
    EXPECT_TRUE(seed % 2 != 0 || decided == size_of(sheet.rows));
    check_consistency(model);
    EXPECT_EQ(unflatten(flatten(model.network)), model.network);
  }
}

TEST(Model, DoesNotDependOnRowOrder) {
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    Sheet sheet = mixed_sheet(random, seed % 2 == 0, true);
    Options options = small(layouts.at(seed % 5));
    if (seed % 3 == 0) options.thresholds = random.between(1, 80);
    const Model first = train(sheet.samples(), options);
    random.shuffle(sheet.rows);
    EXPECT_EQ(train(sheet.samples(), options), first) << seed;
  }
}

TEST(Model, LinkedNetworksHaveTheSizesAskedFor) {
  Random random(3);
  Sheet sheet = mixed_sheet(random, true, false);
  Options options = small(Layout::chain);
  for (const auto& neuron : train(sheet.samples(), options).network.neurons) {
    EXPECT_LE(size_of(neuron.products), options.products + 3 * size_of(neuron.sources));
  }
  options.layout = Layout::layered;
  options.length = 4;
  options.width = 2;
  EXPECT_EQ(train(sheet.samples(), options).network.neurons.size(), 8);
}

TEST(Model, EqualRowsTakeTheMajorityOrTheMean) {
  Sheet sheet{{{"x", {}}}, {"y", {"a", "b", "c"}}, {{0, 2}, {0, 0}, {0, 2}, {1, 1}, {1, missing}}};
  const Trainer trainer(sheet.samples(), {});
  EXPECT_THAT(trainer.census().overruled, ElementsAre(1));
  EXPECT_EQ(trainer.census().without_target, 1);
  const Model classifier = train(sheet.samples());
  EXPECT_THAT(predict(classifier, sheet.cells).values, ElementsAre(2, 2, 2, 1, 1));
  sheet.target.categories.clear();
  const Model regression = train(sheet.samples());
  EXPECT_NEAR(predict(regression, sheet.cells).values[0], 4.0 / 3, 1e-15);
}

TEST(Model, ReadsInTheUsersWordsAndHandlesUnseenCategories) {
  Sheet sheet{{{"odor", {"almond", "foul", "none"}}, {"size", {"narrow", "wide"}}},
              {"class", {"edible", "poisonous"}},
              {{2, 1, 0}, {2, 1, 0}, {2, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 0, 1}, {0, 1, 1}}};
  const Model model = train(sheet.samples(), small(Layout::neuron));
  EXPECT_THAT(describe(model, 1), HasSubstr("2  odor = none AND size ≠ narrow → edible"));
  EXPECT_THAT(describe(model, 1), HasSubstr("5  always → poisonous"));
  const std::vector<double> queries{unseen_category, 1, 2, missing, 2, 1};
  const Answers answers = predict(model, MatrixView(queries, 2));
  EXPECT_THAT(answers.values, ElementsAre(1, 0, 0));
  EXPECT_THAT(answers.status, ElementsAre(Status::outside, Status::outside, Status::inside));
}

TEST(Model, TellsSmallTargetsApartBesideLargeOnes) {
  Sheet sheet{{{"x", {}}}, {"y", {}}, {{0, 0}, {1, 1e-9}, {2, 2e-9}, {3, 1e9}, {4, 0.5}}};
  const Samples samples = sheet.samples();
  EXPECT_THAT(predict(train(samples), samples.cells).values,
              testing::Pointwise(testing::DoubleNear(1e-15), samples.targets));
}

TEST(Model, FindsAThresholdInsideABin) {
  Random random(1);
  Sheet sheet{{{"x", {}}, {"junk", {}}}, {"y", {"high", "low"}}, {}};
  for (int x = 0; x < 5000; ++x) {
    sheet.rows.push_back({1.0 * x, random.whole(0, 9999), x > 1234 ? 0.0 : 1.0});
  }
  const Model model = train(sheet.samples(), small(Layout::neuron));
  EXPECT_EQ(model.network.neurons[0].products.size(), 2);
  EXPECT_THAT(describe(model, 1), HasSubstr(" 1234.5 →"));
}

TEST(Model, RawNumbersRecoverAPolynomialAndRefuseAQueryThatOverflows) {
  // y = 5 + 2a − 3ab
  Sheet sheet{{{"a", {}}, {"b", {}}}, {"y", {}}, {{2, 3, -9}, {0, 7, 5}, {4, 0, 13}, {0, 0, 5}}};
  Options options;
  options.raw_numbers = true;
  options.ring = RingKind::integers;
  const Model model = train(sheet.samples(), options);
  EXPECT_THAT(describe(model, 1), HasSubstr("-3 × "));
  const std::vector<double> queries{10, 100, 1e9, 1e9};
  EXPECT_THAT(predict(model, MatrixView(queries, 2).slice(0, 1)).values, ElementsAre(-2975));
  EXPECT_THAT([&] { (void)predict(model, MatrixView(queries, 2)); },
              testing::ThrowsMessage<RowsError>(HasSubstr("row 2: the arithmetic overflows")));
  sheet.rows.push_back({0, 8, 6});
  EXPECT_THAT([&] { (void)train(sheet.samples(), options); },
              testing::ThrowsMessage<RowsError>(HasSubstr("rows 2 and 5: their zeros")));
}

TEST(Model, DamagedTablesAreRefusedOrStillSafeToUse) {
  Random random(5);
  Sheet sheet = mixed_sheet(random, true, false);
  Model model = train(sheet.samples(), small(Layout::window));
  const FlatNetwork whole = flatten(model.network);
  int refused = 0;
  for (int trial = 0; trial < 200; ++trial) {
    FlatNetwork flat = whole;
    const std::array tables{&flat.neurons, &flat.sources, &flat.products, &flat.factors};
    auto& table = *tables.at(trial % 4);
    table[random.between(0, size_of(table) - 1)] = random.between(-5, 1000);
    try {
      model.network = unflatten(flat);
      check_consistency(model);
      EXPECT_EQ(predict(model, sheet.cells).values.size(), sheet.rows.size());
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(Folds, ShareEachClassEvenlyWhateverTheRowOrder) {
  Random random(2);
  Sheet sheet = mixed_sheet(random, true, false);
  const auto contents = [&] {
    const auto folds = stratified_folds(sheet.samples(), 5);
    std::map<double, std::array<Index, 5>> counts;
    std::multiset<std::tuple<Index, std::string>> members;
    for (Index row = 0; row < size_of(folds); ++row) {
      ++counts[sheet.rows[row].back()].at(folds[row]);
      members.emplace(folds[row], testing::PrintToString(sheet.rows[row]));
    }
    for (const auto& [label, sizes] : counts) {
      EXPECT_LE(std::ranges::max(sizes) - std::ranges::min(sizes), 1);
    }
    return members;
  };
  const auto first = contents();
  random.shuffle(sheet.rows);
  EXPECT_EQ(contents(), first);
}

}  // namespace
}  // namespace barynet::sigma_pi
