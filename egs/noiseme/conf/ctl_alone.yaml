# CTL and MIL on one output layer, as Wang and Metze (2019) combine them: no local branch, no self-training.
base: common.yaml
self_training: {rounds: 0}
data: {labels: sequence}
network: {local_branch: false}
loss: {ctl: 1}
