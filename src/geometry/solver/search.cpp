#include "barynet/geometry/search.hpp"

#include "barynet/geometry/unsolved.hpp"
#include "face_solver.hpp"
#include "index/tree_pricer.hpp"
#include "known_planes.hpp"

namespace barynet {
namespace {

bool is_on_facet(const Search& search) {
  return search.probe.is_open() && search.sees_all() &&
         size_of(search.vertices) == search.probe.dimension() && search.probe.dimension() > 1;
}

/// A list is filled up with samples just outside the region if it promises another solve. An
/// ignored sample promises none.
void drop_filling(const SampleIndex& index, const Search& search, std::vector<Slot>& found) {
  const auto is_outside = [&](Slot slot) {
    return search.probe.priority(index.point(slot), index.tilt().data()) == infinity;
  };
  const auto is_new = [&](Slot slot) {
    return !is_outside(slot) && std::ranges::count(search.ignored, slot) == 0 &&
           std::ranges::count(search.working, slot) == 0 &&
           !(search.leave_out &&
             std::equal(index.point(slot), index.point(slot) + index.dimension(),
                        search.probe.query()));
  };
  if (std::ranges::none_of(found, is_new)) std::erase_if(found, is_outside);
}

// In simplices' worth of samples. A smaller working set comes from a good guess.
constexpr Index usual_working = 3;
// Each forgets samples, so only a limit on them makes sure that a search ends.
constexpr Index most_surveys = 32;

/// Beside a curve or a surface, a probe's best samples stand side by side and move its ball only a
/// little. This adds samples from all over its region instead, and forgets most of the old ones.
/// Returns false, and changes nothing, if none of those is in the region.
bool narrow_down(const SampleIndex& index, Search& search, std::vector<Slot>& spread) {
  if (search.at_sample || !survey_in_tree(index, search.probe, spread)) return false;
  const Probe& probe = search.probe;
  const Index before = size_of(search.working);
  search.admit(index, spread);
  if (std::all_of(search.working.begin() + before, search.working.end(), [&](Slot slot) {
        return probe.priority(index.point(slot), index.tilt().data()) == infinity;
      })) {
    search.working.resize(before);
    return false;
  }
  // Guests stay, or ranks might lend them for ever.
  const auto old_end =
      search.working.begin() + std::max<Index>(0, before - usual_working * (index.dimension() + 1));
  search.working.erase(std::remove_if(search.working.begin(), old_end,
                                      [&](Slot slot) {
                                        return slot < index.held() &&
                                               std::ranges::count(search.vertices, slot) == 0;
                                      }),
                       old_end);
  return true;
}

}  // namespace

void Search::restart(Index name, std::span<const double> query, bool leave_query_out) {
  assert(!query.empty());
  const Index dimension = size_of(query);
  row = name;
  leave_out = leave_query_out;
  precise = inside = at_sample = false;
  ignored.clear();
  working.clear();
  vertices.clear();
  weights.clear();
  if (probe.dimension() != dimension) probe = Probe(dimension);
  std::ranges::copy(query, probe.query());
  // The face's own vertices take up to d + 1 places in each list.
  probe.set_limit(3 * (dimension + 1));
}

void Search::ignore(std::span<const Slot> slots) {
  ignored.assign(slots.begin(), slots.end());
  probe.set_limit(probe.limit() + size_of(slots));
}

bool Search::admit(const SampleIndex& index, std::span<const Slot> slots) {
  const std::size_t before = working.size();
  for (const Slot slot : slots) {
    // Counting has no branch to mispredict, and the set is seldom large.
    int known = 0;
    for (const Slot other : working) known += other == slot ? 1 : 0;
    for (const Slot other : ignored) known += other == slot ? 1 : 0;
    if (known > 0) continue;
    const double* x = index.point(slot);
    if (leave_out && std::equal(x, x + index.dimension(), probe.query())) continue;
    working.push_back(slot);
  }
  return working.size() > before;
}

void Search::widen() {
  // Many near-ties: the precise solver's probe has a far thinner margin.
  precise = true;
  probe.set_limit(2 * probe.limit());
}

LocalSolver::LocalSolver(const SampleIndex& index, Resolution resolution)
    : index_(index),
      resolution_(std::move(resolution)),
      quick_(make_quick_solver(index.dimension())),
      planes_(std::make_unique<KnownPlanes>()) {}

LocalSolver::LocalSolver(LocalSolver&&) noexcept = default;
LocalSolver::~LocalSolver() = default;

void LocalSolver::seed(std::span<Search* const> searches) {
  const Index d = index_.dimension();
  Matrix queries(0, d);
  for (const Search* search : searches) {
    if (search->working.empty()) queries.append({search->probe.query(), search->probe.query() + d});
  }
  if (queries.rows() == 0) return;
  // Four simplices' worth of samples often hold the answer, and are quick to solve among.
  const Neighbours neighbours = index_.nearest(queries, 4 * (d + 1));
  Index next = 0;
  for (Search* search : searches) {
    if (search->working.empty()) search->admit(index_, neighbours.of(next++));
  }
}

void LocalSolver::solve(Search& search) {
  search.precise = search.precise || resolution_.lopsided;
  // In three dimensions, where it is wanted.
  constexpr Index cost_of_solve = 1000, cost_of_sample = 80, precise_factor = 10;
  const Index work = cost_of_solve + cost_of_sample * size_of(search.working);
  solving_work() += work;
  if (!search.precise && quick_->solve(index_, resolution_, search)) return;
  solving_work() += precise_factor * work;
  // Ties that even this arithmetic cannot settle must fall alike, however the search got here.
  search.vertices.clear();
  std::ranges::sort(search.working, [&](Slot a, Slot b) {
    return std::ranges::lexicographical_compare(index_.points().row(a), index_.points().row(b));
  });
  if (!precise_) precise_ = make_precise_solver(index_.dimension());
  if (!precise_->solve(index_, resolution_, search)) throw Unsolved(search.row);
}

void LocalSolver::settle(std::span<Search* const> searches) {
  const Index at_once = index_.probes_per_call();
  found_.resize(at_once);
  active_.clear();
  Index surveys_left = 0;
  while (!searches.empty() || !active_.empty()) {
    const auto joining = searches.first(std::min(size_of(searches), at_once - size_of(active_)));
    searches = searches.subspan(joining.size());
    seed(joining);
    if (!joining.empty()) surveys_left = at_once == 1 ? most_surveys : 0;
    active_.insert(active_.end(), joining.begin(), joining.end());

    probes_.clear();
    std::erase_if(active_, [&](Search* search) {
      if (search->working.empty()) return true;
      solve(*search);
      if (surveys_left > 0 && size_of(search->working) > usual_working * (index_.dimension() + 1)) {
        for (; surveys_left > 0 && narrow_down(index_, *search, found_[0]); --surveys_left)
          solve(*search);
      }
      search->probe.trust_plane(is_on_facet(*search) && planes_->include(search->probe));
      if (!search->at_sample) probes_.push_back(&search->probe);
      return search->at_sample;
    });
    index_.price(probes_, found_);
    Index next = 0;
    std::erase_if(active_, [&](Search* search) {
      std::vector<Slot>& found = found_[next++];
      if (!search->ignored.empty()) drop_filling(index_, *search, found);
      const bool trusted = search->probe.trusts_plane();
      search->probe.trust_plane(false);  // It says nothing of other ranks' samples.
      if (search->admit(index_, found)) return false;
      if (size_of(found) >= search->probe.limit()) {
        search->widen();
        return false;
      }
      if (!trusted && is_on_facet(*search)) planes_->add(search->probe);
      return true;
    });
  }
}

}  // namespace barynet
