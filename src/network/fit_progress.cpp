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

Design FitProgress::saved_design(Index number, Index examples) const {
  Design design;
  const std::string name = array_name(number, "row_lengths");
  if (checkpoint_ == nullptr || checkpoint_->length(name) == 0) return design;
  const auto lengths = checkpoint_->read(name, {communicator_.sum_before(examples), examples});
  const auto count = 2 * static_cast<Index>(std::reduce(lengths.begin(), lengths.end()));
  const auto terms =
      checkpoint_->read(array_name(number, "row_terms"), {communicator_.sum_before(count), count});
  communicator_.together([&] {
    for (Index example = 0, k = 0; example < examples; ++example) {
      if (lengths[example] == 0) continue;
      for (const Index end = k + 2 * static_cast<Index>(lengths[example]); k < end; k += 2) {
        design.columns.push_back(static_cast<PetscInt>(terms[k]));
        design.entries.push_back(terms[k + 1]);
      }
      design.end_row(example);
    }
  });
  return design;
}

void FitProgress::keep_design(Index number, const Design& design, Index examples) {
  if (checkpoint_ == nullptr) return;
  design_group_ = number;
  Buffer<Index> rows(examples, -1);
  for (Index row = 0; row < design.rows(); ++row) rows[design.examples[row]] = row;
  lengths_.assign(examples, 0);
  terms_.resize(2 * design.columns.size());
  for (Index example = 0, end = 0; example < examples; ++example) {
    const Index row = rows[example];
    if (row < 0) continue;
    lengths_[example] = design.starts[row + 1] - design.starts[row];
    for (Index k = design.starts[row]; k < design.starts[row + 1]; ++k) {
      terms_[end++] = design.columns[k];
      terms_[end++] = design.entries[k];
    }
  }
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
    } else if (number == design_group_) {
      arrays[array_name(number, "row_lengths")] = lengths_;
      arrays[array_name(number, "row_terms")] = terms_;
    }
  }
  checkpoint_->save(arrays);
  if (std::exchange(request_, Checkpoint::Request::none) == Checkpoint::Request::stop) {
    throw Error(Fault::stopped, "stopped on request: the same command resumes from the checkpoint");
  }
}

}  // namespace barynet
