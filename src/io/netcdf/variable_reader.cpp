#include "variable_reader.hpp"

#include <algorithm>
#include <cmath>

namespace barynet {
namespace {

// A piece stays in cache. Smaller ones measured slower, from the library's cost for each call.
constexpr Index piece_numbers = Index{1} << 17;
// Enough columns at a time to fill whole cache lines of each row.
constexpr Index columns_at_once = 32;
// One call to the library costs about as much as this many numbers.
constexpr Index call_numbers = 4096;

// A loop over one axis of a piece.
struct Loop {
  Index count;
  Index from_step;
  Index into_step;
};

// False if some number reaches the limit in size, which is free to see while stores wait on memory.
bool copy_nested(std::span<const Loop> loops, const double* from, double* into, double limit) {
  const auto [count, from_step, into_step] = loops[0];
  bool below = true;
  if (loops.size() > 2) {
    for (Index i = 0; i < count; ++i) {
      below &= copy_nested(loops.subspan(1), from + i * from_step, into + i * into_step, limit);
    }
    return below;
  }
  const Loop inner = loops[1];
  for (Index i = 0; i < count; ++i, from += from_step, into += into_step) {
    for (Index k = 0; k < inner.count; ++k) {
      const double number = from[k * inner.from_step];
      if (std::abs(number) >= limit) [[unlikely]]
        below = false;
      into[k * inner.into_step] = number;
    }
  }
  return below;
}

}  // namespace

struct VariableReader::Transfer {
  Index first_row;
  Destination destination;
  bool is_plain;
  Buffer<double> numbers{};
  bool finite = true;
};

Index count_points(std::span<const NetcdfAxis> axes) {
  Index count = 1;
  for (const NetcdfAxis& axis : axes) {
    if (__builtin_mul_overflow(count, axis.length, &count)) return INT64_MAX;
  }
  return count;
}

VariableReader::VariableReader(const NetcdfFile& file, const NetcdfVariable& variable,
                               std::vector<NetcdfAxis> row_axes,
                               std::span<const double> more_missing, std::optional<TimeUnits> time)
    : file_(file),
      variable_(variable),
      decoding_(file.decoding(variable, more_missing)),
      time_(time) {
  const auto stride_after = [&](auto axis) { return count_points({axis + 1, row_axes.end()}); };
  for (auto axis = row_axes.begin(); axis != row_axes.end(); ++axis) {
    if (!variable.has_axis(axis->id))
      whole_.push_back({axis->length, 1, false, stride_after(axis)});
  }
  const std::vector<Index> pieces = file.prepare(variable);
  for (std::size_t k = 0; const NetcdfAxis& own : variable.axes) {
    Range& range = whole_.emplace_back(Range{own.length, pieces[k++]});
    const auto axis = std::ranges::find(row_axes, own.id, &NetcdfAxis::id);
    if (axis != row_axes.end()) range.row_stride = stride_after(axis);
  }
  Index stride = 1;
  for (auto range = whole_.rbegin(); range != whole_.rend(); ++range) {
    range->count = range->length;
    if (range->row_stride == 0)
      range->column_stride = std::exchange(stride, stride * range->length);
  }
}

// The few boxes that hold the rows, or the columns, from `first` to `end`: on each axis a ragged
// start, a whole middle and a ragged end.
std::vector<VariableReader::Box> VariableReader::cover(const Box& box, Index Range::*stride,
                                                       Index first, Index end) {
  std::vector<Box> boxes;
  while (first < end) {
    Box& part = boxes.emplace_back(box);
    Range* widest = nullptr;
    for (Range& range : part) {
      const Index step = range.*stride;
      if (step == 0 || range.length == 1) continue;
      range.first = first / step % range.length;
      if (first % step != 0 || first + step > end) {
        range.count = 1;
      } else if (widest == nullptr || step > widest->*stride) {
        widest = &range;
      }
    }
    if (widest == nullptr) break;  // There is only one row, or column.
    widest->count = std::min(widest->length - widest->first, (end - first) / widest->*stride);
    first += widest->count * widest->*stride;
  }
  return boxes;
}

bool VariableReader::read(Rows rows, Destination destination) const {
  if (rows.stride == 1) {
    Transfer transfer{rows.first, destination, !time_};
    const Index end_column = destination.first + destination.count;
    for (const Box& band : cover(whole_, &Range::row_stride, rows.first, rows.first + rows.count)) {
      for (Box& box : cover(band, &Range::column_stride, destination.first, end_column)) {
        read_box(std::move(box), transfer);
      }
    }
    return transfer.finite;
  }
  // Rows that lie close are picked from a run of all the rows between them.
  const Index gap = rows.stride * destination.count;
  const Index step = gap < call_numbers ? piece_numbers / gap : 1;
  Matrix run((step - 1) * rows.stride + 1, destination.count);
  bool finite = true;
  for (Index done = 0; done < rows.count; done += step) {
    const Index count = std::min(step, rows.count - done);
    finite &= read({rows.first + done * rows.stride, (count - 1) * rows.stride + 1},
                   {run.data(), destination.count, destination.first, destination.count});
    for (Index i = 0; i < count; ++i) {
      std::ranges::copy(run.row(i * rows.stride),
                        destination.into + (done + i) * destination.row_step);
    }
  }
  return finite;
}

// Halves a large box between pieces, on its slowest axis, so that the file is read in order.
void VariableReader::read_box(Box box, Transfer& transfer) const {
  Index numbers = 1;
  Index columns = 1;
  for (const Range& range : box) {
    numbers *= range.is_stored ? range.count : 1;
    columns *= range.column_stride > 0 ? range.count : 1;
  }
  for (Range& range : box) {
    const Index first_piece = range.first / range.piece;
    const Index pieces = (range.first + range.count - 1) / range.piece - first_piece + 1;
    const bool stays = range.column_stride > 0 && columns <= columns_at_once &&
                       transfer.destination.column_step == 1;
    if (numbers <= piece_numbers || !range.is_stored || pieces == 1 || stays) continue;
    const Index end = range.first + range.count;
    const Index middle = (first_piece + pieces / 2) * range.piece;
    range.count = middle - range.first;
    read_box(box, transfer);
    range.first = middle;
    range.count = end - middle;
    return read_box(std::move(box), transfer);
  }
  transfer.numbers.resize(numbers);
  read_piece(box, transfer);
}

void VariableReader::read_piece(const Box& box, Transfer& transfer) const {
  const Destination& destination = transfer.destination;
  std::vector<std::size_t> start;
  std::vector<std::size_t> count;
  std::vector<Loop> loops;
  Index offset =
      -transfer.first_row * destination.row_step - destination.first * destination.column_step;
  Index from_step = size_of(transfer.numbers);
  for (const Range& range : box) {
    if (range.is_stored) {
      start.push_back(range.first);
      count.push_back(range.count);
      from_step /= range.count;
    }
    const Index into_step =
        range.row_stride * destination.row_step + range.column_stride * destination.column_step;
    offset += range.first * into_step;
    if (range.count > 1) loops.push_back({range.count, range.is_stored ? from_step : 0, into_step});
  }
  const auto is_in_step = [](const Loop& loop) { return loop.from_step == loop.into_step; };
  if (!time_ && decoding_.can_widen() && std::ranges::all_of(loops, is_in_step)) {
    // Such are most long series. Their numbers are widened here faster than by the library.
    void* stored = transfer.numbers.data();
    file_.read_stored(variable_, start, count, stored);
    const std::span into(destination.into + offset, transfer.numbers.size());
    transfer.finite &= decoding_.widen(stored, into);
    return;
  }
  file_.read(variable_, start, count, transfer.numbers.data());
  std::ranges::sort(loops, std::greater(), &Loop::into_step);  // So that writes run in order.
  while (loops.size() < 2) loops.insert(loops.begin(), {1, 0, 0});
  const auto copy = [&](double limit) {
    return copy_nested(loops, transfer.numbers.data(), destination.into + offset, limit);
  };
  // Most variables need no decoding, so copying comes first until a piece proves otherwise.
  transfer.is_plain = transfer.is_plain && copy(decoding_.plain_below());
  if (transfer.is_plain) return;
  decoding_.apply(transfer.numbers);
  if (time_) {
    for (double& number : transfer.numbers) number = number * time_->seconds + time_->epoch;
  }
  transfer.finite &= copy(infinity);
}

}  // namespace barynet
