#include "xdmf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "barynet/io/limits.hpp"
#include "barynet/io/text.hpp"
#include "ownership.hpp"
#include "posix_file.hpp"

namespace barynet {
namespace {

constexpr const char* xdmf_kind = "XDMF";
constexpr const char* cells_path = "/xdmf/cells";

std::filesystem::path xdmf_path(std::filesystem::path result) {
  return result.replace_extension(".xdmf");
}

Destination xdmf_destination(Destination result) {
  result.path = xdmf_path(result.path);
  return result;
}

bool is_mesh(const ResultLayout& layout) {
  return !layout.grid.empty() && std::ranges::min(layout.grid) > 1;
}

// Two of ParaView's three readers can neither pick a column from a matrix nor reshape one.
std::string column_path(std::string_view matrix, Index target) {
  return fmt::format("/xdmf/{}/{}", matrix, target + 1);
}

std::string xdmf_text(const std::string& file, const ResultLayout& layout) {
  const Index m = layout.queries;
  const Index d = size_of(layout.inputs);
  const std::string nodes =
      is_mesh(layout) ? fmt::format("{}", fmt::join(layout.grid, " ")) : std::to_string(m);
  const auto item = [&](std::string_view dataset, const std::string& extents,
                        std::string_view type = R"(NumberType="Float" Precision="8")") {
    return fmt::format(R"(<DataItem Format="HDF" Dimensions="{}" {}>{}:{}</DataItem>)", extents,
                       type, xml_escaped(file), dataset);
  };
  std::string attributes;
  const auto add = [&](const std::string& name, const std::string& data) {
    attributes += fmt::format(
        "  <Attribute Name=\"{}\" AttributeType=\"Scalar\" Center=\"Node\">{}</Attribute>\n",
        xml_escaped(name), data);
  };
  for (Index j = 0; j < size_of(layout.targets); ++j) {
    const bool clashes = layout.targets[j] == "status" || layout.targets[j] == "bound";
    add(layout.targets[j] + (clashes ? "_predicted" : ""), item(column_path("values", j), nodes));
    if (!layout.extras.interval) continue;
    add(layout.targets[j] + "_interval", item(column_path("interval", j), nodes));
  }
  add("status", item("/status", nodes, R"(NumberType="UChar" Precision="1")"));
  add("bound", item("/bound", nodes));
  // The same two draw no point that is not listed as a cell.
  const std::string topology =
      is_mesh(layout)
          ? fmt::format(R"("{}DSMesh" Dimensions="{}">)", d, nodes)
          : fmt::format(R"("Polyvertex" NumberOfElements="{}" NodesPerElement="1">{})", m,
                        item(cells_path, nodes, R"(NumberType="Int" Precision="8")"));
  return fmt::format(R"(<Xdmf Version="2.0"><Domain><Grid Name="result" GridType="Uniform">
  <Topology TopologyType={}</Topology>
  <Geometry GeometryType="{}">{}</Geometry>
{}</Grid></Domain></Xdmf>
)",
                     topology, d == 2 ? "XY" : "XYZ", item("/points", fmt::format("{} {}", m, d)),
                     attributes);
}

}  // namespace

XdmfWriter::XdmfWriter(const Communicator& world, const Destination& result,
                       const ResultLayout& layout, Hdf5File& file)
    : world_(world), output_(world, xdmf_destination(result), xdmf_kind) {
  output_.write_sealed_text(R"(<?xml version="1.0" encoding="UTF-8"?><!-- )", " -->",
                            xdmf_text(std::filesystem::path(result.path).filename(), layout));
  if (!is_mesh(layout)) {
    cells_ = file.create_dataset(cells_path, ElementType::integer(), {layout.queries});
  }
  for (Index j = 0; j < size_of(layout.targets); ++j) {
    const auto copy = [&](std::string_view matrix, Matrix Prediction::*source) {
      copies_.push_back(
          {source, j,
           file.create_dataset(column_path(matrix, j), ElementType::real(), {layout.queries})});
    };
    copy("values", &Prediction::values);
    if (layout.extras.interval) copy("interval", &Prediction::interval);
  }
}

void XdmfWriter::append(Rows rows, const Prediction& prediction) {
  world_.together([&] {
    for (auto& [source, target, dataset] : copies_) {
      Buffer<double> column(rows.count);
      for (Index i = 0; i < rows.count; ++i) column[i] = (prediction.*source)(i, target);
      dataset.write(rows, ElementType::real(), column.data());
    }
    if (!cells_) return;
    Buffer<Index> numbers(rows.count);
    std::iota(numbers.begin(), numbers.end(), rows.first);
    cells_->write(rows, ElementType::integer(), numbers.data());
  });
}

void XdmfWriter::close_datasets() {
  copies_.clear();
  cells_.reset();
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
