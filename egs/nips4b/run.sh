#!/usr/bin/env bash
# Learns when 87 kinds of bird and insect call in NIPS4B's field recordings, from clip tags alone.
# README.md says more, and ./run.sh --help lists the options.
set -euo pipefail

recipe=$(cd "$(dirname "$0")" && pwd)
config=conf/default.yaml
. "$recipe/path.sh"
. "$recipe/cmd.sh"
. parse_options.sh

# local/download.py makes tables from the archives in downloads/sources/, or says what to put there.
stage 0 sedkit job download

# local/prepare.py lists the clips; then every file is decoded and checked.
stage 1 sedkit job prepare

# Features go to dump/, in a folder named for their settings.
stage 2 make_features.sh "${feature_cmd[@]}"

# The model sees only each training clip's tags.
stage 3 train.sh "${train_cmd[@]}"

# Frame scores for every scored set. Decoding is tuned on dev alone.
stage 4 decode.sh "${decode_cmd[@]}"

# Reports in exp/<tag>/<set>/, and a row in exp/RESULTS.md.
stage 5 sedkit job score
