#include "kriging/kernels/kernel_includes.hpp"
#include "likelihood.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kriging/fit/vecchia_likelihood.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kriging/kernels/lane_system-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// `out` gets the product of `contrast` with the covariance's derivative along a pair of axes.
HWY_INLINE void change_along(const LaneSystem& system, Index count, const Pack* falls,
                             std::array<Index, 2> pair, const Pack* contrast, Pack* out) {
  for (Index i = 0; i <= count; ++i) {
    const Pack* row = i < count ? falls + place_in_triangle(i, 0) : system.query_falls();
    const Pack first = system.place(i)[pair[0]];
    const Pack second = system.place(i)[pair[1]];
    const Pack own = contrast[i];
    Pack sum = spread(0);
    for (Index k = 0; k < i; ++k) {
      const Pack* other = system.place(k);
      const Pack entry = row[k] * (first - other[pair[0]]) * (second - other[pair[1]]);
      sum = hn::NegMulAdd(entry, contrast[k], sum);
      out[k] = hn::NegMulAdd(entry, own, out[k]);
    }
    out[i] = sum;
  }
}

/// Fills the rows [first, last) of `terms`. Each has the variance of a row's error and then each
/// target's error: first their derivatives along all directions but the factor's, then themselves.
void predict_rows(const Hypothesis& hypothesis, const Conditioning& conditioning, Index first,
                  Index last, Matrix& terms) {
  const KrigingSamples& samples = hypothesis.samples;
  const Index count = conditioning.earlier.width;
  const Index targets = hypothesis.values.columns();
  const Index directions = hypothesis.directions();
  LaneSystem system(samples.family, samples.points.columns(), count);
  const Index order = system.order();
  const Packs falls(place_in_triangle(count, 0));
  const Packs contrast(count + 1);
  const Packs noise(count + 1);
  const Packs change(count + 1);
  const Packs solutions(targets * order);
  const Packs out(terms.columns());
  for (Index start = first; start < last; start += pack_size) {
    std::array<const Slot*, pack_size> slots;
    std::array<const double*, pack_size> places;
    std::array<Index, pack_size> own;
    for (Index lane = 0; lane < pack_size; ++lane) {
      const Index position = std::min(start + lane, last - 1);
      slots[lane] = conditioning.earlier.of(position).data();
      own[lane] = conditioning.rows[position];
      places[lane] = samples.points.row(own[lane]).data();
    }
    const auto row = [&](Index i, Index lane) { return i < count ? slots[lane][i] : own[lane]; };
    system.load(samples, slots, places);
    for (Index i = 0; i <= count; ++i)
      noise[i] = gathered([&](Index lane) { return samples.noise_of(row(i, lane)); });
    for (Index i = 0; i < count; ++i) system.noise(i) = noise[i];
    out[directions - 1] = system.weigh(falls.data()) + noise[count];
    for (Index i = 0; i < count; ++i) contrast[i] = hn::Neg(system.weights()[i]);
    contrast[count] = spread(1);

    for (Index t = 0; t < targets; ++t) {
      Pack* rises = &solutions[t * order];
      for (Index i = 0; i < count; ++i) {
        rises[i] = gathered([&](Index lane) {
          return hypothesis.values(slots[lane][i], t) - hypothesis.values(own[lane], t);
        });
      }
      out[(t + 2) * directions - 1] = pack_dot(contrast.data(), rises, count);
      system.solve(rises);
    }
    for (Index p = 0; p < hypothesis.factor_direction(); ++p) {
      if (p < size_of(hypothesis.pairs)) {
        change_along(system, count, falls.data(), hypothesis.pairs[p], contrast.data(),
                     change.data());
      } else {
        const Pack nugget = spread(samples.nugget);
        const bool known = p == hypothesis.known_direction();
        for (Index i = 0; i <= count; ++i)
          change[i] = contrast[i] * (known ? noise[i] - nugget : nugget);
      }
      out[p] = pack_dot(contrast.data(), change.data(), count + 1);
      for (Index t = 0; t < targets; ++t) {
        out[(t + 1) * directions + p] =
            hn::Neg(pack_dot(&solutions[t * order], change.data(), count));
      }
    }
    store_rows(out.data(), terms.columns(), 1, terms, start);
  }
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(predict_rows);

Likelihood vecchia_likelihood(const Hypothesis& hypothesis, const Conditioning& conditioning) {
  const Index count = size_of(conditioning.rows);
  const Index directions = hypothesis.directions();
  const Index factor = hypothesis.factor_direction();
  const Index targets = hypothesis.values.columns();
  Matrix terms(count, (targets + 1) * directions);
  constexpr Index block = 256;  // Whole packs, so that no task writes another's rows
  parallel_for((count + block - 1) / block, [&](Index task, int) {
    HWY_DYNAMIC_DISPATCH(predict_rows)
    (hypothesis, conditioning, task * block, std::min((task + 1) * block, count), terms);
  });

  Likelihood result{count, 0, std::vector<double>(directions), {}};
  result.targets.assign(targets, {0, result.determinant_slopes, Matrix(directions, 2 * count)});
  for (Index i = 0; i < count; ++i) {
    const double precision = 1 / terms(i, factor);
    const double unit = std::sqrt(precision);
    result.log_determinant -= std::log(precision);
    for (Index p = 0; p < directions; ++p) result.determinant_slopes[p] += terms(i, p) * precision;
    for (Index t = 0; t < targets; ++t) {
      Likelihood::Target& target = result.targets[t];
      const double* errors = &terms(i, (t + 1) * directions);
      const double error = errors[factor] * unit;
      target.squares += error * error;
      for (Index p = 0; p < directions; ++p) {
        const double by_variance = error * terms(i, p) * precision;
        const double by_mean = p < factor ? errors[p] * unit : 0;
        target.square_slopes[p] += error * (2 * by_mean - by_variance);
        target.scores(p, 2 * i) = by_variance;
        target.scores(p, 2 * i + 1) = std::numbers::sqrt2 * by_mean;
      }
    }
  }
  return result;
}

Conditioning condition(MatrixView points, Index wanted, Index count) {
  // Repeated points count once, so the first rows may hold too few.
  Index first = count;
  while (2 * first < points.rows() && SampleIndex(points.slice(0, first)).held() < count)
    first *= 2;
  Conditioning result;
  const Index later = points.rows() - first;
  wanted = std::min(wanted, later);
  for (Index k = 0; k < wanted; ++k) result.rows.push_back(first + k * later / wanted);
  for (Index prefix = first; prefix < points.rows(); prefix *= 2) {
    const SampleIndex index(points.slice(0, prefix));
    const std::span rows(std::ranges::lower_bound(result.rows, prefix),
                         std::ranges::lower_bound(result.rows, 2 * prefix));
    if (prefix == first) result.earlier.width = std::min(count, index.held());
    for (const Slot slot : index.nearest(select_rows(points, rows), result.earlier.width).slots)
      result.earlier.slots.push_back(index.tree().rows[slot]);
  }
  return result;
}

}  // namespace barynet
#endif
