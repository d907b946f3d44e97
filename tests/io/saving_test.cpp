#include "barynet/io/saving.hpp"

#include <cmath>
#include <random>

#include "barynet/io/categories.hpp"
#include "barynet/io/named_options.hpp"
#include "barynet/network/model.hpp"
#include "barynet/study/sigma_pi.hpp"
#include "scratch.hpp"

namespace barynet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(NamedOptions, SetTheirMembersAndReadBackExactly) {
  ModelOptions options;
  for (const auto& [name, text] : {std::pair{"basis", "Patch"},
                                   {"outside", "nan"},
                                   {"scale", "0.1, 3e-7"},
                                   {"layers", "1e6"},
                                   {"channels", "12"},
                                   {"copy_limit", "2"}}) {
    set_option(options, name, text);
  }
  options.time = 1.0 / 3;
  ModelOptions copy;
  for (const auto& option : model_option_table()) {
    if (const auto text = option.write(options); !text.empty()) set_option(copy, option.name, text);
  }
  EXPECT_EQ(copy.basis, Basis::patch);
  EXPECT_EQ(copy.outside, Outside::nan);
  EXPECT_THAT(copy.scale.multipliers, ElementsAre(0.1, 3e-7));
  EXPECT_EQ(copy.layers, 1'000'000);
  EXPECT_EQ(copy.channels, 12);
  EXPECT_EQ(copy.copy_limit, 2 << 20);
  EXPECT_EQ(copy.time, 1.0 / 3);

  sigma_pi::Options network;
  set_option(network, "network", "chain");
  set_option(network, "ring", "7");
  EXPECT_EQ(network.layout, sigma_pi::Layout::chain);
  EXPECT_EQ(network.prime, 7);
  EXPECT_EQ(option_text(network, "ring"), "7");
}

TEST(NamedOptions, AreRefusedByName) {
  ModelOptions options;
  EXPECT_THAT(refusal([&] { set_option(options, "degre", "2"); }), HasSubstr("mean `degree`?"));
  EXPECT_EQ(refusal([&] { set_option(options, "degree", "two"); }),
            "`degree`: \"two\" is not a whole number");
  EXPECT_THAT(refusal([&] { set_option(options, "scale", ""); }), HasSubstr("auto, none"));
}

class Saving : public ScratchTest {
 protected:
  /// The targets are 1 + 2x − 3y, and 5y with some missing. The last row has no values.
  [[nodiscard]] Samples planes() const {
    std::mt19937_64 random(world.rank());
    std::uniform_real_distribution<double> uniform(-1, 2);
    Samples samples{Matrix(0, 2), Matrix(0, 2)};
    for (int i = 0; i < rows; ++i) {
      const double x = uniform(random);
      const double y = uniform(random);
      samples.points.append(std::array{x, y});
      samples.values.append(std::array{1 + 2 * x - 3 * y, i % 5 == 4 ? missing : 5 * y});
    }
    samples.values(rows - 1, 0) = missing;
    return samples;
  }

  static constexpr int rows = 60;
};

TEST_F(Saving, KeepsTheSurfaceItsOptionsAndItsNames) {
  const Model model(world, planes(), {.degree = 2, .outside = Outside::nan, .scale = {}});
  save_model(world, path("m.h5"), model.trained(), {{"x", "y"}, {"a", "b"}});
  for (const Ranks& ranks : {Ranks(world), Ranks()}) {
    LoadedModel loaded = load_model(ranks, path("m.h5"));
    EXPECT_THAT(loaded.inputs, ElementsAre("x", "y"));
    EXPECT_THAT(loaded.targets, ElementsAre("a", "b"));
    EXPECT_EQ(loaded.trained.options.degree, 2);
    EXPECT_EQ(loaded.trained.rows, rows * world.size());
    const std::array queries{0.25, 0.5, 9.0, 9.0};
    const Matrix values = Model(ranks, std::move(loaded.trained)).predict({queries, 2}).values;
    EXPECT_NEAR(values(0, 0), 0, 1e-10);
    EXPECT_NEAR(values(0, 1), 2.5, 1e-10);
    EXPECT_TRUE(std::isnan(values(1, 0)));
  }
}

TEST_F(Saving, RefusesBadNamesAndKeepsAForeignFile) {
  const Trained trained = train(world, planes());
  const auto saving = [&](const std::string& file, const SaveOptions& options) {
    return refusal([&] { save_model(world, file, trained, options); });
  };
  EXPECT_THAT(saving(path("m.h5"), {{"x"}}), HasSubstr("2 inputs, but 1 name"));
  EXPECT_THAT(saving(path("m.h5"), {{"x", "x"}}), HasSubstr("a name of its own"));
  EXPECT_THAT(saving(save("mine.h5", "mine"), {}), HasSubstr("`overwrite`"));
  EXPECT_EQ(saving(path("mine.h5"), {.overwrite = true}), "no error");
  EXPECT_THAT(refusal([&] { std::ignore = load_sigma_pi_models(world, path("mine.h5")); }),
              HasSubstr("holds a simplex model"));
}

TEST_F(Saving, AModelThatOneRankBuiltWronglyIsRefusedOnAll) {
  const auto expect = [&](const char* phrase, const std::function<void(Trained&)>& spoil) {
    // Above degree 1, each target keeps its own rows.
    Trained trained = train(world, planes(), {.degree = 2});
    if (world.rank() == world.size() - 1) spoil(trained);
    EXPECT_THAT(refusal([&] { save_model(world, path("m.h5"), trained); }), HasSubstr(phrase));
    EXPECT_THAT(refusal([&] { Model(world, trained); }), HasSubstr(phrase));
  };
  expect("a box", [](Trained& t) { t = {}; });
  expect("`scale`", [](Trained& t) { t.options.scale.multipliers.pop_back(); });
  expect("each target once", [](Trained& t) { t.groups[1].targets = {7}; });
  expect("a row of values", [](Trained& t) { t.groups[0].samples.values.resize_rows(3); });
  expect("finite points", [](Trained& t) { t.groups[0].samples.points(2, 1) = missing; });
  expect("row numbers", [](Trained& t) { t.groups[1].rows.listed[0] = -1; });
  if (world.size() > 1) expect("every rank", [](Trained& t) { t.options.degree = 3; });
}

TEST_F(Saving, ABadViewOnOneRankIsRefusedOnAll) {
  const Samples samples = planes();
  const auto on_rank_0 = [&](MatrixView bad) { return world.rank() == 0 ? bad : samples.points; };
  EXPECT_THAT(refusal([&] {
                Model(world, on_rank_0({nullptr, rows, 2}), samples.values);
              }),
              HasSubstr("points are a null pointer"));
  const Model model(world, samples);
  const auto predicting = [&](MatrixView bad) {
    return refusal([&] { std::ignore = model.predict(on_rank_0(bad)); });
  };
  EXPECT_THAT(predicting({samples.points.data(), -1, 2}), HasSubstr("-1 rows"));
  EXPECT_THAT(predicting({samples.points.flat().first(5), 2}), HasSubstr("5 numbers"));
}

TEST_F(Saving, AClassifierIsEncodedValidatedAndSaved) {
  std::vector<std::string> colours;
  std::vector<std::string> verdicts;
  for (int i = 0; i < 30; ++i) {
    colours.emplace_back(std::array{"red", "green", "blue"}[i % 3]);
    verdicts.emplace_back(i % 3 == 1 ? "go" : "stop");
  }
  colours[0] = "Red";
  const auto input = sigma_pi::encode_categories(colours);
  const auto target = sigma_pi::encode_categories(verdicts);
  EXPECT_THAT(input.categories, ElementsAre("blue", "green", "red"));
  const std::vector<sigma_pi::Column> inputs{{"colour", input.categories}};
  const sigma_pi::Samples samples{
      inputs, {input.codes, 1}, {"verdict", target.categories}, target.codes};
  EXPECT_EQ(sigma_pi::cross_validate(world, samples, {}).values, target.codes);

  const std::vector models{sigma_pi::train(samples)};
  save_sigma_pi_models(world, path("m.h5"), models);
  EXPECT_EQ(load_sigma_pi_models(world, path("m.h5")), models);
}

}  // namespace
}  // namespace barynet
