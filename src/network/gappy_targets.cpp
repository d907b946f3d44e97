#include "gappy_targets.hpp"

#include <cmath>

#include "joining.hpp"
#include "network.hpp"

namespace barynet {
namespace {

/// In low dimension, a search that ignores some samples costs as much as indexing this many.
constexpr double rows_per_search = 30;
constexpr Index most_indexed_dimensions = 3;
/// So many networks are kept whatever their size, and more while they have few rows in all.
constexpr Index few_parts = 8;
constexpr Index most_kept_rows = Index{1} << 17;
/// After this many, a network is kept too. The last batch of a run is small, so one is too few.
constexpr Index most_wasted_builds = 2;

}  // namespace

GappyTargets::GappyTargets(const Network& whole, std::vector<Mask> masks, GappyTargets* old)
    : whole_(whole) {
  for (Mask& mask : masks) parts_.push_back({std::move(mask)});
  if (old == nullptr) return;
  std::ranges::sort(old->parts_, {}, [](const Part& part) { return part.mask.fingerprint; });
  for (Part& part : parts_) {
    const auto same =
        std::ranges::lower_bound(old->parts_, part.mask.fingerprint, {},
                                 [](const Part& one) { return one.mask.fingerprint; });
    if (same == old->parts_.end() || same->mask.fingerprint != part.mask.fingerprint) continue;
    part.wasted_builds = same->wasted_builds;
    if (!same->kept) continue;
    part.kept = std::move(same->kept);
    part.kept->set_values(whole_.rows_of(part.mask.targets));
    kept_rows_ += part.kept->samples().total_rows();
  }
}

bool GappyTargets::shares_trials(Index target) const {
  // A single mask would have had a network of its own, but for the values that came before.
  return parts_.size() > 1 && whole_.gaps()[target].most == Effort::mend;
}

bool GappyTargets::needs_large_batches(Extras extras) const {
  return extras.weights || extras.gradients || whole_.options().outside == Outside::extrapolate ||
         std::ranges::any_of(whole_.gaps(), [](auto gaps) { return gaps.most != Effort::mend; });
}

GapRequest GappyTargets::request_for(Index queries, Extras extras) const {
  const std::span<const TargetGaps> gaps = whole_.gaps();
  GapRequest request{std::vector(gaps.size(), Effort::none), whole_.has_holes()};
  if (extras.weights) return request;
  const auto d = static_cast<double>(whole_.samples().index().dimension());
  double all_shares = 0;
  for (const Part& part : parts_) all_shares += gaps[part.mask.targets[0]].share;
  const std::lock_guard lock(mutex_);
  for (const Part& part : parts_) {
    const Index first = part.mask.targets[0];
    Effort effort = gaps[first].most;
    if (extras.interval) {
      // An interval depends on its route, which must not depend on the batch.
      if (!shares_trials(first) || !whole_.estimate().serves(first)) effort = Effort::none;
    } else if (d <= most_indexed_dimensions && gaps[first].share > 0) {
      // Targets that lack the same vertex share the search.
      const double searches = static_cast<double>(queries) * (d + 1) * gaps[first].share /
                              std::max(1.0, all_shares / 2);
      const auto rows = static_cast<double>(whole_.samples().total_rows());
      if (part.kept || searches * rows_per_search > rows) effort = std::min(effort, Effort::whole);
    }
    for (const Index target : part.mask.targets) request.efforts[target] = effort;
  }
  return request;
}

std::pair<std::vector<std::vector<Index>>, std::vector<Index>> GappyTargets::open_queries(
    const GapRequest& request) const {
  const Index c = size_of(request.efforts);
  std::vector<std::vector<Index>> open(parts_.size());
  std::vector<Index> firsts;
  for (const Part& part : parts_) firsts.push_back(part.mask.targets[0]);
  for (Index row = 0; row * c < size_of(request.marks); ++row) {
    for (Index k = 0; k < size_of(firsts); ++k) {
      if (request.marks[row * c + firsts[k]] == Mark::open) open[k].push_back(row);
    }
  }
  std::vector<Index> counts;
  for (const auto& rows : open) counts.push_back(size_of(rows));
  whole_.samples().communicator().sum_each(counts);
  return {std::move(open), std::move(counts)};
}

std::shared_ptr<const Network> GappyTargets::network_of(Part& part, Index queries,
                                                        bool estimates) const {
  const std::lock_guard lock(mutex_);
  if (part.kept) return part.kept;
  auto network =
      std::make_shared<Network>(whole_.samples().communicator(), whole_.rows_of(part.mask.targets),
                                whole_.options(), Forecast{}, Reporter::silent());
  const Index rows = network->samples().total_rows();
  part.wasted_builds += 2 * queries < rows ? 1 : 0;
  if (size_of(parts_) <= few_parts || kept_rows_ + rows <= most_kept_rows ||
      part.wasted_builds > most_wasted_builds || estimates) {
    part.kept = network;
    kept_rows_ += rows;
  }
  return network;
}

Prediction GappyTargets::predict(MatrixView queries, Extras extras, bool leave_out) const {
  const Index total = whole_.samples().communicator().sum(queries.rows());
  GapRequest request = request_for(total, extras);
  const Index c = size_of(request.efforts);
  const bool shares_intervals = extras.interval && std::ranges::max(request.efforts) > Effort::none;
  Prediction whole = whole_.predict_on_surface(
      queries, {extras.gradients, shares_intervals, false, extras.status}, leave_out, &request);
  if (extras.interval && !shares_intervals) whole.interval = Matrix(queries.rows(), c, missing);
  const auto [open, counts] = open_queries(request);
  for (Index k = 0; k < size_of(parts_); ++k) {
    if (counts[k] == 0 && !extras.weights) continue;
    const auto network = network_of(parts_[k], total, extras.interval);
    const Index before = network->queries_lowered();
    Prediction part = network->predict(select_rows(queries, open[k]), extras, leave_out);
    join(std::move(part), parts_[k].mask.targets, c, &open[k], whole);
    const std::lock_guard lock(mutex_);
    parts_[k].lowered += network->queries_lowered() - before;
  }
  return whole;
}

std::vector<double> GappyTargets::expected_rmse(MatrixView queries) const {
  const Index total = whole_.samples().communicator().sum(queries.rows());
  GapRequest request = request_for(total, {.interval = true});
  const Index c = size_of(request.efforts);
  std::vector<double> errors(c, missing);
  if (std::ranges::max(request.efforts) > Effort::none) {
    errors = whole_.estimate().expected_rmse(*whole_.surface_, queries, &request);
  } else {
    static_cast<void>(whole_.predict_on_surface(queries, {}, false, &request));
  }
  const std::vector<Index> counts = open_queries(request).second;
  for (Index k = 0; k < size_of(parts_); ++k) {
    if (counts[k] == 0) continue;
    const std::vector<Index>& targets = parts_[k].mask.targets;
    std::vector<Index> rows;
    for (Index row = 0; row < queries.rows(); ++row) {
      if (request.marks[row * c + targets[0]] != Mark::hole) rows.push_back(row);
    }
    const auto own = network_of(parts_[k], total, false)->expected_rmse(select_rows(queries, rows));
    for (Index j = 0; j < size_of(targets); ++j) errors[targets[j]] = own[j];
  }
  return errors;
}

Index GappyTargets::queries_lowered() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::max(parts_, {}, &Part::lowered).lowered;
}

}  // namespace barynet
