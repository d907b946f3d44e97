#pragma once

#include <memory>
#include <vector>

#include "barynet/geometry/search.hpp"
#include "barynet/geometry/sparse_weights.hpp"

namespace barynet {

/// Finished searches' faces, which answer other queries that fall in them. They may have guests as
/// vertices, and are then of use only while those stay.
class KnownFaces {
 public:
  /// Null in a dimension where queries seldom share a face.
  static std::unique_ptr<KnownFaces> make(const SampleIndex& index, const Resolution& resolution);
  virtual ~KnownFaces() = default;

  virtual void insert(const Search& search) = 0;
  /// Completes a row that has its point and the status `inside`, if a known face holds it.
  virtual bool answer(SparseWeights& found, Index row) = 0;
  /// Names the face last inserted or found.
  [[nodiscard]] virtual std::int32_t last_place() const = 0;
  /// The next queries may be in the face of that name.
  virtual void expect(std::int32_t place) = 0;
  /// Of a face near the last query.
  virtual void append_last_vertices(std::vector<Slot>& slots) const = 0;
};

}  // namespace barynet
