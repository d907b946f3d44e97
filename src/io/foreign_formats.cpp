#include "foreign_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "barynet/core/error.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view signature;
  std::string_view kind;
  std::string_view remedy = "save the table as CSV, HDF5 or netCDF";
  std::size_t offset = 0;
};

constexpr std::string_view unpack = "unpack it, or pipe the text to standard input";
constexpr std::string_view as_plain_file = "give it as a file, not compressed or piped";
constexpr std::string_view raster = "convert it with gdal_translate -of netCDF";
constexpr std::string_view features = "convert it with ogr2ogr -f CSV -lco GEOMETRY=AS_XY";
constexpr std::string_view spreadsheet = "save the table as CSV";

constexpr auto binary_formats = std::to_array<ForeignFormat>({
    {"\x89HDF", "HDF5", as_plain_file},
    {"CDF", "netCDF", as_plain_file},
    {"PK\3\4", "a spreadsheet or a zip archive", spreadsheet},
    {"\xd0\xcf\x11\xe0", "a spreadsheet", spreadsheet},
    {"BZh", "compressed by bzip2", unpack},
    {"\xfd\x37zXZ", "compressed by xz", unpack},
    {"\x28\xb5\x2f\xfd", "compressed by zstd", unpack},
    {"7z\xbc\xaf", "a 7-Zip archive", unpack},
    {"ustar", "a tar archive", unpack, 257},
    {"PAR1", "a Parquet file"},
    {"ARROW1", "an Arrow or Feather file"},
    {"\x93NUMPY", "a NumPy array"},
    {"\x80\x04\x95", "a Python pickle"},
    {"\x80\x05\x95", "a Python pickle"},
    {"MATLAB", "a MAT-file older than version 7.3", "save it with -v7.3"},
    {"RDX", "an R data file"},
    {"X\n\0\0\0"sv, "an R data file"},
    {"SQLite format 3", "an SQLite database or a GeoPackage"},
    {"\x0e\x03\x13\x01", "HDF4", "convert it with h4toh5"},
    {"GRIB", "GRIB", "convert it with cdo -f nc copy"},
    {"II*\0"sv, "a TIFF image", raster},
    {"MM\0*"sv, "a TIFF image", raster},
    {"II+\0"sv, "a TIFF image", raster},
    {"\x89PNG", "a PNG image", raster},
    {"\xff\xd8\xff", "a JPEG image", raster},
    {"\0\0\x27\x0a"sv, "a shapefile", features},
    {"LASF", "a LAS point cloud"},
});

// In lower case. Several have rows of numbers under what would pass for titles.
constexpr auto text_formats = std::to_array<ForeignFormat>({
    {"ncols ", "an Esri ASCII grid", raster},
    {"ncols\t", "an Esri ASCII grid", raster},
    {"dsaa\n", "a Surfer grid", raster},
    {"dsaa\r", "a Surfer grid", raster},
    {"# vtk datafile", "a VTK file"},
    {"$meshformat", "a Gmsh mesh"},
    {"ply\nformat", "a PLY mesh"},
    {"ply\r\nformat", "a PLY mesh"},
    {"%%matrixmarket", "a Matrix Market file"},
    {"simple  =", "a FITS file"},
    {"%pdf-", "a PDF document"},
    {"<?xml", "XML"},
    {"<!doctype", "HTML"},
    {"<html", "HTML"},
    {"{\"", "JSON"},
    {"{\n", "JSON"},
    {"{\r", "JSON"},
    {"[{", "JSON"},
    {"[\n", "JSON"},
    {"[\r", "JSON"},
});

void refuse_any_of(std::span<const ForeignFormat> formats, const std::string& name,
                   std::string_view start) {
  for (const ForeignFormat& format : formats) {
    if (start.size() > format.offset && start.substr(format.offset).starts_with(format.signature)) {
      throw bad_input(fmt::format("{} is {}: {}", name, format.kind, format.remedy));
    }
  }
}

}  // namespace

void refuse_foreign_format(const std::string& name, std::string_view start) {
  // A header may well start with CDF or GRIB.
  const auto is_control = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
  if (std::ranges::any_of(start, is_control)) refuse_any_of(binary_formats, name, start);
  refuse_any_of(text_formats, name, lowercase(start));
}

}  // namespace barynet
