#pragma once

#include <array>
#include <string_view>

namespace barynet {

struct Option {
  enum class Kind {
    value,
    flag,
    input,  ///< A file that is read. Like an output, a deck's is relative to the deck.
    output,
    count_or_input,
    inputs,  ///< Files between commas
  };

  std::string_view name;
  std::string_view placeholder;
  std::string_view help;
  std::string_view fallback{};
  Kind kind = Kind::value;

  [[nodiscard]] constexpr bool names_file(std::string_view value) const {
    if (kind != Kind::count_or_input) return kind != Kind::value && kind != Kind::flag;
    return value != fallback &&
           value.find_first_not_of("0123456789eE+-.,") != std::string_view::npos;
  }
};

/// The options that several commands share. One command's own stand in its file.
namespace option {

using Kind = Option::Kind;

inline constexpr Option config{"config", "FILE", "an INI deck; the command line wins", "",
                               Kind::input};
inline constexpr Option timings{"timings", "", "print the time per phase", "", Kind::flag};

inline constexpr Option samples{"samples", "FILE", "HDF5 or delimited text", "", Kind::input};
inline constexpr Option queries{"queries", "FILE", "HDF5 or delimited text", "", Kind::input};
inline constexpr Option grid{"grid", "400x300", "queries on a regular grid instead"};
inline constexpr Option bounds{"bounds", "0:1,0:2", "the box to cover; one range serves all axes"};
inline constexpr Option inputs{"inputs", "a,b", "columns by name or number, or HDF5 datasets"};
inline constexpr Option targets{"targets", "c,d", "the columns to predict, likewise"};

inline constexpr Option output{"output", "FILE", ".h5 or .csv; - is standard output", "-",
                               Kind::output};
inline constexpr Option overwrite{"overwrite", "", "replace a file that would be refused", "",
                                  Kind::flag};
inline constexpr Option write{"write", "a,b", "extras: gradients, interval, weights, xdmf"};

inline constexpr Option basis{"basis", "NAME", "delaunay, nearest, patch or cover", "delaunay"};
inline constexpr Option degree{"degree", "R", "of the patch interpolants, 1 to 5", "1"};
inline constexpr Option outside{"outside", "RULE", "project, extrapolate or nan", "project"};
inline constexpr Option scale{"scale", "RULE", "auto, none, standard or multipliers", "auto"};
inline constexpr Option layers{"layers", "N", "the network's depth", "10000"};
inline constexpr Option coefficients{"coefficients", "MODE", "trained or asymptotic", "trained"};
inline constexpr Option time{"time", "t", "read the network at layer tN", "1"};
inline constexpr Option copy_limit{"copy-limit", "MiB",
                                   "larger samples are never copied to every rank (128)"};

inline constexpr Option channels{"channels", "K|FILE",
                                 "fit K channels, or a file's, to all the samples", "all",
                                 Kind::count_or_input};
inline constexpr Option sample_weights{"sample-weights", "NAME",
                                       "a column that weights each sample"};
inline constexpr Option checkpoint{"checkpoint", "FILE",
                                   "saves training on SIGUSR1, and resumes it", "", Kind::output};
inline constexpr Option checkpoint_seconds{"checkpoint-seconds", "S", "also save this often",
                                           "600"};

inline constexpr Option function{"function", "TEXT", "formulas in x1..xd, or a built-in's name"};
inline constexpr Option dimension{"dimension", "D", "the number of inputs"};
inline constexpr Option count{"count", "P", "the number of points"};
inline constexpr Option spacing{"spacing", "h", "in place of --count"};
inline constexpr Option layout{"layout", "NAME", "grid, random, sobol or clustered", "random"};
inline constexpr Option seed{"seed", "S", "picks the random choices", "0"};

/// All that `model_options` reads.
inline constexpr std::array model_group{basis, degree, outside, scale, layers, coefficients, time};
/// All that `TrainingRun` reads besides.
inline constexpr std::array training_group{channels, sample_weights, checkpoint,
                                           checkpoint_seconds};

}  // namespace option
}  // namespace barynet
