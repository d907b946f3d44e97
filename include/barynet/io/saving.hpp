#pragma once

#include <span>
#include <string>
#include <vector>

#include "barynet/network/training.hpp"
#include "barynet/sigma_pi/model.hpp"

// Models in the files of `barynet train`. Every function is collective, and a file that one count
// of ranks saved opens on any other.
namespace barynet {

struct SaveOptions {
  /// The names by which the program finds them in a query file. Without names, it goes by position.
  std::vector<std::string> inputs{};
  std::vector<std::string> targets{};
  /// Whether to replace a file that is not a barynet model.
  bool overwrite = false;
};

/// `path` ends in .h5. The file appears whole or not at all.
void save_model(const Ranks& communicator, const std::string& path, const Trained& trained,
                const SaveOptions& options = {});

struct LoadedModel {
  Trained trained;  ///< With this rank's even share of the rows
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
};

/// Refuses a file that is damaged, of a newer format, or not a simplex model.
[[nodiscard]] LoadedModel load_model(const Ranks& communicator, const std::string& path);

/// Saves a model for each target. They share their inputs, and every rank holds them all.
void save_sigma_pi_models(const Ranks& communicator, const std::string& path,
                          std::span<const sigma_pi::Model> models, bool overwrite = false);
[[nodiscard]] std::vector<sigma_pi::Model> load_sigma_pi_models(const Ranks& communicator,
                                                                const std::string& path);

}  // namespace barynet
