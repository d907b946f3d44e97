#include "dense_system.hpp"

#include "kernel_includes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kriging/kernels/dense_system.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "panel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// A panel of the factor's rows at a time: their correlations, solved by the rows before them.
void factor_by_panels(DenseSystem& system) {
  const Index count = system.count();
  Matrix& factor = system.factor;
  const Panel panel(system);
  const PanelPlaces places(system);
  for (Index first = 0; first < system.order(); first += Panel::width) {
    const Index last = first + Panel::width;
    places.load(system.places, first);
    places.correlations(std::min(last, count), panel);
    for (Index padding = std::max(first, count); padding < last; ++padding) {
      for (Index i = 0; i < count; ++i) panel.at(i, padding - first) = 0;
    }
    const auto keep = [&](Index i, Index from) {
      for (Index k = from; k < last; ++k) factor(i, k) = factor(k, i) = panel.at(i, k - first);
    };
    const auto noise = [&](Index i) { return i < count ? system.noise[i] : 0; };
    for (Index i = first; i < last; ++i) panel.at(i, i - first) = 1 + noise(i);
    panel.solve_lower(0, first);
    for (Index i = 0; i < first; ++i) keep(i, first);
    for (Index i = first; i < last; i += 4) panel.subtract_products(i, 0, first);
    for (Index i = first; i < last; ++i) {
      double pivot = panel.at(i, i - first);
      for (Index k = first; k < i; ++k) pivot -= factor(i, k) * factor(i, k);
      // No exact pivot is below the sample's noise.
      factor(i, i) = 1 / std::sqrt(std::max(pivot, noise(i)));
      panel.settle(i, first, i);
      keep(i, i + 1);
    }
  }

  panel.clear(0);
  for (Index i = 0; i < count; ++i) panel.at(i, 0) = 1;
  panel.solve_lower(0, system.order());
  for (Index i = 0; i < count; ++i) system.ones.push_back(panel.at(i, 0));
  system.mean_precision = lanes_of(panel.dot(system.ones)[0])[0];
  panel.solve_upper(0);
  for (Index i = 0; i < count; ++i)
    system.mean_weights.push_back(panel.at(i, 0) / system.mean_precision);
}

void solve_rows(const DenseSystem& system, bool wholly, Matrix& rows) {
  assert(rows.columns() == system.order());
  const Panel panel(system);
  for (Index first = 0; first < rows.rows(); first += Panel::width) {
    panel.load(rows, first);
    panel.solve_lower(0, system.order());
    panel.constrain(0);
    if (wholly) panel.solve_upper(0);
    panel.store(system.order(), rows, first);
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(factor_by_panels);
HWY_EXPORT(solve_rows);

DenseSystem::DenseSystem(const KrigingSamples& samples)
    : family(samples.family),
      origin(samples.points.row(0).begin(), samples.points.row(0).end()),
      metric(samples.metric) {
  places = in_lengths(samples.points);
  for (Index i = 0; i < count(); ++i) noise.push_back(samples.noise_of(i));
  const Index padded = (count() + widest_panel - 1) / widest_panel * widest_panel;
  // A spare cache line in each row keeps a column's entries out of one cache set.
  factor.reshape(padded, padded + 8);
  HWY_DYNAMIC_DISPATCH(factor_by_panels)(*this);
}

Matrix DenseSystem::in_lengths(MatrixView points) const {
  Matrix moved(points.rows(), points.columns());
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index j = 0; j < points.columns(); ++j) moved(i, j) = points(i, j) - origin[j];
  }
  return metric.apply(moved);
}

Matrix DenseSystem::as_rows(MatrixView values) const {
  Matrix rows(values.columns(), order(), 0);
  for (Index i = 0; i < count(); ++i) {
    for (Index t = 0; t < values.columns(); ++t) rows(t, i) = values(i, t) - values(0, t);
  }
  return rows;
}

void DenseSystem::whiten(Matrix& rows) const {
  HWY_DYNAMIC_DISPATCH(solve_rows)(*this, false, rows);
}

void DenseSystem::solve(Matrix& rows) const { HWY_DYNAMIC_DISPATCH(solve_rows)(*this, true, rows); }

}  // namespace barynet
#endif
