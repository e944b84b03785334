# shellcheck shell=bash disable=SC2034
# How jobs run: run_local.sh, run_slurm.sh, or Kaldi's run.pl or queue.pl. docs/clusters.md has the options.
runner=${SEDKIT_RUNNER:-run_local.sh}
feature_cmd=("$runner" --mem 4G)
train_cmd=("$runner" --mem 16G --num-threads 4)
decode_cmd=("$runner" --mem 4G)
