#!/bin/bash
# Usage: check_installed.sh PREFIX PAGE
# Checks that the installed library is small, and that PAGE describes each of its headers.
set -euo pipefail
prefix=$1 page=$2

fail() {
  echo "$*" >&2
  exit 1
}

mapfile -t headers < <(find "$prefix/include/barynet" -type f -printf '%P\n')
((${#headers[@]} > 0 && ${#headers[@]} <= 20)) || fail "${#headers[@]} headers are installed"
for header in "${headers[@]}"; do
  grep -qF "\`$header\`" "$page" || fail "$page does not describe $header"
done

symbols=$(nm --dynamic --defined-only --demangle "$(find "$prefix" -name libbarynet.so)")
grep -q ' barynet::Model::predict' <<<"$symbols" || fail "Model::predict is hidden"
! grep -E '^[0-9a-f]+ . (barynet::(KdTree|DistributedSamples|Hdf5File|Surface)|Eigen|hwy|fmt|std)::' \
  <<<"$symbols" || fail "those internal symbols are not hidden"

loaded=$(ldd "$(find "$prefix" -name libbarynet_sigma_pi.so)")
! grep -E 'libmpi|libpetsc|libhdf5' <<<"$loaded" || fail "barynet::sigma_pi loads those"
