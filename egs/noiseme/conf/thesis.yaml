# The published settings of Wang (2017), sections 3.1 and 3.2, on sedkit's own statistics.
features: {kind: statistics, channels: each}
network: {normalise: pca, components: 50, encoder: blstm, layers: 1, cells: 400, forget_bias: 1, dropout: 0}
augmentation: {shift: false, stretch: 0, warp: 0, filter_db: 0, gain_db: 0, addition: 0, masks: 0}
training:
  steps: null
  cut_frames: 500
  batch_clips: 5
  optimiser: sgd
  momentum: 0.9
  weight_decay: 0
  clip_norm: null
  warm_up: 0
models:
  - name: framewise
    network: {output: monophonic}
    training: {learning_rate: 0.005, schedule: adaptive, epochs: 500}  # it stops when it stalls
  - name: hinted
    network: {output: tokens}
    loss: {hint_frames: 5}
    training:
      start_from: framewise
      epochs: 500
      learning_rate: 0.3
      clip_value: 0.001
      schedule: exponential  # constant for 200 epochs, then times 0.99 each
      hold: 0.4
      final_factor: 0.049
      validations: 50
