#include "built_in_functions.hpp"

#include <cmath>
#include <numbers>

namespace barynet {
namespace {

using Coordinates = std::span<const double>;
using std::numbers::pi;

constexpr double squared(double x) { return x * x; }

double paper_1d(Coordinates x) { return 3 * squared(x[0]); }

// The sum of x_k^(2 + (-1)^k), with k from 1.
double paper_800d(Coordinates x) {
  double sum = 0;
  for (std::size_t j = 0; j < x.size(); ++j) sum += j % 2 == 0 ? x[j] : x[j] * squared(x[j]);
  return sum;
}

double franke(Coordinates x) {
  const double u = 9 * x[0];
  const double v = 9 * x[1];
  return 0.75 * std::exp(-(squared(u - 2) + squared(v - 2)) / 4) +
         0.75 * std::exp(-squared(u + 1) / 49 - (v + 1) / 10) +
         0.5 * std::exp(-(squared(u - 7) + squared(v - 3)) / 4) -
         0.2 * std::exp(-squared(u - 4) - squared(v - 7));
}

// Water flow through a borehole between two aquifers.
double borehole(Coordinates x) {
  const double well_radius = x[0];
  const double log_ratio = std::log(x[1] / well_radius);
  const double upper_transmissivity = x[2];
  const double head_difference = x[3] - x[5];
  const double lower_transmissivity = x[4];
  const double length = x[6];
  const double conductivity = x[7];
  const double resistance =
      log_ratio * (1 + upper_transmissivity / lower_transmissivity) +
      2 * length * upper_transmissivity / (squared(well_radius) * conductivity);
  return 2 * pi * upper_transmissivity * head_difference / resistance;
}

double ishigami(Coordinates x) {
  return std::sin(x[0]) * (1 + 0.1 * squared(squared(x[2]))) + 7 * squared(std::sin(x[1]));
}

double friedman(Coordinates x) {
  return 10 * std::sin(pi * x[0] * x[1]) + 20 * squared(x[2] - 0.5) + 10 * x[3] + 5 * x[4];
}

double quadratic(Coordinates x) {
  double sum = 0;
  for (const double coordinate : x) sum += squared(coordinate);
  return sum;
}

double runge(Coordinates x) { return 1 / (1 + 25 * quadratic(x)); }

}  // namespace

std::vector<BuiltInFunction> built_in_functions() {
  return {
      {"paper-1d", paper_1d, 1, false, {{1}, {3}}},
      {"paper-800d", paper_800d, 800, true, {{1.05}, {1.15}}},
      {"franke", franke, 2, false, {{0}, {1}}},
      {"borehole",
       borehole,
       8,
       false,
       {{0.05, 100, 63070, 990, 63.1, 700, 1120, 9855},
        {0.15, 50000, 115600, 1110, 116, 820, 1680, 12045}}},
      {"ishigami", ishigami, 3, false, {{-pi}, {pi}}},
      {"friedman", friedman, 5, false, {{0}, {1}}},
      {"quadratic", quadratic, 2, true, {{0}, {1}}},
      {"runge", runge, 1, true, {{-1}, {1}}},
  };
}

}  // namespace barynet
