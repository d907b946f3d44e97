/* Carries fields from scattered nodes to a line of probes, each spread over the ranks. */

#include <barynet/c/barynet.h>
#include <math.h>
#include <petscsys.h>
#include <stdio.h>

enum { NODES = 2000, PROBES = 50 };

static void check(int error) {
  if (error == BARYNET_OK) return;
  fprintf(stderr, "barynet: %s\n", barynet_error_message());
  MPI_Abort(MPI_COMM_WORLD, error);
}

static double field(const double* point, double time) {
  return sin(3 * point[0] + time) * cos(2 * point[1]);
}

int main(int count, char** words) {
  int rank, size;
  if (PetscInitialize(&count, &words, NULL, NULL) != 0) return 1; /* It starts MPI too. */
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  static double nodes[NODES][2], values[NODES], probes[PROBES][2], results[PROBES];
  for (int i = 0; i < NODES; ++i) {
    nodes[i][0] = fmod((rank * NODES + i) * 0.7548776662466927, 1);
    nodes[i][1] = fmod((rank * NODES + i) * 0.5698402909980532, 1);
    values[i] = field(nodes[i], 0);
  }
  for (int i = 0; i < PROBES; ++i) {
    probes[i][0] = 0.1 + 0.8 * i / PROBES;
    probes[i][1] = (rank + 0.5) / size;
  }
  const barynet_ranks ranks = barynet_ranks_of(MPI_COMM_WORLD);
  const barynet_input at_nodes = {nodes[0], NODES, 2}, at_probes = {probes[0], PROBES, 2};
  const barynet_input in = {values, NODES, 1};
  const barynet_output out = {results, PROBES, 1};
  double errors = 0;

  /* A model answers anywhere. */
  barynet_model* model;
  check(barynet_model_create(ranks, at_nodes, in, "degree = 3", &model));
  check(barynet_model_predict(model, at_probes, out, NULL));
  barynet_model_destroy(model);
  for (int i = 0; i < PROBES; ++i) errors += fabs(results[i] - field(probes[i], 0));

  /* An operator searches once, and serves every time step. */
  barynet_operator* weights;
  check(barynet_operator_create(ranks, at_nodes, at_probes, "degree = 3", &weights));
  for (int step = 1; step <= 3; ++step) {
    for (int i = 0; i < NODES; ++i) values[i] = field(nodes[i], step);
    check(barynet_operator_apply(weights, in, out));
    for (int i = 0; i < PROBES; ++i) errors += fabs(results[i] - field(probes[i], step));
  }
  barynet_operator_destroy(weights);

  const double mean_error = errors / (4 * PROBES);
  printf("rank %d: mean error %.1e\n", rank, mean_error);
  if (PetscFinalize() != 0) return 1;
  return mean_error < 1e-5 ? 0 : 1;
}
