#include <gtest/gtest.h>
#include <petscsys.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (PetscInitializeNoArguments() != 0) return 1;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  const int failed = RUN_ALL_TESTS();
  if (PetscFinalize() != 0) return 1;
  MPI_Finalize();
  return failed;
}
