#include "run_group.hpp"

#include <bit>

#include "barynet/io/text.hpp"

namespace barynet {
namespace {

constexpr const char* digest_name = "contents_digest";

Index contents_digest(const Hdf5File& file) {
  std::vector<std::string> objects = file.objects("/");
  objects.emplace_back("/");
  std::string contents;
  for (const std::string& object : objects) {
    contents += object + '\n';
    if (const auto dataset = file.dataset(object)) contents += dataset->shape_text() + '\n';
    for (const std::string& name : file.attribute_names(object)) {
      if (name != digest_name) contents += name + '\n';
    }
  }
  return static_cast<Index>(text_digest(contents) >> 1);
}

}  // namespace

std::vector<PerRankArray> gather_per_rank(const Communicator& world, const RunRecord& run) {
  std::vector<PerRankArray> arrays;
  for (const auto& [path, value] : run.per_rank) {
    const auto bits = std::visit([](auto x) { return std::bit_cast<std::uint64_t>(x); }, value);
    const bool whole = std::holds_alternative<Index>(value);
    arrays.push_back({"/run/" + path, whole ? ElementType::integer() : ElementType::real(),
                      world.all_gather<std::uint64_t>({&bits, 1}).items});
  }
  return arrays;
}

void write_run_group(Hdf5File& file, const std::string& kind, const RunRecord& run,
                     std::span<const PerRankArray> arrays, Index ranks) {
  file.create_group("/run");
  for (const auto& [path, type, bits] : arrays) {
    file.create_dataset(path, type, {ranks}).write({0, ranks}, type, bits.data());
  }
  for (const auto& [name, value] : run.attributes) file.set_attribute("/run", name, value);
  file.set_attribute("/run", "kind", kind);
  if (!run.attributes.contains("format_version")) {
    file.set_attribute("/run", "format_version", format_version);
  }
  file.set_attribute("/run", "ranks", ranks);
  file.set_attribute("/run", digest_name, contents_digest(file));
}

bool has_original_contents(const Hdf5File& file) {
  return file.integer_attribute("/run", digest_name) == std::vector{contents_digest(file)};
}

std::string output_kind(const Hdf5File& file) {
  const std::vector<std::string> kind = file.text_attribute("/run", "kind");
  const bool ours = kind.size() == 1 && !file.integer_attribute("/run", "format_version").empty();
  return ours ? kind[0] : "";
}

}  // namespace barynet
