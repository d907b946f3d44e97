// The steps of an evaluation in which some gains are missing.

#include <cmath>

#include "barynet/parallel/nearest_samples.hpp"
#include "evaluation.hpp"

namespace barynet {
namespace {

/// Squared distances this close are equal, so that rounding puts no query on a hole's edge into it.
constexpr double edge_tolerance = 2e-9;
/// Bounds the memory that guests and their gains take.
constexpr Index hole_tests_at_once = Index{1} << 15;

}  // namespace

void Surface::Evaluation::answer_with_gaps(MatrixView queries) {
  GapRequest& gaps = *request_.gaps;
  gaps.marks.assign(queries.rows() * size_of(gaps.efforts), Mark::open);
  if (bounded_) std::ranges::fill(result_.bound, 0);
  const Shortcut* shortcut =
      request_.layer.leave_out || !gaps.cells ? nullptr : surface_.layer_->shortcut();
  const Effort most = std::ranges::max(gaps.efforts);
  if (shortcut != nullptr && most > Effort::none)
    keep_whole_cells(answer_directly(*shortcut, queries));
  if (gaps.holes) mark_holes(queries, open_rows(Effort::none));
  // Beside a grid, a target's own samples may have whole cells where all the samples have none.
  least_effort_ = shortcut != nullptr ? Effort::mend : Effort::whole;
  if (most < least_effort_) return;
  if (request_.layer.leave_out) return answer_leaving_out(queries);
  if (shortcut == nullptr && !gaps.holes) return answer_alike(queries, {}, false);
  const std::vector<std::uint32_t> rows = open_rows(least_effort_);
  if (samples_.peers().any(!rows.empty())) answer_alike(select_rows(queries, rows), rows, false);
}

std::vector<std::uint32_t> Surface::Evaluation::open_rows(Effort least) const {
  const GapRequest& gaps = *request_.gaps;
  const Index c = size_of(gaps.efforts);
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < result_.status.size(); ++row) {
    int open = 0;
    for (Index j = 0; j < c; ++j)
      open |= int{gaps.marks[row * c + j] == Mark::open} & int{gaps.efforts[j] >= least};
    if (open != 0) rows.push_back(row);
  }
  return rows;
}

void Surface::Evaluation::keep_whole_cells(std::span<const std::uint32_t> left) {
  GapRequest& gaps = *request_.gaps;
  const Index c = size_of(gaps.efforts);
  for (Index row = 0; row < size_of(result_.status); ++row) {
    if (!left.empty() && left.front() == row) {
      left = left.subspan(1);
      continue;
    }
    // The hull of a target that lacks nodes need not be the grid's box.
    const bool is_outside = result_.status[row] == Status::outside;
    bool any = false;
    for (Index j = 0; j < c; ++j) {
      const bool is_whole =
          gaps.efforts[j] > Effort::none &&
          (is_outside ? surface_.gaps_[j].share == 0 : !std::isnan(result_.values(row, j)));
      gaps.marks[row * c + j] = is_whole ? Mark::answered : Mark::open;
      any = any || is_whole;
    }
    if (any) continue;
    result_.status[row] = Status::inside;
    if (bounded_) result_.bound[row] = 0;
  }
}

void Surface::Evaluation::mark_holes(MatrixView queries, const std::vector<std::uint32_t>& open) {
  const Index parts = 1 + samples_.peers().max(size_of(open)) / hole_tests_at_once;
  for (Index part = 0; part < parts; ++part) {
    const Share share = even_share(size_of(open), part, parts);
    std::vector<std::uint32_t> rows(open.begin() + share.first,
                                    open.begin() + share.first + share.count);
    for (Index count = 2; samples_.peers().any(!rows.empty()); count *= 4) {
      const Neighbours near = nearest_samples(samples_, select_rows(queries, rows), count);
      samples_.fill_guests(surface_.field_->gains, near.slots);
      Index next = 0;
      std::erase_if(rows, [&](Index row) {
        const auto squared = near.distances_of(next);
        const Index ties =
            std::ranges::upper_bound(squared, squared[0] * (1 + edge_tolerance)) - squared.begin();
        const auto nearest = near.of(next++).first(ties);
        if (ties == count) return false;
        mark_hole(row, nearest);
        return true;
      });
      samples_.dismiss_guests();
    }
  }
}

void Surface::Evaluation::mark_hole(Index row, std::span<const Slot> nearest) {
  const MatrixView gains = surface_.field_->gains;
  const Index c = gains.columns();
  const Index d = result_.gradients.columns() / c;
  for (Index j = 0; j < c; ++j) {
    if (!std::ranges::all_of(nearest, [&](Slot slot) { return std::isnan(gains(slot, j)); }))
      continue;
    request_.gaps->marks[row * c + j] = Mark::hole;
    result_.values(row, j) = result_.bound[row] = missing;
    result_.status[row] = Status::hole;
    std::ranges::fill(result_.gradients.row(row).subspan(j * d, d), missing);
  }
}

}  // namespace barynet
