#include "barynet/parallel/nearest_samples.hpp"

#include "barynet/geometry/cone.hpp"
#include "remote_request.hpp"

namespace barynet {

Neighbours nearest_samples(DistributedSamples& samples, MatrixView queries, Index count) {
  const SampleIndex& index = samples.index();
  const Index d = index.dimension();
  count = std::min(count, samples.total_points());
  Neighbours local = index.nearest(queries, count);
  if (samples.is_whole()) return local;

  RemoteRequest request(samples, d);
  std::vector<Index> doubtful;
  for (Index i = 0; i < queries.rows(); ++i) {
    const double* query = queries.row(i).data();
    const double squared = local.width < count ? infinity : local.distances_of(i).back() * 1.001;
    if (local.width == count && samples.surroundings().known.contains(query, std::sqrt(squared))) {
      continue;
    }
    doubtful.push_back(i);
    request.ask(queries.row(i), [&](const double* lower, const double* upper) {
      return squared_gap(query, lower, upper, d) <= squared;
    });
  }
  request.exchange([&](MatrixView questions, std::span<std::vector<Slot>> found) {
    const Neighbours near = index.nearest(questions, count);
    for (Index i = 0; i < questions.rows(); ++i)
      found[i].assign(near.of(i).begin(), near.of(i).end());
  });

  // With too few held samples, every query is doubtful.
  Neighbours all = local.width == count ? local
                                        : Neighbours{count, Buffer<Slot>(queries.rows() * count),
                                                     Buffer<double>(queries.rows() * count)};
  Shortlist best;
  std::vector<Shortlist::Entry> guests;
  for (Index question = 0; question < size_of(doubtful); ++question) {
    const Index i = doubtful[question];
    const double reach = local.width < count ? infinity : local.distances_of(i).back();
    request.admit(
        question, count,
        [&](const double* x) {
          const double squared = squared_distance(x, queries.row(i).data(), d);
          return squared <= reach ? squared : infinity;
        },
        guests);
    best.restart(index.points(), count);
    for (Index k = 0; k < local.width; ++k) best.offer(local.distances_of(i)[k], local.of(i)[k]);
    for (const auto [score, slot] : guests) best.offer(score, slot);
    Index place = i * count;
    for (const auto [score, slot] : best.finish()) {
      all.slots[place] = slot;
      all.squared_distances[place++] = score;
    }
  }
  return all;
}

std::vector<Slot> cone_neighbours(DistributedSamples& samples, MatrixView cones) {
  const SampleIndex& index = samples.index();
  const Index d = index.dimension();
  std::vector<Shortlist::Entry> best = cone_neighbours(index, cones);
  if (!samples.is_whole()) {
    RemoteRequest request(samples, cones.columns());
    for (Index i = 0; i < cones.rows(); ++i) {
      const Cone cone(cones.row(i).data(), d);
      // The score bounds the distance.
      const bool is_sure =
          samples.surroundings().known.contains(cones.row(i).data(), best[i].score);
      request.ask(cones.row(i), [&](const double* lower, const double* upper) {
        const double least = is_sure ? infinity : cone.least_score(lower, upper);
        return least < infinity && least <= best[i].score;
      });
    }
    request.exchange([&](MatrixView questions, std::span<std::vector<Slot>> found) {
      for (Index i = 0; const auto [score, slot] : cone_neighbours(index, questions))
        found[i++].assign(slot == no_neighbour ? 0 : 1, slot);
    });
    std::vector<Shortlist::Entry> guests;
    for (Index i = 0; i < cones.rows(); ++i) {
      const Cone cone(cones.row(i).data(), d);
      request.admit(
          i, 1, [&](const double* x) { return cone.score(x); }, guests);
      if (!guests.empty() && Shortlist::before(index.points(), guests[0], best[i]))
        best[i] = guests[0];
    }
  }
  std::vector<Slot> slots;
  for (const auto [score, slot] : best) slots.push_back(slot);
  return slots;
}

}  // namespace barynet
