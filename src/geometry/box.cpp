#include "barynet/geometry/box.hpp"

#include "bounds.hpp"

namespace barynet {

Box Box::around(MatrixView points) {
  Box box = empty(points.columns());
  with_dimension<1, 4>(points.columns(), [&]<int D>() {
    find_bounds(points.data(), points.rows(), Dimension<D>(points.columns()), box.lower.data(),
                box.upper.data());
  });
  return box;
}

}  // namespace barynet
