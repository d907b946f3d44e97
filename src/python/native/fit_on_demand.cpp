// These take the place of the `fit` layer's solvers, so that the module does not link PETSc.
#include <dlfcn.h>

#include <filesystem>

#include "barynet/core/cancellation.hpp"
#include "barynet/core/threads.hpp"
#include "barynet/fit/separable_training.hpp"
#include "fit_library.hpp"

namespace barynet {
namespace {

auto load_fit_library() {
  Dl_info module{};
  dladdr(reinterpret_cast<void*>(&can_fit_channels), &module);
  const auto path = std::filesystem::path(module.dli_fname).replace_filename("libbarynet_fit.so");
  void* library = dlopen(path.c_str(), RTLD_LAZY);
  if (library == nullptr) throw failure(std::string("PETSc did not load: ") + dlerror());
  return reinterpret_cast<decltype(&barynet_fit_channels)>(dlsym(library, "barynet_fit_channels"));
}

}  // namespace

// Each target is already its gain's minimiser, in closed form.
void train_gains(const Communicator& /*communicator*/, std::span<double> /*targets*/,
                 Start /*start*/) {}

bool can_fit_channels() { return true; }

void fit_channels(const Communicator& communicator, MatrixView given, Reporter& reporter,
                  Checkpoint* /*checkpoint*/, const ModelOptions& options,
                  std::vector<TargetGroup>& groups) {
  static const auto fit = load_fit_library();
  fit(communicator, given, reporter, options, groups, thread_count(),
      CancellationScope::reporter());
}

}  // namespace barynet
