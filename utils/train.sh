#!/usr/bin/env bash
# Stage 3, for one model: train.sh CMD... WORK
set -euo pipefail
cmd=("${@:1:$#-1}") work=${!#}
[ "${SEDKIT_NGPU:?}" -eq 0 ] || cmd+=(--gpu "$SEDKIT_NGPU")

# With several GPUs, the job starts torchrun on the machine that the runner gives it.
"${cmd[@]}" "$work/log/train.log" sedkit job train "$work"
