#!/usr/bin/env bash
# Stage 2, for one set: make_features.sh CMD... WORK
set -euo pipefail
cmd=("${@:1:$#-1}") work=${!#}
[ "${SEDKIT_NGPU:?}" -eq 0 ] || cmd+=(--gpu "$SEDKIT_NGPU")

OMP_NUM_THREADS=1 "${cmd[@]}" "JOB=1:${SEDKIT_NJ:?}" "$work/log/features.JOB.log" sedkit job features "$work" JOB
sedkit job merge-features "$work"
