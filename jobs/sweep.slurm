#!/bin/bash
#SBATCH --job-name=barynet-sweep
#SBATCH --array=1-4
#SBATCH --ntasks=8
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=00:30:00
#SBATCH --output=%x-%A-%a.log
#
# Usage: sbatch [--array=1-N] [SLURM OPTION]... jobs/sweep.slurm FOLDER [SWEEP OPTION]...
#   sbatch --array=1-3 jobs/sweep.slurm pieces --function franke --count 1e4,1e6,1e8
#   barynet sweep --merge pieces --output sweep.h5
#
# Each task writes its share of the cases to FOLDER. Submit it again and finished cases are skipped.
# To resubmit only some tasks, give their numbers as before, and set BARYNET_PIECES to the whole
# array's size.
# BARYNET and BARYNET_LAUNCHER are as in predict.slurm.
set -euo pipefail

folder=${1:?give a folder for the pieces, then the options of the sweep}
shift
task=${SLURM_ARRAY_TASK_ID:?submit this with sbatch, as an array}
lowest=${SLURM_ARRAY_TASK_MIN:-1}
mkdir -p -- "$folder"

# An array may count from 0 or from 1. A part of one does not show which, so the folder remembers.
from_zero=$folder/.array-from-0
if ((lowest == 0)); then
  touch -- "$from_zero"
elif [[ -z ${BARYNET_PIECES:-} && $lowest == 1 ]]; then
  rm -f -- "$from_zero"
fi
first=1
[[ -e $from_zero ]] && first=0
piece=$((task - first + 1))
pieces=${BARYNET_PIECES:-$((SLURM_ARRAY_TASK_MAX - first + 1))}
if [[ -z ${BARYNET_PIECES:-} && ($lowest != "$first" || ${SLURM_ARRAY_TASK_COUNT:-$pieces} != "$pieces") ]]; then
  echo "error: this is a part of an array: set BARYNET_PIECES to the whole array's size" >&2
  exit 2
fi

program=barynet
[[ -x build/bin/barynet ]] && program=build/bin/barynet
read -ra launcher <<<"${BARYNET_LAUNCHER:-mpirun}"

export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
exec "${launcher[@]}" "${BARYNET:-$program}" sweep "$@" \
  --piece "$piece/$pieces" --output "$folder/piece-$piece.h5"
