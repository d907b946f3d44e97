#include "row_index.hpp"

#include <algorithm>

#include "barynet/core/threads.hpp"

namespace barynet {
namespace {

// The records that start in a range of bytes. Rows and lines count from its start.
struct RangeScan {
  Index start = 0;
  TextPosition end;
  Index rows = 0;
  Index gaps = 0;
  Index gaps_above_last_row = 0;
  bool overlong = false;
  std::vector<RowIndex::Landmark> landmarks;
};

RangeScan scan_range(const TextSource& file, const Dialect& dialect, Index start, Index limit) {
  const Index spacing = std::max<Index>(1024, file.size() >> 16);
  RangeScan scan;
  scan.start = start;
  RecordReader reader(file, dialect.separator, {start, 0}, limit - start);
  Index next_landmark = start;
  for (Record record; reader.position().offset < limit && reader.next(record);) {
    if (!dialect.is_row(record.text)) {
      const bool has_cells = record.text.find(dialect.separator) != std::string_view::npos;
      scan.gaps += has_cells && !is_comment(record.text) ? 1 : 0;
      continue;
    }
    scan.gaps_above_last_row = scan.gaps;
    if (record.start.offset >= next_landmark) {
      scan.landmarks.push_back({record.start, scan.rows});
      next_landmark = record.start.offset + spacing;
    }
    ++scan.rows;
  }
  scan.end = reader.position();
  scan.overlong = reader.met_overlong_record();
  if (scan.overlong) scan.end.offset = file.size();
  return scan;
}

Index next_line_start(const TextSource& file, const Dialect& dialect, Index offset) {
  if (offset == dialect.data.offset) return offset;
  RecordReader reader(file, dialect.separator, {offset - 1}, 0);
  Record partial;
  return reader.next(partial) ? reader.position().offset : file.size();
}

/// `next` starts where `scan` ends.
void extend(RangeScan& scan, const RangeScan& next) {
  for (RowIndex::Landmark landmark : next.landmarks) {
    landmark.position.line += scan.end.line;
    landmark.row += scan.rows;
    scan.landmarks.push_back(landmark);
  }
  if (next.rows > 0) scan.gaps_above_last_row = scan.gaps + next.gaps_above_last_row;
  scan.end = {next.end.offset, scan.end.line + next.end.line};
  scan.rows += next.rows;
  scan.gaps += next.gaps;
  scan.overlong = next.overlong;
}

RangeScan scan_on_threads(const TextSource& file, const Dialect& dialect, Share bytes) {
  const Ranges pieces(bytes.count, cached_piece_bytes);
  std::vector<RangeScan> scans(pieces.size());
  pieces.for_each([&](Index piece, Index first, Index last) {
    const Index start = next_line_start(file, dialect, bytes.first + first);
    scans[piece] = scan_range(file, dialect, start, bytes.first + last);
  });
  RangeScan whole = std::move(scans[0]);
  for (Index piece = 1; piece < pieces.size() && !whole.overlong; ++piece) {
    if (scans[piece].start != whole.end.offset) {  // It began inside a quoted cell.
      scans[piece] = scan_range(file, dialect, whole.end.offset, bytes.first + pieces.last(piece));
    }
    extend(whole, scans[piece]);
  }
  return whole;
}

}  // namespace

RowIndex::RowIndex(const Communicator& world, const TextSource& file, const Dialect& dialect) {
  const Share bytes = even_share(file.size() - dialect.data.offset, world.rank(), world.size());
  const Index first = dialect.data.offset + bytes.first;
  const Index limit = first + bytes.count;
  RangeScan scan;
  world.together([&] { scan = scan_on_threads(file, dialect, {first, bytes.count}); });

  // A rank that began inside a quoted cell learns so from where the rank before it ended.
  for (;;) {
    const auto ends = world.all_gather<Index>({&scan.end.offset, 1}).items;
    const Index start = world.rank() == 0 ? scan.start : ends[world.rank() - 1];
    if (!world.any(start != scan.start)) break;
    world.together([&] {
      if (start != scan.start) scan = scan_range(file, dialect, start, limit);
    });
  }

  const Index first_line = dialect.data.line + world.sum_before(scan.end.line);
  const Index first_row = world.sum_before(scan.rows);
  world.together([&] {
    if (scan.overlong) throw overlong_record(file, first_line + scan.end.line);
  });
  for (Landmark& landmark : scan.landmarks) {
    landmark.position.line += first_line;
    landmark.row += first_row;
  }
  landmarks_ = world.all_gather<Landmark>(scan.landmarks).items;
  rows_ = world.sum(scan.rows);
  gaps_ = world.sum(first_row + scan.rows < rows_ ? scan.gaps : scan.gaps_above_last_row);
}

const RowIndex::Landmark& RowIndex::before(Index row) const {
  return *std::prev(std::ranges::upper_bound(landmarks_, row, {}, &Landmark::row));
}

}  // namespace barynet
