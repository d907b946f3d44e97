#pragma once

#include <memory>
#include <span>
#include <vector>

#include "barynet/geometry/box.hpp"
#include "barynet/geometry/kd_tree.hpp"
#include "barynet/geometry/probe.hpp"

namespace barynet {

struct DenseSamples;
class LazyShells;

/// The same number of samples for each query, nearest first. Equal distances are ordered by
/// coordinates, so the lists do not depend on row order.
struct Neighbours {
  Index width = 0;
  Buffer<Slot> slots;
  Buffer<double> squared_distances;

  [[nodiscard]] std::span<const Slot> of(Index query) const {
    return std::span(slots).subspan(query * width, width);
  }
  [[nodiscard]] std::span<const double> distances_of(Index query) const {
    return std::span(squared_distances).subspan(query * width, width);
  }
};

/// The distinct samples that one rank holds, ready for searching: by a tree in low dimension, by
/// matrix products in high. Guests, borrowed from other ranks, get slots but are not searched.
/// The samples' box should be about one unit wide, so that squares stay in range. Any number of
/// threads may call its `const` members at once.
class SampleIndex {
 public:
  explicit SampleIndex(MatrixView points);
  SampleIndex(SampleIndex&&) noexcept;
  SampleIndex& operator=(SampleIndex&&) noexcept;
  ~SampleIndex();

  [[nodiscard]] Index dimension() const { return tree_.points.columns(); }
  [[nodiscard]] Index held() const { return size_of(tree_.rows); }
  /// By slot, guests last. Adding a guest invalidates the view.
  [[nodiscard]] MatrixView points() const { return tree_.points; }
  [[nodiscard]] const double* point(Slot slot) const { return points().row(slot).data(); }
  [[nodiscard]] const KdTree& tree() const { return tree_; }
  [[nodiscard]] std::span<const double> tilt() const { return tilt_; }
  /// Near faces then turn with the samples to 10⁻¹², and their ties still split by 2¹³ roundings.
  void weaken_tilt() {
    for (double& entry : tilt_) entry /= 32;
  }

  /// Tighter bounds on the tree's nodes, for samples on a curve or a surface.
  [[nodiscard]] LazyShells& shells() const { return *shells_; }

  Slot add_guest(std::span<const double> point);
  void dismiss_guests() { tree_.points.resize_rows(held()); }

  /// How many probes `price` should get at once.
  [[nodiscard]] Index probes_per_call() const;
  /// For each probe, up to its limit of the samples in its region, the most promising first
  /// chosen. Fewer than the limit means all of them. Samples just outside may fill the list.
  void price(std::span<const Probe* const> probes, std::span<std::vector<Slot>> found) const;

  /// The min(count, held) nearest samples to each query.
  [[nodiscard]] Neighbours nearest(MatrixView queries, Index count) const;

 private:
  KdTree tree_;
  std::vector<double> tilt_;
  std::unique_ptr<const DenseSamples> dense_;
  std::unique_ptr<LazyShells> shells_;
};

}  // namespace barynet
