#include "netcdf_file.hpp"

#include <fmt/format.h>
#include <netcdf.h>
#include <netcdf_filter.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "barynet/io/text.hpp"
#include "hdf5/hdf5_storage.hpp"
#include "layout.hpp"
#include "variable_reader.hpp"

namespace barynet {
namespace {

struct NumericType {
  nc_type code;
  StoredType stored;
  double default_fill;
};

constexpr std::array<NumericType, 10> numeric_types{{
    {NC_BYTE, {true, true, 8}, NC_FILL_BYTE},
    {NC_UBYTE, {true, false, 8}, NC_FILL_UBYTE},
    {NC_SHORT, {true, true, 16}, NC_FILL_SHORT},
    {NC_USHORT, {true, false, 16}, NC_FILL_USHORT},
    {NC_INT, {true, true, 32}, NC_FILL_INT},
    {NC_UINT, {true, false, 32}, NC_FILL_UINT},
    {NC_INT64, {true, true, 64}, static_cast<double>(NC_FILL_INT64)},
    {NC_UINT64, {true, false, 64}, static_cast<double>(NC_FILL_UINT64)},
    {NC_FLOAT, {false, true, 32}, NC_FILL_FLOAT},
    {NC_DOUBLE, {false, true, 64}, NC_FILL_DOUBLE},
}};

const NumericType* numeric_type(nc_type code) {
  const auto* found = std::ranges::find(numeric_types, code, &NumericType::code);
  return found == numeric_types.end() ? nullptr : found;
}

/// No model's grid has more, and a damaged header must not make opening a file take all memory.
constexpr Index most_compared_points = Index{1} << 27;

using Name = std::array<char, NC_MAX_NAME + 1>;

/// A start or a count for each stored axis.
std::vector<std::size_t> with_hidden(const NetcdfVariable& variable, std::size_t hidden,
                                     std::span<const std::size_t> shown) {
  std::vector<std::size_t> all(variable.hidden_axes, hidden);
  all.insert(all.end(), shown.begin(), shown.end());
  return all;
}

/// Those of a group and of the groups above it.
std::vector<int> unlimited_axes(int group) {
  std::vector<int> axes;
  do {
    int count = 0;
    nc_inq_unlimdims(group, &count, nullptr);
    axes.resize(axes.size() + count);
    nc_inq_unlimdims(group, nullptr, axes.data() + axes.size() - count);
  } while (nc_inq_grp_parent(group, &group) == NC_NOERR);
  return axes;
}

}  // namespace

bool NetcdfVariable::is_numeric() const { return numeric_type(type) != nullptr; }

bool NetcdfVariable::has_axis(int axis) const {
  return std::ranges::find(axes, axis, &NetcdfAxis::id) != axes.end();
}

bool NetcdfVariable::is_axis() const {
  return axes.size() == 1 && path.ends_with("/" + axes[0].name);
}

std::vector<std::string> NetcdfVariable::attribute_names() const {
  std::vector<std::string> names;
  for (Name found{};
       nc_inq_attname(group, id, static_cast<int>(names.size()), found.data()) == NC_NOERR;)
    names.emplace_back(found.data());
  return names;
}

StoredAttribute NetcdfVariable::attribute(const std::string& attribute_name) const {
  const char* key = attribute_name.c_str();
  StoredAttribute found;
  nc_type code = NC_NAT;
  std::size_t count = 0;
  if (nc_inq_att(group, id, key, &code, &count) != NC_NOERR || count == 0) return found;
  if (const NumericType* numeric = numeric_type(code)) {
    found.type = numeric->stored;
    found.numbers.resize(count);
    nc_get_att_double(group, id, key, found.numbers.data());
  } else if (code == NC_CHAR) {
    found.text.resize(count);
    nc_get_att_text(group, id, key, found.text.data());
    found.text.resize(std::min(found.text.find('\0'), count));
  } else if (code == NC_STRING) {
    std::vector<char*> texts(count);
    nc_get_att_string(group, id, key, texts.data());
    for (const char* part : texts) found.text += fmt::format(" {}", part == nullptr ? "" : part);
    nc_free_string(count, texts.data());
  }
  found.text = std::string(trimmed(found.text));
  return found;
}

std::string NetcdfVariable::description() const {
  std::vector<std::string> extents;
  for (const NetcdfAxis& axis : axes)
    extents.push_back(fmt::format("{}={}", axis.name, axis.length));
  if (extents.empty()) extents = {"scalar"};
  return fmt::format("{} ({})", name, fmt::join(extents, ", "));
}

NetcdfFile::NetcdfFile(const Location& location) : path_(location.file) {
  // NC_SHARE turns off a classic file's buffer, which reads each byte twice or more. Short records
  // need it, since each would take a system call.
  const Index record_bytes = check_classic_file(path_);
  const bool buffered = record_bytes > 0 && record_bytes < 4096;
  std::size_t longest_read = buffered ? 64 << 10 : 256 << 10;
  // The library would take a path such as http://a.nc for a URL, but never a canonical one.
  check(nc__open(std::filesystem::canonical(path_).c_str(), buffered ? NC_NOWRITE : NC_SHARE,
                 &longest_read, &id_));
  try {
    int group = id_;
    const std::string wanted = std::filesystem::path("/") / location.group;
    if (wanted != "/" && nc_inq_grp_full_ncid(id_, wanted.c_str(), &group) != NC_NOERR) {
      throw bad_input(fmt::format("{} has no group {}", path_, wanted));
    }
    list_group(group, "", true);
    list_groups_below(group, "");
    while (nc_inq_grp_parent(group, &group) == NC_NOERR) list_group(group, "", false);
    for (NetcdfVariable& variable : variables_) hide_repeating_axes(variable);
  } catch (...) {
    nc_close(id_);
    throw;
  }
}

NetcdfFile::~NetcdfFile() { nc_close(id_); }

NetcdfVariable NetcdfFile::root() const { return {"", "/", id_, NC_GLOBAL, NC_NAT, true, {}}; }

void NetcdfFile::check(int status) const {
  if (status != NC_NOERR)
    throw bad_input(fmt::format("cannot read {}: {}", path_, nc_strerror(status)));
}

void NetcdfFile::list_group(int group, const std::string& prefix, bool is_own) {
  std::size_t length = 0;
  check(nc_inq_grpname_full(group, &length, nullptr));
  std::string group_path(length, '\0');
  check(nc_inq_grpname_full(group, nullptr, group_path.data()));
  int count = 0;
  check(nc_inq_nvars(group, &count));
  const std::vector<int> unlimited = unlimited_axes(group);
  for (int id = 0; id < count; ++id) {
    Name name{};
    nc_type type = NC_NAT;
    int rank = 0;
    check(nc_inq_var(group, id, name.data(), &type, &rank, nullptr, nullptr));
    const std::string path = std::filesystem::path(group_path) / name.data();
    NetcdfVariable variable{prefix + name.data(), path, group, id, type, is_own, {}};
    std::vector<int> axes(rank);
    check(nc_inq_vardimid(group, id, axes.data()));
    for (const int axis : axes) {
      check(nc_inq_dim(group, axis, name.data(), &length));
      variable.axes.push_back(
          {axis, name.data(), static_cast<Index>(length), std::ranges::count(unlimited, axis) > 0});
    }
    variables_.push_back(std::move(variable));
  }
}

void NetcdfFile::list_groups_below(int group, const std::string& prefix) {
  int count = 0;
  check(nc_inq_grps(group, &count, nullptr));
  std::vector<int> children(count);
  check(nc_inq_grps(group, nullptr, children.data()));
  for (const int child : children) {
    Name name{};
    check(nc_inq_grpname(child, name.data()));
    const std::string below = prefix + name.data() + "/";
    list_group(child, below, false);
    list_groups_below(child, below);
  }
}

// Such an axis would make rows, and so turn time steps into repeats of one point.
void NetcdfFile::hide_repeating_axes(NetcdfVariable& variable) const {
  const auto has_it_as_bounds = [&](const NetcdfVariable& other) {
    return other.text("bounds") == variable.name;
  };
  if (variable.axes.size() <= 2 || !variable.is_numeric() || !is_longitude_or_latitude(variable) ||
      std::ranges::any_of(variables_, has_it_as_bounds)) {
    return;
  }
  // Of the last two axes, at this place on the first.
  const auto slice = [&](Index place) {
    std::vector<std::size_t> start(variable.axes.size(), 0);
    std::vector<std::size_t> count(variable.axes.size(), 1);
    start[0] = place;
    for (std::size_t k = count.size() - 2; k < count.size(); ++k)
      count[k] = variable.axes[k].length;
    std::vector<double> numbers(count.back() * count[count.size() - 2]);
    read(variable, start, count, numbers.data());
    return numbers;
  };
  const auto is_same = [](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b));
  };
  const Index points = count_points(variable.axes);
  if (points == 0 || count_points(std::span(variable.axes).last(2)) > most_compared_points) return;
  while (variable.axes.size() > 2) {
    const Index last = variable.axes[0].length - 1;
    const std::vector<double> first = slice(0);
    for (const Index place : {std::min<Index>(1, last), last / 2, last}) {
      if (!std::ranges::equal(first, slice(place), is_same)) return;
    }
    variable.axes.erase(variable.axes.begin());
    ++variable.hidden_axes;
  }
}

const NetcdfVariable* NetcdfFile::find(const std::string& name) const {
  const std::string lower = lowercase(name);
  std::vector<const NetcdfVariable*> alike;
  for (const NetcdfVariable& variable : variables_) {
    if (variable.name == name || variable.path == name) return &variable;
    if (lowercase(variable.name) == lower) alike.push_back(&variable);
  }
  return alike.size() == 1 ? alike[0] : nullptr;
}

Decoding NetcdfFile::decoding(const NetcdfVariable& variable,
                              std::span<const double> more_missing) const {
  const NumericType& type = *numeric_type(variable.type);
  int unfilled = 0;
  check(nc_inq_var_fill(variable.group, variable.id, &unfilled, nullptr));
  // Bytes have no value to spare, unless the writer asked for filling.
  const bool has_default = unfilled == 0 || type.stored.bits > 8;
  Decoding decoding(
      type.stored, [&](const std::string& name) { return variable.attribute(name); },
      has_default ? std::optional(type.default_fill) : std::nullopt, more_missing);
  if (unfilled != 0 && Hdf5File::has_signature(path_)) {
    // A variable is stored under another name where it has that of a dimension.
    const std::filesystem::path path = variable.path;
    auto dataset = open_beside_netcdf(
        path_, path.parent_path() / ("_nc4_non_coord_" + path.filename().string()));
    if (!dataset) dataset = open_beside_netcdf(path_, path);
    if (dataset) require_written(*dataset, decoding);
  }
  return decoding;
}

std::vector<Index> NetcdfFile::prepare(const NetcdfVariable& variable) const {
  std::vector<std::size_t> chunk(variable.hidden_axes + variable.axes.size());
  int storage = NC_CONTIGUOUS;
  check(nc_inq_var_chunking(variable.group, variable.id, &storage, chunk.data()));
  chunk.erase(chunk.begin(), chunk.end() - size_of(variable.axes));
  std::vector<Index> piece(chunk.size(), 1);
  if (storage != NC_CHUNKED) return piece;
  std::size_t filters = 0;
  check(nc_inq_var_filter_ids(variable.group, variable.id, &filters, nullptr));
  ChunkCache cache{0, 1};  // A part of a plain chunk is best read straight from the file.
  if (filters > 0) {
    std::vector<Index> shape;
    for (const NetcdfAxis& axis : variable.axes) shape.push_back(axis.length);
    piece.assign(chunk.begin(), chunk.end());
    cache = cache_for_rows(shape, piece, numeric_type(variable.type)->stored.bits / 8);
  }
  check(nc_set_var_chunk_cache(variable.group, variable.id, cache.bytes, cache.slots, 1));
  return piece;
}

void NetcdfFile::read(const NetcdfVariable& variable, std::span<const std::size_t> start,
                      std::span<const std::size_t> count, double* numbers) const {
  check(nc_get_vara_double(variable.group, variable.id, with_hidden(variable, 0, start).data(),
                           with_hidden(variable, 1, count).data(), numbers));
}

void NetcdfFile::read_stored(const NetcdfVariable& variable, std::span<const std::size_t> start,
                             std::span<const std::size_t> count, void* entries) const {
  check(nc_get_vara(variable.group, variable.id, with_hidden(variable, 0, start).data(),
                    with_hidden(variable, 1, count).data(), entries));
}

std::vector<NetcdfAxis> NetcdfOrigin::other_axes(const NetcdfVariable& variable) const {
  std::vector<NetcdfAxis> others = variable.axes;
  std::erase_if(others, [&](const NetcdfAxis& axis) {
    return std::ranges::count(row_axes, axis.id, &NetcdfAxis::id) > 0;
  });
  return others;
}

const NetcdfVariable* NetcdfOrigin::axis_variable(const NetcdfAxis& axis) const {
  for (const NetcdfVariable& variable : file->variables()) {
    if (variable.is_axis() && variable.has_axis(axis.id)) return &variable;
  }
  return nullptr;
}

}  // namespace barynet
