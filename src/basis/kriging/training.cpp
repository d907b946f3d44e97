#include <fmt/format.h>

#include <cmath>

#include "barynet/core/threads.hpp"
#include "barynet/parallel/scales.hpp"
#include "fit/covariance_fit.hpp"
#include "fit/neighbour_choice.hpp"
#include "kriging.hpp"

namespace barynet {
namespace {

/// More targets than this share one covariance, and so one index and one set of weights.
constexpr Index most_separate_targets = 8;
/// Every rank holds the rows that are fitted to: at most this many, or this many numbers.
constexpr Index most_fitted_rows = Index{1} << 17;
constexpr Index most_fitted_numbers = Index{1} << 21;
/// Of more samples, half of those rows lie in this many balls, which show the finest detail.
constexpr Index balls = 64;

std::vector<Covariance> parse_list(std::string_view text) {
  std::vector<Covariance> list;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find('/', start), text.size());
    list.push_back(parse_covariance(text.substr(start, end - start)));
    start = end + 1;
  }
  return list;
}

void check_list(const std::vector<Covariance>& list, Index inputs, Index targets) {
  if (size_of(list) > 1 && size_of(list) != targets) {
    throw bad_input(fmt::format("`covariance` lists {} for {} targets: give one, or one for each",
                                list.size(), targets));
  }
  for (const Covariance& covariance : list) check_covariance(covariance, inputs);
}

/// Each input is stretched as the covariance stretches it.
Scale scale_of(const Covariance& covariance, Index inputs) {
  return {Scale::Rule::given, metric_of(covariance, inputs).stretches()};
}

struct FittedRows : Subsample {
  Index fair;     ///< The first rows, which are drawn evenly from all
  bool is_whole;  ///< Whether only copies are lacking
};

/// A fair share of the rows, and then all those in small balls around some of them. Thinned rows
/// alone would pass the detail between them off as noise. Collective.
FittedRows rows_to_fit(const Communicator& communicator, MatrixView points, MatrixView values,
                       Index total) {
  const Index d = points.columns();
  const Index wanted = std::min(most_fitted_rows, most_fitted_numbers / (d + values.columns()));
  const bool thinned = total > 2 * wanted && d <= most_local_dimensions;
  FittedRows fair{shared_subsample(communicator, points, values, thinned ? wanted / 2 : wanted), 0,
                  total <= wanted};
  // A few rows, much repeated, may all be missed.
  if (fair.points.rows() <= balls && !fair.is_whole)
    fair = {shared_subsample(communicator, points, values, total), 0, true};
  const Index fair_rows = fair.fair = fair.points.rows();
  if (!thinned || fair.is_whole) return fair;

  const Metric standard{{}, standard_multipliers(spreads(Communicator(), fair.points))};
  const Matrix places = standard.apply(fair.points);
  const SampleIndex centres(places.view().slice(0, balls));
  const Neighbours edges = SampleIndex(places).nearest(
      centres.points(), 1 + std::max<Index>(1, fair_rows * fair_rows / total / balls));
  const Ranges ranges(points.rows(), streaming_grain);
  std::vector<std::vector<Index>> inside(ranges.size());
  ranges.for_each([&](Index range, Index first, Index last) {
    for (; first < last; first += streaming_grain) {
      const Neighbours nearest = centres.nearest(
          standard.apply(points.slice(first, std::min(streaming_grain, last - first))), 1);
      for (Index i = 0; i < size_of(nearest.slots); ++i) {
        if (nearest.squared_distances[i] < edges.distances_of(nearest.slots[i]).back())
          inside[range].push_back(first + i);
      }
    }
  });
  std::vector<Index> rows;
  for (const auto& part : inside) rows.insert(rows.end(), part.begin(), part.end());
  const Subsample close = shared_subsample(communicator, select_rows(points, rows),
                                           select_rows(values, rows), wanted / 2);
  fair.points.append(close.points.flat());
  fair.values.append(close.values.flat());
  return fair;
}

struct Choice {
  Covariance covariance;
  Index neighbours;
  bool uses_all;
};

/// Fits what `given` and `neighbours` leave open, to the rows that have all these targets.
/// Collective.
Choice choose(const Communicator& communicator, const Samples& samples,
              std::span<const Index> targets, std::optional<Covariance> given, Index neighbours,
              bool isotropic) {
  const bool known = samples.weights.columns() > 0;
  const Index count = size_of(targets);
  Matrix values(samples.points.rows(), count + Index{known});  // Then the variance of the noise
  std::vector<Index> complete;
  const bool gappy =
      std::ranges::any_of(samples.values.flat(), [](double x) { return std::isnan(x); });
  for (Index i = 0; i < samples.points.rows(); ++i) {
    const Index row = gappy ? size_of(complete) : i;
    for (Index k = 0; k < count; ++k) values(row, k) = samples.values(i, targets[k]);
    if (known) values(row, count) = 1 / samples.weights(i, 0);
    if (gappy && std::ranges::none_of(values.row(row), [](double x) { return std::isnan(x); }))
      complete.push_back(i);
  }
  if (gappy) values.resize_rows(size_of(complete));
  const Index total = communicator.sum(values.rows());
  const FittedRows rows = rows_to_fit(
      communicator, gappy ? select_rows(samples.points, complete).view() : samples.points.view(),
      values, total);
  values.reshape(rows.values.rows(), count);
  std::vector<double> noise;
  for (Index i = 0; i < values.rows(); ++i) {
    std::copy_n(rows.values.row(i).begin(), count, values.row(i).begin());
    if (known) noise.push_back(rows.values(i, count));
  }

  if (!given || given->lengths.empty()) {
    given = fit_covariance(rows.points, values, noise,
                           given ? std::optional(given->family) : std::nullopt, isotropic);
  }
  if (neighbours > 0) return {*given, neighbours, false};
  const Index points = rows.is_whole ? SampleIndex(rows.points).held() : total;
  neighbours = choose_neighbours(*given, rows.points.view().slice(0, rows.fair),
                                 values.view().slice(0, rows.fair), points);
  return {*given, neighbours, neighbours == points};
}

/// A few of the targets that lack the fewest rows, evenly chosen. Collective.
std::vector<Index> representatives(const Communicator& communicator, MatrixView values) {
  std::vector<Index> lacking(values.columns(), 0);
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index t = 0; t < values.columns(); ++t) lacking[t] += Index{std::isnan(values(i, t))};
  }
  communicator.sum_each(lacking);
  const Index fewest = std::ranges::min(lacking);
  std::vector<Index> fullest;
  for (Index t = 0; t < values.columns(); ++t) {
    if (lacking[t] == fewest) fullest.push_back(t);
  }
  // Targets that lack different rows may have none in common.
  const Index count = std::min(fewest > 0 ? 1 : most_separate_targets, size_of(fullest));
  std::vector<Index> chosen;
  for (Index k = 0; k < count; ++k) chosen.push_back(fullest[k * size_of(fullest) / count]);
  return chosen;
}

}  // namespace

void check_kriging_options(const ModelOptions& options) {
  if (options.basis != Basis::kriging) {
    if (options.neighbours == 0 && options.covariance.empty()) return;
    throw bad_input("`covariance` and `neighbours` are kriging's: use `basis` kriging");
  }
  if (options.channels > 0) {
    throw bad_input("kriging smooths noise by itself: leave out `channels`");
  }
  if (options.neighbours < 0 || options.neighbours > most_shared_samples) {
    throw bad_input(fmt::format("`neighbours` must be from 1 to {}", most_shared_samples));
  }
  static_cast<void>(parse_list(options.covariance));
}

void fit_kriging(const Communicator& communicator, const Samples& samples, ModelOptions& options,
                 Reporter& reporter) {
  const Index d = samples.points.columns();
  const Index c = samples.values.columns();
  std::vector<Covariance> list = parse_list(options.covariance);
  const bool on_sphere = options.sphere.rule == Sphere::Rule::given;
  const bool isotropic = on_sphere && d == 3;
  for (const Covariance& covariance : list) {
    if (isotropic && (size_of(covariance.lengths) > 1 || !covariance.angles.empty()))
      throw bad_input("`covariance`: over so much of a sphere it has one length, and no angle");
  }
  check_list(list, d, c);
  const auto is_open = [](const Covariance& each) { return each.lengths.empty(); };
  const bool open = list.empty() || std::ranges::any_of(list, is_open);
  if (open || options.neighbours == 0) {
    reporter.phase("fit covariance");
    const bool separate = size_of(list) > 1 || (open && c <= most_separate_targets);
    std::vector<Choice> choices;
    for (Index t = 0; t < (separate ? c : 1); ++t) {
      choices.push_back(
          choose(communicator, samples,
                 separate ? std::vector{t} : representatives(communicator, samples.values),
                 list.empty() ? std::nullopt : std::optional(list[t % size_of(list)]),
                 options.neighbours, isotropic));
    }
    // One count serves all targets, so those with too many samples to use them all decide it.
    const Choice& widest = *std::ranges::max_element(choices, {}, [](const Choice& choice) {
      return std::pair(!choice.uses_all, choice.neighbours);
    });
    options.neighbours = widest.neighbours;
    list.clear();
    for (const Choice& choice : choices) list.push_back(choice.covariance);
    reporter.note(fmt::format("neighbours: {}{}", widest.neighbours,
                              widest.uses_all ? ", which is all the samples" : ""));
  }
  std::vector<std::string> texts;
  for (const Covariance& covariance : list) texts.push_back(to_text(covariance));
  options.covariance = fmt::format("{}", fmt::join(texts, "/"));
  options.scale = scale_of(list[0], on_sphere ? 2 : d);
  reporter.note("covariance: " + options.covariance);
}

ModelOptions kriging_of_target(const ModelOptions& options, Index target, Index targets) {
  const std::vector<Covariance> list = parse_list(options.covariance);
  const Index d = size_of(options.scale.multipliers);
  check_list(list, d, targets);
  if (list.empty() || list[target % size_of(list)].lengths.empty() || options.neighbours == 0)
    throw bad_input("the model was not trained with `basis` kriging: train it again");
  ModelOptions own = options;
  own.covariance = to_text(list[target % size_of(list)]);
  own.scale = scale_of(list[target % size_of(list)], d);
  return own;
}

// Neighbours that are nearest by the covariance itself lowered the errors in a satellite image's
// gaps by 2%.
Matrix take_kriging_axes(ModelOptions& options) {
  const Index d = size_of(options.scale.multipliers);
  Covariance covariance = parse_covariance(options.covariance);
  // A region's third axis points up, and its length must only keep the sphere round.
  if (d == 3 && size_of(covariance.lengths) == 2)
    covariance.lengths.push_back(std::sqrt(covariance.lengths[0]) *
                                 std::sqrt(covariance.lengths[1]));
  if (d == 3 && !covariance.angles.empty()) covariance.angles.resize(3);
  Matrix axes = metric_of(covariance, d).turn;
  covariance.angles.clear();
  options.covariance = to_text(covariance);
  options.scale = scale_of(covariance, d);
  return axes;
}

}  // namespace barynet
