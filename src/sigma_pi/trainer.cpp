#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "barynet/core/hash.hpp"
#include "barynet/sigma_pi/model.hpp"
#include "features.hpp"

namespace barynet::sigma_pi {
namespace {

// Positions of rows, sorted by their features alone so that nothing depends on the order given.
// Sorting by hash first leaves any stretch of them a fair sample.
struct EqualRuns {
  BitRows bits;
  std::vector<Index> positions;
  std::vector<std::span<const Index>> runs;

  explicit EqualRuns(const Inputs<double>& inputs)
      : bits(inputs.support), positions(inputs.rows()) {
    std::vector<const std::vector<double>*> numbers;
    for (const auto& column : inputs.values) {
      if (!column.empty()) numbers.push_back(&column);
    }
    std::vector<std::uint64_t> hashes(inputs.rows());
    for (Index i = 0; i < inputs.rows(); ++i) {
      for (const Word word : bits.row(i)) hashes[i] = mix(hashes[i] ^ word);
    }
    const auto before = [&](Index a, Index b) {
      if (hashes[a] != hashes[b]) return hashes[a] < hashes[b];
      for (const auto* column : numbers) {
        if ((*column)[a] != (*column)[b]) return (*column)[a] < (*column)[b];
      }
      return std::ranges::lexicographical_compare(bits.row(a), bits.row(b));
    };
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::stable_sort(positions, before);
    for (auto first = positions.begin(); first != positions.end();) {
      const auto last = std::find_if(first + 1, positions.end(),
                                     [&](Index next) { return before(*first, next); });
      runs.emplace_back(first, last);
      first = last;
    }
  }
};

// The target that equal rows share. A tied vote goes to the target that is commoner overall.
double agreed_target(const Model& model, std::vector<double>& targets,
                     const std::map<double, Index>& frequencies) {
  if (targets.size() == 1) return targets[0];
  std::ranges::sort(targets);
  if (averages(model)) return mean_of(targets);
  return std::ranges::max(targets, {}, [&](double target) {
    const auto [first, last] = std::equal_range(targets.begin(), targets.end(), target);
    return std::pair(last - first, frequencies.at(target));
  });
}

bool has_raw_numbers(const Samples& samples, const Options& options) {
  return options.raw_numbers && !std::ranges::all_of(samples.inputs, &Column::is_text);
}

Model empty_model(const Samples& samples, const Options& options) {
  const bool labels = samples.target.is_text();
  const bool raw = has_raw_numbers(samples, options);
  Model model;
  model.inputs.assign(samples.inputs.begin(), samples.inputs.end());
  model.target = samples.target;
  model.layout = layout_for(samples, options);
  model.ring = options.ring.value_or(labels && !raw ? RingKind::integers : RingKind::reals);
  model.prime = options.prime;
  if (labels && model.ring == RingKind::prime) {
    throw bad_input("a prime field has no largest sum: it needs a numeric target, not labels");
  }
  if (raw && model.layout == Layout::committee) {
    throw bad_input("a committee needs thresholds: raw numbers leave it no order to choose");
  }
  if (size_of(model.target.categories) > max_classes) {
    throw bad_input(fmt::format("the target \"{}\" has {} classes and the limit is {}",
                                model.target.name, model.target.categories.size(), max_classes));
  }
  if (std::min({options.members, options.products, options.width, options.window,
                options.thresholds, options.length + 1}) < 1) {
    throw bad_input("a sigma-pi network's sizes must be positive");
  }
  return model;
}

std::vector<Index> rows_with_target(const Model& model, const Samples& samples) {
  std::vector<Index> rows;
  with_ring(model, [&](const auto& ring) {
    for (Index row = 0; row < size_of(samples.targets); ++row) {
      const double target = samples.targets[row];
      if (std::isnan(target)) continue;
      if (ring.element(target) != target) {
        throw RowsError({row}, fmt::format("the target {} is not in the ring", target));
      }
      rows.push_back(row);
    }
  });
  if (rows.empty()) {
    throw bad_input(fmt::format("no sample has a value for the target \"{}\"", model.target.name));
  }
  return rows;
}

Shape shape_of(Layout layout, const Options& options, Index blocks) {
  Shape shape;
  if (layout == Layout::neuron || layout == Layout::committee) return shape;
  if (layout == Layout::layered) shape.width = options.width;
  if (layout == Layout::window) shape.window = options.window;
  if (options.length == 0) shape.products = options.products;
  const Index layers = std::min(options.length, blocks);
  for (Index layer = 1; layer < layers; ++layer) shape.stops.push_back(layer * blocks / layers);
  return shape;
}

// Adds thresholds among the rows that share features but not targets. Tells whether it added any.
bool separate_runs(FeatureChooser& chooser, const Samples& samples, const EqualRuns& equal,
                   std::span<const Index> rows, Census& census) {
  using enum FeatureChooser::Separation;
  bool added = false;
  census.thresholds_ran_out = false;
  std::vector<Index> members;
  for (const auto run : equal.runs) {
    members.clear();
    for (const Index position : run) members.push_back(rows[position]);
    const auto agrees = [&](Index row) {
      return samples.targets[row] == samples.targets[members[0]];
    };
    if (std::ranges::all_of(members, agrees)) continue;
    const auto outcome = chooser.separate(members);
    added = added || outcome == separated;
    census.thresholds_ran_out = census.thresholds_ran_out || outcome == out_of_thresholds;
  }
  return added;
}

}  // namespace

Layout layout_for(const Samples& samples, const Options& options) {
  const bool votes = samples.target.is_text() && !has_raw_numbers(samples, options);
  return options.layout.value_or(votes ? Layout::committee : Layout::neuron);
}

Trainer::Trainer(const Samples& samples, const Options& options)
    : options_(options), model_(empty_model(samples, options)) {
  const std::vector<Index> rows = rows_with_target(model_, samples);
  FeatureChooser chooser(samples, rows, options);
  std::optional<EqualRuns> equal;
  Inputs<double> inputs;
  do {
    model_.features = chooser.features();
    inputs = encode(model_, samples.cells, rows);
    equal.emplace(inputs);
  } while (separate_runs(chooser, samples, *equal, rows, census_));

  std::map<double, Index> frequencies;
  if (!averages(model_)) {
    for (const Index row : rows) ++frequencies[samples.targets[row]];
  }
  std::vector<double> targets;
  std::vector<Index> firsts;
  for (const auto run : equal->runs) {
    targets.clear();
    for (const Index position : run) targets.push_back(samples.targets[rows[position]] + 0.0);
    const double agreed = agreed_target(model_, targets, frequencies);
    for (const Index position : run) {
      if (samples.targets[rows[position]] != agreed) census_.overruled.push_back(rows[position]);
    }
    firsts.push_back(run[0]);
    rows_.push_back(rows[run[0]]);
    examples_.targets.push_back(agreed);
    examples_.counts.push_back(size_of(run));
  }
  examples_.inputs = Inputs<double>(equal->bits.select(firsts));
  for (Index j = 0; j < inputs.columns(); ++j) {
    if (inputs.is_flag(j)) continue;
    for (const Index first : firsts) examples_.inputs.values[j].push_back(inputs.values[j][first]);
  }
  std::ranges::sort(census_.overruled);
  census_.rows = size_of(rows);
  census_.without_target = size_of(samples.targets) - size_of(rows);
  census_.distinct = size_of(rows_);
}

Index Trainer::members() const { return model_.layout == Layout::committee ? options_.members : 1; }

Network<double> Trainer::learn_member(Index member) const {
  const auto& [inputs, targets, counts] = examples_;
  std::optional<std::uint64_t> seed;
  if (model_.layout == Layout::committee) seed = mix(options_.seed) + member;
  const bool flags_only = std::ranges::all_of(inputs.values, std::ranges::empty);
  Reals reals{0, infinity};
  for (const double target : targets) {
    reals.largest = std::max(reals.largest, std::abs(target));
    if (target != 0) reals.smallest = std::min(reals.smallest, std::abs(target));
  }
  try {
    const Order order = !flags_only               ? zero_order(inputs)
                        : model_.target.is_text() ? chosen_order(inputs.support, targets, seed)
                                                  : splitting_order(inputs.support, targets, seed);
    const Shape shape = shape_of(model_.layout, options_, size_of(order));
    return with_output(
        model_, [&](const auto& out) { return learn(examples_, order, out, shape); }, reals);
  } catch (const RowsError& error) {
    throw error.renumbered([&](Index example) { return rows_[example]; });
  }
}

Model Trainer::model(Network<double> network) const {
  Model model = model_;
  model.network = std::move(network);
  return model;
}

Model train(const Samples& samples, const Options& options) {
  const Trainer trainer(samples, options);
  Network<double> network;
  for (Index member = 0; member < trainer.members(); ++member) {
    network.join(trainer.learn_member(member));
  }
  return trainer.model(std::move(network));
}

}  // namespace barynet::sigma_pi
