# The default system, trained briefly. docs/settings.md lists every setting.
base: ../../template/conf/method.yaml
data:
  labels: tags  # the corpus has times too, but training forgets them; try counts, sequence or events
self_training:
  rounds: 3
  start: 0.3
training:
  steps: 900
  validations: 6
