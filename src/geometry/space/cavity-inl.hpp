// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_CAVITY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_CAVITY_INL
#undef BARYNET_CAVITY_INL
#else
#define BARYNET_CAVITY_INL
#endif

#include "solver/expansion.hpp"
#include "volumes-inl.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE::space {

/// Bowyer and Watson's method: a new sample replaces the tetrahedra whose balls hold it, its
/// cavity, by one on each facet of the cavity's rim.
class Cavity {
 public:
  using Id = Tetrahedron::Id;

  /// It works on `level`, which need not be one of the mesh's.
  Cavity(const Tetrahedra& mesh, Tetrahedra::Level& level)
      : mesh_(mesh), level_(level), numbers_(mesh.points.size(), 0) {}

  /// Starts from one tetrahedron whose ball holds the sample. Returns one of the new ones.
  Id insert(Slot sample, Id first) {
    dig(sample, first);
    fill(sample);
    return cavity_[0];
  }

  /// Whether the ball holds the sample, exactly. That of a ghost's tetrahedron includes the circle
  /// around its facet.
  HWY_NOINLINE bool holds(Id number, Slot sample, bool is_level) {
    const Tetrahedron* tetrahedron = &level_[number];
    if (const int far = tetrahedron->corner_of(mesh_.ghost()); far < 4) {
      if (const int side = is_level ? 0 : side_of(*tetrahedron, far, sample); side != 0)
        return side > 0;
      tetrahedron = &level_[tetrahedron->links[far] >> 2];
      std::array<const Tetrahedron*, lanes> all;
      all.fill(tetrahedron);
      const auto verdict = Volumes(mesh_, all.data(), everywhere(sample)).judge_ball(1);
      if ((verdict.inside | verdict.outside) != 0) return verdict.inside != 0;
    }
    const Offsets<Expansion> offsets = exact_offsets(*tetrahedron, sample);
    const std::array<Expansion, 4> volumes = volumes_of(offsets);
    const std::array tilt{Expansion(mesh_.tilt[0]), Expansion(mesh_.tilt[1]),
                          Expansion(mesh_.tilt[2])};
    Expansion depth;
    for (int k = 0; k < 4; ++k) depth = depth + height_of(offsets[k], tilt) * volumes[k];
    work_ += cost_of_exact_ball;
    return depth.sign() > 0;
  }

  /// The exact sign of the volume with the sample in place of a corner.
  HWY_NOINLINE int side_of(Tetrahedron tetrahedron, int corner, Slot sample) {
    tetrahedron.vertices[corner] = sample;
    if (lies_on_two_lines(tetrahedron.vertices)) return 0;
    work_ += cost_of_exact_side;
    return volumes_of(exact_offsets(tetrahedron, sample))[corner].sign();
  }

  /// In nanoseconds.
  [[nodiscard]] Index work() const { return work_; }

 private:
  static constexpr Index cost_of_facet = 60;
  static constexpr Index cost_of_exact_side = 2000;
  static constexpr Index cost_of_exact_ball = 20'000;
  // With more vertices on the rim, a table of their pairs would not stay in cache.
  static constexpr Index widest_table = 1024;

  [[nodiscard]] HWY_INLINE Volumes::Point everywhere(Slot sample) const {
    const auto& x = mesh_.points[sample];
    return {hn::Set(tag, x[0]), hn::Set(tag, x[1]), hn::Set(tag, x[2])};
  }

  [[nodiscard]] Offsets<Expansion> exact_offsets(const Tetrahedron& tetrahedron,
                                                 Slot sample) const {
    constexpr double scale = 0x1p100;  // Keeps fifth powers of the last bits in range.
    Offsets<Expansion> offsets;
    for (int k = 0; k < 4; ++k) {
      const auto& x = mesh_.points[tetrahedron.vertices[k]];
      for (int j = 0; j < 3; ++j)
        offsets[k][j] = Expansion(scale * x[j]) - Expansion(scale * x[3] * mesh_.points[sample][j]);
    }
    return offsets;
  }

  /// Along one axis, as the rings of an extruded shape do.
  [[nodiscard]] bool lies_on_two_lines(const std::array<Slot, 4>& slots) const {
    for (int axis = 0; axis < 3; ++axis) {
      const auto share_line = [&](int i, int k) {
        const auto &a = mesh_.points[slots[i]], &b = mesh_.points[slots[k]];
        return a[(axis + 1) % 3] == b[(axis + 1) % 3] && a[(axis + 2) % 3] == b[(axis + 2) % 3];
      };
      int pairs = 0;
      for (int i = 0; i < 4; ++i) {
        for (int k = 0; k < i; ++k) pairs += int{share_line(i, k)};
      }
      if (pairs > 1) return true;
    }
    return false;
  }

  /// Lists the cavity's tetrahedra, which it marks as gone, and the links that lead out of it.
  HWY_INLINE void dig(Slot sample, Id first) {
    Tetrahedron* const level = level_.data();
    const Volumes::Point point = everywhere(sample);
    std::ranges::copy(level[first].links, queue_.begin());
    level[first].links[0] |= Tetrahedron::gone;
    cavity_[0] = first;
    Index dug = 1, rim = 0;
    for (Index head = 0; head < 3 * dug + 1;) {
      if (3 * (dug + lanes) + 4 > size_of(queue_)) [[unlikely]] {
        for (auto* list : {&queue_, &cavity_, &rim_}) list->resize(2 * list->size());
      }
      Id *const queue = queue_.data(), *const cavity = cavity_.data(), *const rims = rim_.data();
      const Index count = std::min<Index>(lanes, 3 * dug + 1 - head);
      std::array<const Tetrahedron*, lanes> some;
      // Those beyond the queue's end are old links, and do no harm.
      for (Index lane = 0; lane < lanes; ++lane) some[lane] = &level[queue[head + lane] >> 2];
      if (head + 2 * lanes <= 3 * dug + 1) {
        for (Index lane = lanes; lane < 2 * lanes; ++lane) {
          const Id link = queue[head + lane];
          // Its other vertices are in the cavity already.
          const Slot apex = level[link >> 2].vertices[link & 3];
          __builtin_prefetch(&mesh_.points[apex]);
        }
      }
      const unsigned wanted = (1U << count) - 1;
      auto [inside, outside, is_level] = Volumes(mesh_, some.data(), point).judge_ball(wanted);
      for (unsigned rest = wanted & ~(inside | outside); rest != 0; rest &= rest - 1) {
        const int lane = std::countr_zero(rest);
        if (some[lane]->is_gone() ||
            holds(queue[head + lane] >> 2, sample, (is_level >> lane & 1) != 0))
          inside |= 1U << lane;
      }
      for (Index lane = 0; lane < lanes; ++lane) {
        rims[rim] = queue[head + lane];
        rim += (wanted & ~inside) >> lane & 1;
      }
      // Every list is written to, and only its length depends on whether this one is new.
      for (inside &= wanted; inside != 0; inside &= inside - 1) {
        const Id link = queue[head + std::countr_zero(inside)];
        auto& links = level[link >> 2].links;
        const Id is_new = ~links[0] >> 31;
        cavity[dug] = link >> 2;
        __builtin_prefetch(&numbers_[level[link >> 2].vertices[link & 3]]);
        for (Id k = 1; k < 4; ++k) {
          const Id onward = links[(link ^ k) & 3] & ~Tetrahedron::gone;
          queue[3 * dug + k] = onward;
          __builtin_prefetch(&level[onward >> 2]);
        }
        links[0] |= Tetrahedron::gone;
        dug += is_new;
      }
      head += count;
    }
    dug_ = dug;
    facets_ = rim;
  }

  HWY_INLINE void fill(Slot sample) {
    const Index count = facets_;
    work_ += cost_of_facet * count;
    for (Index k = dug_; k < count; ++k) cavity_[k] = static_cast<Id>(level_.size() + k - dug_);
    level_.resize(level_.size() + std::max<Index>(0, count - dug_));
    Tetrahedron* const level = level_.data();
    for (Index k = count; k < dug_; ++k)
      level[cavity_[k]].links[0] = Tetrahedron::gone | cavity_[0];

    // The rim's vertices are numbered from `base` on, so that no old number need be cleared.
    if (next_number_ > Tetrahedron::gone) [[unlikely]] {
      std::ranges::fill(numbers_, 0);
      next_number_ = 1;
    }
    const Id base = next_number_;
    Id next = base;
    Id* const numbers = numbers_.data();
    if (size_of(corners_) < count) corners_.resize(2 * count);
    for (Index k = 0; k < count; ++k) {
      const Id fresh = cavity_[k], link = rim_[k];
      Tetrahedron& outer = level[link >> 2];
      Tetrahedron& made = level[fresh];
      made.vertices[0] = sample;
      made.links[0] = link;
      for (int i = 0; i < 3; ++i) {
        const Slot vertex = made.vertices[3 - i] = outer.vertices[facet_corners[link & 3][i]];
        const Id old = numbers[vertex], is_new = Id{old < base};
        const Id number = numbers[vertex] = std::max(old, next & -is_new);
        corners_[k][2 - i] = number - base;
        next += is_new;
      }
      outer.links[link & 3] = 4 * fresh;
    }
    next_number_ = next;
    next - base <= widest_table ? join_by_table(next - base) : join_by_sorting();
  }

  /// Each edge of the rim belongs to two new tetrahedra, which run along it in opposite ways.
  HWY_INLINE void join_by_table(Index width) {
    if (size_of(table_) < width * width) table_.resize(width * width);
    Id* const table = table_.data();
    for (Index k = 0; k < facets_; ++k) {
      const auto [a, b, c] = corners_[k];
      const Id link = 4 * cavity_[k];
      table[b * width + c] = link + 1;
      table[c * width + a] = link + 2;
      table[a * width + b] = link + 3;
    }
    for (Index k = 0; k < facets_; ++k) {
      const auto [a, b, c] = corners_[k];
      auto& links = level_[cavity_[k]].links;
      links[1] = table[c * width + b];
      links[2] = table[a * width + c];
      links[3] = table[b * width + a];
    }
  }

  HWY_NOINLINE void join_by_sorting() {
    std::vector<std::array<Id, 3>> edges;
    for (Index k = 0; k < facets_; ++k) {
      for (Id i = 0; i < 3; ++i) {
        const auto [low, high] = std::minmax(corners_[k][(i + 1) % 3], corners_[k][(i + 2) % 3]);
        edges.push_back({low, high, 4 * cavity_[k] + i + 1});
      }
    }
    std::ranges::sort(edges);
    for (Index k = 0; k < size_of(edges); ++k)
      level_[edges[k][2] >> 2].links[edges[k][2] & 3] = edges[k ^ 1][2];
  }

  const Tetrahedra& mesh_;
  Tetrahedra::Level& level_;
  std::vector<Id> queue_ = std::vector<Id>(256);
  std::vector<Id> cavity_ = queue_;  // Then the new tetrahedra
  std::vector<Id> rim_ = queue_;
  Index dug_ = 0;
  Index facets_ = 0;
  std::vector<Id> numbers_;  // By slot
  Id next_number_ = 1;
  std::vector<std::array<Id, 3>> corners_;  // Of each facet of the rim, by those numbers
  std::vector<Id> table_;
  Index work_ = 0;
};

}  // namespace barynet::HWY_NAMESPACE::space
HWY_AFTER_NAMESPACE();
#endif

#endif
