#include "barynet/network/argument_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "barynet/core/threads.hpp"
#include "barynet/network/axis_map.hpp"

namespace barynet {
namespace {

void require(bool holds, std::string_view need) {
  if (!holds) throw bad_input(fmt::format("a trained model needs {}", need));
}

void require_finite(std::span<const double> numbers, std::string_view need) {
  parallel_ranges(size_of(numbers), streaming_grain, [&](Index first, Index last) {
    require(all_finite(numbers.subspan(first, last - first)), need);
  });
}

bool is_positive(double x) { return x > 0 && x < infinity; }

void check_group(const TargetGroup& group, Index dimension, Index all_rows) {
  const Samples& samples = group.samples;
  const Index rows = samples.points.rows();
  require(samples.points.columns() == dimension, "points with as many columns as its box has axes");
  require(!group.targets.empty() && samples.values.columns() == size_of(group.targets),
          "a column of values for each target of a group");
  require(samples.values.rows() == rows, "a row of values for each point");
  require_finite(samples.points.flat(), "finite points");
  if (!all_finite(samples.values.flat())) {
    require(!group.fitted &&
                std::ranges::none_of(samples.values.flat(), [](double x) { return std::isinf(x); }),
            "finite values");
  }
  require(group.empty_nodes.rows() == 0 || group.empty_nodes.columns() == dimension,
          "empty nodes with as many columns as its points");
  require_finite(group.empty_nodes.flat(), "finite empty nodes");
  for (const Matrix* column : {&samples.weights, &samples.groups}) {
    require(column->columns() == 0 || (column->columns() == 1 && column->rows() == rows),
            "one weight and one group label for each point, or none");
  }
  require(std::ranges::all_of(samples.weights.flat(), is_positive), "weights above 0");
  if (group.fitted) return require(!group.loss_history.empty(), "the losses of a fitted group");

  const SampleRows& numbers = group.rows;
  const bool listed = !numbers.listed.empty();
  require((listed ? size_of(numbers.listed) : numbers.count) == rows,
          "a row number for each point");
  if (rows == 0) return;
  const auto [least, most] =
      listed ? std::ranges::minmax(numbers.listed)
             : std::ranges::minmax_result<Index>{numbers.first, numbers.first + rows - 1};
  require(least >= 0 && (all_rows == 0 || most < all_rows), "row numbers within its rows");
}

void check_own_part(const Trained& trained) {
  check_options(trained.options);
  const Box& box = trained.box;
  const Index dimension = size_of(box.lower);
  require(dimension >= 1 && dimension <= max_dimension && size_of(box.upper) == dimension &&
              all_finite(box.lower) && all_finite(box.upper) &&
              std::ranges::equal(box.lower, box.upper, std::less_equal()),
          "a box with a finite range on each axis");
  const Scale& scale = trained.options.scale;
  require(scale.rule == Scale::Rule::given && size_of(scale.multipliers) == dimension &&
              std::ranges::all_of(scale.multipliers, is_positive),
          "its `scale` given, as a positive multiplier for each input");
  std::vector<Index> covered;
  for (const TargetGroup& group : trained.groups) {
    check_group(group, dimension, trained.rows);
    covered.insert(covered.end(), group.targets.begin(), group.targets.end());
  }
  std::ranges::sort(covered);
  bool once = trained.targets > 0 && size_of(covered) == trained.targets;
  for (Index k = 0; k < size_of(covered); ++k) once = once && covered[k] == k;
  require(once, "groups that hold each target once");
  const AxisMap map(trained.options, dimension, trained.targets);
  for (const TargetGroup& group : trained.groups)
    map.of_targets(group.targets).check_samples(group);
}

/// All but the rows, as numbers.
std::vector<double> shared_facts(const Trained& trained) {
  const ModelOptions& options = trained.options;
  std::vector<double> facts = options.scale.multipliers;
  const auto add = [&](auto... numbers) { (facts.push_back(static_cast<double>(numbers)), ...); };
  add(options.basis, options.degree, options.outside, options.coefficients, options.time);
  for (const TargetGroup& group : trained.groups) {
    add(group.targets.size(), group.fitted, group.samples.weights.columns(),
        group.samples.groups.columns());
    for (const Index target : group.targets) add(target);
  }
  return facts;
}

}  // namespace

void check_view(MatrixView view, std::string_view what) {
  if (view.leftover() > 0) {
    throw bad_input(fmt::format("the {} have {} numbers, which do not make whole rows of {}", what,
                                view.rows() * view.columns() + view.leftover(), view.columns()));
  }
  if (view.rows() < 0 || view.columns() < 0) {
    throw bad_input(
        fmt::format("the {} cannot have {} rows of {}", what, view.rows(), view.columns()));
  }
  if (view.data() == nullptr && view.rows() > 0 && view.columns() > 0) {
    throw bad_input(fmt::format("the {} are a null pointer", what));
  }
}

Samples checked_samples(const Ranks& communicator, MatrixView points, MatrixView values) {
  Samples samples;
  Communicator(communicator).together([&] {
    check_view(points, "points");
    check_view(values, "values");
    samples = {Matrix(points), Matrix(values)};
  });
  return samples;
}

void check_trained(const Communicator& communicator, const Trained& trained) {
  communicator.together([&] { check_own_part(trained); });
  const std::vector<double> own = shared_facts(trained);
  std::vector<double> first = own;
  communicator.broadcast(first);
  require(!communicator.any(own != first), "the same options, inputs and groups on every rank");
  std::vector<Index> rows;
  for (const TargetGroup& group : trained.groups) rows.push_back(group.samples.points.rows());
  communicator.sum_each(rows);
  require(std::ranges::min(rows) > 0, "a point in each group");
}

}  // namespace barynet
