#include "ownership.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "barynet/io/checksum.hpp"
#include "barynet/io/limits.hpp"
#include "barynet/io/map_writer.hpp"
#include "barynet/io/table.hpp"
#include "barynet/io/text.hpp"
#include "posix_file.hpp"
#include "run_group.hpp"

namespace barynet {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view samples_kind = "samples";
// Gradients can make rows longer than any that barynet reads.
constexpr Index longest_row = 8 * max_line_bytes;

bool has_intact_seal(const InputFile& file, std::string_view kind) {
  if (file.head(256).find("barynet") == std::string::npos) return false;
  const std::string text = file.head(max_line_bytes);
  const std::size_t body = text.find('\n') + 1;
  return text.find(seal_for(kind, text.substr(body))) < body;
}

/// The seal for a file's first `size` bytes.
std::string last_words(const InputFile& file, Index size, std::string_view kind) {
  constexpr Index end_bytes = Index{1} << 16;
  const Index bytes = std::min(size, end_bytes);
  return seal_for(kind, std::to_string(size) + file.head(bytes) + file.text(size - bytes, bytes));
}

bool ends_in_seal(const InputFile& file, std::string_view kind) {
  const Index size = file.size() - size_of(seal_for(kind, ""));
  return size > 0 && file.text(size, file.size()) == last_words(file, size, kind);
}

/// The cells of the CSV row that starts `text`, without their quotes. None if it does not end.
std::vector<std::string> first_row(std::string_view text) {
  std::vector<std::string> cells(1);
  for (bool quoted = false; const char c : text) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c == '\n' && !quoted) {
      return cells;
    } else if (c == ',' && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  return {};
}

/// Where the last row starts in the end of a CSV file, or `npos` if that is before `text`.
std::size_t last_row_start(std::string_view text) {
  bool quoted = false;
  for (std::size_t place = text.size() - 1; place-- > 0;) {
    if (text[place] == '"') quoted = !quoted;
    if (text[place] == '\n' && !quoted) return place + 1;
  }
  return std::string_view::npos;
}

/// The first and the last row. Little more than them is read, however long the file.
std::pair<std::vector<std::string>, std::vector<std::string>> outer_rows(const InputFile& file) {
  for (Index bytes = 4096; file.size() > 0 && bytes <= longest_row; bytes *= 8) {
    const std::vector<std::string> header = first_row(file.head(bytes));
    const std::string end = file.text(std::max<Index>(file.size() - bytes, 0), bytes);
    const std::size_t start = last_row_start(end);
    if (!header.empty() && start != std::string::npos)
      return {header, first_row(end.substr(start))};
    if (bytes >= file.size()) return {header, {}};
  }
  return {};
}

/// The kind of output that has such columns, or "".
std::string_view kind_of_table(std::span<const std::string> names) {
  const auto is_extra = [](const std::string& name) {
    return name.ends_with("_interval") || name.ends_with("_agreement") ||
           name.find("_gradient_") != std::string::npos;
  };
  if (names.size() < 2) return "";
  const auto last = std::find_if_not(names.rbegin(), names.rend() - 2, is_extra);
  if (last[1] == "status" && last[0] == "bound") return "result";
  if (names.back() == "study" && last[1].ends_with("_order_n")) return "sweep";
  if (names.back() == "suggestion") return "suggestions";
  return names.front() == "x1" ? samples_kind : "";
}

bool has_one_line(const InputFile& file) {
  return static_cast<Index>(file.head(longest_row).find('\n')) == file.size() - 1;
}

/// Whether it ends in barynet's columns, and in a row of them rather than a note or a total.
bool is_table_of(std::string_view kind, const InputFile& file) {
  const auto [header, last] = outer_rows(file);
  if (kind_of_table(header) != kind) return false;
  if (last.empty()) return has_one_line(file);
  const std::string& cell = last.back();
  return last.size() == header.size() &&
         (parse_number(cell) || cell == "NaN" || cell == "inf" || cell == "-inf");
}

/// The file's time to 10 ms, which is as fine as the system sets it, and then a digest.
fs::file_time_type stamped_time(const std::string& path) {
  using Tick = std::chrono::duration<Index, std::centi>;
  const auto coarse = std::chrono::floor<Tick>(fs::last_write_time(path));
  const std::uint64_t digest =
      text_digest(fmt::format("{} {}", coarse.time_since_epoch().count(), fs::file_size(path)));
  return coarse + std::chrono::nanoseconds(static_cast<Index>(digest >> 1)) % Tick(1);
}

bool is_untouched(const std::string& path) {
  return fs::last_write_time(path) == stamped_time(path);
}

bool have_same_bytes(const InputFile& one, const InputFile& other) {
  if (one.size() != other.size()) return false;
  for (Index done = 0; done < one.size(); done += cached_piece_bytes) {
    if (one.text(done, cached_piece_bytes) != other.text(done, cached_piece_bytes)) return false;
  }
  return true;
}

}  // namespace

std::string seal_for(std::string_view kind, std::string_view body) {
  return fmt::format("barynet {}, digest {:016x}", kind, text_digest(body));
}

void append_seal(const std::string& path, const std::string& name, std::string_view kind) {
  const InputFile written(path);
  SequentialFile file(path, name, SequentialFile::Opening::appended);
  file.write(last_words(written, written.size(), kind));
  file.close();
}

std::string reason_to_keep(const std::string& path, std::string_view kind,
                           const std::string& header) {
  const std::string foreign = fmt::format("is not a barynet {} file", kind);
  const std::string changed = foreign + " as barynet left it";
  try {
    if (has_map_extension(path)) return ends_in_seal(InputFile(path), kind) ? "" : changed;
    if (!has_hdf5_extension(path)) {
      const InputFile file(path);
      if (has_intact_seal(file, kind)) return "";
      if (!is_table_of(kind, file)) return changed;
      // A result repeats the queries' columns, so one that the user added would look like those.
      const bool same_columns = file.head(size_of(header) + 1) == header + '\n';
      return kind != "result" || same_columns || is_untouched(path)
                 ? ""
                 : "may have columns of yours, as it was copied or edited";
    }
    const std::string verified = verify_checksum(Communicator{}, path);
    if (!verified.empty()) return verified == kind ? "" : foreign;
    const Hdf5File file = Hdf5File::open(path);
    if (output_kind(file) != kind) return foreign;
    return has_original_contents(file) ? "" : "has contents that barynet did not write";
  } catch (const Error&) {
    return changed;
  }
}

bool is_anonymous(std::string_view kind) { return kind == samples_kind; }

// Where the file system drops those digits, every file counts as touched.
void stamp_time(const std::string& path) {
  std::error_code ignored;
  fs::last_write_time(path, stamped_time(path), ignored);
}

bool is_expendable(const std::string& path, const std::string& replacement) {
  return !fs::exists(path) || is_untouched(path) ||
         have_same_bytes(InputFile(path), InputFile(replacement));
}

std::string back_up(const std::string& path) {
  std::string backup;
  for (int number = 1; backup.empty() || fs::exists(fs::symlink_status(backup)); ++number) {
    backup = fmt::format("{}.~{}~", path, number);
  }
  std::error_code error;
  if (!fs::copy_file(path, backup, error)) {
    throw failure(fmt::format("cannot keep {} as {}: {}", path, backup, error.message()));
  }
  sync_to_disk(backup, backup);
  return backup;
}

}  // namespace barynet
