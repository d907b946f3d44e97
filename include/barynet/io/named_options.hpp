#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "barynet/core/options.hpp"
#include "barynet/sigma_pi/model.hpp"

namespace barynet {

/// What a model's file does with an option.
enum class Kept {
  never,
  changeable,       ///< It is saved, and may be changed once the model is trained
  fixed_if_fitted,  ///< The same, unless fewer channels were fitted under it
  fixed,
};

/// An option as text, which means the same in a deck, a model's file, Python and C.
template <class Options>
struct NamedOption {
  std::string name;
  std::string placeholder;
  std::string help;
  /// Throws `bad_input` with the problem alone.
  std::function<void(std::string_view, Options&)> read;
  /// Empty if the option is unset.
  std::function<std::string(const Options&)> write;
  Kept kept = Kept::never;
  /// What a file that lacks the option means, or "" for the default. If unset, it is damaged.
  std::optional<std::string> if_absent{};
};

[[nodiscard]] const std::vector<NamedOption<ModelOptions>>& model_option_table();
[[nodiscard]] const std::vector<NamedOption<sigma_pi::Options>>& sigma_pi_option_table();

/// Refuses an unknown name or a bad value. An underscore in a name stands for a dash. Whether the
/// options go together is for `check_options`.
void set_option(ModelOptions& options, std::string_view name, std::string_view text);
void set_option(sigma_pi::Options& options, std::string_view name, std::string_view text);

/// Text that `set_option` reads back exactly. Empty if the option is unset.
[[nodiscard]] std::string option_text(const ModelOptions& options, std::string_view name);
[[nodiscard]] std::string option_text(const sigma_pi::Options& options, std::string_view name);

}  // namespace barynet
