#!/bin/bash
# Builds the library without MPI and PETSc, and runs the tests that use threads under
# ThreadSanitizer, with assertions on.
set -euo pipefail
cd "$(dirname "$0")/.."
source jobs/setup.sh

install_missing "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${SERIAL_PACKAGES[@]}"
build build-races "test_core test_geometry test_threads test_serial" -DBARYNET_MPI=OFF \
  -DBARYNET_UNITY=all -DBARYNET_SANITIZE=thread \
  -DCMAKE_CXX_FLAGS_RELEASE="-O1 -Wno-subobject-linkage"
export TSAN_OPTIONS=halt_on_error=1
printf '%s\n' test_serial 'test_geometry --gtest_filter=Threaded*' test_threads test_core |
  sed 's|^|build-races/bin/|' | xargs -L 1 -P "$(nproc)" env
