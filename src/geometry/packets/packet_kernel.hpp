#pragma once

#include <array>
#include <memory>

#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/sample_index.hpp"
#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

inline constexpr Index most_lanes = 16;
/// So many neighbouring queries share one pool of samples.
inline constexpr Index largest_group = 128;

/// Where a query's vertices are expected: within `radius`, both as distances are and after the
/// lower-triangular map `stretch`.
struct Neighbourhood {
  double radius = 0;
  bool is_stretched = false;
  std::array<std::array<double, most_local_dimensions>, most_local_dimensions> stretch = {
      {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}, {0, 0, 0, 0, 1}, {0, 0, 0, 0, 0, 1}}};
};

enum class Verdict : std::uint8_t {
  certified,
  lost,          ///< No simplex of the neighbourhood's samples holds the query
  out_of_reach,  ///< The simplex needs samples from beyond the neighbourhood
  doubtful       ///< Rounding leaves the simplex or its weights in doubt
};

/// One column for each query of a packet.
struct PacketAnswers {
  template <class T>
  using Row = std::array<T, most_lanes>;
  std::array<Row<Slot>, most_local_dimensions + 1> vertices;  ///< A good guess, if not certified
  std::array<Row<double>, most_local_dimensions + 1> weights;
  Row<double> reach;  ///< The gathering radius that this ball needs
  Row<Verdict> verdicts;
  /// Samples found in or on a ball that was not certified, as far as they fit.
  Row<std::array<Slot, 16>> intruders;
  Row<int> intruder_counts;

  template <int D>
  void copy_lanes(std::span<const std::uint32_t> rows, SparseWeights& found) const {
    Slot* const all_slots = found.slots.data();
    double* const all_weights = found.weights.data();
    for (std::size_t lane = 0; lane < rows.size(); ++lane) {
      const Index first = Index{rows[lane]} * (D + 1);
      for (int k = 0; k <= D; ++k)
        all_slots[first + k] = vertices[k][lane], all_weights[first + k] = weights[k][lane];
    }
  }
};

/// Solves a packet of nearby queries at once, one to a SIMD lane, among the samples around them.
class PacketKernel {
 public:
  virtual ~PacketKernel() = default;

  [[nodiscard]] virtual Index lanes() const = 0;
  /// Pools the samples in the neighbourhood of a box of queries. False if there are too many.
  virtual bool gather(const double* lower, const double* upper,
                      const Neighbourhood& neighbourhood) = 0;
  /// Takes up to `lanes()` queries from that box. False if too many or too few samples are near.
  virtual bool solve(std::span<const double* const> queries, bool leave_out,
                     PacketAnswers& answers) = 0;
};

/// Single precision has twice the lanes; double can tell the near-ties of lattices apart. All
/// samples lie in `extent`, and the index has each one that lies in `known`.
std::unique_ptr<PacketKernel> make_packet_kernel(const SampleIndex& index, const Box& extent,
                                                 const Region& known, bool single_precision);

}  // namespace barynet
