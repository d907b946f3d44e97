#pragma once

#include <vector>

#include "barynet/core/buffer.hpp"

namespace barynet {

inline constexpr Index max_dimension = 4096;

/// How the input layer shares a query among the channels. See docs/method.md.
enum class Basis { delaunay, nearest, patch, cover };

/// What a query outside the samples' hull gets.
enum class Outside { project, extrapolate, nan, near };

enum class Coefficients { trained, asymptotic };

/// What each input is multiplied by before distances are taken.
struct Scale {
  enum class Rule { automatic, none, standard, given };
  Rule rule = Rule::automatic;
  std::vector<double> multipliers;  ///< One per input, under `given`.
};

struct ModelOptions {
  Basis basis = Basis::delaunay;
  int degree = 1;
  Outside outside = Outside::near;
  Scale scale;
  Index layers = 10000;
  Coefficients coefficients = Coefficients::trained;
  double time = 1;  ///< The network is read at layer time × layers.
  /// Fits this many channels to all the samples by least squares. 0 gives each sample its own.
  Index channels = 0;
  /// Samples in over six dimensions are copied to every rank if they take no more bytes than this.
  Index copy_limit = Index{128} << 20;
};

}  // namespace barynet
