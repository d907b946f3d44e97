#pragma once

#include <array>
#include <memory>

#include "barynet/geometry/sample_index.hpp"

namespace barynet {

inline constexpr int most_packet_dimensions = 6;
inline constexpr Index most_lanes = 8;

enum class Verdict : std::uint8_t {
  certified,
  out_of_reach,  ///< The simplex's ball leaves the gathered region, or there is no simplex
  doubtful       ///< Rounding leaves the simplex or its weights in doubt
};

/// One column for each query of a packet.
struct PacketAnswers {
  template <class T>
  using Row = std::array<T, most_lanes>;
  std::array<Row<Slot>, most_packet_dimensions + 1> vertices;  ///< A good guess, if not certified
  std::array<Row<double>, most_packet_dimensions + 1> weights;
  Row<double> reach;  ///< The gathering radius that this ball needs
  Row<Verdict> verdicts;
};

/// Solves a packet of nearby queries at once, one to a SIMD lane, among the samples around them.
class PacketKernel {
 public:
  virtual ~PacketKernel() = default;

  [[nodiscard]] virtual Index lanes() const = 0;
  /// Pools the samples within `radius` of a box of queries. False if there are too many.
  virtual bool gather(const double* lower, const double* upper, double radius) = 0;
  /// Takes up to `lanes()` queries from that box. False if too many or too few samples are near.
  virtual bool solve(std::span<const double* const> queries, bool leave_out,
                     PacketAnswers& answers) = 0;
};

/// Single precision has twice the lanes; double can tell the near-ties of lattices apart. All
/// samples lie in `extent`, and the index has each one that lies in `known`.
std::unique_ptr<PacketKernel> make_packet_kernel(const SampleIndex& index, const Box& extent,
                                                 const Box& known, bool single_precision);

}  // namespace barynet
