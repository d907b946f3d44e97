#!/bin/bash
# Runs the job scripts, the array sweep, a requeue and a scaling study under a one-node Slurm that
# it starts itself. Optional: it needs root and Debian's slurm-wlm.
set -euo pipefail
# shellcheck source=isolate.sh
source "$(dirname "$0")/isolate.sh"
for tool in slurmctld slurmd sbatch; do needs slurm-wlm $tool; done

hostname localhost
ip address add 127.0.0.2/8 dev lo # Slurm resolves no name while 127.0.0.1 is the only address.
mkdir state spool
export SLURM_CONF=$scratch/slurm.conf OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
# No other process can reach this network, so the daemons need no authentication.
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthType=auth/none
CredType=cred/none
AuthInfo=cred_expire=5
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=all Nodes=localhost Default=YES State=UP
CONF
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &

await() {
  local deadline=$((SECONDS + 90))
  until "$@" 2>/dev/null; do
    ((SECONDS < deadline)) || { echo "timed out: $*" >&2 && exit 1; }
    sleep 0.05
  done
}
node_is_idle() { [[ $(sinfo --noheader --format=%T) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
await node_is_idle

"$BARYNET" generate --function franke --count 1e6 --output samples.h5 2>direct.log
predict=(--samples samples.h5 --grid 200x200)
sweep=(--function franke --count "100,400,1600")
train=(--samples samples.h5 --channels 2000)

sbatch --quiet --ntasks=2 "$root/jobs/predict.slurm" "${predict[@]}" --output map.h5
BARYNET_LAUNCHER="srun --mpi=pmix" \
  sbatch --quiet --ntasks=2 "$root/jobs/predict.slurm" "${predict[@]}" --output srun-map.h5
sbatch --quiet --ntasks=2 --array=1-3 "$root/jobs/sweep.slurm" pieces "${sweep[@]}"
"$BARYNET" predict "${predict[@]}" --output direct-map.h5 2>>direct.log
"$BARYNET" sweep "${sweep[@]}" --output direct-sweep.h5 >>direct.log 2>&1
await queue_is_empty
same values map.h5 direct-map.h5
same values srun-map.h5 direct-map.h5
echo "passed: predict, under mpirun and srun"
"$BARYNET" sweep --merge pieces --output sweep.h5 >>direct.log 2>&1
same table/l2 sweep.h5 direct-sweep.h5
echo "passed: array sweep"

# Open MPI 4 would abort by itself. Without these variables it starts each copy alone, as others do.
status=0
srun --mpi=none --ntasks=2 env -u SLURM_NODELIST -u SLURM_JOBID -u SLURM_STEP_ID \
  "$BARYNET" predict "${predict[@]}" --output copies.h5 2>copies.log || status=$?
[[ $status == 2 && ! -e copies.h5 ]]
grep -q -- --mpi copies.log
echo "passed: unconnected copies"

# The signal that Slurm sends before the time limit.
job=$(sbatch --parsable --ntasks=2 "$root/jobs/train.slurm" "${train[@]}" --output model.h5)
await grep -q '^samples:' "barynet-train-$job.log"
scancel --batch --signal=USR1 "$job"
await queue_is_empty
grep -q '^resuming from' "barynet-train-$job.log"
[[ $(scontrol show job "$job") == *JobState=COMPLETED*Restarts=1* ]]
[[ ! -e barynet-$job.checkpoint.h5 ]]
"$BARYNET" predict --model model.h5 --grid 50x50 --output resumed.h5 2>>direct.log
"$BARYNET" predict "${train[@]}" --grid 50x50 --output unbroken.h5 2>>direct.log
same values resumed.h5 unbroken.h5
echo "passed: requeue"

"$root/jobs/scaling.sh" --slurm --ranks 1,2 --points 2e4 >>direct.log 2>&1
await queue_is_empty
[[ $(wc -l <scaling/scaling.csv) == 5 && -s scaling/scaling.png ]]
echo "passed: scaling study"
