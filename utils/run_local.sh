#!/usr/bin/env bash
# Runs a command, or an array of them at once, on this machine, by Kaldi's convention:
#   run_local.sh [--gpu N] [--mem M] [JOB=1:N] LOG COMMAND...
# An argument that is exactly JOB, and JOB in the log's file name, become the job's number.
# The command is run as given, with no shell.
set -euo pipefail

while [[ ${1-} == --* && $# -ge 2 ]]; do shift 2; done # resources mean nothing here
name='' first=1 last=1
if [[ ${1-} =~ ^([A-Za-z_]+)=([0-9]+):([0-9]+)$ ]]; then
  name=${BASH_REMATCH[1]} first=$((10#${BASH_REMATCH[2]})) last=$((10#${BASH_REMATCH[3]}))
  shift
fi
if [ $# -lt 2 ] || [ "$first" -gt "$last" ]; then
  echo "usage: $0 [--gpu N] [--mem M] [JOB=1:N] LOG COMMAND..." >&2
  exit 2
fi
log_folder=$(dirname "$1")
log_name=$(basename "$1")
shift
mkdir -p "$log_folder"

pids=() logs=()
# Background jobs ignore Ctrl-C, so it is passed on.
trap 'kill "${pids[@]}" 2>/dev/null; wait; exit 130' INT TERM
for ((job = first; job <= last; job++)); do
  words=()
  for word in "$@"; do
    if [ -n "$name" ] && [ "$word" = "$name" ]; then words+=("$job"); else words+=("$word"); fi
  done
  log=$log_folder/$log_name
  [ -z "$name" ] || log=$log_folder/${log_name//$name/$job}
  { printf '#' && printf ' %q' "${words[@]}" && printf '\n# started %s\n' "$(date)"; } >"$log"
  "${words[@]}" >>"$log" 2>&1 </dev/null &
  pids+=($!) logs+=("$log")
done

failure=0
for index in "${!pids[@]}"; do
  status=0
  wait "${pids[$index]}" || status=$?
  log=${logs[$index]}
  if [ "$status" -ne 0 ] && [ "$failure" -eq 0 ]; then
    failure=$status
    if grep -q '^sedkit: error: ' "$log"; then
      sed -n '/^sedkit: error: /,$p' "$log" >&2
    else
      tail -n 15 "$log" >&2
      echo "a job failed with status $status; its log is $log" >&2
    fi
  fi
  echo "# ended $(date) with status $status" >>"$log"
done
exit "$failure"
