#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "barynet/io/text.hpp"
#include "sweep_file.hpp"
#include "sweep_plan.hpp"

namespace barynet {
namespace {

constexpr Option merge_option{"merge", "FILES", "take finished cases from these files or folders",
                              "", Option::Kind::inputs};

std::vector<std::string> files_in(const Communicator& world, const std::string& folder) {
  std::vector<std::string> files;
  world.together([&] {
    if (world.rank() != 0 || !std::filesystem::is_directory(folder)) return;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      files.push_back(entry.path());
    }
  });
  std::vector<char> bytes = zero_terminated(files);
  world.broadcast(bytes);
  return split_at_zeros(bytes);
}

struct Merged {
  std::vector<SweepCase> cases;
  std::vector<SweepPiece> pieces;
};

Merged read_merged(Job& job) {
  Merged merged;
  for (const std::string& name : job.settings().list(merge_option)) {
    std::vector<std::string> files = files_in(job.world(), name);
    if (files.empty()) files.push_back(name);
    const std::size_t before = merged.pieces.size();
    for (const std::string& file : files) {
      const auto cases = read_sweep(job.world(), file);
      if (!cases) continue;
      merged.cases.insert(merged.cases.end(), cases->begin(), cases->end());
      merged.pieces.push_back(read_piece(job.world(), file));
    }
    if (merged.pieces.size() == before) {
      throw job.settings().fault(merge_option, "there is no sweep in " + name);
    }
  }
  return merged;
}

/// Such as "2/4 is missing", for each piece that is absent or unfinished.
std::vector<std::string> gaps_among(std::span<const SweepPiece> pieces) {
  // By the number of pieces, then the piece: the fewest cases that any copy of it lacks.
  std::map<Index, std::map<Index, Index>> lacking;
  for (const auto& [number, count, left] : pieces) {
    Index& least = lacking[count].try_emplace(number, left).first->second;
    least = std::min(least, left);
  }
  std::vector<std::string> gaps;
  for (const auto& [count, found] : lacking) {
    for (Index number = 1; number <= std::min(count, most_sweep_cases); ++number) {
      const auto piece = found.find(number);
      if (piece == found.end()) {
        gaps.push_back(fmt::format("piece {}/{} is missing", number, count));
      } else if (piece->second > 0) {
        gaps.push_back(
            fmt::format("piece {}/{} lacks {}", number, count, counted(piece->second, "case")));
      }
    }
  }
  return gaps;
}

/// The cases that the output holds already. Another study's are not given up without leave.
std::vector<SweepCase> earlier_cases(Job& job, Index study) {
  const Destination output = job.destination();
  const auto cases = output.path == "-" ? std::nullopt : read_sweep(job.world(), output.path);
  if (!cases) return {};
  const auto is_other = [&](const SweepCase& row) { return row.study != study; };
  if (!output.overwrite && std::ranges::any_of(*cases, is_other)) {
    throw bad_input(output.path +
                    " holds a sweep of another function, options or version: choose another "
                    "output, or add --overwrite");
  }
  return *cases;
}

void publish_sweep(Job& job, const SweepTable& table) {
  write_sweep(job, table);
  job.print_report(table.text());
}

void join_pieces(Job& job) {
  check_sweep_output(job);
  const Merged merged = read_merged(job);
  const SweepTable table(merged.cases);
  if (!table.cases().empty() && table.cases().front().study != table.cases().back().study) {
    throw job.settings().fault(merge_option,
                               "these are pieces of different sweeps: give one sweep's options "
                               "too, and only its cases are taken");
  }
  earlier_cases(job, table.cases().empty() ? 0 : table.cases().front().study);
  publish_sweep(job, table);
  if (const std::vector<std::string> gaps = gaps_among(merged.pieces); !gaps.empty()) {
    job.console().note(fmt::format(
        "warning: the sweep is incomplete: {}; give its options too, and the rest is computed",
        fmt::join(gaps, ", ")));
  }
}

/// Moves each of the plan's cases that is `known` out of the plan.
std::vector<SweepCase> take_finished(SweepPlan& plan, const std::vector<SweepCase>& known) {
  std::vector<SweepCase> finished;
  for (CaseGroup& group : plan.groups) {
    std::erase_if(group.cases, [&](const SweepCase& wanted) {
      const auto found = std::ranges::find_if(
          known, [&](const SweepCase& had) { return had.is_same_case(wanted); });
      if (found != known.end()) finished.push_back(*found);
      return found != known.end();
    });
  }
  std::erase_if(plan.groups, [](const CaseGroup& group) { return group.cases.empty(); });
  return finished;
}

void run_sweep(Job& job) {
  Settings& settings = job.settings();
  if (settings.has(merge_option) && !settings.has(option::function)) return join_pieces(job);
  SweepPlan plan = plan_sweep(settings);
  check_sweep_output(job);
  const std::vector<SweepCase> earlier = earlier_cases(job, plan.digest);
  std::vector<SweepCase> known = read_merged(job).cases;
  known.insert(known.end(), earlier.begin(), earlier.end());
  std::vector<SweepCase> finished = take_finished(plan, known);
  if (!finished.empty()) {
    job.console().note(fmt::format("skipping {} finished cases", finished.size()));
  }

  const auto measure = plan.at_centre ? measure_at_centre : measure_norms;
  Index left = 0;
  for (const CaseGroup& group : plan.groups) left += size_of(group.cases);
  for (Index done = 0; CaseGroup & group : plan.groups) {
    measure(job.world(), plan.study, group.samples, group.cases, job.console());
    finished.insert(finished.end(), group.cases.begin(), group.cases.end());
    job.console().batch_progress("sweep", ++done, size_of(plan.groups));
    left -= size_of(group.cases);
    // A job that is killed then loses one group at most.
    if (job.destination().path != "-" && left > 0) write_sweep(job, SweepTable(finished), left);
  }
  publish_sweep(job, SweepTable(finished));
}

}  // namespace

Command sweep_command() {
  std::vector<Option> of_model = option::model_group();
  // A study is of the papers' network, even on a lattice.
  std::ranges::find(of_model, option::basis.name, &Option::name)->fallback = "delaunay";
  return {
      "sweep",
      "the error against h and N",
      "barynet sweep --function franke --spacing 0.1,0.05,0.025 --output sweep.h5",
      options_of(std::array{option::function, option::dimension, option::bounds, option::count,
                            option::spacing, option::sweep_layout, option::seed, option::side,
                            option::quadrature, option::piece, merge_option, option::output,
                            option::overwrite},
                 of_model),
      run_sweep,
      "",
      fmt::format("--count, --spacing, --side, --layers, --degree and --coefficients take lists."
                  "\nBuilt-in functions:\n  {}\n",
                  listed(Function::built_in_names()))};
}

}  // namespace barynet
