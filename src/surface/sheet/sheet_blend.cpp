#include "sheet_blend.hpp"

#include <algorithm>

#include "degree/limiter.hpp"
#include "degree/patch_blend.hpp"

namespace barynet {
namespace {

/// The second round has enough samples for one side of a wing. The later ones cross the cells of
/// meshes that are stretched up to about 15:1 and 60:1.
constexpr std::array<SheetBlend::Round, 4> rounds{{{2, 1, 1}, {8, 4, 4}, {16, 16, 4}, {16, 64, 4}}};
/// Bounds the neighbours that are in memory at once.
constexpr Index neighbour_budget = Index{1} << 22;
/// A patch serves in full up to this many of its radii from the sheet, and not at all beyond twice
/// that. Farther off, the mean of the samples beside the query is as good.
constexpr double full_height = 0.25;
/// Inside the hull, likewise for this share of the sheet's bend, which is four times the depth of a
/// mesh's facets. Between straight lines or planes, the simplex's patches are better. The corners'
/// weights must also be within the squared radius, as the linear interpolant's own error is.
constexpr double full_bend = 0.25;
/// Beside a twin sheet the corners may have this much weight, since the simplex's patches would
/// take the step between the sides for a slope. It admits a twentieth of the hull's thickness.
constexpr double twin_lean = 0.05;
/// Likewise for the way across to a twin sheet, whose own patches serve beyond the middle.
constexpr double full_crossing = 0.25;
/// A round gives all that it has once this share of the nearest samples are on the query's side.
constexpr double enough_on_side = 0.05;
/// A limiter that keeps this much keeps all, so that mildly rough values need no second fit.
constexpr double nearly_all = 0.9;
/// A query is on the sheet within this many misfits, or this many radii for a flat one.
constexpr double on_misfits = 4;
constexpr double on_radii = 1e-9;

template <class Number>
Triple<Number> step_to_query(std::span<const double> sample, std::span<const double> query) {
  const Triple<double> step = step_between(sample, query);
  Triple<Number> found{step[0], step[1], step[2]};
  if constexpr (std::is_same_v<Number, Dual>) {
    for (Index j = 0; j < size_of(query); ++j) found[j].gradient[j] = 1;
  }
  return found;
}

template <class Number>
Number squared_length(const Triple<Number>& step) {
  return step[0] * step[0] + step[1] * step[1] + step[2] * step[2];
}

/// How much a patch serves a query, from the squares of its height in radii and of the norm of the
/// corners' weights.
template <class Number>
Number nearness_to(const Chart& chart, bool is_level, const Number& height, const Number& lean) {
  const auto within = [](const Number& squared, double limit) {
    return fade(squared / (limit * limit), 1, 4);
  };
  if (is_level) return within(height, full_height);
  const double area = chart.radius * chart.radius;
  if (chart.has_twin) return within(height, full_height) * within(lean, std::max(area, twin_lean));
  const double skin = full_bend * chart.bend() + on_misfits * chart.misfit + on_radii;
  return within(height, std::min(skin, full_height)) * within(lean, area);
}

template <class Number>
Number as(const Dual& number) {
  if constexpr (std::is_same_v<Number, Dual>) {
    return number;
  } else {
    return number.value;
  }
}

}  // namespace

/// What one patch makes of one query.
template <class Number>
struct SheetBlend::Offer {
  /// A result of the patch, whose gradient in the chart is in these columns of the use's row.
  [[nodiscard]] Number lift(double value, const Matrix& gradients, Index block = 0) const {
    if constexpr (std::is_same_v<Number, Dual>) {
      const double* slope = gradients.row(use).data() + block * dimension;
      return Dual::chain(value, place[0], slope[0], place[1], dimension > 1 ? slope[1] : 0);
    } else {
      return value;
    }
  }

  Index dimension = 0;
  Index use = 0;
  std::array<Number, 2> place{};
  Triple<Number> height{};  ///< The step from the sheet to the query
  Number side = 1;          ///< 0 if the query belongs to a twin sheet
  Number trust = 0;
};

void SheetBlend::cover(const SparseWeights& piece, std::vector<std::uint32_t> rows,
                       WeightSums* weights) {
  const Communicator peers = finder_.samples().peers();
  const Index c = finder_.gains().columns();
  weights_ = weights;
  corners_ = sheet_.corners.slots(finder_.samples(), finder_.gains());
  open_.assign(piece.rows(), 1);
  is_off_.assign(piece.rows(), 0);
  sums_.assign(piece.rows() * c, {});
  for (const Round round : rounds) {
    const Index each = (round.centres + sheet_.dimension) * round.widening *
                       stencil_size(sheet_.dimension, rules_.degree);
    const Index parts = (peers.max(size_of(rows)) * each + neighbour_budget - 1) / neighbour_budget;
    for (Index part = 0; part < parts; ++part) {
      const Share share = even_share(size_of(rows), part, parts);
      const auto some = std::span(rows).subspan(share.first, share.count);
      rules_.gradients ? blend<Dual>(piece, some, round) : blend<double>(piece, some, round);
    }
    std::erase_if(rows, [&](Index row) { return open_[row].value == 0; });
  }
  for (Index row = 0; row < piece.rows(); ++row) {
    for (Index j = 0; j < c; ++j) {
      Sum& total = sum(row, j);
      total.stays = total.is_used ? total.stays + open_[row] : 1;
    }
    if (weights != nullptr) weights->scale_later(row, sum(row, 0).stays.value);
  }
}

/// Shares are in proportion to (1/r² − 1/R²)², where R is the distance to the first sample left
/// out, among the samples on the query's side.
template <class Number>
void SheetBlend::blend(const SparseWeights& piece, std::span<const std::uint32_t> rows,
                       Round round) {
  const Neighbours near = finder_.near(select_rows(piece.points, rows), rows, piece,
                                       round.centres + sheet_.dimension + 1);
  const Index count = near.width - 1;
  uses_.resize(rows.size() * count);
  for (Index place = 0, i = 0; i < size_of(rows); ++i) {
    for (Index k = 0; k < count; ++k, ++place)
      uses_[place] = {rows[i], near.of(i)[k], static_cast<std::uint32_t>(place)};
    for (Index j = 0; j < finder_.gains().columns(); ++j)
      sum(rows[i], j).anchor = finder_.gains()(near.of(i)[0], j);
  }
  patches_.evaluate(finder_, uses_, piece,
                    {sheet_.dimension, rules_.degree, round.widening, round.leverage,
                     rules_.gradients, weights_ != nullptr, rules_.limited});
  sorted_places_.resize(uses_.size());
  for (Index use = 0; use < size_of(uses_); ++use) sorted_places_[uses_[use].place] = use;

  std::vector<Offer<Number>> offers(count);
  std::vector<Number> shares(count);
  for (Index i = 0; i < size_of(rows); ++i) {
    const Index row = rows[i];
    const auto squared = [&](Index k) {
      return squared_length(
          step_to_query<Number>(finder_.points().row(near.of(i)[k]), piece.points.row(row)));
    };
    const Number nearest = squared(0);
    const Number edge = squared(count) * (1 + 0x1p-30);  // So that ties leave a share
    Number total = 0;
    Number present = 0;
    Number on_side = 0;
    for (Index k = 0; k < count; ++k) {
      Offer<Number>& made = offers[k] = offer<Number>(piece, sorted_places_[i * count + k]);
      const Number own = squared(k);
      const Number inside = 1 - own / edge;
      const Number root = k == 0 ? inside : inside * nearest / own;
      present += inside * inside;
      on_side += inside * inside * made.side;
      total += shares[k] = root * root * made.side;
    }
    if (!(value_of(total) > 0)) continue;
    Number passed = fade(on_side / present, 0, enough_on_side);
    const Number scale = (1 - passed) / total;
    const auto open = as<Number>(open_[row]);
    for (Index k = 0; k < count; ++k) {
      const Index use = sorted_places_[i * count + k];
      const Number share = shares[k] * scale;
      // A crease that a wide view does not resolve into two sheets will not yield to a wider one.
      if (round.widening > 1 && !patches_.of(use).chart.is_smooth()) {
        for (Index j = 0; j < finder_.gains().columns(); ++j) sum(row, j).stays += open * share;
        continue;
      }
      passed += share * (1 - offers[k].trust);
      const Number given = open * share * offers[k].trust;
      if (value_of(given) > 0) accept(piece, use, offers[k], given);
    }
    open_[row] = open * passed;
  }
}

template <class Number>
SheetBlend::Offer<Number> SheetBlend::offer(const SparseWeights& piece, Index use) const {
  const auto [chart, stencil, place] = patches_.of(use);
  const PatchResults& results = patches_.results();
  Offer<Number> made{chart.dimension, place};
  if (stencil < 0 || results.trust[place] == 0) return made;
  const Triple<Number> step = step_to_query<Number>(finder_.points().row(uses_[use].centre),
                                                    piece.points.row(uses_[use].row));
  if (rules_.gradients || chart.has_twin) made.place = chart.coordinates(step);
  made.trust = made.lift(results.trust[place], results.trust_gradients);
  const Index c = finder_.gains().columns();
  for (Index a = 0; a < piece.points.columns(); ++a)
    made.height[a] = step[a] - made.lift(results.rises(place, c + a), results.gradients, c + a);
  if (chart.has_twin) {
    const auto [u, v] = made.place;
    const Number gap = chart.twin.at(u, v) - chart.heights[0].at(u, v);
    const Number height = along(chart.axes[chart.dimension], made.height) / chart.radius;
    const double blur = chart.misfit + on_radii;  // Where the sheets meet
    const Number crossing = height * gap / (gap * gap + blur * blur);
    made.side = 1 - made.trust * (1 - fade(crossing, full_crossing, 2 * full_crossing));
  }
  return made;
}

template <class Number>
void SheetBlend::accept(const SparseWeights& piece, Index use, const Offer<Number>& offer,
                        Number share) {
  const auto [chart, stencil, place] = patches_.of(use);
  const Index row = uses_[use].row;
  const PatchResults& results = patches_.results();
  const Matrix& gains = finder_.gains();
  const Index c = gains.columns();
  const Number height = squared_length(offer.height) / (chart.radius * chart.radius);
  const double on = on_misfits * chart.misfit + on_radii;
  if (value_of(height) > on * on) is_off_[row] = 1;

  const bool is_level = rules_.level_outside && piece.status[row] == Status::outside;
  const Index corners = is_level ? 0 : size_of(corners_);
  std::array<Number, 4> leans{};
  Number lean = 0;
  for (Index k = 0; k < corners; ++k) {
    leans[k] = along(sheet_.corner_gradients[k], offer.height);
    lean += finder_.is_left_out(corners_[k], piece, row) ? infinity : leans[k] * leans[k];
  }
  const Number nearness = nearness_to(chart, is_level, height, lean);

  const auto roughness = results.roughness.row(stencil).first(c);
  Number kept = 0;
  for (Index j = 0; j < c; ++j) {
    const Limiter limiter(weights_ != nullptr ? std::ranges::max(roughness) : roughness[j],
                          results.magnification[place]);
    kept = nearness;
    if (limiter.share() < nearly_all) {
      const Number change = offer.lift(0, results.magnification_gradients) * limiter.rate();
      kept = kept * (1 - fade(limiter.share() + change, 0, nearly_all));
    }
    Sum& total = sum(row, j);
    if (value_of(kept) < 1) total.stays += share * (1 - kept);
    if (value_of(kept) == 0) continue;
    Number rise = (gains(uses_[use].centre, j) - total.anchor) +
                  offer.lift(results.rises(place, j), results.gradients, j);
    for (Index k = 1; k < corners; ++k)
      rise += leans[k] * (gains(corners_[k], j) - gains(corners_[0], j));
    total.rise += share * kept * rise;
    total.doubt += value_of(share * kept) * results.residuals(stencil, j);
    total.is_used = true;
  }
  if (weights_ == nullptr || value_of(kept) == 0) return;
  const double factor = value_of(share * kept);
  weights_->add(row, patches_.slots(stencil), results.weights.row(place), factor);
  std::array<double, 4> plane{};
  for (Index k = 0; k < corners; ++k) plane[k] = value_of(leans[k]);
  weights_->add(row, std::span(corners_).first(corners), std::span(plane).first(corners), factor);
}

bool SheetBlend::covers(Index row) const {
  for (Index j = 0; j < finder_.gains().columns(); ++j) {
    if (sum(row, j).stays.value != 0) return false;
  }
  return true;
}

double SheetBlend::value(Index row, Index target, double simplex) const {
  const Sum& total = sum(row, target);
  if (!total.is_used) return simplex;
  return total.anchor + (total.rise.value + total.stays.value * (simplex - total.anchor));
}

double SheetBlend::doubt(Index row, Index target, double simplex) const {
  return sum(row, target).doubt + sum(row, target).stays.value * simplex;
}

void SheetBlend::mix_gradient(Index row, Index target, double simplex, double* gradient) const {
  const Sum& total = sum(row, target);
  for (Index a = 0; a < finder_.points().columns(); ++a) {
    gradient[a] = total.rise.gradient[a] + total.stays.value * gradient[a] +
                  total.stays.gradient[a] * (simplex - total.anchor);
  }
}

}  // namespace barynet
