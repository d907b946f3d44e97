#!/bin/bash
# Usage: jobs/test.sh [CTEST OPTION]...
# Installs what is missing, builds with assertions in build-test, and runs all tests.
set -euo pipefail
if [[ -n ${BARYNET_DATA_DIR:-} ]]; then
  BARYNET_DATA_DIR=$(realpath -e "$BARYNET_DATA_DIR")
fi
cd "$(dirname "$0")/.."
source jobs/setup.sh

install_missing "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
build build-test all "${WITH_PYTHON[@]}" -DBARYNET_ASSERTIONS=ON
ctest --test-dir build-test --output-on-failure --no-tests=error --parallel "$(nproc)" "$@"
