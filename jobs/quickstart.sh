#!/bin/bash
# Installs what is missing, builds, and runs an example on all cores.
set -euo pipefail
cd "$(dirname "$0")/.."
source jobs/setup.sh

install_missing "${BUILD_PACKAGES[@]}"
build build all "${WITH_PYTHON[@]}" -DBARYNET_TESTS=OFF -DBARYNET_ASSERTIONS=OFF \
  -DBARYNET_SANITIZE=OFF

if ((EUID == 0)); then
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi
# nproc counts hardware threads, which can be more than the cores that Open MPI counts.
barynet=(mpirun -n "$(nproc)" --oversubscribe --bind-to none build/bin/barynet)
example=build/example
mkdir -p $example

cat >&2 <<TEXT

Predicting sin(6 x1) cos(4 x2) from 100,000 random samples of the unit square, at 1,000,000 points
at least 0.01 from its edges. Nearer to them the simplices are thin, and errors are far larger.
TEXT
surface=(--function 'sin(6*x1)*cos(4*x2)' --dimension 2 --layout random)
"${barynet[@]}" generate "${surface[@]}" --count 100000 --seed 1 --output $example/samples.h5
"${barynet[@]}" generate "${surface[@]}" --count 1000000 --seed 2 --bounds 0.01:0.99 \
  --output $example/queries.h5
# The queries hold the true values too, so each run reports its error.
for degree in 1 3; do
  printf '\nAt degree %s:\n' $degree >&2
  "${barynet[@]}" predict --samples $example/samples.h5 --queries $example/queries.h5 \
    --degree $degree --output $example/result.h5
done

printf '\nFor the Python package: export PYTHONPATH=%s/build/python\n' "$PWD" >&2
