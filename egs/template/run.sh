#!/usr/bin/env bash
# Learns a detector from the recordings and labels that corpus/ links to.
# README.md says more, and ./run.sh --help lists the options.
set -euo pipefail

recipe=$(cd "$(dirname "$0")" && pwd)
config=conf/default.yaml
. "$recipe/path.sh"
. "$recipe/cmd.sh"
set -- --corpus "$recipe/corpus" "$@" # so there is nothing to fetch, and no stage 0
. parse_options.sh

# local/prepare.py lists the clips; then every file is decoded and checked.
stage 1 sedkit job prepare

# Features go to dump/, in a folder named for their settings.
stage 2 make_features.sh "${feature_cmd[@]}"

# Each clip teaches whatever its labels tell: times, order, counts or tags.
stage 3 train.sh "${train_cmd[@]}"

# Frame scores for every scored set. Decoding is tuned on dev alone.
stage 4 decode.sh "${decode_cmd[@]}"

# Reports in exp/<tag>/<set>/, and a row in exp/RESULTS.md.
stage 5 sedkit job score
