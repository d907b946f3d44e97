#include "walk.hpp"

#include <numeric>

#include "rounding.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "space/walk.cpp"
#include <hwy/foreach_target.h>

#include "hull-inl.hpp"
#include "volumes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
void walk_in_lanes(const Tetrahedra& /*mesh*/, const Resolution& /*resolution*/, bool /*projects*/,
                   SparseWeights& /*found*/, Index /*first*/, std::vector<LeftRow>& /*left*/) {
  assert(false && "these targets build no mesh");
}
#else
namespace space {

/// Each lane walks to a run of queries in turn. A walk starts where the last one ended, in the
/// finest level that suited that one. If it is long it starts again in a coarser level, and then
/// goes down through the finer ones.
class Walks {
 public:
  Walks(const Tetrahedra& mesh, const Resolution& resolution, bool projects, SparseWeights& found,
        std::vector<LeftRow>& left)
      : mesh_(mesh),
        rules_(resolution),
        projects_(projects),
        found_(found),
        left_(left),
        finest_(static_cast<int>(mesh.levels.size()) - 1) {
    assert(found.width == 4 && finest_ >= 0 && finest_ < most_levels);
  }

  void answer(Index first, Index last) {
    for (int k = 0; k < walkers; ++k) {
      Walker& walker = walkers_[k];
      for (int level = 0; level <= finest_; ++level)
        walker.ends[level] = Tetrahedra::standing(mesh_.levels[level].data(), 0);
      walker.row = first + (last - first) * k / walkers;
      walker.last = first + (last - first) * (k + 1) / walkers;
      enter(k, 0, walker.ends[0], longest_walk);
    }
    for (int k = 0; k < walkers; ++k) begin(k);
    while (busy_ != 0) {
      for (int k = 0; k < walkers; k += lanes) {
        if (const unsigned busy = busy_ >> k & ((1U << lanes) - 1); busy != 0) step(k, busy);
      }
    }
  }

 private:
  using Id = Tetrahedron::Id;
  // So many that a tetrahedron arrives from memory while the others take their steps.
  static constexpr int walkers = 32;
  static constexpr int most_levels = 12;
  // About what going down a level takes, and what is a walk twice as long in the next.
  static constexpr int long_walk = 16;
  static constexpr int short_walk = 4;
  static constexpr int longest_walk = 1 << 14;  // Rounding may make a walk circle.
  static constexpr double rounding = RoundingRules::rounding;

  struct Walker {
    Index row = 0, last = 0;
    int level = 0;
    int first_level = 0;
    bool is_descending = false;
    std::array<Id, most_levels> ends{};  // Of its last walk in each level
  };

  HWY_INLINE void enter(int k, int level, Id place, int steps) {
    walkers_[k].level = level;
    levels_[k] = mesh_.levels[level].data();
    places_[k] = levels_[k] + place;
    steps_left_[k] = steps;
    at_finest_ = (at_finest_ & ~(1U << k)) | unsigned{level == finest_} << k;
  }

  HWY_INLINE void resume(int k, int level) {
    walkers_[k].first_level = level;
    walkers_[k].is_descending = level == 0;
    enter(k, level, walkers_[k].ends[level], level == 0 ? longest_walk : long_walk);
  }

  /// Starts on its row. One that has run out takes half of the longest run.
  HWY_INLINE void begin(int k) {
    Walker& walker = walkers_[k];
    if (walker.row == walker.last) [[unlikely]] {
      Walker& other = *std::ranges::max_element(
          walkers_, {}, [](const Walker& one) { return one.last - one.row; });
      busy_ &= ~(1U << k);
      if (other.last - other.row < 4) return;
      walker = other;
      walker.row = other.last = (other.row + other.last + 1) / 2;
    }
    busy_ |= 1U << k;
    origins_.copy(k, queries_);
    queries_.set(k, found_.points.data() + 3 * walker.row);
    resume(k, walker.first_level);
  }

  HWY_INLINE void step(int first, unsigned busy) {
    // The next vector's tetrahedra have had time to arrive.
    for (int lane = 0; lane < lanes; ++lane) {
      for (const Slot vertex : places_[(first + lanes) % walkers + lane]->vertices)
        __builtin_prefetch(&mesh_.points[vertex]);
    }
    Volumes volumes(mesh_, &places_[first], queries_.load(first));
    const unsigned last_level = busy & at_finest_ >> first;
    std::array<std::int32_t, lanes> exits;
    unsigned ended = volumes.choose_exits(origins_.load(first), exits.data());
    V total, error;
    const auto add_up = [&]() HWY_ATTR {
      total = (volumes.volume(0) + volumes.volume(1)) + (volumes.volume(2) + volumes.volume(3));
      error = (volumes.error(0) + volumes.error(1)) + (volumes.error(2) + volumes.error(3));
      return bits_of(tag, error < total * hn::Set(tag, weight_tolerance));
    };
    unsigned accurate = add_up();
    if ((ended & last_level & ~accurate) != 0) {
      volumes.refine();
      ended = volumes.choose_exits(origins_.load(first), exits.data());
      accurate = add_up();
    }
    unsigned stopped = ended;
    for (int lane = 0; lane < lanes; ++lane) {
      const int k = first + lane;
      const Tetrahedron* onward = levels_[k] + (places_[k]->links[exits[lane] & 3] >> 2);
      __builtin_prefetch(onward);
      places_[k] = (ended >> lane & 1) != 0 ? places_[k] : onward;
      stopped |= unsigned{--steps_left_[k] <= 0} << lane;
    }
    if ((stopped &= busy) == 0) return;

    const V finite =
        volumes.is_finite(0) * volumes.is_finite(1) * volumes.is_finite(2) * volumes.is_finite(3);
    const unsigned ghosts = bits_of(tag, finite == hn::Zero(tag));
    const unsigned beyond = bits_of(tag, total > error);
    std::array<std::array<double, lanes>, 5> weights;  // And the volume
    if ((stopped & last_level) != 0) {
      // Weights within their error of zero become zero, so that samples are reproduced exactly.
      const V noise = hn::MulAdd(total, hn::Set(tag, 8 * rounding), error);
      std::array<V, 4> kept;
      for (int k = 0; k < 4; ++k)
        kept[k] = hn::IfThenElseZero(volumes.volume(k) > noise, volumes.volume(k));
      const V sum = (kept[0] + kept[1]) + (kept[2] + kept[3]);
      for (int k = 0; k < 4; ++k) hn::StoreU(kept[k] / sum, tag, weights[k].data());
      hn::StoreU(total - error, tag, weights[4].data());
    }
    for (; stopped != 0; stopped &= stopped - 1) {
      const int lane = std::countr_zero(stopped), k = first + lane;
      Walker& walker = walkers_[k];
      const auto is = [&](unsigned bits) { return (bits >> lane & 1) != 0; };
      const Tetrahedron& here = *places_[k];
      bool arrived = is(ended);
      if (arrived && is(ghosts) && is(last_level) && !is(beyond)) {
        // On the hull, it belongs to the tetrahedron behind.
        places_[k] = levels_[k] + (here.links[here.corner_of(mesh_.ghost())] >> 2);
        if (steps_left_[k] > 0) continue;
        arrived = false;
      }
      std::optional<HullFace> face;
      if (arrived && is(ghosts) && is(beyond) && projects_) {
        face = project<double>(k);
        arrived = face.has_value() || walker.is_descending;
      }
      if (!arrived && !walker.is_descending) {
        resume(k, walker.level - 1);
        continue;
      }
      if (!walker.is_descending && long_walk - steps_left_[k] <= short_walk)
        walker.first_level = std::min(walker.level + 1, finest_);
      walker.first_level = std::max(walker.first_level, std::min(1, finest_));
      const Id place = walker.ends[walker.level] = static_cast<Id>(places_[k] - levels_[k]);
      if (!is(last_level)) {
        walker.is_descending = true;
        origins_.set(k, mesh_.points[mesh_.anchor_of(*places_[k])].data());
        enter(k, walker.level + 1, mesh_.finer[walker.level][place], longest_walk);
        continue;
      }
      const double volume = weights[4][lane];
      if (arrived && !is(ghosts) && is(accurate) && !rules_.is_flat(mesh_.corners_of(here), volume))
          [[likely]] {
        for (int i = 0; i < 4; ++i) {
          found_.slots[4 * walker.row + i] = here.vertices[i];
          found_.weights[4 * walker.row + i] = weights[i][lane];
        }
      } else if (!(arrived && is(ghosts) && answer_outside(k, volume))) {
        leave(k);
      }
      ++walker.row;
      begin(k);
    }
  }

  /// Moves the walker to the face that it finds.
  template <class Real>
  HWY_NOINLINE std::optional<HullFace> project(int k) {
    const Walker& walker = walkers_[k];
    Index steps = steps_left_[k];
    const auto face =
        HullDescent<Real>(mesh_, mesh_.levels[walker.level], &found_.points(walker.row, 0))
            .nearest_face(static_cast<Id>(places_[k] - levels_[k]), steps);
    steps_left_[k] = static_cast<int>(steps);
    if (face) places_[k] = levels_[k] + face->sides[0];
    return face;
  }

  /// The walker is in a ghost's tetrahedron. Unless it has projected, the query makes at least this
  /// volume with its facet.
  HWY_NOINLINE HWY_FLATTEN bool answer_outside(int k, double volume) {
    const Index row = walkers_[k].row;
    if (const Tetrahedron& here = *places_[k];
        !projects_ &&
        rules_.is_beyond(mesh_.corners_of(here), here.corner_of(mesh_.ghost()), volume)) {
      found_.set(row, std::array{mesh_.anchor_of(here)}, std::array{1.0});
      found_.status[row] = Status::outside;
      return true;
    }
    steps_left_[k] = longest_walk;
    auto face = project<DoubleDouble>(k);
    if (!face) return false;
    const double noise = 8 * rounding * std::reduce(face->weights.begin(), face->weights.end());
    double total = 0;
    for (double& weight : face->weights) total += weight = weight > noise ? weight : 0;
    if (!(total > 0)) return false;
    Vector3 away{};
    for (int i = 0; i < 3; ++i) {
      face->weights[i] /= total;
      away = away + face->weights[i] *
                        (Vector3::at(&found_.points(row, 0)) - mesh_.point(face->vertices[i]));
    }
    if (!rules_.is_clear(away)) return false;
    // Samples within rounding of the face would make one of these flat.
    for (const Id side : face->sides) {
      const Tetrahedron& outer = levels_[k][side];
      const Tetrahedron& inner = levels_[k][outer.links[outer.corner_of(mesh_.ghost())] >> 2];
      if (face->vertices[0] != face->vertices[1] && rules_.is_flat(mesh_.corners_of(inner)))
        return false;
    }
    found_.set(row, face->vertices, face->weights);
    found_.status[row] = Status::outside;
    return true;
  }

  HWY_NOINLINE void leave(int k) {
    const Tetrahedron* here = places_[k];
    if (const int far = here->corner_of(mesh_.ghost()); far < 4)
      here = levels_[k] + (here->links[far] >> 2);
    left_.push_back({walkers_[k].row, here->vertices});
  }

  const Tetrahedra& mesh_;
  RoundingRules rules_;
  bool projects_;
  SparseWeights& found_;
  std::vector<LeftRow>& left_;
  int finest_;
  std::array<Walker, walkers> walkers_{};
  LanePoints<walkers> queries_;
  LanePoints<walkers> origins_;  // Of their lines
  std::array<const Tetrahedron*, walkers> levels_{};
  std::array<const Tetrahedron*, walkers> places_{};
  std::array<int, walkers> steps_left_{};
  unsigned busy_ = 0;
  unsigned at_finest_ = 0;
};

}  // namespace space

void walk_in_lanes(const Tetrahedra& mesh, const Resolution& resolution, bool projects,
                   SparseWeights& found, Index first, std::vector<LeftRow>& left) {
  space::Walks(mesh, resolution, projects, found, left).answer(first, found.rows());
}
#endif

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(walk_in_lanes);

void walk_to_queries(const Tetrahedra& mesh, const Resolution& resolution, bool projects,
                     SparseWeights& found, Index first, std::vector<LeftRow>& left) {
  left.clear();
  HWY_DYNAMIC_DISPATCH(walk_in_lanes)(mesh, resolution, projects, found, first, left);
  std::ranges::sort(left, {}, &LeftRow::row);
}

}  // namespace barynet
#endif
