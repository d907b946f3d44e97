#include "csv_writer.hpp"

#include "barynet/core/threads.hpp"
#include "csv_text.hpp"

namespace barynet {
namespace {

constexpr Index text_piece = Index{1} << 26;
constexpr Index piece_cells = Index{1} << 14;  // Their text stays in a core's cache.
constexpr Index pieces_per_thread = 4;         // Enough to even out a round's work

struct alignas(cache_line) Piece {
  Buffer<char> text;
};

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
  const Index step = 1 + piece_cells / columns;
  const Index pieces = (count + step - 1) / step;
  const Index at_once = thread_count() == 1 ? 1 : pieces_per_thread * thread_count();
  std::vector<Piece> ready;
  std::vector<Piece> fresh;
  world_.together([&] {
    // While the other tasks format a round of pieces, the first passes on the round before.
    for (Index done = 0; done < pieces || !ready.empty(); done += at_once) {
      fresh.resize(std::clamp<Index>(pieces - done, 0, at_once));
      parallel_for(size_of(fresh) + 1, [&](Index task, int /*worker*/) {
        if (task == 0) {
          for (const Piece& piece : ready) pass_on(piece.text, pieces);
          return;
        }
        const Index first = (done + task - 1) * step;
        Buffer<char>& text = fresh[task - 1].text;
        text.clear();
        append_csv_rows(fields_, batch, {first, std::min(step, count - first)}, text);
      });
      std::swap(ready, fresh);
    }
  });
  flush();
}

void CsvWriter::pass_on(const Buffer<char>& piece, Index pieces) {
  if (!sequential_) {
    if (text_.size() < piece.size()) text_.reserve(piece.size() * (pieces + 1) * 9 / 8);
    text_.resize(text_.size() + piece.size());
    std::ranges::copy(piece, text_.end() - size_of(piece));
    return;
  }
  // Rank 0's rows come first, so they can leave while they are still in the cache.
  sequential_->write({text_.data(), text_.size()});
  text_.clear();
  sequential_->write({piece.data(), piece.size()});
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
