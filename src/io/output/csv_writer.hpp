#pragma once

#include "barynet/io/table_writer.hpp"
#include "barynet/parallel/transport.hpp"
#include "posix_file.hpp"

namespace barynet {

/// Every rank formats and writes its own rows. Only standard output goes through rank 0.
/// Every member is collective.
class CsvWriter {
 public:
  CsvWriter(const Communicator& world, const Output& output, std::span<const Field> fields);

  void append(Index count, std::span<const FieldRows> batch);
  void close();

 private:
  /// One of a batch's `pieces`, in their order. It does not communicate.
  void pass_on(const Buffer<char>& piece, Index pieces);
  void flush();
  void write_shared();
  void write_through_root();

  Communicator world_;
  std::string name_;
  std::span<const Field> fields_;
  Buffer<char> text_;
  std::optional<SequentialFile> sequential_;
  std::unique_ptr<SharedFile> shared_;
  Index shared_size_ = 0;
};

}  // namespace barynet
