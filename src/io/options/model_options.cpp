// A new option of the model is an entry here, with `if_absent` for the files saved before it.

#include <limits>

#include "entries.hpp"

namespace barynet {
namespace {

using Entry = NamedOption<ModelOptions>;

constexpr Index most_layers = 1'000'000'000'000'000;  // A double still counts them exactly.
constexpr int mebibyte_bits = 20;

Choices<Basis> bases() {
#define BARYNET_CHOICE(name) {Basis::name == Basis::automatic ? "auto" : #name, Basis::name},
  return {BARYNET_FOR_EACH_BASIS(BARYNET_CHOICE)};
#undef BARYNET_CHOICE
}

const Choices<Scale::Rule>& scale_rules() {
  using enum Scale::Rule;
  static const Choices<Scale::Rule> rules{
      {"auto", automatic}, {"none", none}, {"standard", standard}};
  return rules;
}

void read_scale(std::string_view text, ModelOptions& options) {
  const std::vector<std::string> parts = list_in(text);
  Scale scale{Scale::Rule::given, {}};
  if (parts.size() <= 1 && !parse_number(text)) {
    scale.rule = scale_rules().read(text);
  } else {
    for (const std::string& part : parts) scale.multipliers.push_back(positive_number_in(part));
  }
  options.scale = std::move(scale);
}

std::string write_scale(const ModelOptions& options) {
  if (options.scale.rule != Scale::Rule::given) return scale_rules().name_of(options.scale.rule);
  return fmt::format("{}", fmt::join(options.scale.multipliers, ","));
}

void read_degree(std::string_view text, ModelOptions& options) {
  using Limits = std::numeric_limits<int>;
  options.degree =
      static_cast<int>(std::clamp<Index>(whole_number_in(text), Limits::min(), Limits::max()));
}

void read_time(std::string_view text, ModelOptions& options) {
  const double time = number_in(text);
  if (time < 0 || time > 1) throw bad_input("it must be from 0 to 1");
  options.time = time;
}

void read_channels(std::string_view text, ModelOptions& options) {
  options.channels =
      lowercase(text) == "all" ? 0 : whole_number_in(text, 1, std::numeric_limits<Index>::max());
}

void read_covariance(std::string_view text, ModelOptions& options) { options.covariance = text; }

Entry if_absent_unset(Entry entry) {
  entry.if_absent = "";
  return entry;
}

std::vector<std::string> names_in(std::string_view text) {
  return text.empty() || text == "none" ? std::vector<std::string>() : list_in(text);
}

Entry names_entry(std::string name, std::string help,
                  std::vector<std::string> ModelOptions::*member) {
  return {
      std::move(name),
      "a,b",
      std::move(help),
      [=](std::string_view text, ModelOptions& options) { options.*member = names_in(text); },
      [=](const ModelOptions& options) { return fmt::to_string(fmt::join(options.*member, ",")); },
      Kept::fixed,
      ""};
}

void read_periods(std::string_view text, ModelOptions& options) {
  std::vector<Period> periods;
  for (const std::string_view part : names_in(text)) {
    const std::size_t sign = part.rfind('=');
    if (sign == std::string_view::npos)
      throw bad_input(in_quotes(part) + " is not a name and a period, such as lon=360");
    periods.push_back({std::string(trimmed(part.substr(0, sign))),
                       positive_number_in(trimmed(part.substr(sign + 1)))});
  }
  options.periodic = std::move(periods);
}

std::string write_periods(const ModelOptions& options) {
  std::vector<std::string> parts;
  for (const auto& [input, length] : options.periodic)
    parts.push_back(fmt::format("{}={}", input, length));
  return fmt::to_string(fmt::join(parts, ","));
}

void read_sphere(std::string_view text, ModelOptions& options) {
  using enum Sphere::Rule;
  const std::vector<std::string> names = list_in(text);
  if (names.size() == 2) {
    options.sphere = {given, names[0], names[1]};
  } else if (const std::string word = lowercase(text); word == "auto" || word == "none") {
    options.sphere = {word == "auto" ? automatic : none};
  } else {
    throw bad_input("it must be auto, none, or the names of a longitude and a latitude");
  }
}

std::string write_sphere(const ModelOptions& options) {
  const Sphere& sphere = options.sphere;
  if (sphere.rule == Sphere::Rule::given) return sphere.longitude + "," + sphere.latitude;
  return sphere.rule == Sphere::Rule::none ? "none" : "auto";
}

void read_reach(std::string_view text, ModelOptions& options) {
  options.reach = lowercase(text) == "none" ? 0 : positive_number_in(text);
}

std::vector<Entry> make_table() {
  using Options = const ModelOptions&;
  return {
      choice_entry("basis", "NAME", &ModelOptions::basis, bases(), Kept::fixed_if_fitted),
      {"degree", "R", "of the patch interpolants, 1 to 5; 0 is the nearest sample", read_degree,
       [](Options options) { return std::to_string(options.degree); }, Kept::fixed_if_fitted},
      choice_entry("outside", "RULE", &ModelOptions::outside,
                   {{"near", Outside::near},
                    {"project", Outside::project},
                    {"extrapolate", Outside::extrapolate},
                    {"nan", Outside::nan}},
                   Kept::fixed_if_fitted),
      {"scale", "RULE", "auto, none, standard or multipliers", read_scale, write_scale,
       Kept::fixed},
      count_entry("layers", "N", "the network's depth", &ModelOptions::layers, most_layers,
                  Kept::changeable),
      choice_entry("coefficients", "MODE", &ModelOptions::coefficients,
                   {{"trained", Coefficients::trained}, {"asymptotic", Coefficients::asymptotic}},
                   Kept::fixed_if_fitted),
      {"time", "t", "read the network at layer tN", read_time,
       [](Options options) { return fmt::to_string(options.time); }, Kept::changeable},
      {"channels", "K", "a number, or all", read_channels,
       [](Options options) {
         return options.channels == 0 ? "all" : std::to_string(options.channels);
       }},
      if_absent_unset(count_entry("neighbours", "M", "kriging's, for each query [chosen]",
                                  &ModelOptions::neighbours, std::numeric_limits<Index>::max(),
                                  Kept::changeable)),
      {"covariance", "TEXT", "kriging's: see docs/kriging.md [fitted]", read_covariance,
       [](Options options) { return options.covariance; }, Kept::fixed, ""},
      names_entry("log", "inputs and targets to take logarithms of", &ModelOptions::log),
      {"periodic", "a=P,b=Q", "inputs that wrap, and their periods", read_periods, write_periods,
       Kept::fixed, ""},
      names_entry("angles", "targets that are directions in degrees", &ModelOptions::angles),
      {"sphere", "LON,LAT", "inputs that are degrees on a sphere; auto or none", read_sphere,
       write_sphere, Kept::fixed, "none"},
      {"reach", "R", "a query farther from every sample is in a hole", read_reach,
       [](Options options) { return options.reach > 0 ? fmt::to_string(options.reach) : ""; },
       Kept::fixed_if_fitted, ""},
      if_absent_unset(
          choice_entry("holes", "RULE", &ModelOptions::holes,
                       {{"auto", Holes::automatic}, {"fill", Holes::fill}, {"nan", Holes::nan}},
                       Kept::fixed_if_fitted)),
      {"copy-limit", "MiB", "larger samples are never copied to every rank",
       [](std::string_view text, ModelOptions& options) {
         options.copy_limit = whole_number_in(text, 0, Index{1} << 30) << mebibyte_bits;
       },
       [](Options options) { return std::to_string(options.copy_limit >> mebibyte_bits); }},
  };
}

}  // namespace

const std::vector<Entry>& model_option_table() {
  static const std::vector<Entry> table = make_table();
  return table;
}

void set_option(ModelOptions& options, std::string_view name, std::string_view text) {
  read_entry(find_entry(model_option_table(), name), text, options);
}

std::string option_text(const ModelOptions& options, std::string_view name) {
  return find_entry(model_option_table(), name).write(options);
}

}  // namespace barynet
