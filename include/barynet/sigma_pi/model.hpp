#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "barynet/core/prediction.hpp"
#include "barynet/sigma_pi/learner.hpp"
#include "barynet/sigma_pi/table.hpp"

namespace barynet::sigma_pi {

inline constexpr Index max_classes = 1000;
inline constexpr Index max_flags = 65536;

enum class Layout { neuron, chain, layered, window, committee };
inline constexpr std::array<std::string_view, 5> layout_names{"neuron", "chain", "layered",
                                                              "window", "committee"};
enum class RingKind { integers, reals, prime };

/// See docs/sigma-pi.md.
struct Options {
  /// By default a committee for class labels, and a neuron for numeric targets or raw numbers.
  std::optional<Layout> layout;
  Index members = 25;   ///< Of a committee
  Index products = 16;  ///< The most that one neuron of a linked network learns
  Index length = 0;     ///< If not 0, a linked network has this many layers, and no cap on products
  Index width = 3;      ///< Of a layered network
  Index window = 2;     ///< Of a window network
  bool raw_numbers = false;  ///< Numeric columns enter products as they are
  Index thresholds = 1024;   ///< The most for one numeric column
  /// By default integers for class labels over flags, and otherwise reals.
  std::optional<RingKind> ring;
  std::int64_t prime = 2;
  std::uint64_t seed = 0;
};

/// The layout that these options come to.
[[nodiscard]] Layout layout_for(const Samples& samples, const Options& options);

/// One input of the network, made from a cell.
struct Feature {
  enum class Kind : std::uint8_t { equals = 0, above = 1, is_missing = 2, number = 3 };
  Index column = 0;
  Kind kind = Kind::equals;
  double value = 0;  ///< What `equals` and `above` compare the cell with

  bool operator==(const Feature&) const = default;
};

/// All that prediction needs.
struct Model {
  std::vector<Column> inputs;
  Column target;
  std::vector<Feature> features;
  Layout layout = Layout::neuron;
  RingKind ring = RingKind::integers;
  std::int64_t prime = 2;
  Network<double> network;

  bool operator==(const Model&) const = default;
};

/// What became of the rows.
struct Census {
  Index rows = 0;
  Index without_target = 0;
  Index distinct = 0;  ///< Rows that the features tell apart
  /// Rows whose target differs from the one learned for their equals: the majority, or the mean.
  std::vector<Index> overruled;
  /// Whether some of those differ in a column that has reached its limit of thresholds.
  bool thresholds_ran_out = false;
};

/// Encodes the samples once. Members are then learned one by one, in any order and on any process.
class Trainer {
 public:
  Trainer(const Samples& samples, const Options& options);

  [[nodiscard]] const Census& census() const { return census_; }
  /// A committee's size; otherwise 1.
  [[nodiscard]] Index members() const;
  [[nodiscard]] Network<double> learn_member(Index member) const;
  /// The model whose network is the members', joined in their order.
  [[nodiscard]] Model model(Network<double> network) const;

 private:
  Options options_;
  Model model_;
  Census census_;
  Examples<double> examples_;
  std::vector<Index> rows_;  // A row of the samples for each example
};

/// Learns every member here. The model does not depend on the order of the rows.
[[nodiscard]] Model train(const Samples& samples, const Options& options = {});

struct Answers {
  std::vector<double> values;     ///< Numbers, or positions among the target's categories
  std::vector<double> agreement;  ///< The share of voters that gave the value; NaN for a mean
  /// `outside` where a cell is an unseen category, or is missing in a column that never was.
  std::vector<Status> status;
};

/// `cells` has the model's input columns, with its categories.
[[nodiscard]] Answers predict(const Model& model, MatrixView cells);

/// Such as "class (2 labels): committee, with 198 products in 25 neurons over 16 features".
[[nodiscard]] std::string summary(const Model& model);
/// The products of the first `neurons` neurons in the user's words, one to a line.
[[nodiscard]] std::string describe(const Model& model, Index neurons);

/// A network as plain tables, for files and messages. docs/sigma-pi.md gives their layout.
struct FlatNetwork {
  std::vector<Index> neurons;   ///< Sources, products and whether it votes, for each neuron
  std::vector<Index> sources;   ///< Of all neurons in turn
  std::vector<Index> products;  ///< Factors, sum and rows decided, for each product
  std::vector<double> weights;
  std::vector<Index> factors;  ///< Of all products in turn
};

[[nodiscard]] FlatNetwork flatten(const Network<double>& network);
/// Throws unless the tables agree with each other.
[[nodiscard]] Network<double> unflatten(const FlatNetwork& flat);
/// Throws unless every position in the model is in range, as it may not be in a damaged file.
void check_consistency(const Model& model);

}  // namespace barynet::sigma_pi
