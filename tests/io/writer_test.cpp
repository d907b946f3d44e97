#include <array>

#include "barynet/io/result_writer.hpp"
#include "scratch.hpp"

namespace barynet {
namespace {

using testing::ElementsAre;
using WriterTest = ScratchTest;

TEST_F(WriterTest, UnevenBatchesReadBackExactlyAndInOrder) {
  constexpr Index rows = 30'000;
  Matrix all(rows, 2);
  for (Index k = 0; k < 2 * rows; ++k) all.flat()[k] = std::ldexp(0.1 * k, k % 2000 - 1070);
  for (const char* name : {"t.csv", "t.h5"}) {
    TableWriter writer(world, {path(name), false, {}}, "samples", rows,
                       {{"/points", {"a", "b"}, {2}}});
    Index done = 0;
    for (const Index batch : {Index{1}, Index{0}, rows - 1}) {
      const Share share = even_share(batch, world.rank(), world.size());
      writer.append(share.count,
                    std::array{FieldRows{all.view().slice(done + share.first, share.count)}});
      done += batch;
    }
    EXPECT_FALSE(std::filesystem::exists(path(name)));
    writer.commit({});
    const auto table = open_table(world, path(name));
    EXPECT_THAT(column_names(*table), ElementsAre("a", "b"));
    EXPECT_TRUE(std::ranges::equal(all_numbers(*table), all.flat()));
  }
}

TEST_F(WriterTest, TextStaysText) {
  TextCells cells(2);
  for (const char* cell : {"#1", "-3", "@cmd", "a,\"b\""}) cells.push_back(cell);
  TableWriter writer(world, {path("t.csv"), false, {}}, "samples", 2,
                     {{.columns = {"=1+1", "<a>&"}}});
  writer.append(world.rank() == 0 ? 2 : 0, std::array{FieldRows{&cells}});
  writer.commit({});
  std::ifstream file(path("t.csv"));
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(file), {}),
            "'=1+1,<a>&\n\"#1\",-3\n'@cmd,\"a,\"\"b\"\"\"\n");
}

TEST_F(WriterTest, AnOutputThatIsNotCommittedLeavesNothing) {
  {
    const Output output(world, {path("deck.ini"), false, {}}, "deck");
    output.write_text("degree = 2\n");
  }
  world.barrier();
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(WriterTest, AFileSavedDuringTheRunIsKept) {
  Output output(world, {path("deck.ini"), false, {}}, "deck");
  output.write_text("ours");
  save("deck.ini", "the user's");
  EXPECT_THAT(refusal([&] { output.commit(); }), testing::HasSubstr("`overwrite`"));
  EXPECT_EQ(std::filesystem::file_size(path("deck.ini")), 10);
}

// The file is sparse, so it takes no room.
TEST_F(WriterTest, RowsPastTwoToThe32AreWrittenAndRead) {
  constexpr Index far = (Index{1} << 32) + 5;
  const Rows own{far + world.rank(), 1};
  const auto written = static_cast<std::uint8_t>(world.rank() + 1);
  Hdf5File file = Hdf5File::create(world, path("t.h5"), "t.h5");
  file.create_dataset("/points", ElementType::byte(), {far + world.size()})
      .write(own, ElementType::byte(), &written);
  file.close();
  world.barrier();
  const auto table = open_table(world, path("t.h5"));
  EXPECT_EQ(table->count_rows(std::vector<Index>{0}), far + world.size());
  EXPECT_EQ(table->read_numbers(std::vector<Index>{0}, own)(0, 0), written);
}

TEST_F(WriterTest, TargetsThatDifferInMissingRowsGetWeightsOfTheirOwn) {
  const Index ranks = world.size();
  ResultLayout layout{2 * ranks, 9, {"x"}, {"a", "b", "c"}, {}, {.weights = true}};
  ResultWriter writer(world, {path("r.h5"), false, {}}, layout);
  const Prediction prediction{Matrix(1, 3, 0),
                              Buffer<Status>(1, Status::inside),
                              Buffer<double>(1, 0),
                              {},
                              {},
                              {{{0, 2}, {0, 2}, {7, 8}, {0.25, 0.75}},
                               {{1}, {0, 1}, Buffer<Index>(1, world.rank()), {1.0}}}};
  writer.append({{}, {}, TextCells()}, prediction);
  writer.append({{}, {}, TextCells()}, prediction);
  writer.commit({});

  const Hdf5File file = Hdf5File::open(path("r.h5"));
  const auto read = [&](const std::string& name) {
    const Hdf5Dataset dataset = file.dataset(name).value();
    std::vector<double> numbers(dataset.rows());
    dataset.read({0, dataset.rows()}, ElementType::real(), numbers.data());
    return numbers;
  };
  for (Index i = 0; i < 2 * ranks; ++i) {
    EXPECT_EQ(read("/weights/1/indptr").at(i + 1), 2 * (i + 1));
    EXPECT_EQ(read("/weights/3/data").at(2 * i + 1), 0.75);
    EXPECT_EQ(read("/weights/2/indices").at(i), i % ranks);
  }
  EXPECT_THAT(file.integer_attribute("/weights/3", "shape"), ElementsAre(2 * ranks, 9));
}

}  // namespace
}  // namespace barynet
