#include "barynet/io/map_writer.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <map>

#include "barynet/core/hash.hpp"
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
  constexpr Index tile = 64;  // Rows that stay in cache while their columns are taken.
  Matrix rows(count, matrix.rows());
  for (Index start = 0; start < matrix.rows(); start += tile) {
    const Index end = std::min(start + tile, matrix.rows());
    for (Index k = 0; k < count; ++k) {
      for (Index i = start; i < end; ++i) rows(k, i) = matrix(i, first + k * stride);
    }
  }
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

  /// Calls `work(field, first step, first of the targets, count)` where a field has those targets.
  template <class Work>
  void for_fields(Part part, Index first_target, Index targets, const Work& work) const {
    for (Index f = 0; f < size_of(contents.fields); ++f) {
      const MapField& field = contents.fields[f];
      const Index first = std::max(first_target, field.first_target);
      const Index end = std::min(first_target + targets, field.first_target + field.steps);
      if (field.part == part && first < end)
        work(f, first - field.first_target, first - first_target, end - first);
    }
  }

  void keep_worst(Index first_row, const Prediction& prediction);
  void keep_weights(Index first_row, const Prediction& prediction, Index first_target);

  Communicator world;
  Output output;
  MapContents contents{};
  std::unique_ptr<MapFile> file{};
  // What is shared by targets that may come at different times waits on rank 0 until the end.
  std::vector<Status> status{};
  std::vector<double> bound{};
  WeightList weights{};
  std::map<Index, Index> weight_digests{};  // By the first row of each batch.
};

void MapWriter::State::keep_worst(Index first_row, const Prediction& prediction) {
  if (contents.layout.result.status) {
    for (Index i = first_row; const Status each : to_first_rank<Status>(prediction.status).items) {
      status[i] = worst(status[i], each);
      ++i;
    }
  }
  if (contents.layout.result.bound) {
    for (Index i = first_row; const double each : to_first_rank<double>(prediction.bound).items) {
      if (std::isnan(each) || each > bound[i]) bound[i] = each;
      ++i;
    }
  }
}

void MapWriter::State::keep_weights(Index first_row, const Prediction& prediction,
                                    Index first_target) {
  const Index own_first = first_row + world.sum_before(size_of(prediction.status));
  for (const SampleWeights& set : prediction.weights) {
    std::uint64_t digest = 0;
    Buffer<int> rows(set.data.size());
    Buffer<int> columns(set.data.size());
    for (Index i = 0; i + 1 < size_of(set.indptr); ++i) {
      for (Index k = set.indptr[i]; k < set.indptr[i + 1]; ++k) {
        rows[k] = static_cast<int>(own_first + i + 1);
        columns[k] = static_cast<int>(set.indices[k] + 1);
        digest += mix(mix(mix(rows[k]) + columns[k]) + std::bit_cast<std::uint64_t>(set.data[k]));
      }
    }
    const auto [known, is_new] = weight_digests.try_emplace(first_row, digest);
    if (world.any(known->second != static_cast<Index>(digest))) {
      const std::vector<std::string>& names = contents.layout.result.targets;
      throw bad_input(fmt::format(
          "ESMF's layout holds one matrix, but {} and {} have different weights: give --targets "
          "that lack the same samples, or --output NAME.h5",
          names[0], names[first_target + set.targets[0]]));
    }
    if (!is_new) continue;
    const auto append = [&]<class T>(Buffer<T>& all, const Buffer<T>& own) {
      const Buffer<T> arrived = to_first_rank<T>(own).items;
      all.insert(all.end(), arrived.begin(), arrived.end());
    };
    append(weights.rows, rows);
    append(weights.columns, columns);
    append(weights.weights, set.data);
  }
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
    if (result.status) state.status.assign(result.queries, Status::inside);
    if (result.bound) state.bound.assign(result.queries, 0);
    state.weights.queries = Matrix(0, size_of(result.inputs));
  });
}

void MapWriter::write_points(Index first_row, MatrixView points) {
  State& state = *state_;
  for (Index f = 0; f < size_of(state.contents.fields); ++f) {
    const MapField& field = state.contents.fields[f];
    if (field.part == Part::point)
      state.put(f, 0, first_row, columns_as_rows(points, field.input, 1, 1));
  }
  if (state.contents.layout.result.extras.weights)
    state.weights.queries.append(state.to_first_rank(points.flat()).items);
}

void MapWriter::write(Index first_row, MatrixView points, const Prediction& prediction,
                      Index first_target) {
  State& state = *state_;
  if (first_target == 0) write_points(first_row, points);
  const Index targets = prediction.values.columns();
  const auto write_part = [&](Part part, MatrixView matrix, Index width) {
    state.for_fields(part, first_target, targets, [&](Index f, Index step, Index k, Index count) {
      if (matrix.columns() == 1)
        return state.put(f, step, first_row, {matrix.data(), 1, matrix.rows()});
      const Index first = k * width + state.contents.fields[f].input;
      state.put(f, step, first_row, columns_as_rows(matrix, first, count, width));
    });
  };
  write_part(Part::value, prediction.values, 1);
  write_part(Part::interval, prediction.interval, 1);
  write_part(Part::gradient, prediction.gradients, size_of(state.contents.layout.result.inputs));
  state.keep_worst(first_row, prediction);
  if (state.contents.layout.result.extras.weights)
    state.keep_weights(first_row, prediction, first_target);
}

void MapWriter::write_steps(Index first_row, MatrixView steps, Index first_target) {
  state_->for_fields(Part::value, first_target, steps.rows(),
                     [&](Index f, Index step, Index k, Index count) {
                       state_->put(f, step, first_row, steps.slice(k, count));
                     });
}

void MapWriter::commit(const RunRecord& run) {
  State& state = *state_;
  state.on_first_rank([&] {
    const Index queries = state.contents.layout.result.queries;
    for (Index f = 0; f < size_of(state.contents.fields); ++f) {
      const Part part = state.contents.fields[f].part;
      if (part == Part::bound) state.file->write(f, 0, 0, {state.bound, queries});
      if (part != Part::status) continue;
      Matrix numbers(1, queries);
      std::ranges::transform(state.status, numbers.data(),
                             [](Status each) { return static_cast<int>(each); });
      state.file->write(f, 0, 0, numbers);
    }
    state.file->close(run, state.contents.layout.result.extras.weights ? &state.weights : nullptr);
  });
  state.output.commit();
}

}  // namespace barynet
