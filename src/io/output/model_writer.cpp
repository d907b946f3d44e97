#include "barynet/io/model_file.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

Output model_output(const Communicator& world, const Destination& destination) {
  if (!has_hdf5_extension(destination.path)) {
    throw bad_input("a model is an HDF5 file: give it a name such as NAME.h5");
  }
  return {world, destination, "model", Protection::full};
}

}  // namespace

ModelWriter::ModelWriter(const Communicator& world, const Destination& destination, Method method)
    : world_(world), output_(model_output(world, destination)), file_(output_.create_hdf5()) {
  output_.annotate("/", "method", methods().name_of(method));
}

void ModelWriter::write_columns(const Table& samples, const SampleColumns& chosen,
                                const ColumnRequest& request) {
  std::vector<std::string> names;
  std::vector<Index> traits;
  for (const Column& column : samples.columns()) {
    names.push_back(column.name);
    traits.insert(traits.end(), {static_cast<Index>(column.kind), static_cast<Index>(column.role)});
  }
  write_texts("/columns/names", names);
  write("/columns/traits", traits, 2);
  write("/columns/naming", std::vector{static_cast<Index>(samples.naming())});
  if (samples.has_decimal_commas()) write("/columns/decimal_commas", std::vector{Index{1}});
  write("/columns/inputs", chosen.inputs);
  write("/columns/targets", chosen.targets);
  write_texts("/columns/input_names", chosen.input_names);
  write_texts("/columns/target_names", chosen.target_names);
  write_texts("/columns/requested_inputs", request.inputs);
  write_texts("/columns/requested_targets", request.targets);
}

void ModelWriter::write_texts(const std::string& path, std::span<const std::string> texts) {
  write(path, zero_terminated(texts));
}

void ModelWriter::commit(RunRecord run) {
  run.attributes["format_version"] = model_format_version;
  output_.close(*file_);
  output_.commit(run);
}

}  // namespace barynet
