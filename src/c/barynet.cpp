#include "barynet/c/barynet.h"

#include <fmt/format.h>

#include "barynet/core/threads.hpp"
#include "barynet/io/named_options.hpp"
#include "barynet/io/saving.hpp"
#include "barynet/io/text.hpp"
#include "barynet/network/argument_checks.hpp"
#include "barynet/network/operator.hpp"

using namespace barynet;  // NOLINT(google-build-using-namespace): C's names cannot be inside it

// Each has a communicator of its own, so that the caller may free theirs.
struct barynet_model {  // NOLINT(readability-identifier-naming)
  Communicator ranks;
  Model model;
};

struct barynet_operator {  // NOLINT(readability-identifier-naming)
  Communicator ranks;
  Operator weights;
};

namespace {

static_assert(BARYNET_FAILURE == static_cast<int>(Fault::failure) &&
              BARYNET_BAD_INPUT == static_cast<int>(Fault::bad_input) &&
              BARYNET_NOT_CONVERGED == static_cast<int>(Fault::not_converged));

struct Caller {
  int threads = 1;
  std::string error;
};

Caller& caller() {
  thread_local Caller state;
  return state;
}

/// No exception may reach C.
template <class Work>
int guarded(const Work& work) noexcept {
  try {
    const ThreadScope scope(caller().threads);
    work();
    return BARYNET_OK;
  } catch (const Error& error) {
    caller().error = error.what();
    return static_cast<int>(error.fault());
  } catch (const std::bad_alloc&) {
    caller().error = "out of memory";
  } catch (const std::exception& error) {
    caller().error = error.what();
  }
  return BARYNET_LOCAL_FAILURE;
}

/// Without its handle, a rank cannot tell the others.
template <class Handle>
Handle& held(Handle* handle) {
  if (handle == nullptr) throw std::invalid_argument("the handle is null");
  return *handle;
}

Communicator communicator_of(barynet_ranks ranks) {
  if (ranks.has_communicator == 0) return {};
#ifdef BARYNET_WITH_MPI
  // MPI aborts if it is asked to convert a handle while it is not running, and `Ranks` says so.
  static_cast<void>(Ranks(MPI_COMM_SELF));
  return Communicator(MPI_Comm_f2c(ranks.communicator)).duplicate();
#else
  throw bad_input("this barynet was built without MPI, so it takes no communicator");
#endif
}

ModelOptions options_in(const Communicator& ranks, const char* text) {
  ModelOptions options;
  ranks.together([&] {
    for (const std::string& entry : split(text == nullptr ? "" : text, ';')) {
      if (entry.empty()) continue;
      const std::size_t equals = entry.find('=');
      if (equals == std::string::npos) {
        throw bad_input(fmt::format("write the option {} as NAME = VALUE", in_quotes(entry)));
      }
      set_option(options, trimmed(entry.substr(0, equals)), entry.substr(equals + 1));
    }
  });
  return options;
}

std::string path_in(const Communicator& ranks, const char* path) {
  if (ranks.any(path == nullptr)) throw bad_input("the path is null");
  return path;
}

template <class Array>
MatrixView view_of(Array array) {
  return {array.data, array.rows, array.columns};
}

void check_room(barynet_output output, Index rows, Index columns, std::string_view what) {
  check_view(view_of(output), what);
  if (output.rows == rows && (output.columns == columns || rows == 0)) return;
  throw bad_input(fmt::format("the {} need room for {} rows of {}, not {} of {}", what, rows,
                              columns, output.rows, output.columns));
}

/// Collective.
std::span<double> checked_results(const Communicator& ranks, barynet_input given,
                                  barynet_output results, Index rows) {
  const Index fields = ranks.max(given.columns);
  ranks.together([&] {
    check_view(view_of(given), "values");
    check_room(results, rows, fields, "results");
  });
  return {results.data, static_cast<std::size_t>(rows * fields)};
}

/// What the caller wants beyond values, once there is room for all of it. Collective.
Extras checked_extras(const barynet_model& handle, barynet_input queries, barynet_output values,
                      const barynet_extras& more) {
  const Communicator& ranks = handle.ranks;
  const Extras extras{ranks.any(more.gradients.columns != 0),
                      ranks.any(more.interval.columns != 0)};
  ranks.together([&] {
    check_view(view_of(queries), "queries");
    const Index rows = queries.rows;
    const Index targets = handle.model.targets();
    check_room(values, rows, targets, "values");
    if (more.bound.columns != 0) check_room(more.bound, rows, 1, "bounds");
    if (extras.interval) check_room(more.interval, rows, targets, "intervals");
    if (extras.gradients) {
      check_room(more.gradients, rows, targets * handle.model.dimension(), "gradients");
    }
    if (more.status != nullptr && more.status_rows != rows) {
      throw bad_input(
          fmt::format("the statuses need room for {} rows, not {}", rows, more.status_rows));
    }
  });
  return extras;
}

}  // namespace

const char* barynet_error_message() { return caller().error.c_str(); }

int barynet_set_threads(int threads) {
  return guarded([&] {
    if (threads < 1) throw bad_input("`threads` must be 1 or more");
    caller().threads = threads;
  });
}

#ifdef BARYNET_WITH_MPI
barynet_ranks barynet_ranks_of(MPI_Comm communicator) { return {1, MPI_Comm_c2f(communicator)}; }
#endif

int barynet_model_create(barynet_ranks ranks, barynet_input points, barynet_input values,
                         const char* options, barynet_model** model) {
  return guarded([&] {
    held(model) = nullptr;
    const Communicator own = communicator_of(ranks);
    Model made(own, view_of(points), view_of(values), options_in(own, options));
    *model = new barynet_model{own, std::move(made)};
  });
}

int barynet_model_load(barynet_ranks ranks, const char* path, barynet_model** model) {
  return guarded([&] {
    held(model) = nullptr;
    const Communicator own = communicator_of(ranks);
    Model loaded(own, load_model(own, path_in(own, path)).trained);
    *model = new barynet_model{own, std::move(loaded)};
  });
}

int barynet_model_save(const barynet_model* model, const char* path, int overwrite) {
  return guarded([&] {
    const auto& [ranks, own] = held(model);
    const std::string file = path_in(ranks, path);
    save_model(ranks, file, own.trained(), {.overwrite = overwrite != 0});
  });
}

int barynet_model_predict(const barynet_model* model, barynet_input queries, barynet_output values,
                          const barynet_extras* extras) {
  return guarded([&] {
    const barynet_extras more = extras == nullptr ? barynet_extras{} : *extras;
    const Extras wanted = checked_extras(held(model), queries, values, more);
    const Prediction result = model->model.predict(view_of(queries), wanted);
    std::ranges::copy(result.values.flat(), values.data);
    if (wanted.gradients) std::ranges::copy(result.gradients.flat(), more.gradients.data);
    if (wanted.interval) std::ranges::copy(result.interval.flat(), more.interval.data);
    if (more.bound.columns != 0) std::ranges::copy(result.bound, more.bound.data);
    if (more.status == nullptr) return;
    std::ranges::transform(result.status, more.status,
                           [](Status status) { return static_cast<int>(status); });
  });
}

int barynet_model_set_values(barynet_model* model, barynet_input values) {
  return guarded([&] { held(model).model.set_values(view_of(values)); });
}

void barynet_model_destroy(barynet_model* model) { delete model; }

int64_t barynet_model_inputs(const barynet_model* model) {
  return model == nullptr ? 0 : model->model.dimension();
}

int64_t barynet_model_targets(const barynet_model* model) {
  return model == nullptr ? 0 : model->model.targets();
}

int barynet_operator_create(barynet_ranks ranks, barynet_input points, barynet_input queries,
                            const char* options, barynet_operator** weights) {
  return guarded([&] {
    held(weights) = nullptr;
    const Communicator own = communicator_of(ranks);
    own.together([&] { check_view(view_of(points), "points"); });
    Operator made(own, view_of(points), view_of(queries), options_in(own, options));
    *weights = new barynet_operator{own, std::move(made)};
  });
}

int barynet_operator_apply(const barynet_operator* weights, barynet_input values,
                           barynet_output results) {
  return guarded([&] {
    const auto& [ranks, own] = held(weights);
    own.apply(view_of(values), checked_results(ranks, values, results, own.queries()));
  });
}

int barynet_operator_apply_transpose(const barynet_operator* weights, barynet_input loads,
                                     barynet_output results) {
  return guarded([&] {
    const auto& [ranks, own] = held(weights);
    own.apply_transpose(view_of(loads), checked_results(ranks, loads, results, own.samples()));
  });
}

void barynet_operator_destroy(barynet_operator* weights) { delete weights; }
