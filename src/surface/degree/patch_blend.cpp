#include "patch_blend.hpp"

#include <fmt/format.h>

#include <cmath>

#include "barynet/geometry/dimension.hpp"
#include "errors/clues.hpp"
#include "limiter.hpp"

namespace barynet {
namespace {

constexpr double most_terms = 500;
// The rounds at the full degree. Each later one has fewer queries, and is more lenient.
constexpr PatchBlend::Round vertex_round{1, 1};
constexpr std::array<PatchBlend::Round, 2> nearest_rounds{{{2, 1}, {5, 4}}};
constexpr PatchBlend::Round lowered_round{2, 0.7};

}  // namespace

Index stencil_size(Index dimension, int degree) {
  return 2 * static_cast<Index>(patch_terms(dimension, degree)) + 10;
}

void check_degree(Index dimension, int degree) {
  int highest = degree;
  while (highest > 1 && patch_terms(dimension, highest) > most_terms) --highest;
  if (highest == degree) return;
  throw bad_input(fmt::format(
      "degree {} in {} dimensions would fit {:.0f} coefficients to {:.0f} neighbours at every "
      "sample, and the limit is {} coefficients: use `degree` {}",
      degree, dimension, patch_terms(dimension, degree), 2 * patch_terms(dimension, degree),
      most_terms, highest));
}

Index widest_stencil(Index dimension, int degree) {
  return nearest_rounds.back().widening * stencil_size(dimension, degree);
}

Index PatchBlend::raise(const Faces& faces, std::vector<std::uint32_t> rows,
                        const Outputs& outputs) {
  const Communicator communicator = finder_.samples().peers();
  const Index d = finder_.local_dimension();
  const auto goes_on = [&](int degree) {
    return static_cast<double>(finder_.available()) > patch_terms(d, degree) &&
           communicator.any(!open_.empty());
  };
  open_ = std::move(rows);
  restart(faces, outputs);
  if (goes_on(degree_)) {
    use_vertices(faces);
    blend(faces, outputs, degree_, vertex_round);
  }
  for (const Round round : nearest_rounds) {
    if (!goes_on(degree_)) break;
    use_nearest(faces);
    blend(faces, outputs, degree_, round);
  }
  std::vector<bool> lowered(faces.rows());
  for (const Index row : open_) lowered[row] = true;
  for (int degree = degree_ - 1; degree >= 2; --degree) {
    if (!goes_on(degree)) continue;
    use_vertices(faces);
    blend(faces, outputs, degree, lowered_round);
  }
  // Between survey lines only a wide patch spans the gap, and degree 2 spans the widest.
  if (degree_ > 2 && goes_on(2)) {
    use_nearest(faces);
    blend(faces, outputs, 2, nearest_rounds.back());
  }
  finish(faces, outputs);
  for (Index row = 0; row < faces.rows(); ++row)
    lowered[row] = lowered[row] || std::ranges::max(withheld_.row(row)) > 0.5;
  return std::ranges::count(lowered, true);
}

void PatchBlend::restart(const Faces& faces, const Outputs& outputs) {
  const Index rows = faces.rows();
  const Index c = outputs.values.columns();
  gradients_ = outputs.gradients != nullptr;
  const Index d = gradients_ ? faces.dimension() : 0;
  left_.assign(rows, 1);
  passed_.assign(rows, 0);
  linear_.reshape(rows, c);
  for (Index j = 0; j < c; ++j) {
    for (Index row = 0; row < rows; ++row)
      linear_(row, j) = outputs.values(faces.piece().queries[row], j);
  }
  changes_.reshape(rows, c, 0);
  withheld_.reshape(rows, c, 0);
  doubts_.reshape(rows, outputs.clues != nullptr ? c : 0, 0);
  left_gradients_.reshape(rows, d, 0);
  given_gradients_.reshape(rows, d, 0);
  patch_gradients_.reshape(rows, c * d, 0);
  share_gradients_.reshape(0, d);
}

void PatchBlend::use_vertices(const Faces& faces) {
  const SparseWeights& piece = faces.piece();
  uses_.resize(open_.size() * piece.width);
  shares_.resize(uses_.size());
  share_gradients_.resize_rows(0);
  std::uint32_t count = 0;
  for (const std::uint32_t row : open_) {
    for (Index place = row * piece.width; place < (row + 1) * piece.width; ++place) {
      if (piece.weights[place] == 0) continue;
      uses_[count] = {row, piece.slots[place], count};
      shares_[count++] = piece.weights[place];
      if (gradients_)
        share_gradients_.append({faces.weight_gradient(place), std::size_t(faces.dimension())});
    }
  }
  uses_.resize(count);
}

/// Shares in proportion to (1/r² − 1/R²)², where R is the distance to the first sample left out.
void PatchBlend::use_nearest(const Faces& faces) {
  const Index d = faces.dimension();
  const Matrix feet = select_rows(faces.feet(), open_);
  const Neighbours near = finder_.near(feet, open_, faces.piece(), finder_.local_dimension() + 2);
  const Index count = near.width - 1;
  uses_.clear();
  shares_.resize(feet.rows() * count);
  Matrix rates(feet.rows() * count, gradients_ ? d : 0, 0);
  for (Index i = 0; i < feet.rows(); ++i) {
    const auto slots = near.of(i);
    const auto squared = near.distances_of(i);
    // In units of the nearest's distance, which may be zero. Widened, so that ties leave a share.
    const auto closeness = [&](Index k) { return k == 0 ? 1 : squared[0] / squared[k]; };
    const auto ascent = [&](Index k, Index j) {
      if (squared[0] == 0) return 0.0;
      return -2 * closeness(k) * (feet(i, j) - finder_.points()(slots[k], j)) / squared[k];
    };
    double total = 0;
    for (Index k = 0; k < count; ++k) {
      const double root = closeness(k) - closeness(count) * (1 - 0x1p-30);
      total += shares_[i * count + k] = root * root;
      for (Index j = 0; j < rates.columns(); ++j) {
        rates(i * count + k, j) = 2 * root * (ascent(k, j) - ascent(count, j));
      }
    }
    for (Index k = 0; k < count; ++k) {
      const auto place = static_cast<std::uint32_t>(i * count + k);
      shares_[place] /= total;
      if (shares_[place] > 0) uses_.push_back({open_[i], slots[k], place});
    }
    for (Index j = 0; j < rates.columns(); ++j) {
      double sum = 0;
      for (Index k = i * count; k < (i + 1) * count; ++k) sum += rates(k, j);
      for (Index k = i * count; k < (i + 1) * count; ++k)
        rates(k, j) = (rates(k, j) - shares_[k] * sum) / total;
    }
  }
  share_gradients_ = std::move(rates);
}

void PatchBlend::blend(const Faces& faces, const Outputs& outputs, int degree, Round round) {
  const Index d = faces.dimension();
  const Stencils stencils = finder_.around(
      uses_, faces.piece(), round.widening * stencil_size(finder_.local_dimension(), degree),
      StencilFinder::Shape::as_the_mesh);
  queries_.reshape(size_of(uses_), d);
  with_dimension<2, 3>(d, [&]<int D>() {
    const Dimension<D> length(d);
    const double* feet = faces.feet().data();
    double* next = queries_.data();
    for (const Use& use : uses_) {
      for (Index j = 0; j < length; ++j) *next++ = feet[use.row * length + j];
    }
  });
  finder_.evaluate(
      {degree, round.leverage, finder_.points(), finder_.gains(), stencils, queries_, gradients_,
       outputs.weights != nullptr, limited_ ? Limiter::least_roughness : infinity},
      patches_);
  for (Index i = 0; i < stencils.count() && outputs.weights != nullptr; ++i)
    std::ranges::fill(patches_.roughness.row(i), std::ranges::max(patches_.roughness.row(i)));
  with_dimension<1, 1>(linear_.columns(), [&]<int Targets>() { add_values<Targets>(stencils); });
  for (Index i = 0; i < stencils.count() && (gradients_ || outputs.weights != nullptr); ++i) {
    for (Index use = stencils.starts[i]; use < stencils.starts[i + 1]; ++use) {
      if (patches_.trust[use] == 0) continue;
      if (gradients_) add_gradients(i, use);
      if (outputs.weights == nullptr) continue;
      const auto [row, centre, place] = uses_[use];
      const double share = left_[row] * shares_[place] * patches_.trust[use] *
                           Limiter(patches_.roughness(i, 0), patches_.magnification[use]).share();
      outputs.weights->add(row, stencils.of(i), patches_.weights.row(use), share);
    }
  }
  std::erase_if(open_, [&](Index row) {
    left_[row] *= std::exchange(passed_[row], 0);
    for (Index j = 0; j < left_gradients_.columns(); ++j)
      left_gradients_(row, j) = -given_gradients_(row, j);
    return left_[row] == 0;
  });
}

template <int Targets>
void PatchBlend::add_values(const Stencils& stencils) {
  const Dimension<Targets> c(linear_.columns());
  const double* gains = finder_.gains().data();
  for (Index use = 0, stencil = 0; use < size_of(uses_); ++use) {
    stencil += Index{use == stencils.starts[stencil + 1]};
    const auto [row, centre, place] = uses_[use];
    const double trust = patches_.trust[use];
    passed_[row] += shares_[place] * (1 - trust);
    if (trust == 0) continue;
    const double offered = left_[row] * shares_[place] * trust;
    const double magnification = patches_.magnification[use];
    for (Index j = 0; j < c; ++j) {
      const Index entry = row * c + j;
      double share = offered;
      if (magnification > 0) {
        share *= Limiter(patches_.roughness(stencil, j), magnification).share();
        withheld_.data()[entry] += offered - share;
      }
      changes_.data()[entry] += share * (gains[centre * c + j] - linear_.data()[entry] +
                                         patches_.rises.data()[use * c + j]);
      if (doubts_.columns() > 0) doubts_(row, j) += share * patches_.residuals(stencil, j);
    }
  }
}

void PatchBlend::add_gradients(Index stencil, Index use) {
  const auto [row, centre, place] = uses_[use];
  const auto linear = linear_.row(row);
  const Index d = left_gradients_.columns();
  const double trust = patches_.trust[use];
  const double share = shares_[place];
  const double offered = left_[row] * share * trust;
  for (Index a = 0; a < d; ++a) {
    const double rate = left_gradients_(row, a) * share * trust +
                        left_[row] * (share_gradients_(place, a) * trust +
                                      share * patches_.trust_gradients(use, a));
    given_gradients_(row, a) += rate;
    for (Index j = 0; j < size_of(linear); ++j) {
      const Limiter limiter(patches_.roughness(stencil, j), patches_.magnification[use]);
      const double limiting = limiter.rate() * patches_.magnification_gradients(use, a);
      const double change = finder_.gains()(centre, j) - linear[j] + patches_.rises(use, j);
      patch_gradients_(row, j * d + a) +=
          (rate * limiter.share() + offered * limiting) * change +
          offered * limiter.share() * patches_.gradients(use, j * d + a);
    }
  }
}

void PatchBlend::finish(const Faces& faces, const Outputs& outputs) {
  const SparseWeights& piece = faces.piece();
  for (Index j = 0; j < linear_.columns(); ++j) {
    for (Index row = 0; row < faces.rows(); ++row) {
      outputs.values(piece.queries[row], j) = linear_(row, j) + changes_(row, j);
    }
  }
  const bool extras = gradients_ || outputs.weights != nullptr || outputs.clues != nullptr;
  const Index d = left_gradients_.columns();
  for (Index row = 0; row < faces.rows() && extras; ++row) {
    for (Index j = 0; j < linear_.columns(); ++j) {
      const double linear_share = left_[row] + withheld_(row, j);
      for (Index k = j * d; k < (j + 1) * d; ++k) {
        double& gradient = (*outputs.gradients)(row, k);
        gradient = linear_share * gradient + patch_gradients_(row, k);
      }
      if (outputs.clues != nullptr) {
        double& doubt = (*outputs.clues)(row, clue::column(j, clue::doubt));
        doubt = linear_share * doubt + doubts_(row, j);
      }
      if (outputs.weights != nullptr && j == 0 && linear_share != 0)
        outputs.weights->add(row, piece.slots_of(row), piece.weights_of(row), linear_share);
    }
  }
}

}  // namespace barynet
