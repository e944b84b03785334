#!/usr/bin/env bash
# Stage 3, for one model: train.sh CMD... WORK
set -euo pipefail
cmd=("${@:1:$#-1}") work=${!#}

"${cmd[@]}" "$work/log/train.log" sedkit job train "$work"
