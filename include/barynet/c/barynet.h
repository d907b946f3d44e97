/* barynet for C99 and later. See docs/c-and-fortran.md. */
#ifndef BARYNET_C_BARYNET_H
#define BARYNET_C_BARYNET_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C */

#include <stdint.h>

/* Linking barynet::barynet defines this, in a build that has MPI. */
#ifdef BARYNET_WITH_MPI
#include <mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What a call returns. A collective call returns the same code on every rank, but for the last. */
enum {
  BARYNET_OK = 0,
  BARYNET_FAILURE = 1,
  BARYNET_BAD_INPUT = 2,
  BARYNET_NOT_CONVERGED = 3,
  /* Such as a null handle or a lack of memory. Other ranks may be waiting, so call MPI_Abort. */
  BARYNET_LOCAL_FAILURE = 4
};

/* The cause of the calling thread's latest error. It lasts until that thread's next error. */
const char* barynet_error_message(void);

/* The calling thread's later calls may use this many threads. The default is one. */
int barynet_set_threads(int threads);

/* The processes that share a model. All zeros is this process alone, which needs no MPI. */
typedef struct {
  int has_communicator;
  int communicator; /* As Fortran holds it */
} barynet_ranks;

#ifdef BARYNET_WITH_MPI
barynet_ranks barynet_ranks_of(MPI_Comm communicator);
#endif

/* The caller's own numbers, one row after another. barynet keeps no pointer to them. */
typedef struct {
  const double* data;
  int64_t rows, columns;
} barynet_input;

typedef struct {
  double* data;
  int64_t rows, columns;
} barynet_output;

/* More results, for m queries, d inputs and c targets. Leave zeros in those that are not wanted. */
typedef struct {
  barynet_output bound;     /* m x 1 */
  barynet_output gradients; /* m x (c d), wanted on all ranks or on none */
  barynet_output interval;  /* m x c, likewise */
  int* status;              /* 0 inside the hull, 1 outside, 2 for a NaN coordinate, 3 in a hole */
  int64_t status_rows;
} barynet_extras;

/* The calls below are collective, and each rank passes its own rows, which may be none. `options`
   is null, or text such as "degree = 3; outside = nan". A handle is null after a failed call that
   should have made it. Destroy each handle before MPI_Finalize. */

typedef struct barynet_model barynet_model;

int barynet_model_create(barynet_ranks ranks, barynet_input points, barynet_input values,
                         const char* options, barynet_model** model);
/* The files are those of `barynet train`. Without `overwrite`, only a model is replaced. */
int barynet_model_load(barynet_ranks ranks, const char* path, barynet_model** model);
int barynet_model_save(const barynet_model* model, const char* path, int overwrite);
/* `extras` may be null. On one rank, several threads may call this at once. */
int barynet_model_predict(const barynet_model* model, barynet_input queries, barynet_output values,
                          const barynet_extras* extras);
/* New values at the same points, for any number of targets. */
int barynet_model_set_values(barynet_model* model, barynet_input values);
void barynet_model_destroy(barynet_model* model);

/* These two are not collective. They give 0 for a null handle. */
int64_t barynet_model_inputs(const barynet_model* model);
int64_t barynet_model_targets(const barynet_model* model);

/* The stored weights that take values at fixed points to values at fixed queries. */
typedef struct barynet_operator barynet_operator;

int barynet_operator_create(barynet_ranks ranks, barynet_input points, barynet_input queries,
                            const char* options, barynet_operator** weights);
/* From a row for each point to a row for each query. */
int barynet_operator_apply(const barynet_operator* weights, barynet_input values,
                           barynet_output results);
/* From a row for each query to a row for each point. It keeps the total of the loads. */
int barynet_operator_apply_transpose(const barynet_operator* weights, barynet_input loads,
                                     barynet_output results);
void barynet_operator_destroy(barynet_operator* weights);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
