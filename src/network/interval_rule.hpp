#pragma once

#include <span>
#include <vector>

#include "barynet/core/buffer.hpp"

namespace barynet {

/// What is known of one target around a query, in search coordinates.
struct Place {
  double residual;   ///< The mean size of the nearby samples' leave-one-out residuals
  double looseness;  ///< The spread of the query's face, over that of theirs when left out
  double distance;   ///< From the hull
  double overreach;  ///< What the target may change by between the hull and the query
};

struct Trial {
  Place place;
  double error;  ///< Its size, at a sample that was left out
};

/// The half-width is `factor` × residual × looseness^`power` + `reach` × overreach. Far from the
/// hull, where no trial tells, the reach tends to `far_reach`.
struct IntervalRule {
  double power = 0;
  double reach = 0;
  double factor = 0;
  double far_reach = 0;

  [[nodiscard]] double width(const Place& place) const;

  /// Each power and reach gets the factor that covers 90% of the trials, by the conformal rule.
  /// The pair with the least quantile loss wins. With `outside_apart`, the trials inside the hull
  /// choose the power and the factor, and the others the reach.
  [[nodiscard]] static IntervalRule fitted_to(std::span<const Trial> trials, bool outside_apart);
};

}  // namespace barynet
