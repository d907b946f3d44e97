#include "choices.hpp"

#include "../option_values.hpp"
#include "barynet/io/text.hpp"
#include "commands.hpp"

namespace barynet::sigma_pi {
namespace {

void read_ring(const Settings& settings, Options& options) {
  if (!settings.has(option::ring)) return;
  if (parse_number(settings.text(option::ring))) {
    options.ring = RingKind::prime;
    options.prime = settings.integer(option::ring, 2, (Index{1} << 31) - 1);
    static_cast<void>(PrimeField(options.prime));
    return;
  }
  options.ring = settings.choice<RingKind>(
      option::ring, {{"integers", RingKind::integers}, {"reals", RingKind::reals}});
}

}  // namespace

Options given_options(Settings& settings) {
  Options options;
  if (settings.has(option::network)) {
    options.layout = settings.choice<Layout>(option::network, {{"committee", Layout::committee},
                                                               {"neuron", Layout::neuron},
                                                               {"chain", Layout::chain},
                                                               {"layered", Layout::layered},
                                                               {"window", Layout::window}});
  }
  const auto read_size = [&](const Option& option, Index& size, Index most) {
    if (settings.has(option)) size = settings.integer(option, 1, most);
  };
  read_size(option::members, options.members, 10'000);
  read_size(option::width, options.width, 100);
  read_size(option::window, options.window, 100);
  read_size(option::thresholds, options.thresholds, max_flags);
  if (settings.has(option::length) && settings.prefers(option::length, option::products)) {
    read_size(option::length, options.length, 1'000'000);
  }
  read_size(option::products, options.products, 1'000'000'000);
  options.raw_numbers =
      settings.has(option::numbers) &&
      settings.choice<bool>(option::numbers, {{"thresholds", false}, {"raw", true}});
  read_ring(settings, options);
  options.seed = given_seed(settings);
  return options;
}

TargetType given_target_type(const Settings& settings) {
  if (!settings.has(option::target_type)) return TargetType::automatic;
  return settings.choice<TargetType>(option::target_type, {{"auto", TargetType::automatic},
                                                           {"labels", TargetType::labels},
                                                           {"numbers", TargetType::numbers}});
}

}  // namespace barynet::sigma_pi
