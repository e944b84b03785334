#!/usr/bin/env bash
# Tags and timed events from AudioSet's clip tags: Wang (2017), section 4.3, and DCASE 2017 task 4.
# README.md says more, and ./run.sh --help lists the options.
set -euo pipefail

recipe=$(cd "$(dirname "$0")" && pwd)
config=conf/default.yaml
. "$recipe/path.sh"
. "$recipe/cmd.sh"
. parse_options.sh

# The audio comes from YouTube, so this only says what is needed. Give its folder with --corpus.
stage 0 sedkit job download

# local/prepare.py reads the segment lists, over the clips that are there.
stage 1 sedkit job prepare

# Features go to dump/, in a folder named for their settings.
stage 2 make_features.sh "${feature_cmd[@]}"

# From tags alone.
stage 3 train.sh "${train_cmd[@]}"

# Frame scores for every scored set. Decoding is tuned on dev alone.
stage 4 decode.sh "${decode_cmd[@]}"

# Reports in exp/<tag>/<set>/, and a row in exp/RESULTS.md.
stage 5 sedkit job score
