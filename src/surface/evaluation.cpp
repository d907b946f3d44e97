#include "evaluation.hpp"

#include "barynet/core/cancellation.hpp"
#include "barynet/core/threads.hpp"
#include "barynet/geometry/swept_mesh.hpp"
#include "barynet/parallel/nearest_samples.hpp"
#include "errors/grid_clues.hpp"
#include "output_layer.hpp"

namespace barynet {
namespace {

/// The queries that a shortcut takes at a time.
constexpr Index direct_run = 4096;
/// Those that a mesh takes between two polls.
constexpr Index mesh_run = 1 << 16;

/// The fewest queries that are worth a thread. A simplex alone takes a tenth of a microsecond in
/// low dimension, a fit ten times that, and both grow with about the cube of the dimension.
Index least_run(Index dimension, bool simplices_only) {
  const Index run = (simplices_only ? 32768 : 2048) / (dimension * dimension * dimension);
  return std::clamp<Index>(run, 4, 4096);
}

}  // namespace

Surface::Evaluation::Evaluation(const Surface& surface, Request& request,
                                std::span<const Status> off_span, const Refinement::Sinks& sinks)
    : surface_(surface),
      samples_(*surface.samples_),
      request_(request),
      off_span_(off_span),
      sinks_(sinks),
      layer_extrapolates_(input_extrapolates(surface.options_)),
      bounded_(surface.field_->kind == GainField::Kind::targets && surface.options_.degree > 0 &&
               !surface.estimator_),
      workers_(thread_count()) {}

Surface::Evaluation::~Evaluation() {
  const std::lock_guard lock(surface_.mutex_);
  for (Worker& worker : workers_) {
    if (finished_ && worker.workspace) surface_.idle_.push_back(std::move(worker.workspace));
  }
}

Prediction Surface::Evaluation::answer(MatrixView queries) {
  const Index count = queries.rows();
  const Index targets = surface_.field_->gains.columns();
  result_.values = Matrix(count, targets);
  result_.status.assign(count, Status::inside);
  result_.bound.resize(count);
  if (!bounded_) std::ranges::fill(result_.bound, missing);
  if (request_.gradients)
    result_.gradients = Matrix(count, targets * samples_.map().inputs(), missing);
  const auto work = [&] {
    if (request_.gaps != nullptr) return answer_with_gaps(queries);
    if (request_.layer.leave_out) return answer_leaving_out(queries);
    if (surface_.sheet_ && !request_.layer.status && !request_.gradients && !sinks_.clues)
      return answer_sheet_first(queries);
    const Shortcut* shortcut = surface_.layer_->shortcut();
    if (shortcut == nullptr) return answer_alike(queries, {}, false);
    const std::vector<std::uint32_t> left = answer_directly(*shortcut, queries);
    if (samples_.peers().any(!left.empty())) answer_alike(select_rows(queries, left), left, false);
  };
  // Ranks that hold all samples work apart, and learn of each other's errors here.
  samples_.is_whole() ? samples_.communicator().together(work) : work();
  for (const Worker& worker : workers_)
    request_.lowered += worker.refinement ? worker.refinement->lowered() : 0;
  finished_ = true;
  return std::move(result_);
}

std::vector<std::uint32_t> Surface::Evaluation::answer_directly(const Shortcut& shortcut,
                                                                MatrixView queries) {
  const auto parts = static_cast<int>(samples_.peers().max(1 + queries.rows() / direct_run));
  std::vector<std::vector<std::uint32_t>> left(parts);
  const auto answer_part = [&](Index part, int worker) {
    DirectRequest direct{queries, off_span_, request_.layer.outside, bounded_, result_};
    direct.gaps = request_.gaps != nullptr;
    WeightRows rows;
    if (sinks_.weights) direct.weights = std::bind_front(&WeightRows::append, &rows);
    const Share share = even_share(queries.rows(), static_cast<int>(part), parts);
    left[part] = shortcut.answer(direct, share);
    if (sinks_.weights) sinks_.weights(rows);
    if (sinks_.clues) give_grid_clues(queries, share, left[part]);
    answered_ += share.count - size_of(left[part]);
    if (samples_.is_whole()) poll(worker);
  };
  samples_.peers().together([&] { poll(0); });
  // Here all threads can share the work.
  if (sinks_.clues && parts > 1) static_cast<void>(surface_.grid_clues());
  if (samples_.is_whole() || !sinks_.weights) {
    parallel_for(parts, answer_part);
  } else {
    samples_.invite_guests();
    for (Index part = 0; part < parts; ++part) answer_part(part, 0);
    samples_.dismiss_guests();
  }
  std::vector<std::uint32_t> all;
  for (const auto& rows : left) all.insert(all.end(), rows.begin(), rows.end());
  return all;
}

void Surface::Evaluation::give_grid_clues(MatrixView queries, Share share,
                                          std::span<const std::uint32_t> left) {
  std::vector<std::uint32_t> rows;
  for (Index row = share.first; row < share.first + share.count; ++row) {
    if (!left.empty() && left.front() == row) {
      left = left.subspan(1);
    } else if (request_.layer.outside != Outside::nan || result_.status[row] == Status::inside) {
      rows.push_back(static_cast<std::uint32_t>(row));
    }
  }
  if (!rows.empty()) sinks_.clues(rows, surface_.grid_clues().at(queries, rows));
}

void Surface::Evaluation::poll(int worker) {
  // Worker 0 is the calling thread, which alone may use the reporter.
  if (worker == 0) {
    request_.reporter->progress(answered_, size_of(result_.status));
    if (request_.reporter->is_cancelled() || CancellationScope::reporter().is_cancelled())
      cancelled_ = true;
  }
  if (cancelled_) throw cancellation();
}

/// Only a query at a sample has anything to leave out.
void Surface::Evaluation::answer_leaving_out(MatrixView queries) {
  if (request_.at_samples) {
    const Neighbours nearest = nearest_samples(samples_, queries, 1);
    const Matrix places = select_rows(samples_.index().points(), nearest.slots);
    samples_.dismiss_guests();
    return answer_alike(places, {}, true);
  }
  {
    const std::lock_guard lock(surface_.mutex_);
    if (!surface_.places_) surface_.places_ = std::make_unique<SamplePlaces>(samples_.index());
  }
  std::vector<std::uint32_t> at_samples;
  std::vector<std::uint32_t> elsewhere;
  const std::vector<bool> is_sample = surface_.places_->contain(queries);
  for (std::uint32_t i = 0; i < queries.rows(); ++i)
    (is_sample[i] ? at_samples : elsewhere).push_back(i);
  if (!samples_.peers().any(!elsewhere.empty())) return answer_alike(queries, {}, true);
  answer_alike(select_rows(queries, at_samples), at_samples, true);
  answer_alike(select_rows(queries, elsewhere), elsewhere, false);
}

void Surface::Evaluation::answer_sheet_first(MatrixView queries) {
  std::vector<std::uint32_t> rest;
  std::mutex mutex;
  in_runs(queries, [&](const QueryRun& run, Worker& worker) {
    StencilFinder& stencils = worker.workspace->stencils;
    stencils.set_leave_out(false);
    std::vector<std::uint32_t> others;
    unweighted_pieces(worker.workspace->search, run, [&](SparseWeights& piece) {
      const Index before = size_of(others);
      worker.refinement->answer_on_sheet(piece, others);
      answered_ += piece.rows() - (size_of(others) - before);
    });
    const std::lock_guard lock(mutex);
    rest.insert(rest.end(), others.begin(), others.end());
  });
  std::ranges::sort(rest);
  if (samples_.peers().any(!rest.empty())) answer_alike(select_rows(queries, rest), rest, false);
}

void Surface::Evaluation::answer_alike(MatrixView queries, std::span<const std::uint32_t> rows,
                                       bool leave_out, bool may_mesh) {
  LayerRequest layer = request_.layer;
  layer.leave_out = leave_out;
  layer.gradients = request_.gradients;
  const bool plain = rows.empty() && !leave_out && is_plain();
  // The others may need no triangle at all.
  const bool searches = layer.status || surface_.options_.degree > 0;
  std::vector<std::uint32_t> rest;
  std::mutex mutex;
  const auto answer_run = [&](const QueryRun& run, Worker& worker) {
    if (plain && run.ordered.swept_mesh() != nullptr && !run.ordered.is_sorted()) {
      const std::vector<std::uint32_t> left = answer_on_mesh(run, worker);
      const std::lock_guard lock(mutex);
      rest.insert(rest.end(), left.begin(), left.end());
      return;
    }
    worker.workspace->stencils.set_leave_out(leave_out);
    const auto sink = [&](SparseWeights& piece) {
      for (Index i = 0; i < piece.rows() && !rows.empty(); ++i)
        piece.queries[i] = rows[piece.queries[i]];
      take(piece, worker);
    };
    surface_.layer_->weigh(worker.workspace->search, run, layer, sink);
  };
  in_runs(queries, answer_run, may_mesh && searches && !leave_out);
  if (!std::ranges::is_sorted(rest)) std::ranges::sort(rest);
  // These have been counted already, and say nothing of the queries to come.
  if (!rest.empty()) answer_alike(select_rows(queries, rest), rest, false, false);
}

bool Surface::Evaluation::is_plain() const {
  const ModelOptions& options = surface_.options_;
  return samples_.is_whole() && traits_of(options.basis).is_simplicial && options.degree == 1 &&
         bounded_ && result_.values.columns() == 1 && !request_.gradients && !sinks_.weights &&
         !sinks_.clues && request_.gaps == nullptr && off_span_.empty() &&
         !samples_.map().axis_units().empty();
}

std::vector<std::uint32_t> Surface::Evaluation::answer_on_mesh(const QueryRun& run,
                                                               Worker& worker) {
  LinearField field{surface_.field_->gains.data(), {}, result_.values.data(), result_.bound.data()};
  std::ranges::copy(samples_.map().axis_units(), field.units.begin());
  std::vector<std::uint32_t> all, left;
  const Index end = run.share.first + run.share.count;
  for (Index first = run.share.first; first < end; first += mesh_run) {
    worker.workspace->search.poll();
    const Index last = std::min(end, first + mesh_run);
    run.ordered.swept_mesh()->interpolate(run.batch, first, last, field, left);
    answered_ += last - first - size_of(left);
    all.insert(all.end(), left.begin(), left.end());
  }
  return all;
}

void Surface::Evaluation::in_runs(MatrixView queries,
                                  const std::function<void(const QueryRun&, Worker&)>& work,
                                  bool may_mesh) {
  const OrderedQueries ordered(samples_.index(), queries,
                               may_mesh ? &samples_.surroundings() : nullptr,
                               samples_.is_on_sphere());
  const auto answer_run = [&](Share share, int number) {
    work({queries, ordered, share}, start_worker(number));
  };
  const ModelOptions& options = surface_.options_;
  const bool simplices_only =
      traits_of(options.basis).is_simplicial && options.degree <= 1 && !sinks_.clues;
  const Ranges runs(queries.rows(), least_run(samples_.local_dimension(), simplices_only));
  if (!samples_.is_whole() || runs.size() == 1) return answer_run({0, queries.rows()}, 0);
  poll(0);  // The other threads may take every run.
  parallel_for(runs.size(), [&](Index run, int worker) {
    answer_run({runs.first(run), runs.last(run) - runs.first(run)}, worker);
  });
}

Surface::Evaluation::Worker& Surface::Evaluation::start_worker(int number) {
  Worker& worker = workers_[number];
  if (worker.workspace) return worker;
  if (const std::lock_guard lock(surface_.mutex_); !surface_.idle_.empty()) {
    worker.workspace = std::move(surface_.idle_.back());
    surface_.idle_.pop_back();
  }
  if (!worker.workspace)
    worker.workspace = std::make_unique<SurfaceWorkspace>(samples_, *surface_.field_);
  worker.workspace->search.poll = [this, number] { poll(number); };
  const ModelOptions& options = surface_.options_;
  if (request_.gaps != nullptr) {
    worker.mender.emplace(worker.workspace->stencils,
                          Mender::Rules{request_.layer, least_effort_, bounded_}, off_span_,
                          *request_.gaps, result_, sinks_.clues);
    return worker;
  }
  const bool slopes_extrapolate = request_.layer.outside == Outside::extrapolate &&
                                  !layer_extrapolates_ && options.degree > 0 &&
                                  !surface_.estimator_;
  worker.refinement.emplace(
      worker.workspace->stencils, worker.workspace->slopes, surface_.sheet_.get(),
      Refinement::Rules{options.degree, slopes_extrapolate, uses_near_faces(request_.layer.outside),
                        bounded_, surface_.field_->kind != GainField::Kind::fitted,
                        surface_.estimator_.get()},
      off_span_, result_, sinks_);
  return worker;
}

void Surface::Evaluation::take(SparseWeights& piece, Worker& worker) {
  if (worker.mender) {
    worker.mender->answer(piece);
    worker.workspace->stencils.forget_guests();
    answered_ += piece.rows();
    return;
  }
  for (Index row = 0; row < piece.rows() && !off_span_.empty(); ++row) {
    const Status status = off_span_[piece.queries[row]];
    piece.status[row] = std::max(piece.status[row], status);
    // That takes the bound away.
    if (layer_extrapolates_ && status != Status::inside) piece.points(row, 0) = missing;
  }
  Matrix& gains = surface_.field_->gains;
  samples_.fill_guests(gains, piece.slots);
  if (!surface_.estimator_) sum_channels(piece, gains, result_.values);
  if (bounded_) ErrorBound(samples_).set(piece, result_.bound);
  apply_outside_rule(piece);
  worker.refinement->apply(piece);
  worker.workspace->stencils.forget_guests();
  answered_ += piece.rows();
}

void Surface::Evaluation::apply_outside_rule(SparseWeights& piece) {
  for (Index row = 0; (row = next_not_inside(piece.status, row)) < piece.rows(); ++row) {
    const Index query = piece.queries[row];
    result_.status[query] = Status::outside;
    if (!layer_extrapolates_) result_.bound[query] = missing;
    if (request_.layer.outside != Outside::nan) continue;
    std::ranges::fill(result_.values.row(query), missing);
    std::fill_n(piece.weights.begin() + row * piece.width, piece.width, 0);
  }
}

}  // namespace barynet
