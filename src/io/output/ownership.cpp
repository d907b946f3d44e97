#include "ownership.hpp"

#include <fmt/format.h>
#include <sys/xattr.h>

#include <array>
#include <fstream>

#include "barynet/io/limits.hpp"
#include "barynet/io/table.hpp"
#include "barynet/io/text.hpp"
#include "posix_file.hpp"
#include "run_group.hpp"

namespace barynet {
namespace {

namespace fs = std::filesystem;

constexpr const char* stamp_attribute = "user.barynet";

bool has_intact_seal(const InputFile& file, std::string_view kind) {
  if (file.head(256).find("barynet") == std::string::npos) return false;
  const std::string text = file.head(max_line_bytes);
  const std::size_t body = text.find('\n') + 1;
  return text.find(seal_for(kind, text.substr(body))) < body;
}

// Any edit changes the time, and this takes no longer for a terabyte than for a line.
std::string stamp_for(const InputFile& file, std::string_view kind) {
  return fmt::format("{}, {} bytes, written at {}.{:09}", kind, file.size(), file.modified().tv_sec,
                     file.modified().tv_nsec);
}

fs::path stamp_beside(const fs::path& output) {
  return output.parent_path() / fmt::format(".{}.barynet", output.filename().string());
}

std::string recorded_stamp(const std::string& path) {
  std::array<char, 128> stamp{};
  if (getxattr(path.c_str(), stamp_attribute, stamp.data(), stamp.size() - 1) < 0) {
    std::error_code ignored;
    std::ifstream(stamp_beside(fs::canonical(path, ignored))).getline(stamp.data(), stamp.size());
  }
  return stamp.data();
}

}  // namespace

std::string seal_for(std::string_view kind, std::string_view body) {
  return fmt::format("barynet {}, digest {:016x}", kind, text_digest(body));
}

void stamp_file(const fs::path& staged, const fs::path& output, std::string_view kind) {
  const std::string stamp = stamp_for(InputFile(staged), kind);
  if (setxattr(staged.c_str(), stamp_attribute, stamp.data(), stamp.size(), 0) == 0) return;
  // If this fails too, the output is sound, and replacing it will take --overwrite.
  std::error_code ignored;
  fs::remove(stamp_beside(output), ignored);
  std::ofstream(stamp_beside(output)) << stamp << '\n';
}

std::string reason_to_keep(const std::string& path, std::string_view kind) {
  const std::string foreign = fmt::format("is not a barynet {} file", kind);
  try {
    if (!has_hdf5_extension(path)) {
      const InputFile file(path);
      const bool ours =
          recorded_stamp(path) == stamp_for(file, kind) || has_intact_seal(file, kind);
      return ours ? "" : foreign + " as barynet left it";
    }
    const Hdf5File file = Hdf5File::open(path);
    if (output_kind(file) != kind) return foreign;
    return has_original_contents(file) ? "" : "has contents that barynet did not write";
  } catch (const Error&) {
    return foreign;
  }
}

}  // namespace barynet
