#include "simplex_sums.hpp"

#include <array>

#include "barynet/geometry/dimension.hpp"
#include "barynet/parallel/delaunay_weights.hpp"

namespace barynet {
namespace {

/// For simplices of W vertices. Neighbouring examples list the same few, so sums are kept apart
/// for the recent ones.
template <int W>
class SimplexSums {
 public:
  SimplexSums(const ScaledExamples& examples, std::span<const std::uint32_t> channel_of,
              Index channels)
      : examples_(examples),
        channel_of_(channel_of),
        targets_(size_of(examples.scales())),
        problem_(LeastSquares::summed(channels, targets_)) {}

  /// `first` is the example at the start of the piece's batch.
  void add(const SparseWeights& piece, Index first) {
    examples_.gather(piece.queries, first, shares_, values_, problem_.constants);
    with_dimension<1, 1>(targets_, [&]<int Targets>() {
      for (Index row = 0; row < piece.rows(); ++row) {
        add_example(&piece.slots[row * W], &piece.weights[row * W], shares_[row], &values_(row, 0),
                    Dimension<Targets>(targets_));
      }
    });
  }

  LeastSquares finish() && {
    for (Index place = 0; place < size_of(recent_); ++place) hand_over(place);
    return std::move(problem_);
  }

 private:
  struct Simplex {
    std::array<Slot, W> slots{};  // Ascending
    std::int32_t examples = 0;
    std::array<double, W> touches{};
  };

  template <class Count>
  void add_example(const Slot* given_slots, const double* given_weights, double share,
                   const double* values, Count targets) {
    std::array<Slot, W> slots;
    std::array<double, W> weights;
    std::uint32_t hash = 0;
    for (int k = 0; k < W; ++k) {
      int rank = 0;
      for (int i = 0; i < W; ++i)
        rank += int{i < k ? given_slots[i] <= given_slots[k] : given_slots[i] < given_slots[k]};
      slots[rank] = given_slots[k];
      weights[rank] = given_weights[k];
      hash += given_slots[k] * (given_slots[k] + 0x9e3779b1);
    }
    const Index place = (hash * 0x9e3779b1) >> (32 - recent_bits);
    Simplex& simplex = recent_[place];
    Slot difference = 0;
    for (int k = 0; k < W; ++k) difference |= slots[k] ^ simplex.slots[k];
    if (difference != 0 || simplex.examples == GramMatrix::most_block_rows) {
      hand_over(place);
      simplex = {slots};
    }
    ++simplex.examples;
    double* products = products_.data() + place * W * (W + targets);
    for (int k = 0; k < W; ++k, products += W + targets) {
      const double weight = share * weights[k];
      simplex.touches[k] = std::max(simplex.touches[k], weights[k]);
      for (int i = k; i < W; ++i) products[i] += weight * weights[i];
      for (Index j = 0; j < targets; ++j) products[W + j] += weight * values[j];
    }
  }

  void hand_over(Index place) {
    const Simplex& simplex = recent_[place];
    if (simplex.examples == 0) return;
    const Index stride = W + targets_;
    const std::span<double> products = products_.row(place);
    std::array<Slot, W> channels;
    for (int k = 0; k < W; ++k) {
      const Slot channel = channels[k] = channel_of_[simplex.slots[k]];
      problem_.touches[channel] = std::max(problem_.touches[channel], simplex.touches[k]);
      for (int i = 0; i < W; ++i)
        problem_.masses[channel] += products[std::min(i, k) * stride + std::max(i, k)];
    }
    problem_.gram.add_block(channels, products.data(), stride);
    std::ranges::fill(products, 0);
  }

  static constexpr int recent_bits = 10;

  const ScaledExamples& examples_;
  std::span<const std::uint32_t> channel_of_;  // By slot
  Index targets_;
  LeastSquares problem_;
  std::vector<Simplex> recent_ = std::vector<Simplex>(1 << recent_bits);
  Matrix products_{1 << recent_bits, W*(W + targets_), 0};  // Of each, as `add_block` takes them
  Buffer<double> shares_;
  Matrix values_;
};

}  // namespace

bool has_small_simplices(Index dimension, const ModelOptions& options) {
  return dimension <= 3 && options.basis == Basis::delaunay && options.degree == 1 &&
         options.outside != Outside::extrapolate;
}

LeastSquares sum_by_simplex(const Placing& placing, const ScaledExamples& examples) {
  DistributedSamples mesh(Communicator{}, Matrix(placing.channels),
                          placing.options.scale.multipliers);
  return with_dimension<2, 3>(mesh.index().dimension() + 1, [&]<int W>() {
    SimplexSums<W == any_dimension ? 4 : W> sums(examples, mesh.index().tree().rows,
                                                 placing.channels.rows());
    placing.in_batches(placing.examples.rows(), [&](Share batch) {
      Index outside = 0;
      const auto image = mesh.map().apply(placing.examples.slice(batch.first, batch.count));
      delaunay_weights(mesh, image.points,
                       [&](SparseWeights& piece) {
                         outside += std::ranges::count(piece.status, Status::outside);
                         sums.add(piece, batch.first);
                       },
                       {.near = placing.options.outside != Outside::project});
      return outside;
    });
    return std::move(sums).finish();
  });
}

}  // namespace barynet
