#!/bin/bash
#SBATCH --job-name=barynet-train
#SBATCH --ntasks=32
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=%x-%j.log
#
# Usage: sbatch [SLURM OPTION]... jobs/train.slurm [TRAIN OPTION]...
#   sbatch jobs/train.slurm --samples survey.h5 --channels 1e6 --output model.h5
#
# Five minutes before its time is up, the job saves a checkpoint and puts itself back in the queue.
# The checkpoint is barynet-JOB.checkpoint.h5, unless the command line gives --checkpoint.
# BARYNET and BARYNET_LAUNCHER are as in predict.slurm.
set -euo pipefail

program=barynet
[[ -x build/bin/barynet ]] && program=build/bin/barynet
read -ra launcher <<<"${BARYNET_LAUNCHER:-mpirun}"
[[ " $*" == *" --checkpoint"[\ =]* ]] || set -- "$@" --checkpoint "barynet-$SLURM_JOB_ID.checkpoint.h5"

export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
# In the background, since bash runs no trap while it waits for a command in the foreground.
"${launcher[@]}" "${BARYNET:-$program}" train "$@" &
job=$!
trap 'signalled=true; kill -USR1 "$job" || true' USR1

# A signal ends the wait early.
signalled=true
while $signalled; do
  signalled=false
  status=0
  wait "$job" || status=$?
done

if ((status == 75)); then
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
