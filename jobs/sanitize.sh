#!/bin/bash
# Usage: jobs/sanitize.sh [CASES]
# Runs the search's property tests on a million queries, or CASES, and fuzzes the table and deck
# parsers, under the address and undefined-behaviour sanitizers and with assertions on.
set -euo pipefail
cd "$(dirname "$0")/.."
source jobs/setup.sh

install_missing "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
build build-sanitize "test_geometry test_io test_cli" -DBARYNET_SANITIZE=ON \
  -DCMAKE_CXX_FLAGS_RELEASE=-O1
BARYNET_CASES=${1:-1000000} build-sanitize/bin/test_geometry
export BARYNET_FUZZ_SCALE=20
build-sanitize/bin/test_cli
# Open MPI never frees some of its memory.
ASAN_OPTIONS=detect_leaks=0 build-sanitize/bin/test_io
