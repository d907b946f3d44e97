#include "monomials.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "barynet/core/hash.hpp"

namespace barynet {
namespace {

std::vector<Monomials::Term> list_terms(Index dimension, int degree) {
  std::vector<Monomials::Term> terms;
  for (Index axis = 0; axis < dimension; ++axis) terms.push_back({-1, axis});
  Index parent = 0;
  for (int order = 2; order <= degree; ++order) {
    for (const Index end = size_of(terms); parent < end; ++parent) {
      for (Index axis = terms[parent].axis; axis < dimension; ++axis)
        terms.push_back({parent, axis});
    }
  }
  return terms;
}

void plan_products(Monomials& plan) {
  // Multiplying monomials adds their keys.
  std::vector<std::uint64_t> keys;
  for (const auto [parent, axis] : plan.terms)
    keys.push_back(mix(axis + 1) + (parent < 0 ? 0 : keys[parent]));
  std::unordered_map<std::uint64_t, Index> places;
  for (Index i = size_of(keys) - 1; i >= 0; --i) {
    for (Index k = 0, listed = 0; k <= i; ++k) {
      const auto [known, is_new] = places.try_emplace(keys[i] + keys[k], place_in_triangle(i, k));
      if (!is_new) {
        plan.repeats.push_back({place_in_triangle(i, k), known->second});
        continue;
      }
      if (listed % 4 == 0) plan.products.push_back({i, {k, k, k, k}});
      plan.products.back().others[listed++ % 4] = k;
    }
  }
  // The four then stay in the nearest cache.
  std::ranges::stable_sort(plan.products, {}, &Monomials::Products::others);
}

}  // namespace

const Monomials& Monomials::of(Index dimension, int degree) {
  // A plan costs as much as many fits, and queries may come one at a time.
  thread_local std::map<std::pair<Index, int>, Monomials> known;
  Monomials& plan = known[{dimension, degree}];
  if (plan.terms.empty()) {
    plan.terms = list_terms(dimension, degree);
    plan_products(plan);
  }
  return plan;
}

}  // namespace barynet
