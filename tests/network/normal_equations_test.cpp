#include "barynet/parallel/checkpoint.hpp"
#include "least_squares.hpp"
#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

Matrix dense(const Design& design, Index columns) {
  Matrix matrix(design.rows(), columns, 0);
  for (Index i = 0; i < design.rows(); ++i) {
    for (Index k = design.starts[i]; k < design.starts[i + 1]; ++k)
      matrix(i, design.columns[k]) = design.entries[k];
  }
  return matrix;
}

TEST(GramMatrix, EqualsTheProductOfItsRows) {
  Random random(1);
  constexpr Index channels = 90;
  for (const Index widest : {1, 5, 60}) {
    WeightRows rows;
    std::vector<double> shares;
    const Matrix targets = uniform_points(random, 700, 1);
    Matrix expected(channels, channels, 0);
    std::vector<double> expected_moments(channels, 0);
    for (Index row = 0; row < 700; ++row) {
      const Index first = pick(random, 1 + row * (channels - widest) / 700);
      for (Index k = first + pick(random, widest); k >= first; k -= 1 + pick(random, 2)) {
        rows.slots.push_back(k);
        rows.weights.push_back(normal(random));
      }
      rows.queries.push_back(row);
      rows.starts.push_back(size_of(rows.slots));
      shares.push_back(uniform(random));
      for (Index a = rows.starts[row]; a < rows.starts[row + 1]; ++a) {
        expected_moments[rows.slots[a]] += shares[row] * rows.weights[a] * targets(row, 0);
        for (Index b = rows.starts[row]; b < rows.starts[row + 1]; ++b)
          expected(rows.slots[a], rows.slots[b]) += shares[row] * rows.weights[a] * rows.weights[b];
      }
    }
    GramMatrix gram(channels, 1);
    gram.add_rows(rows, targets, shares);
    std::vector<Index> all(channels);
    std::iota(all.begin(), all.end(), 0);
    const auto [design, moments] = gram.rows_of(all);
    for (const Index i : all) ASSERT_NEAR(moments(i, 0), expected_moments[i], 1e-11);
    const Matrix found = dense(design, channels);
    for (Index k = 0; k < channels * channels; ++k)
      ASSERT_NEAR(found.flat()[k], expected.flat()[k], 1e-11);
  }
}

/// Asks to stop at each poll, and serves whichever ranks come next.
struct ImpatientCheckpoint : Checkpoint {
  Request request() override { return patient ? Request::none : Request::stop; }
  void save(const Arrays& arrays) override {
    held.clear();
    for (const auto& [name, own] : arrays) held[name] = Communicator(ranks).all_gather(own).items;
  }
  [[nodiscard]] Index length(const std::string& name) const override {
    return held.contains(name) ? size_of(held.at(name)) : 0;
  }
  [[nodiscard]] Buffer<double> read(const std::string& name, Share part) const override {
    if (part.count == 0) return {};
    const auto first = held.at(name).begin() + part.first;
    return {first, first + part.count};
  }

  MPI_Comm ranks = MPI_COMM_WORLD;
  bool patient = false;
  std::map<std::string, Buffer<double>> held;
};

TEST(NormalEquations, AndRowsResumeOnOtherRanks) {
  Random random(2);
  const Matrix points = uniform_points(random, 2500, 2);
  const Matrix values = tabulate(
      2500, 2, [&](Index i, Index) { return curved(points.row(i)) + normal(random) / 10; });
  const Matrix queries = mixtures(random, points, 100, 3);
  for (const auto& [channels, saved] : {std::pair{60, "1/summed"}, {700, "1/row_lengths"}}) {
    ModelOptions options = unscaled();
    options.channels = channels;
    options.degree = 2;
    ImpatientCheckpoint checkpoint;
    const auto run = [&](MPI_Comm handle) {
      const Communicator ranks(checkpoint.ranks = handle);
      return train(handle, {Matrix(own_rows(ranks, points)), Matrix(own_rows(ranks, values))},
                   options, Reporter::silent(), &checkpoint);
    };
    const auto placed = [&, name = saved] {
      return std::ranges::count_if(checkpoint.held[name], [](double x) { return x != 0; });
    };
    for (MPI_Comm handle : {MPI_COMM_WORLD, MPI_COMM_SELF, MPI_COMM_WORLD}) {
      const Index before = placed();
      EXPECT_THROW(run(handle), Error);
      EXPECT_GT(placed(), before);
    }
    checkpoint.patient = true;
    const Matrix found = Model(MPI_COMM_SELF, run(MPI_COMM_SELF)).predict(queries).values;
    const Matrix expected = Model(MPI_COMM_SELF, points, values, options).predict(queries).values;
    for (Index k = 0; k < size_of(found.flat()); ++k)
      ASSERT_NEAR(found.flat()[k], expected.flat()[k], 1e-9);
  }
}

TEST(NormalEquations, LeaveChannelsThatTheyCannotDetermineInRange) {
  Random random(3);
  const Communicator world(MPI_COMM_WORLD);
  // Few places, much repeated, and then a few lines.
  const Matrix places = uniform_points(random, 30, 2);
  for (const bool lines : {false, true}) {
    const Matrix points = tabulate(60'000, 2, [&](Index i, Index j) {
      return !lines ? places(i % 30, j) : j == 0 ? uniform(random) : places(i % 3, j);
    });
    const Matrix own(own_rows(world, points));
    Model model(MPI_COMM_WORLD,
                {own, evaluate(affine, own), {}, Matrix(own_rows(world, lattice_points(12, 2)))},
                unscaled());
    EXPECT_LT(largest_error(model.predict(points), affine, points), 1e-9);
    const Box range = Box::around(evaluate(affine, points));
    const double width = range.upper[0] - range.lower[0];
    const Box fitted = Box::around(model.predict(lattice_points(12, 2)).values);
    EXPECT_GT(fitted.lower[0], range.lower[0] - width);
    EXPECT_LT(fitted.upper[0], range.upper[0] + width);
  }
}

}  // namespace
}  // namespace barynet::testing
