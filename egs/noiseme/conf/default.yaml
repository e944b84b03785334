# The thesis's two models on the default network, and then the default system itself.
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
