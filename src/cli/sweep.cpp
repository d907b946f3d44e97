#include <fmt/format.h>

#include <filesystem>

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

std::vector<SweepCase> cases_to_merge(Job& job) {
  std::vector<SweepCase> cases;
  for (const std::string& name : job.settings().list(merge_option)) {
    std::vector<std::string> files = files_in(job.world(), name);
    if (files.empty()) files.push_back(name);
    bool found = false;
    for (const std::string& file : files) {
      const auto piece = read_sweep(job.world(), file);
      if (piece) cases.insert(cases.end(), piece->begin(), piece->end());
      found = found || piece;
    }
    if (!found) throw job.settings().fault(merge_option, "there is no sweep in " + name);
  }
  return cases;
}

void publish_sweep(Job& job, const SweepTable& table) {
  write_sweep(job, table);
  job.print_report(table.text());
}

void join_pieces(Job& job) {
  check_sweep_output(job);
  const SweepTable table(cases_to_merge(job));
  if (!table.cases().empty() && table.cases().front().study != table.cases().back().study) {
    throw job.settings().fault(merge_option,
                               "these are pieces of different sweeps: give one sweep's options "
                               "too, and only its cases are taken");
  }
  publish_sweep(job, table);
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
  const std::string output = job.destination().path;
  std::vector<SweepCase> known = cases_to_merge(job);
  if (const auto earlier = output == "-" ? std::nullopt : read_sweep(job.world(), output)) {
    known.insert(known.end(), earlier->begin(), earlier->end());
  }
  std::vector<SweepCase> finished = take_finished(plan, known);
  if (!finished.empty()) {
    job.console().note(fmt::format("skipping {} finished cases", finished.size()));
  }

  const auto measure = plan.at_centre ? measure_at_centre : measure_norms;
  for (Index done = 0; CaseGroup & group : plan.groups) {
    measure(job.world(), plan.study, group.samples, group.cases, job.console());
    finished.insert(finished.end(), group.cases.begin(), group.cases.end());
    job.console().batch_progress("sweep", ++done, size_of(plan.groups));
    // A job that is killed then loses one group at most.
    if (output != "-" && done < size_of(plan.groups)) write_sweep(job, SweepTable(finished));
  }
  publish_sweep(job, SweepTable(finished));
}

}  // namespace

Command sweep_command() {
  return {
      "sweep",
      "the error against h and N",
      "barynet sweep --function franke --spacing 0.1,0.05,0.025 --output sweep.h5",
      options_of(std::array{option::function, option::dimension, option::bounds, option::count,
                            option::spacing, option::sweep_layout, option::seed, option::side,
                            option::quadrature, option::piece, merge_option, option::output,
                            option::overwrite},
                 option::model_group),
      run_sweep,
      "",
      fmt::format("--count, --spacing, --side, --layers, --degree and --coefficients take lists."
                  "\nBuilt-in functions:\n  {}\n",
                  listed(Function::built_in_names()))};
}

}  // namespace barynet
