// Couples a fluid to the wall of a bulging pipe. At each time step the wall's displacement goes to
// the fluid's nodes, and the fluid's forces come back through the transpose. The meshes share no
// nodes, and are cut among the ranks in different directions. Exits 1 if the displacement is
// inaccurate, or if the transfer loses force or work.
#include <petscsys.h>

#include <array>
#include <barynet/network/operator.hpp>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

namespace {

using Vectors = std::vector<double>;  // x, y, z of each node
constexpr double pi = std::numbers::pi;
constexpr int steps = 200;
constexpr double amplitude = 1e-3;

/// The wall's point at this share of the way round and along it.
std::array<double, 3> wall_point(double round, double along) {
  const double radius = 0.5 + 0.1 * std::sin(2 * pi * along);
  return {radius * std::cos(2 * pi * round), radius * std::sin(2 * pi * round), 2 * along};
}

/// This rank's rows of a mesh, whose node (i, j) is at `place(i, j)`.
template <class Place>
Vectors mesh_nodes(MPI_Comm communicator, int rows, int columns, Place place) {
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &ranks);
  Vectors nodes;
  for (int i = rows * rank / ranks; i < rows * (rank + 1) / ranks; ++i) {
    for (int j = 0; j < columns; ++j) {
      const std::array<double, 3> node = place(i, j);
      nodes.insert(nodes.end(), node.begin(), node.end());
    }
  }
  return nodes;
}

/// Stands in for the solid's solver: a wave that runs along the pipe.
Vectors displacements(const Vectors& nodes, double time) {
  Vectors moved(nodes.size(), 0);
  for (std::size_t i = 0; i < nodes.size(); i += 3) {
    const double swell = amplitude * std::sin(3 * nodes[i + 2] - 2 * pi * time);
    moved[i] = swell * nodes[i];
    moved[i + 1] = swell * nodes[i + 1];
  }
  return moved;
}

/// Stands in for the fluid's solver: a pressure that resists the wave, gravity and drag.
Vectors nodal_forces(const Vectors& nodes, const Vectors& moved) {
  Vectors forces(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); i += 3) {
    forces[i] = nodes[i] - moved[i] / amplitude;
    forces[i + 1] = nodes[i + 1] - moved[i + 1] / amplitude - 1;
    forces[i + 2] = 0.3;
  }
  return forces;
}

/// Over all ranks: the three components of the total force, and its work.
std::array<long double, 4> totals(MPI_Comm communicator, const Vectors& forces,
                                  const Vectors& moved) {
  std::array<long double, 4> sums{};
  for (std::size_t i = 0; i < forces.size(); ++i) {
    sums[i % 3] += forces[i];
    sums[3] += forces[i] * moved[i];
  }
  MPI_Allreduce(MPI_IN_PLACE, sums.data(), 4, MPI_LONG_DOUBLE, MPI_SUM, communicator);
  return sums;
}

bool couple(MPI_Comm communicator) {
  const Vectors solid =
      mesh_nodes(communicator, 61, 90, [](int i, int j) { return wall_point(j / 90.0, i / 60.0); });
  const Vectors fluid = mesh_nodes(communicator, 140, 100, [](int i, int j) {
    return wall_point((i + 0.3) / 140, std::pow(j / 99.0, 1.5));  // Finer at the inlet
  });

  // The only search. Each step then costs two sparse products.
  barynet::ModelOptions options;
  options.degree = 3;
  const barynet::Operator map(communicator, {solid, 3}, {fluid, 3}, options);

  Vectors fluid_moved(fluid.size());
  Vectors solid_forces(solid.size());
  double error = 0;
  double lost_force = 0;
  double lost_work = 0;
  for (int step = 0; step < steps; ++step) {
    const double time = static_cast<double>(step) / steps;
    const Vectors solid_moved = displacements(solid, time);
    map.apply({solid_moved, 3}, fluid_moved);
    const Vectors fluid_forces = nodal_forces(fluid, fluid_moved);
    map.apply_transpose({fluid_forces, 3}, solid_forces);

    const Vectors exact = displacements(fluid, time);
    for (std::size_t i = 0; i < exact.size(); ++i)
      error = std::max(error, std::abs(fluid_moved[i] - exact[i]) / amplitude);
    const auto given = totals(communicator, fluid_forces, fluid_moved);
    const auto taken = totals(communicator, solid_forces, solid_moved);
    const long double force = std::hypot(given[0], given[1], given[2]);
    const long double lost =
        std::hypot(taken[0] - given[0], taken[1] - given[1], taken[2] - given[2]);
    lost_force = std::max<double>(lost_force, lost / force);
    lost_work = std::max<double>(lost_work, std::abs(taken[3] - given[3]) / (force * amplitude));
  }
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, communicator);
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  if (rank == 0) {
    std::printf("%d steps; at worst, relative error %.1e, force lost %.1e, work lost %.1e\n", steps,
                error, lost_force, lost_work);
  }
  return error < 1e-4 && lost_force < 1e-13 && lost_work < 1e-13;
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
