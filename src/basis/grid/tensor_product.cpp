#include "tensor_product.hpp"

#include <cmath>

#include "barynet/geometry/dimension.hpp"

namespace barynet {

TensorProduct::TensorProduct(const NodeTable& table, const InputMap& map, int degree,
                             const DirectRequest& request)
    : table_(table),
      map_(map),
      request_(request),
      is_plain_(degree == 1 && !request.weights && request.result.gradients.columns() == 0),
      units_(map.axis_units()),
      taps_(table.dimension()) {}

void TensorProduct::answer(Index first, Index last, std::vector<std::uint32_t>& left) {
  with_dimension<2, 6>(is_plain_ ? table_.dimension() : 0, [&]<int D>() {
    for (Index row = first; row < last; ++row) {
      if (request_.off_span.empty() || request_.off_span[row] == Status::inside) {
        if constexpr (D != any_dimension) {
          if (answer_multilinear<D>(row)) continue;
        }
        if (answer_in_full(row)) continue;
      }
      left.push_back(static_cast<std::uint32_t>(row));
    }
  });
}

/// The usual case, in registers. It declines a query outside the grid's box, and a sum that
/// overflows.
template <int D>
inline bool TensorProduct::answer_multilinear(Index row) {
  constexpr int corners = 1 << D;
  const double* query = request_.queries.data() + row * D;
  // From the nearest corner, so that nodes and constants come out exactly.
  std::array<Index, corners> nodes;
  std::array<double, D> shares;
  std::array<Index, D> steps;
  nodes[0] = 0;
  double bound = 0;
  for (int j = 0; j < D; ++j) {
    const Axis& axis = table_.axis(j);
    if (axis.clamp(query[j]) != query[j]) return false;
    const Index interval = axis.interval_of(query[j]);
    const double behind = query[j] - axis.level(interval);
    const double ahead = axis.level(interval + 1) - query[j];
    const Index upper = ahead < behind;
    nodes[0] += table_.stride(j) * (interval + upper);
    steps[j] = table_.stride(j) * (1 - 2 * upper);
    shares[j] = std::min(ahead, behind) / (ahead + behind);
    bound += behind * units_[j] * (ahead * units_[j]);
  }
#pragma GCC unroll 6
  for (int j = 0; j < D; ++j) {
    for (int k = 0; k < 1 << j; ++k) nodes[k + (1 << j)] = nodes[k] + steps[j];
  }
  const MatrixView gains = table_.gains();
  for (Index target = 0; target < gains.columns(); ++target) {
    std::array<double, corners> values;
    for (int k = 0; k < corners; ++k) values[k] = gains(nodes[k], target);
#pragma GCC unroll 6
    for (int j = D - 1; j >= 0; --j) {
      for (int k = 0; k < 1 << j; ++k) values[k] += shares[j] * (values[k + (1 << j)] - values[k]);
    }
    if (!std::isfinite(values[0])) {
      const auto is_missing = [&](Index node) { return std::isnan(gains(node, target)); };
      if (!request_.gaps || std::ranges::none_of(nodes, is_missing)) return false;
    }
    request_.result.values(row, target) = values[0];
  }
  if (request_.bounded) request_.result.bound[row] = bound / 2;
  return true;
}

double TensorProduct::find_taps(const double* query) {
  const bool extrapolates = request_.outside == Outside::extrapolate;
  const bool gradients = request_.result.gradients.columns() > 0;
  double bound = 0;
  double magnification = 1;
  outside_ = false;
  for (Index j = 0; j < table_.dimension(); ++j) {
    const Axis& axis = table_.axis(j);
    const double x = axis.clamp(query[j]);
    const bool beyond = std::abs(query[j] - x) > map_.rounding()[j];
    outside_ = outside_ || beyond;
    Taps& taps = taps_[j] = axis.taps_at(x, gradients || (beyond && extrapolates));
    for (Index k = 0; k < taps.count && beyond; ++k) {
      taps.weights[k] += extrapolates ? taps.slopes[k] * (query[j] - x) : 0;
      taps.slopes[k] = extrapolates ? taps.slopes[k] : 0;
    }
    // A product is exact for a function of the other inputs, so the axes' own bounds add up. Each
    // is magnified by the weights that extrapolate along the other axes.
    const Index interval = axis.interval_of(x);
    const double behind = (beyond ? query[j] : x) - axis.level(interval);
    const double ahead = axis.level(interval + 1) - (beyond ? query[j] : x);
    const double length = axis.level(interval + 1) - axis.level(interval);
    magnification *= (std::abs(behind) + std::abs(ahead)) / length;
    bound += std::abs(behind * units_[j] * (ahead * units_[j]));
  }
  return outside_ && !extrapolates ? missing : magnification * bound / 2;
}

void TensorProduct::multiply_taps(Index differentiated) {
  nodes_.assign(1, 0);
  products_.assign(1, 1);
  for (Index j = 0; j < table_.dimension(); ++j) {
    const Taps& taps = taps_[j];
    const auto& factors = j == differentiated ? taps.slopes : taps.weights;
    const Index before = size_of(nodes_);
    nodes_.resize(before * taps.count);
    products_.resize(nodes_.size());
    for (Index k = taps.count - 1; k >= 0; --k) {
      for (Index i = 0; i < before; ++i) {
        nodes_[k * before + i] = nodes_[i] + table_.stride(j) * taps.levels[k];
        products_[k * before + i] = products_[i] * factors[k];
      }
    }
  }
}

void TensorProduct::sum_rises(Index base, double* sums, Index stride) const {
  const MatrixView gains = table_.gains();
  for (Index target = 0; target < gains.columns(); ++target) {
    // Halves cannot overflow.
    const double half_base = gains(base, target) / 2;
    double sum = 0;
    for (Index k = 0; k < size_of(nodes_); ++k)
      sum += products_[k] * (gains(nodes_[k], target) / 2 - half_base);
    sums[target * stride] = sum;
  }
}

bool TensorProduct::answer_in_full(Index row) {
  Prediction& result = request_.result;
  const MatrixView gains = table_.gains();
  const Index d = table_.dimension();
  const double bound = find_taps(request_.queries.row(row).data());
  // The hull of a grid that lacks nodes need not be its box.
  if (outside_ && !table_.is_complete()) return false;
  multiply_taps(-1);
  const Index base = nodes_[std::ranges::max_element(products_) - products_.begin()];
  const auto values = result.values.row(row);
  sum_rises(base, values.data(), 1);
  if (std::isnan(values[0]) && !table_.is_complete() && !request_.gaps) return false;
  const bool is_refused = outside_ && request_.outside == Outside::nan;
  for (Index j = 0; j < size_of(values); ++j)
    values[j] = is_refused ? missing : 2 * (gains(base, j) / 2 + values[j]);
  result.status[row] = outside_ ? Status::outside : Status::inside;
  if (request_.bounded) result.bound[row] = bound;
  if (request_.weights) {
    std::vector<Slot> slots(is_refused ? 0 : nodes_.size());
    for (Index k = 0; k < size_of(slots); ++k) slots[k] = table_.slot_of(nodes_[k]);
    request_.weights(row, slots, std::span(products_).first(slots.size()));
  }
  if (result.gradients.columns() == 0 || is_refused) return true;
  gradients_.resize(gains.columns() * d);
  for (Index j = 0; j < d; ++j) {
    multiply_taps(j);
    sum_rises(base, &gradients_[j], d);
  }
  for (double& half : gradients_) half *= 2;
  for (Index j = 0; j < gains.columns(); ++j)
    map_.gradient_to_user(&gradients_[j * d], &result.gradients(row, j * map_.inputs()));
  return true;
}

}  // namespace barynet
