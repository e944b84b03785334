# Hinted CTC with a feed-forward branch beside the recurrent one (thesis 3.5.3).
base: common.yaml
self_training: {rounds: 0}
models:
  - name: framewise
    network: {output: monophonic}
    training: {steps: 1000}
  - name: local_branch
    network: {output: tokens, local_branch: true}
    loss: {hint_frames: 2}
    training: {start_from: framewise, steps: 2000}
