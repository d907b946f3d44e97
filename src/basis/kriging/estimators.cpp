#include <fmt/format.h>

#include <Eigen/QR>
#include <cmath>

#include "barynet/core/threads.hpp"
#include "barynet/parallel/nearest_samples.hpp"
#include "fit/neighbour_choice.hpp"
#include "kernels/global_kriging.hpp"
#include "kriging.hpp"

namespace barynet {
namespace {

/// A noisier sample counts for nothing anyway, and the systems stay in range.
constexpr double most_noise = 1e100;
/// Rounding may give a corner this much on one route to a simplex, and nothing on another.
constexpr double rounding_share = 0x1p-30;
/// A task's weights stay in cache, and it is long beside setting up its systems.
constexpr Index weights_in_a_task = Index{1} << 15;

/// The covariance's metric along the search axes.
Metric search_metric(const Covariance& covariance, const InputMap& map) {
  const Metric own = metric_of(covariance, map.inputs());
  const Index d = map.dimension();
  Metric metric{{}, map.axis_units()};
  assert(own.turn.rows() == 0);
  if (size_of(metric.factors) == map.inputs()) {
    for (Index j = 0; j < d; ++j) metric.factors[j] *= own.factors[j];
    return metric;
  }
  Matrix steps(d, map.inputs());
  for (Index k = 0; k < d; ++k)
    map.offset_to_user(Eigen::VectorXd(Eigen::VectorXd::Unit(d, k)).data(), &steps(k, 0));
  const Matrix images = own.apply(steps);
  // The triangle measures as the images do, in as many coordinates as there are search axes.
  const Eigen::HouseholderQR<Eigen::MatrixXd> factor(
      Eigen::Map<const Eigen::MatrixXd>(images.data(), map.inputs(), d));
  metric = {Matrix(d, d, 0), std::vector<double>(d, 1)};
  for (Index j = 0; j < d; ++j) {
    for (Index l = j; l < d; ++l) metric.turn(j, l) = factor.matrixQR()(j, l);
  }
  return metric;
}

/// A field of the noise in each point's mean value, over the sill. It has no columns if that is the
/// nugget everywhere. Collective.
Matrix noise_field(const Covariance& covariance, const DistributedSamples& samples,
                   MatrixView row_weights) {
  const bool known = row_weights.columns() > 0;
  if (!known && samples.total_rows() == samples.total_points()) return {};
  const KdTree& tree = samples.index().tree();
  const Matrix arrived = known ? samples.to_owners().forward(Matrix(row_weights)) : Matrix();
  Matrix noise(samples.index().held(), 1, 0);
  std::vector<double> weights;
  for (const Slot slot : samples.owned_slots()) {
    weights.assign(1, known ? arrived(tree.rows[slot], 0) : 1);
    for (const auto& repeat : tree.repeats_of(slot))
      weights.push_back(known ? arrived(repeat.row, 0) : 1);
    std::ranges::sort(weights);  // So that row order cannot change the rounding
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    double variance = known ? 1 / total : 0;
    for (const double weight : weights) variance += covariance.nugget * std::pow(weight / total, 2);
    noise(slot, 0) = std::min(variance / covariance.sill, most_noise);
  }
  samples.fill_halo(noise);
  return noise;
}

/// What the two ways of kriging share.
class Kriging : public Estimator {
 protected:
  /// Collective.
  Kriging(const Covariance& covariance, DistributedSamples& samples, MatrixView gains,
          MatrixView row_weights)
      : samples_(samples),
        model_{covariance.family,
               {},
               search_metric(covariance, samples.map()),
               covariance.nugget / covariance.sill,
               {}},
        noise_(noise_field(covariance, samples, row_weights)),
        units_(gains.columns(), std::sqrt(covariance.sill)) {
    // The sill is the first target's. Others that share the covariance go by their ranges.
    const Box box = global_box(samples.communicator(), gains);
    const auto width = [&](Index t) { return box.upper[t] / 2 - box.lower[t] / 2; };
    const double first = std::clamp(width(0), 1e-100, 1e100);
    for (Index t = 0; t < gains.columns(); ++t) units_[t] *= width(t) / first;
  }

  /// Calls `task(first, count)` on blocks of the rows, in parallel, to fill the results.
  template <class Task>
  void in_blocks(const EstimateRequest& request, Estimates& found, const Task& task) const {
    const Index rows = request.places.rows();
    const Index targets = size_of(units_);
    found.values.reshape(rows, targets);
    found.gradients.reshape(rows, request.gradients ? targets * request.places.columns() : 0);
    found.deviations.reshape(rows, request.deviations ? targets : 0);
    found.weights.reshape(rows, request.weights ? width() : 0);
    constexpr Index panel = DenseSystem::widest_panel;
    const Index block = panel * std::max<Index>(1, weights_in_a_task / width() / panel);
    parallel_for((rows + block - 1) / block, [&](Index number, int /*worker*/) {
      task(number * block, std::min(block, rows - number * block));
    });
  }

  /// Keeps what was asked for of a block's weights and variances.
  void keep(const KrigingWeights& kriged, Index first, Estimates& found) const {
    for (Index i = 0; i < kriged.variances.rows(); ++i) {
      const double deviation = std::sqrt(kriged.variances(i, 0) + model_.nugget);
      for (Index t = 0; t < found.deviations.columns(); ++t)
        found.deviations(first + i, t) = deviation * units_[t];
    }
    if (found.weights.columns() > 0)
      std::ranges::copy(kriged.weights.flat(), &found.weights(first, 0));
  }

  /// Sums the gains as differences from the first, which keeps constants exact and a large offset
  /// out of the rounding. Halves cannot overflow.
  static void sum(const KrigingWeights& kriged, Index i, MatrixView gains,
                  std::span<const Slot> slots, Index row, Estimates& found) {
    const Index count = size_of(slots);
    const Index axes = kriged.slopes.columns() / count;
    for (Index t = 0; t < gains.columns(); ++t) {
      const double base = gains(slots[0], t) / 2;
      const auto rise = [&](const double* weights) {
        double total = 0;
        for (Index k = 0; k < count; ++k) total += weights[k] * (gains(slots[k], t) / 2 - base);
        return total;
      };
      found.values(row, t) = 2 * (base + rise(kriged.weights.row(i).data()));
      for (Index j = 0; j < axes; ++j)
        found.gradients(row, t * axes + j) = 2 * rise(kriged.slopes.row(i).data() + j * count);
    }
  }

  DistributedSamples& samples_;
  KrigingSamples model_;  // Without the points and their noise
  mutable Matrix noise_;  // Only a collective call on split samples adds guests to it
  std::vector<double> units_;
};

class NeighbourKriging final : public Kriging {
 public:
  NeighbourKriging(const ModelOptions& options, const Covariance& covariance,
                   DistributedSamples& samples, MatrixView gains, MatrixView row_weights)
      : Kriging(covariance, samples, gains, row_weights),
        neighbours_(options.neighbours),
        corners_(kriges_with_corners(options, samples) ? samples.index().dimension() + 1 : 0) {}

  [[nodiscard]] Index width() const override { return neighbours_ + corners_; }

  [[nodiscard]] Estimates estimate(const EstimateRequest& request) const override {
    Estimates found;
    Buffer<Slot> edges(request.places.rows());
    found.slots = choose_samples(request, edges);
    samples_.fill_guests(request.gains, found.slots);
    KrigingSamples model = model_;
    if (noise_.columns() > 0) samples_.fill_guests(noise_, found.slots);
    model.noise = std::as_const(noise_).flat();
    model.points = samples_.index().points();
    in_blocks(request, found, [&](Index first, Index count) {
      Matrix shares(count, corners_);
      for (Index k = 0; k < count * corners_; ++k)
        shares.flat()[k] =
            std::max(request.piece.weights[first * corners_ + k] - rounding_share, 0.0);
      const auto slots = std::span(found.slots).subspan(first * width(), count * width());
      KrigingWeights kriged;
      krige_locally(
          model,
          {request.places.slice(first, count), width(), slots,
           std::span(edges).subspan(first, count), shares,
           request.gradients ? request.weight_slopes.slice(first * corners_, count * corners_)
                             : MatrixView()},
          request.gradients, kriged);
      for (Index i = 0; i < count; ++i)
        sum(kriged, i, request.gains, slots.subspan(i * width(), width()), first + i, found);
      keep(kriged, first, found);
    });
    return found;
  }

 private:
  /// Each row's neighbours and corners, and the next sample after its neighbours. Collective.
  Buffer<Slot> choose_samples(const EstimateRequest& request, std::span<Slot> edges) const {
    const SparseWeights& piece = request.piece;
    assert(corners_ == 0 || piece.rows() == 0 || piece.width == corners_);
    const Neighbours near =
        nearest_samples(samples_, request.places, neighbours_ + 1 + Index{request.leave_out});
    Buffer<Slot> slots(piece.rows() * width());
    for (Index row = 0; row < piece.rows(); ++row) {
      const auto is_left_out = [&](Slot slot) {
        return request.leave_out &&
               std::ranges::equal(samples_.index().points().row(slot), piece.points.row(row));
      };
      const Slot* next = near.of(row).data();
      Slot* own = &slots[row * width()];
      for (Index k = 0; k <= neighbours_; ++k) {
        if (is_left_out(*next)) ++next;
        (k < neighbours_ ? own[k] : edges[row]) = *next++;
      }
      for (Index k = 0; k < corners_; ++k)
        own[neighbours_ + k] =
            piece.weights_of(row)[k] > rounding_share ? piece.slots_of(row)[k] : own[0];
    }
    return slots;
  }

  Index neighbours_;
  Index corners_;
};

/// Every rank factorises all the samples, in the order of their coordinates.
class SharedKriging final : public Kriging {
 public:
  SharedKriging(const Covariance& covariance, DistributedSamples& samples, MatrixView gains,
                MatrixView row_weights)
      : Kriging(covariance, samples, gains, row_weights), order_(samples.total_points()) {
    const std::vector<Slot> owned = samples.owned_slots();
    const auto gathered = [&](MatrixView field) {
      return Matrix(
          samples.communicator().all_gather<double>(select_rows(field, owned).flat()).items,
          field.columns());
    };
    const Matrix points = gathered(samples.index().points());
    std::iota(order_.begin(), order_.end(), 0);
    std::vector<Slot> arrivals = order_;
    sort_by_coordinates(points, arrivals);
    points_ = select_rows(points, arrivals);
    gains_ = select_rows(gathered(gains), arrivals);
    const Matrix noise = noise_.columns() > 0 ? select_rows(gathered(noise_), arrivals) : Matrix();
    KrigingSamples model = model_;
    model.points = points_;
    model.noise = noise.flat();
    dual_.emplace(system_.emplace(model), gains_);
  }

  [[nodiscard]] Index width() const override { return size_of(order_); }

  [[nodiscard]] Estimates estimate(const EstimateRequest& request) const override {
    Estimates found;
    if (request.weights) {
      found.slots = nearest_samples(samples_, points_.view().slice(0, 1), width()).slots;
      sort_by_coordinates(samples_.index().points(), found.slots);
    }
    in_blocks(request, found, [&](Index first, Index count) {
      if (request.leave_out) return leave_out(request, first, count, found);
      const MatrixView places = request.places.slice(first, count);
      Matrix values;
      Matrix gradients;
      dual_->evaluate(places, values, request.gradients ? &gradients : nullptr);
      std::ranges::copy(values.flat(), &found.values(first, 0));
      if (request.gradients) std::ranges::copy(gradients.flat(), &found.gradients(first, 0));
      if (!request.deviations && !request.weights) return;
      KrigingWeights kriged;
      krige_globally(*system_, places, request.weights, kriged);
      keep(kriged, first, found);
    });
    return found;
  }

 private:
  static void sort_by_coordinates(MatrixView points, std::span<Slot> rows) {
    std::ranges::sort(rows, [&](Slot a, Slot b) {
      return std::ranges::lexicographical_compare(points.row(a), points.row(b));
    });
  }

  void leave_out(const EstimateRequest& request, Index first, Index count, Estimates& found) const {
    std::vector<Index> absent;
    for (Index row = first; row < first + count; ++row) {
      absent.push_back(*std::ranges::partition_point(order_, [&](Slot i) {
        return std::ranges::lexicographical_compare(points_.row(i), request.piece.points.row(row));
      }));
    }
    KrigingWeights kriged;
    krige_without(*system_, absent, request.places.slice(first, count), request.gradients, kriged);
    for (Index i = 0; i < count; ++i) sum(kriged, i, gains_, order_, first + i, found);
    keep(kriged, first, found);
  }

  std::vector<Slot> order_;  // 0, 1, 2, ...
  Matrix points_;
  Matrix gains_;
  std::optional<DenseSystem> system_;
  std::optional<DualSurface> dual_;
};

}  // namespace

std::unique_ptr<Estimator> make_kriging(const ModelOptions& options, DistributedSamples& samples,
                                        MatrixView gains, MatrixView row_weights) {
  const Covariance covariance = parse_covariance(options.covariance);
  const bool shared = kriges_globally(options, samples);
  if (!shared && options.neighbours > most_neighbours) {
    throw bad_input(fmt::format(
        "`neighbours` must be at most {}, or cover all the samples if those are at most {}; there "
        "are {}",
        most_neighbours, most_shared_samples, samples.total_points()));
  }
  if (shared) return std::make_unique<SharedKriging>(covariance, samples, gains, row_weights);
  return std::make_unique<NeighbourKriging>(options, covariance, samples, gains, row_weights);
}

}  // namespace barynet
