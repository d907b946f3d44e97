#include "near_skeleton.hpp"

#include "barynet/geometry/nearest_within.hpp"

namespace barynet {
namespace {

/// Large groups need few pilots. What they leave, as their lists of contenders grow too long, is
/// tried again in small ones.
constexpr std::array<Index, 2> largest_groups{512, 96};
/// In a smaller one the pilots would be a quarter of the queries.
constexpr Index smallest_group = 32;
/// Of the pilots' centres' extent. A third as much leaves more astray, and costs the same in all.
constexpr double margin = 0.2;
constexpr Index packet = 8;  // Of places that walk a tree together

struct Group {
  std::vector<Index> rows;  // But for the pilots
  Box queries;
  Box centres;
};

/// For each corner of the box, the point that lies farthest towards it. They come in order, once.
std::vector<Index> corner_points(MatrixView points, const Box& box) {
  std::vector<Index> chosen;
  for (int corner = 0; corner < 1 << box.dimension(); ++corner) {
    std::array<double, 3> towards{};
    for (Index j = 0; j < box.dimension(); ++j)
      towards[j] = ((corner >> j & 1) != 0 ? 1 : -1) / (box.upper[j] - box.lower[j] + 0x1p-500);
    std::pair<double, Index> best{-infinity, 0};
    for (Index i = 0; i < points.rows(); ++i) {
      double height = 0;
      for (Index j = 0; j < box.dimension(); ++j)
        height += towards[j] * (points(i, j) - box.lower[j]);
      if (height > best.first) best = {height, i};
    }
    chosen.push_back(best.second);
  }
  std::ranges::sort(chosen);
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return chosen;
}

class SkeletonSearch {
 public:
  SkeletonSearch(const SampleIndex& index, SparseWeights& piece, std::span<const Index> rows,
                 Index largest_group)
      : index_(index), piece_(piece), rows_(rows), largest_group_(largest_group) {
    if (!rows.empty()) form_groups(sort_spatially(select_rows(piece.points, rows), packet), 0);
  }

  /// Collective.
  void send_pilots(NearSearches& searches) {
    Index next = 0;
    searches.answer(pilots_, [&](const NearSearches::Search& search) {
      Box& centres = groups_[pilots_groups_[next++]].centres;
      if (search.reach < infinity) centres.include({search.face.centre, search.face.centre});
    });
    for (Group& group : groups_) {
      Box& box = group.centres;
      if (box.lower[0] > box.upper[0]) box = group.queries;
      box = box.widened(
          margin * std::sqrt(squared_distance(box.lower.data(), box.upper.data(), box.dimension()) /
                             static_cast<double>(box.dimension())));
    }
  }

  /// Returns the rows that it leaves. Collective.
  std::vector<Index> answer(LentSamples& lent) {
    std::vector<Box> boxes;
    for (const Group& group : groups_) boxes.insert(boxes.end(), {group.queries, group.centres});
    // So many give a query its reach, and show whether a face is clear.
    const LentSamples::Cover cover = lent.cover(boxes, index_.dimension() + 1);
    if (groups_.empty()) return left_;
    const SampleIndex skeleton(select_rows(index_.points(), cover.slots));
    const auto nearest = [&](MatrixView places, std::span<const Index> /*rows*/, Index count) {
      return nearest_within(skeleton, places, std::min(count, skeleton.held()),
                            std::vector(places.rows(), infinity));
    };
    NearSearches searches(skeleton, Communicator(), nearest, false, found_);
    for (Index k = 0; k < size_of(groups_); ++k) {
      const Group& group = groups_[k];
      std::vector<bool> is_sure(group.rows.size(), false);
      if (cover.is_whole[2 * k] && cover.is_whole[2 * k + 1])
        is_sure = solve(group, skeleton, searches);
      for (Index i = 0; i < size_of(group.rows); ++i) {
        if (!is_sure[i]) {
          left_.push_back(group.rows[i]);
          continue;
        }
        for (Slot& slot : std::span(found_.slots).subspan(i * found_.width, found_.width))
          slot = cover.slots[skeleton.tree().rows[slot]];
        piece_.set(group.rows[i], found_.slots_of(i), found_.weights_of(i));
      }
    }
    return left_;
  }

 private:
  void form_groups(const KdTree& order, Index node) {
    const auto [first, last, right] = order.nodes[node];
    if (last - first > largest_group_ && right != 0) {
      form_groups(order, node + 1);
      return form_groups(order, right);
    }
    std::vector<Index> rows;
    for (Slot i = first; i < last; ++i) rows.push_back(rows_[order.rows[i]]);
    if (size_of(rows) < smallest_group) {
      left_.insert(left_.end(), rows.begin(), rows.end());
      return;
    }
    const MatrixView points = order.points.view().slice(first, last - first);
    const Box box = Box::around(points);
    for (Index taken = 0; const Index i : corner_points(points, box)) {
      pilots_.push_back(rows[i - taken]);
      pilots_groups_.push_back(size_of(groups_));
      rows.erase(rows.begin() + (i - taken++));
    }
    groups_.push_back({std::move(rows), box, Box::empty(box.dimension())});
  }

  /// Sets `found_` to the group's faces on the skeleton, and returns which are those of all
  /// samples.
  std::vector<bool> solve(const Group& group, const SampleIndex& skeleton, NearSearches& searches) {
    found_.resize(size_of(group.rows), piece_.points.columns(), piece_.width);
    found_.points = select_rows(piece_.points, group.rows);
    std::vector<Index> open(group.rows.size());
    std::iota(open.begin(), open.end(), 0);
    share_near_faces(skeleton, {nullptr, &group.centres}, found_, open);
    std::vector<bool> is_sure(group.rows.size(), true);
    searches.answer(open, [&](const NearSearches::Search& search) {
      is_sure[search.row] = search.is_clear && group.centres.contains(search.face.centre.data());
    });
    return is_sure;
  }

  const SampleIndex& index_;
  SparseWeights& piece_;
  std::span<const Index> rows_;
  Index largest_group_;
  std::vector<Group> groups_;
  std::vector<Index> pilots_;
  std::vector<Index> pilots_groups_;
  std::vector<Index> left_;
  SparseWeights found_;
};

}  // namespace

void answer_on_skeleton(const DistributedSamples& samples, LentSamples& lent,
                        NearSearches& searches, SparseWeights& piece, std::vector<Index>& rows) {
  for (const Index largest_group : largest_groups) {
    // Fewer rows on every rank would not repay the pilots' rounds.
    if (samples.communicator().max(size_of(rows)) < 2 * largest_group) continue;
    SkeletonSearch search(samples.index(), piece, rows, largest_group);
    search.send_pilots(searches);
    rows = search.answer(lent);
  }
}

}  // namespace barynet
