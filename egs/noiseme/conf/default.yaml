# The thesis's two models on the default network, and then the system of timed.yaml.
base: common.yaml
self_training: {rounds: 0}
models:
  - name: framewise
    network: {output: monophonic}
    training: {steps: 1000}
  - name: hinted
    network: {output: tokens}
    loss: {hint_frames: 2}
    training: {start_from: framewise, steps: 2000}
  - name: timed
    network: {time_strides: [2, 1, 2, 1], time_kernels: [3, 3, 3, 1], cells: 64}
