# Phone recognisers that each train in under five minutes on two cores.
features: {kind: fbank}
network:
  normalise: clip
  # With tags alone, a frame that hears a whole word fires for all its phones at once. These hear 0.23 s.
  channels: [16, 32, 64, 64]
  time_kernels: [3, 5, 5, 3]
  time_strides: [2, 1, 1, 1]
  layers: 0
  cells: 96
  local_branch: false  # its loss suits sounds that most clips lack, and most clips have most phones
  output_bias: -4
augmentation: {shift: false, addition: 0, filter_db: 0, gain_db: 0, stretch: 0.1, warp: 0.08}
training: {steps: 3000, batch_clips: 8, learning_rate: 8e-3, clip_norm: 1, validations: 5}
models:
  - name: sequence
    network:
      output: tokens
      channels: [16, 32, 64]
      time_kernels: [3, 3, 3]
      time_strides: [2, 2, 1]
      layers: 2
      cells: 128
      dropout: 0.25
    augmentation: {masks: 2, mask_bands: 6, mask_seconds: 0.08}
    training: {learning_rate: 3e-3}
  - name: counts
    data: {labels: counts}
    network: {channels: [16, 32, 64], time_kernels: [3, 3, 3], time_strides: [3, 1, 1], layers: 1, dropout: 0.3}
    augmentation: {masks: 1, mask_bands: 6, mask_seconds: 0.04}
    loss: {count: 1, mil: 0}
    training: {steps: 5500, learning_rate: 6e-3}
  - name: noisy_or
    data: {labels: tags}
    network: {pooling: noisy_or}
  # Max pooling teaches one frame a clip, and from scratch it learns to find one occurrence of each phone.
  - name: max
    data: {labels: tags}
    network: {pooling: max}
    training: {start_from: noisy_or, steps: 1000, learning_rate: 2e-3}
