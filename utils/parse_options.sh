# shellcheck shell=bash
# Sourced by a run.sh that has set $recipe and $config. Reads its options, and defines `stage`.
# Values are never evaluated, so they may hold any character.

usage() {
  cat <<USAGE
usage: $0 [options]
  --stage N         start at this stage: 0 corpus, 1 data, 2 features, 3 train, 4 decode, 5 score
  --stop-stage N    stop after this stage
  --corpus DIR      where the corpus is; later runs remember it
  --workdir DIR     where downloads/, data/, dump/ and exp/ go (default: the recipe's folder)
  --config YAML     the settings (default: $config)
  --tag NAME        write exp/NAME (default: the config's name)
  --set KEY=VALUE   change a setting, such as training.max_minutes=5; may be repeated
  --nj N            parallel jobs (default: the cores, up to 8)
  --ngpu N          GPUs to train on; 0 for the CPU (default: one, if there is one)
  --force true      redo the stages that are up to date too
USAGE
}

refuse() {
  echo "$0: error: $1" >&2
  exit 2
}

first_stage=0
stop_stage=5
force=false
options=(--recipe "${recipe:?}")
while [ $# -gt 0 ]; do
  case $1 in
    -h | --help) usage; exit 0 ;;
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
  esac
  option=${1//_/-}
  value=${2-}
  case $option in
    --stage | --stop-stage) allowed='^[0-9]{1,3}$' wanted='a number from 0 to 5' ;;
    --nj) allowed='^[1-9][0-9]{0,3}$' wanted='a number from 1 to 9999' ;;
    --ngpu) allowed='^[0-9]{1,3}$' wanted='a number' ;;
    --force) allowed='^(true|false)$' wanted='true or false' ;;
    --corpus | --workdir | --config | --tag | --set) allowed='^-?[^-]' wanted='a value' ;;
    *) refuse "unknown option '$1'; see --help" ;;
  esac
  [[ $value =~ $allowed ]] || refuse "$option needs $wanted, not '$value'"
  case $option in
    --stage) first_stage=$((10#$value)) ;;
    --stop-stage) stop_stage=$((10#$value)) ;;
    --config) config=$value ;;
    --force) force=$value ;;
    *) options+=("$option=$value") ;;
  esac
  shift 2
done
[ "$first_stage" -le 5 ] || refuse "there is no stage $first_stage; the last is 5"
[ "$first_stage" -le "$stop_stage" ] || refuse "--stage $first_stage comes after --stop-stage $stop_stage"

# stage N SCRIPT [ARGUMENT...]
# If stage N was asked for, runs SCRIPT for each part of it that is not up to date.
stage() {
  local forcing=--force=false # fetching is slow, so it is forced only when it alone is asked for
  if [ "$1" -gt 0 ] || [ "$stop_stage" -eq 0 ]; then forcing=--force=$force; fi
  if [ "$1" -ge "$first_stage" ] && [ "$1" -le "$stop_stage" ]; then
    sedkit stage "${options[@]}" "--config=$config" "--first=$first_stage" "$forcing" "$@"
  fi
}
