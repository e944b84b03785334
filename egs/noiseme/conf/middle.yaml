# Hinted CTC with a token each second inside long events (thesis 3.5.2).
base: common.yaml
self_training: {rounds: 0}
models:
  - name: framewise
    network: {output: monophonic}
    training: {steps: 1000}
  - name: middle
    network: {output: tokens}
    loss: {hint_frames: 2, middle_seconds: 1.0}
    training: {start_from: framewise, steps: 2000}
