#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>

#include "barynet/geometry/input_map.hpp"
#include "barynet/geometry/simplex_finder.hpp"
#include "barynet/parallel/decomposition.hpp"
#include "barynet/parallel/route.hpp"

namespace barynet {

/// Where a sample lives.
struct Address {
  int rank;
  Slot slot;
};

/// As a limit on copies: every rank gets every sample, whatever that costs.
inline constexpr Index always_copy = std::numeric_limits<Index>::max();

class SphericalMesh;

/// The samples' points, spread over ranks and indexed. Each distinct point has one owner. A rank
/// also holds a halo of copies, and for a while borrows guests; every one of these has a slot.
/// A *field* is a matrix with a row for each slot, such as the channels' gains.
class DistributedSamples {
 public:
  /// Takes this rank's rows, in the user's units and with no missing coordinate. Some rank must
  /// have one. Samples of up to `copy_limit` bytes are copied to every rank, if they have over
  /// six dimensions or are few beside the queries. Points `on_sphere` are 3-D, on a sphere about
  /// the origin, and are always copied. Collective.
  DistributedSamples(const Communicator& communicator, Matrix points,
                     std::span<const double> multipliers, const Forecast& forecast = {},
                     Index copy_limit = 0, bool on_sphere = false);
  DistributedSamples(const DistributedSamples&) = delete;
  DistributedSamples& operator=(const DistributedSamples&) = delete;
  ~DistributedSamples();

  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  /// The ranks that must search together: none but this one, if it holds all samples.
  [[nodiscard]] Communicator peers() const { return is_whole() ? Communicator() : communicator_; }
  [[nodiscard]] const InputMap& map() const { return map_; }
  /// The box around the samples that each rank owns, unless every rank holds them all.
  [[nodiscard]] const RankBoxes& owned_boxes() const { return *owned_boxes_; }
  [[nodiscard]] const Surroundings& surroundings() const { return surroundings_; }
  /// In search coordinates, as is every point below.
  [[nodiscard]] const SampleIndex& index() const { return *index_; }
  [[nodiscard]] bool is_on_sphere() const { return is_on_sphere_; }
  /// That of the space around a sample, which is 2 on a sphere.
  [[nodiscard]] Index local_dimension() const { return is_on_sphere_ ? 2 : index_->dimension(); }
  /// On a sphere. The first caller builds it.
  [[nodiscard]] const SphericalMesh& spherical_mesh() const;

  /// Over all ranks: the rows given, and the distinct points among them.
  [[nodiscard]] Index total_rows() const { return total_rows_; }
  [[nodiscard]] Index total_points() const { return total_points_; }
  /// Whether every rank holds every sample.
  [[nodiscard]] bool is_whole() const { return !surroundings_.reaches_elsewhere; }
  [[nodiscard]] bool owns(Slot slot) const {
    return slot < index_->held() && index_->tree().rows[slot] < to_owners_->arrivals();
  }
  [[nodiscard]] std::vector<Slot> owned_slots() const;
  [[nodiscard]] Address address(Slot slot) const;

  /// Takes the rows given to the constructor to their owners. There, the rows of an owned slot
  /// arrive at `tree().rows[slot]` and at its `tree().repeats`.
  [[nodiscard]] const Route& to_owners() const { return *to_owners_; }

  /// A route from these slots to their owners, and the owned slots that arrive here. Collective.
  [[nodiscard]] std::pair<Route, Buffer<Slot>> ask_owners(std::span<const Slot> slots) const;

  /// A field with the mean of each owned point's rows, and zeros in the halo. `values` and
  /// `weights`, if any, follow the rows given to the constructor. Collective.
  [[nodiscard]] Matrix merge(Matrix values, Matrix weights = {}) const;
  /// Copies the owners' rows of a field to the halos. Collective.
  void fill_halo(Matrix& field) const;
  /// Extends a field to the guests, and fetches the rows of those among `slots`. Collective, but it
  /// communicates only if guests have been invited.
  void fill_guests(Matrix& field, std::span<const Slot> slots) const;

  /// Sends each query to the rank that should answer it, or nowhere if it has a missing
  /// coordinate. Collective.
  [[nodiscard]] Route route(const InputMap::Image& queries) const;

  /// Every rank calls this before any of them adds a guest.
  void invite_guests() { guests_invited_ = true; }
  /// The slot of another rank's sample that lies outside the known region.
  Slot add_guest(Address address, std::span<const double> point);
  /// Frees the guests' slots. Every rank calls this together.
  void dismiss_guests();

 private:
  void distribute(Matrix points, const Forecast& forecast, bool copy_all);
  /// Whether each rank has a like share of the queries, in a part of space of its own. Collective.
  [[nodiscard]] bool well_placed(MatrixView queries) const;
  [[nodiscard]] bool reaches_elsewhere(const Probe& probe) const;

  Communicator communicator_;
  bool is_on_sphere_;
  InputMap map_;
  Index total_rows_;
  Index total_points_ = 0;
  Surroundings surroundings_;
  std::optional<Decomposition> decomposition_;
  std::optional<RankBoxes> owned_boxes_;
  std::optional<Route> to_owners_;
  std::optional<SampleIndex> index_;
  std::vector<Address> halo_addresses_;  // By input row, after the owned ones
  std::vector<Address> guest_addresses_;
  std::unordered_map<std::uint64_t, Slot> guest_slots_;
  bool guests_invited_ = false;
  mutable std::mutex mesh_mutex_;
  mutable std::unique_ptr<const SphericalMesh> spherical_mesh_;
};

}  // namespace barynet
