# CTC with no hint of where its tokens lie (thesis 3.2).
base: common.yaml
self_training: {rounds: 0}
models:
  - name: framewise
    network: {output: monophonic}
    training: {steps: 1000}
  - name: unhinted
    network: {output: tokens}
    training: {start_from: framewise, steps: 2000}
