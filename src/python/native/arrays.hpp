#pragma once

#include <pybind11/numpy.h>

#include <memory>
#include <numeric>

#include "barynet/core/error.hpp"
#include "barynet/core/matrix.hpp"

// Between NumPy's arrays and the library's, without copying any that is large.
namespace barynet::python {

namespace py = pybind11;

using Doubles =
    py::array_t<double, py::array::c_style | int{py::detail::npy_api::NPY_ARRAY_ALIGNED_}>;

/// The last axis runs along a row.
[[nodiscard]] inline MatrixView view_of(const Doubles& rows) {
  if (rows.ndim() == 0) throw bad_input("the array needs an axis");
  const py::ssize_t* last = rows.shape() + rows.ndim() - 1;
  return {rows.data(), std::reduce(rows.shape(), last, Index{1}, std::multiplies()), *last};
}

template <class T>
[[nodiscard]] py::array_t<T> to_array(Buffer<T> items, std::vector<py::ssize_t> shape) {
  constexpr std::size_t most_copied = 256;  // Copying fewer costs less than sharing them.
  if (items.size() <= most_copied) {
    py::array_t<T> array(std::move(shape));
    std::ranges::copy(items, array.mutable_data());
    return array;
  }
  auto kept = std::make_unique<Buffer<T>>(std::move(items));
  const py::capsule owner(kept.get(), [](void* buffer) { delete static_cast<Buffer<T>*>(buffer); });
  return py::array_t<T>(std::move(shape), kept.release()->data(), owner);
}

template <class T>
[[nodiscard]] py::array_t<T> to_array(Buffer<T> items) {
  const py::ssize_t count = size_of(items);
  return to_array(std::move(items), {count});
}

[[nodiscard]] inline py::array_t<double> to_array(Matrix matrix) {
  std::vector<py::ssize_t> shape{matrix.rows(), matrix.columns()};
  return to_array(std::move(matrix).release(), std::move(shape));
}

}  // namespace barynet::python
