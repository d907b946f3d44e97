#include "barynet/geometry/mesh_source.hpp"

#include "barynet/core/threads.hpp"

namespace barynet {
namespace {

// In nanoseconds on one core; only their ratios matter.
constexpr Index cost_of_sample = 300;
constexpr Index cost_of_mesh = 20'000;
constexpr Index saving_on_query = 80;  // Beside a lane of a packet
constexpr Index cost_of_search = 1500;
constexpr Index cost_of_leaf = 60;
constexpr Index cost_of_leaving_out = 4000;
// Times the root of the samples' count: searches beside the hull, which soon fill the cache.
constexpr Index cost_of_border = 12'000;
// The mesh of more samples leaves the cache. Those of a map's bands then cost no more, though they
// overlap, and take a fraction of the memory.
constexpr Index large_mesh = 1 << 19;

constexpr Index cost_of(Index samples) { return cost_of_mesh + cost_of_sample * samples; }
Index border_of(Index samples) { return cost_of_border * static_cast<Index>(std::sqrt(samples)); }

/// Calls `visit(first, last)`, in ascending order, on runs of slots that hold all the samples in a
/// box of the plane, and the others of their leaves.
template <class Visit>
void for_each_run_in(const KdTree& tree, const Box& box, const Visit& visit, Index node = 0) {
  const double *lower = tree.lower(node), *upper = tree.upper(node);
  for (Index j = 0; j < 2; ++j) {
    if (upper[j] < box.lower[j] || lower[j] > box.upper[j]) return;
  }
  const auto [first, last, right] = tree.nodes[node];
  if (right == 0 || (box.contains(lower) && box.contains(upper))) return visit(first, last);
  for_each_run_in(tree, box, visit, node + 1);
  for_each_run_in(tree, box, visit, right);
}

Index cost_of_part(const KdTree& tree, const Box& part) {
  Index samples = 0;
  for_each_run_in(tree, part, [&](Slot first, Slot last) { samples += last - first; });
  return cost_of(samples);
}

}  // namespace

std::shared_ptr<const Mesh> MeshSource::build(const Box& part) const {
  Buffer<Slot> slots;
  const Box& extent = surroundings_.extent;
  if (!surroundings_.reaches_elsewhere && part.contains(extent.lower.data()) &&
      part.contains(extent.upper.data()))
    return std::make_shared<const Mesh>(index_.points(), surroundings_.resolution, slots, nullptr);
  for_each_run_in(index_.tree(), part, [&](Slot first, Slot last) {
    for (Slot slot = first; slot < last; ++slot) {
      if (part.contains(index_.point(slot))) slots.push_back(slot);
    }
  });
  Region known;
  for (const Box& box : surroundings_.known.boxes) known.boxes.push_back(box.intersection(part));
  return std::make_shared<const Mesh>(index_.points(), surroundings_.resolution, std::move(slots),
                                      &known);
}

bool MeshSource::is_usable() const {
  return index_.held() >= 3 && index_.held() <= Triangulation::max_points &&
         !surroundings_.resolution.lopsided;
}

const Mesh& MeshSource::whole() {
  std::call_once(building_, [&] {
    whole_ = build(Box::everything(2));
    is_built_ = true;
  });
  return *whole_;
}

const Mesh* MeshSource::whole_if_due() {
  if (is_built_) return whole_.get();
  const Index cost = cost_of(index_.held()), counted = counted_;
  const Index lost = lost_ - border_of(index_.held());
  // The first searches, along a grid's edge, say little of the rest.
  if (8 * lost < cost || !is_usable()) return nullptr;
  const double ahead = static_cast<double>(expected_ - counted) / static_cast<double>(counted + 1);
  const bool pays =
      static_cast<double>(lost) * ahead > static_cast<double>(cost) || lost > 2 * cost;
  return pays ? &whole() : nullptr;
}

void MeshSource::count_queries(Index count) {
  counted_ += count;
  lost_ += count * saving_on_query / threads_;
}

void MeshSource::count_search(Index leaves, bool leave_out) {
  const Index cost = cost_of_search + cost_of_leaf * leaves;
  lost_ += std::max<Index>(0, cost - (leave_out ? cost_of_leaving_out : 0)) / threads_;
}

/// With room for the circles of the triangles that hold them. If even a few of them span so many
/// samples that their mesh could not pay, it is the whole plane.
Box MeshSource::box_around(MatrixView queries) const {
  // Among scattered samples, hardly a circle reaches past a query's 40 nearest.
  constexpr Index neighbours = 40, trials = 5;
  Matrix places(0, 2);
  for (Index k = 0; k < trials; ++k)
    places.append(queries.row(k * (queries.rows() - 1) / (trials - 1)));
  if (cost_of_part(index_.tree(), Box::around(places)) > queries.rows() * saving_on_query)
    return Box::everything(2);
  const Neighbours near = index_.nearest(places, neighbours);
  return Box::around(queries).widened(std::sqrt(std::ranges::max(near.squared_distances)));
}

std::shared_ptr<const Mesh> MeshSource::for_batch(MatrixView queries) {
  const Index count = queries.rows();
  threads_ = thread_count();
  const Index before = begun_.fetch_add(count);
  expected_ = std::max(expected_.load(), before + count);
  const Index saving = count * saving_on_query / threads_;
  if (!is_usable()) return nullptr;
  if (is_built_) return whole_;
  // Among a few hundred samples, about half of the queries are beside the hull.
  const Index border = std::min(count * cost_of_search, border_of(index_.held())) / 2;
  if (border + saving >= cost_of(index_.held()) && border > saving) {
    static_cast<void>(whole());
    return whole_;
  }
  if (saving < cost_of_mesh) return nullptr;

  const Box part = box_around(queries);
  const auto batches = static_cast<double>(expected_ - before) / static_cast<double>(count);
  const Index loss = std::min(saving, cost_of_part(index_.tree(), part));
  const auto whole_cost = static_cast<double>(cost_of(index_.held()));
  if (index_.held() > large_mesh && loss < saving && whole_if_due() == nullptr &&
      static_cast<double>(loss) * batches < 1.5 * whole_cost) {
    counted_ += count;
    return build(part);
  }
  // A part cannot answer outside the hull, nor in the large circles beside it.
  const Index least = loss == saving ? loss : std::min(saving, 2 * loss);
  if (static_cast<double>(least) * batches >= whole_cost || whole_if_due() != nullptr) {
    static_cast<void>(whole());
    return whole_;
  }
  if (loss == saving) return nullptr;
  counted_ += count;
  lost_ += loss;
  return build(part);
}

}  // namespace barynet
