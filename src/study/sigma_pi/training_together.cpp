#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "barynet/core/cancellation.hpp"
#include "barynet/sigma_pi/rows_error.hpp"
#include "barynet/study/sigma_pi.hpp"

namespace barynet::sigma_pi {
namespace {

// Joins the ranks' networks, in rank order.
Network<double> gather_network(const Communicator& team, const Network<double>& own) {
  FlatNetwork flat = flatten(own);
  const Index offset = team.sum_before(size_of(own.neurons));
  for (Index& source : flat.sources) source += offset;
  const auto gather = [&]<class T>(std::vector<T>& table) {
    const Buffer<T> all = team.all_gather<T>(table).items;
    table.assign(all.begin(), all.end());
  };
  for (auto* table : {&flat.neurons, &flat.sources, &flat.products, &flat.factors}) gather(*table);
  gather(flat.weights);
  return unflatten(flat);
}

// Trains without the fold, and fills in this rank's share of its rows.
void predict_fold(const Communicator& team, Samples samples, std::vector<Index> rows,
                  const Options& options, const std::string& source, Answers& all) {
  for (const Index row : rows) samples.targets[row] = missing;
  const Model model = train_together(team, samples, options, source).model;
  const Share share = even_share(size_of(rows), team.rank(), team.size());
  const auto own = std::span(rows).subspan(share.first, share.count);
  team.together([&] {
    try {
      const Answers answers = predict(model, select_rows(samples.cells, own));
      for (Index k = 0; k < share.count; ++k) {
        all.values[own[k]] = answers.values[k];
        all.agreement[own[k]] = answers.agreement[k];
      }
    } catch (const RowsError& error) {
      throw error.renumbered([&](Index k) { return own[k]; }).in_source(source);
    }
  });
}

}  // namespace

Trained train_together(const Communicator& team, const Samples& samples, const Options& options,
                       const std::string& source, Reporter& reporter) {
  std::optional<Trainer> trainer;
  Network<double> own;
  team.together([&] {
    try {
      trainer.emplace(samples, options);
      const Share share = even_share(trainer->members(), team.rank(), team.size());
      for (Index k = 0; k < share.count; ++k) {
        own.join(trainer->learn_member(share.first + k));
        reporter.progress(k + 1, share.count);
        if (reporter.is_cancelled()) throw cancellation();
      }
    } catch (const RowsError& error) {
      throw error.in_source(source);
    }
  });
  return {trainer->model(gather_network(team, own)), trainer->census()};
}

// All ranks share each committee's members. Other networks cannot be split, so each rank takes
// whole folds.
Answers cross_validate(const Communicator& world, const Samples& samples, const Options& options,
                       Index folds, const std::string& source, Reporter& reporter) {
  if (folds < 2) throw bad_input("validation needs two or more folds");
  if (samples.cells.rows() != size_of(samples.targets)) {
    throw bad_input(source + ": each row needs a target");
  }
  const Index count = size_of(samples.targets);
  if (std::ranges::count_if(samples.targets, [](double y) { return !std::isnan(y); }) < 2) {
    throw bad_input(fmt::format("{}: validation needs two or more values of \"{}\"", source,
                                samples.target.name));
  }
  const bool shared = layout_for(samples, options) == Layout::committee;
  const Communicator team = shared ? world : Communicator{};
  std::vector<std::vector<Index>> rows(folds);
  for (Index row = 0; const Index fold : stratified_folds(samples, folds)) {
    rows[fold].push_back(row++);
  }
  Answers all{std::vector(count, 0.0), std::vector(count, 0.0), std::vector(count, Status::inside)};
  const Share share = shared ? Share{0, folds} : even_share(folds, world.rank(), world.size());
  world.together([&] {
    for (Index k = 0; k < share.count; ++k) {
      predict_fold(team, samples, rows[share.first + k], options, source, all);
      reporter.progress(k + 1, share.count);
    }
  });
  world.sum_each(all.values);
  world.sum_each(all.agreement);
  return all;
}

}  // namespace barynet::sigma_pi
