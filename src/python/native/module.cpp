#include "barynet/core/cores.hpp"
#include "bindings.hpp"

namespace barynet::python {
namespace {

/// `handle` is a communicator's Fortran handle, which is how mpi4py passes one on.
Ranks ranks_of([[maybe_unused]] int handle) {
#ifdef BARYNET_WITH_MPI
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) throw bad_input("comm: MPI is not running, or mpi4py uses another MPI library");
  return MPI_Comm_f2c(handle);
#else
  throw bad_input("comm: this barynet was built without MPI; build it with BARYNET_MPI=ON");
#endif
}

Run make_run(std::optional<int> communicator, std::optional<int> threads, py::object progress,
             py::object note) {
  return {communicator ? ranks_of(*communicator) : Ranks(), threads ? *threads : default_threads(),
          std::move(progress), std::move(note)};
}

void translate(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param)
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // A path or a name in the message may not be UTF-8.
    const auto message = py::reinterpret_steal<py::object>(PyUnicode_DecodeFSDefault(error.what()));
    PyErr_SetObject(error.fault() == Fault::bad_input ? PyExc_ValueError : PyExc_RuntimeError,
                    message.ptr());
  }
}

}  // namespace

ModelOptions model_options(const NamedTexts& named) {
  const auto& [texts, inputs, targets, is_grid, east, north] = named;
  auto options = read_options<ModelOptions>(texts);
  options.columns = {inputs, targets, is_grid, east, north};
  return options;
}

OptionTexts write_options(const ModelOptions& options) {
  OptionTexts texts;
  for (const auto& option : model_option_table()) texts[option.name] = option.write(options);
  return texts;
}

Samples copy_samples(const SampleArrays& arrays) {
  const auto copy = [&](int k) { return Matrix(view_of(arrays[k])); };
  return {copy(0), copy(1), copy(2), copy(3), copy(4)};
}

py::array_t<std::uint8_t> status_array(std::span<const Status> status) {
  py::array_t<std::uint8_t> codes(size_of(status));
  std::ranges::transform(status, codes.mutable_data(),
                         [](Status one) { return static_cast<std::uint8_t>(one); });
  return codes;
}

}  // namespace barynet::python

PYBIND11_MODULE(_core, module) {  // NOLINT
  using namespace barynet::python;
  py::register_local_exception_translator(translate);
  module.attr("version") = BARYNET_VERSION;
#ifdef BARYNET_WITH_MPI
  module.attr("with_mpi") = true;
#else
  module.attr("with_mpi") = false;
#endif
  module.def("default_options", [] { return write_options({}); });
  py::class_<Run>(module, "Run").def(py::init(&make_run));
  bind_model(module);
  bind_regrid(module);
  bind_studies(module);
  bind_sigma_pi(module);
}
