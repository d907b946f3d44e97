# shellcheck shell=bash disable=SC2034
# Package lists and build steps for the scripts that source this file from the project's root.

BUILD_PACKAGES=(
  g++ cmake ninja-build pkgconf
  libopenmpi-dev openmpi-bin libpetsc-real-dev libhdf5-openmpi-dev libopenblas-dev
  libboost-program-options-dev libeigen3-dev libhwy-dev libfmt-dev libmuparser-dev
  libfast-float-dev libnetcdf-mpi-dev libutf8proc-dev zlib1g-dev libgeotiff-dev libproj-dev
  python3-dev python3-numpy pybind11-dev
)
TEST_PACKAGES=(
  libgtest-dev libgmock-dev gfortran
  python3-scipy python3-h5py python3-pandas python3-sklearn python3-matplotlib python3-netcdf4
  python3-pytest python3-mpi4py python3-xarray python3-tifffile
)
SERIAL_PACKAGES=(libhdf5-dev libnetcdf-dev)
LINT_PACKAGES=(git clang-format clang-tidy-16 flake8 mypy shellcheck libcgal-dev)

# Debian's packages are for the system's Python, which may not be the first on the path.
WITH_PYTHON=(-DBARYNET_PYTHON=ON)
[[ ! -x /usr/bin/python3 ]] || WITH_PYTHON+=(-DPython_EXECUTABLE=/usr/bin/python3)

install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not a Debian system: assuming that it has the equivalents of $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable third-party source fails the update, but need not stop the installation.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# build FOLDER TARGETS [CMAKE OPTION]... configures an optimised build, and builds those targets.
build() {
  local folder=$1 generator=() targets=()
  [[ -f $folder/CMakeCache.txt ]] || generator=(-G Ninja)
  read -ra targets <<<"$2"
  cmake -S . -B "$folder" "${generator[@]}" -DCMAKE_BUILD_TYPE=Release "${@:3}"
  cmake --build "$folder" --target "${targets[@]}" \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}
