#!/bin/bash
# Installs what is missing, builds, and runs an example on all cores.
set -euo pipefail
cd "$(dirname "$0")/.."
source jobs/setup.sh

install_missing "${BUILD_PACKAGES[@]}"
build -DBARYNET_TESTS=OFF

if ((EUID == 0)); then
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi
# nproc counts hardware threads, which can be more than the cores that Open MPI counts.
barynet=(mpirun -n "$(nproc)" --oversubscribe --bind-to none build/bin/barynet)
example=build/example
mkdir -p $example

echo "Predicting a known surface at 1,000,000 points from 100,000 samples" >&2
surface=(--function 'sin(6*x1)*cos(4*x2)' --dimension 2 --layout random)
"${barynet[@]}" generate "${surface[@]}" --count 100000 --seed 1 --output $example/samples.h5
"${barynet[@]}" generate "${surface[@]}" --count 1000000 --seed 2 --output $example/queries.h5
# The queries hold the true values too, so the run reports its error.
"${barynet[@]}" predict --samples $example/samples.h5 --queries $example/queries.h5 \
  --output $example/result.h5
