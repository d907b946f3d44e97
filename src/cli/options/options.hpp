#pragma once

#include <array>
#include <vector>

#include "option.hpp"
#include "reading_options.hpp"

namespace barynet {

/// The options that several commands share. One command's own stand in its file.
namespace option {

inline constexpr Option config{"config", "FILE", "an INI deck; the command line wins", "",
                               Kind::input};
inline constexpr Option threads{"threads", "N",
                                "for each rank [the cores allowed; 1 under mpirun]"};
inline constexpr Option timings{"timings", "", "print the time per phase", "", Kind::flag};

inline constexpr Option grid{"grid", "400x300",
                             "queries on a regular grid instead; or --cell S, by its cell size"};
inline constexpr Option cell{"cell", "S", "queries on a grid of cells this size"};
inline constexpr Option bounds{"bounds", "0:1,0:2", "the box to cover; one range serves all axes"};

inline constexpr Option output{"output", "FILE", ".h5 or .csv; - is standard output", "-",
                               Kind::output};
inline constexpr Option overwrite{"overwrite", "", "replace a file that would be refused", "",
                                  Kind::flag};
inline constexpr Option write{"write", "a,b", "extras: gradients, interval, weights, xdmf"};
inline constexpr Option crs{"crs", "EPSG:N", "the reference system of a .nc or .tif map"};

/// The options of the library's table that a model's file keeps.
[[nodiscard]] std::vector<Option> model_group();
[[nodiscard]] Option model_option(std::string_view name);

inline const Option basis = model_option("basis");
inline const Option degree = model_option("degree");
inline const Option outside = model_option("outside");
inline const Option scale = model_option("scale");
inline const Option layers = model_option("layers");
inline const Option coefficients = model_option("coefficients");
inline const Option time = model_option("time");
inline const Option copy_limit = model_option("copy-limit");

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

/// All that `TrainingRun` reads.
inline constexpr std::array training_group{channels, sample_weights, groups, checkpoint,
                                           checkpoint_seconds};

/// Their defaults are the library's, and stay out of the record of a simplex run.
[[nodiscard]] Option sigma_pi_option(std::string_view name);

inline const Option members = sigma_pi_option("members");
inline const Option products = sigma_pi_option("products");
inline const Option length = sigma_pi_option("length");
inline const Option width = sigma_pi_option("width");
inline const Option window = sigma_pi_option("window");
inline const Option ring = sigma_pi_option("ring");
inline constexpr Option categories{"categories", "a,b", "columns to take as categories or classes"};
inline constexpr Option target_type{"target-type", "TYPE", "auto, labels or numbers"};

[[nodiscard]] std::vector<Option> sigma_pi_group();

}  // namespace option
}  // namespace barynet
