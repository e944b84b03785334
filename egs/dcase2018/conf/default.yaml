# The default system, from clip tags alone. docs/settings.md lists every setting.
data:
  train: [train_weak]
  labels: tags
self_training:
  rounds: 5
training:
  steps: 3000
