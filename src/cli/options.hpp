#pragma once

#include <array>

#include "option.hpp"
#include "reading_options.hpp"

namespace barynet {

/// The options that several commands share. One command's own stand in its file.
namespace option {

inline constexpr Option config{"config", "FILE", "an INI deck; the command line wins", "",
                               Kind::input};
inline constexpr Option timings{"timings", "", "print the time per phase", "", Kind::flag};

inline constexpr Option grid{"grid", "400x300", "queries on a regular grid instead"};
inline constexpr Option bounds{"bounds", "0:1,0:2", "the box to cover; one range serves all axes"};

inline constexpr Option output{"output", "FILE", ".h5 or .csv; - is standard output", "-",
                               Kind::output};
inline constexpr Option overwrite{"overwrite", "", "replace a file that would be refused", "",
                                  Kind::flag};
inline constexpr Option write{"write", "a,b", "extras: gradients, interval, weights, xdmf"};

inline constexpr Option basis{"basis", "NAME", "delaunay, nearest, patch or cover", "delaunay"};
inline constexpr Option degree{"degree", "R", "of the patch interpolants, 1 to 5", "1"};
inline constexpr Option outside{"outside", "RULE", "near, project, extrapolate or nan", "near"};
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
inline constexpr std::array training_group{channels, sample_weights, groups, checkpoint,
                                           checkpoint_seconds};

}  // namespace option
}  // namespace barynet
