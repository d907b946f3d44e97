#include "weights_writer.hpp"

namespace barynet {

void WeightsWriter::create_groups(std::span<const SampleWeights> weights) {
  Hdf5File& file = *table_.hdf5();
  const auto group_of = [](Index target) { return "/weights/" + std::to_string(target + 1); };
  for (const SampleWeights& set : weights) {
    const std::string group = weights.size() == 1 ? "/weights" : group_of(set.targets[0]);
    matrices_.push_back(
        {file.create_dataset(group + "/indptr", ElementType::integer(), {queries_ + 1}),
         file.create_dataset(group + "/indices", ElementType::integer(), {Hdf5File::growing}),
         file.create_dataset(group + "/data", ElementType::real(), {Hdf5File::growing})});
    table_.output().annotate(group, "shape", std::vector{queries_, samples_});
    if (weights.size() == 1) continue;
    for (const Index target : std::span(set.targets).subspan(1)) file.link(group, group_of(target));
  }
  world_.together([&] {
    if (world_.rank() != 0) return;
    const Index zero = 0;
    for (auto& matrix : matrices_) matrix.indptr.write({0, 1}, ElementType::integer(), &zero);
  });
}

void WeightsWriter::append(Rows rows, std::span<const SampleWeights> weights) {
  if (matrices_.empty()) create_groups(weights);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const SampleWeights& set = weights[k];
    SparseDatasets& matrix = matrices_[k];
    const Index count = size_of(set.data);
    const Rows entries{matrix.data.rows() + world_.sum_before(count), count};
    const Index total = matrix.data.rows() + world_.sum(count);
    matrix.indices.resize(total);
    matrix.data.resize(total);
    world_.together([&] {
      Buffer<Index> ends(rows.count);
      for (Index i = 0; i < rows.count; ++i) ends[i] = entries.first + set.indptr[i + 1];
      matrix.indptr.write({rows.first + 1, rows.count}, ElementType::integer(), ends.data());
      matrix.indices.write(entries, ElementType::integer(), set.indices.data());
      matrix.data.write(entries, ElementType::real(), set.data.data());
    });
  }
}

}  // namespace barynet
