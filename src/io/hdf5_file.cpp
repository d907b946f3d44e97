#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "hdf5_calls.hpp"
#include "posix_file.hpp"

#ifdef BARYNET_WITH_MPI
#include "barynet/mpi/handle.hpp"
#endif

namespace barynet {
namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

void silence_hdf5() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

Hdf5Handle file_access() {
  silence_hdf5();
  Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // Cluster file systems often lack locks, and a file being written has a private name anyway.
  H5Pset_file_locking(access, false, true);
  // A subsample must not read the rows between its own, nor a small write touch other ranks' rows.
  H5Pset_sieve_buf_size(access, 0);
  return access;
}

Hdf5Handle writing_access() {
  Hdf5Handle access = file_access();
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);  // For attributes over 64 kB.
  return access;
}

Hdf5Handle making_groups() {
  Hdf5Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(links, 1);
  return links;
}

}  // namespace

void throw_hdf5_error(Fault fault, const std::string& name) {
  std::string cause;
  const auto deepest = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, deepest, &cause);
  // A failed system call comes with a dump of its arguments.
  constexpr std::string_view label = "error message = '";
  if (const auto start = cause.find(label); start != std::string::npos) {
    cause.erase(0, start + label.size());
    cause = cause.substr(0, cause.find('\''));
  }
  throw Error(fault, fmt::format("cannot {} {}: {}", fault == Fault::bad_input ? "read" : "write",
                                 name, cause));
}

Hdf5Handle::~Hdf5Handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

Hdf5File Hdf5File::open(const std::string& path) {
  const Hdf5Handle access = file_access();
  H5Pset_cache(access, 0, 521, std::size_t{16} << 20, 1);  // Batches end inside chunks.
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
  return {Hdf5Handle(check_read(file, path + " as HDF5")), path, false};
}

Hdf5File Hdf5File::update(const std::string& path, const std::string& name) {
  const Hdf5Handle access = writing_access();
  return {Hdf5Handle(check_write(H5Fopen(path.c_str(), H5F_ACC_RDWR, access), name)), name, false};
}

Hdf5File Hdf5File::create(const Communicator& world, const std::string& path,
                          const std::string& name, Index reserved_bytes) {
  const Hdf5Handle access = writing_access();
  const Hdf5Handle creation(H5Pcreate(H5P_FILE_CREATE));
  H5Pset_userblock(creation, reserved_bytes);
  // Writes that begin at such offsets fill large pages of the cache, in three quarters of the time.
  // HDF5 would want reserved bytes aligned too.
  constexpr hsize_t large_dataset = 32 << 20, alignment = 512 << 10;
  if (reserved_bytes == 0) H5Pset_alignment(access, large_dataset, alignment);
  const bool shared = world.size() > 1;  // One rank is spared the start of MPI-IO.
#ifdef BARYNET_WITH_MPI
  if (shared) check_write(H5Pset_fapl_mpio(access, mpi_handle(world), MPI_INFO_NULL), name);
#endif
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_EXCL, creation, access);
  return {Hdf5Handle(check_write(file, name)), name, shared};
}

bool Hdf5File::has_signature(const std::string& path) {
  silence_hdf5();
  return H5Fis_hdf5(path.c_str()) > 0;
}

Hdf5File::~Hdf5File() {
  // Closing is collective, and other ranks may not be unwinding.
  if (shared_ && std::uncaught_exceptions() > 0) handle_.release();
}

void Hdf5File::close() {
  // Open MPI drops the errors that come only as a file closes, as a full quota's do on NFS. A flush
  // syncs the file, and reports them. A rank that then fails must still join the others in closing.
  const bool flushed = !shared_ || H5Fflush(handle_, H5F_SCOPE_LOCAL) >= 0;
  check_write(H5Fclose(handle_.release()), name_);
  if (!flushed) throw lost_bytes(name_);
}

bool Hdf5File::has_group(const std::string& path) const {
  return Hdf5Handle(H5Gopen2(handle_, path.c_str(), H5P_DEFAULT)) >= 0;
}

std::optional<Hdf5Dataset> Hdf5File::dataset(const std::string& path) const {
  Hdf5Handle dataset(H5Dopen2(handle_, path.c_str(), H5P_DEFAULT));
  if (dataset < 0) return std::nullopt;
  return Hdf5Dataset(std::move(dataset), name_ + ":" + path);
}

std::vector<std::string> Hdf5File::objects(const std::string& group) const {
  std::vector<std::string> paths;
  const auto add = [](hid_t /*group*/, const char* path, const H5L_info_t* /*link*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(path);
    return herr_t{0};
  };
  check_read(H5Lvisit_by_name(handle_, group.c_str(), H5_INDEX_NAME, H5_ITER_NATIVE, add, &paths,
                              H5P_DEFAULT),
             name_);
  std::ranges::sort(paths);
  return paths;
}

void Hdf5File::create_group(const std::string& path) {
  const Hdf5Handle links = making_groups();
  const Hdf5Handle group(
      check_write(H5Gcreate2(handle_, path.c_str(), links, H5P_DEFAULT, H5P_DEFAULT), name_));
}

Hdf5Dataset Hdf5File::create_dataset(const std::string& path, ElementType type,
                                     std::vector<Index> shape) {
  std::vector<hsize_t> extents(shape.begin(), shape.end());
  std::vector<hsize_t> limits = extents;
  const auto rank = static_cast<int>(shape.size());
  const Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  const Hdf5Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  if (shape[0] == growing) {
    extents[0] = 8192;
    H5Pset_chunk(creation, rank, extents.data());
    H5Pset_chunk_cache(access, 0, 0, 1);  // Rows are written once.
    extents[0] = 0;
    limits[0] = H5S_UNLIMITED;
  }
  const Hdf5Handle space(H5Screate_simple(rank, extents.data(), limits.data()));
  const Hdf5Handle element = hdf5_type(type);
  const Hdf5Handle links = making_groups();
  const hid_t dataset = H5Dcreate2(handle_, path.c_str(), element, space, links, creation, access);
  return {Hdf5Handle(check_write(dataset, name_)), name_};
}

void Hdf5File::write_shares(const Communicator& world, const std::string& path, ElementType type,
                            const void* own, Index count, std::vector<Index> shape) {
  for (const Index extent : shape) count /= extent;
  const Rows rows{world.sum_before(count), count};
  shape.insert(shape.begin(), world.sum(count));
  Hdf5Dataset dataset = create_dataset(path, type, std::move(shape));
  world.together([&] { dataset.write(rows, type, own); });
}

void Hdf5File::link(const std::string& existing, const std::string& path) {
  const Hdf5Handle links = making_groups();
  check_write(H5Lcreate_hard(handle_, existing.c_str(), handle_, path.c_str(), links, H5P_DEFAULT),
              name_);
}

// HDF5 also ties its clean-up to MPI_Finalize, unless it starts first.
void start_hdf5_without_cleanup() {
  H5dont_atexit();
  H5open();
}

std::string hdf5_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("{}.{}.{}", major, minor, release);
}

}  // namespace barynet
