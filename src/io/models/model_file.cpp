#include "barynet/io/model_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "barynet/io/checksum.hpp"
#include "barynet/io/limits.hpp"
#include "barynet/io/text.hpp"
#include "posix_file.hpp"
#include "saved_columns.hpp"

namespace barynet {
namespace {

Error not_a_model(const std::string& path) {
  return bad_input(path + " is not a barynet model: make one with barynet train");
}

Hdf5File open_model_file(const std::string& path) {
  const InputFile readable(path);
  if (!Hdf5File::has_signature(path)) throw not_a_model(path);
  return Hdf5File::open(path);
}

}  // namespace

std::unique_ptr<ModelFile> ModelFile::open(const Communicator& world, const std::string& path) {
  const bool verified = verify_checksum(world, path) == "model";
  std::unique_ptr<ModelFile> file;
  world.together([&] { file.reset(new ModelFile(path, verified)); });
  return file;
}

ModelFile::ModelFile(std::string path, bool verified)
    : path_(std::move(path)), file_(open_model_file(path_)) {
  if (output_kind(file_) != "model") throw not_a_model(path_);
  format_ = file_.integer_attribute("/run", "format_version")[0];
  if (format_ > model_format_version) {
    throw bad_input(
        fmt::format("{} has model format {}, and this barynet reads up to {}: use a newer barynet",
                    path_, format_, model_format_version));
  }
  if (format_ > 1 && !verified) throw damaged("it has lost its checksum");
  const std::vector<std::string> method = file_.text_attribute("/", "method");
  if (method.size() != 1) throw damaged("it names no method");
  if (std::ranges::count(methods().names(), method[0]) == 0) {
    throw bad_input(fmt::format("{} is a model of the method {}: use a newer barynet", path_,
                                in_quotes(method[0])));
  }
  method_ = methods().read(method[0]);
  read_columns();
}

Error ModelFile::damaged(const std::string& problem) const {
  return bad_input(fmt::format("the model {} is damaged: {}", path_, problem));
}

void ModelFile::read_columns() {
  const std::vector<std::string> names = read_texts("/columns/names");
  const auto traits = read<Index>("/columns/traits", 2);
  const auto naming = read<Index>("/columns/naming");
  columns_.inputs = read<Index>("/columns/inputs");
  columns_.targets = read<Index>("/columns/targets");
  columns_.input_names = read_texts("/columns/input_names");
  columns_.target_names = read_texts("/columns/target_names");
  request_.inputs = read_texts("/columns/requested_inputs");
  request_.targets = read_texts("/columns/requested_targets");

  const auto sound = [&](const std::vector<Index>& list, const std::vector<std::string>& labels) {
    return !list.empty() && list.size() == labels.size() &&
           std::ranges::all_of(list, [&](Index j) { return j >= 0 && j < size_of(names); });
  };
  if (traits.size() != 2 * names.size() || naming.size() != 1 ||
      !sound(columns_.inputs, columns_.input_names) ||
      !sound(columns_.targets, columns_.target_names)) {
    throw damaged("the lists in /columns do not agree");
  }
  std::vector<Column> columns;
  for (std::size_t j = 0; j < names.size(); ++j) {
    columns.push_back({names[j], static_cast<Column::Kind>(traits[2 * j]),
                       static_cast<Column::Role>(traits[2 * j + 1])});
  }
  samples_ =
      std::make_unique<SavedColumns>(path_, static_cast<Naming>(naming[0]),
                                     file_.dataset("/columns/decimal_commas").has_value(), columns);
}

ReadingHints ModelFile::query_hints() const {
  return hints_for_queries(*samples_, size_of(columns_.inputs));
}

QueryColumns ModelFile::match(Table& queries, ColumnRequest request) const {
  if (request.inputs.empty()) request.inputs = request_.inputs;
  if (request.targets.empty()) request.targets = request_.targets;
  return match_columns(*samples_, columns_, queries, request);
}

std::vector<std::string> ModelFile::read_texts(const std::string& path) const {
  return split_at_zeros(read<char>(path));
}

Hdf5Dataset ModelFile::dataset(const std::string& path, Index width) const {
  std::optional<Hdf5Dataset> found = file_.dataset(path);
  if (!found) throw damaged(path + " is missing");
  if (!found->is_numeric() || found->shape().empty() || found->width() != width ||
      found->rows() > max_rows) {
    throw damaged(fmt::format("{} has the wrong type or shape ({})", path, found->shape_text()));
  }
  return std::move(*found);
}

}  // namespace barynet
