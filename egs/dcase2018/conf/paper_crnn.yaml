# One CRNN of Wang et al. (2018) with the published settings, on the weak labels alone. It needs a GPU.
data: {train: [train_weak], labels: tags}
features: {sample_rate: 22050, window: 2048, hop: 684, bands: 128, deltas: 2, centred: false}  # 320 frames
network:
  normalise: global
  encoder: image
  backbone: resnet50.a1_in1k
  pretrained: true
  cells: 128
  dropout: 0.3
  local_branch: false
  output_bias: 0
  pooling: attention
augmentation: {mixup: 0.2, shift: false, stretch: 0, warp: 0, filter_db: 0, gain_db: 0, addition: 0}
training:
  steps: null
  epochs: 50
  validations: null
  patience: 7
  batch_clips: 20
  balance: batches  # the paper also tries `weights`
  learning_rate: 1e-3  # constant, and with no decay AdamW is Adam (here with β2 = 0.99)
  warm_up: 0
  final_factor: 1
  weight_decay: 0
  clip_norm: null
decoding: {method: threshold}
