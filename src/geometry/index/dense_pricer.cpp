#include "dense_pricer.hpp"

#include "barynet/geometry/box.hpp"
#include "barynet/geometry/shortlist.hpp"
#include "dense_kernels.hpp"

namespace barynet {

DenseSamples::DenseSamples(MatrixView points)
    : count(points.rows()),
      padded((count + dense_panel - 1) / dense_panel * dense_panel),
      middle(points.columns()),
      panels(padded * (points.columns() + 1), 0) {
  const Index d = points.columns();
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < d; ++j) middle[j] += points(i, j) / static_cast<double>(count);
  }
  for (Index i = 0; i < count; ++i) {
    float* x = &panels[i / dense_panel * dense_panel * (d + 1) + i % dense_panel];
    for (Index j = 0; j < d; ++j) x[j * dense_panel] = static_cast<float>(points(i, j) - middle[j]);
    const double squared = squared_distance(points.row(i).data(), middle.data(), d);
    x[d * dense_panel] = static_cast<float>(squared);
    radius = std::max(radius, std::sqrt(squared));
  }
}

DensePricer& DensePricer::of_this_thread(const DenseSamples& samples) {
  thread_local DensePricer pricer;
  pricer.samples_ = &samples;
  pricer.dimension_ = size_of(samples.middle);
  pricer.factors_.resize((pricer.dimension_ + 1) * block);
  pricer.scores_.resize(samples.padded * block);
  return pricer;
}

void DensePricer::set_column(Index column, double square, std::span<const double> linear) {
  double squared = 0;
  for (const double factor : linear) squared += factor * factor;
  const double unit = std::max({std::sqrt(squared), square, 0x1p-500});
  for (Index j = 0; j < dimension_; ++j) {
    factors_[j * block + column] = static_cast<float>(linear[j] / unit);
  }
  factors_[dimension_ * block + column] = static_cast<float>(square / unit);
  // A dot product of d + 1 floats errs by (d + 1) · 2⁻²⁴ of the sum of its terms, which `largest`
  // bounds. Rounding the factors and the samples adds a few more, and underflow the last term.
  const double largest = samples_->radius * (std::sqrt(squared) + square * samples_->radius);
  columns_[column] = {unit,
                      static_cast<double>(dimension_ + 8) * 0x1p-24 * largest + 0x1p-100 * unit};
}

void DensePricer::multiply() {
  multiply_panels(samples_->panels.data(), samples_->padded, dimension_ + 1, factors_.data(),
                  scores_.data());
  for (Index column = 0; column < block; ++column) {
    float* row = scores_.data() + column * samples_->padded;
    std::fill(row + samples_->count, row + samples_->padded,
              std::numeric_limits<float>::infinity());
  }
}

double DensePricer::low_score(Index column, Index count) {
  if (count >= samples_->count) return infinity;
  // The count-th lowest of a few more groups' minima: far cheaper than selecting among all.
  minima_.resize(std::min(samples_->padded, (3 * count / dense_panel + 1) * dense_panel));
  find_group_minima(scores(column), samples_->padded, minima_);
  std::nth_element(minima_.begin(), minima_.begin() + count - 1, minima_.end());
  return minima_[count - 1] * columns_[column].unit;
}

void DensePricer::collect(Index column, double most, std::vector<Slot>& slots) const {
  constexpr double largest = std::numeric_limits<float>::max();
  slots.clear();
  collect_low_scores(
      scores(column), samples_->padded,
      static_cast<float>(std::clamp(most / columns_[column].unit, -largest, largest)), slots);
}

void DensePricer::near(MatrixView queries, Index count,
                       std::vector<std::vector<Slot>>& candidates) {
  assert(queries.rows() <= block);
  std::vector<double> linear(dimension_);
  for (Index k = 0; k < queries.rows(); ++k) {
    for (Index j = 0; j < dimension_; ++j) linear[j] = 2 * (samples_->middle[j] - queries(k, j));
    set_column(k, 1, linear);
  }
  multiply();
  candidates.resize(queries.rows());
  for (Index k = 0; k < queries.rows(); ++k) {
    collect(k, low_score(k, count) + 3 * columns_[k].error, candidates[k]);
  }
}

void DensePricer::price(MatrixView points, std::span<const double> tilt,
                        std::span<const Probe* const> probes, std::span<std::vector<Slot>> found) {
  std::vector<double> linear(dimension_);
  std::array<double, block> edges{};  // The score at the region's edge
  for (Index first = 0; first < size_of(probes); first += block) {
    const Index count = std::min(block, size_of(probes) - first);
    for (Index k = 0; k < count; ++k) {
      const Probe& probe = *probes[first + k];
      const double square = probe.is_open() ? 0 : probe.square() - tilt_squared_norm;
      double squared_offset = 0;
      edges[k] = 0;
      for (Index j = 0; j < dimension_; ++j) {
        const double offset = probe.origin()[j] - samples_->middle[j];
        const double pull = probe.is_open() ? probe.normal()[j] : 2 * probe.centre()[j];
        linear[j] = -2 * square * offset - pull;
        edges[k] -= offset * (square * offset + pull);
        squared_offset += offset * offset;
      }
      set_column(k, square, linear);
      const double farthest = samples_->radius + std::sqrt(squared_offset);
      edges[k] += probe.is_open() ? probe.thickness() + probe.spread() * farthest : probe.band();
      // The edge is a sum in double of terms no larger than this product.
      columns_[k].error += distance_rounding * farthest * (columns_[k].unit + farthest);
    }
    multiply();
    for (Index k = 0; k < count; ++k) {
      choose(k, edges[k], *probes[first + k], points, tilt.data(), found[first + k]);
    }
  }
}

void DensePricer::choose(Index column, double edge, const Probe& probe, MatrixView points,
                         const double* tilt, std::vector<Slot>& found) {
  const auto [unit, error] = columns_[column];
  collect(column, edge + 2 * error, found);
  const auto clearly_in = [&, row = scores(column), unit = unit, error = error](Slot slot) {
    // A left-out sample is always in its own ball, and promises no other solve.
    return row[slot] * unit < edge - 16 * error - 0x1p-12 * unit * samples_->radius &&
           !std::equal(probe.query(), probe.query() + dimension_, points.row(slot).data());
  };
  if (std::ranges::any_of(found, clearly_in)) {
    // Another solve is certain, so samples that nearly violate come too, and save a round.
    collect(column, low_score(column, probe.limit()) + 2 * error, found);
    if (size_of(found) <= 2 * probe.limit()) return;
    collect(column, edge + 2 * error, found);
  }
  Shortlist best;
  best.restart(points, probe.limit());
  for (const Slot slot : found) best.offer(probe.priority(points.row(slot).data(), tilt), slot);
  found.clear();
  for (const auto& entry : best.finish()) found.push_back(entry.slot);
}

}  // namespace barynet
