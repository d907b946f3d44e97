#pragma once

#include <memory>

#include "barynet/geometry/simplex_finder.hpp"

namespace barynet {

/// Shows that queries are outside the hull without finding its nearest point, which on a cylinder
/// lies in a sliver as long as the whole. A quadric fitted to the samples suggests a plane through
/// the query, and every sample is then checked to lie behind it by more than rounding.
/// A *plane* is a row of the query, a unit normal and that margin. Each thread needs its own
/// object.
class TangentPlanes {
 public:
  [[nodiscard]] static Index width(Index dimension) { return 2 * dimension + 1; }

  /// Both arguments must outlive this.
  TangentPlanes(const SampleIndex& index, const Surroundings& surroundings, bool leave_out);
  TangentPlanes(TangentPlanes&&) noexcept;
  ~TangentPlanes();

  /// Lists some of the queries that a plane parts from the held samples, and appends those planes.
  /// It is quickest if neighbours follow each other, and soon stops trying where it finds none.
  void separate(MatrixView queries, std::vector<Index>& rows, Matrix& planes);
  /// For each plane, a held sample that is not behind it, if there is one.
  void refute(MatrixView planes, std::span<std::vector<Slot>> found) const;
  /// Whether some of the box is not behind the plane.
  [[nodiscard]] static bool cuts(std::span<const double> plane, const double* lower,
                                 const double* upper);

 private:
  class Fits;
  struct Attempt;
  Index try_planes(std::vector<Attempt>& attempts, Matrix& tried, std::vector<Index>& rows,
                   Matrix& planes) const;

  const SampleIndex& index_;
  const Surroundings& surroundings_;
  bool leave_out_;
  std::unique_ptr<Fits> fits_;
  Index resting_ = 0;    // Queries still to be passed over
  Index last_rest_ = 0;  // It doubles while nothing is found.
};

}  // namespace barynet
