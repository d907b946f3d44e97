#!/bin/bash
#SBATCH --job-name=barynet-scaling
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=00:30:00
#
# Usage: jobs/scaling.slurm RESULT RANKS POINTS DIMENSION
# One run of jobs/scaling.sh, with or without Slurm: makes inputs, predicts, and removes the inputs.
set -euo pipefail

result=$1 ranks=$2 points=$3 dimension=$4
read -ra launcher <<<"${BARYNET_LAUNCHER:-mpirun}"
program=("${launcher[@]}" -n "$ranks" "${BARYNET:-barynet}")
inputs=$(mktemp -d "$result.inputs-XXXXXX")
trap 'rm -r -- "$inputs"' EXIT

export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
for seed in 1 2; do
  "${program[@]}" generate --function quadratic --dimension "$dimension" --count "$points" \
    --seed "$seed" --output "$inputs/$seed.h5"
done
"${program[@]}" predict --samples "$inputs/1.h5" --queries "$inputs/2.h5" --output "$result"
