#include <algorithm>
#include <cmath>
#include <numeric>

#include "barynet/core/matrix.hpp"
#include "barynet/sigma_pi/order.hpp"
#include "barynet/sigma_pi/rows_error.hpp"
#include "draws.hpp"
#include "rare_flags.hpp"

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

  // The examples behind the set's rows, in every `step`-th strip.
  [[nodiscard]] std::vector<Index> examples(const RowSet& set, Index step = 1) const {
    std::vector<Index> found = set.list(step);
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
        rare_(flags),
        draws_(size_of(rare_.common()), seed),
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
      const std::vector<Index> places = rule.covered.list();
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

  // Packing moves every flag, and speeds up only the common ones.
  [[nodiscard]] bool pays_to_repack(const Pool& pool, Index covered) const {
    const Index rows = pool.table.rows() * size_of(rare_.common()) / pool.table.columns();
    return rows > 8 * strip_bits && covered * sparsity_to_repack < rows;
  }

  // Adds factors until the product covers some of `own` and none of `others`.
  void grow(const Pool& pool, RowSet own, RowSet others, MultiIndex& factors) {
    while (others.size() > 0) {
      const Index covered = own.size() + others.size();
      if (pays_to_repack(pool, covered)) {
        std::vector<Index> examples = pool.examples(own);
        std::ranges::copy(pool.examples(others), std::back_inserter(examples));
        const Pool packed(bits_, std::move(examples));
        auto [packed_own, packed_others] = split_mask(packed.alive, 0, own.size());
        grow(packed, std::move(packed_own), std::move(packed_others), factors);
        return;
      }
      auto factor = best_factor(pool, own, others, draws_.random());
      if (!factor) factor = best_factor(pool, own, others, false);
      if (!factor) {
        throw RowsError({pool.examples(own)[0], pool.examples(others)[0]},
                        "they are equal but their labels differ");
      }
      factors.push_back(*factor);
      own.narrow(pool.table, *factor);
      others.narrow(pool.table, *factor);
    }
  }

  // Fills `counts_` for a random half of the flags, or for all. Returns the rows seen on each side.
  std::pair<Index, Index> count_flags(const Pool& pool, const RowSet& own, const RowSet& others,
                                      bool half) {
    const auto step = [&](const RowSet& set) {
      return draws_.random() ? 1 + set.size() / rows_to_judge_by : 1;
    };
    columns_.clear();
    for (const Index k : half ? draws_.some_columns() : draws_.all_columns())
      columns_.push_back(rare_.common()[k]);
    const Index own_seen = own.count(pool.table, columns_, own_ones_, step(own));
    const Index others_seen = others.count(pool.table, columns_, other_ones_, step(others));
    counts_.clear();
    if (!rare_.empty()) {
      rare_.count(pool.examples(own, step(own)), pool.examples(others, step(others)),
                  half ? std::optional(draws_.key()) : std::nullopt, counts_);
    }
    for (Index k = 0; k < size_of(columns_); ++k)
      counts_.push_back({columns_[k], own_ones_[k], other_ones_[k]});
    return {own_seen, others_seen};
  }

  // Among the factors that keep an own row and shed another, the one of most information gain:
  // the own rows kept, times the rise in the logarithm of their share.
  std::optional<Factor> best_factor(const Pool& pool, const RowSet& own, const RowSet& others,
                                    bool half) {
    const auto [own_seen, others_seen] = count_flags(pool, own, others, half);
    const double own_scale = static_cast<double>(own.size()) / static_cast<double>(own_seen);
    const double other_scale =
        static_cast<double>(others.size()) / static_cast<double>(others_seen);
    const float before = logs_[own.size()] - logs_[own.size() + others.size()];

    std::optional<Factor> best;
    double best_gain = -infinity;
    for (const auto [column, own_ones, other_ones] : counts_) {
      for (const bool complement : {false, true}) {
        const Index kept = complement ? own_seen - own_ones : own_ones;
        const Index unshed = complement ? others_seen - other_ones : other_ones;
        if (kept == 0 || unshed == others_seen) continue;
        const auto p = static_cast<Index>(static_cast<double>(kept) * own_scale);
        const auto n = static_cast<Index>(static_cast<double>(unshed) * other_scale);
        const double gain = static_cast<double>(p) * (logs_[p] - logs_[p + n] - before);
        if (gain > best_gain) {
          best_gain = gain;
          best = factor_of(column, complement);
        }
      }
    }
    return best;
  }

  BitRows bits_;
  std::span<const double> labels_;
  RareFlags rare_;
  Draws draws_;              // Of the common flags
  Pool pool_;                // The rows not yet set aside, by label
  std::vector<Index> left_;  // How many of them each class has
  std::vector<float> logs_;
  std::vector<Index> columns_;
  Buffer<RareFlags::Count> counts_;
  std::vector<Index> own_ones_;
  std::vector<Index> other_ones_;
};

}  // namespace

Order chosen_order(const BitTable& flags, std::span<const double> labels,
                   std::optional<std::uint64_t> seed) {
  return OrderChooser(flags, labels, seed).choose();
}

}  // namespace barynet::sigma_pi
