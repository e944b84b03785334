#!/usr/bin/env bash
# Stage 4, for one model: decode.sh CMD... WORK
set -euo pipefail
cmd=("${@:1:$#-1}") work=${!#}
[ "${SEDKIT_NGPU:?}" -eq 0 ] || cmd+=(--gpu "$SEDKIT_NGPU")

OMP_NUM_THREADS=1 "${cmd[@]}" "JOB=1:${SEDKIT_NJ:?}" "$work/log/infer.JOB.log" sedkit job infer "$work" JOB
sedkit job decode "$work"
