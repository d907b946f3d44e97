#include "outside_screen.hpp"

#include "barynet/geometry/space_source.hpp"
#include "barynet/geometry/unsolved.hpp"
#include "remote_request.hpp"

namespace barynet {

void PartedQueries::take(PartedQueries& others) {
  if (queries.empty()) return std::swap(*this, others);
  if (others.queries.empty()) return;
  queries.insert(queries.end(), others.queries.begin(), others.queries.end());
  planes.append(others.planes.flat());
  others.queries.clear();
}

void PartedQueries::conclude(DistributedSamples& samples, bool leave_out, SparseWeights& piece,
                             std::vector<Deferred>& deferred) {
  if (!samples.peers().any(!queries.empty())) return;
  const Index d = samples.index().dimension();
  std::optional<RemoteRequest> request;
  if (!samples.is_whole()) {
    request.emplace(samples, TangentPlanes::width(d));
    for (Index i = 0; i < size_of(queries); ++i) {
      request->ask(planes.row(i), [&](const double* lower, const double* upper) {
        return TangentPlanes::cuts(planes.row(i), lower, upper);
      });
    }
    request->exchange([&](MatrixView asked, std::span<std::vector<Slot>> found) {
      TangentPlanes(samples.index(), samples.surroundings(), leave_out).refute(asked, found);
    });
  }
  Index row = piece.rows();
  piece.resize(row + size_of(queries), d, d + 1);
  for (Index i = 0; i < size_of(queries); ++i) {
    if (request && request->longest_answer(i) > 0) {
      deferred.push_back({queries[i]});
      continue;
    }
    std::ranges::copy(planes.row(i).first(d), piece.points.row(row).begin());
    piece.queries[row] = queries[i];
    piece.status[row] = Status::outside;
    piece.set(row++, std::array{Slot{0}}, std::array{1.0});
  }
  piece.resize(row, d, d + 1);
  queries.clear();
}

bool OutsideScreen::suits(const DistributedSamples& samples, const QueryRun& queries) {
  // A search on a curved sheet takes about as long as fitting this many samples into shells.
  constexpr Index search_cost = 256;
  constexpr Index fewest_queries = 64;  // To repay the first quadrics
  return samples.local_dimension() > 2 && queries.share.count >= fewest_queries &&
         search_cost * queries.batch.rows() >= samples.index().held();
}

void OutsideScreen::find(const OrderedQueries& queries, Share share, SparseWeights& found,
                         std::vector<Deferred>& deferred, PartedQueries& parted) {
  assert(deferred.empty() && parted.queries.empty());
  const MatrixView points = queries.points().slice(share.first, share.count);
  std::vector<Index> rows;
  parted.planes.reshape(0, TangentPlanes::width(points.columns()));
  tangents_.separate(points, rows, parted.planes);
  if (rows.empty())
    return finder_.find(queries, share.first, share.count, leave_out_, found, deferred);

  if (space_ != nullptr) space_->count(size_of(rows), 0);
  const auto position = [&](Index row) {
    return queries.is_sorted() ? queries.positions()[share.first + row]
                               : static_cast<std::uint32_t>(share.first + row);
  };
  std::vector<bool> is_parted(share.count);
  for (const Index row : rows) {
    parted.queries.push_back(position(row));
    is_parted[row] = true;
  }
  rows.clear();
  for (Index row = 0; row < share.count; ++row) {
    if (!is_parted[row]) rows.push_back(row);
  }
  const Matrix rest = select_rows(points, rows);
  try {
    finder_.find(OrderedQueries(index_, rest), 0, rest.rows(), leave_out_, found, deferred);
  } catch (const Unsolved& error) {
    throw Unsolved(position(rows[error.row()]));
  }
  for (std::uint32_t& query : found.queries) query = position(rows[query]);
  for (Deferred& one : deferred) {
    one.query = position(rows[one.query]);
    if (one.search) one.search->row = one.query;
  }
}

}  // namespace barynet
