#include "barynet/geometry/tangent_planes.hpp"

#include <numeric>
#include <unordered_map>

#include "plane_check.hpp"
#include "quadric.hpp"
#include "shell_tree.hpp"

namespace barynet {
namespace {

// A quadric's roughness on a smooth sheet, at most.
constexpr double roughest = 0x1p-8;
// Queries that are judged together. One in sixteen must get a plane, which saves far more than its
// cost.
constexpr Index run_length = 256;
constexpr Index least_yield = run_length / 16;
// Fewer attempts in a run may be at a chance quadric among clusters, and would not repay the
// shells.
constexpr Index least_to_build = run_length - least_yield;
// A wasted run then costs evenly spread samples about a thousandth of their time.
constexpr Index longest_rest = Index{1} << 15;
constexpr int most_tries = 6;

/// How far behind a plane the samples must be for the solver, too, to call the query outside: what
/// it allows for the coordinates' rounding, and that of a height, whose terms are under 2. A
/// query beyond a facet by under the weights' tolerance may pass for inside too. But one on a
/// convex quadric is near no facet's middle, and on a cylinder has no such room to spare.
double margin_of(const double* normal, const Quadric& quadric, const Resolution& resolution) {
  double margin = quadric.is_exactly_curved() ? 0 : 2 * weight_tolerance;
  for (Index j = 0; j < size_of(resolution.rounding); ++j)
    margin += std::abs(normal[j]) * (2 * resolution.rounding[j] + 0x1p-50);
  return margin;
}

}  // namespace

/// The quadrics of the tree's nodes, each fitted when first needed.
class TangentPlanes::Fits {
 public:
  explicit Fits(const KdTree& tree) : tree_(tree), d_(tree.points.columns()) {}

  /// Of a small node by the query or, if that is exact, of the largest that is, whose normals are
  /// the most accurate. Null if the samples there lie on no smooth sheet.
  const Quadric* near(const double* query) {
    if (last_ != nullptr && (node_ == 0 || gap(query, node_) == 0)) return last_;
    path_.assign(1, 0);
    while (const Index right = tree_.nodes[path_.back()].right) {
      const Index left = path_.back() + 1;
      const Index next = gap(query, left) <= gap(query, right) ? left : right;
      if (tree_.nodes[next].last - tree_.nodes[next].first < Quadric::fewest_points(d_)) break;
      path_.push_back(next);
    }
    last_ = &fit(node_ = path_.back());
    if (!(last_->roughness() < roughest)) return last_ = nullptr;
    if (last_->is_exact())
      node_ = *std::ranges::find_if(path_, [&](Index node) { return fit(node).is_exact(); });
    return last_ = &fit(node_);
  }

 private:
  [[nodiscard]] double gap(const double* query, Index node) const {
    return squared_gap(query, tree_.lower(node), tree_.upper(node), d_);
  }
  const Quadric& fit(Index node) {
    const auto [first, last, right] = tree_.nodes[node];
    return fitted_.try_emplace(node, tree_.points.view().slice(first, last - first)).first->second;
  }

  const KdTree& tree_;
  Index d_;
  std::unordered_map<Index, Quadric> fitted_;
  std::vector<Index> path_;
  Index node_ = 0;
  const Quadric* last_ = nullptr;
};

struct TangentPlanes::Attempt {
  Index row;
  const Quadric* quadric;
};

TangentPlanes::TangentPlanes(const SampleIndex& index, const Surroundings& surroundings,
                             bool leave_out)
    : index_(index),
      surroundings_(surroundings),
      leave_out_(leave_out),
      fits_(std::make_unique<Fits>(index.tree())) {}
TangentPlanes::TangentPlanes(TangentPlanes&&) noexcept = default;
TangentPlanes::~TangentPlanes() = default;

void TangentPlanes::separate(MatrixView queries, std::vector<Index>& rows, Matrix& planes) {
  const Index d = index_.dimension();
  if (d > ShellTree::most_dimensions || index_.held() < 4 * Quadric::fewest_points(d) ||
      surroundings_.resolution.lopsided)
    return;
  const Box& extent = surroundings_.extent;
  std::vector<Attempt> attempts;
  Matrix tried(0, width(d));
  std::vector<double> plane(width(d));
  for (Index row = 0; row < queries.rows();) {
    const Index passed = std::min(resting_, queries.rows() - row);
    resting_ -= passed;
    row += passed;
    if (row == queries.rows()) return;
    Index rough = 0;
    for (const Index end = std::min(row + run_length, queries.rows()); row < end; ++row) {
      const double* query = queries.row(row).data();
      if (rough > least_yield ||
          squared_gap(query, extent.lower.data(), extent.upper.data(), d) > 1)
        continue;
      const Quadric* quadric = fits_->near(query);
      rough += quadric == nullptr ? 1 : 0;
      if (quadric == nullptr || !(quadric->normal_at(query, &plane[d]) >
                                  -4 * quadric->scatter() - Quadric::least_roughness))
        continue;
      std::copy_n(query, d, plane.begin());
      plane.back() = margin_of(&plane[d], *quadric, surroundings_.resolution);
      tried.append(plane);
      attempts.push_back({row, quadric});
    }
    if (size_of(attempts) < least_to_build && index_.shells().get() == nullptr) attempts.clear();
    Index found = 0;
    for (int tries = 0; tries < most_tries && !attempts.empty(); ++tries)
      found += try_planes(attempts, tried, rows, planes);
    attempts.clear();
    tried.resize_rows(0);
    last_rest_ = found >= least_yield ? 0 : std::min(2 * last_rest_ + run_length, longest_rest);
    resting_ = last_rest_ - std::min(last_rest_, run_length);
  }
}

/// Passes on the planes that stand, and returns their number. The others turn away from the sample
/// that refuted them, and stay for another try.
Index TangentPlanes::try_planes(std::vector<Attempt>& attempts, Matrix& tried,
                                std::vector<Index>& rows, Matrix& planes) const {
  const Index d = index_.dimension();
  const Index before = size_of(rows);
  // Planes with like normals meet the same shells.
  Matrix normals(0, d);
  for (Index i = 0; i < tried.rows(); ++i) normals.append(tried.row(i).subspan(d, d));
  const KdTree order = sort_spatially(normals, ShellTree::fan);
  tried = select_rows(tried, order.rows);
  const std::vector<Attempt> unsorted = attempts;
  for (Index i = 0; i < tried.rows(); ++i) attempts[i] = unsorted[order.rows[i]];
  std::vector<Slot> found(attempts.size());
  check_planes(index_, tried, leave_out_, found);
  Index kept = 0;
  for (Index i = 0; i < size_of(found); ++i) {
    const std::span<double> plane = tried.row(i);
    if (found[i] == no_sample) {
      rows.push_back(attempts[i].row);
      planes.append(plane);
      continue;
    }
    const double* sample = index_.point(found[i]);
    double height = 0;
    for (Index j = 0; j < d; ++j) height += (sample[j] - plane[j]) * plane[d + j];
    const double depth = 1.125 * (height + plane.back()) + plane.back() / 16;
    if (!attempts[i].quadric->turn_from(plane.data(), sample, depth, &plane[d])) continue;
    plane.back() = margin_of(&plane[d], *attempts[i].quadric, surroundings_.resolution);
    if (kept < i) std::ranges::copy(plane, tried.row(kept).begin());
    attempts[kept++] = attempts[i];
  }
  attempts.resize(kept);
  tried.resize_rows(kept);
  return size_of(rows) - before;
}

void TangentPlanes::refute(MatrixView planes, std::span<std::vector<Slot>> found) const {
  if (index_.held() == 0) return;
  std::vector<Slot> slots(planes.rows());
  check_planes(index_, planes, leave_out_, slots);
  for (Index i = 0; i < planes.rows(); ++i)
    found[i].assign(slots[i] == no_sample ? 0 : 1, slots[i]);
}

bool TangentPlanes::cuts(std::span<const double> plane, const double* lower, const double* upper) {
  const Index d = size_of(plane) / 2;
  double height = 0;
  for (Index j = 0; j < d; ++j)
    height += std::max((lower[j] - plane[j]) * plane[d + j], (upper[j] - plane[j]) * plane[d + j]);
  return height >= -plane.back();
}

}  // namespace barynet
