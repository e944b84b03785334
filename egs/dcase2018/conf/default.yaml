# The default system, from clip tags alone. docs/settings.md lists every setting.
base: ../../template/conf/method.yaml
data:
  train: [train_weak]
  labels: tags
