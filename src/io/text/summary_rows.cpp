#include "summary_rows.hpp"

#include <algorithm>
#include <cmath>

#include "barynet/io/text.hpp"
#include "column_lists.hpp"

namespace barynet {
namespace {

constexpr Index most_summary_rows = 4;
constexpr Index least_summed_rows = 2;

enum class Summary { none, sum, mean };

Summary labelled_summary(const TextCells& labels, Index row) {
  for (Index j = 0; j < labels.columns(); ++j) {
    std::string label = lowercase(labels(row, j));
    label.erase(label.find_last_not_of(" :.") + 1);
    const auto is = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::find(words, label) != words.end();
    };
    if (is({"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"}))
      return Summary::sum;
    if (is({"mean", "average", "avg"})) return Summary::mean;
  }
  return Summary::none;
}

struct ColumnSums {
  std::vector<double> sums;
  std::vector<Index> counts;
};

ColumnSums sum_columns(const Communicator& world, const Table& table, const ColumnList& columns,
                       Index rows) {
  const Index width = size_of(columns);
  ColumnSums totals{std::vector<double>(width), std::vector<Index>(width)};
  const Share own = even_share(rows, world.rank(), world.size());
  const Index step = 1 + (Index{1} << 17) / width;
  world.together([&] {
    for (Index done = 0; done < own.count; done += step) {
      const Matrix block =
          numbers_or_nan(table, columns, {own.first + done, std::min(step, own.count - done)});
      for (Index k = 0; const double x : block.flat()) {
        const Index j = k++ % width;
        if (std::isnan(x)) continue;
        totals.sums[j] += x;
        ++totals.counts[j];
      }
    }
  });
  world.sum_each(totals.sums);
  world.sum_each(totals.counts);
  return totals;
}

// One column's sum is proof enough. A row of data is often near the mean in some columns.
bool summarises(Summary summary, std::span<const double> row, const ColumnSums& above) {
  Index filled = 0;
  Index agreeing = 0;
  for (Index j = 0; j < size_of(row); ++j) {
    if (std::isnan(row[j]) || row[j] == 0) continue;
    const double divisor = summary == Summary::mean ? static_cast<double>(above.counts[j]) : 1;
    ++filled;
    agreeing +=
        std::abs(above.sums[j] / divisor / row[j] - 1) < 0.01 ? 1 : 0;  // It may be rounded.
  }
  return agreeing > 0 && (summary == Summary::sum || agreeing == filled);
}

}  // namespace

Index count_summary_rows(const Communicator& world, const Table& table) {
  ColumnList numeric;
  ColumnList others;
  for (Index j = 0; j < size_of(table.columns()); ++j) {
    (table.columns()[j].kind == Column::Kind::number ? numeric : others).push_back(j);
  }
  const Index rows = table.count_rows(numeric);
  const Index count = std::min(most_summary_rows, rows - least_summed_rows);
  if (numeric.empty() || others.empty() || count <= 0) return 0;
  const Rows tail{rows - count, count};
  TextCells labels;
  Matrix numbers;
  world.together([&] {
    labels = table.read_text(others, tail);
    numbers = numbers_or_nan(table, numeric, tail);
  });
  Index first = count;
  while (first > 0 && labelled_summary(labels, first - 1) != Summary::none) --first;
  for (; first < count; ++first) {
    const ColumnSums above = sum_columns(world, table, numeric, tail.first + first);
    if (summarises(labelled_summary(labels, first), numbers.row(first), above)) break;
  }
  return count - first;
}

}  // namespace barynet
