# shellcheck shell=bash disable=SC2034
# How jobs run. Any runner with Kaldi's convention serves, such as (queue.pl --gpu 1).
feature_cmd=(run_local.sh)
train_cmd=(run_local.sh)
decode_cmd=(run_local.sh)
