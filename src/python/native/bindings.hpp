#pragma once

#include <pybind11/stl.h>

#include <map>

#include "arrays.hpp"
#include "barynet/core/prediction.hpp"
#include "barynet/core/samples.hpp"
#include "barynet/io/named_options.hpp"
#include "call.hpp"

// barynet/_core.pyi lists what these define.
namespace barynet::python {

void bind_model(py::module_& module);
void bind_regrid(py::module_& module);
void bind_studies(py::module_& module);
void bind_sigma_pi(py::module_& module);

/// Options by name, as text.
using OptionTexts = std::map<std::string, std::string>;

template <class Options>
[[nodiscard]] Options read_options(const OptionTexts& texts) {
  Options options;
  for (const auto& [name, text] : texts) set_option(options, name, text);
  return options;
}

/// A model's options, and the members of their `ColumnFacts`.
using NamedTexts = std::tuple<OptionTexts, std::vector<std::string>, std::vector<std::string>, bool,
                              std::string, std::string>;
[[nodiscard]] ModelOptions model_options(const NamedTexts& named);
[[nodiscard]] OptionTexts write_options(const ModelOptions& options);

/// Points, values, weights, channels and groups. The last three may have no columns.
using SampleArrays = std::array<Doubles, 5>;
[[nodiscard]] Samples copy_samples(const SampleArrays& arrays);

[[nodiscard]] py::array_t<std::uint8_t> status_array(std::span<const Status> status);

}  // namespace barynet::python
