# sedkit's default way to train. docs/training.md explains it, and docs/settings.md lists every setting.
network:
  time_kernels: [3, 3, 1, 1]  # the local branch hears 0.16 s, and so blurs no edge by more than a frame
augmentation:
  slide_bands: 3
  interpolate: false  # blending neighbours would smooth the grain that tells one noisy sound from another
loss:
  mil: 0.3  # more of it shortens events
self_training:
  rounds: 5
  start: 0.15
training:
  optimiser: muon
  steps: 5000
