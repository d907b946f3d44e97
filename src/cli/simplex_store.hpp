#pragma once

#include "barynet/io/model_file.hpp"
#include "barynet/network/training.hpp"
#include "job.hpp"

namespace barynet {

// A simplex network in a model file, as docs/training.md lays it out. All are collective.

/// `samples` counts the rows of the user's file.
void write_network(Job& job, const Trained& trained, Index samples, ModelWriter& writer);

struct StoredNetwork {
  Trained trained;  ///< With this rank's even share of each group
  Index samples = 0;
};

/// Options that the user leaves out take the model's values. Refuses those that differ from the
/// model's, where its training depended on them.
[[nodiscard]] StoredNetwork read_network(Job& job, const ModelFile& file);

/// A few lines for `info`.
[[nodiscard]] std::string describe_network(const Communicator& world, const ModelFile& file);

}  // namespace barynet
