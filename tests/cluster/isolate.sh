# shellcheck shell=bash
# Starts the sourcing script again in namespaces of its own. There it has only a loopback interface,
# and whatever it starts ends with it. Exit status 77 means that this machine cannot run the test.

skip() {
  echo "skipped: $1" >&2
  exit 77
}

# needs PACKAGE COMMAND...
needs() {
  command -v "${@:2}" >/dev/null || skip "install $1"
}

if [[ $$ != 1 ]]; then
  needs iproute2 ip
  isolated=(unshare --net --uts --pid --mount-proc --fork --kill-child)
  "${isolated[@]}" true || skip "making namespaces needs root"
  exec "${isolated[@]}" "$BASH" "$0" "$@"
fi
ip link set lo up

root=$(cd "$(dirname "$0")/../.." && pwd)
BARYNET=$(realpath -e "${BARYNET:-$root/build/bin/barynet}")
export BARYNET OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1
scratch=$(mktemp -d)
export TMPDIR=$scratch
cd "$scratch" || exit
finish() {
  local status=$?
  ((status == 0 || status == 77)) || tail -n 15 ./*.log >&2
  rm -rf "$scratch"
}
trap finish EXIT

# same DATASET FILE FILE
same() {
  /usr/bin/python3 - "$@" <<'PYTHON'
import sys, h5py, numpy
first, second = (h5py.File(name)[sys.argv[1]][:] for name in sys.argv[2:])
numpy.testing.assert_allclose(first, second, rtol=0, atol=1e-7 * abs(first).max())
PYTHON
}
