#include <fcntl.h>
#include <fmt/format.h>
#include <geotiffio.h>
#include <unistd.h>
#include <xtiffio.h>

#include <array>
#include <cstring>

#include "barynet/io/text.hpp"
#include "geo_library.hpp"
#include "map_file.hpp"
#include "posix_file.hpp"
#include "raster.hpp"

namespace barynet {
namespace {

constexpr Index most_bands = 65535;
constexpr int wgs84 = 4326;
/// Codes from here on mean "defined in this file" in a GeoTIFF key.
constexpr int first_private_code = 32767;
/// A plain TIFF's offsets have 32 bits, and its directory needs some room.
constexpr double plain_tiff_bytes = 4e9;

/// Each band has a plane of its own, and each line a strip, so that lines can come in any order.
class GeotiffMap final : public MapFile {
 public:
  explicit GeotiffMap(const MapContents& contents)
      : contents_(contents), raster_(Raster::of(contents.layout)) {
    for (const MapField& field : contents.fields) {
      first_bands_.push_back(size_of(pending_));
      pending_.resize(pending_.size() + field.steps);
      is_single_ = is_single_ && field.is_single;
    }
    if (size_of(pending_) > most_bands) {
      throw bad_input(fmt::format("a GeoTIFF holds up to {} bands, not {}: give --output NAME.nc",
                                  most_bands, pending_.size()));
    }
    open();
    describe_image();
    describe_bands();
    describe_place();
  }

  void write(Index field, Index first_step, Index first_row, MatrixView steps) override {
    // Queries that run up the map fill no line until they are all there.
    const Index unit = raster_.x.count * (raster_.is_by_columns ? raster_.y.count : 1);
    for (Index k = 0; k < steps.rows(); ++k) {
      const Index band = first_bands_[field] + first_step + k;
      std::vector<double>& pending = pending_[band];
      Index row = first_row;
      for (std::span<const double> rest = steps.row(k); !rest.empty();) {
        const Index taken = std::min(unit - size_of(pending), size_of(rest));
        pending.insert(pending.end(), rest.begin(), rest.begin() + taken);
        rest = rest.subspan(taken);
        row += taken;
        if (size_of(pending) < unit) break;
        for (Index line = (row - unit) / raster_.x.count; line < row / raster_.x.count; ++line) {
          const double* first = pending.data() + (raster_.is_by_columns ? line : 0);
          is_single_ ? write_line<float>(band, line, first) : write_line<double>(band, line, first);
        }
        pending = {};
      }
    }
  }

  void close(const RunRecord& run, const WeightList* /*weights*/) override {
    if (const auto deck = run.attributes.find("deck"); deck != run.attributes.end())
      set(TIFFTAG_IMAGEDESCRIPTION, std::get<std::string>(deck->second).c_str());
    check(BARYNET_GEO(TIFFFlush)(tiff_.get()) == 1);
    tiff_.reset();
    check(::close(descriptor_.release()) == 0);
  }

 private:
  void check(bool succeeded) const {
    if (succeeded) return;
    throw failure(fmt::format("cannot write {}: {}", contents_.name, std::strerror(errno)));
  }

  template <class... Values>
  void set(std::uint32_t tag, Values... values) {
    check(BARYNET_GEO(TIFFSetField)(tiff_.get(), tag, values...) == 1);
  }

  void open() {
    BARYNET_GEO(TIFFSetErrorHandler)(nullptr);
    BARYNET_GEO(TIFFSetWarningHandler)(nullptr);
    descriptor_ = Descriptor(::open(contents_.path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    check(descriptor_.number() >= 0);
    const Index line_bytes = raster_.x.count * (is_single_ ? 4 : 8) + 8;  // With its strip's entry.
    const bool is_big =
        static_cast<double>(line_bytes) * static_cast<double>(raster_.y.count * size_of(pending_)) >
        plain_tiff_bytes;
    tiff_.reset(BARYNET_GEO(XTIFFFdOpen)(descriptor_.number(), contents_.name.c_str(),
                                         is_big ? "w8" : "w"));
    check(tiff_ != nullptr);
  }

  void describe_image() {
    const auto bands = static_cast<int>(pending_.size());
    set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(raster_.x.count));
    set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(raster_.y.count));
    set(TIFFTAG_SAMPLESPERPIXEL, bands);
    set(TIFFTAG_BITSPERSAMPLE, is_single_ ? 32 : 64);
    set(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
    set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    set(TIFFTAG_PLANARCONFIG, bands > 1 ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    set(TIFFTAG_ROWSPERSTRIP, std::uint32_t{1});
    set(TIFFTAG_SOFTWARE, "barynet " BARYNET_VERSION);
    const std::vector<std::uint16_t> extra(bands - 1, EXTRASAMPLE_UNSPECIFIED);
    if (bands > 1) set(TIFFTAG_EXTRASAMPLES, bands - 1, extra.data());
  }

  // TIFF has no tags for these, so every GIS reads GDAL's.
  void describe_bands() {
    static std::string metadata = "GDALMetadata";
    static std::string no_data = "GDALNoDataValue";
    const std::array<TIFFFieldInfo, 2> tags{
        {{TIFFTAG_GDAL_METADATA, -1, -1, TIFF_ASCII, FIELD_CUSTOM, 1, 0, metadata.data()},
         {TIFFTAG_GDAL_NODATA, -1, -1, TIFF_ASCII, FIELD_CUSTOM, 1, 0, no_data.data()}}};
    BARYNET_GEO(TIFFMergeFieldInfo)(tiff_.get(), tags.data(), tags.size());
    std::string items;
    for (Index band = 0; const MapField& field : contents_.fields) {
      const bool has_units = field.source != nullptr && field.part != MapField::Part::gradient;
      const std::string units = has_units ? field.source->text("units") : "";
      for (const std::string& name : automatic_target_names(field.steps, field.name)) {
        // GDAL undoes the escapes twice.
        const auto add = [&](std::string_view key, std::string_view text) {
          items += fmt::format(R"(<Item name="{}" sample="{}" role="{}">{}</Item>)", key, band,
                               lowercase(key), xml_escaped(xml_escaped(text)));
        };
        add("DESCRIPTION", name);
        if (!units.empty()) add("UNITTYPE", units);
        ++band;
      }
    }
    set(TIFFTAG_GDAL_METADATA, fmt::format("<GDALMetadata>{}</GDALMetadata>", items).c_str());
    set(TIFFTAG_GDAL_NODATA, "nan");
  }

  void describe_place() {
    const auto& [x, y, is_by_columns, is_in_degrees] = raster_;
    const std::array<double, 3> cell{x.cell, y.cell, 0};
    const std::array<double, 6> corner{0, 0, 0, x.least - x.cell / 2, y.most + y.cell / 2, 0};
    set(TIFFTAG_GEOPIXELSCALE, 3, cell.data());
    set(TIFFTAG_GEOTIEPOINTS, 6, corner.data());
    if (!contents_.crs && !is_in_degrees) return;
    const Crs crs = contents_.crs.value_or(Crs{wgs84, true});
    if (is_in_degrees) crs.require_geographic();
    if (crs.code >= first_private_code)
      throw bad_input(fmt::format("--crs: a GeoTIFF holds codes under {}", first_private_code));
    const std::unique_ptr<GTIF, decltype(&GTIFFree)> keys(BARYNET_GEO(GTIFNew)(tiff_.get()),
                                                          BARYNET_GEO(GTIFFree));
    check(keys != nullptr);
    const auto set_key = [&](geokey_t key, int value) {
      check(BARYNET_GEO(GTIFKeySet)(keys.get(), key, TYPE_SHORT, 1, value) == 1);
    };
    set_key(GTModelTypeGeoKey, crs.is_geographic ? ModelTypeGeographic : ModelTypeProjected);
    set_key(GTRasterTypeGeoKey, RasterPixelIsArea);
    set_key(crs.is_geographic ? GeographicTypeGeoKey : ProjectedCSTypeGeoKey, crs.code);
    check(BARYNET_GEO(GTIFWriteKeys)(keys.get()) == 1);
  }

  template <class Number>
  void write_line(Index band, Index line, const double* values) {
    const auto& [x, y, is_by_columns, is_in_degrees] = raster_;
    const Index stride = is_by_columns ? y.count : 1;
    Buffer<Number> pixels(x.count);
    for (Index i = 0; i < x.count; ++i) pixels[i] = static_cast<Number>(values[i * stride]);
    if (!x.ascends) std::ranges::reverse(pixels);
    const Index strip = band * y.count + (y.ascends ? y.count - 1 - line : line);
    const auto bytes = static_cast<tmsize_t>(x.count * sizeof(Number));
    check(write_strip_(tiff_.get(), strip, pixels.data(), bytes) == bytes);
  }

  const MapContents& contents_;
  Raster raster_;
  bool is_single_ = true;
  std::vector<Index> first_bands_;            // Of each field.
  std::vector<std::vector<double>> pending_;  // For each band, the start of a line.
  Descriptor descriptor_;
  std::unique_ptr<TIFF, decltype(&TIFFCleanup)> tiff_{nullptr, BARYNET_GEO(TIFFCleanup)};
  decltype(&TIFFWriteRawStrip) write_strip_ = BARYNET_GEO(TIFFWriteRawStrip);
};

}  // namespace

std::unique_ptr<MapFile> create_geotiff_map(const MapContents& contents) {
  return std::make_unique<GeotiffMap>(contents);
}

}  // namespace barynet
