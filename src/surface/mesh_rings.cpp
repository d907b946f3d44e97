#include "mesh_rings.hpp"

#include <array>
#include <cmath>

#include "barynet/basis/dual_basis.hpp"
#include "barynet/geometry/cone.hpp"
#include "barynet/parallel/nearest_samples.hpp"

namespace barynet {
namespace {

/// Above this, samples on a few levels are a designed experiment rather than a mesh.
constexpr int most_dimensions = 4;
/// A stencil is flat if its second moment in some direction is under this share of the mean. That
/// takes in lattices stretched over 4:1, and under one in a thousand stencils of random points.
constexpr double flatness = 0.05;
/// A link this many times longer than its opposite crosses a wall or a void, and is dropped.
constexpr double widest_step = 10;

using Square = std::array<double, most_dimensions * most_dimensions>;

/// Adds these samples' second moments about the centre.
template <int D>
inline void add_moments(MatrixView points, Slot centre, std::span<const Slot> slots,
                        Square& moments) {
  const Dimension<D> d(points.columns());
  const double* origin = points.data() + centre * d;
  // Sums that no pointer can reach stay in registers.
  std::array<double, D == any_dimension ? Square().size() : D * D> sums{};
  for (const Slot slot : slots) {
    const double* x = points.data() + slot * d;
    for (Index a = 0; a < d; ++a) {
      for (Index b = 0; b < d; ++b) sums[a * d + b] += (x[a] - origin[a]) * (x[b] - origin[b]);
    }
  }
  for (Index k = 0; k < d * d; ++k) moments[k] += sums[k];
}

/// Cholesky's factor, in place. False unless the matrix is clearly positive definite.
inline bool factor(Square& matrix, Index d) {
  for (Index a = 0; a < d; ++a) {
    for (Index b = 0; b <= a; ++b) {
      double& entry = matrix[a * d + b];
      const double rest = entry - dot(&matrix[a * d], &matrix[b * d], b);
      if (a == b && !(rest > 0x1p-48 * std::abs(entry))) return false;
      entry = a == b ? std::sqrt(rest) : rest / matrix[b * d + b];
    }
  }
  return true;
}

/// The whole stencil may just reach the next line, so its nearest few are judged too.
template <int D>
bool is_flat(MatrixView points, std::span<const Slot> stencil) {
  const Dimension<D> d(points.columns());
  const Index few = std::min(4 * d + 1, size_of(stencil));
  Square moments{};
  bool is_round = true;
  for (const auto part : {stencil.first(few), stencil.subspan(few)}) {
    add_moments<D>(points, stencil[0], part, moments);
    double trace = 0;
    for (Index a = 0; a < d; ++a) trace += moments[a * d + a];
    const double per_mean = static_cast<double>(d) / trace;
    Square rest;
    for (Index a = 0; a < d; ++a) {
      for (Index b = 0; b <= a; ++b)
        rest[a * d + b] = moments[a * d + b] * per_mean - (a == b ? flatness : 0);
    }
    // Elimination without division keeps the pivots' signs.
    for (Index k = 0; k < d; ++k) {
      is_round &= rest[k * d + k] > 0;
      for (Index a = k + 1; a < d; ++a) {
        for (Index b = k + 1; b <= a; ++b)
          rest[a * d + b] = rest[a * d + b] * rest[k * d + k] - rest[a * d + k] * rest[b * d + k];
      }
    }
  }
  return !is_round;
}

}  // namespace

void MeshRings::reshape(Stencils& stencils) {
  const Index d = samples_.local_dimension();
  if (d == 1 || d > most_dimensions) return;
  std::vector<Index> flat;
  with_dimension<2, 3>(d, [&]<int D>() {
    for (Index i = 0; i < stencils.count(); ++i) {
      const auto [points, rows] = local_points(stencils.of(i));
      if (is_flat<D>(points, rows)) flat.push_back(i);
    }
  });
  if (!flat.empty()) {
    stencils.metrics = Matrix(stencils.count(), d * d, 0);
    for (Index i = 0; i < stencils.count(); ++i) {
      for (Index a = 0; a < d; ++a) stencils.metrics(i, a * d + a) = 1;
    }
  }
  while (true) {
    std::erase_if(flat, [&](Index i) {
      if (!gather_rings(stencils.of(i)[0], stencils.width)) return false;
      if (size_of(members_) >= stencils.width)
        with_dimension<2, 3>(d, [&]<int D>() { make_round<D>(i, stencils); });
      return true;
    });
    if (!samples_.peers().any(!flat.empty())) return;
    link_wanted();
  }
}

std::pair<MatrixView, std::span<const Slot>> MeshRings::local_points(std::span<const Slot> slots) {
  if (!samples_.is_on_sphere()) return {samples_.index().points(), slots};
  places_.reshape(size_of(slots), 2);
  place_in_chart(samples_.index().points(), slots, places_.data());
  while (place_rows_.size() < slots.size())
    place_rows_.push_back(static_cast<Slot>(place_rows_.size()));
  return {places_, std::span(place_rows_).first(slots.size())};
}

void MeshRings::forget_guests() {
  if (samples_.is_whole()) return;
  for (const Slot slot : linked_) numbers_[slot] = 0;
  linked_.clear();
  links_.clear();
}

std::span<const Slot> MeshRings::links_of(Slot slot) {
  const Index each = 2 * samples_.local_dimension();
  if (slot >= numbers_.size()) numbers_.resize(samples_.index().points().rows(), 0);
  std::uint32_t& number = numbers_[slot];
  if (number == 0) {
    linked_.push_back(slot);
    number = static_cast<std::uint32_t>(linked_.size());
  }
  if (number * each > size_of(links_)) return {};
  return std::span(links_).subspan((number - 1) * each, each);
}

std::vector<Slot> MeshRings::steps_from(std::span<const Slot> centres) {
  for (const Slot centre : centres) links_of(centre);
  link_wanted();
  std::vector<Slot> steps;
  for (const Slot centre : centres) {
    const auto links = links_of(centre);
    for (Index k = 0; k < size_of(links); k += 2) steps.push_back(links[k]);
  }
  return steps;
}

bool MeshRings::gather_rings(Slot centre, Index count) {
  is_member_.resize(std::max(size_of(is_member_), samples_.index().points().rows()), 0);
  members_.assign(1, centre);
  is_member_[centre] = 1;
  bool known = true;
  for (Index next = 0; known && next < size_of(members_) && size_of(members_) < count;) {
    for (const Index end = size_of(members_); next < end; ++next) {
      const auto links = links_of(members_[next]);
      known = known && !links.empty();
      for (const Slot link : links) {
        if (link == no_neighbour || is_member_[link] != 0) continue;
        is_member_[link] = 1;
        members_.push_back(link);
      }
    }
  }
  for (const Slot member : members_) is_member_[member] = 0;
  return known;
}

/// The first link goes to the nearest sample, and each later one to the nearest across the earlier
/// ones. Each has an opposite.
void MeshRings::link_wanted() {
  const Index d = samples_.index().dimension();
  const Index pairs = samples_.local_dimension();
  const auto wanted = std::span(linked_).subspan(links_.size() / (2 * pairs));
  const Index first = size_of(links_);
  links_.resize(linked_.size() * 2 * pairs, no_neighbour);
  const auto point = [&](Slot slot) { return samples_.index().point(slot); };
  Matrix across(size_of(wanted), Cone::width(d), 0);
  for (Index i = 0; i < across.rows(); ++i) std::copy_n(point(wanted[i]), d, &across(i, 0));
  Matrix rays = across;
  for (Index axis = 0; axis < pairs; ++axis) {
    const std::vector<Slot> ahead = cone_neighbours(samples_, across);
    for (Index i = 0; i < across.rows(); ++i) {
      // With nothing ahead the new axis stays zero, and the cones that have it find nothing.
      double* axes = &across(i, d + 1);
      double* next = axes + axis * d;
      if (ahead[i] != no_neighbour) {
        for (Index j = 0; j < d; ++j) next[j] = point(ahead[i])[j] - across(i, j);
        for (Index k = 0; k < axis; ++k) remove_component(axes + k * d, next, d);
        const double length = std::sqrt(dot(next, next, d));
        for (Index j = 0; j < d; ++j) next[j] /= length;
      }
      across(i, d) += 1;
      rays(i, d) = -1;
      for (Index j = 0; j < d; ++j) rays(i, d + 1 + j) = -next[j];
    }
    const std::vector<Slot> behind = cone_neighbours(samples_, rays);
    for (Index i = 0; i < across.rows(); ++i) {
      Slot* pair = &links_[first + 2 * (i * pairs + axis)];
      const auto squared = [&](Slot slot) { return squared_distance(point(slot), &rays(i, 0), d); };
      pair[0] = ahead[i];
      if (behind[i] != no_neighbour &&
          squared(behind[i]) <= widest_step * widest_step * squared(ahead[i])) {
        pair[1] = behind[i];
      }
    }
  }
}

template <int D>
void MeshRings::make_round(Index stencil, Stencils& stencils) {
  const auto [points, rows] = local_points(members_);
  const Dimension<D> d(points.columns());
  Square lower{};
  add_moments<D>(points, rows[0], rows, lower);
  if (!factor(lower, d)) return;
  // The factor's inverse makes the moments the identity.
  const auto metric = stencils.metrics.row(stencil);
  for (Index a = 0; a < d; ++a) {
    for (Index b = 0; b < a; ++b)
      add_multiple(-lower[a * d + b], &metric[b * d], &metric[a * d], d);
    for (Index j = 0; j < d; ++j) metric[a * d + j] /= lower[a * d + a];
  }
  ranked_.resize(rows.size());
  const double* origin = points.data() + rows[0] * d;
  for (Index k = 0; k < size_of(rows); ++k) {
    const double* x = points.data() + rows[k] * d;
    double squared = 0;
    for (Index a = 0; a < d; ++a) {
      double along = 0;
      for (Index j = 0; j <= a; ++j) along += metric[a * d + j] * (x[j] - origin[j]);
      squared += along * along;
    }
    ranked_[k] = {squared, members_[k]};
  }
  std::ranges::sort(
      ranked_, [&](auto a, auto b) { return Shortlist::before(samples_.index().points(), a, b); });
  for (Index k = 0; k < stencils.width; ++k)
    stencils.slots[stencil * stencils.width + k] = ranked_[k].slot;
}

}  // namespace barynet
