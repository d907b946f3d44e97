#include <algorithm>
#include <cassert>

#include "barynet/io/text.hpp"
#include "hdf5_calls.hpp"
#include "hdf5_storage.hpp"

namespace barynet {
namespace {

struct OpenAttribute {
  Hdf5Handle handle;
  Hdf5Handle type;
  Index count = 0;
};

// Its count is 0 unless it exists and is of the wanted class.
OpenAttribute open_attribute(hid_t file, const std::string& object, const std::string& name,
                             H5T_class_t wanted) {
  Hdf5Handle handle(H5Aopen_by_name(file, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  if (handle < 0) return {Hdf5Handle(), Hdf5Handle()};
  Hdf5Handle type(H5Aget_type(handle));
  const Index count = H5Sget_simple_extent_npoints(Hdf5Handle(H5Aget_space(handle)));
  const bool usable = H5Tget_class(type) == wanted && count > 0;
  return {std::move(handle), std::move(type), usable ? count : 0};
}

Hdf5Handle variable_text_type() {
  Hdf5Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

}  // namespace

std::vector<std::string> Hdf5File::attribute_names(const std::string& object) const {
  std::vector<std::string> names;
  const auto add = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return herr_t{0};
  };
  // A dangling link fails here, and has no attributes.
  H5Aiterate_by_name(handle_, object.c_str(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add, &names,
                     H5P_DEFAULT);
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> Hdf5File::text_attribute(const std::string& object,
                                                  const std::string& name) const {
  return read_text_attribute(handle_, object, name);
}

std::vector<std::string> read_text_attribute(hid_t place, const std::string& object,
                                             const std::string& name) {
  const auto [attribute, type, count] = open_attribute(place, object, name, H5T_STRING);
  std::vector<std::string> texts;
  if (count == 0) return texts;
  const std::string label = "the attribute " + name;
  if (H5Tis_variable_str(type) <= 0) {
    const std::size_t width = H5Tget_size(type);
    std::string bytes(count * width, '\0');
    check_read(H5Aread(attribute, type, bytes.data()), label);
    for (std::size_t start = 0; start < bytes.size(); start += width) {
      const std::string_view padded = std::string_view(bytes).substr(start, width);
      texts.emplace_back(
          trimmed(padded.substr(0, padded.find('\0'))));  // Fortran pads with spaces.
    }
    return texts;
  }
  std::vector<char*> pointers(count);
  check_read(H5Aread(attribute, type, pointers.data()), label);
  for (char* text : pointers) {
    texts.emplace_back(text == nullptr ? "" : text);
    H5free_memory(text);
  }
  return texts;
}

std::vector<Index> Hdf5File::integer_attribute(const std::string& object,
                                               const std::string& name) const {
  const auto [attribute, type, count] = open_attribute(handle_, object, name, H5T_INTEGER);
  std::vector<Index> numbers(count);
  if (count > 0) check_read(H5Aread(attribute, H5T_NATIVE_INT64, numbers.data()), name_);
  return numbers;
}

void Hdf5File::set_attribute(const std::string& object, const std::string& name,
                             const Attribute& value) {
  assert(!shared_);
  const auto write = [&](hid_t type, const void* data, std::optional<hsize_t> count) {
    const Hdf5Handle space(count ? H5Screate_simple(1, &*count, nullptr) : H5Screate(H5S_SCALAR));
    const Hdf5Handle attribute(
        check_write(H5Acreate_by_name(handle_, object.c_str(), name.c_str(), type, space,
                                      H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                    name_));
    if (count != 0) check_write(H5Awrite(attribute, type, data), name_);
  };
  if (const auto* integer = std::get_if<Index>(&value)) {
    write(H5T_NATIVE_INT64, integer, std::nullopt);
  } else if (const auto* real = std::get_if<double>(&value)) {
    write(H5T_NATIVE_DOUBLE, real, std::nullopt);
  } else if (const auto* integers = std::get_if<std::vector<Index>>(&value)) {
    write(H5T_NATIVE_INT64, integers->data(), integers->size());
  } else if (const auto* reals = std::get_if<std::vector<double>>(&value)) {
    write(H5T_NATIVE_DOUBLE, reals->data(), reals->size());
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    const char* pointer = text->c_str();
    write(variable_text_type(), &pointer, std::nullopt);
  } else {
    std::vector<const char*> pointers;
    for (const auto& each : std::get<std::vector<std::string>>(value)) {
      pointers.push_back(each.c_str());
    }
    write(variable_text_type(), pointers.data(), pointers.size());
  }
}

}  // namespace barynet
