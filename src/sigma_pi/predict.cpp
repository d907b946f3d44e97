#include <algorithm>
#include <cmath>
#include <numeric>

#include "barynet/sigma_pi/model.hpp"
#include "features.hpp"

namespace barynet::sigma_pi {
namespace {

// Few enough rows for their flags and sums to stay in cache while every product passes over them.
constexpr Index rows_per_tile = 8192;

void append_statuses(const Model& model, MatrixView cells, std::vector<Status>& statuses) {
  std::vector<Index> text;
  std::vector<char> always_present(model.inputs.size(), 1);
  for (Index j = 0; j < cells.columns(); ++j) {
    if (model.inputs[j].is_text()) text.push_back(j);
  }
  for (const Feature& feature : model.features) {
    if (feature.kind == Feature::Kind::is_missing) always_present[feature.column] = 0;
  }
  for (Index i = 0; i < cells.rows(); ++i) {
    bool novel = std::ranges::any_of(text, [&](Index j) { return cells(i, j) == unseen_category; });
    for (Index j = 0; j < cells.columns(); ++j) {
      if (std::isnan(cells(i, j)) && always_present[j] != 0) novel = true;
    }
    statuses.push_back(novel ? Status::outside : Status::inside);
  }
}

// The most frequent vote, or the first such, and its share.
std::pair<double, double> count_votes(std::span<const double> votes) {
  double winner = votes[0];
  Index most = 0;
  for (auto vote = votes.begin(); votes.end() - vote > most; ++vote) {
    if (most > 0 && *vote == winner) continue;
    const Index count = std::count(vote, votes.end(), *vote);
    if (count > most) {
      most = count;
      winner = *vote;
    }
  }
  return {winner, static_cast<double>(most) / static_cast<double>(votes.size())};
}

void append_answers(const Model& model, MatrixView cells, Answers& answers) {
  std::vector<Index> rows(cells.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const auto outputs = with_output(model, [&](const auto& out) {
    return evaluate(model.network, encode(model, cells, rows), out, model.network.voters);
  });
  std::vector<double> votes(outputs.size());
  for (const Index row : rows) {
    std::ranges::transform(outputs, votes.begin(), [&](const auto& voter) { return voter[row]; });
    const auto [value, share] =
        averages(model) ? std::pair(mean_of(votes), missing) : count_votes(votes);
    answers.values.push_back(value);
    answers.agreement.push_back(share);
  }
  append_statuses(model, cells, answers.status);
}

}  // namespace

Answers predict(const Model& model, MatrixView cells) {
  if (cells.rows() > 0 && cells.columns() != size_of(model.inputs)) {
    throw bad_input("the queries do not have the model's input columns");
  }
  Answers answers;
  for (Index first = 0; first < cells.rows(); first += rows_per_tile) {
    try {
      append_answers(model, cells.slice(first, std::min(rows_per_tile, cells.rows() - first)),
                     answers);
    } catch (const RowsError& error) {
      throw error.renumbered([&](Index row) { return first + row; });
    }
  }
  return answers;
}

}  // namespace barynet::sigma_pi
