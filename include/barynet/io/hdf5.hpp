#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "barynet/io/rows.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

using Attribute = std::variant<Index, double, std::string, std::vector<Index>, std::vector<double>,
                               std::vector<std::string>>;

/// How elements are held in memory, and in the datasets that barynet creates.
struct ElementType {
  enum class Kind { real, integer, byte, text };
  Kind kind = Kind::real;
  Index bytes = 8;

  static constexpr ElementType real() { return {Kind::real, 8}; }
  static constexpr ElementType integer() { return {Kind::integer, 8}; }
  static constexpr ElementType byte() { return {Kind::byte, 1}; }
  /// UTF-8, padded with zeros.
  static constexpr ElementType text(Index bytes) { return {Kind::text, bytes}; }
};

template <class T>
inline constexpr ElementType element_type_of = sizeof(T) == 1          ? ElementType::byte()
                                               : std::is_integral_v<T> ? ElementType::integer()
                                                                       : ElementType::real();

/// Owns an HDF5 identifier.
class Hdf5Handle {
 public:
  explicit Hdf5Handle(std::int64_t id = -1) : id_(id) {}
  Hdf5Handle(Hdf5Handle&& other) noexcept : id_(other.release()) {}
  Hdf5Handle& operator=(Hdf5Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Hdf5Handle();

  operator std::int64_t() const { return id_; }  // NOLINT(google-explicit-constructor)
  std::int64_t release() { return std::exchange(id_, -1); }

 private:
  std::int64_t id_;
};

/// A row is one position on the first axis. Reads and writes do not communicate.
class Hdf5Dataset {
 public:
  Hdf5Dataset(Hdf5Handle handle, std::string name);

  [[nodiscard]] std::int64_t handle() const { return handle_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<Index>& shape() const { return shape_; }
  /// Such as "100 x 2".
  [[nodiscard]] std::string shape_text() const;
  [[nodiscard]] Index rows() const { return shape_.empty() ? 0 : shape_[0]; }
  /// Elements in a row.
  [[nodiscard]] Index width() const;
  [[nodiscard]] bool is_numeric() const;

  void read(Rows rows, ElementType type, void* elements) const;
  /// The same for positions on the second axis.
  void read_across(Rows positions, ElementType type, void* elements) const;
  void write(Rows rows, ElementType type, const void* elements);
  /// For a dataset created with `Hdf5File::growing` rows. Collective.
  void resize(Index rows);

 private:
  [[nodiscard]] std::pair<Hdf5Handle, Hdf5Handle> memory_and_file_spaces(Rows rows,
                                                                         int axis = 0) const;

  Hdf5Handle handle_;
  std::string name_;
  std::vector<Index> shape_;
};

class Hdf5File {
 public:
  /// As the first extent of a shape: the dataset starts empty and can be resized.
  static constexpr Index growing = -1;

  /// For reading, by this rank alone.
  [[nodiscard]] static Hdf5File open(const std::string& path);
  /// For changes, by this rank alone. Messages call the file `name`.
  [[nodiscard]] static Hdf5File update(const std::string& path, const std::string& name);
  /// For writing by all ranks. This, `close` and all that adds objects are then collective.
  /// HDF5 leaves the first `reserved_bytes` alone.
  [[nodiscard]] static Hdf5File create(const Communicator& world, const std::string& path,
                                       const std::string& name, Index reserved_bytes = 0);
  [[nodiscard]] static bool has_signature(const std::string& path);
  Hdf5File(Hdf5File&&) noexcept = default;
  ~Hdf5File();

  [[nodiscard]] bool has_group(const std::string& path) const;
  [[nodiscard]] std::optional<Hdf5Dataset> dataset(const std::string& path) const;
  /// The same, set up to be read in many steps from its first row to its last.
  [[nodiscard]] std::optional<Hdf5Dataset> dataset_for_rows(const std::string& path) const;
  /// Paths from `group` to all objects below it, sorted.
  [[nodiscard]] std::vector<std::string> objects(const std::string& group) const;
  void create_group(const std::string& path);
  /// Creates missing groups on the way. Elements are undefined until written.
  Hdf5Dataset create_dataset(const std::string& path, ElementType type, std::vector<Index> shape);
  /// Creates a dataset of every rank's elements, in rank order. Collective.
  template <class T>
  void write_shares(const Communicator& world, const std::string& path, std::span<const T> own,
                    std::vector<Index> row_shape = {}) {
    write_shares(world, path, element_type_of<T>, own.data(), size_of(own), std::move(row_shape));
  }
  /// Gives an object a second path.
  void link(const std::string& existing, const std::string& path);

  [[nodiscard]] std::vector<std::string> attribute_names(const std::string& object) const;
  /// Empty if it is absent or of another type. A scalar gives one element.
  [[nodiscard]] std::vector<std::string> text_attribute(const std::string& object,
                                                        const std::string& name) const;
  [[nodiscard]] std::vector<Index> integer_attribute(const std::string& object,
                                                     const std::string& name) const;
  /// Not while several ranks have the file open, since MPI-IO cannot carry HDF5's strings.
  /// `Output::annotate` serves there.
  void set_attribute(const std::string& object, const std::string& name, const Attribute& value);

  /// Reports write errors, as the destructor cannot. The file's datasets must be gone.
  void close();

 private:
  Hdf5File(Hdf5Handle handle, std::string name, bool shared)
      : handle_(std::move(handle)), name_(std::move(name)), shared_(shared) {}
  void write_shares(const Communicator& world, const std::string& path, ElementType type,
                    const void* own, Index count, std::vector<Index> shape);

  Hdf5Handle handle_;
  std::string name_;
  bool shared_;
};

/// Keeps HDF5 from closing files as the process ends, where it crashes or hangs on one whose
/// writing failed. For programs, before they start MPI.
void start_hdf5_without_cleanup();
[[nodiscard]] std::string hdf5_version();

}  // namespace barynet
