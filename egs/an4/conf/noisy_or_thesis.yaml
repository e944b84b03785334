# Does noisy-or fail as it did for Wang (2017)? A small BLSTM with the thesis's 10 ms frames, zero bias and
# clipped SGD; then with AdamW instead; then with a bias of -4 too.
base: default.yaml
data: {labels: tags}
network: {encoder: blstm, layers: 1, cells: 96, dropout: 0, pooling: noisy_or}
loss: {mil_per: frame}
training: {steps: 1200}
decoding: {tune: false}
models:
  - name: thesis
    network: {output_bias: 0}
    training: {optimiser: sgd, learning_rate: 3000, clip_value: 1e-8, clip_norm: null, weight_decay: 0}
  - name: zero_bias
    network: {output_bias: 0}
  - name: low_bias
