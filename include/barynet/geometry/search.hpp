#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "barynet/geometry/sample_index.hpp"

namespace barynet {

/// One query's search for its Delaunay face. It is solved exactly on a working set of samples;
/// samples that the answer's probe finds then join the set, until it finds no new one.
struct Search {
  Index row = 0;  ///< The caller's name for the query
  std::vector<Slot> working;
  Probe probe;
  bool leave_out = false;  ///< Ignore a sample at the query itself
  bool precise = false;    ///< Double precision could not decide
  std::vector<Slot> ignored;

  /// The face that holds the query or, if none does, the hull's nearest point. Empty before the
  /// first solve.
  std::vector<Slot> vertices;
  std::vector<double> weights;
  bool inside = false;
  bool at_sample = false;  ///< Needs no certificate

  void restart(Index name, std::span<const double> query, bool leave_query_out);
  /// After `restart`: the answer is to be that of the other samples.
  void ignore(std::span<const Slot> slots);
  /// Whether every sample counts, so that what it finds holds for other queries too.
  [[nodiscard]] bool sees_all() const { return !leave_out && ignored.empty(); }
  /// Returns whether any of these samples was new to the working set.
  bool admit(const SampleIndex& index, std::span<const Slot> slots);
  /// Call when a probe returned a full list with nothing new in it.
  void widen();
};

/// How finely the samples' coordinates were given.
struct Resolution {
  /// Along each axis, the most that rounding moves a coordinate. Nearer than this to the hull is
  /// inside.
  std::vector<double> rounding;
  /// The least, for a coordinate near zero; others carry a few roundings of their own size.
  std::vector<double> least_rounding;
  bool lopsided = false;  ///< Axes differ so much in extent that double precision fails
};

/// The search blurs a plane by a few times its coordinates' resolution, of eight roundings each.
inline constexpr double blur_in_resolutions = 16;

class FaceSolver;
class KnownPlanes;

/// Advances searches against the samples that this rank holds.
class LocalSolver {
 public:
  LocalSolver(const SampleIndex& index, Resolution resolution);
  LocalSolver(LocalSolver&&) noexcept;
  ~LocalSolver();

  /// Solves each search until no held sample refutes its answer. A search with an empty working
  /// set starts from its nearest samples, and keeps an empty face if there are none. Throws, naming
  /// the row, if a solve cannot finish.
  void settle(std::span<Search* const> searches);

 private:
  void seed(std::span<Search* const> searches);
  void solve(Search& search);

  const SampleIndex& index_;
  Resolution resolution_;
  std::unique_ptr<FaceSolver> quick_;
  std::unique_ptr<FaceSolver> precise_;
  std::unique_ptr<KnownPlanes> planes_;
  std::vector<Search*> active_;
  std::vector<const Probe*> probes_;
  std::vector<std::vector<Slot>> found_;
};

}  // namespace barynet
