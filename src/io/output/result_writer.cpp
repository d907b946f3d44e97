#include "barynet/io/result_writer.hpp"

#include <fmt/format.h>

#include <set>

#include "barynet/io/table.hpp"
#include "barynet/io/text.hpp"
#include "weights_writer.hpp"
#include "xdmf.hpp"

namespace barynet {
namespace {

ResultLayout checked_layout(ResultLayout layout, const Destination& destination) {
  if (has_hdf5_extension(destination.path)) {
    layout.echoed.clear();
  } else if (layout.extras.weights || layout.xdmf) {
    throw bad_input(fmt::format("--write {} needs an HDF5 result: give --output NAME.h5{}",
                                layout.xdmf ? "xdmf" : "weights",
                                layout.xdmf ? "" : ", or NAME.nc for ESMF's layout"));
  }
  if (layout.xdmf && layout.inputs.size() != 2 && layout.inputs.size() != 3) {
    throw bad_input(fmt::format("--write xdmf needs 2 or 3 inputs, not {}", layout.inputs.size()));
  }
  return layout;
}

// In the order in which `append` gives their rows.
std::vector<Field> result_fields(const ResultLayout& layout, const Destination& destination) {
  const Index d = size_of(layout.inputs);
  const Index c = size_of(layout.targets);
  std::set<std::string> taken = {"status", "bound"};
  const auto claim = [&](std::string name, std::string_view suffix) {
    while (!name.empty() && !taken.insert(lowercase(name)).second) name += suffix;
    return name;
  };
  std::vector<Field> fields;
  for (const EchoedColumn& column : layout.echoed) {
    fields.push_back({.columns = {claim(column.name, "_query")}});
  }
  if (layout.xdmf) fields.push_back({"/points", layout.inputs, {d}});
  Field values{"/values", {}, {c}};
  Field gradients{"/gradients", {}, {c, d}};
  Field interval{"/interval", {}, {c}};
  Field agreement{"/agreement", {}, {c}};
  for (const std::string& target : layout.targets) {
    values.columns.push_back(claim(target, "_predicted"));
    interval.columns.push_back(target + "_interval");
    agreement.columns.push_back(target + "_agreement");
    if (!layout.extras.gradients) continue;
    for (const std::string& input : layout.inputs) {
      gradients.columns.push_back(fmt::format("{}_gradient_{}", target, input));
    }
  }
  if (layout.label_bytes > 0) {
    fields.push_back({"/labels", values.columns, {c}, ElementType::text(layout.label_bytes)});
    if (!has_hdf5_extension(destination.path)) values.columns.clear();
  }
  fields.push_back(values);
  fields.push_back({"/status", {"status"}, {}, ElementType::byte()});
  fields.push_back({"/bound", {"bound"}});
  if (layout.extras.gradients) fields.push_back(gradients);
  if (layout.extras.interval) fields.push_back(interval);
  if (layout.label_bytes > 0) fields.push_back(agreement);
  return fields;
}

FieldRows echoed_rows(const EchoedColumn& echoed, const QueryBatch& queries) {
  if (echoed.part == EchoedColumn::Part::others) return {&queries.others, echoed.column};
  const bool input = echoed.part == EchoedColumn::Part::points;
  return {(input ? queries.points : queries.truths).view(), echoed.column};
}

}  // namespace

ResultWriter::ResultWriter(const Communicator& world, const Destination& destination,
                           ResultLayout layout)
    : world_(world),
      layout_(checked_layout(std::move(layout), destination)),
      table_(world, destination, "result", layout_.queries, result_fields(layout_, destination)) {
  if (layout_.extras.weights) {
    weights_ = std::make_unique<WeightsWriter>(world, table_, layout_.queries, layout_.samples);
  }
  if (layout_.xdmf)
    xdmf_ = std::make_unique<XdmfWriter>(world, destination, layout_, *table_.hdf5());
}

ResultWriter::~ResultWriter() = default;

void ResultWriter::append(const QueryBatch& queries, const Prediction& prediction,
                          const Labels* labels) {
  std::vector<FieldRows> batch;
  for (const EchoedColumn& echoed : layout_.echoed) batch.push_back(echoed_rows(echoed, queries));
  if (layout_.xdmf) batch.push_back({queries.points.view()});
  if (labels != nullptr) batch.push_back({&labels->texts});
  batch.push_back({prediction.values.view()});
  batch.push_back({std::span(reinterpret_cast<const std::uint8_t*>(prediction.status.data()),
                             prediction.status.size())});
  batch.push_back({MatrixView(prediction.bound, 1)});
  if (layout_.extras.gradients) batch.push_back({prediction.gradients.view()});
  if (layout_.extras.interval) batch.push_back({prediction.interval.view()});
  if (labels != nullptr) batch.push_back({labels->agreement.view()});
  const Rows rows = table_.append(size_of(prediction.status), batch, queries.first_row);
  if (weights_) weights_->append(rows, prediction.weights);
  if (xdmf_) xdmf_->append(rows, prediction);
}

void ResultWriter::add_by_target(const std::string& path, std::span<const double> numbers) {
  if (table_.hdf5() == nullptr) return;
  table_.hdf5()->write_shares(world_, path, numbers.first(world_.rank() == 0 ? numbers.size() : 0));
}

void ResultWriter::commit(const RunRecord& run) {
  weights_.reset();
  if (xdmf_) xdmf_->close_datasets();
  table_.commit(run);
  if (xdmf_) xdmf_->commit();
}

}  // namespace barynet
