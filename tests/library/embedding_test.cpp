#include <gmock/gmock.h>
#include <petscsys.h>

#include <optional>

#include "support/model_runs.hpp"

namespace barynet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Samples of an affine target, different on each rank, and queries well inside their hull.
struct Field {
  explicit Field(MPI_Comm communicator) : random(Communicator(communicator).rank()) {}

  Random random;
  Matrix points = uniform_points(random, 500, 2);
  Matrix values = evaluate(affine, points);
  Matrix queries = uniform_points(random, 40, 2, 0.2, 0.8);
};

const std::vector<double> corners{0, 0, 1, 0, 0, 1};
const std::vector<double> heights{1, 2, 3};

Model triangle(MPI_Comm communicator) { return {communicator, {corners, 2}, {heights, 1}}; }

void expect_refusal(MPI_Comm communicator, const std::string& cause) {
  EXPECT_THAT([&] { triangle(communicator); }, ThrowsMessage<Error>(HasSubstr(cause)));
}

// The tests run in this order: the first starts MPI and PETSc, and the last stops them.
TEST(Embedding, StartsNeitherMpiNorPetsc) {
  expect_refusal(MPI_COMM_WORLD, "MPI_Init");
  ASSERT_EQ(MPI_Init(nullptr, nullptr), MPI_SUCCESS);
  expect_refusal(MPI_COMM_WORLD, "PetscInitialize");
  EXPECT_EQ(PetscInitializeCalled, PETSC_FALSE);
  ASSERT_EQ(PetscInitializeNoArguments(), 0);
}

TEST(Embedding, GroupsOfRanksWorkApart) {
  const int rank = Communicator(MPI_COMM_WORLD).rank();
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &group);
  const Field field(group);
  // The groups make different calls, so any use of the world's communicator would hang.
  for (int round = 0; round <= 2 * (rank % 2 == 0); ++round) {
    ModelOptions options;
    options.degree = round == 1 ? 2 : 1;
    options.channels = round == 2 ? 50 : 0;
    Model model(group, field.points, field.values, options);
    EXPECT_LT(largest_error(model.predict(field.queries), affine, field.queries), 1e-6);
  }
  MPI_Comm_free(&group);
  expect_refusal(MPI_COMM_NULL, "MPI_COMM_NULL");
}

TEST(Embedding, OnlyOptionsWithThePrefixReachTheSolvers) {
  const Field field(MPI_COMM_WORLD);
  const auto values = [&](Index channels) {
    ModelOptions options;
    options.channels = channels;
    const Matrix found =
        Model(MPI_COMM_WORLD, field.points, field.values, options).predict(field.queries).values;
    return std::vector(found.flat().begin(), found.flat().end());
  };
  for (const Index channels : {0, 50}) {
    const std::vector<double> plain = values(channels);
    PetscOptionsInsertString(nullptr, "-tao_type owlqn -tao_max_it 0 -tao_gatol 1e9");
    EXPECT_THAT(values(channels), ::testing::Pointwise(::testing::DoubleNear(1e-12), plain));
    PetscOptionsInsertString(nullptr, "-barynet_tao_type pounders");
    EXPECT_THAT([&] { values(channels); }, ThrowsMessage<Error>(HasSubstr("pounders")));
    PetscOptionsInsertString(nullptr, "-barynet_unprefixed");
    EXPECT_THAT([&] { values(channels); }, ThrowsMessage<Error>(HasSubstr("owlqn")));
    PetscOptionsClear(nullptr);
  }
}

TEST(Embedding, PrintsNothingAndLeavesTheCallersMessagesAlone) {
  Field field(MPI_COMM_WORLD);
  field.points(0, 0) = missing;  // The program would report this.
  char letter = 0;
  MPI_Request awaited = MPI_REQUEST_NULL;
  MPI_Irecv(&letter, 1, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &awaited);
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  Model model(MPI_COMM_WORLD, field.points, field.values);
  const Prediction result = model.predict(field.queries, {.gradients = true, .interval = true});
  EXPECT_EQ(::testing::internal::GetCapturedStderr() + ::testing::internal::GetCapturedStdout(),
            "");
  EXPECT_LT(largest_error(result, affine, field.queries), 1e-12);
  MPI_Send("x", 1, MPI_CHAR, Communicator(MPI_COMM_WORLD).rank(), 0, MPI_COMM_WORLD);
  MPI_Wait(&awaited, MPI_STATUS_IGNORE);
  EXPECT_EQ(letter, 'x');
}

TEST(Embedding, OneRanksMistakeIsThrownOnAllAndTheModelSurvives) {
  const bool errs = Communicator(MPI_COMM_WORLD).rank() == 0;
  const Field field(MPI_COMM_WORLD);
  const MatrixView values = field.values.view().slice(0, errs ? 499 : 500);
  EXPECT_THAT([&] { Model(MPI_COMM_WORLD, field.points, values); },
              ThrowsMessage<Error>(HasSubstr("499 rows")));
  Model model(MPI_COMM_WORLD, field.points, field.values);
  EXPECT_THAT(
      [&] {
        return model.predict({field.queries.flat(), errs ? 4 : 2});
      },
      ThrowsMessage<Error>(HasSubstr("2 coordinates")));
  EXPECT_LT(largest_error(model.predict(field.queries), affine, field.queries), 1e-12);
}

TEST(Embedding, OneQueryAtATimeGivesTheBatchsValues) {
  Field field(MPI_COMM_WORLD);
  Model model(MPI_COMM_WORLD, field.points, evaluate(curved, field.points));
  const Matrix queries = uniform_points(field.random, 40, 2, -0.2, 1.2);
  const Prediction batch = model.predict(queries);
  for (Index i = 0; i < queries.rows(); ++i) {
    const Prediction one = model.predict(queries.view().slice(i, 1));
    EXPECT_NEAR(one.values(0, 0), batch.values(i, 0), 1e-12);
    EXPECT_EQ(one.status[0], batch.status[i]);
  }
}

TEST(Embedding, AQueryThatIsNotFiniteGetsNoValue) {
  const std::vector<double> queries{infinity, 0, missing, 0, 0.5, 0.5};
  const Prediction result = triangle(MPI_COMM_WORLD).predict({queries, 2});
  EXPECT_THAT(result.status, ::testing::ElementsAre(Status::missing_coordinate,
                                                    Status::missing_coordinate, Status::inside));
  EXPECT_TRUE(std::isnan(result.values(0, 0)));
  EXPECT_NEAR(result.values(2, 0), 2.5, 1e-14);
}

TEST(Embedding, AModelMayOutliveMpi) {
  std::optional<Model> model = triangle(MPI_COMM_WORLD);
  ASSERT_EQ(PetscFinalize(), 0);
  ASSERT_EQ(MPI_Finalize(), MPI_SUCCESS);
  model.reset();
  expect_refusal(MPI_COMM_WORLD, "MPI_Finalize");
}

}  // namespace
}  // namespace barynet::testing

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
