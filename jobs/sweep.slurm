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
# To resubmit only some tasks, set BARYNET_PIECES to the whole array's N.
# BARYNET and BARYNET_LAUNCHER are as in predict.slurm.
set -euo pipefail

folder=${1:?give a folder for the pieces, then the options of the sweep}
shift
piece=${SLURM_ARRAY_TASK_ID:?submit this with sbatch, as an array from 1}
pieces=${BARYNET_PIECES:-$SLURM_ARRAY_TASK_MAX}
# An array from 0 works too.
if [[ -z ${BARYNET_PIECES:-} && ${SLURM_ARRAY_TASK_MIN:-1} == 0 ]]; then
  piece=$((piece + 1)) pieces=$((pieces + 1))
fi

program=barynet
[[ -x build/bin/barynet ]] && program=build/bin/barynet
read -ra launcher <<<"${BARYNET_LAUNCHER:-mpirun}"

mkdir -p -- "$folder"
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
exec "${launcher[@]}" "${BARYNET:-$program}" sweep "$@" \
  --piece "$piece/$pieces" --output "$folder/piece-$piece.h5"
