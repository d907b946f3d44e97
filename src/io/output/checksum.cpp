#include "barynet/io/checksum.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <filesystem>

#include "barynet/io/text.hpp"
#include "posix_file.hpp"

namespace barynet {
namespace {

constexpr std::string_view block_start = "barynet ";
constexpr std::string_view checksum_label = "CRC-32 ";

/// Of all that follows the block. Collective.
uLong body_checksum(const Communicator& world, const std::string& path, Index size) {
  const auto share_of = [&](int rank) {
    return even_share(size - checksum_block_bytes, rank, world.size());
  };
  uLong own = 0;
  world.together([&] {
    const InputFile file(path);
    const Share share = share_of(world.rank());
    Buffer<char> piece(cached_piece_bytes);
    for (Index done = 0; done < share.count; done += cached_piece_bytes) {
      const Index bytes = std::min(cached_piece_bytes, share.count - done);
      file.read(checksum_block_bytes + share.first + done, bytes, piece.data());
      own = crc32_z(own, reinterpret_cast<const Bytef*>(piece.data()), bytes);
    }
  });
  uLong whole = 0;
  for (int rank = 0; const uLong part : world.all_gather<uLong>({&own, 1}).items) {
    whole = crc32_combine(whole, part, share_of(rank++).count);
  }
  return whole;
}

std::string size_text(Index size) { return fmt::format("{} bytes", size); }

/// Collective.
std::string block_for(const Communicator& world, const std::string& path, const std::string& kind,
                      Index size) {
  std::string block = fmt::format("{}{}, {}, {}{:08x}\n", block_start, kind, size_text(size),
                                  checksum_label, body_checksum(world, path, size));
  block.resize(checksum_block_bytes);
  return block;
}

}  // namespace

void write_checksum(const Communicator& world, const std::string& path, const std::string& name,
                    const std::string& kind) {
  Index size = 0;
  world.together([&] { size = world.rank() == 0 ? InputFile(path).size() : 0; });
  const std::string block = block_for(world, path, kind, world.max(size));
  world.together([&] {
    if (world.rank() != 0) return;
    SequentialFile file(path, name, SequentialFile::Opening::existing);
    file.write(block);
    file.close();
  });
}

std::string verify_checksum(const Communicator& world, const std::string& path) {
  std::string block;
  Index size = 0;
  world.together([&] {
    std::error_code ignored;
    if (world.rank() != 0 || !std::filesystem::is_regular_file(path, ignored)) return;
    const InputFile file(path);
    block = file.head(checksum_block_bytes);
    size = file.size();
  });
  world.broadcast(block);
  const std::vector<std::string> parts = split(block.substr(0, block.find('\n')), ',');
  if (parts.size() != 3 || !parts[0].starts_with(block_start) ||
      !parts[2].starts_with(checksum_label)) {
    return "";
  }
  size = world.max(size);
  if (size < checksum_block_bytes || parts[1] != size_text(size)) {
    throw bad_input(fmt::format("{} is truncated, edited or damaged: it has {}, and should have {}",
                                path, size_text(size), in_quotes(parts[1])));
  }
  std::string kind = parts[0].substr(block_start.size());
  if (block != block_for(world, path, kind, size)) {
    throw bad_input(path + " is damaged or edited: its checksum does not match");
  }
  return kind;
}

}  // namespace barynet
