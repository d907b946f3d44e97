#include "csv_writer.hpp"

#include <fmt/format.h>

#include <array>

#include "csv_text.hpp"

namespace barynet {
namespace {

constexpr Index text_piece = Index{1} << 26;

void check_mpi_io(int code, const std::string& name) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> cause{};
  int length = 0;
  MPI_Error_string(code, cause.data(), &length);
  throw failure(fmt::format("cannot write {}: {}", name, cause.data()));
}

}  // namespace

CsvWriter::CsvWriter(const Communicator& world, const Output& output, std::span<const Field> fields)
    : world_(world), name_(output.name()), fields_(fields) {
  // MPI-IO takes the locks that NFS needs where ranks write to one page.
  if (world_.size() > 1 && !output.is_standard_output()) {
    check_mpi_io(MPI_File_open(world_.handle(), output.staged_path().c_str(),
                               MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &shared_),
                 name_);
  }
  world_.together([&] {
    if (world_.rank() != 0) return;
    if (shared_ == MPI_FILE_NULL) sequential_.emplace(output.staged_path(), name_);
    const std::string header = csv_header(fields) + '\n';
    text_.assign(header.begin(), header.end());
  });
}

void CsvWriter::append(Index count, std::span<const FieldRows> batch) {
  Index columns = 0;
  for (const Field& field : fields_) columns += size_of(field.columns);
  const Index step = 1 + (Index{1} << 14) / columns;
  world_.together([&] {
    for (Index done = 0; done < count; done += step) {
      append_csv_rows(fields_, batch, {done, std::min(step, count - done)}, text_);
      if (sequential_) {
        // Rank 0's rows come first, so they can leave while they are still in the cache.
        sequential_->write({text_.data(), text_.size()});
        text_.clear();
      } else if (done == 0) {
        text_.reserve(text_.size() * (count / step + 2) * 9 / 8);
      }
    }
  });
  flush();
}

void CsvWriter::flush() {
  if (shared_ != MPI_FILE_NULL) {
    write_shared();
  } else {
    write_through_root();
  }
  text_.clear();
}

void CsvWriter::write_shared() {
  const Index size = size_of(text_);
  const Index offset = shared_size_ + world_.sum_before(size);
  shared_size_ += world_.sum(size);
  world_.together([&] {
    for (Index done = 0; done < size; done += text_piece) {
      const auto bytes = static_cast<int>(std::min(text_piece, size - done));
      MPI_Status status;
      check_mpi_io(
          MPI_File_write_at(shared_, offset + done, text_.data() + done, bytes, MPI_BYTE, &status),
          name_);
      int written = 0;
      MPI_Get_count(&status, MPI_BYTE, &written);
      if (written != bytes) {
        throw failure("cannot write " + name_ + ": the disk is full or the file size is limited");
      }
    }
  });
}

// Rank 0 takes one rank's text at a time. After a failed write it still takes the rest, since
// their senders are waiting.
void CsvWriter::write_through_root() {
  constexpr int tag = 2;
  const Index own_size = size_of(text_);
  const auto sizes = world_.all_gather<Index>({&own_size, 1}).items;
  std::exception_ptr failed;
  for (int rank = 0; rank < world_.size(); ++rank) {
    if (world_.rank() != 0 && world_.rank() != rank) continue;
    for (Index done = 0; done < sizes[rank]; done += text_piece) {
      const auto bytes = static_cast<int>(std::min(text_piece, sizes[rank] - done));
      if (world_.rank() != 0) {
        MPI_Send(text_.data() + done, bytes, MPI_BYTE, 0, tag, world_.handle());
        continue;
      }
      if (rank != 0) {
        text_.resize(bytes);
        MPI_Recv(text_.data(), bytes, MPI_BYTE, rank, tag, world_.handle(), MPI_STATUS_IGNORE);
      }
      try {
        sequential_->write(std::string_view(text_.data(), bytes));
      } catch (const Error&) {
        failed = std::current_exception();
      }
    }
  }
  world_.together([&] {
    if (failed) std::rethrow_exception(failed);
  });
}

void CsvWriter::close() {
  flush();
  world_.together([&] {
    if (sequential_) sequential_->close();
    if (shared_ == MPI_FILE_NULL) return;
    // Open MPI drops the errors that come only as a file closes, as a full quota's do on NFS.
    const int synced = MPI_File_sync(shared_);
    check_mpi_io(MPI_File_close(&shared_), name_);
    if (synced != MPI_SUCCESS) throw lost_bytes(name_);
  });
}

}  // namespace barynet
