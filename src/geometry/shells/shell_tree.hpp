#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>

#include "barynet/geometry/kd_tree.hpp"

namespace barynet {

/// The k-d tree's nodes again, eight to a parent and each in a *shell*: a box along its samples'
/// own axes, whose thin sides may bend as spheres do. A ball or a plane that rests on a curved
/// sheet of samples cuts most upright boxes, but few shells.
///
/// A sample at t from the middle has |t| ≤ radius and, for each axis,
/// lower ≤ axis·t − bend·|t|² ≤ upper. The axes are orthonormal.
class ShellTree {
 public:
  static constexpr Index fan = 8;
  static constexpr Index most_dimensions = 8;

  struct Child {
    std::uint32_t node = 0;    ///< In the k-d tree
    std::uint32_t family = 0;  ///< Of its own children; 0 for a leaf
  };
  /// It fills a cache line.
  struct alignas(fan * sizeof(double)) Row : std::array<double, fan> {};
  struct Family {
    /// Of the sample nearest to the middle of each child, the first three coordinates and the slot.
    std::array<Row, 3> points{};
    std::array<Slot, fan> samples{};
    Index size = 0;
    std::array<Child, fan> children;
  };
  /// Where a shell's numbers stand in its family's rows. Each row has a lane for each child.
  struct Layout {
    Index d;
    [[nodiscard]] constexpr Index radius() const { return 0; }
    [[nodiscard]] constexpr Index middle(Index j) const { return 1 + j; }
    [[nodiscard]] constexpr Index axis(Index k, Index j) const { return 1 + d + k * (d + 3) + j; }
    [[nodiscard]] constexpr Index bend(Index k) const { return axis(k, d); }
    [[nodiscard]] constexpr Index lower(Index k) const { return axis(k, d + 1); }
    [[nodiscard]] constexpr Index upper(Index k) const { return axis(k, d + 2); }
    [[nodiscard]] constexpr Index rows() const { return axis(d, 0); }
  };

  explicit ShellTree(const KdTree& tree);

  /// Family 0 holds all samples.
  [[nodiscard]] const Family& family(Index number) const { return families_[number]; }
  [[nodiscard]] const double* rows(Index family) const {
    return rows_[family * layout_.rows()].data();
  }

 private:
  std::uint32_t add_family(const KdTree& tree, std::uint32_t node, std::uint32_t end);

  Layout layout_;
  std::vector<Family> families_;
  std::vector<Row> rows_;
};

/// The samples of a quadric in the order of its normals. A plane rests on a cylinder or a cone
/// along a whole line, which then lies in one leaf. The tree has no corners, and its rows are
/// slots.
struct NormalTree {
  KdTree tree;
  ShellTree shells;
};

/// Builds the shells once boxes have wasted about as much time as that takes, so that evenly spread
/// samples never pay for them. They change only the speed. Threads may share this.
class LazyShells {
 public:
  /// In nanoseconds. Fitting a sample into its shells takes about twice as long.
  static constexpr Index cost_of_leaf = 75;

  /// Null until built.
  [[nodiscard]] const ShellTree* get() const { return ready_.load(std::memory_order_acquire); }
  /// Builds them now, if need be.
  const ShellTree& demand(const KdTree& tree);
  /// Null unless the samples lie on one curved quadric.
  const NormalTree* by_normals(const KdTree& tree);
  /// That, if it has been built.
  [[nodiscard]] const NormalTree* by_normals() const {
    return normals_ready_.load(std::memory_order_acquire);
  }
  /// Notes that a probe has scanned this many leaves.
  void charge(const KdTree& tree, Index leaves);

 private:
  std::atomic<Index> wasted_ = 0;
  std::once_flag once_;
  std::once_flag normals_once_;
  std::optional<NormalTree> by_normals_;
  std::optional<ShellTree> shells_;
  std::atomic<const ShellTree*> ready_ = nullptr;
  std::atomic<const NormalTree*> normals_ready_ = nullptr;
};

}  // namespace barynet
