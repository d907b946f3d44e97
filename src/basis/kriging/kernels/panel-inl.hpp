// Compiled once for each SIMD target, so it has no include guard.

#include "correlation-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Several vectors for one `DenseSystem`, a vector to a lane. They are solved together, so that
/// each entry of the factor is loaded once for all.
class Panel {
 public:
  /// Four rows of this many packs fill half of the registers.
  static constexpr Index packs = pack_size == 8 ? 4 : 2;
  static constexpr Index width = packs * pack_size;

  explicit Panel(const DenseSystem& system) : system_(system), entries_(system.order() * packs) {}

  [[nodiscard]] Pack* row(Index i) const { return &entries_[i * packs]; }
  [[nodiscard]] double& at(Index i, Index lane) const {
    return reinterpret_cast<double*>(row(i))[lane];
  }
  void clear(Index first) const { std::fill(row(first), row(system_.order()), spread(0)); }

  /// Takes the rows from `first`, and repeats the last if they run out.
  void load(MatrixView rows, Index first) const {
    for (Index lane = 0; lane < width; ++lane) {
      const auto source = rows.row(std::min(first + lane, rows.rows() - 1));
      for (Index i = 0; i < size_of(source); ++i) at(i, lane) = source[i];
    }
  }
  void store(Index length, Matrix& rows, Index first, Index column = 0) const {
    for (Index w = 0; w < packs; ++w)
      store_rows(row(0) + w, length, packs, rows, first + w * pack_size, column);
  }

  /// Each lane's sum of products with a vector of numbers.
  [[nodiscard]] std::array<Pack, packs> dot(std::span<const double> numbers) const {
    std::array<Pack, packs> sums;
    sums.fill(spread(0));
    for (Index i = 0; i < size_of(numbers); ++i) {
      for (Index w = 0; w < packs; ++w)
        sums[w] = hn::MulAdd(spread(numbers[i]), row(i)[w], sums[w]);
    }
    return sums;
  }

  /// Solves for the rows [first, last), taking those before as zero. Both are multiples of four.
  void solve_lower(Index first, Index last) const {
    for (Index i = first; i < last; i += 4) {
      subtract_products(i, first, i);
      for (Index a = i; a < i + 4; ++a) settle(a, i, a);
    }
  }
  /// Solves for the rows from `first` on.
  void solve_upper(Index first) const {
    for (Index i = system_.order() - 4; i >= first; i -= 4) {
      subtract_products(i, i + 4, system_.order());
      for (Index a = i + 3; a >= i; --a) settle(a, a + 1, i + 4);
    }
  }

  /// After the lower solve, adds what makes each solution add up to `total`. Returns the Lagrange
  /// multipliers.
  std::array<Pack, packs> constrain(double total) const {
    std::array<Pack, packs> multipliers = dot(system_.ones);
    for (Pack& sum : multipliers) sum = (spread(total) - sum) / spread(system_.mean_precision);
    for (Index i = 0; i < system_.count(); ++i) {
      for (Index w = 0; w < packs; ++w)
        row(i)[w] = hn::MulAdd(spread(system_.ones[i]), multipliers[w], row(i)[w]);
    }
    return multipliers;
  }

  /// Takes from four rows their products, by the factor's entries, with the rows [first, last).
  HWY_INLINE void subtract_products(Index top, Index first, Index last) const {
    const double* factors = system_.factor.row(top).data();
    const Index stride = system_.factor.columns();
    Pack sums[4 * packs];
#pragma GCC unroll 16
    for (Index s = 0; s < 4 * packs; ++s) sums[s] = row(top)[s];
    for (Index k = first; k < last; ++k) {
#pragma GCC unroll 16
      for (Index s = 0; s < 4 * packs; ++s)
        sums[s] =
            hn::NegMulAdd(spread(factors[s / packs * stride + k]), row(k)[s % packs], sums[s]);
    }
#pragma GCC unroll 16
    for (Index s = 0; s < 4 * packs; ++s) row(top)[s] = sums[s];
  }

  /// The same for one row, which is then divided by its pivot.
  HWY_INLINE void settle(Index i, Index first, Index last) const {
    for (Index w = 0; w < packs; ++w) {
      Pack sum = row(i)[w];
      for (Index k = first; k < last; ++k)
        sum = hn::NegMulAdd(spread(system_.factor(i, k)), row(k)[w], sum);
      row(i)[w] = sum * spread(system_.factor(i, i));
    }
  }

 private:
  const DenseSystem& system_;
  Packs entries_;
};

/// A place in each lane of a panel, and its correlations with a system's samples.
class PanelPlaces {
 public:
  explicit PanelPlaces(const DenseSystem& system)
      : system_(system), d_(system.places.columns()), places_(d_ * Panel::packs) {}

  /// Takes the rows from `first`, in lengths from the system's origin.
  void load(MatrixView places, Index first) const {
    for (Index j = 0; j < d_; ++j) {
      for (Index w = 0; w < Panel::packs; ++w) {
        places_[j * Panel::packs + w] = gathered([&](Index lane) {
          return places(std::min(first + w * pack_size + lane, places.rows() - 1), j);
        });
      }
    }
  }

  /// From the lanes of pack w to sample i, along axis j.
  [[nodiscard]] HWY_INLINE Pack offset(Index i, Index j, Index w) const {
    return spread(system_.places(i, j)) - places_[j * Panel::packs + w];
  }

  /// With the samples before `last`; the other rows get zeros.
  void correlations(Index last, const Panel& out, const Panel* falls = nullptr) const {
    for (Index i = 0; i < last; ++i) {
      std::array<Pack, Panel::packs> sums;
      sums.fill(spread(0));
      for (Index j = 0; j < d_; ++j) {
        for (Index w = 0; w < Panel::packs; ++w)
          sums[w] = hn::MulAdd(offset(i, j, w), offset(i, j, w), sums[w]);
      }
      std::ranges::copy(sums, out.row(i));
    }
    correlate(system_.family, out.row(0), last * Panel::packs, falls ? falls->row(0) : nullptr);
    out.clear(last);
  }

 private:
  const DenseSystem& system_;
  Index d_;
  Packs places_;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
