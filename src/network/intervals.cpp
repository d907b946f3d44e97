#include "intervals.hpp"

#include <cmath>

#include "barynet/core/hash.hpp"
#include "footing.hpp"

namespace barynet {
namespace {

constexpr Index interval_neighbours = 24;
constexpr double most_trials = 4000;
/// Even a query at a sample keeps this share of the nearby faces' spread.
constexpr double least_looseness = 0.05;

/// Σ |λ| |x − foot|², which the error of a smooth target grows with.
double face_spread(const SparseWeights& piece, Index row, MatrixView points, const double* foot) {
  double sum = 0;
  for (Index k = 0; k < piece.width; ++k) {
    const double weight = std::abs(piece.weights_of(row)[k]);
    if (weight == 0) continue;
    sum += weight *
           squared_distance(points.row(piece.slots_of(row)[k]).data(), foot, points.columns());
  }
  return sum;
}

}  // namespace

Matrix repeat_deviations(const DistributedSamples& samples, MatrixView values) {
  Matrix deviations = samples.merge(Matrix(values));
  const Matrix owned = samples.to_owners().forward(Matrix(values));
  const KdTree& tree = samples.index().tree();
  for (const Slot slot : samples.owned_slots()) {
    const auto repeats = tree.repeats_of(slot);
    for (Index j = 0; j < owned.columns(); ++j) {
      double picked = owned(tree.rows[slot], j);
      for (const auto& repeat : repeats) {
        const double value = owned(repeat.row, j);
        if (hash_point({&value, 1}) < hash_point({&picked, 1})) picked = value;
      }
      deviations(slot, j) = picked - deviations(slot, j);
    }
  }
  return deviations;
}

// `visit` gets the row, and its place for each target.
template <class Visit>
void Intervals::survey(StencilFinder& finder, const SparseWeights& piece, MatrixView feet,
                       std::span<const double> spreads, const Visit& visit) {
  std::vector<std::uint32_t> rows(piece.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const Neighbours near = finder.near(feet, rows, piece, interval_neighbours);
  finder.samples().fill_guests(residuals_, near.slots);
  const MatrixView gains = finder.gains();
  const Index c = gains.columns();
  std::vector<double> shares(near.width);
  std::vector<Place> places(c);
  for (Index row = 0; row < piece.rows(); ++row) {
    const auto slots = near.of(row);
    const double farthest = near.distances_of(row).back();
    const double edge = farthest > 0 ? farthest * (1 + 0x1p-20) : 1;
    double total = 0;
    for (Index k = 0; k < near.width; ++k) {
      const bool apart = outside_is_rare_ && residuals_(slots[k], c + 1) != 0;
      // The very nearest count less: in a trial, their residuals hold the left-out sample's noise.
      const double depth = near.distances_of(row)[k] / edge;
      total += shares[k] = (depth + 0.02) * (1 - depth) * (apart ? 0x1p-60 : 1);
    }
    for (double& share : shares) share /= total;
    const auto mean = [&](const auto& value) {
      double sum = 0;
      for (Index k = 0; k < near.width; ++k) sum += shares[k] * value(slots[k]);
      return sum;
    };
    const double usual = mean([&](Slot slot) { return residuals_(slot, c); });
    const double looseness = least_looseness + spreads[row] / (usual + 1e-4 * edge);
    const double distance = std::sqrt(
        squared_distance(piece.points.row(row).data(), feet.row(row).data(), feet.columns()));
    for (Index j = 0; j < c; ++j) {
      const double residual = mean([&](Slot slot) { return residuals_(slot, j); });
      places[j] = {residual, looseness, distance, 0};
      if (distance == 0) continue;
      const double middle = mean([&](Slot slot) { return gains(slot, j); });
      const double variation = mean([&](Slot slot) { return std::abs(gains(slot, j) - middle); });
      places[j].overreach = distance / std::sqrt(edge) * (residual + variation);
    }
    visit(row, places);
  }
}

Intervals::Intervals(DistributedSamples& samples, Matrix& gains, MatrixView deviations,
                     const LeftOut& left_out) {
  if (samples.total_points() < 2) {
    throw bad_input("intervals need at least two distinct samples, so that one can be left out");
  }
  const Index c = gains.columns();
  const std::vector<Slot> owned = samples.owned_slots();
  residuals_ = Matrix(samples.index().held(), c + 2, 0);
  Matrix feet(size_of(owned), samples.index().dimension());
  Index outside = 0;
  const auto note_faces = [&](const SparseWeights& piece) {
    const Footing footing(piece, samples.index().points(), false);
    for (Index row = 0; row < piece.rows(); ++row) {
      const Slot slot = owned[piece.queries[row]];
      const auto foot = footing.feet().row(row);
      std::ranges::copy(foot, feet.row(piece.queries[row]).begin());
      residuals_(slot, c) = face_spread(piece, row, samples.index().points(), foot.data());
      residuals_(slot, c + 1) = footing.is_outside(row) ? 1 : 0;
      outside += Index{footing.is_outside(row)};
    }
  };
  const Matrix predicted = left_out(select_rows(samples.index().points(), owned), note_faces);
  for (Index i = 0; i < size_of(owned); ++i) {
    for (Index j = 0; j < c; ++j) {
      const double deviation = deviations.rows() > 0 ? deviations(owned[i], j) : 0;
      residuals_(owned[i], j) = std::abs(gains(owned[i], j) - predicted(i, j) + deviation);
    }
  }
  samples.fill_halo(residuals_);
  calibrate({samples, gains, true}, owned, feet, samples.communicator().sum(outside));
}

void Intervals::calibrate(StencilFinder finder, std::span<const Slot> owned, MatrixView all_feet,
                          Index outside) {
  DistributedSamples& samples = finder.samples();
  const Index c = finder.gains().columns();
  outside_is_rare_ = 3 * outside < samples.total_points();
  // The trials are chosen by their coordinates alone.
  SparseWeights trials;
  Matrix feet = trials.points = Matrix(0, all_feet.columns());
  std::vector<double> spreads;
  for (Index i = 0; i < size_of(owned); ++i) {
    const auto point = finder.points().row(owned[i]);
    const bool apart = outside_is_rare_ && residuals_(owned[i], c + 1) != 0;
    const auto kind = static_cast<double>(apart ? outside : samples.total_points());
    if (unit_interval(hash_point(point)) * kind >= most_trials) continue;
    trials.queries.push_back(owned[i]);
    trials.points.append(point);
    feet.append(all_feet.row(i));
    spreads.push_back(residuals_(owned[i], c));
  }
  std::vector<Trial> own;
  survey(finder, trials, feet, spreads, [&](Index row, std::span<const Place> places) {
    for (Index j = 0; j < c; ++j) own.push_back({places[j], residuals_(trials.queries[row], j)});
  });
  samples.dismiss_guests();
  const Buffer<Trial> all = samples.communicator().all_gather<Trial>(own).items;
  for (Index j = 0; j < c; ++j) {
    own.clear();
    for (Index i = j; i < size_of(all); i += c) own.push_back(all[i]);
    rules_.push_back(IntervalRule::fitted_to(own, outside_is_rare_));
  }
}

void Intervals::measure(StencilFinder& finder, const SparseWeights& piece, Prediction& result) {
  const Footing footing(piece, finder.points(), false);
  const MatrixView feet = footing.feet();
  std::vector<double> spreads(piece.rows());
  for (Index row = 0; row < piece.rows(); ++row) {
    spreads[row] = face_spread(piece, row, finder.points(), feet.row(row).data());
  }
  survey(finder, piece, feet, spreads, [&](Index row, std::span<const Place> places) {
    const Index query = piece.queries[row];
    for (Index j = 0; j < size_of(places); ++j) {
      result.interval(query, j) =
          std::isnan(result.values(query, j)) ? missing : rules_[j].width(places[j]);
    }
  });
}

}  // namespace barynet
