#include "lattice_lines.hpp"

#include <cmath>
#include <numeric>

#include "barynet/geometry/cone.hpp"
#include "barynet/parallel/nearest_samples.hpp"
#include "ladder.hpp"

namespace barynet {
namespace {

/// A line ends where no sample lies within this many steps of its continuation. That lets the steps
/// of a graded mesh grow by a third.
constexpr double step_tolerance = 0.35;
/// The root mean square of normal numbers over their median size.
constexpr double rms_in_medians = 1.48;
/// The median of fewer would too often be far too high.
constexpr Index fewest_lines = 10;

using Line = std::vector<Slot>;

/// Adds samples to the ends of the lines until they have this many, or no more can be added.
void extend(DistributedSamples& samples, std::vector<Line>& lines, Index length) {
  const Index d = samples.index().dimension();
  for (Index round = 2; round < length; ++round) {
    std::vector<Line*> open;
    Matrix ahead(0, d);
    for (Line& line : lines) {
      if (size_of(line) != round) continue;
      open.push_back(&line);
      ahead.append(samples.index().points().row(line.back()));
      for (Index j = 0; j < d; ++j) {
        double& x = ahead(ahead.rows() - 1, j);
        x += x - samples.index().point(line[round - 2])[j];
      }
    }
    const Neighbours nearest = nearest_samples(samples, ahead, 1);
    for (Index i = 0; i < ahead.rows(); ++i) {
      const double step = squared_distance(samples.index().point(open[i]->back()), &ahead(i, 0), d);
      if (nearest.squared_distances[i] < step_tolerance * step_tolerance * step)
        open[i]->push_back(nearest.slots[i]);
    }
  }
}

Index main_input(MatrixView points, const Line& line) {
  const auto run = [&](Index j) { return std::abs(points(line.back(), j) - points(line[0], j)); };
  Index main = 0;
  for (Index j = 1; j < points.columns(); ++j) main = run(j) > run(main) ? j : main;
  return main;
}

/// Appends the size of each target's difference over these samples.
void append_differences(const StencilFinder& finder, std::span<const Slot> line,
                        std::vector<double>& sizes) {
  std::vector<double> places(line.size(), 0), weights(line.size());
  const auto point = [&](Index k) { return finder.points().row(line[k]).data(); };
  for (Index k = 1; k < size_of(line); ++k)
    places[k] = places[k - 1] +
                std::sqrt(squared_distance(point(k - 1), point(k), finder.points().columns()));
  set_difference(places, weights);
  const MatrixView gains = finder.gains();
  for (Index j = 0; j < gains.columns(); ++j) {
    double sum = 0;
    for (Index k = 1; k < size_of(line); ++k)
      sum += weights[k] * (gains(line[k], j) - gains(line[0], j));
    sizes.push_back(std::abs(sum));
  }
}

}  // namespace

void set_difference(std::span<const double> places, std::span<double> weights) {
  const double width = places.back() - places.front();
  for (Index a = 0; a < size_of(places); ++a) {
    weights[a] = 1;
    for (Index b = 0; b < size_of(places); ++b)
      weights[a] *= a == b ? 1 : width / (places[a] - places[b]);
  }
  const double norm =
      std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0));
  for (double& weight : weights) weight /= norm;
}

std::vector<LineDifferences> differences_along_lines(StencilFinder& finder,
                                                     std::span<const Slot> centres, int order) {
  DistributedSamples& samples = finder.samples();
  const Index axes = finder.local_dimension(), targets = finder.gains().columns();
  const Index length = order + 2;
  const std::vector<Slot> steps = finder.rings().steps_from(centres);
  std::vector<Line> lines;
  for (Index k = 0; k < size_of(steps); ++k)
    lines.push_back(steps[k] == no_neighbour ? Line() : Line{centres[k / axes], steps[k]});
  extend(samples, lines, length);
  // One that has met an edge grows at its other end.
  for (Line& line : lines) std::ranges::reverse(line);
  extend(samples, lines, length);
  std::vector<Slot> slots;
  for (const Line& line : lines) slots.insert(slots.end(), line.begin(), line.end());
  samples.fill_guests(finder.gains(), slots);

  // A line joins two families: by the rank of its step's length, which tells a curved mesh's axes
  // apart, and by the input that it mostly follows, which does so where the steps are equal.
  std::vector<std::vector<double>> families(axes + finder.points().columns());
  for (Index k = 0; k < size_of(lines); ++k) {
    if (size_of(lines[k]) < length) continue;
    for (const Index family : {k % axes, axes + main_input(finder.points(), lines[k])}) {
      append_differences(finder, std::span(lines[k]).first(length - 1), families[family]);
      append_differences(finder, lines[k], families[family]);
    }
  }
  std::vector<LineDifferences> found(targets);
  for (const std::vector<double>& family : families) {
    const Matrix all(samples.communicator().all_gather<double>(family).items, 2 * targets);
    for (Index j = 0; j < targets && all.rows() >= fewest_lines; ++j) {
      const LineDifferences sizes{rms_in_medians * column_quantile(all, j),
                                  rms_in_medians * column_quantile(all, targets + j)};
      if (sizes.lower > found[j].lower) found[j] = sizes;
    }
  }
  return found;
}

}  // namespace barynet
