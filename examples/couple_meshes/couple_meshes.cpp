// Carries a temperature from a fluid's mesh to a solid's. The meshes share no nodes, and are cut
// among the ranks in different directions. Exits 1 if an error passes its bound.
#include <petscsys.h>

#include <barynet/network/model.hpp>
#include <cmath>
#include <cstdio>
#include <vector>

namespace {

// No second derivative, in any direction, is larger than 9.
double temperature(double x, double y) { return 300 + std::sin(3 * x) * std::cos(2 * y); }
constexpr double most_curvature = 9;

/// This rank's rows of a lattice on the unit square, as x, y, x, y, ...
template <class Place>
std::vector<double> mesh_nodes(MPI_Comm communicator, int side, Place place) {
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &ranks);
  std::vector<double> nodes;
  for (int i = side * rank / ranks; i < side * (rank + 1) / ranks; ++i) {
    for (int j = 0; j < side; ++j) {
      const auto [x, y] = place(i / (side - 1.0), j / (side - 1.0));
      nodes.insert(nodes.end(), {x, y});
    }
  }
  return nodes;
}

bool couple(MPI_Comm communicator) {
  // The fluid's nodes crowd towards a wall; the solid is a quarter ring.
  const std::vector<double> fluid =
      mesh_nodes(communicator, 200, [](double u, double v) { return std::pair(u, v * v); });
  const std::vector<double> solid = mesh_nodes(communicator, 90, [](double u, double v) {
    const double radius = 0.3 + 0.6 * v;
    return std::pair(radius * std::cos(1.5 * u), radius * std::sin(1.5 * u));
  });
  std::vector<double> field;
  for (std::size_t i = 0; i < fluid.size(); i += 2) {
    field.push_back(temperature(fluid[i], fluid[i + 1]));
  }

  barynet::Model model(communicator, {fluid, 2}, {field, 1});
  const barynet::Prediction result = model.predict({solid, 2});

  double largest = 0;
  bool bounded = true;
  for (barynet::Index i = 0; i < result.values.rows(); ++i) {
    const double error =
        std::abs(result.values(i, 0) - temperature(solid[2 * i], solid[2 * i + 1]));
    largest = std::max(largest, error);
    bounded = bounded && error <= most_curvature * result.bound[i] + 1e-12;
  }
  std::printf("%zu nodes here, largest error %.1e\n", solid.size() / 2, largest);
  return bounded;
}

}  // namespace

int main(int argc, char** argv) {
  if (PetscInitialize(&argc, &argv, nullptr, nullptr) != 0) return 1;  // This starts MPI too.
  bool passed = false;
  try {
    passed = couple(MPI_COMM_WORLD);
  } catch (const barynet::Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  return PetscFinalize() == 0 && passed ? 0 : 1;
}
