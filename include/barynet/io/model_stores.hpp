#pragma once

#include "barynet/io/model_file.hpp"
#include "barynet/io/named_options.hpp"
#include "barynet/network/training.hpp"

// Each method's part of a model file, as docs/training.md and docs/sigma-pi.md lay it out. All that
// read or write are collective.
namespace barynet {

/// `asked` is the scale before training settled it.
void write_network(ModelWriter& writer, const Trained& trained, const ModelOptions& asked);

struct StoredNetwork {
  Trained trained;       ///< With this rank's even share of each group
  ModelOptions options;  ///< As they were asked for

  /// Throws `bad_input` with the problem alone, if the training depended on the option.
  void change(const NamedOption<ModelOptions>& option, std::string_view text);
};

[[nodiscard]] StoredNetwork read_network(const Communicator& world, const ModelFile& file);

namespace sigma_pi {

/// Stores the model of one target, counted from 0.
void write_model(ModelWriter& writer, Index target, const Model& model);
/// One for each target.
[[nodiscard]] std::vector<Model> read_models(const Communicator& world, const ModelFile& file);

}  // namespace sigma_pi
}  // namespace barynet
