# sedkit's default way to train. docs/settings.md lists every setting.
self_training:
  rounds: 5
training:
  steps: 3000
