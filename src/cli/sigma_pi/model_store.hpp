#pragma once

#include "barynet/io/model_file.hpp"
#include "barynet/sigma_pi/model.hpp"

namespace barynet::sigma_pi {

/// Stores the model of one target, counted from 0, as docs/sigma-pi.md lays it out. Collective.
void write_model(ModelWriter& writer, Index target, const Model& model);
/// One for each target. Collective.
[[nodiscard]] std::vector<Model> read_models(const Communicator& world, const ModelFile& file);

}  // namespace barynet::sigma_pi
