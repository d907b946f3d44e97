#!/bin/bash
# Usage: jobs/scaling.sh [OPTION]... [-- SBATCH OPTION...]
# Times predict on several rank counts, then writes a table and a plot.
#   --ranks 1,2,4    the rank counts (powers of two up to this machine's cores)
#   --points P       samples, and as many queries, for the fewest ranks (2000000)
#   --dimension D    the number of inputs (3)
#   --study NAME     strong: P stays; weak: P grows with the ranks; or both (both)
#   --folder NAME    a new or empty folder for the results (scaling)
#   --slurm          one submission for each run, and a last one for the table and the plot
# BARYNET and BARYNET_LAUNCHER are as in predict.slurm.
set -euo pipefail

jobs=$(cd "$(dirname "$0")" && pwd)
refuse() {
  echo "error: $1" >&2
  exit 2
}

ranks=1 points=2000000 dimension=3 study=both folder=scaling slurm=false
for ((n = 2; n <= $(nproc); n *= 2)); do ranks+=,$n; done
options=$(getopt -o h -l ranks:,points:,dimension:,study:,folder:,slurm,help -- "$@") || exit 2
eval "set -- $options"
while [[ $1 != -- ]]; do
  case $1 in
    -h | --help) exec sed -n '2,10s/^# //p' "$0" ;;
    --slurm) slurm=true ;;
    *) declare "${1#--}=$2" && shift ;;
  esac
  shift
done
shift

[[ $ranks =~ ^[1-9][0-9]*(,[1-9][0-9]*)*$ ]] || refuse "--ranks needs counts such as 1,2,4"
[[ $points =~ ^[1-9][0-9]*([eE][0-9]+)?$ ]] || refuse "--points needs a count such as 4e6"
[[ $dimension =~ ^[1-9][0-9]*$ ]] || refuse "--dimension needs a count"
[[ $study =~ ^(strong|weak|both)$ ]] || refuse "--study is strong, weak or both"
$slurm || (($# == 0)) || refuse "$1 is for sbatch: add --slurm"
points=$(printf %.0f "$points")
mapfile -t counts < <(tr , '\n' <<<"$ranks" | sort -nu)
studies=("$study")
[[ $study == both ]] && studies=(strong weak)

[[ -z ${BARYNET:-} && -x $jobs/../build/bin/barynet ]] && export BARYNET=$jobs/../build/bin/barynet
mkdir -p -- "$folder"
[[ -z $(ls -A -- "$folder") ]] || refuse "$folder is not empty: choose another --folder"
folder=$(realpath -- "$folder")

after=afterany
for study in "${studies[@]}"; do
  for n in "${counts[@]}"; do
    size=$points
    [[ $study == weak ]] && size=$((points * n / counts[0]))
    run=("$jobs/scaling.slurm" "$folder/$study-$n.h5" "$n" "$size" "$dimension")
    if $slurm; then
      id=$(sbatch --parsable --output="$folder/$study-$n.log" "$@" --ntasks="$n" "${run[@]}")
      after+=:${id%%;*}
    elif ! "${run[@]}" >"$folder/$study-$n.log" 2>&1; then
      cat "$folder/$study-$n.log" >&2
      exit 1
    fi
    echo "$study, $n ranks, $size points${id:+: job $id}" >&2
  done
done

$slurm || exec "$jobs/scaling.py" "$folder"
sbatch --job-name=barynet-scaling --time=10 --output="$folder/report.log" "$@" --ntasks=1 \
  --dependency="$after" "$jobs/scaling.py" "$folder"
