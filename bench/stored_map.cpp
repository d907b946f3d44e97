// Times an Operator in 3-D, in a folder that bench/coupling.py has prepared.
// Usage: stored_map DEGREE STEPS. Prints the processor seconds of its set-up and quickest product.
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "barynet/network/operator.hpp"

namespace {

template <class Work>
double processor_seconds(const Work& work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

std::vector<double> read_doubles(const char* path) {
  const auto bytes = static_cast<std::streamsize>(std::filesystem::file_size(path));
  std::vector<double> numbers(bytes / sizeof(double));
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(numbers.data()), bytes);
  return numbers;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::vector<double> points = read_doubles("points.bin");
  const std::vector<double> values = read_doubles("values.bin");
  const std::vector<double> queries = read_doubles("queries.bin");
  barynet::ModelOptions options;
  options.degree = std::stoi(argv[1]);

  std::optional<barynet::Operator> map;
  const double set_up = processor_seconds([&] {
    map.emplace(barynet::MatrixView(points, 3), barynet::MatrixView(queries, 3), options);
  });
  std::vector<double> mapped(map->queries());
  double product = barynet::infinity;
  for (int step = std::stoi(argv[2]); step > 0; --step)
    product = std::min(product, processor_seconds([&] { map->apply({values, 1}, mapped); }));

  std::ofstream("mapped.bin", std::ios::binary)
      .write(reinterpret_cast<const char*>(mapped.data()),
             static_cast<std::streamsize>(mapped.size() * sizeof(double)));
  std::printf("%.6f %.6f\n", set_up, product);
}
