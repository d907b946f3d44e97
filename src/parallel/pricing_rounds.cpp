#include "pricing_rounds.hpp"

#include <fmt/format.h>

#include "barynet/parallel/nearest_samples.hpp"
#include "remote_request.hpp"

namespace barynet {
namespace {

/// A rank with no samples of its own starts its searches from other ranks'.
void seed_empty(DistributedSamples& samples, std::span<Search* const> searches) {
  const Index d = samples.index().dimension();
  std::vector<Search*> empty;
  Matrix queries(0, d);
  for (Search* search : searches) {
    if (!search->working.empty() || samples.index().held() > 1) continue;
    empty.push_back(search);
    queries.append({search->probe.query(), search->probe.query() + d});
  }
  if (!samples.communicator().any(!empty.empty())) return;
  const Neighbours neighbours = nearest_samples(samples, queries, d + 2);
  for (Index i = 0; i < size_of(empty); ++i) empty[i]->admit(samples.index(), neighbours.of(i));
}

void price_questions(const SampleIndex& index, MatrixView questions,
                     std::span<std::vector<Slot>> found) {
  std::vector<Probe> probes(index.probes_per_call(), Probe(index.dimension()));
  std::vector<const Probe*> block;
  for (Index first = 0; first < questions.rows(); first += size_of(probes)) {
    block.clear();
    for (Index i = 0; i < std::min(size_of(probes), questions.rows() - first); ++i) {
      std::ranges::copy(questions.row(first + i), probes[i].flat().begin());
      block.push_back(&probes[i]);
    }
    index.price(block, found.subspan(first));
    // Samples outside the region would only make a complete list look cut short.
    for (Index i = 0; i < size_of(block); ++i) {
      std::erase_if(found[first + i], [&](Slot slot) {
        return probes[i].priority(index.point(slot), index.tilt().data()) == infinity;
      });
    }
  }
}

/// Returns whether the search needs solving again.
bool take_answers(DistributedSamples& samples, RemoteRequest& request, Index question,
                  Search& search, std::vector<Shortlist::Entry>& guests) {
  const SampleIndex& index = samples.index();
  const Probe& probe = search.probe;
  const Index limit = probe.limit();
  request.admit(
      question, limit, [&](const double* x) { return probe.priority(x, index.tilt().data()); },
      guests);
  bool grown = false;
  for (const auto& guest : guests) grown = search.admit(index, {&guest.slot, 1}) || grown;
  if (grown) return true;
  if (request.longest_answer(question) < limit && size_of(guests) < limit) return false;
  search.widen();
  return true;
}

/// Earlier rounds brought the few samples that face a void. Solves the searches again until none of
/// those guests refutes them, which spares most of their own rounds.
void settle_on_guests(const SampleIndex& index, LocalSolver& solver, std::vector<Search*> open) {
  const Index count = index.points().rows() - index.held();
  // With more guests than this, their tree would cost more than the rounds.
  constexpr Index guests_to_a_search = 64;
  if (count == 0 || count > guests_to_a_search * size_of(open) || index.dimension() > 4) return;
  const SampleIndex guests(index.points().slice(index.held(), count));
  std::vector<Slot> found;
  while (!open.empty()) {
    std::erase_if(open, [&](Search* search) {
      if (search->at_sample || search->vertices.empty()) return true;
      const std::span<const double> probe = search->probe.flat();
      price_questions(guests, {probe, size_of(probe)}, {&found, 1});
      for (Slot& slot : found) slot = static_cast<Slot>(index.held() + guests.tree().rows[slot]);
      return !search->admit(index, found);
    });
    solver.settle(open);
  }
}

}  // namespace

Error unsolved_failure(const DistributedSamples& samples, const Unsolved& error,
                       std::span<const double> query) {
  return failure(fmt::format("{} for the query at ({}); please report this", error.what(),
                             fmt::join(samples.map().point_to_user(query), ", ")));
}

void settle_across_ranks(DistributedSamples& samples, std::span<Search* const> searches,
                         const Guard& guarded) {
  const Surroundings& surroundings = samples.surroundings();
  LocalSolver solver(samples.index(), surroundings.resolution);
  seed_empty(samples, searches);
  std::vector<Search*> active(searches.begin(), searches.end());
  std::erase_if(active, [](const Search* search) { return !search->vertices.empty(); });
  guarded([&] {
    solver.settle(active);
    settle_on_guests(samples.index(), solver, {searches.begin(), searches.end()});
  });

  active.assign(searches.begin(), searches.end());
  std::vector<Shortlist::Entry> guests;
  while (true) {
    std::erase_if(active, [&](const Search* search) {
      return search->at_sample || !surroundings.reaches_elsewhere(search->probe);
    });
    if (!samples.communicator().any(!active.empty())) return;

    RemoteRequest request(samples, Probe::width(samples.index().dimension()));
    for (const Search* search : active) {
      request.ask(search->probe.flat(), [&](const double* lower, const double* upper) {
        return search->probe.touches(lower, upper);
      });
    }
    request.exchange([&](MatrixView questions, std::span<std::vector<Slot>> found) {
      price_questions(samples.index(), questions, found);
    });
    Index question = 0;
    std::erase_if(active, [&](Search* search) {
      return !take_answers(samples, request, question++, *search, guests);
    });
    guarded([&] { solver.settle(active); });
  }
}

}  // namespace barynet
