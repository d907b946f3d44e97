#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <numeric>

#include "barynet/sigma_pi/order.hpp"
#include "barynet/sigma_pi/rows_error.hpp"
#include "draws.hpp"

namespace barynet::sigma_pi {
namespace {

// The rows on which a product holds. Only `learned` has its place in the order so far.
struct Part {
  std::vector<Index> rows;
  MultiIndex factors;
  Index learned = 0;
};

class Splitter {
 public:
  Splitter(const BitTable& flags, std::span<const double> targets,
           std::optional<std::uint64_t> seed)
      : flags_(&flags),
        bits_(flags),
        targets_(targets.begin(), targets.end()),
        draws_(flags.columns(), seed),
        placed_(flags.words()),
        ones_(flags.columns()),
        sums_(flags.columns()) {
    // A power of two changes no digit, and keeps squares in range.
    int exponent = 0;
    std::frexp(std::abs(std::ranges::max(targets, {}, [](double y) { return std::abs(y); })),
               &exponent);
    for (double& target : targets_) target = std::ldexp(target, -exponent);
  }

  Order order() {
    std::deque<Part> parts(1);
    parts[0].rows.resize(targets_.size());
    std::iota(parts[0].rows.begin(), parts[0].rows.end(), 0);
    place_typical_row(parts[0]);
    for (; !parts.empty(); parts.pop_front()) {
      const Part& part = parts.front();
      const auto differs = [&](Index row) { return targets_[row] != targets_[part.learned]; };
      if (std::ranges::none_of(part.rows, differs)) continue;
      const Index column = best_column(part);
      for (const bool complement : {false, true}) {
        Part side{{}, part.factors, part.learned};
        side.factors.push_back(factor_of(column, complement));
        const auto holds = [&](Index row) { return flags_->holds(row, side.factors.back()); };
        std::ranges::copy_if(part.rows, std::back_inserter(side.rows), holds);
        if (!holds(part.learned)) place_typical_row(side);
        parts.push_back(std::move(side));
      }
    }
    for (Index row = 0; row < size_of(targets_); ++row) {
      if (!test_bit(placed_, row)) order_.push_back({{row}, {}});
    }
    return std::move(order_);
  }

 private:
  [[nodiscard]] double mean(const Part& part) const {
    double sum = 0;
    for (const Index row : part.rows) sum += targets_[row];
    return sum / static_cast<double>(part.rows.size());
  }

  void place_typical_row(Part& part) {
    const double centre = mean(part);
    part.learned = std::ranges::min(part.rows, {},
                                    [&](Index row) { return std::abs(targets_[row] - centre); });
    order_.push_back({{part.learned}, part.factors});
    flip_bit(placed_, part.learned);
  }

  Index best_column(const Part& part) {
    std::ranges::fill(ones_, 0);
    std::ranges::fill(sums_, 0);
    const double centre = mean(part);
    // A flag's gain equals its complement's, and a part's rows differ from one of them in few
    // flags.
    const auto usual = bits_.row(part.learned);
    for (const Index row : part.rows) {
      const double deviation = targets_[row] - centre;
      Index first = 0;
      for (const Word word : bits_.row(row)) {
        for (Word rest = word ^ usual[first / word_bits]; rest != 0; rest &= rest - 1) {
          ++ones_[first + std::countr_zero(rest)];
          sums_[first + std::countr_zero(rest)] += deviation;
        }
        first += word_bits;
      }
    }
    auto column = best_among(draws_.some_columns(), size_of(part.rows));
    if (!column) column = best_among(draws_.all_columns(), size_of(part.rows));
    if (column) return *column;
    throw RowsError({part.rows[0], part.rows[1]}, "they are equal but their targets differ");
  }

  [[nodiscard]] std::optional<Index> best_among(std::span<const Index> columns, Index rows) const {
    std::optional<Index> best;
    double best_gain = -1;
    for (const Index j : columns) {
      if (ones_[j] == 0 || ones_[j] == rows) continue;
      const double gain = sums_[j] * sums_[j] / static_cast<double>(ones_[j] * (rows - ones_[j]));
      if (gain > best_gain) {
        best_gain = gain;
        best = j;
      }
    }
    return best;
  }

  const BitTable* flags_;
  BitRows bits_;
  std::vector<double> targets_;
  Draws draws_;
  Order order_;
  std::vector<Word> placed_;
  std::vector<Index> ones_;
  std::vector<double> sums_;
};

}  // namespace

Order splitting_order(const BitTable& flags, std::span<const double> targets,
                      std::optional<std::uint64_t> seed) {
  return targets.empty() ? Order() : Splitter(flags, targets, seed).order();
}

}  // namespace barynet::sigma_pi
