#include "tuned_deck.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "barynet/core/hash.hpp"
#include "deck.hpp"

namespace barynet {
namespace {

constexpr std::string_view tuned_deck_mark = "# A deck from barynet tune";

bool starts_as_tuned_deck(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string head(tuned_deck_mark.size(), '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), size_of(head));
  return head == tuned_deck_mark;
}

}  // namespace

std::string sealed_deck(const std::string& body) {
  std::uint64_t digest = 0;
  for (const unsigned char byte : body) digest = mix(digest ^ byte);
  return fmt::format("{}, digest {:016x}\n{}", tuned_deck_mark, digest, body);
}

OutputKind tuned_deck_kind(const std::string& path) {
  return {"deck", [path](std::string_view first_line) {
            if (!first_line.starts_with(tuned_deck_mark)) return false;
            const std::string text = read_deck_file(path);
            return text == sealed_deck(text.substr(text.find('\n') + 1));
          }};
}

std::string read_tuned_deck(const Communicator& world, const std::string& path) {
  std::string text;
  world.together([&] {
    if (world.rank() == 0 && starts_as_tuned_deck(path)) text = read_deck_file(path);
  });
  world.broadcast(text);
  return text;
}

}  // namespace barynet
