# The default system, from clip tags alone. docs/settings.md lists every setting.
data:
  train: [train_weak]
  labels: tags
self_training:
  rounds: 6
training:
  steps: 5000
