// Splits a header whose blanks are not those of its rows.

#include <algorithm>

#include "dialect.hpp"

namespace barynet {
namespace {

// Ways to read a typed line as names: at its tabs, at its wide gaps, or at every blank that no
// bracketed unit follows.
std::vector<std::vector<std::string>> readings_at_blanks(const std::string& text) {
  std::string at_gaps = text;
  std::string at_words = text;
  for (std::size_t i = 0; i + 1 < text.size(); ++i) {
    if (text[i] != ' ') continue;
    if (text[i + 1] == ' ') at_gaps[i] = '\t';
    if (text[i + 1] != '(' && text[i + 1] != '[') at_words[i] = '\t';
  }
  std::vector<std::vector<std::string>> readings;
  for (const auto& [line, separator] :
       {std::pair{text, '\t'}, {text, blanks}, {at_gaps, '\t'}, {at_words, '\t'}}) {
    CellSplitter splitter(separator);
    if (!splitter.split(line)) continue;
    std::erase(readings.emplace_back(splitter.cells().begin(), splitter.cells().end()), "");
  }
  return readings;
}

}  // namespace

void fit_at_blanks(const Head& head, Index width, HeadRecord& line) {
  if (size_of(line.cells) == head.cell_count) return;
  for (std::vector<std::string>& cells : readings_at_blanks(line.text)) {
    if (size_of(cells) != width) continue;
    cells.resize(head.cell_count);
    line.cells = std::move(cells);
    line.kinds.clear();
    std::ranges::transform(line.cells, std::back_inserter(line.kinds), classify_cell);
    line.well_quoted = true;
    return;
  }
}

}  // namespace barynet
