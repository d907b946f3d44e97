#include "barynet/study/sigma_pi.hpp"

#include <variant>

#include "barynet/io/categories.hpp"
#include "barynet/io/saving.hpp"
#include "bindings.hpp"

namespace barynet::python {
namespace {

using Texts = std::vector<std::string>;
/// A column of the user's table: a list of texts, or an array of numbers.
using Cells = std::variant<Doubles, Texts>;

Index length_of(const Cells& cells) {
  return std::visit([](const auto& column) { return static_cast<Index>(column.size()); }, cells);
}

Matrix blank_table(const std::vector<Cells>& columns) {
  const auto is_like_first = [&](const Cells& cells) {
    return length_of(cells) == length_of(columns[0]);
  };
  if (columns.empty() || !std::ranges::all_of(columns, is_like_first)) {
    throw bad_input("the table needs one or more columns, all of one length");
  }
  return {length_of(columns[0]), size_of(columns)};
}

void set_column(Matrix& table, Index column, const double* cells) {
  for (Index i = 0; i < table.rows(); ++i) table(i, column) = cells[i];
}

sigma_pi::Model learn(const Run& run, const Texts& names, const std::vector<Cells>& columns,
                      const Texts& classes, std::vector<double> labels, const OptionTexts& texts) {
  const auto options = read_options<sigma_pi::Options>(texts);
  Matrix table = blank_table(columns);
  std::vector<sigma_pi::Column> inputs;
  for (Index j = 0; j < table.columns(); ++j) {
    if (const auto* numbers = std::get_if<Doubles>(&columns[j])) {
      inputs.push_back({names.at(j), {}});
      set_column(table, j, numbers->data());
      continue;
    }
    sigma_pi::CodedColumn coded = sigma_pi::encode_categories(std::get<Texts>(columns[j]));
    inputs.push_back({names.at(j), std::move(coded.categories)});
    set_column(table, j, coded.codes.data());
  }
  const sigma_pi::Samples samples{inputs, table, {"class", classes}, std::move(labels)};
  return Call::make(run, [&] {
    return sigma_pi::train_together({}, samples, options, "X", Call::reporter()).model;
  });
}

py::array classify(const sigma_pi::Model& model, const Run& run,
                   const std::vector<Cells>& columns) {
  Matrix table = blank_table(columns);
  for (Index j = 0; j < table.columns(); ++j) {
    if (const auto* numbers = std::get_if<Doubles>(&columns[j])) {
      set_column(table, j, numbers->data());
      continue;
    }
    const sigma_pi::CategoryFinder finder(model.inputs.at(j).categories);
    for (Index i = 0; const std::string& cell : std::get<Texts>(columns[j])) {
      table(i++, j) = finder.code(cell);
    }
  }
  const auto labels = Call::make(run, [&] { return sigma_pi::predict(model, table).values; });
  return to_array(Buffer<double>(labels.begin(), labels.end()));
}

}  // namespace

void bind_sigma_pi(py::module_& module) {
  using sigma_pi::Model;
  py::class_<Model>(module, "SigmaPiModel")
      .def(py::init(&learn))
      .def_static("load",
                  [](const std::string& path) { return load_sigma_pi_models({}, path).at(0); })
      .def("save",
           [](const Model& model, const std::string& path) {
             save_sigma_pi_models({}, path, {&model, 1});
           })
      .def("is_text",
           [](const Model& model, Index column) { return model.inputs.at(column).is_text(); })
      .def("predict", &classify)
      .def("describe", &sigma_pi::describe);
}

}  // namespace barynet::python
