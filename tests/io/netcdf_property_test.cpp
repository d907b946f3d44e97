#include <fmt/format.h>
#include <netcdf.h>

#include <random>

#include "barynet/io/columns.hpp"
#include "scratch.hpp"

namespace barynet {
namespace {

using NetcdfPropertyTest = ScratchTest;

// Axis k has the coordinate variable ak, and each element of v holds its own place in the file.
void write_grid(const std::string& path, const std::vector<std::size_t>& shape,
                const std::vector<std::size_t>& chunk) {
  int file = 0;
  ASSERT_EQ(nc_create(path.c_str(), chunk.empty() ? NC_CLOBBER : NC_NETCDF4, &file), NC_NOERR);
  std::vector<int> axes(shape.size());
  int variable = 0;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    nc_def_dim(file, fmt::format("a{}", k).c_str(), shape[k], &axes[k]);
    nc_def_var(file, fmt::format("a{}", k).c_str(), NC_DOUBLE, 1, &axes[k], &variable);
  }
  nc_def_var(file, "v", NC_INT, static_cast<int>(axes.size()), axes.data(), &variable);
  if (!chunk.empty()) {
    nc_def_var_chunking(file, variable, NC_CHUNKED, chunk.data());
    nc_def_var_deflate(file, variable, 1, 1, 1);
  }
  nc_enddef(file);
  std::vector<int> places(std::reduce(shape.begin(), shape.end(), 1UL, std::multiplies()));
  std::iota(places.begin(), places.end(), 0);
  for (int each = 0; each <= variable; ++each) nc_put_var_int(file, each, places.data());
  ASSERT_EQ(nc_close(file), NC_NOERR);
}

// Where in the file the element is, given its row and its column.
Index place_of(const std::vector<std::size_t>& shape, const std::vector<bool>& is_input, Index row,
               Index column) {
  Index place = 0;
  Index stride = 1;
  for (Index k = size_of(shape) - 1; k >= 0; --k) {
    const auto length = static_cast<Index>(shape[k]);
    Index& rest = is_input[k] ? row : column;
    place += rest % length * stride;
    rest /= length;
    stride *= length;
  }
  return place;
}

TEST_F(NetcdfPropertyTest, AnyRowsAndColumnsOfAnyGrid) {
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](Index bound) { return static_cast<Index>(random() % bound); };
    // Every fifth is large enough to be read in several pieces.
    const bool large = seed % 5 == 0;
    std::vector<std::size_t> shape(large ? 3 : 1 + below(4));
    std::vector<std::size_t> chunk;
    std::vector<bool> is_input;
    ColumnRequest request{{}, {"v"}, ""};
    for (Index k = 0, sure = below(size_of(shape)); k < size_of(shape); ++k) {
      shape[k] = large ? 60 + below(20) : 1 + below(6);
      if (seed % 2 == 0) chunk.push_back(shape[k] - below(static_cast<Index>(shape[k])) * 3 / 4);
      is_input.push_back(k == sure || below(2) == 0);
      if (is_input[k]) request.inputs.push_back(fmt::format("a{}", k));
    }
    const std::string file = path(fmt::format("{}.nc", seed));
    if (world.rank() == 0) write_grid(file, shape, chunk);
    world.barrier();

    const auto table = open_table(world, file);
    const SampleColumns chosen = choose_columns(*table, nullptr, request);
    const Index all_rows = table->count_rows(chosen.inputs);
    for (const Index stride : {Index{1}, 1 + below(9), 1 + below(9000)}) {
      const Index first = below(all_rows / 4 + 1);
      const Rows rows{
          first, 1 + (all_rows - 1 - first - below((all_rows - first) / 4 + 1)) / stride, stride};
      const Index skipped = below(size_of(chosen.targets) / 4 + 1);
      const Matrix values = table->read_numbers(std::span(chosen.targets).subspan(skipped), rows);
      const Matrix points = table->read_numbers(chosen.inputs, rows);
      Index wrong = 0;
      for (Index i = 0; i < rows.count; ++i) {
        for (Index j = 0; j < values.columns(); ++j) {
          wrong += values(i, j) != place_of(shape, is_input, first + i * stride, skipped + j);
        }
        Index row = 0;
        for (Index k = 0, j = 0; k < size_of(shape); ++k) {
          if (is_input[k]) row = row * static_cast<Index>(shape[k]) + std::lround(points(i, j++));
        }
        wrong += row != first + i * stride;
      }
      EXPECT_EQ(wrong, 0) << "seed " << seed << ", stride " << stride;
    }
  }
}

}  // namespace
}  // namespace barynet
