#include <fmt/format.h>

#include <algorithm>

#include "hdf5_calls.hpp"

namespace barynet {

Hdf5Handle hdf5_type(ElementType type) {
  using Kind = ElementType::Kind;
  if (type.kind == Kind::real) return Hdf5Handle(H5Tcopy(H5T_NATIVE_DOUBLE));
  if (type.kind == Kind::integer) return Hdf5Handle(H5Tcopy(H5T_NATIVE_INT64));
  if (type.kind == Kind::byte) return Hdf5Handle(H5Tcopy(H5T_NATIVE_UINT8));
  Hdf5Handle text(H5Tcopy(H5T_C_S1));
  H5Tset_size(text, type.bytes);
  H5Tset_strpad(text, H5T_STR_NULLPAD);
  H5Tset_cset(text, H5T_CSET_UTF8);
  return text;
}

Hdf5Dataset::Hdf5Dataset(Hdf5Handle handle, std::string name)
    : handle_(std::move(handle)), name_(std::move(name)) {
  const Hdf5Handle space(check_read(H5Dget_space(handle_), name_));
  std::vector<hsize_t> extents(check_read(H5Sget_simple_extent_ndims(space), name_));
  H5Sget_simple_extent_dims(space, extents.data(), nullptr);
  for (const hsize_t extent : extents) {
    shape_.push_back(static_cast<Index>(std::min<hsize_t>(extent, INT64_MAX)));
  }
}

std::string Hdf5Dataset::shape_text() const {
  return shape_.empty() ? "scalar" : fmt::format("{}", fmt::join(shape_, " x "));
}

Index Hdf5Dataset::width() const {
  Index width = 1;
  for (std::size_t axis = 1; axis < shape_.size(); ++axis) {
    if (__builtin_mul_overflow(width, shape_[axis], &width)) return INT64_MAX;
  }
  return width;
}

bool Hdf5Dataset::is_numeric() const {
  const H5T_class_t kind = H5Tget_class(Hdf5Handle(H5Dget_type(handle_)));
  return kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM;  // Booleans are enums.
}

// Spaces of the same shape let HDF5 move whole runs rather than single elements.
std::pair<Hdf5Handle, Hdf5Handle> Hdf5Dataset::memory_and_file_spaces(Rows rows, int axis) const {
  std::vector<hsize_t> start(shape_.size(), 0);
  std::vector<hsize_t> stride(shape_.size(), 1);
  std::vector<hsize_t> count(shape_.begin(), shape_.end());
  start[axis] = rows.first;
  stride[axis] = rows.stride;
  count[axis] = rows.count;
  Hdf5Handle file(H5Dget_space(handle_));
  H5Sselect_hyperslab(file, H5S_SELECT_SET, start.data(), stride.data(), count.data(), nullptr);
  Hdf5Handle memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
  return {std::move(memory), std::move(file)};
}

void Hdf5Dataset::read(Rows rows, ElementType type, void* elements) const {
  if (rows.count == 0 || width() == 0) return;
  const auto [memory, file] = memory_and_file_spaces(rows);
  const Hdf5Handle element = hdf5_type(type);
  check_read(H5Dread(handle_, element, memory, file, H5P_DEFAULT, elements), name_);
}

void Hdf5Dataset::read_across(Rows positions, ElementType type, void* elements) const {
  const auto [memory, file] = memory_and_file_spaces(positions, 1);
  check_read(H5Dread(handle_, hdf5_type(type), memory, file, H5P_DEFAULT, elements), name_);
}

// Independent transfers: each is one long run already, and Open MPI 4.1's collective ones have
// corrupted files.
void Hdf5Dataset::write(Rows rows, ElementType type, const void* elements) {
  const Index row_bytes = width() * type.bytes;
  if (row_bytes == 0) return;
  const Index step = 1 + (Index{1} << 30) / row_bytes;  // MPI-IO moves under 2 GB at a time.
  const Hdf5Handle element = hdf5_type(type);
  for (Index done = 0; done < rows.count; done += step) {
    const auto [memory, file] = memory_and_file_spaces(
        {rows.first + done * rows.stride, std::min(step, rows.count - done), rows.stride});
    const char* bytes = static_cast<const char*>(elements) + done * row_bytes;
    check_write(H5Dwrite(handle_, element, memory, file, H5P_DEFAULT, bytes), name_);
  }
}

void Hdf5Dataset::resize(Index rows) {
  shape_[0] = rows;
  const std::vector<hsize_t> extents(shape_.begin(), shape_.end());
  check_write(H5Dset_extent(handle_, extents.data()), name_);
}

}  // namespace barynet
