#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <variant>

#include "tensor_product.hpp"

namespace barynet {
namespace {

/// Every rank holds a gain for each node and target.
constexpr Index most_gains = Index{1} << 27;
/// Past these, one simplex and its patches are cheaper than the product.
constexpr Index most_axes = 10;
constexpr double most_taps = 1 << 16;

/// Tensor products in a grid's whole cells, and Delaunay simplices elsewhere. In two dimensions a
/// whole cell's sides are Delaunay edges, so the two join continuously.
class GridCells final : public InputLayer, public Shortcut {
 public:
  GridCells(std::unique_ptr<InputLayer> simplices, DistributedSamples& samples,
            const Lattice& lattice, MatrixView gains, int degree)
      : simplices_(std::move(simplices)),
        samples_(samples),
        table_(samples, lattice, gains, degree),
        degree_(degree) {}

  void weigh(Workspace& workspace, const QueryRun& queries, const LayerRequest& request,
             const WeightSink& sink) const override {
    simplices_->weigh(workspace, queries, request, sink);
  }
  [[nodiscard]] const Shortcut* shortcut() const override { return this; }
  [[nodiscard]] bool take_gains(MatrixView gains) override {
    if (table_.gains().rows() * gains.columns() > most_gains) return false;
    table_.set_gains(gains);
    return true;
  }
  [[nodiscard]] const NodeTable& table() const override { return table_; }

  [[nodiscard]] std::vector<std::uint32_t> answer(const DirectRequest& request,
                                                  Share share) const override {
    std::vector<std::uint32_t> left;
    TensorProduct(table_, samples_.map(), degree_, request)
        .answer(share.first, share.first + share.count, left);
    return left;
  }

  [[nodiscard]] std::string description() const override {
    std::vector<Index> sizes;
    for (Index j = 0; j < table_.dimension(); ++j) sizes.push_back(table_.axis(j).size());
    const Index absent = table_.gains().rows() - samples_.total_points();
    return fmt::format(
        "the samples form a {} grid{}", fmt::join(sizes, " × "),
        absent == 0
            ? ""
            : fmt::format(" that lacks {} nodes: simplices fill the cells that are not whole",
                          absent));
  }

 private:
  std::unique_ptr<InputLayer> simplices_;
  const DistributedSamples& samples_;
  NodeTable table_;
  int degree_;
};

/// The grid that the samples' cells can be interpolated on, or else why there is none. Collective.
std::variant<Lattice, std::string> usable_lattice(const ModelOptions& options,
                                                  const DistributedSamples& samples,
                                                  Index targets) {
  const Index d = samples.map().dimension();
  if (samples.total_points() < 2 || samples.map().axis_units().empty())
    return "the samples do not form a grid";
  if (d > most_axes || std::pow(options.degree / 2 * 2 + 2, d) > most_taps)
    return fmt::format("a cell in {} dimensions has too many nodes at degree {}", d,
                       options.degree);
  std::optional<Lattice> lattice =
      Lattice::of(samples.communicator(), samples.index().points().slice(0, samples.index().held()),
                  most_nodes_per_sample * samples.total_points());
  if (!lattice) return "the samples do not fill a quarter of a grid";
  if (lattice->nodes() * targets > most_gains) return "its nodes times its targets are over 2^27";
  // Patches would not join the products continuously.
  if (options.degree > 1 && lattice->nodes() > samples.total_points())
    return "above degree 1 it needs every node";
  return *std::move(lattice);
}

std::unique_ptr<InputLayer> make_layer(const ModelOptions& options, DistributedSamples& samples,
                                       const Matrix& gains) {
  std::unique_ptr<InputLayer> simplices = delaunay_basis.make_layer(options, samples, gains);
  const bool is_asked = options.basis == Basis::grid;
  // Any points on a line form a grid, but only patches have a limiter for rough values.
  if (options.degree == 0 || (!is_asked && samples.map().dimension() == 1)) return simplices;
  const auto found = usable_lattice(options, samples, gains.columns());
  if (const auto* lattice = std::get_if<Lattice>(&found))
    return std::make_unique<GridCells>(std::move(simplices), samples, *lattice, gains,
                                       options.degree);
  if (!is_asked) return simplices;
  throw bad_input(fmt::format("`basis` grid cannot serve, as {}: use `basis` auto",
                              std::get<std::string>(found)));
}

}  // namespace

const BasisTraits grid_basis{.is_simplicial = true, .make_layer = make_layer};
const BasisTraits automatic_basis{.is_simplicial = true, .make_layer = make_layer};

}  // namespace barynet
