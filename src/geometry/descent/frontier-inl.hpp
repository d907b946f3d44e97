// Compiled once for each SIMD target, hence the toggling guard.
#if defined(BARYNET_FRONTIER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BARYNET_FRONTIER_INL
#undef BARYNET_FRONTIER_INL
#else
#define BARYNET_FRONTIER_INL
#endif

#include "barynet/geometry/sample_index.hpp"
#include "shells/shell_search-inl.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
HWY_BEFORE_NAMESPACE();
namespace barynet::HWY_NAMESPACE {

/// A sample at t from the query has the power |t|² − (w·t)² − 2 centre·t − depth.
template <int D>
struct QueryBall {
  std::array<double, D> middle;
  double depth;
  double error;   ///< Of the power of a sample on it
  double margin;  ///< A sample of less power may touch it

  [[nodiscard]] const double* centre() const { return middle.data(); }
  [[nodiscard]] double band() const { return depth; }
  [[nodiscard]] static double square() { return 1; }
};

/// What one query has seen of the samples: all those of some leaves, and one from each of the
/// shells that hold the rest. Only when its ball holds none of them are the shells that it cuts
/// opened. So the ball settles level by level, and each level has few shells beside its vertices.
template <int D>
class Frontier {
 public:
  enum class Verdict { cut, empty, doubtful };

  void begin(const SampleIndex& index, const ShellTree& shells, const double* query) {
    tree_ = &index.tree();
    shells_ = &shells;
    std::copy_n(index.tilt().begin(), D, tilt_);
    std::copy_n(query, D, query_);
    blocks_ = families_ = new_blocks_ = new_families_ = 0;
    add_family(0);
  }

  /// Right after `begin`, a few samples that are likely to be near the vertices.
  void add_samples(std::span<const Slot> slots) {
    for (Index first = 0; first < size_of(slots); first += lanes) {
      const Index count = std::min(lanes, size_of(slots) - first);
      double columns[D][lanes] = {};
      for (Index lane = 0; lane < count; ++lane) {
        for (int j = 0; j < D; ++j) columns[j][lane] = tree_->points(slots[first + lane], j);
      }
      V x[D];
      for (int j = 0; j < D; ++j) x[j] = hn::LoadU(tag, columns[j]);
      std::copy_n(&slots[first], count, add_block(x, count).slots);
    }
  }

  /// If it is cut, `found` is a sample deep in the ball.
  HWY_INLINE Verdict examine(const QueryBall<D>& ball, Slot& found) {
    return price(ball, new_blocks_, blocks_, found) ? Verdict::cut : widen(ball, found);
  }

  /// Lists the samples whose power is under a limit, which is at most the empty ball's margin.
  /// Those of `add_samples` may come twice.
  void list_touching(const QueryBall<D>& ball, double limit, std::vector<Slot>& slots) const {
    slots.clear();
    for (const Block& block : std::span(listed_.get(), blocks_)) {
      for (unsigned rest = bits_of(tag, power_of(block, ball) <= all(limit + ball.depth));
           rest != 0; rest &= rest - 1)
        slots.push_back(block.slots[std::countr_zero(rest)]);
    }
  }

  /// In nanoseconds, since the last call.
  [[nodiscard]] Index take_work() { return std::exchange(work_, 0); }

 private:
  using Shells = ShellLanes<D>;
  using V = typename Shells::V;
  static constexpr typename Shells::Tag tag{};
  static constexpr Index lanes = Shells::lanes;
  static constexpr Index fan = ShellTree::fan;
  static constexpr Index most_listed = 4096;
  static constexpr Index most_blocks = most_listed / lanes;
  static constexpr double unlisted = 0x1p600;  // A height
  static constexpr Index cost_of_block = 2, cost_of_shells = 30;

  struct alignas(sizeof(V)) Block {
    double offsets[D][lanes];
    double heights[lanes];
    Slot slots[lanes];
  };
  struct Opened {
    std::uint32_t family;
    std::uint16_t block;
    std::uint16_t closed;  // A bit for each child
  };
  struct Cut {
    std::uint16_t parent, children;
  };

  static HWY_INLINE V all(double x) { return hn::Set(tag, x); }

  /// But for the ball's depth.
  static HWY_INLINE V power_of(const Block& block, const QueryBall<D>& ball) {
    V power = hn::LoadU(tag, block.heights);
    for (int j = 0; j < D; ++j)
      power = hn::MulAdd(hn::LoadU(tag, block.offsets[j]), all(-2 * ball.middle[j]), power);
    return power;
  }

  HWY_INLINE bool price(const QueryBall<D>& ball, Index first, Index last, Slot& found) {
    const hn::RebindToSigned<typename Shells::Tag> whole;
    const auto label = hn::Set(whole, most_listed - 1);
    auto places = hn::Iota(whole, first * lanes);
    V deepest = hn::Zero(tag);
    for (Index k = first; k < last; ++k, places = places + hn::Set(whole, lanes)) {
      const auto power = hn::BitCast(whole, power_of(listed_[k], ball) - all(ball.depth));
      deepest = hn::Min(deepest, hn::BitCast(tag, hn::Or(hn::AndNot(label, power), places)));
    }
    work_ += cost_of_block * (last - first);
    if (hn::AllFalse(tag, deepest < all(-ball.error))) return false;
    const auto place = std::bit_cast<std::uint64_t>(hn::GetLane(hn::MinOfLanes(tag, deepest)));
    found = listed_[place % most_listed / lanes].slots[place % lanes];
    return true;
  }

  /// The newest samples and shells come first, since the ball seldom moves far from them.
  HWY_NOINLINE Verdict widen(const QueryBall<D>& ball, Slot& found) {
    const Index old_blocks = new_blocks_, old_families = new_families_;
    Verdict verdict = open(ball, old_families, families_, found);
    if (verdict != Verdict::empty) return verdict;
    if (price(ball, 0, old_blocks, found)) return Verdict::cut;
    return open(ball, 0, old_families, found);
  }

  /// Opens the cut shells of these families, and theirs in turn, until a new sample is in the ball.
  HWY_INLINE Verdict open(const QueryBall<D>& ball, Index first, Index last, Slot& found) {
    while (first < last) {
      const Index blocks = blocks_, families = families_;
      work_ += cost_of_shells * (last - first);
      // The tests overlap in time if no branch comes between them.
      Index count = 0;
      for (; first < last; ++first) {
        cut_[count] = {static_cast<std::uint16_t>(first), take_cut(ball, opened_[first])};
        count += Index{cut_[count].children != 0};
      }
      for (const auto [parent, children] : std::span(cut_.data(), count)) {
        if (!open_children(opened_[parent], children)) return Verdict::doubtful;
      }
      if (blocks_ == blocks) break;
      new_blocks_ = blocks, new_families_ = first = families, last = families_;
      if (price(ball, blocks, blocks_, found)) return Verdict::cut;
    }
    return Verdict::empty;
  }

  /// A bit for each closed child that the ball may touch, which then counts as open.
  HWY_INLINE std::uint16_t take_cut(const QueryBall<D>& ball, Opened& parent) const {
    unsigned clear = 0;
    for (Index first = 0; first < fan; first += lanes) {
      const Shells shells(shells_->rows(parent.family) + first, Dimension<D>(D), query_);
      clear |= bits_of(tag, shells.least_power(ball, tilt_) > all(ball.margin)) << first;
    }
    return std::exchange(parent.closed, parent.closed & clear) & ~clear;
  }

  HWY_INLINE bool open_children(const Opened& parent, unsigned cut) {
    for (; cut != 0; cut &= cut - 1) {
      if (blocks_ + largest_search_leaf / lanes > most_blocks) return false;
      const int k = std::countr_zero(cut);
      listed_[parent.block + k / lanes].heights[k % lanes] = unlisted;  // Its leaf will list it.
      const ShellTree::Child child = shells_->family(parent.family).children[k];
      child.family != 0 ? add_family(child.family) : add_leaf(tree_->nodes[child.node]);
    }
    return true;
  }

  HWY_INLINE void add_family(std::uint32_t number) {
    const ShellTree::Family& family = shells_->family(number);
    opened_[families_++] = {number, static_cast<std::uint16_t>(blocks_),
                            static_cast<std::uint16_t>((1U << family.size) - 1)};
    for (Index first = 0; first < family.size; first += lanes) {
      V x[D];
      for (int j = 0; j < D; ++j) x[j] = hn::LoadU(tag, &family.points[j][first]);
      std::copy_n(&family.samples[first], lanes, add_block(x, family.size - first).slots);
    }
  }

  HWY_INLINE void add_leaf(const KdTree::Node& leaf) {
    const hn::Rebind<Slot, typename Shells::Tag> whole;
    for (Slot first = leaf.first; first < leaf.last; first += lanes) {
      V x[D];
      load_points<D>(tag, tree_->points.data(), first, tree_->nodes[0].last, x);
      hn::StoreU(hn::Iota(whole, first), whole, add_block(x, leaf.last - first).slots);
    }
  }

  HWY_INLINE Block& add_block(const V* x, Index count) {
    Block& block = listed_[blocks_++];
    V squared = hn::Zero(tag), tilted = hn::Zero(tag);
    for (int j = 0; j < D; ++j) {
      const V offset = x[j] - all(query_[j]);
      hn::StoreU(offset, tag, block.offsets[j]);
      squared = hn::MulAdd(offset, offset, squared);
      tilted = hn::MulAdd(offset, all(tilt_[j]), tilted);
    }
    hn::StoreU(hn::IfThenElse(hn::FirstN(tag, count), hn::NegMulAdd(tilted, tilted, squared),
                              all(unlisted)),
               tag, block.heights);
    return block;
  }

  const KdTree* tree_ = nullptr;
  const ShellTree* shells_ = nullptr;
  double tilt_[D];
  double query_[D];
  std::unique_ptr<Block[]> listed_ = std::make_unique_for_overwrite<Block[]>(most_blocks);
  Buffer<Opened> opened_ = Buffer<Opened>(most_blocks);
  Buffer<Cut> cut_ = Buffer<Cut>(most_blocks + 1);
  Index blocks_ = 0, families_ = 0;
  Index new_blocks_ = 0, new_families_ = 0;  // Where the last level that was opened begins
  Index work_ = 0;
};

}  // namespace barynet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
