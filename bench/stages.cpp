// Times the simplex search on the benchmarks' layouts, with each stage switched off in turn.
// Usage: stages [REPEATS [PART OF A WORKLOAD'S NAME]]

#include <cstdio>
#include <ctime>
#include <string>

#include "barynet/geometry/mesh_source.hpp"
#include "barynet/geometry/space_source.hpp"
#include "support/point_sets.hpp"

namespace barynet::testing {
namespace {

Matrix draw_layout(Random& random, const std::string& layout, Index count, Index d) {
  if (layout == "lattice")
    return lattice_points(std::lround(std::pow(count, 1.0 / static_cast<double>(d))), d);
  Random same_places(2);
  const Matrix centres = layout == "lines" ? lattice_points(d == 2 ? 100 : 20, d - 1)
                                           : uniform_points(same_places, 20, d);
  return tabulate(count, d, [&](Index i, Index j) {
    const Index member = i % centres.rows();
    if (layout == "lines" && j > 0) return centres(member, j - 1);
    if (layout != "clusters") return uniform(random);
    return centres(member, j) +
           1e-4 * std::pow(1e3, static_cast<double>(member) / 19) * normal(random);
  });
}

Matrix draw_placement(Random& random, const std::string& placement, Index count,
                      MatrixView samples) {
  const Index d = samples.columns();
  if (placement == "gaps") return mixtures(random, samples, count, d + 1);
  if (placement != "half-outside") return draw_layout(random, placement, count, d);
  return stacked(uniform_points(random, count * 4 / 9, d),
                 uniform_points(random, count * 5 / 9, d, -1, 2));
}

struct Workload {
  Index d;
  std::string layout;
  Index samples;
  std::string placement;
  Index queries;
};

std::vector<Workload> workloads() {
  std::vector<Workload> all = {{1, "uniform", 1000000, "uniform", 1000000},
                               {4, "uniform", 100000, "uniform", 100000}};
  for (const Index d : {2, 3}) {
    for (const char* layout : {"uniform", "lattice", "lines"})
      all.push_back({d, layout, 1000000, "uniform", 1000000});
    for (const char* placement : {"clusters", "gaps"})
      all.push_back({d, "clusters", 1000000, placement, 1000000});
    all.push_back({d, "uniform", 1000000, "half-outside", 1000000});
    all.push_back({d, "uniform", 10000, "uniform", 4000000});
    for (const Index samples : {10000, 100000})
      all.push_back({d, "uniform", samples, "lattice", d == 2 ? 9000000 : 8000000});
  }
  return all;
}

/// CPU seconds, with the queries in batches and pieces as the program has them.
double search(const SampleIndex& index, MatrixView queries, Stages& stages, double limit) {
  const Index d = index.dimension();
  const std::vector<double> rounding(d, 0x1p-50);
  Surroundings surroundings{Box::around(index.points()),
                            {{Box::everything(d)}},
                            {rounding, std::vector<double>(d, 0)},
                            {}};
  if (d == 3)
    surroundings.space = std::make_shared<SpaceSource>(index, surroundings, queries.rows());
  if (d == 2 && stages.uses(Stage::mesh))
    surroundings.meshes = std::make_shared<MeshSource>(index, surroundings, queries.rows());
  const auto seconds = [start = std::clock()] {
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  };
  const auto finder = SimplexFinder::make(index, surroundings);
  finder->stages() = stages;
  SparseWeights found;
  std::vector<Deferred> deferred;
  const Index batch = 1 << 20, piece = (1 << (d <= 3 ? 14 : 16)) / (d + 1);
  for (Index start = 0; start < queries.rows(); start += batch) {
    const Index count = std::min(batch, queries.rows() - start);
    const OrderedQueries ordered(index, queries.slice(start, count), &surroundings);
    for (Index first = 0; first < count; first += piece) {
      finder->find(ordered, first, std::min(piece, count - first), false, found, deferred);
      if (first / piece % 16 == 0 && seconds() > limit) return infinity;
    }
  }
  stages = finder->stages();
  return seconds();
}

/// Prints each stage's share of the answers, and how many times longer the search takes without it.
void measure(const Workload& workload, int repeats) {
  Random random(1);
  const SampleIndex index(draw_layout(random, workload.layout, workload.samples, workload.d));
  const Matrix queries =
      draw_placement(random, workload.placement, workload.queries, index.points());
  Stages all;
  search(index, queries, all, infinity);
  double usual = infinity;
  std::array<double, stage_names.size()> without;
  without.fill(infinity);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (std::size_t k = without.size(); k-- > 0;) {
      const auto stage = static_cast<Stage>(k);
      Stages stages;
      if (stage == Stage::solver) {
        usual = std::min(usual, search(index, queries, stages, infinity));
      } else if (all.hits(stage) > 0 && (repeat == 0 || without[k] < 2 * usual)) {
        stages.skip(stage);
        without[k] = std::min(without[k], search(index, queries, stages, 3 * usual));
      }
    }
  }
  std::printf("%.3f s\n", usual);
  for (std::size_t k = 0; k < without.size(); ++k) {
    const auto stage = static_cast<Stage>(k);
    if (all.hits(stage) == 0) continue;
    std::printf("  %-18s %6.2f%%", stage_names[k].data(),
                100 * static_cast<double>(all.hits(stage)) / static_cast<double>(queries.rows()));
    if (stage != Stage::solver)
      std::printf(without[k] < infinity ? "  %.2f" : "  over 3", without[k] / usual);
    std::printf("\n");
  }
  std::fflush(stdout);
}

}  // namespace
}  // namespace barynet::testing

int main(int count, char** arguments) {
  for (const auto& workload : barynet::testing::workloads()) {
    const std::string name = std::to_string(workload.d) + "d:" + workload.layout + "-" +
                             std::to_string(workload.samples) + ":" + workload.placement;
    if (count > 2 && name.find(arguments[2]) == std::string::npos) continue;
    std::printf("%s  ", name.c_str());
    barynet::testing::measure(workload, count > 1 ? std::stoi(arguments[1]) : 3);
  }
}
