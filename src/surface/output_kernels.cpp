#include "output_kernels.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "output_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A few consecutive rows of a piece, one to a lane.
template <int Width>
class RowBlock {
 public:
  using Tag = hn::CappedTag<double, 8>;
  using V = hn::Vec<Tag>;
  static constexpr Index size = hn::MaxLanes(Tag());

  RowBlock(const SparseWeights& piece, Index row)
      : slots_(&piece.slots[row * Width]),
        queries_(&piece.queries[row]),
        later_queries_(&piece.queries[std::min(row + 96, piece.rows() - size)]) {
    unzip<Width>(&piece.weights[row * Width], weights);
    std::uint64_t changes = 0;  // A bit for each slot that differs from the next row's
    for (Index first = 0; first < size * Width; first += size) {
      std::uint8_t bits[8];
      hn::StoreMaskBits(
          whole, hn::LoadU(whole, slots_ + first) != hn::LoadU(whole, slots_ + first + Width),
          bits);
      changes |= std::uint64_t{bits[0]} << first;
    }
    changes &= (std::uint64_t{1} << (size - 1) * Width) - 1;
    leading_ = 1 + std::countr_zero(changes | std::uint64_t{1} << (size - 1) * Width) / Width;
    has_two_runs_ = changes >> leading_ * Width == 0;
  }

  /// The rows in whole blocks, short of the last row, since a block looks at the row after it.
  static Index rows_of(const SparseWeights& piece) {
    return std::max<Index>(piece.rows() - 1, 0) / size * size;
  }

  template <int Count>
  static HWY_INLINE void unzip(const double* rows, V* columns) {
    if constexpr (Count == 1) columns[0] = hn::LoadU(Tag(), rows);
    if constexpr (Count == 2) hn::LoadInterleaved2(Tag(), rows, columns[0], columns[1]);
    if constexpr (Count == 3) hn::LoadInterleaved3(Tag(), rows, columns[0], columns[1], columns[2]);
    if constexpr (Count == 4) {
      hn::LoadInterleaved4(Tag(), rows, columns[0], columns[1], columns[2], columns[3]);
    }
  }

  /// The vertices' rows of a field with this many columns.
  template <int Columns>
  HWY_INLINE void fetch(const double* field, V (&entries)[Width][Columns]) const {
    // On a fine grid, most blocks lie in one simplex or two.
    if (has_two_runs_) {
      const auto leads = hn::FirstN(Tag(), leading_);
      for (int k = 0; k < Width; ++k) {
        const double* first = field + Index{slots_[k]} * Columns;
        const double* last = field + Index{slots_[(size - 1) * Width + k]} * Columns;
        for (int j = 0; j < Columns; ++j)
          entries[k][j] = hn::IfThenElse(leads, hn::Set(Tag(), first[j]), hn::Set(Tag(), last[j]));
      }
      return;
    }
    for (int k = 0; k < Width; ++k) {
      for (int j = 0; j < Columns; ++j) {
        double column[size];
        for (Index lane = 0; lane < size; ++lane)
          column[lane] = field[Index{slots_[lane * Width + k]} * Columns + j];
        entries[k][j] = hn::LoadU(Tag(), column);
      }
    }
  }

  HWY_INLINE void scatter(V results, double* by_query) const {
    if (hn::AllTrue(whole,
                    hn::LoadU(whole, queries_) == hn::Iota(whole, 0) + hn::Set(whole, queries_[0])))
      return hn::StoreU(results, Tag(), by_query + queries_[0]);
    double column[size];
    hn::StoreU(results, Tag(), column);
    for (Index lane = 0; lane < size; ++lane) {
      by_query[queries_[lane]] = column[lane];
      __builtin_prefetch(by_query + later_queries_[lane], 1);
    }
  }

  V weights[Width];

 private:
  static constexpr hn::Rebind<std::uint32_t, Tag> whole{};

  const Slot* slots_;
  const std::uint32_t* queries_;
  const std::uint32_t* later_queries_;
  Index leading_;  // The rows in the first row's simplex
  bool has_two_runs_;
};

template <int Width>
Index sum_blocks(const SparseWeights& piece, const double* gains, double* values) {
  using Block = RowBlock<Width>;
  const auto half = hn::Set(typename Block::Tag(), 0.5);
  const Index rows = Block::rows_of(piece);
  for (Index row = 0; row < rows; row += Block::size) {
    const Block block(piece, row);
    typename Block::V vertex[Width][1];
    block.fetch(gains, vertex);
    auto base = vertex[0][0];
    auto most = block.weights[0];
    for (int k = 1; k < Width; ++k) {
      base = hn::IfThenElse(block.weights[k] > most, vertex[k][0], base);
      most = hn::Max(most, block.weights[k]);
    }
    base = base * half;
    auto sum = hn::Zero(typename Block::Tag());
    for (int k = 0; k < Width; ++k)
      sum = hn::MulAdd(block.weights[k], hn::MulSub(vertex[k][0], half, base), sum);
    block.scatter((base + sum) + (base + sum), values);
  }
  return rows;
}

template <int D>
Index bound_blocks(const SparseWeights& piece, const double* points, const double* units,
                   double* bounds) {
  using Block = RowBlock<D + 1>;
  const typename Block::Tag tag;
  const Index rows = Block::rows_of(piece);
  for (Index row = 0; row < rows; row += Block::size) {
    const Block block(piece, row);
    typename Block::V query[D], vertex[D + 1][D];
    Block::template unzip<D>(piece.points.data() + row * D, query);
    block.fetch(points, vertex);
    auto total = hn::Zero(tag);
    for (int j = 0; j < D; ++j) {
      auto sum = hn::Zero(tag);
      for (int k = 0; k <= D; ++k) {
        const auto offset = vertex[k][j] - query[j];
        sum = hn::MulAdd(hn::Abs(block.weights[k]) * offset, offset, sum);
      }
      total = hn::MulAdd(sum * hn::Set(tag, units[j]), hn::Set(tag, units[j] / 2), total);
    }
    block.scatter(total, bounds);
  }
  return rows;
}

Index sum_simplices(const SparseWeights& piece, const double* gains, double* values) {
  if (piece.width == 2) return sum_blocks<2>(piece, gains, values);
  if (piece.width == 3) return sum_blocks<3>(piece, gains, values);
  return piece.width == 4 ? sum_blocks<4>(piece, gains, values) : 0;
}

Index bound_simplices(const SparseWeights& piece, const double* points, const double* units,
                      double* bounds) {
  if (piece.width != piece.points.columns() + 1) return 0;
  if (piece.width == 2) return bound_blocks<1>(piece, points, units, bounds);
  if (piece.width == 3) return bound_blocks<2>(piece, points, units, bounds);
  return piece.width == 4 ? bound_blocks<3>(piece, points, units, bounds) : 0;
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(sum_simplices);
HWY_EXPORT(bound_simplices);

Index sum_simplices(const SparseWeights& piece, const double* gains, double* values) {
  return HWY_DYNAMIC_DISPATCH(sum_simplices)(piece, gains, values);
}

Index bound_simplices(const SparseWeights& piece, const double* points, const double* units,
                      double* bounds) {
  return HWY_DYNAMIC_DISPATCH(bound_simplices)(piece, points, units, bounds);
}

}  // namespace barynet
#endif
