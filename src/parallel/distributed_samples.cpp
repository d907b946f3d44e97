#include "barynet/parallel/distributed_samples.hpp"

#include <cmath>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/mesh_source.hpp"
#include "barynet/geometry/space_source.hpp"
#include "barynet/geometry/spherical_mesh.hpp"
#include "barynet/parallel/span.hpp"
#include "halo.hpp"
#include "sphere_rounds.hpp"
#include "voids/hollows.hpp"

namespace barynet {
namespace {

/// Sets these rows of a field from their owners.
void fetch_rows(const DistributedSamples& samples, std::span<const Slot> slots, Matrix& field) {
  const auto [route, asked] = samples.ask_owners(slots);
  const Matrix rows = route.backward(select_rows(field, asked), size_of(slots));
  for (Index i = 0; i < size_of(slots); ++i)
    std::ranges::copy(rows.row(i), field.row(slots[i]).begin());
}

/// In high dimension, copies save every query its rounds. In low, they save a grid its journey, and
/// let a mesh answer in a surface's hollows. Collective.
bool copies_pay(const Communicator& communicator, MatrixView points, Index samples,
                const Forecast& forecast, bool on_sphere) {
  constexpr Index samples_to_a_search = 32;  // What a mesh of so many costs
  if (points.columns() > most_local_dimensions) return true;
  if (samples > 1 << 20) return false;
  return 16 * samples <= forecast.count / communicator.size() ||
         (points.columns() == 3 && !on_sphere &&
          samples <= samples_to_a_search * count_in_hollows(communicator, points, forecast) /
                         communicator.size());
}

/// With a cube about the origin for the samples' box, the map keeps that point and all the axes.
Box cube_around(const Box& box) {
  const double side = std::max(std::ranges::max(box.upper), -std::ranges::min(box.lower));
  return Box{std::vector(3, 0.0), std::vector(3, 0.0)}.widened(side);
}

}  // namespace

DistributedSamples::DistributedSamples(const Communicator& communicator, Matrix points,
                                       std::span<const double> multipliers,
                                       const Forecast& forecast, Index copy_limit, bool on_sphere)
    : communicator_(communicator),
      is_on_sphere_(on_sphere),
      map_(is_on_sphere_ ? cube_around(global_box(communicator, points))
                         : global_box(communicator, points),
           multipliers),
      total_rows_(communicator.sum(points.rows())) {
  points = map_.apply_to_samples(std::move(points));
  const auto set_extent = [&](const Box& extent) {
    surroundings_.extent = extent;
    surroundings_.resolution = map_.resolution(extent);
  };
  set_extent(is_on_sphere_ ? global_box(communicator, points) : map_.extent());
  // A very narrow axis is not a flat.
  if (!is_on_sphere_ && !surroundings_.resolution.lopsided &&
      confine_to_span(communicator, points, surroundings_.extent, map_)) {
    points = map_.rotate(points);
    set_extent(global_box(communicator, points));
  }

  const Index d = points.columns();
  // Its circles are no balls, so no rank could tell whether they leave its halo.
  const bool is_stretched_sphere =
      on_sphere && std::ranges::min(multipliers) != std::ranges::max(multipliers);
  const Matrix expected = map_.apply(forecast.queries).points;
  const bool copy_all =
      communicator.size() == 1 || is_stretched_sphere || copy_limit == always_copy ||
      (total_rows_ * d * 8 <= copy_limit &&
       copies_pay(communicator, points, total_rows_, {expected, forecast.count}, on_sphere));
  distribute(std::move(points), {expected, forecast.count}, copy_all);
  if (!copy_all) {
    surroundings_.reaches_elsewhere = [this](const Probe& probe) {
      return reaches_elsewhere(probe);
    };
    if (on_sphere) {
      const Vector3 pole = shared_pole(communicator, index_->points());
      communicator.together(
          [&] { spherical_mesh_ = std::make_unique<SphericalMesh>(*index_, pole); });
    }
  }
  if (d == 2) {
    surroundings_.meshes =
        std::make_shared<MeshSource>(*index_, surroundings_, forecast.count / communicator.size());
  }
  if (d == 3 && copy_all && !on_sphere)
    surroundings_.space =
        std::make_shared<SpaceSource>(*index_, surroundings_, forecast.count / communicator.size());
}

DistributedSamples::~DistributedSamples() = default;

const SphericalMesh& DistributedSamples::spherical_mesh() const {
  const std::lock_guard lock(mesh_mutex_);
  if (!spherical_mesh_)
    spherical_mesh_ =
        std::make_unique<SphericalMesh>(*index_, SphericalMesh::pole_of(index_->points()));
  return *spherical_mesh_;
}

void DistributedSamples::distribute(Matrix points, const Forecast& forecast, bool copy_all) {
  const bool alone = communicator_.size() == 1;
  decomposition_.emplace(communicator_, points, surroundings_.extent, forecast, copy_all);
  to_owners_ = alone ? Route::in_place(communicator_, points.rows())
                     : Route(communicator_, decomposition_->homes().owners(points));
  // The spare rows, untouched until used, let the halo join without a copy.
  points = to_owners_->forward(std::move(points), total_rows_ / communicator_.size() / 2);
  const Index owned_rows = points.rows();
  const Box around = copy_all ? Box() : Box::around(points);
  if (!copy_all) owned_boxes_.emplace(communicator_, around);
  const Halo halo = copy_all ? plan_full_copy(communicator_, points)
                             : plan_halo(communicator_, *decomposition_, points, around);
  surroundings_.known = halo.known;
  points.append(halo.route.forward<double>(points.flat(), points.columns()));
  communicator_.together([&] { index_.emplace(points); });
  if (is_on_sphere_) index_->weaken_tilt();

  const KdTree& tree = index_->tree();
  total_points_ = communicator_.sum(static_cast<Index>(
      std::ranges::count_if(tree.rows, [&](Index row) { return row < owned_rows; })));
  if (alone) return;
  // Only the rows that were copied need their slots, and a write for every row would miss the
  // cache.
  std::vector<bool> copied(points.rows());
  points = {};
  for (const std::uint32_t row : halo.route.sources()) copied[row] = true;
  Buffer<Slot> slots(copied.size());
  for (Slot slot = 0; slot < index_->held(); ++slot) {
    if (copied[tree.rows[slot]]) slots[tree.rows[slot]] = slot;
  }
  for (const auto [slot, row] : tree.repeats) slots[row] = slot;
  const Buffer<Slot> remote = halo.route.forward<Slot>(slots);
  for (int rank = 0; rank < communicator_.size(); ++rank) {
    for (Index i = 0; i < halo.route.arrivals_by_rank()[rank]; ++i) {
      halo_addresses_.push_back({rank, remote[halo_addresses_.size()]});
    }
  }
}

bool DistributedSamples::reaches_elsewhere(const Probe& probe) const {
  if (!probe.is_open() &&
      probe.ball_lies_in(surroundings_.known.box_around(probe.query()), surroundings_.extent))
    return false;
  bool found = false;
  owned_boxes_->for_each_rank(
      [&](const double* lower, const double* upper) {
        return !found && probe.touches(lower, upper);
      },
      [&](int rank) { found = rank != communicator_.rank(); });
  return found;
}

std::vector<Slot> DistributedSamples::owned_slots() const {
  std::vector<Slot> owned;
  for (Slot slot = 0; slot < index_->held(); ++slot) {
    if (owns(slot)) owned.push_back(slot);
  }
  return owned;
}

Address DistributedSamples::address(Slot slot) const {
  if (owns(slot)) return {communicator_.rank(), slot};
  if (slot >= index_->held()) return guest_addresses_[slot - index_->held()];
  return halo_addresses_[index_->tree().rows[slot] - to_owners_->arrivals()];
}

std::pair<Route, Buffer<Slot>> DistributedSamples::ask_owners(std::span<const Slot> slots) const {
  std::vector<int> ranks;
  std::vector<Slot> remote;
  for (const Slot slot : slots) {
    const Address home = address(slot);
    ranks.push_back(home.rank);
    remote.push_back(home.slot);
  }
  Route route(communicator_, ranks);
  Buffer<Slot> asked = route.forward<Slot>(remote);
  return {std::move(route), std::move(asked)};
}

Matrix DistributedSamples::merge(Matrix values, Matrix weights) const {
  const bool weighted = weights.columns() > 0;
  values = to_owners_->forward(std::move(values));
  if (weighted) weights = to_owners_->forward(std::move(weights));
  const Index columns = values.columns();
  const KdTree& tree = index_->tree();
  Matrix means(index_->held() + index_->held() / 4, columns);
  means.resize_rows(index_->held());
  parallel_ranges(index_->held(), streaming_grain, [&](Index first, Index last) {
    for (Index slot = first; slot < last; ++slot) {
      const Index later = tree.rows[std::min<Index>(slot + 48, index_->held() - 1)];
      __builtin_prefetch(values.data() + std::min(later, values.rows()) * columns);
      const Index row = tree.rows[slot];
      for (Index j = 0; j < columns; ++j) means(slot, j) = row < values.rows() ? values(row, j) : 0;
    }
  });
  // A running mean cannot overflow, and keeps equal values exact.
  std::vector<double> totals(columns);
  for (Index i = 0; i < size_of(tree.repeats); ++i) {
    const auto [slot, row] = tree.repeats[i];
    if (!owns(slot)) continue;
    if (i == 0 || tree.repeats[i - 1].slot != slot)
      std::ranges::fill(totals, weighted ? weights(tree.rows[slot], 0) : 1);
    const double weight = weighted ? weights(row, 0) : 1;
    for (Index j = 0; j < columns; ++j) {
      if (std::isnan(values(row, j))) continue;
      double& mean = means(slot, j);
      totals[j] = std::isnan(mean) ? weight : totals[j] + weight;
      mean =
          std::isnan(mean) ? values(row, j) : std::lerp(mean, values(row, j), weight / totals[j]);
    }
  }
  return means;
}

void DistributedSamples::fill_halo(Matrix& field) const {
  if (communicator_.size() == 1) return;
  std::vector<Slot> halo;
  for (Slot slot = 0; slot < index_->held(); ++slot) {
    if (!owns(slot)) halo.push_back(slot);
  }
  fetch_rows(*this, halo, field);
}

void DistributedSamples::fill_guests(Matrix& field, std::span<const Slot> slots) const {
  if (!guests_invited_) return;
  std::vector<Slot> guests;
  std::vector<bool> listed(guest_addresses_.size());
  for (const Slot slot : slots) {
    if (slot < index_->held() || listed[slot - index_->held()]) continue;
    listed[slot - index_->held()] = true;
    guests.push_back(slot);
  }
  field.resize_rows(index_->points().rows());
  fetch_rows(*this, guests, field);
}

bool DistributedSamples::well_placed(MatrixView queries) const {
  if (communicator_.size() == 1) return true;
  if (!is_whole() || index_->dimension() > most_local_dimensions) return false;
  const Index share = communicator_.sum(queries.rows()) / communicator_.size();
  const bool scattered = index_->dimension() > 1 && usual_step(*index_, queries) > 1;
  return !communicator_.any(scattered || 4 * queries.rows() > 5 * share);
}

Route DistributedSamples::route(const InputMap::Image& queries) const {
  const Index count = queries.points.rows();
  const bool all_given = std::ranges::count(queries.status, Status::missing_coordinate) == 0;
  if (well_placed(queries.points) && !communicator_.any(!all_given))
    return Route::in_place(communicator_, count);

  Buffer<int> ranks(count);
  if (is_whole() && !decomposition_->focus()) {
    // Dealt like cards, so that a run of costly queries is shared.
    const Index first = communicator_.sum_before(count);
    for (Index i = 0; i < count; ++i)
      ranks[i] = static_cast<int>((first + i) % communicator_.size());
  } else {
    ranks = decomposition_->query_ranks(queries.points);
  }
  if (all_given) return {communicator_, ranks};
  std::vector<std::uint32_t> rows;
  for (Index i = 0; i < count; ++i) {
    if (queries.status[i] == Status::missing_coordinate) continue;
    ranks[rows.size()] = ranks[i];
    rows.push_back(static_cast<std::uint32_t>(i));
  }
  ranks.resize(rows.size());
  return {communicator_, ranks, rows};
}

Slot DistributedSamples::add_guest(Address address, std::span<const double> point) {
  assert(guests_invited_);
  const auto [place, is_new] =
      guest_slots_.try_emplace(static_cast<std::uint64_t>(address.rank) << 32 | address.slot);
  if (is_new) {
    place->second = index_->add_guest(point);
    guest_addresses_.push_back(address);
  }
  return place->second;
}

void DistributedSamples::dismiss_guests() {
  if (!guests_invited_) return;
  guests_invited_ = false;
  index_->dismiss_guests();
  guest_addresses_.clear();
  guest_slots_.clear();
}

}  // namespace barynet
