data: {dev: valid, test: [dev, test]}
scoring: {training_set: true}
features: {kind: fbank}
network:
  normalise: clip
  channels: [16, 32, 64]
  time_kernels: [3, 3, 3]
  time_strides: [2, 2, 1]  # 40 ms frames
  local_branch: false
  output_bias: -4
augmentation:
  {shift: false, addition: 0, filter_db: 0, gain_db: 0, stretch: 0.1, warp: 0.08, masks: 2, mask_bands: 6, mask_seconds: 0.08}
training: {steps: 3000, batch_clips: 8, learning_rate: 3e-3, clip_norm: 1}
models:
  - name: sequence
    network: {output: tokens, layers: 2, cells: 128, dropout: 0.25}
  - name: counts
    data: {labels: counts}
    loss: {count: 1, mil: 0}
  - name: max
    data: {labels: tags}
    network: {pooling: max}
  - name: noisy_or
    data: {labels: tags}
    network: {pooling: noisy_or}
