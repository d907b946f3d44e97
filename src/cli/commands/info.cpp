// All but the deck is printed as comments, so that the whole can be given to --config.

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "barynet/io/checksum.hpp"
#include "barynet/io/model_stores.hpp"
#include "barynet/io/table.hpp"
#include "barynet/io/text.hpp"
#include "commands/inputs/input_files.hpp"
#include "method.hpp"
#include "options/deck.hpp"
#include "runtime/batches.hpp"
#include "sweep_file.hpp"

namespace barynet {
namespace {

constexpr Option described_file{"file", "FILE", "the file; its name alone will do", "",
                                Option::Kind::input};
constexpr Index most_described_columns = 40;

std::string comment_line(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' '; }, ' ');
  return "# " + printable(text) + "\n";
}

std::string comment_lines(const std::string& text) {
  std::istringstream lines(text);
  std::string comments;
  for (std::string line; std::getline(lines, line);) comments += comment_line(line);
  return comments;
}

struct ColumnRanges {
  Index rows = 0;
  std::vector<double> least;
  std::vector<double> most;
  std::vector<Index> absent;
};

ColumnRanges measure_columns(Job& job, const Table& table, const std::vector<Index>& columns) {
  const Index width = size_of(columns);
  ColumnRanges ranges{table.count_rows(columns), std::vector(width, infinity),
                      std::vector(width, -infinity), std::vector<Index>(width)};
  for_each_batch(job, "info", ranges.rows, (Index{1} << 18) / (width + 1), [&](Rows rows) {
    Matrix block;
    job.world().together([&] { block = numbers_or_nan(table, columns, rows); });
    for (Index i = 0; i < block.rows(); ++i) {
      for (Index k = 0; k < width; ++k) {
        ranges.least[k] = std::min(ranges.least[k], block(i, k));
        ranges.most[k] = std::max(ranges.most[k], block(i, k));
        ranges.absent[k] += std::isnan(block(i, k)) ? 1 : 0;
      }
    }
  });
  job.world().min_each(ranges.least);
  job.world().max_each(ranges.most);
  job.world().sum_each(ranges.absent);
  return ranges;
}

std::string describe_columns(Job& job, const Table& table, const std::vector<Index>& columns) {
  const auto shown = std::span(columns).first(std::min(size_of(columns), most_described_columns));
  std::vector<Index> numeric;
  std::ranges::copy_if(shown, std::back_inserter(numeric),
                       [&](Index j) { return table.columns()[j].kind == Column::Kind::number; });
  const ColumnRanges ranges = measure_columns(job, table, numeric);
  std::string text = comment_line(fmt::format("{} rows, {} columns", ranges.rows, columns.size()));
  for (std::size_t k = 0; const Index j : shown) {
    const Column::Kind kind = table.columns()[j].kind;
    std::string about = kind == Column::Kind::text    ? "text"
                        : kind == Column::Kind::time  ? "dates or times"
                        : kind == Column::Kind::index ? "row labels"
                                                      : "empty";
    if (kind == Column::Kind::number) {
      if (ranges.absent[k] < ranges.rows) {
        about = fmt::format("{:.9g} to {:.9g}", ranges.least[k], ranges.most[k]);
      }
      if (ranges.absent[k] > 0)
        about += fmt::format(", {} missing or not numbers", ranges.absent[k]);
      ++k;
    }
    text += comment_line(fmt::format("  {:<16} {}", table.label(j), about));
  }
  if (shown.size() < columns.size()) text += comment_line("  ...");
  return text;
}

// Other datasets may differ in length, so of an HDF5 file only the standard ones are measured.
std::vector<Index> described_columns(Table& table, const std::string& kind) {
  std::vector<Index> columns;
  if (table.is_text()) {
    for (Index j = 0; j < size_of(table.columns()); ++j) columns.push_back(j);
  } else if (kind == "result" || table.naming() == Naming::automatic) {
    std::vector<std::string> datasets = {"./points", "./values"};
    if (kind == "result") datasets.insert(datasets.end(), {"./status", "./bound"});
    for (const std::string& dataset : datasets) {
      std::ranges::copy(table.find(dataset), std::back_inserter(columns));
    }
  }
  return columns;
}

std::string describe_netcdf(const Table& table) {
  std::string text = comment_line(table.name() + ": netCDF");
  for (const std::string& line : table.catalogue()) text += comment_line("  " + line);
  return text;
}

std::string describe_run(const Hdf5File& file) {
  const auto text = [&](const std::string& name) {
    const std::vector<std::string> found = file.text_attribute("/run", name);
    return found.empty() ? "" : found[0];
  };
  const std::string command = text("command_line");
  return comment_line(fmt::format("made by barynet {}, ranks: {}", text("version"),
                                  fmt::join(file.integer_attribute("/run", "ranks"), ""))) +
         comment_line("  " + (command.empty() ? "as a library" : command)) + text("deck");
}

std::string describe_network(const Communicator& world, const ModelFile& file) {
  const StoredNetwork stored = read_network(world, file);
  std::vector<std::string> options;
  for (const auto& option : model_option_table()) {
    const std::string value = option.kept == Kept::never ? "" : option.write(stored.options);
    if (!value.empty()) options.push_back(fmt::format("{} {}", option.name, value));
  }
  std::vector<std::string> scales;
  for (const double scale : stored.trained.options.scale.multipliers)
    scales.push_back(fmt::format("{:.6g}", scale));
  std::string text = fmt::format("{}\n{} samples; multipliers of the inputs: {}\n",
                                 fmt::join(options, "; "), stored.trained.rows, listed(scales));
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

std::string describe_sigma_pi(const Communicator& world, const ModelFile& file) {
  std::string text;
  for (const sigma_pi::Model& model : sigma_pi::read_models(world, file)) {
    text += summary(model) + "\n";
    const bool committee = model.layout == sigma_pi::Layout::committee;
    if (committee) text += "its first member follows; --network neuron makes the model to read\n";
    text +=
        describe(model, committee ? model.network.voters[0] + 1 : size_of(model.network.neurons));
  }
  return text;
}

std::string describe_saved_model(Job& job, const std::string& path) {
  const auto file = ModelFile::open(job.world(), path);
  const SampleColumns& columns = file->columns();
  return comment_line(fmt::format("method {}; inputs {}; targets {}",
                                  methods().name_of(file->method()), listed(columns.input_names),
                                  listed(columns.target_names))) +
         comment_lines(file->method() == Method::sigma_pi ? describe_sigma_pi(job.world(), *file)
                                                          : describe_network(job.world(), *file));
}

constexpr std::string_view tuned_deck_mark = "# A barynet deck, digest";

bool starts_as_tuned_deck(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string head(tuned_deck_mark.size(), '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), size_of(head));
  return head == tuned_deck_mark;
}

/// The file's text if `tune` wrote it, edited or not; or else nothing.
std::string read_tuned_deck(const Communicator& world, const std::string& path) {
  std::string text;
  world.together([&] {
    if (world.rank() == 0 && starts_as_tuned_deck(path)) text = read_deck_file(path);
  });
  world.broadcast(text);
  return text;
}

void run_info(Job& job) {
  const std::string& name = job.settings().text(described_file);
  if (const std::string deck = read_tuned_deck(job.world(), name); !deck.empty()) {
    return print_once(job.world(), comment_line(name + ": barynet deck") + deck);
  }
  verify_checksum(job.world(), Location::parse(name).file);
  const std::unique_ptr<Table> table = TableFile(job.world(), name, reading_options(job.settings()))
                                           .open(job.world(), job.console());
  if (table->naming() == Naming::variables) return print_once(job.world(), describe_netcdf(*table));
  std::string kind;
  std::string run;
  job.world().together([&] {
    if (!table->is_hdf5()) return;
    const Hdf5File file = Hdf5File::open(Location::parse(name).file);
    kind = output_kind(file);
    if (!kind.empty()) run = describe_run(file);
  });

  const std::string format = table->is_hdf5() ? "HDF5" : "delimited text";
  std::string text =
      comment_line(name + ": " + (kind.empty() ? format : fmt::format("barynet {}", kind)));
  if (kind == "model") {
    return print_once(job.world(),
                      text + describe_saved_model(job, Location::parse(name).file) + run);
  }
  if (kind == "sweep") {
    const auto cases = read_sweep(job.world(), Location::parse(name).file);
    if (cases) text += comment_lines(SweepTable(*cases).text());
    return print_once(job.world(), text + run);
  }
  if (table->is_hdf5()) text += comment_line("it has " + table->contents());
  const std::vector<Index> columns = described_columns(*table, kind);
  if (!columns.empty()) text += describe_columns(job, *table, columns);
  print_once(job.world(), text + run);
}

}  // namespace

Command info_command() {
  return {"info",
          "describes a file, and prints the deck that made it",
          "barynet info result.h5",
          options_of(std::array{described_file, option::missing}, option::text_group),
          run_info,
          described_file.name};
}

}  // namespace barynet
