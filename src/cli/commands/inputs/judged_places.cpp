#include "judged_places.hpp"

#include "barynet/core/hash.hpp"
#include "barynet/network/sphere.hpp"
#include "barynet/study/validation.hpp"
#include "runtime/batches.hpp"

namespace barynet {

JudgedInputs JudgedInputs::open(Job& job) {
  const Settings& settings = job.settings();
  if (settings.has(option::queries) || settings.has(option::grid) || settings.has(option::cell)) {
    auto [samples, queries] = open_inputs(job);
    return {std::move(samples), std::move(queries)};
  }
  job.console().phase("open");
  return {open_samples(job, column_request(settings), nullptr), nullptr};
}

Matrix JudgedInputs::draw_queries(Job& job, MatrixView points, ModelOptions options) const {
  const AxisMap map(options);
  const Index first = job.world().sum_before(points.rows());
  job.world().together([&] { map.check_points(points, "sample", first); });
  queries->set_axes(map);
  if (queries->needs_bounds()) {
    const Territory territory = territory_of(job.world(), points, options);
    options.sphere = territory.sphere;
    queries->cover(territory.box, MapPlane::of(options));
  }
  const Index d = points.columns();
  // A grid has no row order to depend on, and may be far too large to go through.
  if (!queries->counts().empty()) return queries->subsample(job.world());
  const double share =
      static_cast<double>(telling_queries(d)) / static_cast<double>(queries->size());
  Matrix drawn(0, d);
  job.console().phase("read queries");
  for_each_batch(job, "read queries", queries->size(), (Index{1} << 21) / d, [&](Rows rows) {
    const Matrix batch = queries->read(job.world(), rows).points;
    for (Index i = 0; i < batch.rows(); ++i) {
      if (draw_of(batch.row(i)) < share) drawn.append(batch.row(i));
    }
  });
  return drawn;
}

}  // namespace barynet
