#include "simplex_store.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/io/text.hpp"
#include "option_values.hpp"

namespace barynet {
namespace {

std::string group_path(Index number) { return fmt::format("/network/{}/", number + 1); }

void write_group(const Communicator& world, const TargetGroup& group, const ModelOptions& options,
                 const std::string& path, ModelWriter& writer) {
  const auto write = [&](const char* name, MatrixView own) {
    writer.hdf5().write_shares(world, path + name, own.flat(), {own.columns()});
  };
  writer.write(path + "targets", group.targets);
  writer.write(path + "loss_history", group.loss_history);
  write("channels", group.samples.points);
  write("values", group.samples.values);
  write("coefficients", channel_coefficients(world, group, options));
  if (group.fitted) return;
  if (group.samples.weights.columns() > 0) {
    writer.hdf5().write_shares(world, path + "sample_weights", group.samples.weights.flat());
  }
  if (group.samples.groups.columns() > 0) {
    writer.hdf5().write_shares(world, path + "groups", group.samples.groups.flat());
  }
  writer.hdf5().write_shares<Index>(world, path + "sample_rows", group.rows.all());
}

/// Reads what is the same on all ranks, and this rank's share of the rest. It does not communicate.
class NetworkReader {
 public:
  NetworkReader(const Communicator& world, const ModelFile& file)
      : world_(world),
        file_(file),
        inputs_(size_of(file.columns().inputs)),
        targets_(size_of(file.columns().targets)) {}

  [[nodiscard]] StoredNetwork read() const {
    const auto box = finite(file_.read<double>("/network/box", inputs_), "/network/box");
    const auto scales = finite(file_.read<double>("/network/scales"), "/network/scales");
    const auto samples = file_.read<Index>("/network/samples");
    if (size_of(box) != 2 * inputs_ || size_of(scales) != inputs_ || samples.size() != 1 ||
        std::ranges::min(scales) <= 0) {
      throw file_.damaged("/network does not fit its inputs");
    }
    StoredNetwork stored{{}, samples[0]};
    Trained& trained = stored.trained;
    trained.options.scale = {Scale::Rule::given, scales};
    trained.box = {{box.begin(), box.begin() + inputs_}, {box.begin() + inputs_, box.end()}};
    trained.targets = targets_;
    std::vector<Index> covered;
    while (size_of(covered) < targets_) {
      trained.groups.push_back(read_group(group_path(size_of(trained.groups)), stored.samples));
      std::ranges::copy(trained.groups.back().targets, std::back_inserter(covered));
    }
    std::ranges::sort(covered);
    for (Index k = 0; k < size_of(covered); ++k) {
      if (covered[k] != k || k >= targets_)
        throw file_.damaged("its groups do not hold each target once");
    }
    return stored;
  }

 private:
  template <class Numbers>
  [[nodiscard]] Numbers finite(Numbers numbers, const std::string& path) const {
    if (std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); })) return numbers;
    throw file_.damaged(path + " holds a number that is not finite");
  }

  template <class T>
  [[nodiscard]] Buffer<T> read_share(const std::string& path, Index rows, Index width) const {
    const Hdf5Dataset dataset = file_.dataset(path, width);
    if (dataset.rows() != rows) throw file_.damaged(path + " needs a row for each channel");
    const Share own = even_share(rows, world_.rank(), world_.size());
    Buffer<T> elements(own.count * width);
    dataset.read({own.first, own.count}, element_type_of<T>, elements.data());
    return elements;
  }

  [[nodiscard]] TargetGroup read_group(const std::string& path, Index samples) const {
    TargetGroup group;
    group.targets = file_.read<Index>(path + "targets");
    group.loss_history = file_.read<double>(path + "loss_history");
    const Index rows = file_.dataset(path + "channels", inputs_).rows();
    if (rows == 0 || group.targets.empty()) throw file_.damaged(path + " is empty");
    const auto matrix = [&](const char* name, Index width) {
      return Matrix(finite(read_share<double>(path + name, rows, width), path + name), width);
    };
    group.samples = {matrix("channels", inputs_), matrix("values", size_of(group.targets))};
    const Share own = even_share(rows, world_.rank(), world_.size());
    group.rows = {own.first, own.count, {}};
    group.fitted = !group.loss_history.empty();
    if (group.fitted) return group;
    if (file_.hdf5().dataset(path + "sample_weights")) {
      group.samples.weights = matrix("sample_weights", 1);
    }
    if (file_.hdf5().dataset(path + "groups")) {
      group.samples.groups = Matrix(read_share<double>(path + "groups", rows, 1), 1);
    }
    if (rows != samples) group.rows.listed = read_share<Index>(path + "sample_rows", rows, 1);
    if (std::ranges::any_of(group.rows.listed,
                            [&](Index row) { return row < 0 || row >= samples; }) ||
        std::ranges::any_of(group.samples.weights.flat(), [](double x) { return x <= 0; })) {
      throw file_.damaged(path + " has a sample's row or weight out of range");
    }
    return group;
  }

  const Communicator& world_;
  const ModelFile& file_;
  Index inputs_;
  Index targets_;
};

StoredNetwork read_stored(const Communicator& world, const ModelFile& file) {
  StoredNetwork stored;
  world.together([&] { stored = NetworkReader(world, file).read(); });
  return stored;
}

std::string stored_option(const ModelFile& file, const Option& option) {
  const auto texts = file.hdf5().text_attribute("/network", std::string(option.name));
  if (texts.size() != 1) throw file.damaged(fmt::format("/network names no {}", option.name));
  return texts[0];
}

/// Whether the channels' values depend on an option that changes from `stored` to `given`.
bool needs_training(const Option& option, bool fitted, std::string_view stored,
                    std::string_view given) {
  if (option.name == option::scale.name) return true;
  if (option.name == option::outside.name)
    return fitted && (stored == "extrapolate" || given == "extrapolate");
  return fitted && option.name != option::time.name && option.name != option::layers.name;
}

}  // namespace

void write_network(Job& job, const Trained& trained, Index samples, ModelWriter& writer) {
  std::vector<double> box = trained.box.lower;
  box.insert(box.end(), trained.box.upper.begin(), trained.box.upper.end());
  writer.write("/network/box", box, trained.box.dimension());
  writer.write("/network/scales", trained.options.scale.multipliers);
  writer.write("/network/samples", std::vector{samples});
  for (const Option& option : option::model_group) {
    writer.output().annotate("/network", std::string(option.name),
                             lowercase(job.settings().text(option)));
  }
  for (Index number = 0; number < size_of(trained.groups); ++number) {
    write_group(job.world(), trained.groups[number], trained.options, group_path(number), writer);
  }
}

StoredNetwork read_network(Job& job, const ModelFile& file) {
  StoredNetwork stored = read_stored(job.world(), file);
  const bool fitted = std::ranges::any_of(stored.trained.groups, &TargetGroup::fitted);
  Settings& settings = job.settings();
  for (const Option& option : option::model_group) {
    const std::string text = stored_option(file, option);
    const std::string given = lowercase(settings.text(option));
    if (!settings.given(option)) {
      settings.resolve(option, text);
    } else if (given != text && needs_training(option, fitted, text, given)) {
      throw settings.fault(
          option,
          fmt::format("the model was trained with {}: leave this out, or train again", text));
    }
  }
  ModelOptions options = model_options(settings);
  options.scale = std::move(stored.trained.options.scale);
  stored.trained.options = std::move(options);
  return stored;
}

std::string describe_network(const Communicator& world, const ModelFile& file) {
  const StoredNetwork stored = read_stored(world, file);
  std::vector<std::string> options;
  for (const Option& option : option::model_group) {
    options.push_back(fmt::format("{} {}", option.name, stored_option(file, option)));
  }
  std::vector<std::string> scales;
  for (const double scale : stored.trained.options.scale.multipliers)
    scales.push_back(fmt::format("{:.6g}", scale));
  std::string text = fmt::format("{}\n{} samples; multipliers of the inputs: {}\n",
                                 fmt::join(options, "; "), stored.samples, listed(scales));
  for (const TargetGroup& group : stored.trained.groups) {
    std::vector<std::string> names;
    for (const Index target : group.targets) names.push_back(file.columns().target_names[target]);
    const std::vector<double>& losses = group.loss_history;
    text += fmt::format(
        "{}: {} channels, {}\n", listed(names), world.sum(group.samples.points.rows()),
        group.fitted ? fmt::format("trained in {} iterations from a loss of {:.6g} to {:.6g}",
                                   losses.size() - 1, losses.front(), losses.back())
                     : "one for each sample");
  }
  return text;
}

}  // namespace barynet
