#include "design.hpp"

#include <fmt/format.h>

#include <chrono>
#include <limits>

#include "barynet/geometry/dimension.hpp"
#include "barynet/parallel/delaunay_weights.hpp"
#include "network.hpp"

namespace barynet {
namespace {

void require_small_indices(Index entries) {
  if (entries <= std::numeric_limits<PetscInt>::max()) return;
  throw bad_input("one rank has more examples than PETSc's indices can count: use more ranks");
}

/// Finds rows of Φ without communicating.
class RowFinder {
 public:
  RowFinder(MatrixView channels, const ModelOptions& options) {
    const Communicator alone(MPI_COMM_SELF);
    if (is_barycentric(options)) {
      mesh_.emplace(alone, Matrix(channels), options.scale.multipliers);
      return;
    }
    // The loss runs over every example, even those that a query would get no value at.
    ModelOptions reaching = options;
    if (options.outside == Outside::nan) reaching.outside = Outside::project;
    TargetGroup blank{
        {0}, {Matrix(channels), Matrix(channels.rows(), 1, 0)}, {0, channels.rows(), {}}, true};
    network_.emplace(alone, std::move(blank), reaching, options.scale.multipliers, Forecast{},
                     Reporter::silent());
  }

  /// Returns how many of the points are outside the hull.
  Index add_rows(Matrix points, std::span<const Index> examples, Design& design) {
    if (network_) return add_exported_rows(points, examples, design);
    const InputMap::Image image = mesh_->map().apply(points);
    points = {};
    Index outside = 0;
    delaunay_weights(*mesh_, image.points, [&](SparseWeights& piece) {
      outside += std::ranges::count(piece.status, Status::outside);
      with_dimension<2, 4>(piece.width,
                           [&]<int Width>() { add_piece<Width>(piece, examples, design); });
    });
    return outside;
  }

 private:
  template <int Width>
  void add_piece(const SparseWeights& piece, std::span<const Index> examples, Design& design) {
    const Dimension<Width> width(piece.width);
    const std::uint32_t* channel_of = mesh_->index().tree().rows.data();
    Index end = size_of(design.columns);
    require_small_indices(end + size_of(piece.slots));
    design.columns.resize(end + size_of(piece.slots));
    design.entries.resize(design.columns.size());
    PetscInt* columns = design.columns.data();
    double* entries = design.entries.data();
    for (Index row = 0; row < piece.rows(); ++row) {
      const Index start = end;
      for (Index k = row * width; k < (row + 1) * width; ++k) {
        if (piece.weights[k] == 0) continue;
        const auto column = static_cast<PetscInt>(channel_of[piece.slots[k]]);
        Index place = end++;
        for (; place > start && columns[place - 1] > column; --place) {
          columns[place] = columns[place - 1];
          entries[place] = entries[place - 1];
        }
        columns[place] = column;
        entries[place] = piece.weights[k];
      }
      design.examples.push_back(examples[piece.queries[row]]);
      design.starts.push_back(static_cast<PetscInt>(end));
    }
    design.columns.resize(end);
    design.entries.resize(end);
  }

  Index add_exported_rows(MatrixView points, std::span<const Index> examples, Design& design) {
    const Prediction found = network_->predict(points, {.weights = true});
    const SampleWeights& weights = found.weights[0];
    for (Index i = 0; i < points.rows(); ++i) {
      for (Index k = weights.indptr[i]; k < weights.indptr[i + 1]; ++k) {
        design.columns.push_back(static_cast<PetscInt>(weights.indices[k]));
        design.entries.push_back(weights.data[k]);
      }
      design.end_row(examples[i]);
    }
    return std::ranges::count(found.status, Status::outside);
  }

  std::optional<DistributedSamples> mesh_;
  std::optional<Network> network_;
};

Buffer<Index> pending_examples(const Design& design, Index examples) {
  Buffer<Index> pending(examples);
  std::iota(pending.begin(), pending.end(), 0);
  for (const Index example : design.examples) pending[example] = -1;
  std::erase(pending, -1);
  return pending;
}

}  // namespace

void Design::end_row(Index example) {
  require_small_indices(size_of(columns));
  examples.push_back(example);
  starts.push_back(static_cast<PetscInt>(columns.size()));
}

bool is_barycentric(const ModelOptions& options) {
  return options.basis == Basis::delaunay && options.degree == 1 &&
         options.outside != Outside::extrapolate;
}

void Placing::in_batches(Index count, const std::function<Index(Share)>& place) const {
  // The search is fastest on large batches, but a request to stop must not wait long.
  constexpr std::chrono::seconds patience(1);
  const Index largest_batch = std::max(Index{1} << 18, 4 * channels.rows());
  Index size = examples.columns() <= 3 && is_barycentric(options) ? largest_batch : 16;
  Index outside = 0;
  for (Index done = 0; communicator.any(done < count);) {
    const Share batch{done, std::min(size, count - done)};
    const auto began = std::chrono::steady_clock::now();
    communicator.together([&] { outside += place(batch); });
    const bool slow = std::chrono::steady_clock::now() - began > patience;
    if (!communicator.any(slow)) size = std::min(4 * size, largest_batch);
    reporter.progress(done += batch.count, count);
    pause();
  }
  outside = communicator.sum(outside);
  if (outside > 0)
    reporter.note(fmt::format("{} examples lie outside the channels' hull", outside));
}

void complete_design(const Placing& placing, Design& design) {
  const MatrixView examples = placing.examples;
  const Buffer<Index> pending = pending_examples(design, examples.rows());
  std::optional<RowFinder> finder;
  placing.communicator.together([&] { finder.emplace(placing.channels, placing.options); });
  const Index usual_entries = examples.rows() * std::min<Index>(examples.columns() + 1, 8);
  design.examples.reserve(examples.rows());
  design.starts.reserve(examples.rows() + 1);
  design.columns.reserve(usual_entries);
  design.entries.reserve(usual_entries);
  placing.in_batches(size_of(pending), [&](Share batch) {
    const auto taken = std::span(pending).subspan(batch.first, batch.count);
    return finder->add_rows(select_rows(examples, taken), taken, design);
  });
}

}  // namespace barynet
