# The baseline for accuracy and speed: the shape of CDur (Dinkel, Wu and Yu 2021) in a plain loop.
data:
  train: [train_weak]
  labels: tags
network:
  normalise: global
  encoder: cdur
  cells: 128
  dropout: 0.3
  local_branch: false
  output_bias: 0.0
  pooling: linear_softmax
augmentation: {shift: true, stretch: 0, warp: 0, filter_db: 0, gain_db: 0, addition: 0, masks: 2, mask_bands: 12, mask_seconds: 1.2}
training:
  steps: 600
  learning_rate: 1e-3
decoding:
  method: double
  rule: {low: 0.2, high: 0.75, gap_seconds: 0}
