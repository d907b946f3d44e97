#include <limits>

#include "entries.hpp"

namespace barynet {
namespace {

using sigma_pi::Options;
using sigma_pi::RingKind;
using SigmaPiEntry = NamedOption<Options>;

SigmaPiEntry network_entry() {
  Choices<std::optional<sigma_pi::Layout>> layouts;
  for (int k = 0; const std::string_view name : sigma_pi::layout_names) {
    layouts.add(name, static_cast<sigma_pi::Layout>(k++));
  }
  return choice_entry("network", "NAME", &Options::layout, layouts);
}

SigmaPiEntry ring_entry() {
  const Choices<std::optional<RingKind>> rings{{"integers", RingKind::integers},
                                               {"reals", RingKind::reals}};
  const auto read = [=](std::string_view text, Options& options) {
    if (parse_number(text)) {
      const Index prime = whole_number_in(text, 2, std::numeric_limits<std::int32_t>::max());
      static_cast<void>(sigma_pi::PrimeField(prime));
      options.prime = prime;
    }
    options.ring = parse_number(text) ? RingKind::prime : rings.read(text);
  };
  const auto write = [=](const Options& options) {
    return options.ring == RingKind::prime ? std::to_string(options.prime)
                                           : rings.name_of(options.ring);
  };
  return {"ring", "NAME", "integers, reals, or a prime", read, write};
}

std::vector<SigmaPiEntry> make_sigma_pi_table() {
  SigmaPiEntry numbers = choice_entry("numbers", "MODE", &Options::raw_numbers,
                                      {{"thresholds", false}, {"raw", true}});
  numbers.help = "numeric inputs as thresholds, or raw";
  return {
      network_entry(),
      count_entry("members", "M", "a committee's neurons", &Options::members, 10'000),
      count_entry("products", "K", "the most that a linked neuron learns", &Options::products,
                  1'000'000'000),
      count_entry("length", "L", "a linked network's layers, instead", &Options::length, 1'000'000),
      count_entry("width", "m", "of a layered network", &Options::width, 100),
      count_entry("window", "l", "of a window network", &Options::window, 100),
      numbers,
      count_entry("thresholds", "T", "the most for one column", &Options::thresholds,
                  sigma_pi::max_flags),
      ring_entry(),
      {"seed", "S", "picks the random choices",
       [](std::string_view text, Options& options) {
         options.seed = whole_number_in(text, 0, std::numeric_limits<Index>::max());
       },
       [](const Options& options) { return std::to_string(options.seed); }},
  };
}

}  // namespace

const std::vector<SigmaPiEntry>& sigma_pi_option_table() {
  static const std::vector<SigmaPiEntry> table = make_sigma_pi_table();
  return table;
}

void set_option(Options& options, std::string_view name, std::string_view text) {
  read_entry(find_entry(sigma_pi_option_table(), name), text, options);
}

std::string option_text(const Options& options, std::string_view name) {
  return find_entry(sigma_pi_option_table(), name).write(options);
}

}  // namespace barynet
