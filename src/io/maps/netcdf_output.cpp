#include "netcdf_output.hpp"

#include <fmt/format.h>
#include <hdf5.h>
#include <netcdf.h>

#include <cctype>
#include <cstring>
#include <filesystem>

#include "barynet/io/text.hpp"

namespace barynet {
namespace {

/// Leaves room for suffixes.
constexpr std::size_t longest_name = NC_MAX_NAME - 56;

std::string legal_name(const std::string& wanted) {
  std::string name(trimmed(printable(wanted.substr(0, longest_name))));
  for (char& c : name) {
    if (c == '/' || std::iscntrl(static_cast<unsigned char>(c)) != 0) c = '_';
  }
  const auto first = static_cast<unsigned char>(name[0]);
  return first > 127 || std::isalnum(first) != 0 ? name : fmt::format("v{}", name);
}

/// A further reference to the HDF5 file that is open at this path, or -1. netCDF 4.9 crashes if
/// HDF5 fails to close a file, as on a full disk, so the last reference must be another's.
hid_t hold_hdf5_file(const std::string& path) {
  std::vector<hid_t> files(std::max<ssize_t>(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE), 0));
  H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_FILE, files.size(), files.data());
  for (const hid_t file : files) {
    std::string name(path.size(), '\0');
    if (H5Fget_name(file, name.data(), name.size() + 1) == size_of(path) && name == path)
      return H5Iinc_ref(file) > 0 ? file : -1;
  }
  return -1;
}

}  // namespace

NetcdfOutput::NetcdfOutput(const std::string& path, std::string name) : name_(std::move(name)) {
  // The library would take a path such as http://a.nc for a URL, but never a canonical one.
  const std::string plain = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  check(nc_create(plain.c_str(), NC_NETCDF4, &id_));
  hdf5_file_ = hold_hdf5_file(plain);
}

NetcdfOutput::~NetcdfOutput() {
  if (id_ >= 0) nc_close(id_);
  if (hdf5_file_ >= 0) H5Fclose(hdf5_file_);
}

void NetcdfOutput::check(int status) const {
  if (status == NC_NOERR) return;
  // The library says only "HDF error" of a full disk.
  const bool is_system = status == NC_EHDFERR &&
                         (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO);
  throw failure(fmt::format("cannot write {}: {}", name_,
                            is_system ? std::strerror(errno) : nc_strerror(status)));
}

std::string NetcdfOutput::claim(const std::string& wanted, std::string_view suffix) {
  std::string name = legal_name(wanted);
  while (!claimed_.insert(name).second) name += suffix;
  return name;
}

int NetcdfOutput::add_axis(const std::string& name, Index length, bool is_unlimited) {
  int axis = 0;
  check(nc_def_dim(id_, name.c_str(), is_unlimited ? NC_UNLIMITED : length, &axis));
  return axis;
}

int NetcdfOutput::add_variable(const std::string& name, int type, std::span<const int> axes) {
  int variable = 0;
  check(nc_def_var(id_, name.c_str(), type, static_cast<int>(axes.size()), axes.data(), &variable));
  if (type != NC_STRING) check(nc_def_var_fill(id_, variable, NC_NOFILL, nullptr));
  return variable;
}

void NetcdfOutput::set_text(int variable, const std::string& name, const std::string& text) {
  const std::string legible = printable(text);
  if (!text.empty())
    check(nc_put_att_text(id_, variable, name.c_str(), legible.size(), legible.data()));
}

void NetcdfOutput::copy_attribute(const NetcdfVariable& from, const std::string& name,
                                  int variable) {
  nc_type type = NC_NAT;
  if (nc_inq_atttype(from.group, from.id, name.c_str(), &type) != NC_NOERR || type > NC_STRING)
    return;
  // A classic file may use a name or a type of fill value that netCDF-4 refuses.
  const int status = nc_copy_att(from.group, from.id, name.c_str(), id_, variable);
  if (status != NC_ENAMEINUSE && status != NC_EBADTYPE && status != NC_EBADNAME) check(status);
}

void NetcdfOutput::close() {
  check(nc_close(std::exchange(id_, -1)));
  if (hdf5_file_ >= 0 && H5Fclose(std::exchange(hdf5_file_, -1)) < 0) check(NC_EHDFERR);
}

std::vector<Slab> slabs_of(std::span<const NetcdfAxis> axes, Index first, Index count) {
  std::vector<Slab> slabs;
  for (const Index end = first + count; first < end; first += slabs.back().size) {
    Slab& slab = slabs.emplace_back(
        Slab{std::vector<std::size_t>(axes.size()), std::vector<std::size_t>(axes.size(), 1)});
    bool is_whole = true;  // Whether it covers all the faster axes.
    for (Index k = size_of(axes) - 1, rest = first; k >= 0; rest /= axes[k--].length) {
      const Index start = rest % axes[k].length;
      const Index run = is_whole ? std::min(axes[k].length - start, (end - first) / slab.size) : 1;
      slab.start[k] = start;
      slab.count[k] = run;
      slab.size *= run;
      is_whole = is_whole && run == axes[k].length;
    }
  }
  return slabs;
}

}  // namespace barynet
