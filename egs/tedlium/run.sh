#!/usr/bin/env bash
# Phone recognition on TED-LIUM 1 from sequences, counts and tags: Wang (2017), section 4.2.
# README.md says more, and ./run.sh --help lists the options.
set -euo pipefail

recipe=$(cd "$(dirname "$0")" && pwd)
config=conf/default.yaml
. "$recipe/path.sh"
. "$recipe/cmd.sh"
. parse_options.sh

# Downloads the corpus, unless --corpus names it. A broken download resumes.
stage 0 sedkit job download

# local/prepare.py turns words into phones or word pieces, and splits the training talks 95:5.
stage 1 sedkit job prepare

# Features go to dump/, in a folder named for their settings.
stage 2 make_features.sh "${feature_cmd[@]}"

# One model for each kind of label.
stage 3 train.sh "${train_cmd[@]}"

# Frame scores for every scored set. Decoding is tuned on dev alone.
stage 4 decode.sh "${decode_cmd[@]}"

# Reports in exp/<tag>/<set>/, and a row in exp/RESULTS.md.
stage 5 sedkit job score
