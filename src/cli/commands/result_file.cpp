#include "result_file.hpp"

#include "options/option_values.hpp"

namespace barynet {

ResultFile::ResultFile(Job& job, QuerySource& queries, const SampleColumns& columns, Index rows,
                       const SampleFile* samples, const AxisMap& map)
    : job_(job), queries_(queries), layout_{requested_outputs(job.settings()), {}} {
  const Settings& settings = job.settings();
  ResultLayout& result = layout_.result;
  map.check_extras(result.extras);
  queries.set_axes(map);
  result.samples = rows;
  result.inputs = columns.input_names;
  result.targets = columns.target_names;
  result.echoed = queries.echoed();
  layout_.samples = samples != nullptr ? samples->table.get() : nullptr;
  layout_.sample_columns = columns;
  const Destination destination = job.destination();
  if (has_map_extension(destination.path)) {
    map_.emplace(job.world(), destination, result,
                 settings.has(option::crs) ? settings.text(option::crs) : "");
    return;
  }
  if (settings.has(option::crs)) job.console().note("unused, as the output is no map: --crs");
  // The number of cells waits for the samples' box, so until then a trial stands for the table.
  const bool waits = settings.has(option::cell) && queries.needs_bounds();
  if (!waits || destination.path != "-") open_table();
  if (waits) table_.reset();
}

void ResultFile::open_table() {
  layout_.result.queries = queries_.size();
  layout_.result.grid = queries_.counts();
  table_.emplace(job_.world(), job_.destination(), layout_.result);
}

void ResultFile::begin(ModelOptions settled, const Box& box) {
  settled.columns.inputs = layout_.result.inputs;
  layout_.plane = MapPlane::of(settled);
  if (queries_.needs_bounds()) queries_.cover(box, layout_.plane);
  if (map_) {
    layout_.result.queries = queries_.size();
    map_->require_space(layout_.result);
    queries_.lay_out(layout_);
    map_->begin(layout_);
  } else if (!table_) {
    open_table();
  }
}

void ResultFile::append(Rows rows, const QueryBatch& queries, const Prediction& prediction) {
  if (table_) table_->append(queries, prediction);
  if (map_) map_->write(job_.world().min(rows.first), queries.points, prediction);
}

void ResultFile::commit(const RunRecord& run) {
  if (table_) table_->commit(run);
  if (map_) map_->commit(run);
}

}  // namespace barynet
