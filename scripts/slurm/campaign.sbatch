#!/bin/bash
# A campaign that stops before the time limit, and puts itself back in the queue. UNTESTED under a real Slurm.
#
#     sbatch campaign.sbatch config.toml /shared/path/store
#
# With --nodes above 1 it starts a Ray cluster, whose token comes from `ray get-auth-token --generate`.
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --time=08:00:00
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

join=()
if ((SLURM_JOB_NUM_NODES > 1)); then
  export RAY_AUTH_MODE=token
  port=$((20000 + SLURM_JOB_ID % 10000))
  address=$(hostname):$port
  node=(--num-cpus="$SLURM_CPUS_PER_TASK" --disable-usage-stats --block)
  ray start --head --port="$port" --include-dashboard=false "${node[@]}" &
  for _ in {1..120}; do (: <"/dev/tcp/$(hostname)/$port") 2>/dev/null && break || sleep 1; done
  srun --nodes=$((SLURM_JOB_NUM_NODES - 1)) --ntasks=$((SLURM_JOB_NUM_NODES - 1)) --exclude="$SLURMD_NODENAME" \
    --cpus-per-task="$SLURM_CPUS_PER_TASK" ray start --address="$address" "${node[@]}" &
  join=(--address "$address")
fi

simjury run "$1" --store "$2" "${join[@]}" &
run=$!
trap 'kill -USR1 "$run"; wait "$run"; code=$?' USR1 TERM
wait "$run"
waited=$?
code=${code:-$waited}
((code == 75)) && scontrol requeue "$SLURM_JOB_ID"
exit "$code" # Slurm ends Ray's processes with the job
