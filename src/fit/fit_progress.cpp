#include "fit_progress.hpp"

#include <fmt/format.h>

namespace barynet {
namespace {

std::string array_name(Index group, std::string_view name) {
  return fmt::format("{}/{}", group + 1, name);
}

}  // namespace

FitProgress::FitProgress(const Communicator& communicator, Checkpoint* checkpoint,
                         const std::vector<TargetGroup>& groups)
    : communicator_(communicator), checkpoint_(checkpoint), groups_(groups.size()) {
  for (Index number = 0; checkpoint != nullptr && number < size_of(groups); ++number) {
    const auto whole = [&](std::string_view name) {
      const std::string path = array_name(number, name);
      return checkpoint->read(path, {0, checkpoint->length(path)});
    };
    const Buffer<double> history = whole("loss_history");
    groups_[number] = {Matrix(whole("values"), size_of(groups[number].targets)),
                       {history.begin(), history.end()},
                       !whole("finished").empty()};
  }
}

Index FitProgress::saved_length(Index number, std::string_view name) const {
  return checkpoint_ == nullptr ? 0 : checkpoint_->length(array_name(number, name));
}

Matrix FitProgress::saved_share(Index number, std::string_view name, Index width) const {
  const Share own =
      even_share(saved_length(number, name) / width, communicator_.rank(), communicator_.size());
  return {checkpoint_->read(array_name(number, name), {own.first * width, own.count * width}),
          width};
}

Buffer<double> FitProgress::saved_part(Index number, std::string_view name, Index count) const {
  return checkpoint_->read(array_name(number, name), {communicator_.sum_before(count), count});
}

bool FitProgress::holds_design(Index number) const {
  return saved_length(number, "row_lengths") > 0;
}

Design FitProgress::saved_design(Index number, Index examples) const {
  Design design;
  if (!holds_design(number)) return design;
  const auto lengths = saved_part(number, "row_lengths", examples);
  const auto count = 2 * static_cast<Index>(std::reduce(lengths.begin(), lengths.end()));
  const auto terms = saved_part(number, "row_terms", count);
  communicator_.together([&] {
    std::vector<Design::Entry> row;
    for (Index example = 0, k = 0; example < examples; ++example) {
      if (lengths[example] == 0) continue;
      row.resize(static_cast<Index>(lengths[example]));
      for (Design::Entry& entry : row) entry = {static_cast<Slot>(terms[k]), terms[k + 1]}, k += 2;
      design.add_row(row);
      design.examples.push_back(example);
    }
  });
  return design;
}

void FitProgress::keep_design(Index number, const Design& design, Index examples) {
  if (checkpoint_ == nullptr) return;
  kept_group_ = number;
  kept_.clear();
  Buffer<Index> rows(examples, -1);
  for (Index row = 0; row < design.rows(); ++row) rows[design.examples[row]] = row;
  Buffer<double>& lengths = kept_["row_lengths"] = Buffer<double>(examples, 0);
  Buffer<double>& terms = kept_["row_terms"] = Buffer<double>(2 * design.columns.size());
  for (Index example = 0, end = 0; example < examples; ++example) {
    const Index row = rows[example];
    if (row < 0) continue;
    lengths[example] = design.starts[row + 1] - design.starts[row];
    for (Index k = design.starts[row]; k < design.starts[row + 1]; ++k) {
      terms[end++] = design.columns[k];
      terms[end++] = design.entries[k];
    }
  }
}

bool FitProgress::holds_sums(Index number) const { return saved_length(number, "summed") > 0; }

void FitProgress::add_saved_sums(Index number, Index examples, LeastSquares& problem) const {
  if (!holds_sums(number)) return;
  const auto summed = saved_part(number, "summed", examples);
  for (Index example = 0; example < examples; ++example) {
    if (summed[example] != 0) problem.rows.examples.push_back(example);
  }
  const auto join = [&](std::string_view name, std::span<double> sums, const auto& operation) {
    const Matrix parts = saved_share(number, name, size_of(sums));
    for (Index i = 0; i < parts.rows(); ++i)
      std::ranges::transform(sums, parts.row(i), sums.begin(), operation);
  };
  join("constants", problem.constants, std::plus());
  join("masses", problem.masses, std::plus());
  join("touches", problem.touches, std::ranges::max);
  const Matrix products = saved_share(number, "products", 3);
  communicator_.together([&] { problem.gram.add_triples(products.flat()); });
}

void FitProgress::keep_sums(Index number, const LeastSquares& problem, Index examples) {
  if (checkpoint_ == nullptr) return;
  kept_group_ = number;
  kept_.clear();
  Buffer<double>& summed = kept_["summed"] = Buffer<double>(examples, 0);
  for (const Index example : problem.rows.examples) summed[example] = 1;
  const auto keep = [&](const char* name, std::span<const double> sums) {
    kept_[name].assign(sums.begin(), sums.end());
  };
  keep("constants", problem.constants);
  keep("masses", problem.masses);
  keep("touches", problem.touches);
  kept_["products"] = problem.gram.triples();
}

bool FitProgress::is_due() {
  if (checkpoint_ != nullptr && request_ == Checkpoint::Request::none) {
    request_ = checkpoint_->request();
  }
  return request_ != Checkpoint::Request::none;
}

void FitProgress::save() {
  if (checkpoint_ == nullptr) return;
  const auto once = [&](std::span<const double> all) {
    const Share own = even_share(size_of(all), communicator_.rank(), communicator_.size());
    return all.subspan(own.first, own.count);
  };
  const double yes = 1;
  Checkpoint::Arrays arrays;
  for (Index number = 0; number < size_of(groups_); ++number) {
    const GroupProgress& group = groups_[number];
    arrays[array_name(number, "values")] = once(group.values.flat());
    arrays[array_name(number, "loss_history")] = once(group.history);
    if (group.finished) {
      arrays[array_name(number, "finished")] = once({&yes, 1});
    } else if (number == kept_group_) {
      for (const auto& [name, numbers] : kept_) arrays[array_name(number, name)] = numbers;
    }
  }
  checkpoint_->save(arrays);
  if (std::exchange(request_, Checkpoint::Request::none) == Checkpoint::Request::stop) {
    throw Error(Fault::stopped, "stopped on request: the same command resumes from the checkpoint");
  }
}

}  // namespace barynet
