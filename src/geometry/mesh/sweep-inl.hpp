// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_SWEEP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_SWEEP_INL
#undef BARYNET_SWEEP_INL
#else
#define BARYNET_SWEEP_INL
#endif

#include <cstring>

#include "barynet/geometry/swept_mesh.hpp"
#include "index/load_points-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// GCC works on vectors of equal lanes in one lane, and spreads each result again. That doubles the
/// operations, so this hides that they are equal.
template <class V>
HWY_INLINE V opaque(V vector) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

/// A vector of consecutive queries, from `row` on, of which the first few lie in one simplex.
template <int D, class Tag>
struct Run {
  hn::Vec<Tag> query[D];
  hn::Vec<Tag> volumes[D + 1];  ///< The weights, but for a factor
  hn::Vec<Tag> reciprocal;      ///< That factor, to within their errors
  const std::array<Slot, D + 1>* vertices;
  Index row;
};

struct WeightWriter {
  static constexpr bool keeps_faces = true;
  SparseWeights& found;
  double* weights = found.weights.data();
  Slot* slots = found.slots.data();

  template <class Terrain, int D, class Tag>
  HWY_INLINE void write(const Terrain& terrain, const Run<D, Tag>& run) const {
    const Tag tag;
    const auto one = hn::Set(tag, 1);
    auto total = run.volumes[0];
    for (int k = 1; k <= D; ++k) total = total + run.volumes[k];
    const auto reciprocal = one / total;
    hn::Vec<Tag> w[D + 1];
    std::array<Slot, 4> own{};  // In the plane, the last pads them to one store.
    for (int k = 0; k <= D; ++k) {
      w[k] = hn::IfThenElse(run.volumes[k] == total, one, run.volumes[k] * reciprocal);
      own[k] = terrain.slot_of((*run.vertices)[k]);
    }
    const Index first = (D + 1) * run.row;
    if constexpr (D == 2) hn::StoreInterleaved3(w[0], w[1], w[2], tag, weights + first);
    if constexpr (D == 3) hn::StoreInterleaved4(w[0], w[1], w[2], w[3], tag, weights + first);
    constexpr Index lanes = hn::MaxLanes(tag);
    for (Index lane = 0; lane < lanes; ++lane)
      std::memcpy(slots + first + (D + 1) * lane, &own, (lanes > 1 ? 4 : D + 1) * sizeof(Slot));
  }
  static void expect(Index /*row*/) {}
};

/// Does what the output layer does with the weights.
struct ValueWriter {
  static constexpr bool keeps_faces = false;
  LinearField field;

  template <class Terrain, int D, class Tag>
  HWY_INLINE void write(const Terrain& terrain, const Run<D, Tag>& run) const {
    const Tag tag;
    const auto half = hn::Set(tag, 0.5);
    hn::Vec<Tag> gains[D + 1], squares[D];
    for (int k = 0; k <= D; ++k)
      gains[k] = hn::Set(tag, field.gains[terrain.slot_of((*run.vertices)[k])]);
    auto base = gains[0], most = run.volumes[0];
    for (int k = 1; k <= D; ++k) {
      base = hn::IfThenElse(run.volumes[k] > most, gains[k], base);
      most = hn::Max(most, run.volumes[k]);
    }
    base = base * half;
    auto sum = base;
    for (int k = 0; k <= D; ++k) {
      const auto weight = run.volumes[k] * run.reciprocal;
      const auto rise = hn::MulSub(gains[k], half, base);
      sum = k == 0 ? weight * rise : hn::MulAdd(weight, rise, sum);
      for (int j = 0; j < D; ++j) {
        const auto offset = run.query[j] - hn::Set(tag, terrain.point((*run.vertices)[k])[j]);
        squares[j] =
            k == 0 ? offset * offset * weight : hn::MulAdd(offset * offset, weight, squares[j]);
      }
    }
    hn::StoreU((base + sum) + (base + sum), tag, field.values + run.row);
    for (int j = 0; j < D; ++j) {
      const auto unit = hn::Set(tag, field.units[j]);
      sum = j == 0 ? squares[j] * unit * unit : hn::MulAdd(squares[j] * unit, unit, sum);
    }
    hn::StoreU(sum * half, tag, field.bounds + run.row);
  }
  HWY_INLINE void expect(Index row) const {
    __builtin_prefetch(field.values + row, 1);
    __builtin_prefetch(field.bounds + row, 1);
  }
};

/// A part of the queries, and the walk that follows them.
struct Stretch {
  Index number;
  Index row;
  Index end;
  Index pause;       ///< From this row on, the terrain takes over
  Index idle_steps;  ///< Since the last that answered a query
  std::uint32_t simplex;
};
inline constexpr Index stretches = 16;

/// Each step weighs a vector of queries in one simplex, keeps those up to the first that is not in
/// it, and crosses the facet that hides that one. A step has no branch to mispredict but must wait
/// for the last, so several stretches of the queries take turns. For the same reason they all
/// weigh, then all move on, and then all write.
///
/// A `Terrain` is a mesh. It begins each stretch, and its `recover` goes on where a step cannot.
template <class Terrain, class Writer>
class Sweep {
 public:
  static constexpr int D = Terrain::dimension;
  static constexpr bool keeps_faces = Writer::keeps_faces;
  static constexpr Index longest_walk = 8;  // Then the terrain may know a quicker way.

  Sweep(Terrain& terrain, const double* queries, const Writer& writer)
      : terrain_(terrain), queries_(queries), writer_(writer) {}

  /// Lists the rows that it leaves, in ascending order.
  void run(Index first, Index last, SweptMesh::Rows& left) {
    std::array<Stretch, stretches> all;
    const Index count = std::clamp<Index>((last - first) / shortest_stretch, 1, stretches);
    for (Index k = 0; k < count; ++k) {
      const Index end = first + (last - first) * (k + 1) / count;
      all[k] = {k, first + (last - first) * k / count, end, end, 0, 0};
      terrain_.begin(all[k]);
    }
    while (take_turns(Tag(), std::span(all).first(count))) {
    }
    while (take_turns(One(), std::span(all).first(count))) {
    }
    left.clear();
    for (const auto& rows : left_) left.insert(left.end(), rows.begin(), rows.end());
    terrain_.end(all[count - 1]);
  }

  [[nodiscard]] const double* query(Index row) const { return queries_ + D * row; }

  // These two go on to a stretch's next row.
  void leave(Stretch& at) { left_[at.number].push_back(static_cast<std::uint32_t>(at.row++)); }
  void answer(Stretch& at, const std::array<Slot, D + 1>& vertices,
              const std::array<double, D + 1>& weights, Status status) {
    // On an edge of a thin simplex, a value must wait for the check for twins.
    if (!Writer::keeps_faces && std::ranges::min(weights) == 0) return leave(at);
    Run<D, One> run{{}, {}, hn::Set(One(), 1), &vertices, at.row};
    for (int j = 0; j < D; ++j) run.query[j] = hn::Set(One(), query(at.row)[j]);
    for (int k = 0; k <= D; ++k) run.volumes[k] = hn::Set(One(), weights[k]);
    writer_.write(terrain_, run);
    if constexpr (Writer::keeps_faces) writer_.found.status[at.row] = status;
    ++at.row;
  }

 private:
  using Tag = hn::CappedTag<double, 8>;
  using One = hn::CappedTag<double, 1>;
  static constexpr Index lanes = hn::MaxLanes(Tag());
  static constexpr Index rows_ahead = 64;  // The processor cannot follow so many streams by itself.
  static constexpr Index shortest_stretch = 512;  // Its ends cost as much as a hundred queries.

  struct Step {
    Stretch* at;
    std::array<std::uint8_t, 4> beyond;  // For each facet, a bit for each query that it hides
  };

  /// One step of each stretch that has a vector of queries left. Returns whether any had.
  template <class T>
  HWY_INLINE bool take_turns(T tag, std::span<Stretch> all) {
    constexpr Index width = hn::MaxLanes(tag);
    std::array<Run<D, T>, stretches> runs;
    std::array<Step, stretches> steps;
    Index count = 0;
    bool is_going = false;
    for (Stretch& at : all) {
      // The last row's slots may be padded.
      if (at.row + width + Index{width > 1} > at.end) continue;
      is_going = true;
      const std::int32_t grade = terrain_.grade(at.simplex);
      if (HWY_UNLIKELY(grade < 0 || at.idle_steps > longest_walk || at.row >= at.pause)) {
        terrain_.recover(*this, at);
        continue;
      }
      weigh(at, grade, runs[count], steps[count]);
      ++count;
    }
    const Terrain terrain = terrain_;
    const Writer writer = writer_;
    std::array<const Run<D, T>*, stretches> answered;
    Index listed = 0;
    for (Index k = 0; k < count; ++k) {
      answered[listed] = &runs[k];
      listed += advance<width>(terrain, writer, steps[k]);
    }
    for (Index k = 0; k < listed; ++k) writer.write(terrain, *answered[k]);
    return is_going;
  }

  /// Of the simplex, with the query in place of each vertex. Returns its own.
  template <class T>
  HWY_INLINE hn::Vec<T> measure(Run<D, T>& run) const {
    const T tag;
    hn::Vec<T> offset[D], edges[D][D], normals[D][D];
    for (int j = 0; j < D; ++j) {
      const auto origin = opaque(hn::Set(tag, terrain_.point((*run.vertices)[0])[j]));
      offset[j] = run.query[j] - origin;
      for (int k = 0; k < D; ++k)
        edges[k][j] = hn::Set(tag, terrain_.point((*run.vertices)[k + 1])[j]) - origin;
    }
    hn::Vec<T> whole;
    if constexpr (D == 2) {
      const auto cross = [](const auto* u, const auto* v)
                             HWY_ATTR { return hn::MulSub(u[0], v[1], u[1] * v[0]); };
      whole = cross(edges[0], edges[1]);
      run.volumes[1] = cross(offset, edges[1]);
      run.volumes[2] = cross(edges[0], offset);
    } else {
      for (int k = 0; k < D; ++k) {
        const auto *u = edges[(k + 1) % D], *v = edges[(k + 2) % D];
        for (int j = 0; j < D; ++j) {
          normals[k][j] =
              hn::MulSub(u[(j + 1) % D], v[(j + 2) % D], u[(j + 2) % D] * v[(j + 1) % D]);
        }
        run.volumes[k + 1] = lane_dot<D>(normals[k], offset);
      }
      whole = lane_dot<D>(normals[0], edges[0]);
    }
    run.volumes[0] = whole;
    for (int k = 1; k <= D; ++k) run.volumes[0] = run.volumes[0] - run.volumes[k];
    return whole;
  }

  template <class T>
  HWY_INLINE void weigh(Stretch& at, std::int32_t grade, Run<D, T>& kept, Step& step) const {
    const T tag;
    Run<D, T> run;
    run.vertices = &terrain_.simplex(at.simplex).vertices;
    run.row = at.row;
    if constexpr (D == 2) hn::LoadInterleaved2(tag, query(at.row), run.query[0], run.query[1]);
    if constexpr (D == 3)
      hn::LoadInterleaved3(tag, query(at.row), run.query[0], run.query[1], run.query[2]);
    const auto whole = measure(run);
    const auto error = whole * hn::Set(tag, grade * 0x1p-53), least = hn::Neg(error);
    for (int k = 0; k <= D; ++k) {
      step.beyond[k] = bits_of(tag, run.volumes[k] < least);
      kept.volumes[k] = hn::IfThenElseZero(run.volumes[k] > error, run.volumes[k]);
    }
    for (int j = 0; j < D; ++j) kept.query[j] = run.query[j];
    kept.reciprocal = hn::Set(tag, 1) / whole;
    kept.vertices = run.vertices;
    kept.row = run.row;
    step.at = &at;
  }

  template <int Width>
  HWY_INLINE bool advance(const Terrain& terrain, const Writer& writer, const Step& step) const {
    Stretch& at = *step.at;
    unsigned outside = 1U << Width, beyond = 0;
    for (int k = 0; k <= D; ++k) {
      outside |= step.beyond[k];
      if (k < D) beyond |= unsigned{step.beyond[k]} << 8 * k;
    }
    const int inside = std::countr_zero(outside);
    const int corner = std::countr_zero((beyond >> inside & 0x010101) | 1U << 8 * D) / 8;
    const std::uint32_t stays = -std::uint32_t{inside == Width};
    at.simplex = (at.simplex & stays) | (terrain.simplex(at.simplex).links[corner] >> 2 & ~stays);
    at.idle_steps = (at.idle_steps + 1) & -Index{inside == 0};
    at.row += inside;
    terrain.expect(at.simplex);
    const Index later = std::min(at.row + rows_ahead, at.end - 1);
    for (int j = 0; j < D; ++j) __builtin_prefetch(query(later) + j * Width);
    writer.expect(later);
    return inside > 0;
  }

  Terrain& terrain_;
  const double* queries_;
  Writer writer_;
  std::array<SweptMesh::Rows, stretches> left_;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
