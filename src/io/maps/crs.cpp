#include "crs.hpp"

#include <fmt/format.h>
#include <proj.h>

#include <array>
#include <charconv>
#include <memory>

#include "barynet/core/error.hpp"
#include "barynet/io/text.hpp"
#include "geo_library.hpp"

namespace barynet {
namespace {

using Context = std::unique_ptr<PJ_CONTEXT, decltype(&proj_context_destroy)>;
using Object = std::unique_ptr<PJ, decltype(&proj_destroy)>;

int epsg_code(const std::string& text) {
  constexpr std::string_view prefix = "epsg:";
  int code = 0;
  const char* end = text.data() + text.size();
  if (!lowercase(text).starts_with(prefix) ||
      std::from_chars(text.data() + prefix.size(), end, code).ptr != end || code <= 0) {
    throw bad_input(fmt::format("--crs: {} is not a code such as EPSG:4326", in_quotes(text)));
  }
  return code;
}

std::string length_units(PJ_CONTEXT* context, const PJ* system) {
  const Object axes(BARYNET_GEO(proj_crs_get_coordinate_system)(context, system),
                    BARYNET_GEO(proj_destroy));
  double metres = 1;
  BARYNET_GEO(proj_cs_get_axis_info)
  (context, axes.get(), 0, nullptr, nullptr, nullptr, &metres, nullptr, nullptr, nullptr);
  return metres == 1 ? "m" : fmt::format("{} m", metres);
}

}  // namespace

Crs Crs::find(const std::string& text) {
  Crs crs{epsg_code(text)};
  const Context context(BARYNET_GEO(proj_context_create)(), BARYNET_GEO(proj_context_destroy));
  BARYNET_GEO(proj_log_level)(context.get(), PJ_LOG_NONE);
  if (BARYNET_GEO(proj_context_get_database_path)(context.get()) == nullptr)
    throw failure(
        "--crs needs PROJ's database proj.db: install it, or set PROJ_DATA to its folder");
  const Object system(
      BARYNET_GEO(proj_create_from_database)(
          context.get(), "EPSG", std::to_string(crs.code).c_str(), PJ_CATEGORY_CRS, 0, nullptr),
      BARYNET_GEO(proj_destroy));
  const PJ_TYPE type = system ? BARYNET_GEO(proj_get_type)(system.get()) : PJ_TYPE_UNKNOWN;
  crs.is_geographic = type == PJ_TYPE_GEOGRAPHIC_2D_CRS;
  if (!crs.is_geographic && type != PJ_TYPE_PROJECTED_CRS) {
    throw bad_input(
        fmt::format("--crs: EPSG:{} is not a projected or a 2-D geographic system", crs.code));
  }
  // Older readers know only the first form, in which a few systems cannot be written.
  for (const PJ_WKT_TYPE form : {PJ_WKT1_GDAL, PJ_WKT2_2019}) {
    const std::array<const char*, 2> options{"MULTILINE=NO", nullptr};
    const char* wkt = BARYNET_GEO(proj_as_wkt)(context.get(), system.get(), form, options.data());
    if (wkt != nullptr && crs.wkt.empty()) crs.wkt = wkt;
  }
  if (!crs.is_geographic) crs.units = length_units(context.get(), system.get());
  return crs;
}

}  // namespace barynet
