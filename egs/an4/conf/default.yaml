features: {kind: fbank}
network: {normalise: clip, output: tokens, local_branch: false, channels: [16,32], time_kernels: [3,3], time_strides: [1,3], cells: 96, layers: 2}
augmentation: {shift: false, addition: 0, stretch: 0.1, warp: 0.08, filter_db: 0, gain_db: 0, masks: 2, mask_bands: 6, mask_seconds: 0.08}
training: {steps: 1500, batch_clips: 8, validations: 6, learning_rate: 3e-3, clip_norm: 1}
data: {test: []}
