#include "csv_writer.hpp"

#include "csv_text.hpp"

namespace barynet {
namespace {

constexpr Index text_piece = Index{1} << 26;

}  // namespace

CsvWriter::CsvWriter(const Communicator& world, const Output& output, std::span<const Field> fields)
    : world_(world), name_(output.name()), fields_(fields) {
  // MPI-IO takes the locks that NFS needs where ranks write to one page.
  if (world_.size() > 1 && !output.is_standard_output()) {
    shared_ = world_.transport()->create_file(output.staged_path(), name_);
  }
  world_.together([&] {
    if (world_.rank() != 0) return;
    if (!shared_) sequential_.emplace(output.staged_path(), name_);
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
  if (shared_) {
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
  world_.together([&] { shared_->write_at(offset, text_); });
}

// Rank 0 takes one rank's text at a time. After a failed write it still takes the rest, since
// their senders are waiting.
void CsvWriter::write_through_root() {
  const Index own_size = size_of(text_);
  const auto sizes = world_.all_gather<Index>({&own_size, 1}).items;
  std::exception_ptr failed;
  for (int rank = 0; rank < world_.size(); ++rank) {
    if (world_.rank() != 0 && world_.rank() != rank) continue;
    for (Index done = 0; done < sizes[rank]; done += text_piece) {
      const Index bytes = std::min(text_piece, sizes[rank] - done);
      if (world_.rank() != 0) {
        world_.transport()->send(std::span(text_).subspan(done, bytes), 0);
        continue;
      }
      if (rank != 0) {
        text_.resize(bytes);
        world_.transport()->receive(text_, rank);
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
    if (shared_ && !shared_->close()) throw lost_bytes(name_);
  });
}

}  // namespace barynet
