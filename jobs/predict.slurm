#!/bin/bash
#SBATCH --job-name=barynet-predict
#SBATCH --ntasks=32
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=00:30:00
#SBATCH --output=%x-%j.log
#
# Usage: sbatch [SLURM OPTION]... jobs/predict.slurm [PREDICT OPTION]...
#   sbatch --ntasks=128 jobs/predict.slurm --samples wells.h5 --grid 4000x3000 --output map.h5
#
# BARYNET names the program; the default is build/bin/barynet in the folder that you submit from,
# or else the one on PATH. BARYNET_LAUNCHER replaces mpirun, for example by "srun --mpi=pmix".
set -euo pipefail

program=barynet
[[ -x build/bin/barynet ]] && program=build/bin/barynet
# Open MPI's mpirun takes the allocation from Slurm whichever PMI library the site has. A plain
# srun without a matching one would start unconnected copies of the whole job.
read -ra launcher <<<"${BARYNET_LAUNCHER:-mpirun}"

export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
exec "${launcher[@]}" "${BARYNET:-$program}" predict "$@"
