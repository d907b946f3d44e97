#include "barynet/geometry/near_face.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/near_solver.cpp"
#include <hwy/foreach_target.h>

#include "face_frame-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// Works on offsets in the sheared metric that breaks the search's ties.
template <int D>
class BallPath final : public NearSolver {
 public:
  explicit BallPath(const SampleIndex& index)
      : index_(index),
        d_(index.dimension()),
        frame_(d_),
        query_(d_),
        centre_(d_),
        along_(d_ + 1),
        rates_(d_ + 1),
        masses_(d_ + 1) {}

  HWY_FLATTEN void solve(const double* query, double reach, std::span<const Slot> samples,
                         NearFace& face) override {
    assert(!samples.empty() && reach >= 0);
    if (!face.vertices.empty() && rest_on(query, reach, face) && is_empty(samples, face)) return;
    follow_path(query, reach, samples, face);
    // Weights that follow from the face alone cannot depend on the way to it.
    if (rest_on(query, reach, face)) return;
    double total = 0;
    for (double& weight : face.weights) total += weight = std::max(weight, 0.0);
    for (double& weight : face.weights) weight /= total;
  }

 private:
  /// A slope this small, beside the sample's distance, is rounding: 2⁹ of them, which allows for
  /// a residual that has lost four bits before it is made orthogonal again.
  static constexpr double least_slope = 0x1p-44;

  void shear(double* offset) const {
    const double* tilt = index_.tilt().data();
    add_multiple(-dot<D>(tilt, offset, d_) / 2, tilt, offset, d_);
  }
  void set_offset(const double* point, const double* origin, double* offset) const {
    for (Index j = 0; j < d_; ++j) offset[j] = point[j] - origin[j];
    shear(offset);
  }
  void load(const double* query, const double* origin, std::span<const Slot> slots) {
    offsets_.resize(size_of(slots) * d_);
    for (Index i = 0; i < size_of(slots); ++i) set_offset(index_.point(slots[i]), origin, at(i));
    set_offset(query, origin, query_.data());
  }
  [[nodiscard]] double* at(Index i) { return &offsets_[i * d_]; }

  /// Sets the weights and the centre of the ball that touches the face's vertices. Returns whether
  /// there is one, with no negative weight.
  bool rest_on(const double* query, double reach, NearFace& face) {
    const double* origin = index_.point(face.vertices[0]);
    const Index edges = size_of(face.vertices) - 1;
    load(query, origin, face.vertices);
    frame_.restart(at(0), query_.data());
    for (Index k = 1; k <= edges; ++k) {
      if (!frame_.add(at(k))) return false;
      along_[k - 1] = dot<D>(at(k), at(k), d_) / 2;
    }
    // Along the face's axes: its circumcentre, and the step to there from the query's projection.
    frame_.solve_transposed(along_.data());
    double room = reach * reach;
    for (Index k = 0; k < edges; ++k) {
      rates_[k] = along_[k] - dot<D>(frame_.axis(k), query_.data(), d_);
      room -= rates_[k] * rates_[k];
    }
    const double height = frame_.squared_residual();
    if (!(room > 0 && height > 0)) return false;
    const double slide = std::sqrt(height / room);
    face.weights.resize(edges + 1);
    face.centre.resize(d_);
    for (Index j = 0; j < d_; ++j) centre_[j] = query_[j] + frame_.residual()[j] / slide;
    for (Index k = 0; k < edges; ++k) {
      add_multiple(rates_[k], frame_.axis(k), centre_.data(), d_);
      face.weights[k + 1] = along_[k] - (1 + slide) * rates_[k];
    }
    frame_.solve(face.weights.data() + 1);
    frame_.complete(face.weights.data());
    for (Index j = 0; j < d_; ++j) face.centre[j] = origin[j] + centre_[j];
    return std::ranges::min(face.weights) >= 0;
  }

  /// Right after `rest_on`.
  bool is_empty(std::span<const Slot> samples, const NearFace& face) {
    const double* origin = index_.point(face.vertices[0]);
    const double* tilt = index_.tilt().data();
    shear(centre_.data());
    for (const Slot slot : samples) {
      const double* x = index_.points().data() + slot * d_;
      double power = 0;
      double tilted = 0;
      for (Index j = 0; j < d_; ++j) {
        power += (x[j] - origin[j]) * (x[j] - origin[j] - 2 * centre_[j]);
        tilted += (x[j] - origin[j]) * tilt[j];
      }
      if (power < tilted * tilted && std::ranges::count(face.vertices, slot) == 0) return false;
    }
    return true;
  }

  /// The centre starts at the query and moves along the residual of the query's projection on the
  /// face, while the vertices gain mass at the rates of the projection's coordinates. A sample that
  /// the ball meets joins the face, and a vertex whose mass runs out leaves it.
  void follow_path(const double* query, double reach, std::span<const Slot> samples,
                   NearFace& face) {
    const Index count = size_of(samples);
    load(query, index_.point(samples[0]), samples);
    powers_.resize(count);
    slopes_.resize(count);
    lengths_.resize(count);
    for (Index i = 0; i < count; ++i) {
      const double squared = dot<D>(at(i), at(i), d_);
      lengths_[i] = std::sqrt(squared);
      powers_[i] = squared - 2 * dot<D>(at(i), query_.data(), d_);
    }
    const Index nearest = std::ranges::min_element(powers_) - powers_.begin();
    for (const double least = powers_[nearest]; double& power : powers_) power -= least;
    members_.assign(1, nearest);
    masses_[0] = 0;
    frame_.restart(at(nearest), query_.data());
    std::ranges::fill(centre_, 0);  // From the query
    for (Index steps = 100 + 20 * d_ + 4 * count; steps > 0 && advance(reach);) --steps;
    report(query, samples, face);
  }

  /// Moves to the next change of the face. Returns false at the end of the reach.
  bool advance(double reach) {
    const double* residual = frame_.residual();
    const double squared = frame_.squared_residual();
    const double distance = std::sqrt(squared);
    frame_.coordinates(rates_.data());
    double step = infinity;
    if (squared > 0) {
      const double onward = dot<D>(centre_.data(), residual, d_);
      const double room = std::max(0.0, reach * reach - dot<D>(centre_.data(), centre_.data(), d_));
      step = room / (onward + std::sqrt(onward * onward + squared * room));
    }
    Index leaving = -1;
    for (Index k = 0; k < size_of(members_); ++k) {
      if (rates_[k] < 0 && masses_[k] < -rates_[k] * step) {
        step = std::max(0.0, masses_[k] / -rates_[k]);
        leaving = k;
      }
    }
    const double base = dot<D>(frame_.origin(), residual, d_);
    for (Index i = 0; i < size_of(slopes_); ++i)
      slopes_[i] = 2 * (dot<D>(at(i), residual, d_) - base);
    for (const Index member : members_) slopes_[member] = 0;
    Index joining = -1;
    for (Index i = 0; i < size_of(slopes_); ++i) {
      if (powers_[i] < slopes_[i] * step &&
          slopes_[i] > least_slope * distance * (lengths_[i] + lengths_[members_[0]])) {
        step = std::max(0.0, powers_[i] / slopes_[i]);
        joining = i;
      }
    }
    // Only a query that rounding has put inside a face gets this far without a limit.
    if (!(step < infinity)) {
      masses_ = rates_;
      return false;
    }
    add_multiple(step, residual, centre_.data(), d_);
    add_multiple(step, rates_.data(), masses_.data(), size_of(members_));
    add_multiple(-step, slopes_.data(), powers_.data(), size_of(powers_));
    if (joining >= 0) {
      if (!frame_.add(at(joining))) return false;
      masses_[size_of(members_)] = powers_[joining] = 0;
      members_.push_back(joining);
    } else if (leaving >= 0) {
      std::shift_left(masses_.begin() + leaving, masses_.end(), 1);
      members_.erase(members_.begin() + leaving);
      frame_.drop(leaving);
    }
    return joining >= 0 || leaving >= 0;
  }

  void report(const double* query, std::span<const Slot> samples, NearFace& face) {
    ranked_.clear();
    for (Index k = 0; k < size_of(members_); ++k)
      ranked_.emplace_back(samples[members_[k]], masses_[k] + 0x1p-1000);
    std::ranges::sort(ranked_, [&](const auto& a, const auto& b) {
      return std::ranges::lexicographical_compare(index_.points().row(a.first),
                                                  index_.points().row(b.first));
    });
    face.vertices.clear();
    face.weights.clear();
    for (const auto& [slot, mass] : ranked_) {
      face.vertices.push_back(slot);
      face.weights.push_back(mass);
    }
    face.centre.resize(d_);
    for (Index j = 0; j < d_; ++j) face.centre[j] = query[j] + centre_[j];
  }

  const SampleIndex& index_;
  Dimension<D> d_;
  FaceFrame<double, D> frame_;
  std::vector<double> offsets_;
  std::vector<double> query_;
  std::vector<double> centre_;
  std::vector<double> along_;
  std::vector<Index> members_;  // The face, by position among the samples
  std::vector<double> rates_;
  std::vector<double> masses_;
  std::vector<double> powers_;
  std::vector<double> slopes_;
  std::vector<double> lengths_;
  std::vector<std::pair<Slot, double>> ranked_;
};

NearSolver* new_near_solver(const SampleIndex& index) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  if (index.dimension() == 2) return new BallPath<2>(index);
  if (index.dimension() == 3) return new BallPath<3>(index);
#endif
  return new BallPath<any_dimension>(index);
}

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(new_near_solver);

std::unique_ptr<NearSolver> NearSolver::make(const SampleIndex& index) {
  return std::unique_ptr<NearSolver>(HWY_DYNAMIC_DISPATCH(new_near_solver)(index));
}

}  // namespace barynet
#endif
