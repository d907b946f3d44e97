#include "sample_outline.hpp"

#include <array>
#include <cmath>
#include <map>
#include <numbers>

#include "barynet/core/hash.hpp"
#include "barynet/parallel/delaunay_weights.hpp"

namespace barynet {
namespace {

/// Names a face by its vertices, or a cell by its number.
using Contest = std::array<Index, most_outlined_inputs + 1>;

/// Keeps the sample with the highest score in each contest, over all ranks.
class Contests {
 public:
  void enter(const Contest& contest, double score, std::span<const double> point) {
    // Scores differ in their last bits with the order of the queries. Rounding them, away from the
    // numbers that lattices give, makes such near ties exact.
    Entry entry{contest, {static_cast<float>(score * std::numbers::pi), hash_point(point)}, {}};
    std::ranges::copy(point, entry.point.begin());
    enter(entry);
  }

  /// Collective.
  Matrix winners(const Communicator& communicator, Index dimension) {
    std::vector<Entry> own;
    for (const auto& [contest, entry] : leaders_) own.push_back(entry);
    for (const Entry& entry : communicator.all_gather<Entry>(own).items) enter(entry);
    Matrix points(0, dimension);
    for (const auto& [contest, entry] : leaders_)
      points.append(std::span(entry.point).first(dimension));
    return points;
  }

 private:
  struct Merit {
    float score;
    std::uint64_t hash;
    auto operator<=>(const Merit&) const = default;
  };
  struct Entry {
    Contest contest;
    Merit merit;
    std::array<double, most_outlined_inputs> point;
  };
  void enter(const Entry& entry) {
    Entry& leader = leaders_.try_emplace(entry.contest, entry).first->second;
    if (entry.merit > leader.merit) leader = entry;
  }

  std::map<Contest, Entry> leaders_;
};

/// Where a sample lies against the Delaunay triangulation of a few others.
struct Placement {
  bool outside;
  Contest face;
  double squared_gap;  // To the face
  double spread;       // Σ λ |x − q|²
};

class OutlineSearch {
 public:
  OutlineSearch(const Box& box, std::span<const double> multipliers, Index limit)
      : map_(box, multipliers), multipliers_(multipliers), limit_(limit), hull_(0, map_.inputs()) {}

  [[nodiscard]] const InputMap& map() const { return map_; }
  [[nodiscard]] Matrix& hull() { return hull_; }

  /// Quickhull, in rounds: adds the suspect farthest outside each face until none is outside.
  void enclose(const Communicator& communicator, Matrix suspects, MatrixView scaffold) {
    while (hull_.rows() < limit_ && communicator.any(suspects.rows() > 0)) {
      Contests contests;
      Matrix outside(0, map_.inputs());
      place(communicator, suspects, scaffold, [&](Index i, const Placement& placement) {
        if (!placement.outside) return;
        contests.enter(placement.face, placement.squared_gap, suspects.row(i));
        outside.append(suspects.row(i));
      });
      hull_.append(contests.winners(communicator, map_.inputs()).flat());
      suspects = std::move(outside);
    }
  }

  /// Removes and returns the hull's points that lie within the hull of the others.
  Matrix shed_non_vertices() {
    Matrix shed(0, map_.inputs());
    DistributedSamples mesh(Communicator{}, hull_, multipliers_);
    if (mesh.total_points() < 2) return shed;
    std::vector<bool> is_vertex(hull_.rows());
    const auto note = [&](SparseWeights& piece) {
      for (Index row = 0; row < piece.rows(); ++row) {
        is_vertex[piece.queries[row]] = piece.status[row] == Status::outside;
      }
    };
    delaunay_weights(mesh, mesh.map().apply(hull_).points, note, {.leave_out = true});
    Matrix vertices(0, map_.inputs());
    for (Index i = 0; i < hull_.rows(); ++i) (is_vertex[i] ? vertices : shed).append(hull_.row(i));
    hull_ = std::move(vertices);
    return shed;
  }

  /// Calls `visit(row, placement)` for each suspect, against the hull so far and the scaffold.
  void place(const Communicator& communicator, MatrixView suspects, MatrixView scaffold,
             const std::function<void(Index, const Placement&)>& visit) const {
    Matrix support(scaffold);
    support.append(hull_.flat());
    const Matrix corners = map_.apply(support).points;
    const Matrix mapped = map_.apply(suspects).points;
    communicator.together([&] {
      DistributedSamples mesh(Communicator{}, std::move(support), multipliers_);
      const InputMap::Image image = mesh.map().apply(suspects);
      delaunay_weights(mesh, image.points, [&](SparseWeights& piece) {
        for (Index row = 0; row < piece.rows(); ++row) {
          const Index i = piece.queries[row];
          Placement placement = measure(piece, row, mesh.index().tree(), corners, mapped.row(i));
          placement.outside |= !image.status.empty() && image.status[i] == Status::outside;
          visit(i, placement);
        }
      });
    });
  }

 private:
  static Placement measure(const SparseWeights& piece, Index row, const KdTree& tree,
                           MatrixView corners, std::span<const double> query) {
    Placement placement{piece.status[row] == Status::outside, {}, 0, 0};
    placement.face.fill(-1);
    std::array<double, most_outlined_inputs> gap{};
    for (Index k = 0; k < piece.width; ++k) {
      const double weight = piece.weights_of(row)[k];
      const Index corner = tree.rows[piece.slots_of(row)[k]];
      if (weight > 1e-9) placement.face[k] = corner;
      for (Index j = 0; j < size_of(query); ++j) {
        const double offset = corners(corner, j) - query[j];
        gap[j] += weight * offset;
        placement.spread += weight * offset * offset;
      }
    }
    std::ranges::sort(placement.face);
    placement.squared_gap = std::inner_product(gap.begin(), gap.end(), gap.begin(), 0.0);
    return placement;
  }

  InputMap map_;
  std::span<const double> multipliers_;
  Index limit_;
  Matrix hull_;
};

/// In the map's coordinates.
double squared_cell_diagonal(const InputMap& map, const Box& box, const SampleGrid& grid) {
  Matrix ends(0, box.dimension());
  ends.append(box.lower);
  ends.append(box.upper);
  for (Index j = 0; j < box.dimension(); ++j) {
    ends(1, j) = std::lerp(ends(0, j), ends(1, j), 1 / static_cast<double>(grid.divisions()[j]));
  }
  ends = map.apply(ends).points;
  return squared_distance(ends.row(0).data(), ends.row(1).data(), ends.columns());
}

}  // namespace

Outline find_outline(const Communicator& communicator, MatrixView points, const SampleGrid& grid,
                     const Box& box, std::span<const double> multipliers, Index limit) {
  const std::vector<char> exposed = grid.exposed_cells();
  const auto rows_where = [&](MatrixView rows, bool is_exposed) {
    Matrix kept(0, rows.columns());
    for (Index i = 0; i < rows.rows(); ++i) {
      if ((exposed[grid.cell_of(rows.row(i))] != 0) == is_exposed) kept.append(rows.row(i));
    }
    return kept;
  };
  const Matrix& delegates = grid.delegates();
  const Matrix outer_delegates = rows_where(delegates, true);
  OutlineSearch search(box, multipliers, limit);
  const double too_wide = 0.47 * squared_cell_diagonal(search.map(), box, grid);

  // With the delegates as a scaffold, few samples are outside or in a long simplex.
  const Matrix suspects = rows_where(points, true);
  Matrix outside(0, points.columns());
  Matrix stretched(0, points.columns());
  search.place(communicator, suspects, delegates, [&](Index i, const Placement& placement) {
    if (placement.outside) outside.append(suspects.row(i));
    if (placement.outside || placement.spread >= too_wide) stretched.append(suspects.row(i));
  });
  search.enclose(communicator, std::move(outside), outer_delegates);
  // Delegates may be vertices themselves.
  if (search.hull().rows() == 0) search.hull().append(delegates.row(0));
  search.enclose(Communicator{}, outer_delegates, Matrix(0, points.columns()));

  // In a thin simplex, the sample with the most spread is the one nearest to the hull.
  Contests cells;
  search.place(communicator, stretched, delegates, [&](Index i, const Placement& placement) {
    if (placement.spread < too_wide) return;
    cells.enter({grid.cell_of(stretched.row(i))}, placement.spread, stretched.row(i));
  });
  Matrix rim = cells.winners(communicator, points.columns());
  // Vertices get channels first: without one, its corner of the hull is cut off.
  communicator.together([&] { rim.append(search.shed_non_vertices().flat()); });
  return {std::move(search.hull()), std::move(rim)};
}

}  // namespace barynet
