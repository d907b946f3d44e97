#pragma once

#include "barynet/surface/weight_sums.hpp"
#include "chart_patches.hpp"
#include "dual.hpp"
#include "sheet.hpp"

namespace barynet {

/// Answers queries on or beside a sheet from the patches of their nearest samples, which needs no
/// simplex. A share that those patches cannot determine passes to wider ones. What is left, and the
/// share of a query that is too far from the sheet, *stays* with the answer from the simplex.
class SheetBlend {
 public:
  struct Rules {
    int degree;
    bool limited;
    bool gradients;
    /// Whether the values stay level along the normals outside the hull. Elsewhere they follow the
    /// sheet's corners, so that affine targets are exact.
    bool level_outside;
  };

  SheetBlend(StencilFinder& finder, const Sheet& sheet, Rules rules)
      : finder_(finder), sheet_(sheet), rules_(rules) {}

  /// Finds the sheet's part in these rows. If there are weights, it adds its own, and scales those
  /// that come later by the share that stays. Collective.
  void cover(const SparseWeights& piece, std::vector<std::uint32_t> rows, WeightSums* weights);

  /// Whether nothing stays.
  [[nodiscard]] bool covers(Index row) const;
  /// Whether the query is, besides, on the sheet as nearly as its samples can tell.
  [[nodiscard]] bool holds(Index row) const { return is_off_[row] == 0 && covers(row); }

  // Each of these takes the simplex's answer, and gives the whole.
  [[nodiscard]] double value(Index row, Index target, double simplex) const;
  [[nodiscard]] double doubt(Index row, Index target, double simplex) const;
  void mix_gradient(Index row, Index target, double simplex, double* gradient) const;

  struct Round {
    Index centres;  ///< Beyond the sheet's dimension
    Index widening;
    double leverage;
  };

 private:
  /// One target at one query.
  struct Sum {
    double anchor = 0;  ///< The nearest sample's value, which keeps an offset out of the rounding
    Dual rise;
    Dual stays;
    double doubt = 0;
    bool is_used = false;
  };

  template <class Number>
  struct Offer;

  template <class Number>
  void blend(const SparseWeights& piece, std::span<const std::uint32_t> rows, Round round);
  template <class Number>
  [[nodiscard]] Offer<Number> offer(const SparseWeights& piece, Index use) const;
  template <class Number>
  void accept(const SparseWeights& piece, Index use, const Offer<Number>& offer, Number share);
  [[nodiscard]] const Sum& sum(Index row, Index target) const {
    return sums_[row * finder_.gains().columns() + target];
  }
  [[nodiscard]] Sum& sum(Index row, Index target) {
    return sums_[row * finder_.gains().columns() + target];
  }

  StencilFinder& finder_;
  const Sheet& sheet_;
  Rules rules_;
  WeightSums* weights_ = nullptr;
  std::vector<Slot> corners_;
  ChartPatches patches_;
  Buffer<Use> uses_;
  std::vector<Index> sorted_places_;  // By a use's place: where it stands after the sorting

  // By row.
  std::vector<Dual> open_;  // The share that is still to be given
  std::vector<char> is_off_;
  std::vector<Sum> sums_;
};

}  // namespace barynet
