#!/bin/bash
# Usage: jobs/sanitize.sh [CASES]
# Runs the search's property tests on a million queries, or CASES, and fuzzes the table and deck
# parsers, under the address and undefined-behaviour sanitizers and with assertions on.
set -euo pipefail
cd "$(dirname "$0")/.."
source jobs/setup.sh

install_missing "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
cmake -S . -B build-sanitize -DBARYNET_SANITIZE=ON -DCMAKE_BUILD_TYPE=Checked -DCMAKE_CXX_FLAGS=-O1
cmake --build build-sanitize --target test_geometry test_io test_cli --parallel "$(nproc)"
BARYNET_CASES=${1:-1000000} build-sanitize/bin/test_geometry
export BARYNET_FUZZ_SCALE=20
build-sanitize/bin/test_cli
# Open MPI never frees some of its memory.
ASAN_OPTIONS=detect_leaks=0 build-sanitize/bin/test_io
