# Hinted CTC that also learns from new audio, where two models agree on its sequence (thesis 3.5.1).
base: common.yaml
prepare: {unlabelled: unlabelled}  # a folder of the corpus
data: {train: [train, train_unlabelled]}
models:
  - name: framewise
    network: {output: monophonic}
    self_training: &no_rounds {rounds: 0}
    training: {steps: 1000}
  - name: from_tags
    data: {labels: tags}
  - name: agreed
    network: {output: tokens}
    loss: {hint_frames: 2}
    self_training: *no_rounds
    agreement: {models: [from_tags, framewise]}
    training: {start_from: framewise, steps: 2000}
