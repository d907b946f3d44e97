#include "options/deck.hpp"

#include <gtest/gtest.h>

#include "barynet/core/error.hpp"
#include "support/fuzz.hpp"

namespace barynet {
namespace {

TEST(Deck, FormsOfALineMeanTheSame) {
  for (const char* text : {
           "sample-weights = a b,c#1",
           "\xef\xbb\xbfsample-weights=a b,c#1\r\n",
           "; remark\r  Sample_Weights\u00a0=\ta b,c#1  # remark\r",
           "[Model]\n--sample-weights a b,c#1 ; remark\n",
           "sample-weights: \"a b,c#1\" # remark",
           "sample-weights = 'a b', 'c#1'",
       }) {
    const auto entries = parse_deck(text, "d.ini");
    ASSERT_EQ(entries.size(), 1) << text;
    EXPECT_EQ(entries[0].key, "sample-weights") << text;
    EXPECT_EQ(entries[0].value, "a b,c#1") << text;
  }
}

TEST(Deck, DamagedDecksAreReadOrRefusedAndValuesSurviveRewriting) {
  const std::vector<std::string> pieces = {"\"", "'", "=", " #", ";", "[",     "]",
                                           "\r", "-", ",", ":",  " ", "\u00a0"};
  for (int seed = 0; seed < fuzz_cases(5000); ++seed) {
    std::mt19937_64 random(seed);
    const std::string text =
        mutated("[predict]\ninputs = \"a\", \"b\"\n-tao_monitor\ngrid = 4x3 # c\n", pieces, random);
    try {
      for (const DeckEntry& entry : parse_deck(text, "d.ini")) {
        const std::string& value = entry.value;
        if (value.find('"') != std::string::npos && value.find('\'') != std::string::npos) continue;
        EXPECT_EQ(parse_deck(deck_line("key", value), "d.ini").at(0).value, value) << text;
      }
    } catch (const Error& error) {
      EXPECT_EQ(error.fault(), Fault::bad_input);
    }
  }
}

}  // namespace
}  // namespace barynet
