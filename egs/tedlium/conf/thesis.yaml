# The published settings of Wang (2017), section 4.2. They need a GPU.
data: {dev: valid, test: [dev, test]}
features: {kind: fbank}
network:
  {normalise: clip, encoder: blstm, layers: 5, cells: 320, dropout: 0, local_branch: false, output_bias: 0}
augmentation: {shift: false, stretch: 0, warp: 0, filter_db: 0, gain_db: 0, addition: 0, masks: 0}
training:
  steps: null
  epochs: 24
  validations: 24
  batch_clips: null
  batch_frames: 20000
  optimiser: sgd
  momentum: 0.9
  weight_decay: 0
  clip_norm: null
  schedule: exponential  # constant for 12 epochs, then halved in each
  warm_up: 0
  hold: 0.5
  final_factor: 0.000244
decoding: {threshold: 0.5, tune: false}
scoring: {training_set: true}
models:
  - name: sequence
    network: {output: tokens}
    training: {learning_rate: 3, clip_value: 1e-4}
  - name: counts
    data: {labels: counts}
    loss: {count: 1, mil: 0}
    training: {learning_rate: 100, clip_value: 1e-6}
  - name: max
    data: {labels: tags}
    network: {pooling: max}
    training: {learning_rate: 0.3, clip_value: 0.01}
  - name: noisy_or
    data: {labels: tags}
    network: {pooling: noisy_or}
    loss: {mil_per: frame}
    training: {learning_rate: 3000, clip_value: 1e-8}
