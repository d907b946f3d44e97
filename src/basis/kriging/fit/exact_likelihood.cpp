#include "kriging/kernels/dense_system.hpp"
#include "kriging/kernels/kernel_includes.hpp"
#include "likelihood.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kriging/fit/exact_likelihood.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kriging/kernels/panel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// The columns from `first` of P, the matrix that `DenseSystem::solve` applies, from the same row
/// down. Entries below the square at the top are doubled, to stand for their mirror images.
void invert_panel(const DenseSystem& system, Index first, const Panel& inverse) {
  const Index last = std::min(first + Panel::width, system.count());
  inverse.clear(first);
  for (Index i = first; i < last; ++i) inverse.at(i, i - first) = 1;
  inverse.solve_lower(first, system.order());
  inverse.solve_upper(first);
  for (Index i = first; i < system.count(); ++i) {
    const double of_mean = system.mean_weights[i] * system.mean_precision;
    for (Index k = first; k < last; ++k) {
      double& entry = inverse.at(i, k - first);
      entry = (entry - of_mean * system.mean_weights[k]) * (i < last ? 1 : 2);
    }
  }
}

/// For the columns from `first` of the covariance's derivative D along each direction: their part
/// of the trace of P D, and their products with each target's solution.
void differentiate_panels(const Hypothesis& hypothesis, const DenseSystem& system,
                          MatrixView solutions, Index first, Index last, Matrix& traces,
                          std::vector<Likelihood::Target>& targets) {
  const Index count = system.count();
  const PanelPlaces places(system);
  const Panel inverse(system);
  const Panel falls(system);
  const Panel change(system);
  for (Index left = first; left < last; left += Panel::width) {
    const Index right = std::min(left + Panel::width, count);
    invert_panel(system, left, inverse);
    places.load(system.places, left);
    places.correlations(count, change, &falls);
    for (Index p = 0; p < size_of(hypothesis.pairs); ++p) {
      const auto [j, l] = hypothesis.pairs[p];
      std::array<Pack, Panel::packs> trace;
      trace.fill(spread(0));
      for (Index i = 0; i < count; ++i) {
        for (Index w = 0; w < Panel::packs; ++w) {
          const Pack entry = change.row(i)[w] =
              hn::Neg(falls.row(i)[w]) * places.offset(i, j, w) * places.offset(i, l, w);
          if (i >= left) trace[w] = hn::MulAdd(entry, inverse.row(i)[w], trace[w]);
        }
      }
      const auto lane = [](const auto& packs, Index k) {
        return reinterpret_cast<const double*>(packs.data())[k];
      };
      for (Index k = left; k < right; ++k) traces(k, p) = lane(trace, k - left);
      for (Index t = 0; t < solutions.rows(); ++t) {
        const auto products = change.dot(solutions.row(t));
        for (Index k = left; k < right; ++k) targets[t].scores(p, k) = lane(products, k - left);
      }
    }
    for (Index k = left; k < right; ++k) {
      const double nugget = hypothesis.samples.nugget;
      const double known = hypothesis.samples.noise_of(k) - nugget;
      traces(k, hypothesis.nugget_direction()) = inverse.at(k, k - left) * nugget;
      traces(k, hypothesis.known_direction()) = inverse.at(k, k - left) * known;
      for (Index t = 0; t < solutions.rows(); ++t) {
        targets[t].scores(hypothesis.nugget_direction(), k) = solutions(t, k) * nugget;
        targets[t].scores(hypothesis.known_direction(), k) = solutions(t, k) * known;
      }
    }
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(differentiate_panels);

Likelihood exact_likelihood(const Hypothesis& hypothesis) {
  const DenseSystem system(hypothesis.samples);
  const Index count = system.count();
  const Index factor = hypothesis.factor_direction();
  const Matrix values = system.as_rows(hypothesis.values);
  Matrix solutions = values;
  system.solve(solutions);

  Likelihood result{count - 1, std::log(system.mean_precision), std::vector<double>(factor), {}};
  for (Index t = 0; t < values.rows(); ++t) {
    result.targets.push_back({0, {}, Matrix(hypothesis.directions(), system.order(), 0)});
    std::ranges::copy(values.row(t), result.targets[t].scores.row(factor).begin());
  }
  Matrix traces(count, factor);
  constexpr Index block = 4 * DenseSystem::widest_panel;
  parallel_for((count + block - 1) / block, [&](Index task, int) {
    HWY_DYNAMIC_DISPATCH(differentiate_panels)
    (hypothesis, system, solutions, task * block, std::min((task + 1) * block, count), traces,
     result.targets);
  });
  for (Index i = 0; i < count; ++i) {
    result.log_determinant -= 2 * std::log(system.factor(i, i));
    for (Index p = 0; p < factor; ++p) result.determinant_slopes[p] += traces(i, p);
  }
  result.determinant_slopes.push_back(static_cast<double>(result.count));

  for (Likelihood::Target& target : result.targets) {
    system.whiten(target.scores);
    const auto residuals = target.scores.row(factor);
    for (Index p = 0; p <= factor; ++p) {
      target.square_slopes.push_back(-std::inner_product(residuals.begin(), residuals.end(),
                                                         target.scores.row(p).begin(), 0.0));
    }
    target.squares = -target.square_slopes[factor];
  }
  return result;
}

}  // namespace barynet
#endif
