#pragma once

#include <string>
#include <vector>

#include "barynet/core/buffer.hpp"

namespace barynet {

inline constexpr Index max_dimension = 4096;

/// The ways in which the input layer can share a query among the channels: see docs/method.md. This
/// is their only list. Each has a folder of its name in the layer `basis`; `automatic` shares
/// `grid`'s.
#define BARYNET_FOR_EACH_BASIS(X) \
  X(delaunay) X(nearest) X(patch) X(cover) X(kriging) X(grid) X(automatic) X(natural)

#define BARYNET_ENUMERATOR(name) name,
enum class Basis { BARYNET_FOR_EACH_BASIS(BARYNET_ENUMERATOR) };
#undef BARYNET_ENUMERATOR

/// What a query outside the samples' hull gets.
enum class Outside { project, extrapolate, nan, near };

/// The outside rule for work that needs a value at every point.
[[nodiscard]] constexpr Outside reaching(Outside rule) {
  return rule == Outside::nan ? Outside::near : rule;
}
[[nodiscard]] constexpr bool uses_near_faces(Outside rule) {
  return rule == Outside::near || rule == Outside::extrapolate;
}

enum class Coefficients { trained, asymptotic };

/// What each input is multiplied by before distances are taken.
struct Scale {
  enum class Rule { automatic, none, standard, given };
  Rule rule = Rule::automatic;
  std::vector<double> multipliers;  ///< One per input, under `given`.

  bool operator==(const Scale&) const = default;
};

/// An input that wraps.
struct Period {
  std::string input;
  double length = 0;

  bool operator==(const Period&) const = default;
};

/// Which two inputs are degrees on a sphere. Training settles `automatic`.
struct Sphere {
  enum class Rule { automatic, none, given };
  Rule rule = Rule::automatic;
  std::string longitude{};  ///< The inputs' names, under `given`
  std::string latitude{};

  bool operator==(const Sphere&) const = default;
};

/// What a query in a hole gets. `automatic` is `nan` under a reach or if the columns are a grid's.
enum class Holes { automatic, fill, nan };

/// What the samples' source says of them.
struct ColumnFacts {
  /// The names that options refer to. Without them, they are x1, x2, ... and value, or value1, ...
  std::vector<std::string> inputs{};
  std::vector<std::string> targets{};
  bool is_grid = false;  ///< Whether the rows are the nodes of a grid, which may be curvilinear
  std::string east{};    ///< The inputs whose units are degrees east and north, if any
  std::string north{};

  bool operator==(const ColumnFacts&) const = default;
};

struct ModelOptions {
  Basis basis = Basis::automatic;  ///< `grid` if the samples form one, and else `delaunay`
  int degree = 1;                  ///< 0 gives the nearest sample's value
  Outside outside = Outside::near;
  Scale scale{};
  Index layers = 10000;
  Coefficients coefficients = Coefficients::trained;
  double time = 1;  ///< The network is read at layer time × layers.
  /// Fits this many channels to all the samples by least squares. 0 gives each sample its own.
  Index channels = 0;
  /// Samples in over six dimensions are copied to every rank if they take no more bytes than this.
  Index copy_limit = Index{128} << 20;
  /// How many samples each query is kriged from. Training chooses if it is 0.
  Index neighbours = 0;
  /// Kriging's, as docs/kriging.md writes it. Training fits what it leaves open.
  std::string covariance{};

  ColumnFacts columns{};
  std::vector<std::string> log{};  ///< Inputs and targets to interpolate in their logarithms
  std::vector<Period> periodic{};
  std::vector<std::string> angles{};  ///< Targets that are directions in degrees
  Sphere sphere{};
  /// A query farther than this from every sample, in the inputs' units or km on a sphere, is in a
  /// hole. 0 is no limit.
  double reach = 0;
  Holes holes = Holes::automatic;

  bool operator==(const ModelOptions&) const = default;
};

}  // namespace barynet
