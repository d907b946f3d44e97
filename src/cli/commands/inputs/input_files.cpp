#include "input_files.hpp"

#include "barynet/io/limits.hpp"
#include "barynet/io/text.hpp"

namespace barynet {
namespace {

enum class Reader { samples, lone_queries, queries_beside_text };

// The part of VALUE or SAMPLES/QUERIES that is for this reader. Empty if there is none.
std::string part_for(const Settings& settings, const Option& option, Reader reader) {
  if (!settings.has(option)) return "";
  const std::string& text = settings.text(option);
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) return reader == Reader::queries_beside_text ? "" : text;
  if (text.rfind('/') != slash) throw settings.fault(option, "give one value, or SAMPLES/QUERIES");
  return reader == Reader::samples ? text.substr(0, slash) : text.substr(slash + 1);
}

char delimiter_in(const Settings& settings, const std::string& part) {
  if (part.size() == 1 && std::string_view(",;|:\t ~^!&@$%*=").find(part[0]) != std::string::npos) {
    return part[0];
  }
  return settings.choice<char>(option::delimiter, part,
                               {{"comma", ','},
                                {"semicolon", ';'},
                                {"colon", ':'},
                                {"tab", '\t'},
                                {"\\t", '\t'},
                                {"space", ' '}});
}

ReadingOptions options_for(const Settings& settings, Reader reader) {
  ReadingOptions options;
  if (settings.has(option::missing)) {
    std::vector<double>& numbers = options.missing.emplace();
    if (lowercase(settings.text(option::missing)) != "none") {
      for (const std::string& part : settings.list(option::missing)) {
        numbers.push_back(settings.number(option::missing, part));
      }
    }
  }
  if (const std::string part = part_for(settings, option::delimiter, reader); !part.empty()) {
    options.delimiter = delimiter_in(settings, part);
  }
  if (const std::string part = part_for(settings, option::decimal, reader); !part.empty()) {
    options.decimal = settings.choice<char>(
        option::decimal, part, {{"point", '.'}, {"comma", ','}, {".", '.'}, {",", ','}});
  }
  if (const std::string part = part_for(settings, option::header_line, reader); !part.empty()) {
    options.header_line = settings.integer(option::header_line, part, 0, max_rows);
  }
  options.encoding = part_for(settings, option::encoding, reader);
  return options;
}

}  // namespace

ReadingOptions reading_options(const Settings& settings) {
  return options_for(settings, Reader::samples);
}

TableFile samples_file(Job& job) {
  return {job.world(), job.settings().text(option::samples), reading_options(job.settings())};
}

TableFile queries_file(Job& job, bool beside_text_samples) {
  const Reader reader = beside_text_samples ? Reader::queries_beside_text : Reader::lone_queries;
  ReadingOptions options = options_for(job.settings(), reader);
  options.beside_decimal_commas = reading_options(job.settings()).decimal == ',';
  return {job.world(), job.settings().text(option::queries), std::move(options)};
}

}  // namespace barynet
