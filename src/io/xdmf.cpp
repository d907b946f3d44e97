#include "xdmf.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "barynet/io/limits.hpp"
#include "ownership.hpp"
#include "posix_file.hpp"

namespace barynet {
namespace {

constexpr const char* xdmf_kind = "XDMF";

std::filesystem::path xdmf_path(std::filesystem::path result) {
  return result.replace_extension(".xdmf");
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("<>&\"").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return escaped;
}

std::string xdmf_text(const std::string& file, const ResultLayout& layout) {
  const Index m = layout.queries;
  const Index d = size_of(layout.inputs);
  const Index c = size_of(layout.targets);
  const auto item = [&](std::string_view dataset, const std::string& extents,
                        std::string_view type = R"(NumberType="Float" Precision="8")") {
    return fmt::format(R"(<DataItem Format="HDF" Dimensions="{}" {}>{}:{}</DataItem>)", extents,
                       type, xml_escaped(file), dataset);
  };
  const auto column = [&](std::string_view dataset, Index j) {
    const std::string whole = item(dataset, fmt::format("{} {}", m, c));
    if (c == 1) return whole;
    return fmt::format(R"(<DataItem ItemType="HyperSlab" Dimensions="{0} 1">)"
                       R"(<DataItem Dimensions="3 2" Format="XML">0 {1} 1 1 {0} 1</DataItem>)"
                       "{2}</DataItem>",
                       m, j, whole);
  };
  std::string attributes;
  const auto add = [&](const std::string& name, const std::string& data) {
    attributes += fmt::format(
        "  <Attribute Name=\"{}\" AttributeType=\"Scalar\" Center=\"Node\">{}</Attribute>\n",
        xml_escaped(name), data);
  };
  for (Index j = 0; j < c; ++j) {
    add(layout.targets[j], column("/values", j));
    if (layout.extras.interval) add(layout.targets[j] + "_interval", column("/interval", j));
  }
  add("status", item("/status", std::to_string(m), R"(NumberType="UChar" Precision="1")"));
  add("bound", item("/bound", std::to_string(m)));
  return fmt::format(R"(<Xdmf Version="2.0"><Domain><Grid Name="result" GridType="Uniform">
  <Topology TopologyType="Polyvertex" NumberOfElements="{}" NodesPerElement="1"/>
  <Geometry GeometryType="{}">{}</Geometry>
{}</Grid></Domain></Xdmf>
)",
                     m, d == 2 ? "XY" : "XYZ", item("/points", fmt::format("{} {}", m, d)),
                     attributes);
}

}  // namespace

Output stage_xdmf(const Communicator& world, Destination result, const ResultLayout& layout) {
  const std::string text = xdmf_text(std::filesystem::path(result.path).filename(), layout);
  result.path = xdmf_path(result.path);
  Output output(world, std::move(result), xdmf_kind);
  output.write_sealed_text(R"(<?xml version="1.0" encoding="UTF-8"?><!-- )", " -->", text);
  return output;
}

void remove_xdmf_of(const std::filesystem::path& result) {
  const std::string path = xdmf_path(result);
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored) || !reason_to_keep(path, xdmf_kind).empty()) return;
  // NAME.h5 and NAME.hdf5 would both have NAME.xdmf.
  const std::string source = fmt::format(">{}:/", xml_escaped(result.filename().string()));
  if (InputFile(path).head(max_line_bytes).find(source) == std::string::npos) return;
  std::filesystem::remove(path, ignored);
}

}  // namespace barynet
