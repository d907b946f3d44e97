#include "barynet/geometry/space_source.hpp"

#include "barynet/core/threads.hpp"
#include "space_mesh.hpp"

namespace barynet {
namespace {

// In nanoseconds on one core, as the searches' work is.
constexpr double cost_of_sample = 1200;  // Among evenly spread ones; a surface's cost more
constexpr double cost_of_mesh = 100'000;
constexpr double cost_of_walk = 200;
constexpr double saving_on_query = 30;  // At least: beside one that a cached simplex answers
// Times the samples' count to the power 2/3: searches beside the hull, which soon fill the cache.
constexpr double cost_of_border = 8'000;
// Of the mesh's cost. The first searches, along a grid's side or before descents begin, say little
// of the rest.
constexpr double least_evidence = 1.0 / 16;

double least_cost(const SampleIndex& index) {
  return cost_of_mesh + cost_of_sample * static_cast<double>(index.held());
}

}  // namespace

SpaceSource::SpaceSource(const SampleIndex& index, const Surroundings& surroundings, Index expected)
    : index_(index), surroundings_(surroundings), expected_(expected), cost_(least_cost(index)) {}

SpaceSource::~SpaceSource() = default;

const Tetrahedra* SpaceSource::build(double budget) {
  const std::lock_guard lock(building_);
  if (is_built_ || cost_ >= budget) return mesh_.get();
  auto mesh = std::make_unique<Tetrahedra>();
  const double cost = triangulate(index_, budget, *mesh);
  if (mesh->levels.empty()) {
    cost_ = 1.25 * cost;  // So that few more attempts fail
    return nullptr;
  }
  mesh_ = std::move(mesh);
  is_built_ = true;
  return mesh_.get();
}

const Tetrahedra* SpaceSource::mesh_if_due(Index ahead, Index threads) {
  if (is_built_) return mesh_.get();
  const auto counted = static_cast<double>(counted_ + 1);
  const double lost = static_cast<double>(work_) - cost_of_walk * counted;
  if (lost < least_evidence * cost_) return nullptr;
  const double border = cost_of_border * std::pow(static_cast<double>(index_.held()), 2.0 / 3);
  const double coming =
      std::max(static_cast<double>(ahead), static_cast<double>(expected_) - counted);
  // Threads share the searches, but not the building.
  const double budget =
      (lost - border) * std::max(coming / counted, 0.5) / static_cast<double>(threads);
  return budget > cost_ ? build(std::min(budget, 2 * lost / least_evidence)) : nullptr;
}

const SpaceMesh* SpaceSource::for_batch(Index queries) {
  expected_ = std::max(expected_.load(), begun_ += queries);
  const auto coming = static_cast<double>(expected_ - begun_ + queries);
  const double budget = saving_on_query * coming / static_cast<double>(thread_count());
  if (!is_built_ && budget > cost_) build(budget);
  return swept_mesh();
}

const SpaceMesh* SpaceSource::swept_mesh() {
  if (!is_built_ || expected_ < size_of(mesh_->levels.back())) return nullptr;
  std::call_once(grading_, [&] {
    swept_ = std::make_unique<const SpaceMesh>(*mesh_, surroundings_.resolution);
  });
  return swept_.get();
}

void SpaceSource::count(Index queries, Index work) {
  counted_ += queries;
  work_ += work;
}

}  // namespace barynet
