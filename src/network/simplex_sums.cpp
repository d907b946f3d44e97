#include "simplex_sums.hpp"

#include <array>
#include <cmath>

#include "barynet/core/hash.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/parallel/delaunay_weights.hpp"

namespace barynet {
namespace {

/// For each simplex of W vertices, Σ share·λλᵀ and Σ share·λt over its examples.
template <int W>
class SimplexSums {
 public:
  SimplexSums(const ScaledExamples& examples, std::span<const std::uint32_t> channel_of,
              Index channels)
      : examples_(examples),
        channel_of_(channel_of),
        targets_(size_of(examples.scales())),
        problem_(channels, targets_) {}

  /// `first` is the example at the start of the piece's batch.
  void add(const SparseWeights& piece, Index first) {
    // In a loop of their own, the reads from all over memory overlap.
    shares_.resize(piece.rows());
    values_.resize(piece.rows() * targets_);
    for (Index row = 0; row < piece.rows(); ++row)
      shares_[row] = examples_.share(first + piece.queries[row]);
    for (Index j = 0; j < targets_; ++j) {
      double squares = 0;
      for (Index row = 0; row < piece.rows(); ++row) {
        const double value = examples_.target(first + piece.queries[row], j);
        values_[row * targets_ + j] = value;
        squares += shares_[row] * value * value;
      }
      problem_.constants[j] += squares / 2;
    }
    for (Index row = 0; row < piece.rows(); ++row) {
      add_example(&piece.slots[row * W], &piece.weights[row * W], shares_[row],
                  &values_[row * targets_]);
    }
  }

  LeastSquares finish() && {
    for (Index number = 0; number < size_of(simplices_); ++number) add_rows(number);
    return std::move(problem_);
  }

 private:
  using Vertices = std::array<std::uint32_t, W>;
  using Square = std::array<std::array<double, W>, W>;  // Only the upper triangle is used
  struct Simplex {
    Vertices channels;  // Ascending
    Square products{};
    std::array<double, W> touches{};
  };

  /// A simplex as the search lists it.
  struct Listing {
    std::array<Slot, W> slots{max_slots};
    std::array<std::uint8_t, W> order{};  // Of the slots, by channel
    Index number = 0;
  };

  /// Neighbouring examples list the same few simplices, so recent ones are remembered.
  const Listing& listing_of(const Slot* slots) {
    std::uint32_t hash = 0;
    for (int k = 0; k < W; ++k) hash = (hash + slots[k]) * 0x9e3779b1;
    Listing& listing = recent_[hash >> 22];
    if (is_same(listing.slots.data(), slots)) return listing;
    std::copy_n(slots, W, listing.slots.begin());
    std::iota(listing.order.begin(), listing.order.end(), 0);
    std::ranges::sort(listing.order, {}, [&](int k) { return channel_of_[slots[k]]; });
    Vertices channels;
    for (int k = 0; k < W; ++k) channels[k] = channel_of_[slots[listing.order[k]]];
    listing.number = find(channels);
    return listing;
  }

  void add_example(const Slot* slots, const double* given, double share, const double* values) {
    const Listing& listing = listing_of(slots);
    const Index number = listing.number;
    std::array<double, W> weights;
    for (int k = 0; k < W; ++k) weights[k] = given[listing.order[k]];
    Simplex& simplex = simplices_[number];
    for (int k = 0; k < W; ++k) {
      const double weight = share * weights[k];
      simplex.touches[k] = std::max(simplex.touches[k], weights[k]);
      for (int i = k; i < W; ++i) simplex.products[k][i] += weight * weights[i];
      double* moments = &moments_[(number * W + k) * targets_];
      moments[0] += weight * values[0];
      for (Index j = 1; j < targets_; ++j) moments[j] += weight * values[j];
    }
  }

  std::int32_t& table_entry(const Vertices& channels) {
    // Simplices that share their first vertex lie together, so the part in use stays in cache.
    std::uint64_t rest = 0;
    for (int k = 1; k < W; ++k) rest = (rest + channels[k]) * 0x9e3779b97f4a7c15;
    for (std::uint64_t place = channels[0] * std::uint64_t{run} + (rest >> 32) % run;;
         place = mix(place)) {
      std::int32_t& entry = table_[place & (table_.size() - 1)];
      if (entry < 0 || is_same(simplices_[entry].channels.data(), channels.data())) return entry;
    }
  }

  static bool is_same(const std::uint32_t* a, const std::uint32_t* b) {
    std::uint32_t difference = 0;
    for (int k = 0; k < W; ++k) difference |= a[k] ^ b[k];
    return difference == 0;
  }

  Index find(const Vertices& channels) {
    if (4 * simplices_.size() >= table_.size()) {
      table_.assign(std::bit_ceil(std::max(2 * table_.size(), run * channel_of_.size())), -1);
      for (std::int32_t k = 0; k < size_of(simplices_); ++k)
        table_entry(simplices_[k].channels) = k;
    }
    std::int32_t& entry = table_entry(channels);
    if (entry < 0) {
      entry = static_cast<std::int32_t>(simplices_.size());
      simplices_.push_back({channels});
      moments_.resize(moments_.size() + W * targets_, 0);
    }
    return entry;
  }

  /// Cholesky's factor of the products, with the diagonal raised by this share of itself. Products
  /// of too few examples are singular, and rounding may have made them indefinite.
  static bool factorise(const Square& products, double lift, Square& factor) {
    factor = {};
    for (int k = 0; k < W; ++k) {
      if (products[k][k] < 0x1p-900) continue;
      for (int i = k; i < W; ++i) {
        double rest = products[k][i] * (i == k ? 1 + lift : 1);
        for (int above = 0; above < k; ++above) rest -= factor[above][k] * factor[above][i];
        if (i == k && !(rest > products[k][k] * lift / 2)) return false;
        factor[k][i] = i == k ? std::sqrt(rest) : rest / factor[k][k];
      }
    }
    return true;
  }

  void add_rows(Index number) {
    const Simplex& simplex = simplices_[number];
    Square factor;
    for (double lift = 0x1p-51; !factorise(simplex.products, lift, factor);) lift *= 8;
    const auto moments = [&](int k) {
      return std::span(moments_).subspan((number * W + k) * targets_, targets_);
    };
    for (int k = 0; k < W; ++k) {
      const Index channel = simplex.channels[k];
      problem_.touches[channel] = std::max(problem_.touches[channel], simplex.touches[k]);
      for (int i = 0; i < W; ++i)
        problem_.masses[channel] += simplex.products[std::min(i, k)][std::max(i, k)];
      if (factor[k][k] == 0) continue;
      for (Index j = 0; j < targets_; ++j) {
        double& target = moments(k)[j];
        for (int above = 0; above < k; ++above) target -= factor[above][k] * moments(above)[j];
        target /= factor[k][k];
        problem_.constants[j] -= target * target / 2;
      }
      problem_.targets.append(moments(k));
      for (int i = k; i < W; ++i) {
        if (factor[k][i] == 0) continue;
        problem_.rows.columns.push_back(static_cast<PetscInt>(simplex.channels[i]));
        problem_.rows.entries.push_back(factor[k][i]);
      }
      problem_.rows.end_row(number);
    }
  }

  static constexpr std::size_t run = W <= 3 ? 16 : 64;

  const ScaledExamples& examples_;
  std::span<const std::uint32_t> channel_of_;  // By slot
  Index targets_;
  LeastSquares problem_;
  std::vector<Simplex> simplices_;
  std::vector<double> moments_;
  std::vector<std::int32_t> table_;
  std::array<Listing, 1024> recent_;
  Buffer<double> shares_;
  Buffer<double> values_;
};

}  // namespace

bool has_crowded_simplices(MatrixView channels, Index examples_per_rank,
                           const ModelOptions& options) {
  constexpr std::array<Index, 3> simplices_per_channel{1, 2, 7};
  const Index d = channels.columns();
  return is_barycentric(options) && d <= 3 &&
         examples_per_rank >= 2 * (d + 1) * simplices_per_channel[d - 1] * channels.rows();
}

LeastSquares sum_by_simplex(const Placing& placing, const ScaledExamples& examples) {
  DistributedSamples mesh(Communicator(MPI_COMM_SELF), Matrix(placing.channels),
                          placing.options.scale.multipliers);
  return with_dimension<2, 3>(mesh.index().dimension() + 1, [&]<int W>() {
    SimplexSums<W == any_dimension ? 4 : W> sums(examples, mesh.index().tree().rows,
                                                 placing.channels.rows());
    placing.in_batches(placing.examples.rows(), [&](Share batch) {
      Index outside = 0;
      const auto image = mesh.map().apply(placing.examples.slice(batch.first, batch.count));
      delaunay_weights(mesh, image.points, [&](SparseWeights& piece) {
        outside += std::ranges::count(piece.status, Status::outside);
        sums.add(piece, batch.first);
      });
      return outside;
    });
    return std::move(sums).finish();
  });
}

}  // namespace barynet
