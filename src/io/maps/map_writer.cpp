#include "barynet/io/map_writer.hpp"

#include <fmt/format.h>

#include <limits>

#include "barynet/core/tiles.hpp"
#include "barynet/io/text.hpp"
#include "geo_library.hpp"
#include "map_file.hpp"

namespace barynet {
namespace {

using Part = MapField::Part;

bool has_tiff_extension(const std::string& file) {
  const std::string lower = lowercase(file);
  return lower.ends_with(".tif") || lower.ends_with(".tiff");
}

void check_request(const std::string& path, const ResultLayout& wanted) {
  if (wanted.xdmf) throw bad_input("--write xdmf needs an HDF5 result: give --output NAME.h5");
  if (!has_tiff_extension(path)) return;
  if (wanted.extras.weights) {
    throw bad_input("a GeoTIFF cannot hold weights: give --output NAME.nc or NAME.h5");
  }
  if (wanted.inputs.size() != 2) {
    throw bad_input(fmt::format("a GeoTIFF needs 2 inputs, not {}: give --output NAME.nc",
                                wanted.inputs.size()));
  }
}

/// Columns `first`, `first + stride` and so on, as rows.
Matrix columns_as_rows(MatrixView matrix, Index first, Index count, Index stride) {
  Matrix rows(count, matrix.rows());
  for_each_in_tiles(matrix.rows(), count,
                    [&](Index i, Index k) { rows(k, i) = matrix(i, first + k * stride); });
  return rows;
}

}  // namespace

bool has_map_extension(const std::string& file) {
  return has_netcdf_extension(file) || has_tiff_extension(file);
}

/// Rank 0 alone has the file, since neither format's library writes in parallel everywhere.
struct MapWriter::State {
  template <class T>
  [[nodiscard]] ByRank<T> to_first_rank(std::span<const T> items) const {
    std::vector<Index> counts(world.size(), 0);
    counts[0] = size_of(items);
    return world.exchange(items, std::span<const Index>(counts));
  }

  template <class Work>
  void on_first_rank(const Work& work) const {
    world.together([&] {
      if (world.rank() == 0) work();
    });
  }

  void put(Index field, Index first_step, Index first_row, MatrixView steps) const {
    const ByRank<double> others =
        to_first_rank(world.rank() == 0 ? MatrixView().flat() : steps.flat());
    on_first_rank([&] {
      const double* next = others.items.data();
      for (int rank = 0; rank < world.size(); next += others.counts[rank++]) {
        const MatrixView part =
            rank == 0 ? steps : MatrixView(next, steps.rows(), others.counts[rank] / steps.rows());
        if (part.columns() > 0) file->write(field, first_step, first_row, part);
        first_row += part.columns();
      }
    });
  }

  void keep_weights(Index first_row, MatrixView points, std::span<const SampleWeights> sets);

  Communicator world;
  Output output;
  MapContents contents{};
  std::unique_ptr<MapFile> file{};
  WeightList weights{};  // They wait until their number is known.
};

void MapWriter::State::keep_weights(Index first_row, MatrixView points,
                                    std::span<const SampleWeights> sets) {
  if (sets.size() > 1) {
    const std::vector<std::string>& names = contents.layout.result.targets;
    throw bad_input(fmt::format(
        "one matrix of weights cannot serve both {} and {}: give targets that lack the same "
        "samples, or --output NAME.h5",
        names[sets[0].targets[0]], names[sets[1].targets[0]]));
  }
  const SampleWeights& set = sets[0];
  first_row += world.sum_before(points.rows());
  Buffer<int> rows(set.data.size());
  Buffer<int> columns(set.data.size());
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index k = set.indptr[i]; k < set.indptr[i + 1]; ++k) {
      rows[k] = static_cast<int>(first_row + i + 1);
      columns[k] = static_cast<int>(set.indices[k] + 1);
    }
  }
  const auto append = [&]<class T>(Buffer<T>& all, const Buffer<T>& own) {
    const Buffer<T> arrived = to_first_rank<T>(own).items;
    all.insert(all.end(), arrived.begin(), arrived.end());
  };
  append(weights.rows, rows);
  append(weights.columns, columns);
  append(weights.weights, set.data);
  weights.queries.append(to_first_rank(points.flat()).items);
}

MapWriter::MapWriter(const Communicator& world, const Destination& destination,
                     const ResultLayout& wanted, const std::string& crs) {
  check_request(destination.path, wanted);
  state_ = std::make_unique<State>(State{world, Output(world, destination, "result")});
  MapContents& contents = state_->contents;
  contents.path = state_->output.staged_path();
  contents.name = destination.path;
  state_->on_first_rank([&] {
    if (has_tiff_extension(destination.path)) load_geo_library();
    if (!crs.empty()) contents.crs = Crs::find(crs);
  });
}

MapWriter::~MapWriter() = default;

void MapWriter::require_space(const ResultLayout& result) const {
  state_->output.require_space(static_cast<double>(result.queries) *
                               static_cast<double>(result.targets.size() * sizeof(float)));
}

void MapWriter::begin(MapLayout layout) {
  State& state = *state_;
  MapContents& contents = state.contents;
  contents.layout = std::move(layout);
  const ResultLayout& result = contents.layout.result;
  if (result.queries == 0) throw bad_input("a map needs at least one query");
  if (result.extras.weights &&
      std::max(result.queries, result.samples) > std::numeric_limits<int>::max()) {
    throw bad_input("ESMF's layout holds under 2^31 samples and queries: give --output NAME.h5");
  }
  state.world.together([&] { contents.fields = map_fields(contents.layout); });
  double row_bytes = 0;
  for (const MapField& field : contents.fields) {
    const Index bytes = field.part == Part::status ? 1 : field.is_single ? 4 : 8;
    row_bytes += static_cast<double>(field.steps * bytes);
  }
  const double least_bytes = row_bytes * static_cast<double>(result.queries);
  state.output.require_space(least_bytes);
  state.on_first_rank([&] {
    state.file = has_tiff_extension(contents.name) ? create_geotiff_map(contents)
                                                   : create_netcdf_map(contents);
    state.output.reserve(static_cast<Index>(least_bytes));
    state.weights.queries = Matrix(0, size_of(result.inputs));
  });
}

void MapWriter::write(Index first_row, MatrixView points, const Prediction& prediction) {
  State& state = *state_;
  const ResultLayout& layout = state.contents.layout.result;
  const Index d = size_of(layout.inputs);
  for (Index f = 0; f < size_of(state.contents.fields); ++f) {
    const MapField& field = state.contents.fields[f];
    const auto put = [&](MatrixView matrix, Index first, Index stride) {
      if (matrix.columns() == 1) state.put(f, 0, first_row, {matrix.data(), 1, matrix.rows()});
      if (matrix.columns() > 1)
        state.put(f, 0, first_row, columns_as_rows(matrix, first, field.steps, stride));
    };
    if (field.part == Part::value) put(prediction.values, field.first_target, 1);
    if (field.part == Part::interval) put(prediction.interval, field.first_target, 1);
    if (field.part == Part::gradient)
      put(prediction.gradients, field.first_target * d + field.input, d);
    if (field.part == Part::point) put({points.data(), points.rows(), d}, field.input, 1);
    if (field.part == Part::bound) put({prediction.bound, 1}, 0, 1);
    if (field.part != Part::status) continue;
    Matrix numbers(points.rows(), 1);
    std::ranges::transform(prediction.status, numbers.data(),
                           [](Status each) { return static_cast<int>(each); });
    put(numbers, 0, 1);
  }
  if (layout.extras.weights) state.keep_weights(first_row, points, prediction.weights);
}

void MapWriter::write_steps(Index first_target, MatrixView values, MatrixView interval,
                            std::span<const Matrix> gradients) {
  for (Index f = 0; f < size_of(state_->contents.fields); ++f) {
    const MapField& field = state_->contents.fields[f];
    const Index first = std::max(first_target, field.first_target);
    const Index end = std::min(first_target + values.rows(), field.first_target + field.steps);
    const auto put = [&](MatrixView steps) {
      if (first < end)
        state_->put(f, first - field.first_target, 0,
                    steps.slice(first - first_target, end - first));
    };
    if (field.part == Part::value) put(values);
    if (field.part == Part::interval) put(interval);
    if (field.part == Part::gradient) put(gradients[field.input]);
  }
}

void MapWriter::commit(const RunRecord& run) {
  State& state = *state_;
  state.on_first_rank([&] {
    state.file->close(run, state.contents.layout.result.extras.weights ? &state.weights : nullptr);
  });
  state.output.commit();
}

}  // namespace barynet
