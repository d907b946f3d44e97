#include "barynet/network/model.hpp"

#include <mutex>
#include <shared_mutex>

#include "barynet/io/saving.hpp"
#include "bindings.hpp"

namespace barynet::python {
namespace {

using Names = std::vector<std::string>;

/// With the queries' leading axes, and one for the targets if they are several. Reshaping in Python
/// would cost a tenth of one query's time.
py::array shaped_like(const Doubles& queries, Matrix values) {
  std::vector<py::ssize_t> shape(queries.shape(), queries.shape() + queries.ndim() - 1);
  if (values.columns() != 1) shape.push_back(values.columns());
  return to_array(std::move(values).release(), std::move(shape));
}

/// A model that any of Python's threads may use or change. Its lock is taken only without the GIL.
class SharedModel {
 public:
  template <class Source>
  SharedModel(Run run, const Source& source)
      : run_(std::move(run)), model_(Call::make(run_, source)) {}

  [[nodiscard]] Index dimension() const { return model_.dimension(); }
  [[nodiscard]] Index targets() const {
    return read([&] { return model_.targets(); });
  }
  [[nodiscard]] OptionTexts options() const {
    return write_options(read([&] { return model_.options(); }));
  }

  [[nodiscard]] py::array values(const Doubles& queries) const {
    return shaped_like(queries, predict(queries, {.status = false}).values);
  }

  /// With `fill` where a query is not in the hull.
  [[nodiscard]] py::array filled_values(const Doubles& queries, const Doubles& fill) const {
    Prediction found = predict(queries, {});
    const Index rows = found.values.rows();
    if (fill.size() != found.values.columns()) throw bad_input("each target needs a fill value");
    for (Index i = 0; (i = next_not_inside(found.status, i)) < rows; ++i) {
      std::copy_n(fill.data(), fill.size(), found.values.row(i).begin());
    }
    return shaped_like(queries, std::move(found.values));
  }

  [[nodiscard]] py::tuple results(const Doubles& queries, bool gradients, bool interval) const {
    Prediction found = predict(queries, {.gradients = gradients, .interval = interval});
    return py::make_tuple(to_array(std::move(found.values)), status_array(found.status),
                          to_array(std::move(found.bound)), to_array(std::move(found.gradients)),
                          to_array(std::move(found.interval)));
  }

  [[nodiscard]] py::tuple weights(const Doubles& queries) const {
    SampleWeights rows = std::move(predict(queries, {.weights = true}).weights.at(0));
    return py::make_tuple(to_array(std::move(rows.data)), to_array(std::move(rows.indices)),
                          to_array(std::move(rows.indptr)));
  }

  void set_values(const Doubles& values) {
    const MatrixView view = view_of(values);
    Call::make(run_, [&] {
      const std::unique_lock lock(mutex_);
      model_.set_values(view);
      return true;
    });
  }

  // HDF5 is called with the GIL held, since few of its builds allow two threads in.
  void save(const std::string& path, Names inputs, Names targets, bool overwrite) const {
    save_model(run_.ranks, path, read([&] { return model_.trained(); }),
               {std::move(inputs), std::move(targets), overwrite});
  }

 private:
  template <class Work>
  std::invoke_result_t<Work> read(const Work& work) const {
    return Call::make(run_, [&] {
      const std::shared_lock lock(mutex_);
      return work();
    });
  }

  [[nodiscard]] Prediction predict(const Doubles& queries, Extras extras) const {
    const MatrixView view = view_of(queries);
    return read([&] { return model_.predict(view, extras); });
  }

  Run run_;
  Model model_;
  mutable std::shared_mutex mutex_;
};

std::unique_ptr<SharedModel> build(const Run& run, const SampleArrays& arrays,
                                   const NamedTexts& named) {
  const ModelOptions options = model_options(named);
  Samples samples = copy_samples(arrays);
  return std::make_unique<SharedModel>(
      run, [&] { return Model(run.ranks, std::move(samples), options, Call::reporter()); });
}

py::tuple load(const Run& run, const std::string& path) {
  LoadedModel loaded = load_model(run.ranks, path);
  auto model = std::make_unique<SharedModel>(
      run, [&] { return Model(run.ranks, std::move(loaded.trained), Call::reporter()); });
  return py::make_tuple(std::move(model), loaded.inputs, loaded.targets);
}

}  // namespace

void bind_model(py::module_& module) {
  py::class_<SharedModel>(module, "Model")
      .def(py::init(&build))
      .def_static("load", &load)
      .def("dimension", &SharedModel::dimension)
      .def("targets", &SharedModel::targets)
      .def("options", &SharedModel::options)
      .def("values", &SharedModel::values)
      .def("filled_values", &SharedModel::filled_values)
      .def("results", &SharedModel::results)
      .def("weights", &SharedModel::weights)
      .def("set_values", &SharedModel::set_values)
      .def("save", &SharedModel::save);
}

}  // namespace barynet::python
