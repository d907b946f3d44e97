// Times the library on one rank: building a model, a whole batch, and one query at a time.
// Usage: library_benchmark [DIMENSION SAMPLES]. Exits 1 if single queries miss their target.
#include <petscsys.h>

#include <cstdio>
#include <string>

#include "barynet/network/model.hpp"
#include "stopwatch.hpp"
#include "support/point_sets.hpp"

namespace barynet {
namespace {

/// Microseconds a query, when `predict` gets `batch` of them at a time: the best of three passes.
double time_queries(Model& model, MatrixView queries, Index batch) {
  double best = infinity;
  for (int pass = 0; pass < 3; ++pass) {
    best = std::min(best, seconds([&] {
                      for (Index i = 0; i + batch <= queries.rows(); i += batch) {
                        static_cast<void>(model.predict(queries.slice(i, batch)));
                      }
                    }));
  }
  return 1e6 * best / static_cast<double>(queries.rows());
}

/// Prints a row of the table, and returns the microseconds of a single query.
double run_case(Index d, Index count) {
  testing::Random random(1);
  const Matrix points = testing::uniform_points(random, count, d);
  const Matrix values =
      testing::tabulate(count, 1, [&](Index i, Index) { return std::sin(3 * points(i, 0)); });
  const Matrix queries = testing::uniform_points(random, d <= 3 ? 1'000'000 : 10'000, d);
  const MatrixView few = queries.view().slice(0, queries.rows() / 10);
  // A particle's path: each step is a tenth of the samples' spacing.
  const double step = 0.1 * std::pow(count, -1 / static_cast<double>(d));
  const Matrix path = testing::tabulate(few.rows(), d, [&](Index i, Index j) {
    return 0.5 + 0.4 * std::sin(static_cast<double>(i) * step * std::sqrt(j + 2.0));
  });

  std::unique_ptr<Model> model;
  const double build =
      seconds([&] { model = std::make_unique<Model>(MPI_COMM_SELF, points, values); });
  const double whole = time_queries(*model, queries, queries.rows());
  const double hundreds = time_queries(*model, few, 100);
  const double single = time_queries(*model, few, 1);
  std::printf("| %ld | %ld | %.3f | %.2f | %.2f | %.2f | %.2f |\n", d, count, build, whole,
              hundreds, single, time_queries(*model, path, 1));
  return single;
}

}  // namespace
}  // namespace barynet

int main(int argc, char** argv) {
  using barynet::run_case;
  if (PetscInitializeNoArguments() != 0) return 1;
  std::puts(
      "| Inputs | Samples | Build, s | One batch, µs a query | Batches of 100 | Singly |"
      " Singly, along a path |\n|---|---|---|---|---|---|---|");
  bool met = true;
  if (argc == 3) {
    run_case(std::stol(argv[1]), std::stol(argv[2]));
  } else {
    run_case(2, 1'000);
    run_case(2, 1'000'000);
    const double single = run_case(3, 1'000'000);
    run_case(6, 100'000);
    met = single < 10;
    std::printf("\nOne query against 10⁶ samples in 3-D: %.1f µs; the target is under 10\n",
                single);
  }
  return PetscFinalize() == 0 && met ? 0 : 1;
}
