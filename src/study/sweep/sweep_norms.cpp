#include <cmath>

#include "barynet/basis/input_layer.hpp"
#include "barynet/network/model.hpp"
#include "barynet/parallel/scales.hpp"
#include "quadrature.hpp"
#include "sweep_targets.hpp"

namespace barynet {
namespace {

/// Weighted sums of one case's errors. Long doubles hold the square of any double.
class NormTally {
 public:
  void add(double weight, double error, std::span<const double> gradient,
           std::span<const double> true_gradient) {
    if (std::isnan(error)) return;  // Outside the hull, under the rule `nan`
    weights_ += weight;
    sum_ += weight * std::abs(error);
    squares_ += weight * squared(error);
    largest_ = std::max(largest_, std::abs(error));
    for (Index j = 0; j < size_of(gradient); ++j) {
      slope_squares_ += weight * squared(gradient[j] - true_gradient[j]);
    }
  }

  /// Collective.
  void finish(const Communicator& world, double measure, SweepCase& result) const {
    const auto norm = [&](long double own) {
      long double all = 0;
      const auto parts = world.all_gather<long double>({&own, 1});
      for (const long double part : parts.items) all += part;
      return static_cast<double>(std::sqrt(measure * all));
    };
    if (world.sum(weights_) == 0) return;
    result[Measure::l1] = measure * world.sum(sum_);
    result[Measure::l2] = norm(squares_);
    result[Measure::h1] = norm(squares_ + slope_squares_);
    result[Measure::max] = world.max(largest_);
  }

 private:
  static long double squared(long double x) { return x * x; }

  double weights_ = 0;
  double sum_ = 0;
  double largest_ = 0;
  long double squares_ = 0;
  long double slope_squares_ = 0;
};

Model model_of_cases(const Communicator& world, const Study& study, const PointLayout& layout,
                     std::span<const SweepCase> cases) {
  const Share share = even_share(layout.size(), world.rank(), world.size());
  Samples samples{layout.points(share.first, share.count), Matrix(share.count, size_of(cases))};
  Matrix values;
  world.together([&] { values = defined_values(study, samples.points); });
  for (Index k = 0; k < size_of(cases); ++k) {
    set_case_gains(world, study, cases[k], values, k, samples.values);
  }
  ModelOptions options = options_for_gains(study);
  options.degree = static_cast<int>(cases[0].degree);
  if (options.scale.rule == Scale::Rule::automatic && samples.points.columns() > 1) {
    // From the function itself, so that a case does not depend on which others run with it.
    options.scale = {Scale::Rule::given, choose_scales(world, samples.points, values).multipliers};
  }
  return {world, std::move(samples), options};
}

/// The other bases may jump. The differences on a node's two sides agree unless one spans a jump,
/// which is then the one farther from the true slope.
Matrix slopes_by_differences(Model& model, const Box& bounds, const Quadrature::Nodes& nodes,
                             MatrixView values, MatrixView truth) {
  constexpr Index most_dimensions = 32;  // Each costs two more searches
  const Index d = bounds.dimension();
  Matrix slopes(values.rows(), values.columns() * d, missing);
  for (Index j = 0; j < d && d <= most_dimensions; ++j) {
    for (const double direction : {-1, 1}) {
      Matrix moved = nodes.points;
      for (Index i = 0; i < moved.rows(); ++i) {
        const double step = nodes.nudges[i] * (bounds.upper[j] - bounds.lower[j]);
        moved(i, j) = std::nextafter(moved(i, j) + direction * step, direction * infinity);
      }
      const Matrix there = model.predict(moved).values;
      for (Index i = 0; i < moved.rows(); ++i) {
        for (Index k = 0; k < values.columns(); ++k) {
          const double slope = (there(i, k) - values(i, k)) / (moved(i, j) - nodes.points(i, j));
          double& kept = slopes(i, k * d + j);
          const bool nearer = std::abs(slope - truth(i, j)) < std::abs(kept - truth(i, j));
          if (nearer || std::isnan(kept)) kept = slope;
        }
      }
    }
  }
  return slopes;
}

}  // namespace

void measure_norms(const Communicator& world, const Study& study, const PointLayout& samples,
                   std::span<SweepCase> cases, Reporter& reporter) {
  reporter.phase("build");
  Model model = model_of_cases(world, study, samples, cases);
  const Quadrature rule(world, study.bounds, samples, study.quadrature);
  const Index d = model.dimension();
  const Index batch =
      std::min(model.batch_size({.gradients = true}), (Index{1} << 22) / (d * size_of(cases)) + 1);
  const int batches = static_cast<int>((world.max(rule.size()) + batch - 1) / batch);
  const bool has_gradients = barynet::has_gradients(traits_of(study.options.basis));
  std::vector<NormTally> tallies(cases.size());
  for (int number = 0; number < batches; ++number) {
    reporter.phase("evaluate");
    const Share share = even_share(rule.size(), number, batches);
    const Quadrature::Nodes nodes = rule.nodes(share.first, share.count);
    Matrix truth;
    Matrix slopes;
    world.together([&] {
      truth = true_outputs(study, nodes.points);
      slopes = true_gradients(study, nodes.points, truth);
    });
    reporter.phase("search");
    Prediction got = model.predict(nodes.points, {.gradients = has_gradients});
    if (!has_gradients) {
      got.gradients = slopes_by_differences(model, study.bounds, nodes, got.values, slopes);
    }
    for (Index i = 0; i < share.count; ++i) {
      for (Index k = 0; k < size_of(cases); ++k) {
        tallies[k].add(nodes.weights[i], got.values(i, k) - truth(i, 0),
                       got.gradients.row(i).subspan(k * d, d), slopes.row(i));
      }
    }
  }
  for (Index k = 0; k < size_of(cases); ++k) tallies[k].finish(world, rule.measure(), cases[k]);
}

}  // namespace barynet
