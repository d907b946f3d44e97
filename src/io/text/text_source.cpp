#include "text_source.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "barynet/io/limits.hpp"
#include "barynet/io/text.hpp"
#include "foreign_formats.hpp"

namespace barynet {
namespace {

constexpr Index signature_bytes = 4096;

Error too_long(const std::string& name) {
  return bad_input(fmt::format(
      "{} passes the limit of {} GiB for text that is compressed, piped or converted: save it as "
      "a plain UTF-8 file",
      name, max_held_text_bytes >> 30));
}

// zlib passes on as it is what is not compressed.
Buffer<char> read_stream(const std::string& path, const std::string& name) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose);
  if (!stream) throw bad_input(fmt::format("cannot read {}: {}", name, std::strerror(errno)));
  constexpr int step = 1 << 20;
  gzbuffer(stream.get(), step / 8);
  Buffer<char> bytes;
  for (int got = step; got == step;) {
    const Index held = size_of(bytes);
    bytes.resize(held + step);
    got = gzread(stream.get(), bytes.data() + held, step);
    bytes.resize(held + std::max(got, 0));
    if (size_of(bytes) > max_held_text_bytes) throw too_long(name);
    if (held == 0) {
      refuse_foreign_format(name,
                            {bytes.data(), std::min<std::size_t>(bytes.size(), signature_bytes)});
    }
  }
  int status = Z_OK;
  const std::string_view cause = gzerror(stream.get(), &status);
  if (status != Z_OK) {
    throw bad_input(fmt::format("{} is truncated or damaged{}", name,
                                cause.substr(std::min(cause.rfind(": "), cause.size()))));
  }
  return bytes;
}

Buffer<char> as_utf8(Buffer<char> bytes, const std::string& encoding, const std::string& name) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw bad_input(fmt::format("--encoding: {} is not among the names that iconv --list gives",
                                in_quotes(encoding)));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  Buffer<char> text(4 * bytes.size());  // Room for any character. Unused pages cost nothing.
  char* from = bytes.data();
  char* to = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  iconv(opened, &from, &left, &to, &room);
  text.resize(text.size() - room);
  if (left > 0) {
    throw bad_input(fmt::format("{}, line {}: the text is not {}, as --encoding says", name,
                                1 + std::ranges::count(text, '\n'), encoding));
  }
  return text;
}

}  // namespace

TextSource::TextSource(const Communicator& world, const std::string& path,
                       const std::string& encoding)
    : name_(path == "-" ? "standard input" : path) {
  world.together([&] {
    if (path != "-") {
      const std::string start = file_.emplace(path).head(signature_bytes);
      const bool compressed = start.starts_with("\x1f\x8b");
      if (!compressed) refuse_foreign_format(name_, start);
      if (!compressed && encoding.empty()) return;
      if (size() > max_held_text_bytes) throw too_long(name_);
      file_.reset();
    }
    if (world.rank() != 0) return;
    held_ = read_stream(path, name_);
    if (!encoding.empty()) held_ = as_utf8(std::move(held_), encoding, name_);
  });
  if (!file_) world.broadcast(held_);
}

void TextSource::read(Index offset, Index bytes, char* into) const {
  if (file_) return file_->read(offset, bytes, into);
  std::copy_n(held_.begin() + offset, bytes, into);
}

std::string TextSource::head(Index bytes) const {
  if (file_) return file_->head(bytes);
  return {held_.begin(), held_.begin() + std::min(bytes, size())};
}

}  // namespace barynet
