#include "barynet/network/regridder.hpp"
#include "bindings.hpp"

namespace barynet::python {
namespace {

/// Lends the rows to Python for the length of one call.
py::array borrowed(MatrixView rows) {
  return py::array_t<double>({rows.rows(), rows.columns()}, rows.data(), py::none());
}

/// `read(steps, room)` fills a row for each step, and `write(first, rows)` takes their results.
void regrid(const Run& run, const SampleArrays& arrays, const NamedTexts& named, Index steps,
            const py::function& read, const Doubles& queries, const py::function& write) {
  const ModelOptions options = model_options(named);
  Samples samples = copy_samples(arrays);
  const Index count = samples.points.rows();
  const MatrixView places = view_of(queries);
  const auto reader = [&](std::span<const Index> wanted, Matrix& values) {
    values.reshape(size_of(wanted), count);
    Call::back([&] { read(std::vector(wanted.begin(), wanted.end()), borrowed(values)); });
  };
  const auto writer = [&](const Regridder::Block& block) {
    Call::back([&] { write(block.first, borrowed(block.values)); });
  };
  Call::make(run, [&] {
    const Regridder regridder(run.ranks, std::move(samples), {steps, reader}, options,
                              Call::reporter());
    return regridder.run(places, {.status = false}, writer);
  });
}

}  // namespace

void bind_regrid(py::module_& module) { module.def("regrid", &regrid); }

}  // namespace barynet::python
