#pragma once

#include <array>
#include <vector>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// The terms of a polynomial, the constant aside, and a plan for their products with each other.
/// Most products repeat, as x²·y² does xy·xy: of those of degree 4 in 5-D, only a sixth differ.
struct Monomials {
  /// An earlier monomial times one coordinate.
  struct Term {
    Index parent;
    Index axis;
  };
  /// One term's products with four that are no later. Some of those may be the same.
  struct Products {
    Index term;
    std::array<Index, 4> others;
  };
  /// Places in a lower triangle, packed by rows.
  struct Repeat {
    Index place;
    Index original;
  };

  std::vector<Term> terms;  ///< By degree, from the coordinates themselves, which have no parent
  std::vector<Products> products;
  std::vector<Repeat> repeats;

  [[nodiscard]] static const Monomials& of(Index dimension, int degree);
};

[[nodiscard]] constexpr Index place_in_triangle(Index row, Index column) {
  return row * (row + 1) / 2 + column;
}

}  // namespace barynet
