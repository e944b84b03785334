#!/usr/bin/env bash
# Frame-wise and CTC models of timed sound events: Wang (2017), chapter 3.
# README.md says more, and ./run.sh --help lists the options.
set -euo pipefail

recipe=$(cd "$(dirname "$0")" && pwd)
config=conf/default.yaml
. "$recipe/path.sh"
. "$recipe/cmd.sh"
. parse_options.sh

# The corpus is not public. Give any folder of audio and timed labels with --corpus.
stage 0 sedkit job download

# local/prepare.py merges labels by conf/merge_map.txt, and splits the recordings 3:1:1.
stage 1 sedkit job prepare

# Features go to dump/, in a folder named for their settings.
stage 2 make_features.sh "${feature_cmd[@]}"

# The config's models in order: CTC starts from the frame-wise model.
stage 3 train.sh "${train_cmd[@]}"

# Frame scores for every scored set. Decoding is tuned on dev alone.
stage 4 decode.sh "${decode_cmd[@]}"

# Reports in exp/<tag>/<set>/, and a row in exp/RESULTS.md.
stage 5 sedkit job score
