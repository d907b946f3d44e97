#include <array>
#include <cstring>

#include "barynet/mpi/handle.hpp"
#include "barynet/parallel/transport.hpp"

namespace barynet {
namespace {

// MPI counts are int, so longer runs travel in pieces.
constexpr Index longest_message = Index{1} << 30;
constexpr int exchange_tag = 1;
constexpr int send_tag = 2;

template <class Transfer>
void in_pieces(Index bytes, Transfer transfer) {
  for (Index first = 0; first < bytes; first += longest_message) {
    transfer(first, static_cast<int>(std::min(longest_message, bytes - first)));
  }
}

bool mpi_has_stopped() {
  int stopped = 0;
  MPI_Finalized(&stopped);
  return stopped != 0;
}

class MpiFile final : public SharedFile {
 public:
  MpiFile(MPI_Comm ranks, const std::string& path, std::string name) : name_(std::move(name)) {
    check(MPI_File_open(ranks, path.c_str(), MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL,
                        &file_));
  }

  void write_at(Index offset, std::span<const char> bytes) override {
    in_pieces(size_of(bytes), [&](Index first, int count) {
      MPI_Status status;
      check(MPI_File_write_at(file_, offset + first, &bytes[first], count, MPI_BYTE, &status));
      int written = 0;
      MPI_Get_count(&status, MPI_BYTE, &written);
      if (written != count) {
        throw failure("cannot write " + name_ + ": the disk is full or the file size is limited");
      }
    });
  }

  bool close() override {
    // Open MPI drops the errors that come only as a file closes, as a full quota's do on NFS.
    const int synced = MPI_File_sync(file_);
    check(MPI_File_close(&file_));
    return synced == MPI_SUCCESS;
  }

 private:
  void check(int code) const {
    if (code == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> cause{};
    int length = 0;
    MPI_Error_string(code, cause.data(), &length);
    throw failure("cannot write " + name_ + ": " + cause.data());
  }

  std::string name_;
  MPI_File file_ = MPI_FILE_NULL;
};

class MpiTransport final : public Transport {
 public:
  MpiTransport(MPI_Comm handle, bool owned) : handle_(handle), owned_(owned) {
    MPI_Comm_rank(handle_, &rank_);
    MPI_Comm_size(handle_, &size_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override {
    if (owned_ && !mpi_has_stopped()) MPI_Comm_free(&handle_);
  }

  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  [[nodiscard]] std::shared_ptr<const Transport> duplicate() const override {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(handle_, &copy);
    return std::make_shared<MpiTransport>(copy, true);
  }

  void reduce(std::span<double> values, Reduction reduction) const override {
    reduce(values.data(), size_of(values), MPI_DOUBLE, reduction);
  }
  void reduce(std::span<Index> values, Reduction reduction) const override {
    reduce(values.data(), size_of(values), MPI_INT64_T, reduction);
  }

  [[nodiscard]] Index sum_before(Index value) const override {
    Index sum = 0;
    MPI_Exscan(&value, &sum, 1, MPI_INT64_T, MPI_SUM, handle_);
    return rank_ == 0 ? 0 : sum;
  }

  void barrier() const override { MPI_Barrier(handle_); }

  void broadcast(void* data, Index bytes, int root) const override {
    in_pieces(bytes, [&](Index first, int count) {
      MPI_Bcast(static_cast<char*>(data) + first, count, MPI_BYTE, root, handle_);
    });
  }

  void gather_counts(Index own, std::span<Index> all) const override {
    MPI_Allgather(&own, 1, MPI_INT64_T, all.data(), 1, MPI_INT64_T, handle_);
  }

  void gather_items(const void* own, void* all, std::span<const Index> counts,
                    Index width) const override {
    if (std::reduce(counts.begin(), counts.end()) * width <= longest_message) {
      std::vector<int> bytes(size_);
      std::vector<int> offsets(size_);
      for (int r = 0; r < size_; ++r) bytes[r] = static_cast<int>(counts[r] * width);
      std::exclusive_scan(bytes.begin(), bytes.end(), offsets.begin(), 0);
      MPI_Allgatherv(own, bytes[rank_], MPI_BYTE, all, bytes.data(), offsets.data(), MPI_BYTE,
                     handle_);
      return;
    }
    char* place = static_cast<char*>(all);
    for (int r = 0; r < size_; place += counts[r] * width, ++r) {
      if (r == rank_ && counts[r] > 0) std::memcpy(place, own, counts[r] * width);
      broadcast(place, counts[r] * width, r);
    }
  }

  void exchange_counts(std::span<const Index> sent, std::span<Index> received) const override {
    MPI_Alltoall(sent.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, handle_);
  }

  void exchange_items(const void* outgoing, std::span<const Index> sent, void* incoming,
                      std::span<const Index> received, Index width) const override {
    std::vector<MPI_Request> requests;
    const char* from = static_cast<const char*>(outgoing);
    char* to = static_cast<char*>(incoming);
    for (int r = 0; r < size_; from += sent[r] * width, to += received[r] * width, ++r) {
      if (r == rank_) continue;
      in_pieces(received[r] * width, [&](Index first, int count) {
        MPI_Irecv(to + first, count, MPI_BYTE, r, exchange_tag, handle_, &requests.emplace_back());
      });
      in_pieces(sent[r] * width, [&](Index first, int count) {
        MPI_Isend(from + first, count, MPI_BYTE, r, exchange_tag, handle_,
                  &requests.emplace_back());
      });
    }
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  }

  void send(std::span<const char> bytes, int to) const override {
    in_pieces(size_of(bytes), [&](Index first, int count) {
      MPI_Send(&bytes[first], count, MPI_BYTE, to, send_tag, handle_);
    });
  }

  void receive(std::span<char> bytes, int from) const override {
    in_pieces(size_of(bytes), [&](Index first, int count) {
      MPI_Recv(&bytes[first], count, MPI_BYTE, from, send_tag, handle_, MPI_STATUS_IGNORE);
    });
  }

  [[nodiscard]] std::unique_ptr<SharedFile> create_file(const std::string& path,
                                                        const std::string& name) const override {
    return std::make_unique<MpiFile>(handle_, path, name);
  }

 private:
  void reduce(void* values, Index count, MPI_Datatype type, Reduction reduction) const {
    MPI_Op operation = reduction == Reduction::sum   ? MPI_SUM
                       : reduction == Reduction::min ? MPI_MIN
                                                     : MPI_MAX;
    MPI_Allreduce(MPI_IN_PLACE, values, static_cast<int>(count), type, operation, handle_);
  }

  MPI_Comm handle_;
  bool owned_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace

Ranks::Ranks(MPI_Comm communicator) {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0) throw failure("MPI is not running: call MPI_Init before using barynet");
  if (mpi_has_stopped()) throw failure("MPI has stopped: use barynet before MPI_Finalize");
  if (communicator == MPI_COMM_NULL) {
    throw bad_input("the communicator is MPI_COMM_NULL on this rank");
  }
  transport_ = std::make_shared<MpiTransport>(communicator, false);
}

MPI_Comm mpi_handle(const Ranks& ranks) {
  const auto* transport = static_cast<const MpiTransport*>(ranks.transport());
  return transport == nullptr ? MPI_COMM_SELF : transport->handle();
}

}  // namespace barynet
