#include "barynet/basis/input_layer.hpp"
#include "charts.hpp"

namespace barynet {
namespace {

using Id = Triangulation::Id;

/// Takes the rows that have natural neighbours from a piece of Delaunay weights, and hands them
/// on in pieces of their own. At a sample, on the hull and outside it, the two bases agree. In the
/// plane the piece need have no weights.
template <class Chart, class Real>
class NaturalRows {
 public:
  NaturalRows(Chart chart, bool leave_out, const WeightSink& sink)
      : chart_(chart), leave_out_(leave_out), sink_(sink) {}

  /// Returns those rows, in ascending order.
  std::span<const Index> take_from(const SparseWeights& simplices) {
    taken_.clear();
    for (Index row = 0; row < simplices.rows(); ++row) {
      if (simplices.status[row] != Status::inside) continue;
      const std::span<const Real> weights = weigh(simplices, row);
      // Rounding hides the slope so near a sample.
      if (std::ranges::count_if(weights,
                                [](Real w) { return static_cast<double>(w) > least_weight; }) < 3)
        continue;
      append(simplices, row, weights);
      taken_.push_back(row);
    }
    for (SparseWeights& piece : by_width_) flush(piece);
    return taken_;
  }

 private:
  static constexpr double least_weight = 0x1p-40;
  // Among scattered samples hardly a query has more. In a hollow it may have all around it.
  static constexpr Index usual_neighbours = 24;

  std::span<const Real> weigh(const SparseWeights& simplices, Index row) {
    chart_.move_to(simplices.points.row(row).data());
    if constexpr (requires { chart_.locate(); }) {
      if (simplices.width == 0) {
        const Id first = chart_.locate();
        return chart_.conflicts(first) && dig_from(first) ? sibson_.weigh(cavity_, chart_)
                                                          : std::span<const Real>();
      }
    }
    const auto shares = simplices.weights_of(row);
    if (!leave_out_ && std::ranges::max(shares) == 1) return {};
    const Id vertex =
        chart_.renamed(simplices.slots_of(row)[std::ranges::max_element(shares) - shares.begin()]);
    if (chart_.triangulation().triangle_of(vertex) == Triangulation::none) return {};
    if (!(leave_out_ ? dig_without_own(vertex) : dig(vertex))) return {};
    return sibson_.weigh(cavity_, chart_);
  }

  /// From one of the query's natural neighbours.
  bool dig(Id vertex) {
    const Triangulation& mesh = chart_.triangulation();
    Id first = mesh.triangle_of(vertex);
    while (!chart_.conflicts(first)) {
      first = mesh[first].neighbour(Triangulation::next(mesh[first].corner_of(vertex)));
      if (first == mesh.triangle_of(vertex)) return false;
    }
    return dig_from(first);
  }

  bool dig_from(Id first) {
    if (!cavity_.dig(chart_.triangulation(), first,
                     [&](Id triangle) { return chart_.conflicts(triangle); }))
      return false;
    for (Id& name : cavity_.vertices()) name = chart_.renamed(name);
    return true;
  }

  /// Without its own sample, a query's natural neighbours are that sample's neighbours.
  bool dig_without_own(Id vertex) {
    Id own = Triangulation::none;
    double least = infinity;
    for_each_neighbour(vertex, [&](Slot slot, Arrow<double> at) {
      if (const double gap = std::abs(at.x) + std::abs(at.y); gap < least) least = gap, own = slot;
    });
    if (own == Triangulation::none || least > chart_.blur(own)) return false;
    ring_.clear();
    places_.reshape(0, 2);
    for_each_neighbour(chart_.renamed(own), [&](Slot slot, Arrow<double> at) {
      ring_.push_back(slot);
      places_.append(std::array{at.x, at.y});
    });
    const Triangulation mesh(places_);
    const std::array origin{0.0, 0.0};
    const auto conflicts = [&](Id triangle) {
      const auto [a, b, c] = mesh[triangle].vertices;
      return mesh.is_finite(triangle) &&
             in_circle_(mesh.point(a), mesh.point(b), mesh.point(c), origin.data());
    };
    if (mesh.size() == 0) return false;
    const Id first = mesh.locate(origin.data(), 0);
    if (!conflicts(first) || !cavity_.dig(mesh, first, conflicts)) return false;
    for (Id& name : cavity_.vertices()) name = ring_[name];
    return true;
  }

  template <class Visit>
  void for_each_neighbour(Id vertex, const Visit& visit) const {
    const Triangulation& mesh = chart_.triangulation();
    mesh.for_each_around(vertex, [&](Id triangle, Id neighbour) {
      const Id other =
          mesh[triangle].neighbour(Triangulation::previous(mesh[triangle].corner_of(vertex)));
      if (!chart_.is_inside(triangle) && !chart_.is_inside(other)) return;
      const Slot slot = chart_.renamed(neighbour);
      visit(slot, chart_.template offset<double>(slot));
    });
  }

  /// Rows of one width share a piece, so that none is padded.
  void append(const SparseWeights& simplices, Index source, std::span<const Real> weights) {
    const Index d = simplices.points.columns(), width = size_of(weights);
    SparseWeights& piece = by_width_[std::min(width, usual_neighbours)];
    piece.width = width;
    if (piece.points.columns() != d) piece.points = Matrix(0, d);
    piece.points.append(simplices.points.row(source));
    piece.queries.push_back(simplices.queries[source]);
    piece.status.push_back(Status::inside);
    piece.slots.insert(piece.slots.end(), cavity_.vertices().begin(), cavity_.vertices().end());
    if constexpr (std::is_same_v<Real, Sloped>) {
      if (piece.rows() == 1) piece.slopes.reshape(0, width * d);
      piece.slopes.resize_rows(piece.rows());
      for (Index k = 0; k < width; ++k) {
        piece.weights.push_back(weights[k].value);
        chart_.store_slope(weights[k], &piece.slopes(piece.rows() - 1, k * d));
      }
    } else {
      piece.weights.insert(piece.weights.end(), weights.begin(), weights.end());
    }
    if (width >= usual_neighbours) flush(piece);
  }

  void flush(SparseWeights& piece) {
    if (piece.rows() == 0) return;
    sink_(piece);
    piece.resize(0, piece.points.columns(), 0);
  }

  Chart chart_;
  bool leave_out_;
  const WeightSink& sink_;
  Cavity cavity_;
  Sibson<Real> sibson_;
  InCircle in_circle_;
  std::vector<Slot> ring_;
  Matrix places_;

  std::vector<Index> taken_;
  std::array<SparseWeights, usual_neighbours + 1> by_width_;
};

/// Searches only for the queries that `natural` leaves of a piece without weights.
template <class Rows>
void weigh_unsearched(Workspace& workspace, const QueryRun& queries, const LayerRequest& request,
                      Rows& natural, const WeightSink& sink) {
  Matrix points(0, 2);
  std::vector<std::uint32_t> rows;
  unweighted_pieces(workspace, queries, [&](SparseWeights& piece) {
    std::span<const Index> taken = natural.take_from(piece);
    for (Index row = 0; row < piece.rows(); ++row) {
      if (!taken.empty() && taken.front() == row) {
        taken = taken.subspan(1);
        continue;
      }
      points.append(piece.points.row(row));
      rows.push_back(piece.queries[row]);
    }
  });
  const DistributedSamples& samples = workspace.samples();
  const OrderedQueries ordered(samples.index(), points, &samples.surroundings());
  const auto hand_on = [&](SparseWeights& piece) {
    for (std::uint32_t& query : piece.queries) query = rows[query];
    sink(piece);
  };
  delaunay_weights(workspace, {points, ordered, {0, points.rows()}}, hand_on,
                   request.search_rules());
}

class NaturalNeighbours final : public InputLayer {
 public:
  void weigh(Workspace& workspace, const QueryRun& queries, const LayerRequest& request,
             const WeightSink& sink) const override {
    const DistributedSamples& samples = workspace.samples();
    const auto weigh_in = [&]<class Chart>(const Chart& chart) {
      const auto run = [&](auto rows) {
        if (!samples.is_on_sphere() && !request.leave_out)
          return weigh_unsearched(workspace, queries, request, rows, sink);
        const auto take = [&](SparseWeights& piece) {
          piece.remove_rows(rows.take_from(piece));
          sink(piece);
        };
        delaunay_weights(workspace, queries, take, request.search_rules());
      };
      request.gradients ? run(NaturalRows<Chart, Sloped>(chart, request.leave_out, sink))
                        : run(NaturalRows<Chart, double>(chart, request.leave_out, sink));
    };
    const Surroundings& surroundings = samples.surroundings();
    if (samples.is_on_sphere() && samples.spherical_mesh().has_triangles())
      return weigh_in(StereographicChart(samples.spherical_mesh()));
    if (surroundings.meshes && surroundings.meshes->whole().triangulation().size() > 0)
      return weigh_in(FlatChart(surroundings.meshes->whole(), surroundings.resolution));
    // On a line, the two bases agree everywhere.
    delaunay_weights(workspace, queries, sink, request.search_rules());
  }
};

std::unique_ptr<InputLayer> make_natural_layer(const ModelOptions& /*options*/,
                                               DistributedSamples& samples,
                                               const Matrix& /*gains*/) {
  if (!samples.is_on_sphere() && samples.map().inputs() != 2)
    throw bad_input("natural neighbours need exactly two inputs: use `basis` delaunay");
  // Queries are then ordered for a mesh from the start.
  if (const auto& meshes = samples.surroundings().meshes) static_cast<void>(meshes->whole());
  return std::make_unique<NaturalNeighbours>();
}

}  // namespace

const BasisTraits natural_basis{.is_simplicial = false,
                                .make_layer = make_natural_layer,
                                .needs_all_samples = true,
                                .ends_in_faces = true};

}  // namespace barynet
