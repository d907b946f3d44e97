#pragma once

#include <array>
#include <span>
#include <vector>

#include "barynet/geometry/kd_tree.hpp"
#include "barynet/geometry/probe.hpp"

namespace barynet {

/// The samples in single precision, centred and laid out for matrix products.
struct DenseSamples {
  explicit DenseSamples(MatrixView points);

  Index count;
  Index padded;  ///< To whole panels
  std::vector<double> middle;
  double radius = 0;
  Buffer<float> panels;  ///< y = x − middle, then |y|²
};

/// Scores all samples against a block of probes with one single-precision matrix product. That
/// only rules samples out, with a margin for its rounding; the rest are judged in double.
class DensePricer {
 public:
  /// Twelve vectors of sums and three of operands fit AVX2's sixteen registers.
  static constexpr Index block = 6;

  /// The calling thread's one pricer, turned to these samples.
  [[nodiscard]] static DensePricer& of_this_thread(const DenseSamples& samples);

  /// As `SampleIndex::price`.
  void price(MatrixView points, std::span<const double> tilt, std::span<const Probe* const> probes,
             std::span<std::vector<Slot>> found);

  /// For each of at most `block` queries, samples that include its `count` nearest.
  void near(MatrixView queries, Index count, std::vector<std::vector<Slot>>& candidates);

 private:
  /// Scores square·|y|² + linear·y, for y = x − middle, are stored divided by `unit`.
  struct Column {
    double unit;
    double error;
  };
  void set_column(Index column, double square, std::span<const double> linear);
  void multiply();
  [[nodiscard]] const float* scores(Index column) const {
    return scores_.data() + column * samples_->padded;
  }
  /// At least `count` scores are this low, and not many more.
  [[nodiscard]] double low_score(Index column, Index count);
  void collect(Index column, double most, std::vector<Slot>& slots) const;
  void choose(Index column, double edge, const Probe& probe, MatrixView points, const double* tilt,
              std::vector<Slot>& found);

  const DenseSamples* samples_ = nullptr;
  Index dimension_ = 0;
  std::vector<float> factors_;
  std::array<Column, block> columns_{};
  Buffer<float> scores_;
  std::vector<float> minima_;
};

}  // namespace barynet
