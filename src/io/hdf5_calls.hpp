#pragma once

#include <hdf5.h>

#include <string>

#include "barynet/io/hdf5.hpp"

namespace barynet {

/// Throws, with the deepest cause on HDF5's error stack.
[[noreturn]] void throw_hdf5_error(Fault fault, const std::string& name);

/// A failed read is the file's fault, and a failed write the system's.
template <class Result>
Result check_read(Result result, const std::string& name) {
  if (result < 0) throw_hdf5_error(Fault::bad_input, name);
  return result;
}
template <class Result>
Result check_write(Result result, const std::string& name) {
  if (result < 0) throw_hdf5_error(Fault::failure, name);
  return result;
}

[[nodiscard]] Hdf5Handle hdf5_type(ElementType type);

}  // namespace barynet
