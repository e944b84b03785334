# CTL and MIL on one output layer, as Wang and Metze (2019) combine them: no local branch, no self-training.
base: common.yaml
data: {labels: sequence}
network: {local_branch: false}
loss: {ctl: 1}
