#include "barynet/io/table_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>

#include "barynet/io/hdf5.hpp"
#include "barynet/io/text.hpp"
#include "table_formats.hpp"
#include "text/dialect.hpp"

namespace barynet {
namespace {

enum class Format { text, hdf5, netcdf };

// HDF5 locks a file for as long as it has it open for writing.
void refuse_while_written(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (flock(file.number(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw bad_input(path + " is still being written by another program: wait until it is closed");
  }
}

// netCDF-4 is HDF5 too, and is read as that if it holds /points as barynet lays them out.
bool is_netcdf_4(const Location& location) {
  const Hdf5File file = Hdf5File::open(location.file);
  const auto points = file.dataset(location.group + "/points");
  if (points && points->shape().size() > 1) return false;
  return has_netcdf_extension(location.file) || !file.text_attribute("/", "_NCProperties").empty();
}

Format format_of(const Location& location) {
  const std::string& path = location.file;
  if (path == "-") return Format::text;
  const std::string start = InputFile(path).head(4);
  if (start == "CDF\1" || start == "CDF\2" || start == "CDF\5") return Format::netcdf;
  if (has_hdf5_extension(path) || Hdf5File::has_signature(path)) {
    refuse_while_written(path);
    return is_netcdf_4(location) ? Format::netcdf : Format::hdf5;
  }
  if (!location.group.empty()) {
    throw bad_input(fmt::format("{} is not HDF5, so it has no group {}", path, location.group));
  }
  return Format::text;
}

}  // namespace

TableFile::TableFile(const Communicator& world, const std::string& location, ReadingOptions options)
    : location_(Location::parse(location)), options_(std::move(options)) {
  Format format = Format::text;
  world.together([&] { format = format_of(location_); });
  is_netcdf_ = format == Format::netcdf;
  if (format != Format::text) return;
  text_ = std::make_shared<TextSource>(world, location_.file, options_.encoding);
}

ReadingHints TableFile::hints_for_samples(const Communicator& world) const {
  ReadingHints hints;
  if (!text_) return hints;
  world.together([&] {
    const Numbering numbering =
        detect_dialect(*text_, {.queries = true, .numbered_header = true}, options_).numbering;
    hints.numbered_header =
        numbering == Numbering::header || numbering == Numbering::indexed_header;
  });
  return hints;
}

std::unique_ptr<Table> TableFile::open(const Communicator& world, Reporter& reporter,
                                       ReadingHints hints) const {
  if (text_) return open_text_table(world, text_, reporter, hints, options_);
  std::vector<double> more_missing = options_.missing.value_or(std::vector<double>());
  std::unique_ptr<Table> table;
  world.together([&] {
    table = (is_netcdf_ ? open_netcdf_table : open_hdf5_table)(location_, std::move(more_missing));
  });
  return table;
}

std::unique_ptr<Table> open_table(const Communicator& world, const std::string& location,
                                  Reporter& reporter, ReadingHints hints) {
  return TableFile(world, location).open(world, reporter, hints);
}

}  // namespace barynet
