#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "barynet/io/model_stores.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

std::string group_path(Index number) { return fmt::format("/network/{}/", number + 1); }

void write_group(const Communicator& world, const TargetGroup& group, const Trained& trained,
                 const std::string& path, ModelWriter& writer) {
  const auto write = [&](const char* name, MatrixView own) {
    writer.hdf5().write_shares(world, path + name, own.flat(), {own.columns()});
  };
  writer.write(path + "targets", group.targets);
  writer.write(path + "loss_history", group.loss_history);
  write("channels", group.samples.points);
  write("values", group.samples.values);
  write("coefficients", channel_coefficients(world, group, trained));
  if (group.fitted) return;
  if (const Matrix& nodes = group.empty_nodes; world.any(nodes.rows() > 0))
    write("empty_nodes", {nodes.data(), nodes.rows(), trained.box.dimension()});
  if (group.samples.weights.columns() > 0) {
    writer.hdf5().write_shares(world, path + "sample_weights", group.samples.weights.flat());
  }
  if (group.samples.groups.columns() > 0) {
    writer.hdf5().write_shares(world, path + "groups", group.samples.groups.flat());
  }
  if (const Matrix trials = calibration_of(world, trained, group); trials.rows() > 0)
    writer.write(path + "calibration", std::vector(trials.flat().begin(), trials.flat().end()),
                 trials.columns());
  writer.hdf5().write_shares<Index>(world, path + "sample_rows", group.rows.all());
}

/// A hand-built model may leave it to the rows' numbers.
Index count_rows(const Communicator& world, const Trained& trained) {
  if (trained.rows > 0) return trained.rows;
  Index rows = 0;
  for (const TargetGroup& group : trained.groups) {
    for (const Index row : group.rows.all()) rows = std::max(rows, row + 1);
  }
  return world.max(rows);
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
    StoredNetwork stored{{}, read_options()};
    Trained& trained = stored.trained;
    trained.options = stored.options;
    trained.rows = samples[0];
    trained.options.scale = {Scale::Rule::given, scales};
    trained.box = {{box.begin(), box.begin() + inputs_}, {box.begin() + inputs_, box.end()}};
    trained.targets = targets_;
    std::vector<Index> covered;
    while (size_of(covered) < targets_) {
      trained.groups.push_back(read_group(group_path(size_of(trained.groups)), trained.rows));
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
  [[nodiscard]] ModelOptions read_options() const {
    ModelOptions options;
    options.columns = {file_.columns().input_names, file_.columns().target_names,
                       static_cast<bool>(file_.hdf5().dataset("/network/is_grid"))};
    std::vector<std::string> unknown = file_.hdf5().attribute_names("/network");
    for (const auto& option : model_option_table()) {
      if (option.kept == Kept::never) continue;
      std::erase(unknown, option.name);
      const auto texts = file_.hdf5().text_attribute("/network", option.name);
      const auto text = texts.size() == 1 ? texts[0] : option.if_absent;
      if (!text) throw file_.damaged("/network names no " + option.name);
      try {
        if (!text->empty()) option.read(*text, options);
      } catch (const Error& error) {
        throw file_.damaged(fmt::format("as its {}, {}", option.name, error.what()));
      }
    }
    // Format 1 has no checksum, so users could add attributes of their own.
    if (unknown.empty() || file_.format() == 1) return options;
    throw bad_input(fmt::format("the model has the option {}: use a newer barynet", unknown[0]));
  }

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
    const Index c = size_of(group.targets);
    group.samples = {matrix("channels", inputs_),
                     Matrix(read_share<double>(path + "values", rows, c), c)};
    if (std::ranges::any_of(group.samples.values.flat(), [&](double x) {
          return std::isinf(x) || (std::isnan(x) && !group.loss_history.empty());
        })) {
      throw file_.damaged(path + "values holds a number that is not finite");
    }
    const Share own = even_share(rows, world_.rank(), world_.size());
    group.rows = {own.first, own.count, {}};
    group.fitted = !group.loss_history.empty();
    if (group.fitted) return group;
    if (const auto nodes = file_.hdf5().dataset(path + "empty_nodes")) {
      const std::string name = path + "empty_nodes";
      group.empty_nodes =
          Matrix(finite(read_share<double>(name, nodes->rows(), inputs_), name), inputs_);
    }
    if (file_.hdf5().dataset(path + "sample_weights")) {
      group.samples.weights = matrix("sample_weights", 1);
    }
    if (file_.hdf5().dataset(path + "groups")) {
      group.samples.groups = Matrix(read_share<double>(path + "groups", rows, 1), 1);
    }
    if (const auto trials = file_.hdf5().dataset(path + "calibration")) {
      const auto numbers =
          finite(file_.read<double>(path + "calibration", trials->width()), path + "calibration");
      group.calibration = Matrix(MatrixView(numbers, trials->width()));
    }
    group.rows.listed = read_share<Index>(path + "sample_rows", rows, 1);
    if (std::ranges::any_of(group.rows.listed,
                            [&](Index row) { return row < 0 || row >= samples; }) ||
        std::ranges::any_of(group.samples.weights.flat(), [](double x) { return x <= 0; })) {
      throw file_.damaged(path + " has a sample's row or weight out of range");
    }
    if (rows == samples &&
        std::ranges::equal(group.rows.listed, std::views::iota(own.first, own.first + own.count))) {
      group.rows.listed = {};
    }
    return group;
  }

  const Communicator& world_;
  const ModelFile& file_;
  Index inputs_;
  Index targets_;
};

}  // namespace

void write_network(ModelWriter& writer, const Trained& trained, const ModelOptions& asked) {
  const Communicator& world = writer.world();
  std::vector<double> box = trained.box.lower;
  box.insert(box.end(), trained.box.upper.begin(), trained.box.upper.end());
  writer.write("/network/box", box, trained.box.dimension());
  writer.write("/network/scales", trained.options.scale.multipliers);
  writer.write("/network/samples", std::vector{count_rows(world, trained)});
  if (trained.options.columns.is_grid) writer.write("/network/is_grid", std::vector{Index{1}});

  for (const auto& option : model_option_table()) {
    if (option.kept == Kept::never) continue;
    writer.output().annotate("/network", option.name, option.write(asked));
  }
  for (Index number = 0; number < size_of(trained.groups); ++number) {
    write_group(world, trained.groups[number], trained, group_path(number), writer);
  }
}

StoredNetwork read_network(const Communicator& world, const ModelFile& file) {
  StoredNetwork stored;
  world.together([&] { stored = NetworkReader(world, file).read(); });
  return stored;
}

void StoredNetwork::change(const NamedOption<ModelOptions>& option, std::string_view text) {
  ModelOptions changed = options;
  option.read(text, changed);
  if (option.write(changed) == option.write(options)) return;
  // A fit sees the outside rule only where it extrapolates.
  const auto extrapolates = [](const ModelOptions& each) {
    return each.outside == Outside::extrapolate;
  };
  const bool unseen =
      changed.outside != options.outside && !extrapolates(changed) && !extrapolates(options);
  const bool fitted = std::ranges::any_of(trained.groups, &TargetGroup::fitted);
  if (option.kept == Kept::fixed || (option.kept == Kept::fixed_if_fitted && fitted && !unseen)) {
    throw bad_input(fmt::format("the model was trained with {}: leave this out, or train again",
                                option.write(options)));
  }
  options = std::move(changed);
  option.read(text, trained.options);
  // A calibration holds only for the options that it was made with.
  for (TargetGroup& group : trained.groups) group.calibration = {};
}

}  // namespace barynet
