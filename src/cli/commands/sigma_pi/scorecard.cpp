#include "scorecard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "commands/prediction_report.hpp"

namespace barynet::sigma_pi {
namespace {

// With more classes than this, a row names its commonest mistake in place of a column for each.
constexpr Index most_table_columns = 30;

}  // namespace

Scorecard::Scorecard(Column target)
    : target_(std::move(target)),
      confusion_(target_.categories.size() * target_.categories.size()) {}

void Scorecard::add(double predicted, double truth) {
  if (std::isnan(truth)) return;
  if (!target_.is_text()) return errors_.add(predicted, truth);
  ++known_;
  right_ += predicted == truth ? 1 : 0;
  if (truth == unseen_category) return;
  ++confusion_[static_cast<Index>(truth) * size_of(target_.categories) +
               static_cast<Index>(predicted)];
}

std::string Scorecard::verdict(const Communicator& world) const {
  if (!target_.is_text()) {
    const ErrorSummary error = errors_.summary(world);
    return error.count == 0 ? "" : error_line(target_.name, error);
  }
  const Index known = world.sum(known_);
  const Index right = world.sum(right_);
  if (known == 0) return "";
  return fmt::format("{}: accuracy {:.2f}%, {} right of {} known labels", target_.name,
                     100 * static_cast<double>(right) / static_cast<double>(known), right, known);
}

std::string Scorecard::confusion_table(const Communicator& world) const {
  const std::vector<std::string>& classes = target_.categories;
  const Index count = size_of(classes);
  if (count == 0) return "";
  std::vector<Index> table = confusion_;
  world.sum_each(table);
  std::size_t width = std::to_string(std::reduce(table.begin(), table.end())).size();
  for (const std::string& name : classes) width = std::max(width, name.size());
  const auto cell = [&](const auto& content) { return fmt::format("  {:>{}}", content, width); };
  constexpr std::string_view corner = "true \\ predicted";
  const auto start = [&](std::string_view name) {
    return fmt::format("{:<{}}", name, std::max(width, corner.size()));
  };

  const bool full = count <= most_table_columns;
  std::string text = start(corner);
  for (Index j = 0; full && j < count; ++j) text += cell(classes[j]);
  for (Index i = 0; i < count; ++i) {
    const auto row = std::span(table).subspan(i * count, count);
    text += "\n" + start(classes[i]);
    for (Index j = 0; full && j < count; ++j) text += cell(row[j]);
    if (full) continue;
    const Index total = std::reduce(row.begin(), row.end());
    text += fmt::format("  {} right of {}", std::exchange(row[i], 0), total);
    const auto worst = std::ranges::max_element(row);
    if (*worst > 0) text += fmt::format(", {} as {}", *worst, classes[worst - row.begin()]);
  }
  return text + "\n";
}

}  // namespace barynet::sigma_pi
