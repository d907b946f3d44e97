#pragma once

#include <map>

#include "netcdf_output.hpp"

namespace barynet {

/// Carries axes and coordinates from one file to the output, each once, with their bounds.
class NetcdfCopier {
 public:
  /// Nothing that lies on one of the `left_behind` axes is copied. A name that the output has
  /// already gets the `suffix`.
  NetcdfCopier(const NetcdfOrigin& origin, std::vector<NetcdfAxis> left_behind,
               NetcdfOutput& output, std::string suffix);

  /// The output's dimension. The axis's own variable comes with it.
  int axis(const NetcdfAxis& axis);
  /// Its name in the output, or "" if it cannot be carried.
  std::string variable(const NetcdfVariable& variable);
  /// The same for a variable that an attribute names.
  std::string variable(const std::string& name);
  [[nodiscard]] bool is_unlimited(const NetcdfAxis& axis) const;

  /// Copies what the variables refer to, such as bounds, and then all their values. `kept` maps the
  /// variables that the output has in another form to their names.
  void finish(const std::map<const NetcdfVariable*, std::string>& kept = {});

 private:
  int dimension(const NetcdfAxis& axis);
  void copy_values(const NetcdfVariable& from, int to) const;

  const NetcdfOrigin& origin_;
  std::vector<NetcdfAxis> left_behind_;
  NetcdfOutput& output_;
  std::string suffix_;
  std::map<int, std::pair<int, std::string>> axes_;
  std::map<const NetcdfVariable*, std::string> names_;
  std::vector<std::pair<const NetcdfVariable*, int>> copied_;
};

}  // namespace barynet
