#include <cmath>
#include <utility>

#include "barynet/core/hash.hpp"
#include "tetrahedra.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "space/triangulate.cpp"
#include <hwy/foreach_target.h>

#include "cavity-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
double triangulate(const SampleIndex& /*index*/, double /*budget*/, Tetrahedra& /*mesh*/) {
  return infinity;
}
#else
namespace space {

/// Inserts the samples in rounds, each a random part of them. Chance bounds the work, and the
/// tree's order within a round keeps the walks short.
class Builder {
 public:
  Builder(const SampleIndex& index, Tetrahedra& mesh)
      : mesh_(with_points(index, mesh)),
        cavity_(mesh, level_),
        most_(std::min(most_each * index.held() + most_for_few, most_of_all)) {}

  double build(double budget) {
    if (!begin()) return infinity;
    const std::vector<Round> rounds = draw_rounds();
    std::vector<Tetrahedra::Level> levels;
    Growth size, work;
    for (const Round& round : rounds) {
      if (size.before >= least_telling) {
        if (size.after(1) > static_cast<double>(most_)) return infinity;
        // A thin tube looks like a curve at first, so a cheap round is always tried.
        const double cost =
            std::min(work.after(size_of(rounds) - size_of(levels)), work.after(1) / cheap_share);
        if (cost > budget) return cost;
        // Room that is never touched costs nothing.
        level_.reserve(static_cast<Index>(2 * size.after(1)));
      }
      if (!levels.empty()) level_.assign(levels.back().begin(), levels.back().end());
      if (!insert(round)) return infinity;
      size.record(static_cast<double>(level_.size()));
      work.record(static_cast<double>(cavity_.work() + cost_of_step * steps_));
      if (!levels.empty()) link_from(levels.back());
      levels.push_back(std::exchange(level_, {}));
    }
    mesh_.levels = std::move(levels);
    return work.now;
  }

 private:
  /// An amount after the last three rounds.
  struct Growth {
    double now = 0, before = 0, earlier = 0;

    void record(double amount) { *this = {amount, now, before}; }

    /// For each sample, a surface gains a like amount in each round, and a curve up to eight times
    /// as much as in the last. Contour lines begin as the one and end as the other.
    [[nodiscard]] double after(Index rounds) const {
      constexpr double factor = Tetrahedra::growth;
      double amount = now, gain = std::max(0.0, now - factor * before);
      const double last_gain = factor * (before - factor * earlier);
      const double speed_up = last_gain > 0 ? std::clamp(gain / last_gain, 1.0, factor) : 1;
      for (; rounds > 0; --rounds) amount = factor * amount + (gain *= factor * speed_up);
      return amount;
    }
  };

  using Id = Tetrahedron::Id;
  using Round = Buffer<Slot>;
  // Random samples on a cylinder make about 30 tetrahedra each, but those on a curve make as many
  // as they have pairs.
  static constexpr Index most_each = 48;
  static constexpr Index most_for_few = Index{1} << 20;
  static constexpr Index most_of_all = Index{1} << 28;
  static constexpr Index fewest_in_a_round = 8;
  static constexpr double least_telling = 400;     // Fewer tetrahedra say little of their growth.
  static constexpr double cheap_share = 1.0 / 16;  // Of the budget
  static constexpr Index cost_of_step = 20;        // In nanoseconds, as the cavity's work is

  static Tetrahedra& with_points(const SampleIndex& index, Tetrahedra& mesh) {
    mesh.points.resize(index.held() + 1);
    for (Slot slot = 0; slot < index.held(); ++slot) {
      const double* x = index.point(slot);
      mesh.points[slot] = {x[0], x[1], x[2], 1};
    }
    mesh.points.back() = {};
    std::ranges::copy(index.tilt(), mesh.tilt.begin());
    return mesh;
  }

  /// Makes a first tetrahedron and its ghosts. Each vertex is the farthest from the others' span.
  bool begin() {
    std::array<Vector3, 3> axes{};
    const auto across = [&](Slot slot) {
      Vector3 t = mesh_.point(slot) - mesh_.point(0);
      for (const Vector3 axis : axes) t = t - dot(axis, t) * axis;
      return t;
    };
    for (int k = 0; k < 3; ++k) {
      double most = 0;
      for (Slot slot = 1; slot < mesh_.ghost(); ++slot) {
        if (const double squared = squared_length(across(slot)); squared > most)
          most = squared, first_[k + 1] = slot;
      }
      if (most == 0) return false;
      axes[k] = 1 / std::sqrt(most) * across(first_[k + 1]);
    }
    const int side = cavity_.side_of({first_, {}}, 0, first_[0]);
    if (side == 0) return false;
    if (side < 0) std::swap(first_[0], first_[1]);
    level_.assign(1, {first_, {}});
    for (const auto [a, b, c] : facet_corners)
      level_.push_back({{mesh_.ghost(), first_[c], first_[b], first_[a]}, {}});
    // Any two of the five share all but a vertex of each.
    for (Id from = 0; from < 5; ++from) {
      for (Id to = 0; to < 5; ++to) {
        if (to != from) level_[from].links[odd_corner(from, to)] = 4 * to + odd_corner(to, from);
      }
    }
    return true;
  }

  [[nodiscard]] int odd_corner(Id of, Id beside) const {
    int corner = 0;
    while (level_[beside].corner_of(level_[of].vertices[corner]) < 4) ++corner;
    return corner;
  }

  [[nodiscard]] std::vector<Round> draw_rounds() const {
    constexpr int bits = std::countr_zero<unsigned>(Tetrahedra::growth);
    const int last =
        static_cast<int>(std::bit_width<Slot>(mesh_.ghost() / fewest_in_a_round)) / bits;
    std::vector<Round> rounds(last + 1);
    for (Slot slot = 0; slot < mesh_.ghost(); ++slot) {
      if (std::ranges::count(first_, slot) == 0)
        rounds[std::max(0, last - std::countr_zero(mix(slot)) / bits)].push_back(slot);
    }
    return rounds;
  }

  /// Each lane walks to the samples of its own share in turn, until a ball holds one.
  bool insert(std::span<const Slot> samples) {
    std::array<Index, lanes> next, ends;
    std::array<Id, lanes> places{};
    LanePoints<lanes> points, origins;
    unsigned busy = 0;
    const auto take_next = [&](int lane) {
      if (next[lane] == ends[lane]) return void(busy &= ~(1U << lane));
      busy |= 1U << lane;
      origins.copy(lane, points);
      points.set(lane, mesh_.points[samples[next[lane]]].data());
    };
    for (int lane = 0; lane < lanes; ++lane) {
      next[lane] = size_of(samples) * lane / lanes;
      ends[lane] = size_of(samples) * (lane + 1) / lanes;
      take_next(lane);
    }
    while (busy != 0) {
      std::array<const Tetrahedron*, lanes> some;
      for (int lane = 0; lane < lanes; ++lane)
        some[lane] = &level_[places[lane] = Tetrahedra::standing(level_.data(), places[lane])];
      Volumes volumes(mesh_, some.data(), points.load());
      const Volumes::Verdict verdict = volumes.judge_ball(busy);
      std::array<std::int32_t, lanes> exits;
      volumes.choose_exits(origins.load(), exits.data());
      unsigned arrived = verdict.inside & busy;
      std::array<std::array<Slot, 4>, lanes> judged;
      steps_ += std::popcount(busy);
      for (int lane = 0; lane < lanes; ++lane) {
        judged[lane] = some[lane]->vertices;
        const bool walks = ((busy & ~arrived) >> lane & 1) != 0;
        if (walks && exits[lane] == 4) [[unlikely]] {
          exits[lane] = exact_exit(places[lane], samples[next[lane]], verdict, lane);
          arrived |= unsigned{exits[lane] == 4} << lane;
          if (exits[lane] == 4) continue;
        }
        const Id onward = some[lane]->links[exits[lane] & 3] >> 2;
        places[lane] = walks ? onward : places[lane];
        __builtin_prefetch(&level_[places[lane]]);
      }
      for (; arrived != 0; arrived &= arrived - 1) {
        const int lane = std::countr_zero(arrived);
        // Another lane's sample may have come first.
        const Tetrahedron& found = level_[places[lane]];
        if (found.is_gone() || found.vertices != judged[lane]) continue;
        places[lane] = cavity_.insert(samples[next[lane]++], places[lane]);
        if (size_of(level_) > most_) return false;
        take_next(lane);
      }
    }
    return true;
  }

  void link_from(const Tetrahedra::Level& coarser) {
    Buffer<Id> at_vertex(mesh_.points.size());
    for (Id number = 0; number < level_.size(); ++number) {
      if (level_[number].is_gone()) continue;
      for (const Slot vertex : level_[number].vertices) at_vertex[vertex] = number;
    }
    Buffer<Id>& finer = mesh_.finer.emplace_back(coarser.size());
    for (Index number = 0; number < size_of(finer); ++number)
      finer[number] = at_vertex[mesh_.anchor_of(coarser[number])];
  }

  /// The corner opposite a facet that hides the sample, or 4 if the ball holds it.
  HWY_NOINLINE int exact_exit(Id number, Slot sample, Volumes::Verdict verdict, int lane) {
    if ((verdict.outside >> lane & 1) == 0 &&
        cavity_.holds(number, sample, (verdict.level >> lane & 1) != 0))
      return 4;
    int corner = level_[number].corner_of(mesh_.ghost());
    if (corner < 4) return corner;
    for (corner = 0; corner < 3 && cavity_.side_of(level_[number], corner, sample) >= 0;) ++corner;
    return corner;
  }

  Tetrahedra& mesh_;
  Tetrahedra::Level level_;
  Cavity cavity_;
  Index most_;
  std::array<Slot, 4> first_{};
  Index steps_ = 0;
};

}  // namespace space

double triangulate(const SampleIndex& index, double budget, Tetrahedra& mesh) {
  return space::Builder(index, mesh).build(budget);
}
#endif

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace barynet {

HWY_EXPORT(triangulate);

double triangulate(const SampleIndex& index, double budget, Tetrahedra& mesh) {
  assert(index.dimension() == 3 && mesh.levels.empty());
  return HWY_DYNAMIC_DISPATCH(triangulate)(index, budget, mesh);
}

}  // namespace barynet
#endif
