#!/usr/bin/env bash
# Runs a command, or an array of them at once, on this machine. jobs.sh gives the arguments.
# Options such as --gpu and --mem mean nothing here.
set -euo pipefail
# shellcheck source=utils/jobs.sh
. "$(dirname "$0")/jobs.sh"

pids=()
# Background jobs ignore Ctrl-C, so it is passed on.
trap 'kill "${pids[@]}" 2>/dev/null || true; wait; exit 130' INT TERM
for job in "${numbers[@]}"; do
  start_job "$job"
  pids[job]=$!
done

failure=0
for job in "${numbers[@]}"; do
  status=0
  wait "${pids[job]}" || status=$?
  if [ "$status" -ne 0 ] && [ "$failure" -eq 0 ]; then
    failure=$status
    show_failure "$job" "failed with status $status"
  fi
  end_job "$job" "$status" || true # the disk may be full
done
exit "$failure"
