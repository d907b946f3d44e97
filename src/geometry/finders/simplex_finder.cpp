#include "solver_stage.hpp"

namespace barynet {
namespace {

class StagedFinder final : public SimplexFinder {
 public:
  StagedFinder(const SampleIndex& index, const Surroundings& surroundings)
      : batch_{index, surroundings}, solver_(batch_) {
    const Index d = index.dimension();
    if (index.held() <= d + 1 || surroundings.resolution.lopsided) return;
    // It takes any two held samples that follow each other for neighbours.
    if (d == 1 && surroundings.known.boxes.size() == 1)
      shortcuts_ = make_interval_stage(batch_, solver_);
    if (d > 1 && d <= most_local_dimensions) shortcuts_ = make_group_scheduler(batch_, solver_);
  }

  void find(const OrderedQueries& queries, Index first, Index count, bool leave_out,
            SparseWeights& found, std::vector<Deferred>& deferred) override {
    const Index d = batch_.index.dimension();
    assert(count == 0 || queries.points().columns() == d);
    queries.start_piece(first, count, d + 1, found);
    batch_.found = &found;
    batch_.deferred = &deferred;
    batch_.leave_out = leave_out;
    batch_.finds_hull_faces = finds_hull_faces || !have_reaches(found.points);
    batch_.deferred_rows.clear();
    solver_.begin_batch();
    shortcuts_ ? shortcuts_->answer_all(queries, first) : solver_.answer_all();
    solver_.end_batch();
    std::ranges::sort(batch_.deferred_rows);
    found.remove_rows(batch_.deferred_rows);
  }

  Stages& stages() override { return batch_.stages; }

 private:
  /// A query that is too far off for a reach keeps the face of the hull's nearest point.
  [[nodiscard]] bool have_reaches(MatrixView queries) const {
    const Box near = batch_.surroundings.extent.widened(surely_near), box = Box::around(queries);
    return near.contains(box.lower.data()) && near.contains(box.upper.data());
  }

  Batch batch_;
  SolverStage solver_;
  std::unique_ptr<Shortcuts> shortcuts_;
};

}  // namespace

std::unique_ptr<SimplexFinder> SimplexFinder::make(const SampleIndex& index,
                                                   const Surroundings& surroundings) {
  assert(!surroundings.known.boxes.empty());
  return std::make_unique<StagedFinder>(index, surroundings);
}

}  // namespace barynet
