#include <algorithm>
#include <cmath>
#include <numeric>

#include "barynet/core/matrix.hpp"
#include "barynet/sigma_pi/order.hpp"
#include "barynet/sigma_pi/rows_error.hpp"
#include "draws.hpp"

namespace barynet::sigma_pi {
namespace {

// A committee member judges a factor on at most about this many of the rows on each side.
constexpr Index rows_to_judge_by = 4096;
// Rows are packed afresh once they are this much rarer than in their table.
constexpr Index sparsity_to_repack = 32;
// A lone neuron grows a product for this many of the largest classes, and keeps the one that covers
// the largest share of its class.
constexpr Index classes_to_try = 8;

// The bits of `mask` from `first` up to `last`, and the others.
std::pair<RowSet, RowSet> split_mask(std::vector<Word> mask, Index first, Index last) {
  std::vector<Word> inside(mask.size());
  for (Index word = first / word_bits; word * word_bits < last; ++word) {
    Word range = ~Word{0};
    if (first > word * word_bits) range <<= first % word_bits;
    if (last < (word + 1) * word_bits) range &= (Word{1} << (last % word_bits)) - 1;
    inside[word] = mask[word] & range;
    mask[word] &= ~range;
  }
  return {RowSet(inside), RowSet(mask)};
}

// Some of the examples, packed into columns of their own.
struct Pool {
  std::vector<Index> rows;
  BitTable table;
  std::vector<Word> alive;

  Pool(const BitRows& bits, std::vector<Index> chosen)
      : rows(std::move(chosen)), table(bits.select(rows)), alive(table.words()) {
    const Index whole = size_of(rows) / word_bits;
    std::fill_n(alive.begin(), whole, ~Word{0});
    if (whole < size_of(alive)) alive[whole] = (Word{1} << (size_of(rows) % word_bits)) - 1;
  }

  // The examples behind the sets' rows, one set after another.
  [[nodiscard]] std::vector<Index> examples(const RowSet& first, const RowSet& second = {}) const {
    std::vector<Index> found;
    found.reserve(first.size() + second.size());
    first.list(found);
    second.list(found);
    for (Index& row : found) row = rows[row];
    return found;
  }
};

struct Rule {
  Index label = 0;
  MultiIndex factors;
  RowSet covered;
};

class OrderChooser {
 public:
  OrderChooser(const BitTable& flags, std::span<const double> labels,
               std::optional<std::uint64_t> seed)
      : bits_(flags),
        labels_(labels),
        draws_(flags.columns(), seed),
        pool_(bits_, rows_by_label(labels)),
        logs_(labels.size() + 1),
        own_ones_(flags.columns()),
        other_ones_(flags.columns()) {
    for (const double label : labels) {
      left_.resize(std::max(left_.size(), static_cast<std::size_t>(label) + 1));
      ++left_[static_cast<Index>(label)];
    }
    for (Index n = 1; n < size_of(logs_); ++n) logs_[n] = std::log(static_cast<float>(n));
  }

  Order choose() {
    Order order;
    for (Index left = size_of(labels_); left > 0;) {
      Rule rule = next_rule();
      std::vector<Index> places;
      rule.covered.list(places);
      for (const Index place : places) flip_bit(pool_.alive, place);
      order.push_back({pool_.examples(rule.covered), std::move(rule.factors)});
      left_[rule.label] -= size_of(places);
      left -= size_of(places);
      if (8 * left < 7 * size_of(pool_.rows)) {
        pool_ = Pool(bits_, pool_.examples(RowSet(pool_.alive)));
      }
    }
    std::ranges::reverse(order);
    return order;
  }

 private:
  // With each class in one run of rows, a word is counted for one side only.
  static std::vector<Index> rows_by_label(std::span<const double> labels) {
    std::vector<Index> rows(labels.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, [&](Index row) { return labels[row]; });
    return rows;
  }

  Rule next_rule() {
    std::vector<Index> classes;
    for (Index label = 0; label < size_of(left_); ++label) {
      if (left_[label] > 0) classes.push_back(label);
    }
    if (draws_.random()) return rule_for(classes[draws_.below(size_of(classes))]);
    std::ranges::stable_sort(classes, std::greater(), [&](Index label) { return left_[label]; });
    classes.resize(std::min(size_of(classes), classes_to_try));
    Rule best = rule_for(classes[0]);
    for (const Index label : std::span(classes).subspan(1)) {
      Rule rule = rule_for(label);
      if (rule.covered.size() * left_[best.label] > best.covered.size() * left_[label]) {
        best = std::move(rule);
      }
    }
    return best;
  }

  Rule rule_for(Index label) {
    const auto run_start = [&](Index of) {
      const auto before = [&](Index row) { return static_cast<Index>(labels_[row]) < of; };
      return std::ranges::partition_point(pool_.rows, before) - pool_.rows.begin();
    };
    auto [own, others] = split_mask(pool_.alive, run_start(label), run_start(label + 1));
    MultiIndex factors;
    grow(pool_, own, others, factors);
    drop_spare_factors(pool_.table, factors, others);
    for (const Factor factor : factors) own.narrow(pool_.table, factor);
    return {label, std::move(factors), std::move(own)};
  }

  // Adds factors until the product covers some of `own` and none of `others`.
  void grow(const Pool& pool, RowSet own, RowSet others, MultiIndex& factors) {
    while (others.size() > 0) {
      const Index covered = own.size() + others.size();
      if (pool.table.rows() > 8 * strip_bits && covered * sparsity_to_repack < pool.table.rows()) {
        const Pool packed(bits_, pool.examples(own, others));
        auto [packed_own, packed_others] = split_mask(packed.alive, 0, own.size());
        grow(packed, std::move(packed_own), std::move(packed_others), factors);
        return;
      }
      auto factor = best_factor(pool.table, own, others, draws_.some_columns());
      if (!factor) factor = best_factor(pool.table, own, others, draws_.all_columns());
      if (!factor) {
        throw RowsError({pool.examples(own)[0], pool.examples(others)[0]},
                        "they are equal but their labels differ");
      }
      factors.push_back(*factor);
      own.narrow(pool.table, *factor);
      others.narrow(pool.table, *factor);
    }
  }

  // Among the factors that keep an own row and shed another, the one of most information gain:
  // the own rows kept, times the rise in the logarithm of their share.
  std::optional<Factor> best_factor(const BitTable& table, const RowSet& own, const RowSet& others,
                                    std::span<const Index> columns) {
    const auto count = [&](const RowSet& set, std::vector<Index>& ones) {
      const Index step = draws_.random() ? 1 + set.size() / rows_to_judge_by : 1;
      return set.count(table, columns, ones, step);
    };
    const Index own_seen = count(own, own_ones_);
    const Index others_seen = count(others, other_ones_);
    const double own_scale = static_cast<double>(own.size()) / static_cast<double>(own_seen);
    const double other_scale =
        static_cast<double>(others.size()) / static_cast<double>(others_seen);
    const float before = logs_[own.size()] - logs_[own.size() + others.size()];

    std::optional<Factor> best;
    double best_gain = -infinity;
    for (Index k = 0; k < size_of(columns); ++k) {
      for (const bool complement : {false, true}) {
        const Index kept = complement ? own_seen - own_ones_[k] : own_ones_[k];
        const Index unshed = complement ? others_seen - other_ones_[k] : other_ones_[k];
        if (kept == 0 || unshed == others_seen) continue;
        const auto p = static_cast<Index>(static_cast<double>(kept) * own_scale);
        const auto n = static_cast<Index>(static_cast<double>(unshed) * other_scale);
        const double gain = static_cast<double>(p) * (logs_[p] - logs_[p + n] - before);
        if (gain > best_gain) {
          best_gain = gain;
          best = factor_of(columns[k], complement);
        }
      }
    }
    return best;
  }

  BitRows bits_;
  std::span<const double> labels_;
  Draws draws_;
  Pool pool_;                // The rows not yet set aside, by label
  std::vector<Index> left_;  // How many of them each class has
  std::vector<float> logs_;
  std::vector<Index> own_ones_;
  std::vector<Index> other_ones_;
};

}  // namespace

Order chosen_order(const BitTable& flags, std::span<const double> labels,
                   std::optional<std::uint64_t> seed) {
  return OrderChooser(flags, labels, seed).choose();
}

}  // namespace barynet::sigma_pi
