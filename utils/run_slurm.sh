#!/usr/bin/env bash
# Runs a command, or an array of them, through Slurm, and waits. jobs.sh gives the arguments.
# --gpu N and --num-threads N are Kaldi's. Any other --OPTION VALUE, such as --mem 4G, goes to sbatch.
set -euo pipefail
# shellcheck source=utils/jobs.sh
. "$(dirname "$0")/jobs.sh"

if ! command -v sbatch >/dev/null; then
  echo "$0: error: Slurm's sbatch is not on the PATH; to run jobs here, choose run_local.sh in cmd.sh" >&2
  exit 2
fi

requests=(--nodes=1)
for resource in ${resources[@]+"${resources[@]}"}; do
  case $resource in
    --gpu=0) ;;
    --gpu=*) requests+=("--gres=gpu:${resource#*=}") ;;
    --num-threads=*) requests+=("--cpus-per-task=${resource#*=}") ;;
    *) requests+=("$resource") ;;
  esac
done

# Jobs are named for their log, so that a rerun finds those that outlived a killed runner.
log_folder=$(cd "$log_folder" && pwd -P)
title=${log_name//[^A-Za-z0-9]/-}-$(printf %s "$log_folder" | cksum | tr ' ' -)
ours=("--name=$title" "--user=$(id -u)")

# Not `sbatch --wait`, which gives 0 for a job that was cancelled before it began.
wait_for_jobs() {
  local listed began=$SECONDS pause
  # If the controller does not answer for a while, the jobs still run.
  until listed=$(squeue --all --noheader --format=%i "${ours[@]}") && [ -z "$listed" ]; do
    pause=$((1 + (SECONDS - began) / 30))
    sleep $((pause < 30 ? pause : 30)) &
    wait $!
  done
}

batch_script() {
  echo '#!/usr/bin/env bash'
  declare -p name log_folder log_name command
  declare -f log_of start_job end_job
  cat <<'SCRIPT'
start_job "$SLURM_ARRAY_TASK_ID" || exit
wait $!
status=$?
end_job "$SLURM_ARRAY_TASK_ID" $status
exit $status
SCRIPT
}

trap 'scancel "${ours[@]}"; exit 130' INT TERM
scancel "${ours[@]}"
wait_for_jobs
for job in "${numbers[@]}"; do echo "# queued $(date)" >"$(log_of "$job")"; done
# Slurm's own word on a job, such as a time limit or a lack of memory, goes into the same log.
output=$(log_folder=${log_folder//\%/%%} log_name=${log_name//\%/%%} log_of %a)
array=$(IFS=, && echo "${numbers[*]}")
id=$(batch_script | sbatch --parsable --export=ALL "${requests[@]}" \
  "--job-name=$title" "--array=$array" "--output=$output" --open-mode=append) || exit 2
echo "  waiting for Slurm's job $id" >&2
wait_for_jobs

for job in "${numbers[@]}"; do
  status=$(sed -n 's/^# ended .* with status //p' "$(log_of "$job")" | tail -n 1)
  if [ -z "$status" ]; then
    show_failure "$job" "was cancelled, or stopped by Slurm"
    exit 1
  elif [ "$status" -ne 0 ]; then
    show_failure "$job" "failed with status $status"
    exit "$status"
  fi
done
