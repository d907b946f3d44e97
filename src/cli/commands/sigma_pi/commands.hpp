#pragma once

#include "barynet/io/model_file.hpp"
#include "runtime/job.hpp"

/// The commands' work under this method.
namespace barynet::sigma_pi {

[[nodiscard]] Options given_options(Settings& settings);

// Each is collective.
void run_train(Job& job);
void run_validate(Job& job);
void run_predict(Job& job, const ModelFile& file);

}  // namespace barynet::sigma_pi
