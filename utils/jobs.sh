# shellcheck shell=bash
# Sourced by the runners, which take Kaldi's convention:
#   RUNNER [--OPTION VALUE]... [JOB=1:N] LOG COMMAND...
# An argument that is exactly JOB, and JOB in the log's file name, become the job's number.
# The command is run as given, with no shell. Numbers in $SEDKIT_FINISHED are not run again.

resources=()
while [[ ${1-} == --* && $# -ge 2 ]]; do
  resources+=("$1=$2")
  shift 2
done
name='' first=1 last=1
if [[ ${1-} =~ ^([A-Za-z_]+)=([0-9]+):([0-9]+)$ ]]; then
  name=${BASH_REMATCH[1]} first=$((10#${BASH_REMATCH[2]})) last=$((10#${BASH_REMATCH[3]}))
  shift
fi
if [ $# -lt 2 ] || [ "$first" -gt "$last" ] || [[ $first -lt $last && ${1##*/} != *"$name"* ]]; then
  echo "usage: $0 [--gpu N] [--mem M] [JOB=1:N] LOG COMMAND...; an array's LOG needs JOB in its name" >&2
  exit 2
fi
log_folder=$(dirname "$1")
log_name=$(basename "$1")
command=("${@:2}")
mkdir -p "$log_folder"

numbers=()
for ((job = first; job <= last; job++)); do
  [[ " ${SEDKIT_FINISHED-} " == *" $job "* ]] || numbers+=("$job")
done
[ ${#numbers[@]} -gt 0 ] || exit 0

log_of() {
  if [ -n "$name" ]; then echo "$log_folder/${log_name//$name/$1}"; else echo "$log_folder/$log_name"; fi
}

# start_job N: in the background.
start_job() {
  local word words=() log
  log=$(log_of "$1")
  for word in "${command[@]}"; do
    if [ -n "$name" ] && [ "$word" = "$name" ]; then words+=("$1"); else words+=("$word"); fi
  done
  { printf '#' && printf ' %q' "${words[@]}" && printf '\n# started %s on %s\n' "$(date)" "$HOSTNAME"; } >"$log"
  "${words[@]}" >>"$log" 2>&1 </dev/null &
}

# end_job N STATUS
end_job() {
  printf '\n# ended %s with status %s\n' "$(date)" "$2" >>"$(log_of "$1")"
}

# show_failure N WHAT: bad input gets its one message, and anything else the end of the log.
show_failure() {
  local log
  log=$(log_of "$1")
  if grep -q '^sedkit: error: ' "$log"; then
    sed -n -e '/^# ended /q' -e '/^$/d' -e '/^sedkit: error: /,$p' "$log" >&2
  else
    tail -n 15 "$log" >&2
    echo "a job $2; its log is $log" >&2
  fi
}
