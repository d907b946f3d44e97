#include "shell_tree.hpp"

#include <cmath>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/box.hpp"
#include "barynet/geometry/dimension.hpp"
#include "quadric.hpp"

namespace barynet {
namespace {

/// Finds the shell around some consecutive samples.
template <int D>
class ShellFit {
 public:
  ShellFit(const KdTree& tree, Index node)
      : d_(tree.points.columns()),
        points_(tree.points.row(tree.nodes[node].first).data()),
        count_(tree.nodes[node].last - tree.nodes[node].first) {
    measure_moments();
    find_axes();
  }

  /// Writes one lane of a family's rows. Returns which sample is nearest to the middle.
  Index write(double* lane) const {
    const ShellTree::Layout at{d_};
    const auto set = [&](Index row, double value) { lane[row * ShellTree::fan] = value; };
    Vector bends{};
    for (Index k = 0; k < d_; ++k) bends[k] = dot(axes_[k], slopes_);
    Range flat, bent;
    double most = 0, least = infinity;
    Index central = 0;
    for (Index i = 0; i < count_; ++i) {
      const Vector t = offset(i);
      const double squared = dot(t, t);
      most = std::max(most, squared);
      central = squared < least ? i : central;
      least = std::min(least, squared);
      for (Index k = 0; k < d_; ++k) {
        const double along = dot(axes_[k], t);
        flat.include(k, along);
        bent.include(k, along - bends[k] * squared);
      }
    }
    const double radius = std::sqrt(most + vanishing_square) * (1 + distance_rounding);
    set(at.radius(), radius);
    for (Index k = 0; k < d_; ++k) {
      // A bent side no longer bounds the distance along its axis, and so must be much thinner.
      const bool bends_well =
          3 * bent.width(k) < flat.width(k) && std::abs(bends[k]) * radius < sharpest_bend;
      const Range& range = bends_well ? bent : flat;
      set(at.middle(k), middle_[k]);
      for (Index j = 0; j < d_; ++j) set(at.axis(k, j), axes_[k][j]);
      set(at.bend(k), bends_well ? bends[k] : 0);
      set(at.lower(k), range.lower[k] - padding * radius);
      set(at.upper(k), range.upper[k] + padding * radius);
    }
    return central;
  }

 private:
  static constexpr Index room = D == any_dimension ? ShellTree::most_dimensions : D;
  static constexpr Index most_fitted = 64;  // More samples hardly turn the axes.
  static constexpr int most_sweeps = 8;     // Each about squares the error.
  static constexpr double sharpest_bend = 2;
  // In radii: 128 roundings, for the ranges' own and for the axes' drift over their rotations.
  static constexpr double padding = 0x1p-46;
  using Vector = std::array<double, room>;

  struct Range {
    Range() { lower.fill(infinity), upper.fill(-infinity); }
    void include(Index k, double x) {
      lower[k] = std::min(lower[k], x), upper[k] = std::max(upper[k], x);
    }
    [[nodiscard]] double width(Index k) const { return upper[k] - lower[k]; }
    Vector lower, upper;
  };

  [[nodiscard]] double dot(const Vector& a, const Vector& b) const {
    double sum = 0;
    for (Index j = 0; j < d_; ++j) sum += a[j] * b[j];
    return sum;
  }
  [[nodiscard]] Vector offset(Index i) const {
    Vector t{};
    for (Index j = 0; j < d_; ++j) t[j] = points_[i * d_ + j] - middle_[j];
    return t;
  }

  /// The scatter of the offsets t that a regression on |t|² leaves. On a sphere it is singular.
  void measure_moments() {
    const Index stride = 1 + (count_ - 1) / most_fitted;
    const Index fitted = 1 + (count_ - 1) / stride;
    const double share = 1 / static_cast<double>(fitted);
    for (Index i = 0; i < count_; i += stride) {
      for (Index j = 0; j < d_; ++j) middle_[j] += share * points_[i * d_ + j];
    }
    double squares = 0, fourths = 0;
    Vector drift{};  // The middle's rounding
    for (Index i = 0; i < count_; i += stride) {
      const Vector t = offset(i);
      const double squared = dot(t, t);
      squares += squared;
      fourths += squared * squared;
      for (Index j = 0; j < d_; ++j) {
        drift[j] += share * t[j];
        slopes_[j] += squared * t[j];
        for (Index k = 0; k < d_; ++k) scatter_[j][k] += t[j] * t[k];
      }
    }
    const double variance = fourths - share * squares * squares;
    // Samples at one distance from their middle say nothing of a bend.
    const double inverse = variance > 0x1p-20 * fourths + vanishing_square ? 1 / variance : 0;
    for (Index j = 0; j < d_; ++j) slopes_[j] -= squares * drift[j];
    for (Index j = 0; j < d_; ++j) {
      for (Index k = 0; k < d_; ++k) scatter_[j][k] -= slopes_[j] * inverse * slopes_[k];
    }
    for (Index j = 0; j < d_; ++j) slopes_[j] *= inverse;
  }

  /// Jacobi's method. Axes along which the samples spread alike stay as they are, since the tree's
  /// cuts are upright, and a box turned against them would be larger.
  void find_axes() {
    for (Index k = 0; k < d_; ++k) axes_[k][k] = 1;
    bool turned = true;
    for (int sweep = 0; sweep < most_sweeps && turned; ++sweep) {
      turned = false;
      for (Index p = 0; p < d_; ++p) {
        for (Index q = 0; q < p; ++q) turned = turn(p, q) || turned;
      }
    }
  }

  bool turn(Index p, Index q) {
    const double cross = scatter_[p][q];
    const double wide = std::max(scatter_[p][p], scatter_[q][q]);
    const double thin = std::min(scatter_[p][p], scatter_[q][q]);
    if (!(std::abs(cross) > 0x1p-52 * std::abs(wide) + vanishing_square)) return false;
    // Turning would thin the box by under 3%, unless rounding hides how thin it could be.
    if (thin > 0x1p-30 * wide && 16 * cross * cross < thin * wide) return false;
    const double ratio = (scatter_[q][q] - scatter_[p][p]) / (2 * cross);
    const double tangent =
        std::copysign(1, ratio) / (std::abs(ratio) + std::sqrt(1 + ratio * ratio));
    const double cosine = 1 / std::sqrt(1 + tangent * tangent);
    const auto rotate = [&](double& a, double& b) {
      const double first = cosine * (a - tangent * b);
      b = cosine * (b + tangent * a);
      a = first;
    };
    for (Index j = 0; j < d_; ++j) rotate(scatter_[p][j], scatter_[q][j]);
    for (Index j = 0; j < d_; ++j) rotate(scatter_[j][p], scatter_[j][q]);
    for (Index j = 0; j < d_; ++j) rotate(axes_[p][j], axes_[q][j]);
    scatter_[p][q] = scatter_[q][p] = 0;
    return true;
  }

  Dimension<D> d_;
  const double* points_;
  Index count_;
  Vector middle_{};
  Vector slopes_{};  // Of t against |t|²
  std::array<Vector, room> scatter_{};
  std::array<Vector, room> axes_{};
};

}  // namespace

ShellTree::ShellTree(const KdTree& tree) : layout_{tree.points.columns()} {
  assert(!tree.nodes.empty() && layout_.d <= most_dimensions);
  add_family(tree, 0, size_of(tree.nodes));
  rows_.resize(size_of(families_) * layout_.rows());
  with_dimension<2, 4>(layout_.d, [&]<int D>() {
    parallel_for(size_of(families_), [&](Index number, int) {
      Family& family = families_[number];
      for (Index lane = 0; lane < family.size; ++lane) {
        const Index node = family.children[lane].node;
        const Index central =
            ShellFit<D>(tree, node).write(rows_[number * layout_.rows()].data() + lane);
        family.samples[lane] = static_cast<Slot>(tree.nodes[node].first + central);
        for (Index j = 0; j < std::min(layout_.d, size_of(family.points)); ++j)
          family.points[j][lane] = tree.points(family.samples[lane], j);
      }
    });
  });
}

/// The subtree is the nodes [node, end).
std::uint32_t ShellTree::add_family(const KdTree& tree, std::uint32_t node, std::uint32_t end) {
  struct Subtree {
    std::uint32_t node, end;
    [[nodiscard]] Index leaves() const { return (end - node + 1) / 2; }
  };
  std::array<Subtree, fan> parts{{{node, end}}};
  // The lowest families are the most numerous, so they are the ones to keep full.
  Index most_leaves = 1;
  while (most_leaves * fan < parts[0].leaves()) most_leaves *= fan;
  Index size = 1;
  for (; size < fan; ++size) {
    Subtree& largest = *std::ranges::max_element(parts, {}, &Subtree::leaves);
    if (largest.leaves() <= most_leaves) break;
    const std::uint32_t right = tree.nodes[largest.node].right;
    parts[size] = {right, largest.end};
    largest = {largest.node + 1, right};
  }
  const auto number = static_cast<std::uint32_t>(families_.size());
  families_.emplace_back().size = size;
  for (Index lane = 0; lane < size; ++lane) {
    const Subtree part = parts[lane];
    const std::uint32_t family = part.leaves() > 1 ? add_family(tree, part.node, part.end) : 0;
    families_[number].children[lane] = {part.node, family};
  }
  return number;
}

const ShellTree& LazyShells::demand(const KdTree& tree) {
  std::call_once(once_, [&] { ready_.store(&shells_.emplace(tree), std::memory_order_release); });
  return *get();
}

const NormalTree* LazyShells::by_normals(const KdTree& tree) {
  std::call_once(normals_once_, [&] {
    const MatrixView points = tree.points.view().slice(0, size_of(tree.rows));
    if (points.rows() < Quadric::fewest_points(points.columns())) return;
    const Quadric quadric(points);
    if (!quadric.is_exactly_curved()) return;
    Matrix normals(points.rows(), points.columns());
    parallel_ranges(points.rows(), streaming_grain, [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        if (quadric.normal_at(points.row(i).data(), normals.row(i).data()) == -infinity)
          std::ranges::fill(normals.row(i), 0);
      }
    });
    KdTree sorted = sort_spatially(normals, largest_search_leaf);
    normals = {};
    sorted.points = select_rows(points, sorted.rows);
    ShellTree shells(sorted);
    by_normals_ = {std::move(sorted), std::move(shells)};
    normals_ready_.store(&*by_normals_, std::memory_order_release);
  });
  return by_normals();
}

void LazyShells::charge(const KdTree& tree, Index leaves) {
  const Index d = tree.points.columns();
  // A ball among even samples meets a third as many.
  const Index usual = Index{2} << d;
  if (leaves <= usual || d > ShellTree::most_dimensions) return;
  const Index budget = 2 * size_of(tree.rows);
  if (wasted_.fetch_add(leaves - usual, std::memory_order_relaxed) > budget) demand(tree);
}

}  // namespace barynet
