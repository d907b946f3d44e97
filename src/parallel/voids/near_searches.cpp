#include "near_searches.hpp"

namespace barynet {
namespace {

/// So many searches stay in cache. Across ranks, more share each round, in a few megabytes.
constexpr Index faces_at_once = 1024;
constexpr Index faces_to_a_round = 16384;
/// Of a ball's squared radius. Rounding may decide whether a shorter edge belongs to its face.
constexpr double least_squared_edge = 0x1p-50;

}  // namespace

void NearSearches::answer(std::span<const Index> rows,
                          const std::function<void(const Search&)>& finished) {
  const Index at_once = peers_.size() == 1 ? faces_at_once : faces_to_a_round;
  const Index slices = (peers_.max(size_of(rows)) + at_once - 1) / at_once;
  for (Index slice = 0; slice < slices; ++slice) {
    const Share share = even_share(size_of(rows), slice, slices);
    begin(rows.subspan(share.first, share.count));
    finish();
    settle_ties();
    for (Index i = 0; i < share.count && finished; ++i) finished(searches_[i]);
  }
}

/// At first enough for a face's vertices and as many that would displace them.
Index NearSearches::list_length() const {
  return (is_settling_ ? longest_tie : 2 * (index_.dimension() + 1)) + Index{leave_out_};
}

void NearSearches::begin(std::span<const Index> rows) {
  const Index d = index_.dimension();
  const Neighbours near = nearest_(select_rows(piece_.points, rows), rows, list_length());
  const Index last = std::min(d + Index{leave_out_}, near.width - 1);
  searches_.resize(std::max(rows.size(), searches_.size()));
  for (Index i = 0; i < size_of(rows); ++i) {
    Search& search = searches_[i];
    search.row = rows[i];
    search.is_clear = false;
    search.reach = near_reach(d, near.distances_of(i)[last]);
    if (search.reach == infinity) continue;
    search.working.clear();
    search.face.vertices.clear();
    admit(search, near.of(i));
    solve(search);
    open_.push_back(&search);
  }
}

void NearSearches::finish() {
  Matrix centres;
  std::vector<Index> rows;
  while (peers_.any(!open_.empty())) {
    centres.reshape(0, index_.dimension());
    rows.clear();
    for (const Search* search : open_) {
      centres.append(search->face.centre);
      rows.push_back(search->row);
    }
    const Neighbours near = nearest_(centres, rows, list_length());
    Index next = -1;
    std::erase_if(open_, [&](Search* search) {
      ++next;
      return !refine(*search, near.of(next), near.distances_of(next));
    });
  }
}

/// Searches again, with lists that can hold a whole ring.
void NearSearches::settle_ties() {
  const Index parts = (peers_.max(size_of(tied_)) + faces_at_once - 1) / faces_at_once;
  is_settling_ = true;
  for (Index part = 0; part < parts; ++part) {
    const auto [first, count] = even_share(size_of(tied_), part, parts);
    open_.assign(tied_.begin() + first, tied_.begin() + first + count);
    finish();
  }
  is_settling_ = false;
  tied_.clear();
}

/// Returns whether the face changed, and so must be checked again.
bool NearSearches::refine(Search& search, std::span<const Slot> near,
                          std::span<const double> squared) {
  const bool is_tied = ends_in_tie(near, squared);
  if (!(is_tied && is_settling_) && admit(search, near)) {
    previous_ = search.face.vertices;
    solve(search);
    if (search.face.vertices != previous_) return true;
  }
  piece_.set(search.row, search.face.vertices, search.face.weights);
  search.is_clear = is_clear(search.face, squared);
  if (is_tied && !is_settling_) tied_.push_back(&search);
  return false;
}

/// Whether a full list's distances differ by no more than the tilt can make up. It takes up to
/// 2 |w|² r t off the power of a sample that is t from a vertex.
bool NearSearches::ends_in_tie(std::span<const Slot> near, std::span<const double> squared) const {
  if (size_of(near) < list_length()) return false;
  double spread = 0;
  for (const Slot slot : near) {
    spread = std::max(
        spread, squared_distance(index_.point(slot), index_.point(near[0]), index_.dimension()));
  }
  return squared.back() - squared[0] <= tilt_lead * std::sqrt(squared[0] * spread);
}

/// Takes the squared distances of the samples nearest to the ball's centre.
bool NearSearches::is_clear(const NearFace& face, std::span<const double> squared) const {
  const Index count = size_of(face.vertices);
  if (count >= size_of(squared) || squared[count] <= (1 + 2 * tilt_lead) * squared[0]) return false;
  for (Index a = 0; a < count; ++a) {
    for (Index b = 0; b < a; ++b) {
      if (squared_distance(index_.point(face.vertices[a]), index_.point(face.vertices[b]),
                           index_.dimension()) < least_squared_edge * squared[0])
        return false;
    }
  }
  return true;
}

bool NearSearches::admit(Search& search, std::span<const Slot> slots) const {
  const std::size_t before = search.working.size();
  for (const Slot slot : slots) {
    if (std::ranges::count(search.working, slot) > 0) continue;
    if (leave_out_ && std::ranges::equal(index_.points().row(slot), piece_.points.row(search.row)))
      continue;
    search.working.push_back(slot);
  }
  return search.working.size() > before;
}

void NearSearches::solve(Search& search) {
  solver_->solve(piece_.points.row(search.row).data(), search.reach, search.working, search.face);
}

}  // namespace barynet
