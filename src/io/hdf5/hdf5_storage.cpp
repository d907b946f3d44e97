#include "hdf5_storage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "barynet/io/text.hpp"
#include "hdf5_calls.hpp"

namespace barynet {
namespace {

// Virtual datasets may be made of others, and even of themselves.
constexpr int deepest_source = 8;

StoredType stored_type(hid_t type) {
  return {H5Tget_class(type) != H5T_FLOAT, H5Tget_sign(type) != H5T_SGN_NONE,
          static_cast<int>(8 * H5Tget_size(type))};
}

StoredAttribute read_attribute(hid_t dataset, const std::string& name) {
  StoredAttribute found;
  if (H5Aexists(dataset, name.c_str()) <= 0) return found;
  const Hdf5Handle attribute(H5Aopen(dataset, name.c_str(), H5P_DEFAULT));
  const Hdf5Handle type(H5Aget_type(attribute));
  if (H5Tget_class(type) == H5T_STRING) {
    const std::vector<std::string> texts = read_text_attribute(dataset, ".", name);
    if (!texts.empty()) found.text = texts[0];
    return found;
  }
  found.type = stored_type(type);
  found.numbers.resize(H5Sget_simple_extent_npoints(Hdf5Handle(H5Aget_space(attribute))));
  if (H5Aread(attribute, H5T_NATIVE_DOUBLE, found.numbers.data()) < 0) found.numbers.clear();
  return found;
}

// What unwritten elements read as. Zero if they are left as they were.
double fill_value(hid_t creation) {
  double fill = 0;
  H5D_fill_time_t when = H5D_FILL_TIME_NEVER;
  H5Pget_fill_time(creation, &when);
  if (when != H5D_FILL_TIME_NEVER) H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &fill);
  return fill;
}

std::vector<Index> chunk_extents(hid_t creation, std::size_t rank) {
  std::vector<hsize_t> extents(rank);
  H5Pget_chunk(creation, static_cast<int>(rank), extents.data());
  return {extents.begin(), extents.end()};
}

double count_chunks(std::span<const Index> shape, std::span<const Index> chunk) {
  double count = 1;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    count *= std::ceil(static_cast<double>(shape[k]) / static_cast<double>(chunk[k]));
  }
  return count;
}

// From one of HDF5's calls that give a name's length if they have no buffer.
template <class Get>
std::string name_from(Get get) {
  std::string name(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

// Where HDF5 looks for a virtual dataset's source, in its order.
std::optional<std::string> find_source_file(hid_t dataset, const std::filesystem::path& name) {
  const std::filesystem::path own =
      name_from([&](char* text, std::size_t size) { return H5Fget_name(dataset, text, size); });
  if (name == ".") return own;
  const std::filesystem::path relative = name.is_absolute() ? name.filename() : name;
  std::vector<std::filesystem::path> places;
  if (name.is_absolute()) places.push_back(name);
  const char* prefixes = std::getenv("HDF5_VDS_PREFIX");
  for (std::string prefix : split(prefixes == nullptr ? "" : prefixes, ':')) {
    constexpr std::string_view origin = "${ORIGIN}";
    if (prefix.starts_with(origin)) prefix.replace(0, origin.size(), own.parent_path() / ".");
    places.push_back(prefix / relative);
  }
  places.insert(places.end(), {own.parent_path() / relative, relative,
                               std::filesystem::weakly_canonical(own).parent_path() / relative});
  const auto found = std::ranges::find_if(places, [](const std::filesystem::path& place) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(place, ignored);
  });
  return found == places.end() ? std::nullopt : std::optional(found->string());
}

std::string unwritten_part(const Hdf5Dataset& dataset, const Decoding& decoding, int depth);

std::string unwritten_source(const Hdf5Dataset& dataset, hid_t creation, const Decoding& decoding,
                             int depth) {
  if (depth == deepest_source) return "its virtual sources are nested without end";
  std::size_t count = 0;
  H5Pget_virtual_count(creation, &count);
  double covered = 0;
  for (std::size_t k = 0; k < count; ++k) {
    const hssize_t mapped = H5Sget_select_npoints(Hdf5Handle(H5Pget_virtual_vspace(creation, k)));
    // A mapping without end leaves no gap, since the dataset is opened to stop at the first.
    if (mapped < 0) return "";
    covered += static_cast<double>(mapped);
    const auto name = [&](auto get) {
      return name_from([&](char* text, std::size_t size) { return get(creation, k, text, size); });
    };
    const std::string file_name = name(H5Pget_virtual_filename);
    const std::string path = name(H5Pget_virtual_dsetname);
    const auto file = find_source_file(dataset.handle(), file_name);
    const auto source = file ? Hdf5File::open(*file).dataset(path) : std::nullopt;
    const std::string label = fmt::format("its virtual source {}:{}", file_name, path);
    if (!source) return label + " is missing";
    const double held = static_cast<double>(source->rows()) * static_cast<double>(source->width());
    if (held < static_cast<double>(mapped)) return label + " is too short";
    if (const std::string part = unwritten_part(*source, decoding, depth + 1); !part.empty()) {
      return fmt::format("in {}, {}", label, part);
    }
  }
  const double size = static_cast<double>(dataset.rows()) * static_cast<double>(dataset.width());
  return covered < size ? "its virtual sources leave a gap" : "";
}

// Empty if there is none.
std::string unwritten_part(const Hdf5Dataset& dataset, const Decoding& decoding, int depth) {
  if (dataset.rows() == 0 || dataset.width() == 0) return "";
  const Hdf5Handle creation(H5Dget_create_plist(dataset.handle()));
  double fill = fill_value(creation);
  decoding.apply({&fill, 1});
  H5D_fill_time_t when = H5D_FILL_TIME_NEVER;
  H5Pget_fill_time(creation, &when);
  if (std::isnan(fill) && when != H5D_FILL_TIME_NEVER) return "";

  const H5D_layout_t layout = H5Pget_layout(creation);
  if (layout == H5D_VIRTUAL) return unwritten_source(dataset, creation, decoding, depth);
  if (layout != H5D_CHUNKED) {
    const bool external = H5Pget_external_count(creation) > 0;
    return external || H5Dget_storage_size(dataset.handle()) > 0 ? "" : "it was never written";
  }
  hsize_t written = 0;
  const Hdf5Handle space(H5Dget_space(dataset.handle()));
  check_read(H5Dget_num_chunks(dataset.handle(), space, &written), dataset.name());
  const double all = count_chunks(dataset.shape(), chunk_extents(creation, dataset.shape().size()));
  const double absent = all - static_cast<double>(written);
  return absent > 0 ? fmt::format("{} of its {} chunks were never written", absent, all) : "";
}

}  // namespace

Decoding decoding_of(const Hdf5Dataset& dataset, std::span<const double> more_missing) {
  // Many writers name zero as the fill value, and it is data all the same.
  const double fill = fill_value(Hdf5Handle(H5Dget_create_plist(dataset.handle())));
  return {stored_type(Hdf5Handle(H5Dget_type(dataset.handle()))),
          [&](const std::string& name) { return read_attribute(dataset.handle(), name); },
          fill != 0 ? std::optional(fill) : std::nullopt, more_missing};
}

void require_written(const Hdf5Dataset& dataset, const Decoding& decoding) {
  const std::string part = unwritten_part(dataset, decoding, 0);
  if (!part.empty()) throw bad_input(fmt::format("{} is incomplete: {}", dataset.name(), part));
}

std::optional<Hdf5Dataset> open_beside_netcdf(const std::string& file, const std::string& path) {
  const Hdf5Handle opened(check_read(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), file));
  Hdf5Handle dataset(H5Dopen2(opened, path.c_str(), H5P_DEFAULT));
  if (dataset < 0) return std::nullopt;
  return Hdf5Dataset(std::move(dataset), file + ":" + path);
}

ChunkCache cache_for_rows(std::span<const Index> shape, std::span<const Index> chunk,
                          Index element_bytes) {
  auto chunk_bytes = static_cast<double>(element_bytes);
  for (const Index extent : chunk) chunk_bytes *= static_cast<double>(extent);
  const double chunks = count_chunks(shape.subspan(1), chunk.subspan(1));
  // No reader comes back to more than this, short of a single larger chunk.
  constexpr double most_bytes = 0x1p30;
  const double bytes = std::max(std::min(chunks * chunk_bytes, most_bytes), chunk_bytes);
  // HDF5 advises ten slots or more for each chunk.
  return {static_cast<std::size_t>(bytes),
          static_cast<std::size_t>(std::min(10 * chunks, 1e6)) + 1};
}

std::optional<Hdf5Dataset> Hdf5File::dataset_for_rows(const std::string& path) const {
  const Hdf5Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_virtual_view(access, H5D_VDS_FIRST_MISSING);
  // The cache is set when a dataset is opened, so this one must be closed first.
  if (const std::optional<Hdf5Dataset> found = dataset(path)) {
    const Hdf5Handle creation(H5Dget_create_plist(found->handle()));
    if (H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_nfilters(creation) > 0) {
      const std::size_t bytes = H5Tget_size(Hdf5Handle(H5Dget_type(found->handle())));
      const ChunkCache cache =
          cache_for_rows(found->shape(), chunk_extents(creation, found->shape().size()),
                         static_cast<Index>(bytes));
      H5Pset_chunk_cache(access, cache.slots, cache.bytes, 1);
    }
  } else {
    return std::nullopt;
  }
  const std::string name = name_ + ":" + path;
  return Hdf5Dataset(Hdf5Handle(check_read(H5Dopen2(handle_, path.c_str(), access), name)), name);
}

}  // namespace barynet
