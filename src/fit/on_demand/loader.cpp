// These take the place of the layer's solvers, so that a front does not link PETSc, which takes
// longer to load than all its other libraries together.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "barynet/core/cancellation.hpp"
#include "barynet/core/threads.hpp"
#include "library.hpp"

namespace barynet {
namespace {

/// Keeps nothing, but stops TAO between its iterations if the call is cancelled.
class Stopper final : public Checkpoint {
 public:
  explicit Stopper(const Communicator& ranks) : ranks_(ranks) {}

  Request request() override {
    return ranks_.any(CancellationScope::reporter().is_cancelled()) ? Request::stop : Request::none;
  }
  void save(const Arrays& /*arrays*/) override {}
  [[nodiscard]] Index length(const std::string& /*name*/) const override { return 0; }
  [[nodiscard]] Buffer<double> read(const std::string& /*name*/, Share /*part*/) const override {
    return {};
  }

 private:
  const Communicator& ranks_;
};

/// It lies on the front's run path.
const FitLibrary& fit_library() {
  static const FitLibrary* const library = [] {
    void* handle = dlopen("libbarynet_fit.so", RTLD_LAZY);
    if (handle == nullptr) throw failure(std::string("PETSc did not load: ") + dlerror());
    return static_cast<const FitLibrary*>(dlsym(handle, "barynet_fit_library"));
  }();
  return *library;
}

bool petsc_was_started = false;  // NOLINT: PETSc's own state is as global

}  // namespace

bool petsc_has_ambient_options() {
  if (getenv("PETSC_OPTIONS") != nullptr || getenv("PETSC_OPTIONS_YAML") != nullptr) return true;
  const char* home = getenv("HOME");
  const std::array<std::filesystem::path, 3> files = {
      ".petscrc", "petscrc", std::filesystem::path(home != nullptr ? home : "") / ".petscrc"};
  std::error_code ignored;
  return std::ranges::any_of(files, [&](const auto& file) { return exists(file, ignored); });
}

std::vector<PetscOption> start_petsc(const std::vector<std::string>& arguments,
                                     bool output_is_taken) {
  std::vector<PetscOption> options = fit_library().start(arguments, output_is_taken);
  petsc_was_started = true;
  return options;
}

bool stop_petsc() { return !std::exchange(petsc_was_started, false) || fit_library().stop(); }

// Each target is already its gain's minimiser, in closed form.
void train_gains(const Communicator& communicator, std::span<double> targets, Start start) {
  if (petsc_was_started) fit_library().train_gains(communicator, targets, start);
}

bool can_fit_channels() { return true; }

void fit_channels(const Communicator& communicator, MatrixView given, Reporter& reporter,
                  Checkpoint* checkpoint, const ModelOptions& options,
                  std::vector<TargetGroup>& groups) {
  Reporter& canceller = CancellationScope::reporter();
  Stopper stopper(communicator);
  if (checkpoint == nullptr && &canceller != &Reporter::silent()) checkpoint = &stopper;
  fit_library().fit_channels({thread_count(), canceller}, communicator, given, reporter, checkpoint,
                             options, groups);
}

}  // namespace barynet
