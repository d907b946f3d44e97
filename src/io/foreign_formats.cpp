#include "foreign_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "barynet/core/error.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

using namespace std::string_view_literals;

struct Format {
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

constexpr std::array binary_formats{
    Format{"\x89HDF", "HDF5", as_plain_file},
    Format{"CDF", "netCDF", as_plain_file},
    Format{"PK\3\4", "a spreadsheet or a zip archive", spreadsheet},
    Format{"\xd0\xcf\x11\xe0", "a spreadsheet", spreadsheet},
    Format{"BZh", "compressed by bzip2", unpack},
    Format{"\xfd\x37zXZ", "compressed by xz", unpack},
    Format{"\x28\xb5\x2f\xfd", "compressed by zstd", unpack},
    Format{"7z\xbc\xaf", "a 7-Zip archive", unpack},
    Format{"ustar", "a tar archive", unpack, 257},
    Format{"PAR1", "a Parquet file"},
    Format{"ARROW1", "an Arrow or Feather file"},
    Format{"\x93NUMPY", "a NumPy array"},
    Format{"\x80\x04\x95", "a Python pickle"},
    Format{"\x80\x05\x95", "a Python pickle"},
    Format{"MATLAB", "a MAT-file older than version 7.3", "save it with -v7.3"},
    Format{"RDX", "an R data file"},
    Format{"X\n\0\0\0"sv, "an R data file"},
    Format{"SQLite format 3", "an SQLite database or a GeoPackage"},
    Format{"\x0e\x03\x13\x01", "HDF4", "convert it with h4toh5"},
    Format{"GRIB", "GRIB", "convert it with cdo -f nc copy"},
    Format{"II*\0"sv, "a TIFF image", raster},
    Format{"MM\0*"sv, "a TIFF image", raster},
    Format{"II+\0"sv, "a TIFF image", raster},
    Format{"\x89PNG", "a PNG image", raster},
    Format{"\xff\xd8\xff", "a JPEG image", raster},
    Format{"\0\0\x27\x0a"sv, "a shapefile", features},
    Format{"LASF", "a LAS point cloud"},
};

// In lower case. Several have rows of numbers under what would pass for titles.
constexpr std::array text_formats{
    Format{"ncols ", "an Esri ASCII grid", raster},
    Format{"ncols\t", "an Esri ASCII grid", raster},
    Format{"dsaa\n", "a Surfer grid", raster},
    Format{"dsaa\r", "a Surfer grid", raster},
    Format{"# vtk datafile", "a VTK file"},
    Format{"$meshformat", "a Gmsh mesh"},
    Format{"ply\nformat", "a PLY mesh"},
    Format{"ply\r\nformat", "a PLY mesh"},
    Format{"%%matrixmarket", "a Matrix Market file"},
    Format{"simple  =", "a FITS file"},
    Format{"%pdf-", "a PDF document"},
    Format{"<?xml", "XML"},
    Format{"<!doctype", "HTML"},
    Format{"<html", "HTML"},
    Format{"{\"", "JSON"},
    Format{"{\n", "JSON"},
    Format{"{\r", "JSON"},
    Format{"[{", "JSON"},
    Format{"[\n", "JSON"},
    Format{"[\r", "JSON"},
};

void refuse_any_of(std::span<const Format> formats, const std::string& name,
                   std::string_view start) {
  for (const Format& format : formats) {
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
