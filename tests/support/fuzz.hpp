#pragma once

#include <cstdlib>
#include <random>
#include <string>
#include <vector>

namespace barynet {

/// BARYNET_FUZZ_SCALE multiplies a property test's cases, for a longer run.
inline int fuzz_cases(int usual) {
  const char* scale = std::getenv("BARYNET_FUZZ_SCALE");
  return scale == nullptr ? usual : usual * std::atoi(scale);
}

/// Inserts some of `pieces`, and removes and changes some bytes.
inline std::string mutated(std::string text, const std::vector<std::string>& pieces,
                           std::mt19937_64& random) {
  for (auto edits = 1 + random() % 6; edits > 0; --edits) {
    const std::size_t at = random() % (text.size() + 1);
    const auto edit = random() % 8;
    if (edit < 5) text.insert(at, pieces[random() % pieces.size()]);
    if (edit == 5) text.erase(at, random() % 12);
    if (edit == 6) text.insert(at, 1, static_cast<char>(random()));
    if (edit == 7 && random() % 4 == 0) text.resize(at);
  }
  return text;
}

}  // namespace barynet
