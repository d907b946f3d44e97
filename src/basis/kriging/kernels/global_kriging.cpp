#include "global_kriging.hpp"

#include "kernel_includes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kriging/kernels/global_kriging.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "panel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// The correlations' derivatives as the queries move along one axis.
void differentiate(const DenseSystem& system, const PanelPlaces& places, const Panel& falls,
                   Index axis, const Panel& out) {
  out.clear(0);
  system.metric.for_image_of(axis, [&](Index l, double entry) HWY_ATTR {
    for (Index i = 0; i < system.count(); ++i) {
      for (Index w = 0; w < Panel::packs; ++w)
        out.row(i)[w] += falls.row(i)[w] * places.offset(i, l, w) * spread(entry);
    }
  });
}

void store_column(const std::array<Pack, Panel::packs>& packs, Matrix& out, Index first,
                  Index column) {
  for (Index w = 0; w < Panel::packs; ++w)
    store_rows(&packs[w], 1, 1, out, first + w * pack_size, column);
}

void weigh_panels(const DenseSystem& system, MatrixView queries, KrigingWeights& result) {
  const Index count = system.count();
  const bool slopes = result.slopes.columns() > 0;
  const PanelPlaces places(system);
  const Panel panel(system);
  const Panel falls(system);
  for (Index first = 0; first < queries.rows(); first += Panel::width) {
    places.load(queries, first);
    places.correlations(count, panel, slopes ? &falls : nullptr);
    panel.solve_lower(0, system.order());
    std::array<Pack, Panel::packs> variances;
    variances.fill(spread(1));
    for (Index i = 0; i < count; ++i) {
      for (Index w = 0; w < Panel::packs; ++w)
        variances[w] = hn::NegMulAdd(panel.row(i)[w], panel.row(i)[w], variances[w]);
    }
    const auto multipliers = panel.constrain(1);
    for (Index w = 0; w < Panel::packs; ++w) {
      const Pack of_mean = multipliers[w] * multipliers[w] * spread(system.mean_precision);
      variances[w] = hn::Max(variances[w] + of_mean, spread(0));
    }
    store_column(variances, result.variances, first, 0);
    if (result.weights.columns() == 0) continue;
    panel.solve_upper(0);
    panel.store(count, result.weights, first);
    for (Index j = 0; j < queries.columns() && slopes; ++j) {
      differentiate(system, places, falls, j, panel);
      panel.solve_lower(0, system.order());
      panel.constrain(0);
      panel.solve_upper(0);
      panel.store(count, result.slopes, first, j * count);
    }
  }
}

void sum_correlations(const DenseSystem& system, MatrixView coefficients, MatrixView queries,
                      Matrix& values, Matrix* gradients) {
  const Index d = queries.columns();
  const PanelPlaces places(system);
  const Panel panel(system);
  const Panel falls(system);
  for (Index first = 0; first < queries.rows(); first += Panel::width) {
    places.load(queries, first);
    places.correlations(system.count(), panel, gradients ? &falls : nullptr);
    for (Index t = 0; t < coefficients.rows(); ++t)
      store_column(panel.dot(coefficients.row(t)), values, first, t);
    for (Index j = 0; j < d && gradients != nullptr; ++j) {
      differentiate(system, places, falls, j, panel);
      for (Index t = 0; t < coefficients.rows(); ++t)
        store_column(panel.dot(coefficients.row(t)), *gradients, first, t * d + j);
    }
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(weigh_panels);
HWY_EXPORT(sum_correlations);

void krige_globally(const DenseSystem& system, MatrixView queries, bool weights,
                    KrigingWeights& result) {
  result.reshape(queries.rows(), weights ? system.count() : 0, 0);
  HWY_DYNAMIC_DISPATCH(weigh_panels)(system, system.in_lengths(queries), result);
}

// As in Dubrule's identity, a sample's column of the inverse is its residual from the others, over
// that residual's variance. So a multiple of it takes the sample's weight away.
void krige_without(const DenseSystem& system, std::span<const Index> absent, MatrixView queries,
                   bool slopes, KrigingWeights& result) {
  const Index count = system.count();
  assert(count >= 2);
  result.reshape(queries.rows(), count, slopes ? queries.columns() : 0);
  HWY_DYNAMIC_DISPATCH(weigh_panels)(system, system.in_lengths(queries), result);
  Matrix columns(queries.rows(), system.order(), 0);
  for (Index k = 0; k < queries.rows(); ++k) columns(k, absent[k]) = 1;
  system.solve(columns);
  for (Index k = 0; k < queries.rows(); ++k) {
    const double precision = columns(k, absent[k]);
    const auto remove_from = [&](double* weights) {
      const double multiple = weights[absent[k]] / precision;
      for (Index i = 0; i < count; ++i) weights[i] -= multiple * columns(k, i);
      weights[absent[k]] = 0;
    };
    result.variances(k, 0) += std::pow(result.weights(k, absent[k]), 2) / precision;
    remove_from(&result.weights(k, 0));
    for (Index first = 0; first < result.slopes.columns(); first += count)
      remove_from(&result.slopes(k, first));
  }
}

DualSurface::DualSurface(const DenseSystem& system, MatrixView values)
    : system_(system), coefficients_(system.as_rows(values)) {
  for (Index t = 0; t < values.columns(); ++t) {
    means_.push_back(values(0, t) + std::inner_product(system.mean_weights.begin(),
                                                       system.mean_weights.end(),
                                                       coefficients_.row(t).begin(), 0.0));
  }
  system.solve(coefficients_);
}

void DualSurface::evaluate(MatrixView queries, Matrix& values, Matrix* gradients) const {
  const Index targets = size_of(means_);
  values.reshape(queries.rows(), targets);
  if (gradients != nullptr) gradients->reshape(queries.rows(), targets * queries.columns());
  HWY_DYNAMIC_DISPATCH(sum_correlations)
  (system_, coefficients_, system_.in_lengths(queries), values, gradients);
  for (Index i = 0; i < queries.rows(); ++i) {
    for (Index t = 0; t < targets; ++t) values(i, t) += means_[t];
  }
}

}  // namespace barynet
#endif
