#!/bin/bash
# Runs four ranks on two "nodes", network namespaces joined by a veth pair, over TCP. Optional: it
# needs root.
set -euo pipefail
# shellcheck source=isolate.sh
source "$(dirname "$0")/isolate.sh"

hostname near
unshare --net --uts sh -c 'hostname far && touch ready && exec sleep infinity' &
far=(nsenter --target $! --net --uts)
until [[ -e ready ]]; do sleep 0.05; done
ip link add near0 type veth peer name far0 netns $! || skip "this kernel has no veth pairs"
ip address add 192.0.2.1/24 dev near0
ip link set near0 up
"${far[@]}" ip -batch - <<<$'link set lo up\naddress add 192.0.2.2/24 dev far0\nlink set far0 up'

# Stands in for ssh.
printf '#!/bin/sh\nshift\nexec %s sh -c "$*"\n' "${far[*]}" >enter
chmod +x enter
across=(timeout 90 mpirun --host "192.0.2.1:2,192.0.2.2:2" --mca plm_rsh_agent "$scratch/enter"
  --mca btl "self,tcp" --mca btl_tcp_if_include 192.0.2.0/24 --mca rtc ^hwloc "$BARYNET")

# compare GENERATE OPTIONS...
compare() {
  "${across[@]}" generate --function quadratic "$@" --output samples.csv
  "$BARYNET" generate --function quadratic "${@:1:2}" --count 5000 --seed 1 --output queries.h5
  local predict=(predict --samples samples.csv --queries queries.h5)
  "${across[@]}" "${predict[@]}" --output four.h5
  "$BARYNET" "${predict[@]}" --output one.h5
  same values one.h5 four.h5
} 2>>run.log
compare --dimension 2 --count 50000 --layout clustered
compare --dimension 3 --count 100000

bytes=$(awk '$1 == "near0:" { print $2 }' /proc/net/dev)
((bytes > 1000000))
echo "passed: four ranks over TCP agree with one; $bytes bytes came over the link"
