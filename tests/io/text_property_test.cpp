#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "scratch.hpp"
#include "support/fuzz.hpp"

namespace barynet {
namespace {

using TextPropertyTest = ScratchTest;

struct RandomTable {
  std::string text;
  std::vector<double> numbers;
  Index columns = 0;
};

RandomTable random_table(std::mt19937_64& random, Index most_rows) {
  const auto one_in = [&](unsigned n) { return random() % n == 0; };
  const auto pick = [&](std::vector<std::string> all) { return all[random() % all.size()]; };
  const std::string separator = pick({",", ";", "\t", " ", ", ", "   "});
  const std::string line_end = pick({"\n", "\r\n", "\r"});
  const bool decimal_comma = separator == ";" && one_in(2);
  const bool header = !one_in(3);
  const bool notes = header && separator[0] != ' ' && one_in(2);
  const std::string trailing = one_in(4) ? separator : "";
  const std::string quote = one_in(4) ? "\"" : "";

  RandomTable table{pick({"", "\xef\xbb\xbf"}) + pick({"", "", "# remark\n", "Title\n\n"}), {}};
  table.columns = 2 + static_cast<Index>(random() % 4);
  const auto add_row = [&](std::vector<std::string> cells, const std::string& note) {
    for (std::string& cell : cells) cell = fmt::format("{0}{1}{0}", quote, cell);
    if (notes) cells.push_back(note);
    table.text += fmt::format("{}{}{}", fmt::join(cells, separator), trailing, line_end);
  };
  std::vector<std::string> cells(table.columns);
  for (Index j = 0; j < table.columns; ++j) cells[j] = fmt::format("c{}", j);
  if (header) add_row(cells, "note");
  for (auto rows = 1 + random() % most_rows; rows > 0; --rows) {
    for (std::string& cell : cells) {
      const double any = std::bit_cast<double>(random());
      const double x = one_in(4) && std::isfinite(any) ? any : std::normal_distribution()(random);
      table.numbers.push_back(x);
      cell = fmt::to_string(x);
      if (decimal_comma) std::ranges::replace(cell, '.', ',');
    }
    add_row(cells, pick({"plain", "5\" pipe", "\"a \"\"b\"\"\"", "\"x\n1,2;3\n\n4\t5\r\ny\""}));
    if (one_in(10)) table.text += pick({"", "  ", "# aside"}) + line_end;
  }
  return table;
}

TEST_F(TextPropertyTest, EveryDialectReadsBackExactlyFromAnyRow) {
  for (int seed = 0; seed < fuzz_cases(120); ++seed) {
    std::mt19937_64 random(seed);
    const RandomTable written = random_table(random, seed % 30 == 0 ? 9000 : 40);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, written.text.substr(0, 400)));
    const auto table = table_of(written.text);
    ASSERT_EQ(all_numbers(*table), written.numbers);

    const Index total = table->count_rows({});
    const auto first = static_cast<Index>(random() % total);
    const auto stride = static_cast<Index>(1 + random() % 50);
    const Matrix picked = table->read_numbers(
        std::vector<Index>{1}, {first, (total - first + stride - 1) / stride, stride});
    for (Index i = 0; i < picked.rows(); ++i) {
      EXPECT_EQ(picked(i, 0), written.numbers[(first + i * stride) * written.columns + 1]);
    }
  }
}

TEST_F(TextPropertyTest, DamagedTablesGiveOneRanksResultOrBadInput) {
  const std::vector<std::string> pieces = {"\"", ",", ";",  "\t",  " ",     "\n",     "\r",
                                           "#",  ".", "NA", "abc", "\"\"",  "\u00a0", "\n\n",
                                           "e",  "-", "|",  "[m]", "sep=;", "0,1,2\n"};
  const Communicator alone(MPI_COMM_SELF);
  for (int seed = 0; seed < fuzz_cases(400); ++seed) {
    std::mt19937_64 random(seed);
    std::string text = mutated(random_table(random, 6).text, pieces, random);
    if (const auto note = text.rfind("plain"); note != std::string::npos) {
      text.replace(note, 5, seed % 2 == 0 ? "Total" : "Mean");
    }
    const std::string file = save("t.csv", text);
    const auto outcome = [&](const Communicator& ranks) {
      std::string cells;
      const std::string message = refusal([&] {
        const auto table = open_table(ranks, file);
        std::vector<Index> columns(table->columns().size());
        std::iota(columns.begin(), columns.end(), 0);
        const TextCells read = table->read_text(columns, {0, table->count_rows(columns)});
        for (Index i = 0; i < read.rows(); ++i) cells += read(i, read.columns() - 1);
        static_cast<void>(read_share(ranks, *table, {columns}));
      });
      return std::pair(message, cells);
    };
    const auto expected = outcome(alone);
    EXPECT_TRUE(expected.first == "no error" || expected.first.starts_with(file)) << expected.first;
    EXPECT_EQ(outcome(world), expected) << "seed " << seed << ": " << text;
  }
}

}  // namespace
}  // namespace barynet
