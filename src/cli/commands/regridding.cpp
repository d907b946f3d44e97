#include "regridding.hpp"

#include "barynet/network/axis_map.hpp"
#include "barynet/network/regridder.hpp"
#include "prediction_report.hpp"
#include "result_file.hpp"
#include "training_run.hpp"

namespace barynet {

bool is_regridding(Job& job, const SampleFile& samples) {
  const std::vector<Column>& columns = samples.table->columns();
  const auto is_step = [&](Index j) { return columns[j].name != columns[j].source; };
  return samples.table->origin() != nullptr && has_map_extension(job.destination().path) &&
         std::ranges::any_of(samples.columns.targets, is_step) &&
         !has_fewer_channels(job.settings());
}

void regrid(Job& job, const SampleFile& samples, QuerySource& queries,
            const ModelOptions& options) {
  const Communicator& world = job.world();
  const auto share_of = [&](Index total) {
    const Share share = even_share(total, world.rank(), world.size());
    return Rows{share.first, share.count};
  };
  ResultFile result(job, queries, samples.columns, samples.rows, &samples, AxisMap(options));
  const std::vector<Index>& targets = samples.columns.targets;
  const auto read = [&](std::span<const Index> steps, Matrix& values) {
    std::vector<Index> columns;
    for (const Index step : steps) columns.push_back(targets[step]);
    samples.table->read_steps(columns, share_of(samples.rows), values);
  };
  SampleFile places = samples;
  places.columns.targets.clear();
  const Regridder regridder(
      world, read_samples(job, places),
      {size_of(targets), read, has_interleaved_steps(*samples.table, targets)}, options,
      job.console());
  result.begin(regridder.options(), regridder.box());

  job.console().phase("read queries");
  const QueryBatch batch = queries.read(world, share_of(queries.size()));
  MapWriter& map = *result.map();
  const Prediction summary =
      regridder.run(batch.points, result.layout().extras, [&](const Regridder::Block& block) {
        job.console().phase("write");
        map.write_steps(block.first, block.values, block.interval, block.gradients);
      });
  map.write(0, batch.points, summary);
  map.commit(record_with(job, regridder.options()));
  PredictionReport report({}, {}, {});
  report.add(batch, summary);
  report.print(job, regridder.options());
}

}  // namespace barynet
