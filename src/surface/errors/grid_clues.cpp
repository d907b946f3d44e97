#include "grid_clues.hpp"

#include <cmath>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/dimension.hpp"
#include "degree/patch_blend.hpp"
#include "lattice_lines.hpp"

namespace barynet {
namespace {

/// A smaller grid, or a shorter axis, has a stencil at every node.
constexpr Index least_blocked_nodes = Index{1} << 14;
constexpr Index least_blocked_levels = 8;
/// In ranges of the values. A fit that leaves more has failed.
constexpr double most_doubt = 100;
/// A stencil that spans enough levels leaves about 2.5 times the difference, so this seldom binds.
constexpr double doubts_in_difference = 1.3;
constexpr Index stencils_at_once = 1024;

/// Steps along each axis, from the shortest on. There are enough to fill a stencil in a corner.
std::vector<std::vector<Index>> nearest_steps(const NodeTable& table, Index count) {
  const Index d = table.dimension();
  const auto reach = [&](Index j, Index radius) {
    return std::min(radius, table.axis(j).size() - 1);
  };
  Index radius = 0;
  for (Index held = 1; held < std::min(count, table.gains().rows());) {
    ++radius;
    held = 1;
    for (Index j = 0; j < d; ++j) held *= reach(j, radius) + 1;
  }
  std::vector<std::vector<Index>> steps(1);
  for (Index j = 0; j < d; ++j) {
    for (const std::vector<Index>& start : std::exchange(steps, {})) {
      for (Index step = -reach(j, radius); step <= reach(j, radius); ++step)
        steps.emplace_back(start).push_back(step);
    }
  }
  std::ranges::stable_sort(steps, {}, [](const std::vector<Index>& step) {
    return std::inner_product(step.begin(), step.end(), step.begin(), Index{0});
  });
  return steps;
}

/// The mean length of the intervals beside a level.
double step_at(const Axis& axis, Index level) {
  const Index below = std::max<Index>(level - 1, 0);
  const Index above = std::min(level + 1, axis.size() - 1);
  return (axis.level(above) - axis.level(below)) / static_cast<double>(above - below);
}

/// The weights of a divided difference over the levels around each one, scaled to pass noise
/// unchanged. It has no rows if the axis has too few levels.
Matrix differences_along(const Axis& axis, Index levels) {
  Matrix weights(std::max<Index>(0, axis.size() - levels + 1), levels);
  for (Index first = 0; first < weights.rows(); ++first) {
    std::vector<double> places;
    for (Index k = 0; k < levels; ++k) places.push_back(axis.level(first + k));
    set_difference(places, weights.row(first));
  }
  return weights;
}

}  // namespace

GridClues::GridClues(const NodeTable& table, int degree)
    : table_(table), shifts_(table.dimension(), 0), strides_(table.dimension()) {
  const Index d = table.dimension();
  const Index nodes = table.gains().rows();
  if (d > most_local_dimensions || nodes <= d + 3) return;
  Index blocks = 1;
  for (Index j = d - 1; j >= 0; --j) {
    const Index levels = table.axis(j).size();
    shifts_[j] = nodes >= least_blocked_nodes && levels >= least_blocked_levels ? 1 : 0;
    strides_[j] = std::exchange(blocks, blocks * (((levels - 1) >> shifts_[j]) + 1));
  }
  blocks_ = Matrix(blocks, 1 + sizes * table.gains().columns());
  Matrix points(nodes, d);
  for (Index j = 0; j < d; ++j) {
    for (Index node = 0; node < nodes;) {
      for (Index level = 0; level < table.axis(j).size(); ++level) {
        for (Index k = 0; k < table.stride(j); ++k) points(node++, j) = table.axis(j).level(level);
      }
    }
  }
  fit_blocks(points, 1);
  if (degree <= 1 || nodes <= stencil_size(d, degree)) return;
  fit_blocks(points, degree);
  for (Index j = 0; j < d; ++j) raise_doubts(j, degree);
}

/// At a side, or in three dimensions, a stencil may span so few levels of an axis that its
/// polynomial passes through them all. The next difference along the axis shows what it missed.
void GridClues::raise_doubts(Index axis, int degree) {
  const Matrix differences = differences_along(table_.axis(axis), degree + 2);
  if (differences.rows() == 0) return;
  const MatrixView gains = table_.gains();
  const Index stride = table_.stride(axis);
  parallel_ranges(blocks_.rows(), stencils_at_once, [&](Index begin, Index end) {
    for (Index block = begin; block < end; ++block) {
      const Levels levels = levels_of(block);
      const Index first =
          std::clamp<Index>(levels[axis] - (degree + 1) / 2, 0, differences.rows() - 1);
      Index node = (first - levels[axis]) * stride;
      for (Index j = 0; j < table_.dimension(); ++j) node += levels[j] * table_.stride(j);
      for (Index j = 0; j < gains.columns(); ++j) {
        double sum = 0;
        for (Index k = 0; k < differences.columns(); ++k)
          sum += differences(first, k) * (gains(node + k * stride, j) - gains(node, j));
        double& own = blocks_(block, 1 + j * sizes + doubt);
        own = std::max(own, doubts_in_difference * std::abs(sum));
      }
    }
  });
}

GridClues::Levels GridClues::levels_of(Index block) const {
  Levels levels{};
  for (Index j = 0; j < table_.dimension(); ++j) {
    levels[j] = block / strides_[j] << shifts_[j];
    block %= strides_[j];
  }
  return levels;
}

void GridClues::fit_blocks(MatrixView points, int degree) {
  const Index d = table_.dimension();
  const Index c = table_.gains().columns();
  const Index width =
      std::min(degree == 1 ? plane_stencil(d) : stencil_size(d, degree), points.rows());
  const auto steps = nearest_steps(table_, width);
  std::vector<Index> offsets(steps.size(), 0);
  Index reach = 0;
  for (Index k = 0; k < size_of(steps); ++k) {
    for (Index j = 0; j < d; ++j) {
      offsets[k] += steps[k][j] * table_.stride(j);
      if (k < width) reach = std::max(reach, std::abs(steps[k][j]));
    }
  }
  const auto add_stencil = [&](Index block, Stencils& stencils, Index number) {
    const Levels levels = levels_of(block);
    Index centre = 0;
    bool is_deep = true;
    for (Index j = 0; j < d; ++j) {
      centre += levels[j] * table_.stride(j);
      is_deep = is_deep && levels[j] >= reach && levels[j] + reach < table_.axis(j).size();
      stencils.metrics(number, j * d + j) = 1 / step_at(table_.axis(j), levels[j]);
    }
    Slot* slots = &stencils.slots[number * width];
    for (Index k = 0, taken = 0; taken < width; ++k) {
      bool is_node = true;
      for (Index j = 0; j < d && !is_deep; ++j)
        is_node = is_node && levels[j] + steps[k][j] >= 0 &&
                  levels[j] + steps[k][j] < table_.axis(j).size();
      if (is_node) slots[taken++] = static_cast<Slot>(centre + offsets[k]);
    }
  };
  const Index parts = (blocks_.rows() + stencils_at_once - 1) / stencils_at_once;
  parallel_for(parts, [&](Index part, int /*worker*/) {
    const auto [first, count] = even_share(blocks_.rows(), part, parts);
    Stencils stencils{width, Buffer<Slot>(count * width), Buffer<Index>(count + 1, 0),
                      Matrix(count, d * d, 0)};
    for (Index i = 0; i < count; ++i) add_stencil(first + i, stencils, i);
    const StencilFits fits = fit_stencils({degree}, points, table_.gains(), stencils);
    for (Index i = 0; i < count; ++i) {
      double* block = &blocks_(first + i, 0);
      if (degree == 1) block[0] = fits.table(i, StencilFits::radius);
      for (Index j = 0; j < c; ++j) {
        double* own = block + 1 + j * sizes;
        if (degree == 1) own[range] = fits.range(i, j), own[residual] = fits.residual(i, j);
        // An axis of few levels leaves a higher polynomial undetermined.
        own[doubt] =
            fits.residual(i, j) <= most_doubt * own[range] ? fits.residual(i, j) : own[residual];
      }
    }
  });
}

Matrix GridClues::at(MatrixView queries, std::span<const std::uint32_t> rows) const {
  const Index targets = table_.gains().columns();
  Matrix clues(size_of(rows), clue::column(targets));
  with_dimension<2, 3>(table_.dimension(), [&]<int D>() {
    targets == 1 ? find<D, 1>(queries, rows, clues) : find<D, any_dimension>(queries, rows, clues);
  });
  return clues;
}

template <int D, int Targets>
void GridClues::find(MatrixView queries, std::span<const std::uint32_t> rows, Matrix& clues) const {
  const Dimension<D> d(table_.dimension());
  const Dimension<Targets> targets(table_.gains().columns());
  const Index corners = Index{1} << d;
  const double* gains = table_.gains().data();
  const bool has_blocks = blocks_.rows() > 0;
  const auto block_row = [&](Index block) {
    return blocks_.data() + block * (1 + sizes * targets);
  };
  struct Corner {
    Index node;
    Index block;
    double weight;
    double squared;
  };
  // A first pass asks for the blocks, which lie anywhere in memory.
  constexpr Index ahead = 16;
  std::vector<Corner> all(ahead * corners);
  for (Index first = 0; first < size_of(rows); first += ahead) {
    const Index count = std::min(ahead, size_of(rows) - first);
    for (Index i = 0; i < count; ++i) {
      const double* query = queries.data() + rows[first + i] * d;
      Corner* cell = &all[i * corners];
      cell[0] = {0, 0, 1, 0};
      double beyond = 0;
      for (Index j = 0; j < d; ++j) {
        const Axis& axis = table_.axis(j);
        const double x = axis.clamp(query[j]);
        const Index level = axis.interval_of(x);
        const double low = axis.level(level), high = axis.level(level + 1);
        const double upper = (x - low) / (high - low);
        const Corner below{level * table_.stride(j), (level >> shifts_[j]) * strides_[j], 1 - upper,
                           std::pow(query[j] - low, 2)};
        const Corner above{below.node + table_.stride(j), ((level + 1) >> shifts_[j]) * strides_[j],
                           upper, std::pow(query[j] - high, 2)};
        beyond += std::pow(query[j] - x, 2);
        for (Index k = 0; k < Index{1} << j; ++k) {
          const auto joined = [from = cell[k]](const Corner& side) {
            return Corner{from.node + side.node, from.block + side.block, from.weight * side.weight,
                          from.squared + side.squared};
          };
          cell[k] = joined(below);
          cell[k + (Index{1} << j)] = joined(above);
        }
      }
      clues(first + i, clue::beyond) = beyond > 0 ? std::sqrt(beyond) : 0;
      for (Index k = 0; k < corners && has_blocks; ++k) {
        __builtin_prefetch(block_row(cell[k].block));
        __builtin_prefetch(gains + cell[k].node * targets);
      }
    }
    for (Index i = 0; i < count; ++i) {
      const std::span<const Corner> cell(&all[i * corners], corners);
      double* row = &clues(first + i, 0);
      double spread = 0, gap = 0, spacing = 0;
      for (const Corner& corner : cell) {
        spread += corner.weight * corner.squared;
        gap += corner.weight * std::sqrt(corner.squared);
        if (has_blocks) spacing += corner.weight * *block_row(corner.block);
      }
      row[clue::spread] = std::sqrt(spread), row[clue::gap] = gap, row[clue::spacing] = spacing;
      for (Index j = 0; j < targets; ++j) {
        double mean = 0, scatter = 0;
        for (const Corner& corner : cell) mean += corner.weight * gains[corner.node * targets + j];
        std::array<double, sizes> sums{};
        for (const Corner& corner : cell) {
          scatter += corner.weight * std::abs(gains[corner.node * targets + j] / 2 - mean / 2);
          for (Index k = 0; k < sizes && has_blocks; ++k)
            sums[k] += corner.weight * block_row(corner.block)[1 + j * sizes + k];
        }
        if (!has_blocks || std::isnan(sums[residual])) sums.fill(2 * scatter);
        double* own = row + clue::column(j);
        own[clue::scatter] = 2 * scatter, own[clue::range] = sums[range];
        own[clue::residual] = sums[residual], own[clue::doubt] = sums[doubt];
      }
    }
  }
}

}  // namespace barynet
