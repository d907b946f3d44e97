#pragma once

#include <memory>
#include <span>
#include <string>

#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// A file that all ranks write at once. Only `close` closes it: that is collective, and when one
/// rank's destructor runs the others may not be unwinding.
class SharedFile {
 public:
  virtual ~SharedFile() = default;
  virtual void write_at(Index offset, std::span<const char> bytes) = 0;
  /// Returns whether all of this rank's bytes reached the disk.
  [[nodiscard]] virtual bool close() = 0;
};

/// What a `Communicator` needs of MPI. The `mpi` layer provides it, so that the other layers
/// compile and link without MPI. Any size is safe. All but `rank`, `size`, `send` and `receive` are
/// collective.
class Transport {
 public:
  virtual ~Transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// The same ranks, with messages that never meet this one's.
  [[nodiscard]] virtual std::shared_ptr<const Transport> duplicate() const = 0;

  virtual void reduce(std::span<double> values, Reduction reduction) const = 0;
  virtual void reduce(std::span<Index> values, Reduction reduction) const = 0;
  [[nodiscard]] virtual Index sum_before(Index value) const = 0;
  virtual void barrier() const = 0;
  virtual void broadcast(void* data, Index bytes, int root) const = 0;
  virtual void gather_counts(Index own, std::span<Index> all) const = 0;
  virtual void gather_items(const void* own, void* all, std::span<const Index> counts,
                            Index width) const = 0;
  virtual void exchange_counts(std::span<const Index> sent, std::span<Index> received) const = 0;
  /// Moves every run but a rank's own.
  virtual void exchange_items(const void* outgoing, std::span<const Index> sent, void* incoming,
                              std::span<const Index> received, Index width) const = 0;
  virtual void send(std::span<const char> bytes, int to) const = 0;
  virtual void receive(std::span<char> bytes, int from) const = 0;

  /// Errors call the file `name`.
  [[nodiscard]] virtual std::unique_ptr<SharedFile> create_file(const std::string& path,
                                                                const std::string& name) const = 0;
};

}  // namespace barynet
