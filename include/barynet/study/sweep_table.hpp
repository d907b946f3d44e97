#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "barynet/core/matrix.hpp"
#include "barynet/core/options.hpp"

namespace barynet {

/// What a case measures: norms of the error over the box, or else results at its centre.
enum class Measure { l1, l2, h1, max, centre, barycentre, delaunay, largest_coordinate };
inline constexpr std::array measure_names = {
    "l1", "l2", "h1", "max", "centre", "barycentre", "delaunay", "largest_coordinate"};

/// One row of a sweep.
struct SweepCase {
  Index samples = 0;
  double h = 0;
  Index layers = 0;
  Index degree = 1;
  Coefficients coefficients = Coefficients::trained;
  Index study = 0;  ///< A digest of the settings that all cases of the sweep share
  std::array<double, measure_names.size()> measures = {missing, missing, missing, missing,
                                                       missing, missing, missing, missing};

  [[nodiscard]] double& operator[](Measure m) { return measures[static_cast<int>(m)]; }
  [[nodiscard]] double operator[](Measure m) const { return measures[static_cast<int>(m)]; }
  [[nodiscard]] bool is_same_case(const SweepCase& other) const;
};

[[nodiscard]] const char* name_of(Measure measure);
[[nodiscard]] const char* name_of(Coefficients coefficients);

/// Finished cases, each once, in series that refine h.
class SweepTable {
 public:
  explicit SweepTable(std::vector<SweepCase> cases);

  [[nodiscard]] std::span<const SweepCase> cases() const { return cases_; }
  [[nodiscard]] bool is_at_centre() const;
  /// The measures that are errors, and so have orders.
  [[nodiscard]] std::vector<Measure> errors() const;

  /// The slope of a case's error from the case with the next larger h, or the next fewer layers.
  /// NaN if there is none.
  [[nodiscard]] double order_in_h(Index row, Measure measure) const;
  [[nodiscard]] double order_in_layers(Index row, Measure measure) const;

  /// Aligned columns, for people.
  [[nodiscard]] std::string text() const;

 private:
  std::vector<SweepCase> cases_;
};

}  // namespace barynet
